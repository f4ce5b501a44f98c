//! A model on the CPU, which gives the loss and the gradient at any weights, on a fixed sample of the training rows.

use crate::device::{Backend, Placement};
use crate::error::Result;
use crate::lane::Dtype;
use crate::limits::Reservation;
use crate::nn::{Part, Pass};
use crate::problem::Network;
use std::rc::Rc;

/// A sample has at most this many rows, unless a batch has more.
const MOST_ROWS: usize = 4096;
/// The multiplications in a forward pass over the sample that sharpness and the loss plane use.
const USUAL_WORK: f64 = 5e7;

/// As many training rows as `work` multiplications pay for at `each`, and no fewer than `least` or a batch.
pub fn sample(network: &Network, work: f64, each: f64, least: usize) -> Vec<usize> {
    let size = ((work / each) as usize).clamp(least, MOST_ROWS).max(network.batch);
    network.spread_rows(network.data.train.rows, size)
}

pub struct Probe {
    pub network: Rc<Network>,
    backend: Backend,
    pass: Pass,
    _memory: Reservation,
}

impl Probe {
    /// `pass` is made for `rows` rows. Memory is reserved for so many `vectors` of all the weights, in f64, too.
    pub fn new(
        network: Rc<Network>,
        (rows, dtype, vectors): (usize, Dtype, usize),
        pass: fn(&Network, usize, &mut Backend) -> Pass,
    ) -> Result<Self> {
        let (model, size) = (&network.model, network.model.size() as f64);
        let values = model.batch_cost(rows, "problem.batch_size")?.values + 2.0 * size;
        let memory = Reservation::new(values * dtype.bytes() as f64 + 8.0 * size * vectors as f64, "runs")?;
        let mut backend = Backend::new(&Placement::plain(dtype, None));
        let mut pass = pass(&network, rows, &mut backend);
        for (index, parameter) in model.parameters.iter().enumerate() {
            pass[Part::Parameter(index)] = backend.device.alloc(parameter.len());
            pass[Part::Gradient(index)] = backend.device.alloc(parameter.len());
        }
        Ok(Self { network, backend, pass, _memory: memory })
    }

    /// With the usual sample loaded.
    pub fn on_sample(
        network: Rc<Network>,
        (dtype, vectors): (Dtype, usize),
        pass: fn(&Network, usize, &mut Backend) -> Pass,
    ) -> Result<Self> {
        let each = network.model.work().max(network.model.example_cost.values * 10.0);
        let rows = sample(&network, USUAL_WORK, each, 8);
        let mut probe = Self::new(network, (rows.len(), dtype, vectors), pass)?;
        probe.load_rows(&rows);
        Ok(probe)
    }

    pub fn rows(&self) -> usize {
        self.pass.rows()
    }

    pub fn load_rows(&mut self, rows: &[usize]) {
        let Network { data, model, .. } = &*self.network;
        for (part, table, width) in [
            (Part::Inputs, &data.train.x, data.features),
            (Part::Targets, &data.train.y, model.predictions()),
        ] {
            let values: Vec<_> =
                rows.iter().flat_map(|row| &table[row * width..][..width]).copied().collect();
            self.pass[part].write(&values);
        }
    }

    /// All the weights end to end, and then any routers' biases, which may be left out to keep them as they are.
    pub fn load_weights(&mut self, mut values: &[f64]) {
        for part in (0..self.network.model.parameters.len()).map(Part::Parameter).chain([Part::Bias]) {
            let buffer = &mut self.pass[part];
            values.split_off(..buffer.len()).inspect(|own| buffer.write(own));
        }
    }

    /// The mean loss of the rows that are loaded.
    pub fn loss(&mut self) -> f64 {
        self.pass.run(self.pass.rows(), &mut self.backend);
        let total = self.pass[Part::Totals].first().unwrap_or(f64::NAN);
        total / (self.pass.rows() * self.network.model.predictions()) as f64
    }

    /// Its gradient, end to end.
    pub fn gradient(&mut self, mut into: &mut [f64]) {
        self.loss();
        for index in 0..self.network.model.parameters.len() {
            let buffer = &self.pass[Part::Gradient(index)];
            buffer.read(into.split_off_mut(..buffer.len()).expect("there is room for every weight"));
        }
    }
}
