//! A graph made ready to run: a list of kernels over numbered buffers.

use super::{Expr, HostRoutine, Operator};
use crate::device::{Backend, Buffer, Download, Kernel, Matrix};
use crate::lane::{Reduction, Rounding};
use std::rc::Rc;

/// Where an input is found when its step runs.
#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Buffer(usize),
    Coefficient(usize),
    Constant(f64),
}

/// A buffer as a factor of a product, which may read it as its transpose.
#[derive(Clone, Copy)]
pub struct Factor {
    pub buffer: usize,
    /// As it is stored.
    pub shape: [usize; 2],
    pub transposed: bool,
}

/// Every number here that is not a size is the index of one of a frame's buffers.
pub enum Step {
    Map {
        kernel: Kernel,
        operands: Vec<usize>,
    },
    /// Stores a buffer's values in the run's number format.
    Round(usize),
    Gather {
        source: usize,
        shape: Vec<usize>,
        strides: Vec<usize>,
        result: usize,
    },
    /// With `factors`, each value is first multiplied by its entry there.
    Reduce {
        reduction: Reduction,
        source: usize,
        factors: Option<usize>,
        sides: [usize; 3],
        result: usize,
    },
    Matmul {
        factors: [Factor; 2],
        result: usize,
    },
    Total {
        source: usize,
        result: usize,
    },
    Host {
        routine: &'static HostRoutine,
        inputs: Vec<(usize, Vec<usize>)>,
        results: Vec<usize>,
    },
    Call {
        operator: Rc<dyn Operator>,
        inputs: Vec<Location>,
        results: Vec<usize>,
    },
}

#[derive(Default)]
pub struct Executable {
    /// Each with the conditions that it is skipped without.
    pub steps: Vec<(Step, Vec<Location>)>,
    /// How many buffers are the caller's.
    pub(super) bound: usize,
    /// The lengths of the buffers that follow those.
    pub(super) temporaries: Vec<usize>,
    /// Those that hold 0, 1, 2 and so on.
    pub(super) ranges: Vec<usize>,
    pub(super) kept: Vec<(Expr, usize)>,
}

/// The buffers that an executable runs on, and how far it has got.
#[derive(Default)]
pub struct Frame {
    /// The caller's first. Any that the graph does not use may be empty.
    pub buffers: Vec<Buffer>,
    next: usize,
    /// Empty buffers, which trade places with a step's results so that the rest can be read meanwhile.
    results: Vec<Buffer>,
    download: Option<Download>,
}

/// Why running stopped. After any but `Done`, running again carries on.
#[derive(Clone, Copy, PartialEq)]
pub enum Pause {
    Done,
    /// The caller sums `source` over its frames, and puts the sum in `result`.
    Total {
        source: usize,
        result: usize,
    },
    /// The host needs values from the GPU, which must settle first. Or the time that the backend allows has run out.
    Readback,
}

/// An operator's inputs. Indexing gives one that is a tensor.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    locations: &'a [Location],
    buffers: &'a [Buffer],
    coefficients: &'a [f64],
}

impl std::ops::Index<usize> for Operands<'_> {
    type Output = Buffer;
    #[inline(always)]
    fn index(&self, input: usize) -> &Buffer {
        let Location::Buffer(at) = self.locations[input] else { panic!("the input is a number") };
        &self.buffers[at]
    }
}

impl Operands<'_> {
    pub fn len(&self) -> usize {
        self.locations.len()
    }

    /// The first few inputs, which are tensors.
    #[inline(always)]
    pub fn tensors<const N: usize>(&self) -> [&Buffer; N] {
        let mut tensors = [&self[0]; N];
        for (input, tensor) in tensors.iter_mut().enumerate() {
            *tensor = &self[input];
        }
        tensors
    }

    /// An input that is a single value. None if only the GPU knows it.
    pub fn number(&self, input: usize) -> Option<f64> {
        match self.locations[input] {
            Location::Buffer(at) => self.buffers[at].first(),
            Location::Coefficient(at) => Some(self.coefficients[at]),
            Location::Constant(value) => Some(value),
        }
    }
}

impl Executable {
    /// How many values its temporary buffers hold.
    pub fn temporary_values(&self) -> f64 {
        self.temporaries.iter().map(|len| *len as f64).sum()
    }

    /// The buffer of a value that the request kept.
    pub fn buffer_of(&self, kept: Expr) -> usize {
        self.kept.iter().find(|(expr, _)| *expr == kept).expect("the request kept this value").1
    }

