//! Computing some columns and rows of a sweep, a slice of time at a call.

use super::alone::Alone;
use super::lanes::Lanes;
use super::{Job, Outcome, Patch, Status, Sweep};
use crate::clock;
use crate::device::Gpu;
use crate::error::Result;

/// A patch's state then stays within a few megabytes.
const PATCH_SIDE: usize = 256;

pub struct Tile {
    pub size: [usize; 2],
    /// Row by row.
    pub outcomes: Vec<Outcome>,
    gpu: Option<Gpu>,
    /// For each axis, the places that go together in a patch, and their values.
    bands: [Vec<(Vec<usize>, Vec<f64>)>; 2],
    patches_done: usize,
    cells_done: usize,
    /// The outcomes of the patch under way, for each seed that is done.
    by_seed: Vec<Vec<Outcome>>,
    job: Option<Box<dyn Job>>,
}

impl Tile {
    /// `indices` are the sweep's columns, then its rows. `gpu` is needed if the sweep wants one.
    pub fn new(sweep: &Sweep, indices: [&[u32]; 2], gpu: Option<&Gpu>) -> Result<Self> {
        let bands = [0, 1].map(|axis| {
            let class =
                |value: f64| sweep.variants.varied.get(axis).map_or(0.0, |varied| varied.class(value));
            let mut bands: Vec<(Vec<usize>, Vec<f64>)> = Vec::new();
            for (place, index) in indices[axis].iter().enumerate() {
                let value = sweep.values[axis][*index as usize];
                match bands
                    .last_mut()
                    .filter(|(_, values)| values.len() < PATCH_SIDE && class(values[0]) == class(value))
                {
                    Some(band) => band.extend([(place, value)]),
                    None => bands.push((vec![place], vec![value])),
                }
            }
            bands
        });
        let size = indices.map(<[u32]>::len);
        let (outcomes, gpu) =
            (vec![Outcome::DIVERGED; size[0] * size[1]], sweep.settings.place(gpu)?.gpu().cloned());
        Ok(Self {
            size,
            outcomes,
            gpu,
            bands,
            patches_done: 0,
            cells_done: 0,
            by_seed: Vec::new(),
            job: None,
        })
    }

    /// What keeping a patch's outcomes for every seed takes.
    pub(super) fn bytes_for_seeds(values: &[Vec<f64>; 2], seeds: u32) -> f64 {
        let cells: usize = values.iter().map(|side| side.len().min(PATCH_SIDE)).product();
        (cells * size_of::<Outcome>()) as f64 * f64::from(seeds)
    }

    pub fn is_done(&self) -> bool {
        self.cells_done == self.outcomes.len()
    }

    fn patch(&self) -> Patch {
        let across = self.bands[0].len();
        let [x, y] = [&self.bands[0][self.patches_done % across], &self.bands[1][self.patches_done / across]];
        Patch { places: [x.0.clone(), y.0.clone()], values: [x.1.clone(), y.1.clone()] }
    }

    /// Runs that are under way count by the share of their steps.
    pub fn cells_done(&self, sweep: &Sweep) -> f64 {
        let seeds_done =
            self.by_seed.len() as f64 + self.job.as_ref().map_or(0.0, |job| job.share_done(sweep.steps));
        let cells = if self.is_done() { 0 } else { self.patch().cells() };
        self.cells_done as f64 + seeds_done / f64::from(sweep.seeds) * cells as f64
    }

    fn next_job(&self, sweep: &Sweep) -> Result<Box<dyn Job>> {
        let (patch, later_seed) = (self.patch(), self.by_seed.len() as u32);
        if let Some(mut ground) = sweep.ground.clone().filter(|_| sweep.in_lanes) {
            if later_seed > 0 {
                let first =
                    sweep.variants.setup_with_seed([0, 1].map(|axis| patch.values[axis][0]), later_seed)?;
                ground = ground.on(first.surface(), sweep);
            }
            if let Some(lanes) = Lanes::new(sweep, ground, self.patch(), self.gpu.as_ref())? {
                return Ok(Box::new(lanes));
            }
        }
        Ok(Box::new(Alone::new(patch, later_seed, self.gpu.as_ref())))
    }

    /// Works for about `milliseconds`. It may give a GPU to wait for before calling again.
    pub fn work(&mut self, sweep: &Sweep, milliseconds: f64) -> Result<Option<Gpu>> {
        let deadline = clock::now() + milliseconds;
        while !self.is_done() && clock::now() <= deadline {
            let mut job = self.job.take().map_or_else(|| self.next_job(sweep), Ok)?;
            match job.work(sweep, deadline)? {
                Status::Going => self.job = Some(job),
                Status::Waiting(gpu) => {
                    self.job = Some(job);
                    return Ok(Some(gpu));
                }
                Status::Done(outcomes) if self.by_seed.len() + 1 < sweep.seeds as usize => {
                    self.by_seed.push(outcomes)
                }
                Status::Done(mut outcomes) => {
                    let earlier = std::mem::take(&mut self.by_seed);
                    for (cell, last) in outcomes.iter_mut().enumerate().filter(|_| !earlier.is_empty()) {
                        *last =
                            Outcome::median(earlier.iter().map(|seed| seed[cell]).chain([*last]).collect());
                    }
                    let [columns, rows] = self.patch().places;
                    for (row, outcomes) in rows.iter().zip(outcomes.chunks(columns.len())) {
                        self.outcomes[row * self.size[0] + columns[0]..][..columns.len()]
                            .copy_from_slice(outcomes);
                    }
                    self.patches_done += 1;
                    self.cells_done += outcomes.len();
                }
            }
        }
        Ok(None)
    }
}
