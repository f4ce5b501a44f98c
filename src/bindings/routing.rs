//! The routing and rotary operators, a user's routing file, and the report of a routing scene.

use super::engine::EngineHandle;
use super::experiment::ExperimentHandle;
use super::incoming::{to_tree, with_field};
use super::outgoing::{promise, to_js};
use super::table::copy_bytes;
use crate::error::Result;
use crate::experiment::Subject;
use crate::input::{Numbers, Tensor};
use crate::lane::Dtype;
use crate::problem::routing_file::{Holds, read_routing};
use crate::routing::{self, Load, Mode, Routed};
use js_sys::Promise;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_name = readRouting, unchecked_return_type = "RoutingFile")]
pub fn read(
    #[wasm_bindgen(unchecked_param_type = "ArrayBufferLike | ArrayBufferView | string")] bytes: &JsValue,
    #[wasm_bindgen(unchecked_param_type = "Holds | undefined")] holds: &JsValue,
) -> Result<JsValue> {
    let holds = with_field(holds, "holds", |holds| {
        holds.clone().given().map(|holds| Ok(Holds::ALL[holds.choice(&Holds::NAMES)?])).transpose()
    })?;
    let parse_json = |text: &str| to_tree(&js_sys::JSON::parse(text).ok()?, "").ok();
    Ok(to_js(&read_routing(&copy_bytes(bytes)?, holds, &parse_json)?))
}

/// A routing scene's arguments, with defaults filled in, and the operator's outputs.
#[derive(serde::Serialize, tsify::Tsify)]
struct RoutingReport {
    mode: Mode,
    expert_num: usize,
    expert_capacity: usize,
    expert_idx: Tensor,
    /// Where the scene gives logits: the softmax of each row, and the weight of each choice.
    probabilities: Option<Tensor>,
    gates: Option<Tensor>,
    /// The mean over tokens, in nats.
    router_entropy: Option<f64>,
    metrics: Load,
    outputs: Routed,
}

#[wasm_bindgen]
impl EngineHandle {
    #[wasm_bindgen(unchecked_return_type = "Promise<Routed>")]
    pub fn route(&self, operands: &JsValue) -> Result<Promise> {
        let (request, placement) =
            (with_field(operands, "", routing::Request::from_arguments)?, self.placement()?);
        Ok(promise(async move { Ok(to_js(&request.route(&placement).await?)) }))
    }

    #[wasm_bindgen(unchecked_return_type = "Promise<Tensor>")]
    pub fn rotate(&self, operands: &JsValue) -> Result<Promise> {
        let (rotary, placement) = (with_field(operands, "", routing::Rotary::read)?, self.placement()?);
        Ok(promise(async move { Ok(to_js(&rotary.run(&placement).await?)) }))
    }
}

#[wasm_bindgen]
impl ExperimentHandle {
    #[wasm_bindgen(unchecked_return_type = "Promise<RoutingReport> | undefined")]
    pub fn routing(&self) -> Option<Promise> {
        let Subject::Routing(request, placement) = &self.experiment.subject else { return None };
        let (request, placement) = (request.clone(), placement.clone());
        Some(promise(async move {
            let tokens = request.ids.len() / request.choices;
            let (shape, router) = (vec![tokens, request.choices], request.router.as_ref());
            let by_token = |values: &[f32]| Tensor {
                data: Numbers::F32(values.to_vec()),
                shape: vec![tokens, values.len() / tokens],
                dtype: Dtype::F32,
            };
            Ok(to_js(&RoutingReport {
                mode: request.mode,
                expert_num: request.experts,
                expert_capacity: request.capacity,
                expert_idx: Tensor { data: Numbers::I32(request.ids.clone()), shape, dtype: Dtype::I32 },
                probabilities: router.map(|router| by_token(&router.probabilities)),
                gates: router.map(|router| by_token(&router.gates)),
                router_entropy: router.map(|router| router.entropy),
                metrics: request.load(),
                outputs: request.route(&placement).await?,
            }))
        }))
    }
}
