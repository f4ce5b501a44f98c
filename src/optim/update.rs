//! One tensor's update as a graph: the rule's text, traced with the transforms around it.
//!
//! Options are scalars of the graph, so a slider traces and compiles nothing. An update is traced again
//! only when a value changes the answer to something that the text asked, such as `if weight_decay:`.

use super::{Layout, Plan, Slot};
use crate::error::Result;
use crate::graph::{Executable, Expr, Graph, Operation, Request, trace};
use crate::lane::{Dtype, Program};
use crate::language::{Call, Start, Traced};
use crate::limits::RULE_STATES;
use crate::rules::OptionValues;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

const UPDATES_KEPT: usize = 256;

/// The index of a number that the host gives an update.
#[derive(Clone, Copy, PartialEq)]
pub struct Scalar(pub usize);

impl Scalar {
    /// The update's number, from 1.
    pub const T: Self = Self(0);
    pub(super) const LOSS_SCALE: Self = Self(1);
    pub(super) const CLIP_VALUE: Self = Self(2);
    pub(super) const CLIP_NORM: Self = Self(3);
    pub(super) const EMA_TAU: Self = Self(4);
    pub(super) const EMA_PERIOD: Self = Self(5);
    const SAM_RHO: Self = Self(6);
    /// What equations call those.
    pub(super) const SYMBOLS: [&str; 7] = ["t", "S", "c", "C", "τ", "P", "ρ"];

    /// The rule's state with this index, where the host keeps it.
    pub const fn state(index: usize) -> Self {
        Self(Self::SYMBOLS.len() + index)
    }

    /// An entry of the rule's options.
    pub const fn option(entry: usize) -> Self {
        Self::state(RULE_STATES.most + entry)
    }

    pub(super) fn expr(self) -> Expr {
        Expr::scalar(self.0)
    }
}

/// What a problem adds around the update.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Surroundings {
    /// A surface has a Hessian, and keeps the rate that each weight got.
    pub surface: bool,
    pub noise: bool,
    pub bounds: bool,
    /// A network can estimate its Hessian's diagonal.
    pub network: bool,
}

impl Surroundings {
    pub const NETWORK: Self = Self { surface: false, noise: false, bounds: false, network: true };
}

/// What tracing depends on, besides the rule and the answers that its options give.
#[derive(PartialEq)]
struct Signature {
    shape: Vec<usize>,
    dtype: Dtype,
    switches: [bool; 7],
    around: Surroundings,
    varying: Vec<usize>,
}

#[derive(Default)]
pub struct Update {
    pub graph: Graph,
    /// The new value of each tensor that changes, and its slot's number, in the order of the slots.
    pub stores: Vec<(Expr, usize)>,
    /// The rate that each weight gets, if the rule names it.
    pub rate: Option<Expr>,
    pub layout: Layout,
    /// The hoisted numbers that kernels take.
    pub coefficients: Vec<Expr>,
    /// The index of each state that the host keeps, and its new value.
    pub host_state: Vec<(usize, Expr)>,
    /// From the scalars to the coefficients, and then to `host_state`.
    pub host: Program,
    /// From the scalars to each state's first value. `starts_at_weights` overrules it.
    pub starts: Program,
    pub(super) starts_at_weights: Vec<bool>,
    pub totals: Vec<Expr>,
    #[cfg(feature = "full")]
    pub(super) lines: Vec<crate::language::Line>,
    /// As [`Traced::curvature_condition`].
    pub(super) curvature_condition: Option<Expr>,
    /// SAM's radius, which a surface's step finds among the coefficients.
    pub sam_rho: Option<Expr>,
    /// From the scalars to what tracing asked of the options, and the answers that it got.
    guards: (Program, Vec<f64>),
    /// Fused and unfused, on the CPU and then on the GPU.
    executables: [OnceCell<Rc<Executable>>; 4],
}

/// As [`Call::decide`].
pub(super) type Decide<'a> = &'a mut dyn FnMut(Expr) -> Option<f64>;

// The most recently used is last.
thread_local!(static TRACED: RefCell<Vec<(Signature, OptionValues, Rc<Update>)>> = const { RefCell::new(Vec::new()) });

