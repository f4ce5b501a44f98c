//! Evenly spaced entries of each of a tensor's buffers, few enough to read back at each frame.

use crate::device::{Backend, Buffer, Download, Matrix};
use crate::error::Result;
use crate::graph::Expr;
use crate::optim::{Inputs, Parameter, Plan, Progress, Slot};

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

    /// The entries of `buffer` that are kept.
    pub fn view<'a>(&self, buffer: &'a Buffer) -> Matrix<'a> {
        Matrix::new(buffer, self.sides[0], self.sides[1]).thinned(self.most)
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
    /// Its parts, with how each is sampled and where it starts. The weights come first, and then the gradient.
    index: Vec<(Part, Sampling, usize)>,
    pub values: Values,
}

impl Sheet<Buffer> {
    /// Copies the entries on their device. Results are only there once an update has been made.
    pub fn of(parameter: &Parameter, with_results: bool, backend: &mut Backend) -> Self {
        let (plan, layout) = (&parameter.plan, &parameter.layout);
        let slots = layout.slots().map(|slot| (Part::Slot(slot), slot.0, layout.shape(slot)));
        let results = if with_results { plan.update.whole_tensor_results() } else { Vec::new() };
        let results = results.into_iter().map(|result| {
            // Equations follow one weight, however a rule has reshaped the tensor.
            let node = &plan.update.graph[result];
            let shape = if node.len() == plan.len() { &plan.shape } else { &node.shape };
            (Part::Result(result), parameter.executable.buffer_of(result), &shape[..])
        });
        let (mut index, mut views, mut len) = (Vec::new(), Vec::new(), 0);
        for (part, buffer, shape) in slots.chain(results) {
            let sampling = Sampling::of(shape);
            views.push((sampling.view(&parameter.frame.buffers[buffer]), len));
            index.push((part, sampling, len));
            len += sampling.cells();
        }
        let mut values = backend.device.alloc(len);
        views.into_iter().for_each(|(view, at)| backend.layers.pick(view, &mut values, at));
        Self { index, values }
    }

    pub fn download(&self) -> Sheet<Download> {
        Sheet { index: self.index.clone(), values: self.values.download() }
    }
}

impl Sheet<Download> {
    fn take(self) -> Result<Sheet> {
        Ok(Sheet { index: self.index, values: self.values.take()?.into_f64() })
    }
}

impl Sheet {
    fn find(&self, part: Part) -> Option<(&Sampling, &[f64])> {
        let (_, sampling, start) = self.index.iter().find(|entry| entry.0 == part)?;
        Some((sampling, &self.values[*start..][..sampling.cells()]))
    }

    /// Empty if the tensor has no such buffer.
    fn cells(&self, slot: Slot) -> &[f64] {
        self.find(Part::Slot(slot)).map_or(&[], |(_, cells)| cells)
    }

    /// NaN if that entry is not kept.
    fn entry(&self, part: Part, position: usize) -> f64 {
        self.find(part)
            .and_then(|(sampling, cells)| Some(cells[sampling.cell_at(position)?]))
            .unwrap_or(f64::NAN)
    }
}

/// One tensor's update, from both sides.
pub struct Capture<Values = Vec<f64>> {
    pub tensor: usize,
    pub before: Sheet<Values>,
    /// None at step 0, where `before` is all there is.
    pub after: Option<Sheet<Values>>,
    /// The update's number, and what the tensor began it with.
    pub count: u32,
    pub began: (Plan, Progress),
}

impl Capture<Download> {
    pub fn take(self) -> Result<Capture> {
        let Self { tensor, before, after, count, began } = self;
        Ok(Capture {
            tensor,
            before: before.take()?,
            after: after.map(Sheet::take).transpose()?,
            count,
            began,
        })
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
    pub fn values(&self, panel: Panel) -> Vec<f64> {
        let latest = self.after.as_ref().unwrap_or(&self.before);
        match panel {
            Panel::Slot(Slot::GRADIENT) => self.before.cells(Slot::GRADIENT).to_vec(),
            Panel::Slot(slot) => latest.cells(slot).to_vec(),
            Panel::Update => {
                let [old, new] = [&self.before, latest].map(|sheet| sheet.cells(Slot::PARAMETER));
                new.iter().zip(old).map(|(new, old)| new - old).collect()
            }
        }
    }

    /// Shows `look` what the update began with, for each of `cells`.
    pub fn follow<R>(&self, cells: std::ops::Range<usize>, look: impl FnOnce(&[Inputs]) -> R) -> R {
        let ((plan, progress), latest) = (&self.began, self.after.as_ref().unwrap_or(&self.before));
        let first = Inputs {
            plan,
            count: self.count,
            progress,
            position: 0,
            slots: &|slot, at| self.before.entry(Part::Slot(slot), at),
            results: &|result, at| latest.entry(Part::Result(result), at),
        };
        let sampling = Sampling::of(&plan.shape);
        look(&cells.map(|cell| Inputs { position: sampling.position_of(cell), ..first }).collect::<Vec<_>>())
    }
}