    /// Gives a frame this executable's temporary buffers, and leaves the caller's as they are.
    pub fn prepare(&self, frame: &mut Frame, backend: &mut Backend) {
        (frame.next, frame.download) = (0, None);
        frame.buffers.resize_with(self.bound, Buffer::default);
        frame.buffers.extend(self.temporaries.iter().map(|len| backend.device.alloc(*len)));
        for range in &self.ranges {
            let buffer = &mut frame.buffers[*range];
            buffer.write(&(0..buffer.len()).map(|at| at as f64).collect::<Vec<_>>());
        }
    }

    /// Enqueues steps until it must pause. `rounding` is asked once for each buffer that is rounded.
    pub fn run(
        &self,
        frame: &mut Frame,
        coefficients: &[f64],
        backend: &mut Backend,
        rounding: &mut dyn FnMut() -> Rounding,
    ) -> Pause {
        while let Some((step, guards)) = self.steps.get(frame.next) {
            let conditions = Operands { locations: guards, buffers: &frame.buffers, coefficients };
            let is_skipped = (0..guards.len()).any(|at| conditions.number(at) == Some(0.0));
            match step {
                _ if is_skipped => {}
                _ if backend.is_overdue() => return Pause::Readback,
                Step::Map { kernel, operands } => {
                    backend.map(kernel, coefficients, &mut frame.buffers, operands)
                }
                Step::Round(buffer) => frame.buffers[*buffer].round(rounding()),
                Step::Total { source, result } => {
                    frame.next += 1;
                    return Pause::Total { source: *source, result: *result };
                }
                Step::Host { routine, inputs, results } => {
                    if !frame.run_on_host(routine, inputs, results) {
                        return Pause::Readback;
                    }
                }
                _ => frame.run_whole(step, coefficients, backend),
            }
            frame.next += 1;
        }
        frame.next = 0;
        Pause::Done
    }
}

#[inline(always)]
fn trade(buffers: &mut [Buffer], places: &[usize], results: &mut [Buffer]) {
    for (at, result) in places.iter().zip(results) {
        buffers[*at].swap(result);
    }
}

impl Frame {
    /// A step that reads whole tensors, so that its results are never among its inputs.
    #[inline(never)]
    fn run_whole(&mut self, step: &Step, coefficients: &[f64], backend: &mut Backend) {
        let places = match step {
            Step::Gather { result, .. } | Step::Reduce { result, .. } | Step::Matmul { result, .. } => {
                std::slice::from_ref(result)
            }
            Step::Call { results, .. } => results,
            _ => &[],
        };
        let Self { buffers, results, .. } = self;
        if results.len() < places.len() {
            results.resize_with(places.len(), Buffer::default);
        }
        let results = &mut results[..places.len()];
        trade(buffers, places, results);
        match step {
            Step::Gather { source, shape, strides, .. } => {
                backend.gather(&buffers[*source], shape, strides, &mut results[0])
            }
            Step::Reduce { reduction, source, factors, sides, .. } => {
                let factors = factors.map(|at| &buffers[at]);
                backend.reduce(*reduction, (&buffers[*source], factors), *sides, &mut results[0])
            }
            Step::Matmul { factors, .. } => {
                let [a, b] = factors.map(|Factor { buffer, shape: [rows, columns], transposed }| {
                    let matrix = Matrix::new(&buffers[buffer], rows, columns);
                    if transposed { matrix.transposed() } else { matrix }
                });
                backend.device.matmul(a, b, &mut results[0])
            }
            Step::Call { operator, inputs, .. } => {
                operator.run(Operands { locations: inputs, buffers, coefficients }, results, backend)
            }
            _ => {}
        }
        trade(buffers, places, results);
    }

    /// Says whether it is done. A lost device gives no values, and is reported by the caller's next check.
    #[inline(never)]
    fn run_on_host(
        &mut self,
        routine: &HostRoutine,
        inputs: &[(usize, Vec<usize>)],
        results: &[usize],
    ) -> bool {
        let buffers = &mut self.buffers;
        self.download.get_or_insert_with(|| {
            Download::of(
                &inputs.iter().map(|(at, _)| (&buffers[*at], buffers[*at].len())).collect::<Vec<_>>(),
            )
        });
        let Some(download) = self.download.take_if(|download| download.is_ready()) else { return false };
        let Ok(values) = download.take().map(|numbers| numbers.into_f64()) else { return true };
        let mut rest = &values[..];
        let mut next = |len| rest.split_off(..len).unwrap_or_default();
        let inputs: Vec<_> =
            inputs.iter().map(|(at, shape)| (&shape[..], next(buffers[*at].len()))).collect();
        results.iter().zip((routine.run)(&inputs)).for_each(|(at, values)| buffers[*at].write(&values));
        true
    }
}
