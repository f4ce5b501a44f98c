//! What is noted of an update that the page may look at. The buffers that it began with stay on the device, and
//! only the tensor that the reader opens is read back. Of the others, the host gets sizes and histograms.

use super::sheet::{Capture, Panel, Sampling, Sheet};
use super::statistics::{Histogram, Statistics, panels};
use crate::device::{Buffer, Download, Matrix};
use crate::error::Result;
use crate::optim::{Optimizer, Plan, Progress, Slot};

/// The entries that histograms are counted from: of all tensors together, and the limits for one.
const COUNTED_IN_ALL: usize = 16_384;
const COUNTED_IN_ONE: [usize; 2] = [256, 4096];
/// A GPU gives a norm in parts, each of at least this many entries.
const LEAST_IN_PART: usize = 1024;
const MOST_PARTS: usize = 256;

/// Where one panel's numbers lie among those that are read back: the parts of its norm, then its entries.
struct Place {
    panel: Panel,
    is_magnitude: bool,
    /// How many values the norm is over.
    len: usize,
    at: usize,
    parts: usize,
    counted: usize,
    stride: usize,
}

impl Place {
    fn entries_at(&self) -> usize {
        self.at + self.parts
    }

    fn counted_of<'a>(&self, buffer: &'a Buffer) -> Matrix<'a> {
        Matrix::new(buffer, self.counted, self.stride).thinned([self.counted, 1]).transposed()
    }
}

/// What a snapshot notes besides the usual.
#[derive(Clone, Copy)]
pub struct Extras {
    pub histograms: bool,
    /// The whole weights and gradient of each matrix that its sheet has only part of.
    pub whole_matrices: bool,
}

pub struct Snapshot {
    /// For each tensor, what it began the update with.
    before: Vec<(Sheet<Buffer>, Plan, Progress)>,
    /// As [`Extras::whole_matrices`], for each tensor. Empty if they were not asked for.
    whole: Vec<Option<[Buffer; 2]>>,
    /// The update's number. It has not been made if the run is at step 0.
    count: u32,
    is_updated: bool,
    places: Vec<Vec<Place>>,
    numbers: Buffer,
    pending: Option<Download>,
}

fn places_of(optimizer: &Optimizer, with_histograms: bool) -> (Vec<Vec<Place>>, usize) {
    let [least, most] = COUNTED_IN_ONE;
    let (wanted, mut end) = ((COUNTED_IN_ALL / optimizer.parameters.len()).clamp(least, most), 0);
    let mut places = Vec::new();
    for parameter in &optimizer.parameters {
        let place = |(panel, is_magnitude)| {
            let (whole, len) = match panel {
                Panel::Slot(slot) => (parameter.layout.len(slot), parameter.layout.len(slot)),
                Panel::Update => (parameter.plan.len(), Sampling::of(&parameter.plan.shape).cells()),
            };
            // An odd stride does not keep to the same few columns.
            let stride = whole.div_ceil(wanted) | 1;
            let counted = if with_histograms { whole.div_ceil(stride) } else { 0 };
            let (at, parts) = (end, len.div_ceil(LEAST_IN_PART).min(MOST_PARTS));
            end += parts + counted;
            Place { panel, is_magnitude, len, at, parts, counted, stride }
        };
        places.push(panels(parameter).into_iter().map(place).collect());
    }
    (places, end)
}

pub fn is_thinned_matrix(shape: &[usize]) -> bool {
    shape.len() > 1 && Sampling::of(shape).gaps != [1, 1]
}

