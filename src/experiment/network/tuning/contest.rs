//! Whole training steps, timed under variants of a run's settings, on copies of the run.

use crate::device::gpu::Workgroups;
use crate::device::{Buffer, Counts, Settings, stopwatch};
use crate::error::Result;
use crate::experiment::network::NetworkRun;
use crate::experiment::network::learner::{ENTRY, Learner};
use crate::limits::Reservation;
use serde::Serialize;

/// Steps taken before the variants' weights are compared.
const COMPARED_STEPS: usize = 2;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Variant {
    pub fused: bool,
    pub op_compile: bool,
    pub workgroup: usize,
    pub tile: usize,
}

impl Variant {
    pub fn of(settings: &Settings) -> Self {
        let Workgroups { size, tile } = settings.workgroups;
        Self { fused: settings.fused, op_compile: settings.op_compile, workgroup: size, tile }
    }

    pub fn apply(self, settings: &mut Settings) {
        (settings.fused, settings.op_compile) = (self.fused, self.op_compile);
        settings.workgroups = Workgroups { size: self.workgroup, tile: self.tile };
    }

    /// What the job type chooses among, with what the settings give first. The CPU has no workgroups.
    pub fn candidates(settings: &Settings, run: &NetworkRun) -> Vec<Self> {
        let given = Self::of(settings);
        let sizes: &[_] = match (settings.aoe_job_type, run.placement().gpu()) {
            // Its steps wait for the host, so their time says nothing of the kernels.
            (_, Some(_)) if run.needs_host() => &[],
            ("1", _) => return vec![given, Self { fused: !given.fused, ..given }],
            (_, None) => &[],
            _ if run.learner.network.model.convolutions().is_empty() => {
                &[(128, given.tile), (64, given.tile)]
            }
            _ => &[(64, given.tile), (given.workgroup, 8), (64, 8)],
        };
        std::iter::once(given)
            .chain(sizes.iter().map(|&(workgroup, tile)| Self { workgroup, tile, ..given }))
            .collect()
    }
}

#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Candidate {
    variant: Variant,
    /// For the first step, in which kernels are prepared.
    first_ms: f64,
    ms: f64,
    /// In one step.
    dispatches: f64,
    pipelines: f64,
    /// False where `deterministic` rules it out, since it may change the result.
    allowed: bool,
}

#[derive(Clone, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Contest {
    candidates: Vec<Candidate>,
    chosen: usize,
    /// How long the timing took.
    cost_ms: f64,
}

impl Contest {
    pub fn winner(&self) -> Variant {
        self.candidates[self.chosen].variant
    }
}

struct Contender {
    learner: Learner,
    log: Buffer,
}

impl Contender {
    fn step(&mut self) {
        self.learner.measure(false, &mut self.log, 0);
        self.learner.update();
    }

    /// Its figures but for the steady time, and its weights after a few steps.
    async fn warm_up(&mut self, variant: Variant) -> Result<(Candidate, Vec<Vec<f64>>)> {
        let gpu = self.learner.optimizer.placement().gpu().cloned();
        stopwatch::elapsed(gpu.as_ref(), || {}).await?;
        let (before, mut after) = (Counts::now(), Counts::default());
        let first_step = || {
            self.step();
            after = Counts::now();
        };
        let first_ms = stopwatch::elapsed(gpu.as_ref(), first_step).await?;
        (1..COMPARED_STEPS).for_each(|_| self.step());
        let tensors = self.learner.optimizer.read().finish().await?;
        let (dispatches, pipelines) =
            (after.dispatches - before.dispatches, after.pipelines - before.pipelines);
        let candidate = Candidate { variant, first_ms, ms: 0.0, dispatches, pipelines, allowed: true };
        Ok((candidate, tensors.into_iter().map(|it| it.parameter.data.into_f64()).collect()))
    }
}

impl NetworkRun {
    fn contender(&self, variant: Variant) -> Result<Contender> {
        let placement = self.placement().for_trial(|settings| variant.apply(settings));
        let mut learner =
            Learner::new(self.learner.network.clone(), &self.setup, self.learner.data.clone(), placement)?;
        learner
            .optimizer
            .parameters
            .iter_mut()
            .for_each(|parameter| parameter.plan.precision.without_loss_scaling());
        Ok(Contender { log: learner.optimizer.backend.device.alloc(ENTRY), learner })
    }

    /// While `deterministic` is on, a variant may win only if its arithmetic is the first one's by
    /// construction, and it also gave the same bits.
    pub fn contest(&self, variants: Vec<Variant>) -> Result<impl Future<Output = Result<Contest>> + use<>> {
        let (state, rest) = Learner::bytes(&self.learner.network, &self.setup);
        let memory = Reservation::new(
            (state + rest) * variants.len() as f64,
            self.setup.settings.path_of("aoe_tune_mode"),
        )?;
        let mut contenders =
            variants.iter().map(|variant| self.contender(*variant)).collect::<Result<Vec<_>>>()?;
        let placement = self.placement().clone();
        let fusing_is_exact = placement.settings().fusing_is_exact(placement.gpu().is_some());
        Ok(async move {
            let (_memory, began) = (memory, crate::clock::now());
            let (mut candidates, mut first_weights) = (Vec::new(), None);
            for (contender, variant) in contenders.iter_mut().zip(&variants) {
                let (candidate, weights) = contender.warm_up(*variant).await?;
                let same_bits = first_weights.as_ref().is_none_or(|first| *first == weights);
                first_weights.get_or_insert(weights);
                let is_exact = same_bits && (fusing_is_exact || variant.fused == variants[0].fused);
                candidates.push(Candidate {
                    allowed: is_exact || !placement.settings().deterministic,
                    ..candidate
                });
            }
            let times = stopwatch::steady(placement.gpu(), &mut contenders, Contender::step).await?;
            candidates.iter_mut().zip(times).for_each(|(candidate, ms)| candidate.ms = ms);
            let allowed = (0..candidates.len()).filter(|at| candidates[*at].allowed);
            let chosen = allowed.min_by(|a, b| candidates[*a].ms.total_cmp(&candidates[*b].ms)).unwrap_or(0);
            Ok(Contest { candidates, chosen, cost_ms: crate::clock::now() - began })
        })
    }
}
