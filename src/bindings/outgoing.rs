//! Results and errors into JavaScript values.

use crate::error::{Error, Result};
use crate::input::{Numbers, Tensor};
use crate::optim::TensorState;
use js_sys::{Float32Array, Float64Array, Int32Array, Promise};
use serde::{Serialize, Serializer};
use wasm_bindgen::JsValue;

/// `None` becomes `null`.
pub fn to_js<T: Serialize + ?Sized>(value: &T) -> JsValue {
    let serializer = serde_wasm_bindgen::Serializer::new().serialize_missing_as_null(true);
    value.serialize(&serializer).unwrap_or_else(JsValue::from)
}

pub fn promise(work: impl Future<Output = Result<JsValue>> + 'static) -> Promise {
    let boxed: std::pin::Pin<Box<dyn Future<Output = _>>> = Box::pin(async { Ok(work.await?) });
    wasm_bindgen_futures::future_to_promise(boxed)
}

/// Thrown as plain data, which survives `postMessage`.
impl From<Error> for JsValue {
    fn from(error: Error) -> Self {
        to_js(&error.0)
    }
}

/// As one typed array that the caller owns, not value by value.
impl Serialize for Numbers {
    fn serialize<S: Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let array: JsValue = match self {
            Self::F32(values) => Float32Array::from(&values[..]).into(),
            Self::F64(values) => Float64Array::from(&values[..]).into(),
            Self::I32(values) => Int32Array::from(&values[..]).into(),
        };
        serde_wasm_bindgen::preserve::serialize(&array, serializer)
    }
}

/// As lists of pairs, since a user's name such as `__proto__` is no safe key to assign.
#[derive(Serialize, tsify::Tsify)]
pub struct NamedTensor {
    name: String,
    parameter: Tensor,
    state: Vec<(String, Tensor)>,
}

impl From<TensorState> for NamedTensor {
    fn from(TensorState { name, parameter, state }: TensorState) -> Self {
        Self { name, parameter, state }
    }
}
