//! A sample of every buffer of every tensor, small enough to read back at each frame.

use crate::device::{Download, Matrix};
use crate::error::Result;
use crate::graph::Expr;
use crate::optim::{Inputs, Optimizer, Plan, Progress, Slot};

/// The most rows and columns kept of a matrix, and the most entries of a vector.
const OF_MATRIX: [usize; 2] = [128, 128];
const OF_VECTOR: [usize; 2] = [1, 512];

/// Which of a tensor's entries are kept, when it is drawn as a matrix.
#[derive(Clone, Copy)]
pub struct Sampling {
    sides: [usize; 2],
    most: [usize; 2],
    /// How far apart the rows and the columns that are kept lie, and how many there are.
    pub gaps: [usize; 2],
    pub grid: [usize; 2],
}

impl Sampling {
    pub fn of(shape: &[usize]) -> Self {
        let (sides, most) = match shape {
            [] | [_] => ([1, shape.iter().product()], OF_VECTOR),
            [rows, rest @ ..] => ([*rows, rest.iter().product()], OF_MATRIX),
        };
        let gaps = Matrix::gaps(sides, most);
        Self { sides, most, gaps, grid: [0, 1].map(|axis| sides[axis].div_ceil(gaps[axis])) }
    }

    pub fn cells(&self) -> usize {
        self.grid[0] * self.grid[1]
    }

    /// A cell's row-major position in the tensor.
    fn position_of(&self, cell: usize) -> usize {
        cell / self.grid[1] * self.gaps[0] * self.sides[1] + cell % self.grid[1] * self.gaps[1]
    }

    /// None if that entry is not kept.
    fn cell_at(&self, position: usize) -> Option<usize> {
        let cell =
            position / self.sides[1] / self.gaps[0] * self.grid[1] + position % self.sides[1] / self.gaps[1];
        (self.position_of(cell) == position).then_some(cell)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Slot(Slot),
    /// The result of one of the update's operations on whole tensors.
    Result(Expr),
}

pub struct Sheet<Values = Vec<f64>> {
    /// For each tensor, its parts, with how each is sampled and where it starts.
    index: Vec<Vec<(Part, Sampling, usize)>>,
    values: Values,
}

impl Sheet<Download> {
    pub fn request(Optimizer { parameters, backend, .. }: &mut Optimizer) -> Self {
        let (mut index, mut views, mut len) = (Vec::new(), Vec::new(), 0);
        for parameter in parameters {
            let (plan, layout) = (&parameter.plan, &parameter.layout);
            let slots = layout.slots().map(|slot| (Part::Slot(slot), slot.0, layout.shape(slot)));
            let results = plan.update.whole_tensor_results().into_iter().map(|result| {
                // Equations follow one weight, however a rule has reshaped the tensor.
                let node = &plan.update.graph[result];
                let shape = if node.len() == plan.len() { &plan.shape } else { &node.shape };
                (Part::Result(result), parameter.executable.buffer_of(result), &shape[..])
            });
            let parts = slots.chain(results).map(|(part, buffer, shape)| {
                let sampling = Sampling::of(shape);
                let [rows, columns] = sampling.sides;
                views.push((
                    Matrix::new(&parameter.frame.buffers[buffer], rows, columns).thinned(sampling.most),
                    len,
                ));
                len += sampling.cells();
                (part, sampling, len - sampling.cells())
            });
            index.push(parts.collect());
        }
        let mut packed = backend.device.alloc(len);
        views.into_iter().for_each(|(view, at)| backend.layers.pick(view, &mut packed, at));
        Self { index, values: packed.download() }
    }

    pub fn take(self) -> Result<Sheet> {
        Ok(Sheet { index: self.index, values: self.values.take()?.into_f64() })
    }
}

impl Sheet {
    fn find(&self, tensor: usize, part: Part) -> Option<(&Sampling, &[f64])> {
        let (_, sampling, start) = self.index[tensor].iter().find(|entry| entry.0 == part)?;
        Some((sampling, &self.values[*start..][..sampling.cells()]))
    }

    /// Empty if the tensor has no such buffer.
    pub fn cells(&self, tensor: usize, slot: Slot) -> &[f64] {
        self.find(tensor, Part::Slot(slot)).map_or(&[], |(_, cells)| cells)
    }

    /// NaN if that entry is not kept.
    fn entry(&self, tensor: usize, part: Part, position: usize) -> f64 {
        self.find(tensor, part)
            .and_then(|(sampling, cells)| Some(cells[sampling.cell_at(position)?]))
            .unwrap_or(f64::NAN)
    }
}

/// One update, from both sides.
pub struct Capture<Values = Vec<f64>> {
    pub before: Sheet<Values>,
    /// None at step 0, where `before` is all there is.
    pub after: Option<Sheet<Values>>,
    /// The update's number, and what each tensor began it with.
    count: u32,
    plans: Vec<(Plan, Progress)>,
}

impl Capture<Download> {
    pub fn begin(optimizer: &mut Optimizer) -> Self {
        let (count, parameters) = (optimizer.steps + 1.0, optimizer.parameters.iter());
        let mut plans: Vec<_> = parameters.map(|it| (it.plan.clone(), it.progress)).collect();
        plans.iter_mut().for_each(|(plan, progress)| plan.follow_schedule(count, progress));
        Self { before: Sheet::request(optimizer), after: None, count: count as u32, plans }
    }

    pub fn take(self) -> Result<Capture> {
        let Self { before, after, count, plans } = self;
        Ok(Capture { before: before.take()?, after: after.map(Sheet::take).transpose()?, count, plans })
    }
}

/// What a heatmap or a histogram shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Panel {
    Slot(Slot),
    Update,
}

impl Capture {
    /// The gradient is as the update found it, and the rest as it left them.
    pub fn values(&self, tensor: usize, panel: Panel) -> Vec<f64> {
        let latest = self.after.as_ref().unwrap_or(&self.before);
        match panel {
            Panel::Slot(Slot::GRADIENT) => self.before.cells(tensor, Slot::GRADIENT).to_vec(),
            Panel::Slot(slot) => latest.cells(tensor, slot).to_vec(),
            Panel::Update => {
                let [old, new] = [&self.before, latest].map(|sheet| sheet.cells(tensor, Slot::PARAMETER));
                new.iter().zip(old).map(|(new, old)| new - old).collect()
            }
        }
    }

    /// Shows `look` what the update began with, for each of a tensor's `cells`.
    pub fn follow<R>(
        &self,
        tensor: usize,
        cells: std::ops::Range<usize>,
        look: impl FnOnce(&[Inputs]) -> R,
    ) -> R {
        let ((plan, progress), latest) = (&self.plans[tensor], self.after.as_ref().unwrap_or(&self.before));
        let first = Inputs {
            plan,
            count: self.count,
            progress,
            position: 0,
            slots: &|slot, at| self.before.entry(tensor, Part::Slot(slot), at),
            results: &|result, at| latest.entry(tensor, Part::Result(result), at),
        };
        let sampling = Sampling::of(&plan.shape);
        look(&cells.map(|cell| Inputs { position: sampling.position_of(cell), ..first }).collect::<Vec<_>>())
    }
}
