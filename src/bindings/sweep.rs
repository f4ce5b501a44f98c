//! Sweeps, a tile at a time.

use super::engine::{DeviceFacts, EngineHandle, shared_gpu};
use super::incoming::{to_tree, with_field};
use super::outgoing::{promise, to_js};
use crate::error::Result;
use crate::experiment::sweep::{Boundary, Minimum, Outcome, Sweep, Tile};
use crate::input::{Field, Numbers, Tensor};
use crate::lane::Dtype;
use js_sys::Promise;
use wasm_bindgen::prelude::*;

/// What is known of a sweep before any cell has been computed.
#[derive(serde::Serialize, tsify::Tsify)]
struct SweepFacts {
    #[tsify(type = "Float64Array")]
    x: Numbers,
    #[tsify(type = "Float64Array")]
    y: Numbers,
    has_y: bool,
    steps: u32,
    /// Each cell is the median of this many.
    seeds: u32,
    /// The share of the memory budget that a Worker needs for the largest cell.
    memory_share: f64,
    in_lanes: bool,
    device: DeviceFacts,
    /// The lowest first.
    minima: Vec<Minimum>,
    /// The loss that counts as converged.
    goal: Option<f64>,
    boundary: Option<Boundary>,
}

/// Each has one value for each cell.
#[derive(serde::Serialize, tsify::Tsify)]
struct SweepCells {
    loss: Tensor,
    /// On a surface.
    steps: Option<Tensor>,
    minimum: Option<Tensor>,
    /// For a network.
    test_loss: Option<Tensor>,
}

#[wasm_bindgen]
pub struct SweepHandle {
    sweep: Sweep,
    tile: Option<Tile>,
}

#[wasm_bindgen]
impl EngineHandle {
    pub fn sweep(&self, scene: &JsValue, request: &JsValue) -> Result<SweepHandle> {
        let request = to_tree(request, "")?;
        let sweep = with_field(scene, "", |scene| Sweep::read(scene, &Field::new(&request, ""), &self.0))?;
        Ok(SweepHandle { sweep, tile: None })
    }
}

#[wasm_bindgen]
impl SweepHandle {
    #[wasm_bindgen(js_name = wantsGpu)]
    pub fn wants_gpu(&self) -> bool {
        self.sweep.settings.wants_gpu()
    }

    #[wasm_bindgen(js_name = wantsTimings)]
    pub fn wants_timings(&self) -> bool {
        self.sweep.settings.wants_timings(shared_gpu().as_ref())
    }

    #[wasm_bindgen(unchecked_return_type = "SweepFacts")]
    pub fn facts(&self) -> Result<JsValue> {
        let Sweep { values, steps, seeds, bytes, settings, in_lanes, .. } = &self.sweep;
        let device = DeviceFacts::new(&settings.place(shared_gpu().as_ref())?);
        let ([x, y], (minima, goal, boundary)) =
            (values.clone().map(Numbers::F64), self.sweep.landmarks().unwrap_or_default());
        Ok(to_js(&SweepFacts {
            x,
            y,
            has_y: self.sweep.has_y(),
            steps: *steps,
            seeds: *seeds,
            memory_share: crate::limits::share_of_page(*bytes),
            in_lanes: *in_lanes,
            device,
            minima: minima.to_vec(),
            goal,
            boundary,
        }))
    }

    /// Starts on the cells where these columns and rows cross, in place of any tile under way.
    pub fn begin(&mut self, columns: &[u32], rows: &[u32]) -> Result<()> {
        self.tile = None;
        self.tile = Some(Tile::new(&self.sweep, [columns, rows], shared_gpu().as_ref())?);
        Ok(())
    }

    /// Works for about `milliseconds`. It may give a promise to await before calling again.
    pub fn work(&mut self, milliseconds: f64) -> Result<Option<Promise>> {
        let busy = self.tile.as_mut().map_or(Ok(None), |tile| tile.work(&self.sweep, milliseconds))?;
        Ok(busy.map(|gpu| {
            promise(async move {
                gpu.settled().await;
                Ok(JsValue::UNDEFINED)
            })
        }))
    }

    /// The tile's finished cells, with a share for those under way.
    pub fn done(&self) -> f64 {
        self.tile.as_ref().map_or(0.0, |tile| tile.cells_done(&self.sweep))
    }

    /// Gives up the tile, once it is complete.
    #[wasm_bindgen(unchecked_return_type = "SweepCells | null")]
    pub fn take(&mut self) -> JsValue {
        let cells = self.tile.take_if(|tile| tile.is_done()).map(|Tile { size, outcomes, .. }| {
            let tensor = |data, dtype| Tensor { data, shape: vec![size[1], size[0]], dtype };
            let losses = |loss: fn(&Outcome) -> f64| match self.sweep.settings.dtype {
                Dtype::F64 => tensor(Numbers::F64(outcomes.iter().map(loss).collect()), Dtype::F64),
                _ => tensor(Numbers::F32(outcomes.iter().map(|it| loss(it) as f32).collect()), Dtype::F32),
            };
            let on_surface = self.sweep.is_on_surface();
            SweepCells {
                loss: losses(|it| it.loss),
                steps: on_surface
                    .then(|| tensor(Numbers::F32(outcomes.iter().map(|it| it.steps).collect()), Dtype::F32)),
                minimum: on_surface.then(|| {
                    tensor(Numbers::I32(outcomes.iter().map(|it| it.minimum).collect()), Dtype::I32)
                }),
                test_loss: (!on_surface).then(|| losses(|it| it.test_loss)),
            }
        });
        to_js(&cells)
    }
}