impl Update {
    /// `scalars` are the plan's at its first step, and `path` is the field to blame.
    pub(super) fn of(plan: &Plan, scalars: &[f64], path: &str) -> Result<Rc<Self>> {
        let signature = Signature {
            shape: plan.shape.clone(),
            dtype: plan.dtype,
            switches: plan.transforms.switches(),
            around: plan.around,
            varying: plan.varying.clone(),
        };
        TRACED.with_borrow_mut(|traced| {
            let found = traced.iter().rposition(|(known, options, update)| {
                let (guards, answers) = &update.guards;
                *known == signature
                    && options.has_same_structure(&plan.options)
                    && guards.evaluate(scalars) == *answers
            });
            let update = match found {
                Some(at) => traced.remove(at).2,
                None => Rc::new(Self::trace(plan, scalars, path)?),
            };
            if traced.len() == UPDATES_KEPT {
                traced.remove(0);
            }
            traced.push((signature, plan.options.clone(), update.clone()));
            Ok(update)
        })
    }

    fn trace(plan: &Plan, scalars: &[f64], path: &str) -> Result<Self> {
        let (mut update, mut questions, mut starts) = (Self::default(), Vec::new(), Vec::new());
        let is_fixed = |scalar: usize| {
            scalar.checked_sub(Scalar::option(0).0).is_some_and(|entry| !plan.varying.contains(&entry))
        };
        let mut decide = |question: Expr| {
            let program =
                question.is_on_host().then(|| Expr::with_graph(|graph| graph.program(&[question])))?;
            program.inputs().all(is_fixed).then(|| {
                if !questions.contains(&question) {
                    questions.push(question);
                }
                program.evaluate(scalars)[0]
            })
        };
        let (graph, outcome) = trace(|| update.record(plan, &mut decide, &mut starts, path));
        outcome?;

        let values = update.stores.iter().map(|(value, _)| *value);
        let mut roots: Vec<_> = values.chain(update.totals.iter().copied()).collect();
        if cfg!(feature = "full") {
            roots.extend(update.curvature_condition.into_iter().chain(update.sam_rho));
        }
        update.coefficients = graph.hoisted(&roots);
        let kept = update.host_state.iter().map(|(_, value)| *value);
        update.host = graph.program(&update.coefficients.iter().copied().chain(kept).collect::<Vec<_>>());
        let guards = graph.program(&questions);
        let answers = guards.evaluate(scalars);
        Ok(Self { starts: graph.program(&starts), guards: (guards, answers), graph, ..update })
    }

    fn record(&mut self, plan: &Plan, decide: Decide, starts: &mut Vec<Expr>, path: &str) -> Result<()> {
        let Plan { shape, transforms, around, options, .. } = plan;
        let p = Expr::input(Slot::PARAMETER.0, shape);
        let g = transforms.before(shape, options.rule.dialect, *around, &mut self.totals);
        #[cfg(feature = "full")]
        let traced = {
            let mut traced = trace_rule(options, [p, g], plan.dtype.working(), *around, decide, path)?;
            self.lines = std::mem::take(&mut traced.lines);
            traced
        };
        #[cfg(not(feature = "full"))]
        let traced = super::recording::replay(options, g, decide)?;
        self.totals.extend(traced.totals);
        if cfg!(feature = "full") {
            self.curvature_condition = traced.curvature_condition;
            self.sam_rho = transforms.sam.filter(|_| around.surface).map(|_| Scalar::SAM_RHO.expr());
        }
        self.rate = traced.rate.map(|rate| rate.expand(shape));

        let (p, average) = transforms.after(traced.parameter, *around);
        let rate = self.rate.filter(|_| around.surface);
        for (value, slot) in [(Some(p), Slot::PARAMETER), (rate, Slot::RATE), (average, Slot::EMA)] {
            self.stores.extend(value.map(|value| (value, slot.0)));
        }
        for (index, state) in traced.state.iter().enumerate() {
            let start = state.as_ref().map(|state| &state.start);
            starts.push(if let Some(Start::Value(value)) = start { *value } else { Expr::zero() });
            self.starts_at_weights.push(matches!(start, Some(Start::Parameter)));
            let Some(state) = state else { continue };
            self.layout.add(Slot::state(index), state.shape.as_deref());
            match state.shape {
                Some(_) => self.stores.push((state.after, Slot::state(index).0)),
                None => self.host_state.push((index, state.after)),
            }
        }
        let always = [Slot::PARAMETER, Slot::GRADIENT].map(|slot| (slot, true));
        let of_surface = [
            (Slot::RATE, around.surface),
            (Slot::NOISE, around.noise),
            (Slot::LOWER, around.bounds),
            (Slot::UPPER, around.bounds),
        ];
        for (slot, _) in
            always.into_iter().chain(of_surface).chain([(Slot::EMA, average.is_some())]).filter(|it| it.1)
        {
            self.layout.add(slot, Some(shape));
        }
        let is_hessian =
            |operation: &Operation| matches!(operation, Operation::Input(slot) if *slot == Slot::HESSIAN.0);
        if Expr::with_graph(|graph| graph.nodes.iter().any(|node| is_hessian(&node.operation))) {
            self.layout.add(Slot::HESSIAN, Some(if around.surface { &[2, 2] } else { shape }));
        }
        Ok(())
    }