impl Snapshot {
    /// Call just before an update.
    pub fn begin(
        optimizer: &mut Optimizer,
        Extras { histograms: with_histograms, whole_matrices }: Extras,
    ) -> Self {
        let (places, len) = places_of(optimizer, with_histograms);
        let Optimizer { parameters, backend, steps, .. } = optimizer;
        let (count, mut numbers, mut before) = (*steps + 1.0, backend.device.alloc(len), Vec::new());
        for (parameter, places) in parameters.iter().zip(&places) {
            let mut plan = parameter.plan.clone();
            plan.follow_schedule(count, &parameter.progress);
            before.push((Sheet::of(parameter, false, backend), plan, parameter.progress));
            for place in places {
                let source = match place.panel {
                    Panel::Slot(Slot::GRADIENT) => {
                        let gradient = &parameter[Slot::GRADIENT];
                        backend.layers.length(
                            gradient.as_row(),
                            None,
                            &mut numbers,
                            place.at..place.entries_at(),
                        );
                        gradient
                    }
                    // The old weights, which the host takes from the new ones.
                    Panel::Update => &parameter[Slot::PARAMETER],
                    Panel::Slot(_) => continue,
                };
                if with_histograms {
                    backend.layers.pick(place.counted_of(source), &mut numbers, place.entries_at());
                }
            }
        }
        let whole = parameters.iter().filter(|_| whole_matrices).map(|parameter| {
            is_thinned_matrix(&parameter.plan.shape).then(|| {
                [Slot::PARAMETER, Slot::GRADIENT].map(|slot| {
                    let mut copy = backend.device.alloc(parameter.plan.len());
                    backend.layers.pick(parameter[slot].as_row(), &mut copy, 0);
                    copy
                })
            })
        });
        Self {
            before,
            whole: whole.collect(),
            count: count as u32,
            is_updated: false,
            places,
            numbers,
            pending: None,
        }
    }

    /// Call once the update has been made, or at once if there is none to make.
    pub fn finish(&mut self, Optimizer { parameters, backend, steps, .. }: &mut Optimizer) {
        let Self { before, places, numbers, .. } = self;
        for ((parameter, places), (old, ..)) in parameters.iter().zip(places.iter()).zip(before.iter()) {
            for place in places {
                let parts = place.at..place.entries_at();
                match place.panel {
                    Panel::Slot(Slot::GRADIENT) => {}
                    Panel::Slot(slot) => {
                        backend.layers.length(parameter[slot].as_row(), None, numbers, parts);
                        if place.counted > 0 {
                            backend.layers.pick(
                                place.counted_of(&parameter[slot]),
                                numbers,
                                place.entries_at(),
                            );
                        }
                    }
                    Panel::Update => {
                        let new = Sampling::of(&parameter.plan.shape).view(&parameter[Slot::PARAMETER]);
                        backend.layers.length(new, Some(&old.values), numbers, parts);
                    }
                }
            }
        }
        self.is_updated = *steps as u32 == self.count;
        self.pending = Some(std::mem::take(numbers).download());
    }

    /// Call once, after the device has settled.
    pub fn statistics(&mut self) -> Result<Statistics> {
        let numbers = self.pending.take().expect("the snapshot was finished").take()?.into_f64();
        let entries = |place: &Place| &numbers[place.entries_at()..][..place.counted];
        let size = |place: &Place| {
            let squares: f64 = numbers[place.at..place.entries_at()].iter().map(|part| part * part).sum();
            (squares / place.len as f64).sqrt() as f32
        };
        let histograms = |places: &Vec<Place>| {
            let histogram = |place: &Place| match place.panel {
                Panel::Slot(_) => Histogram::of(entries(place).to_vec(), place.is_magnitude),
                Panel::Update => {
                    let changes = entries(&places[0]).iter().zip(entries(place)).map(|(new, old)| new - old);
                    Histogram::of(changes.collect(), false)
                }
            };
            (places[0].counted > 0).then(|| places.iter().map(histogram).collect())
        };
        Ok(Statistics {
            sizes: self.places.iter().map(|places| places.iter().map(size).collect()).collect(),
            histograms: self.places.iter().map_while(histograms).collect(),
        })
    }

    /// Asks for the weights and the gradient that a matrix of `shape` began the update with, end to end, if they
    /// were kept whole.
    pub fn request_whole(&self, tensor: usize, shape: &[usize]) -> Option<Download> {
        let len = shape.iter().product();
        match is_thinned_matrix(shape) {
            true => self
                .whole
                .get(tensor)?
                .as_ref()
                .map(|[old, gradient]| Download::of(&[(old, len), (gradient, len)])),
            false => Some(Download::of(&[(&self.before[tensor].0.values, 2 * len)])),
        }
    }

    pub fn has_whole_matrices(&self) -> bool {
        !self.whole.is_empty()
    }

    /// Asks for one tensor from both sides. `optimizer` must be as the update left it.
    pub fn request(&self, tensor: usize, optimizer: &mut Optimizer) -> Capture<Download> {
        let ((before, plan, progress), parameter) = (&self.before[tensor], &optimizer.parameters[tensor]);
        let after = self.is_updated.then(|| Sheet::of(parameter, true, &mut optimizer.backend).download());
        Capture {
            tensor,
            before: before.download(),
            after,
            count: self.count,
            began: (plan.clone(), *progress),
        }
    }
}