    /// A value's place among the coefficients, if it is one.
    pub fn coefficient(&self, expr: Expr) -> Option<usize> {
        self.coefficients.binary_search(&self.graph.source(expr)).ok()
    }

    /// Whether some of it runs on the host, whatever the device.
    pub fn needs_host(&self) -> bool {
        self.graph.nodes.iter().any(|node| matches!(node.operation, Operation::Host(_)))
    }
}

/// Runs the rule's text. The state that it gives is in the order of the slots.
#[cfg(feature = "full")]
pub(super) fn trace_rule(
    options: &OptionValues,
    [p, g]: [Expr; 2],
    dtype: Dtype,
    around: Surroundings,
    decide: Decide,
    path: &str,
) -> Result<Traced> {
    let hessian = || Expr::input(Slot::HESSIAN.0, &[p.len(); 2]);
    let curvature = || Expr::input(Slot::HESSIAN.0, &p.shape());
    // The text knows its state by order of appearance, and slots go by the order of declaration.
    let index_of = |name: &Rc<str>| options.rule.states.iter().position(|spec| spec.name == **name);
    let indices: Vec<_> = options.rule.module.state_names().iter().filter_map(index_of).collect();
    let traced = options.rule.module.trace(Call {
        p,
        g,
        t: Scalar::T.expr(),
        arguments: &options.arguments(&|entry| Scalar::option(entry).expr()),
        dtype,
        state: &|name, shape| match shape {
            Some(shape) => Expr::input(Slot::state(indices[name]).0, shape),
            None => Scalar::state(indices[name]).expr(),
        },
        decide,
        hessian: around.surface.then_some(&hessian),
        curvature: around.network.then_some(&curvature),
        path,
    });
    // The user has not seen a built-in rule's text, so its name is blamed, and no line.
    let mut traced = traced.map_err(|mut error| {
        if let Some(recipe) = path.strip_suffix("source").filter(|_| options.rule.is_built_in) {
            error.0.path = [recipe, "optimizer"].concat();
            error.0.args.retain(|(name, _)| !matches!(*name, "line" | "column"));
        }
        error
    })?;
    let take = |index| traced.state[indices.iter().position(|it| *it == index)?].take();
    traced.state = (0..indices.len()).map(take).collect();
    Ok(traced)
}

impl Plan {
    /// It keeps what equations need to follow one weight.
    pub fn executable(&self, fused: bool, for_gpu: bool) -> Rc<Executable> {
        let update = &self.update;
        let lower = || {
            let stored = update.stores.iter().map(|(_, slot)| *slot);
            let rounded: Vec<_> = stored.filter(|slot| self.dtype.is_half() && Slot(*slot).lasts()).collect();
            let request = Request {
                bound: Slot::COUNT,
                stores: &update.stores,
                kept: &[update.totals.clone(), update.whole_tensor_results()].concat(),
                coefficients: &update.coefficients,
                unfused: !fused,
                rounded: &rounded,
                for_gpu,
            };
            Rc::new(Executable::new(&update.graph, request))
        };
        update.executables[usize::from(!fused) + 2 * usize::from(for_gpu)].get_or_init(lower).clone()
    }
}
