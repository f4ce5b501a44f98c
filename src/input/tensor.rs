//! Tensors on their way in and out.

use super::{Field, Packed, Range, Value};
use crate::error::{Code, Error, Result};
use crate::lane::{Dtype, F32x4, Lane};
use crate::limits;

#[derive(Clone, Debug, PartialEq)]
pub enum Numbers {
    F32(Vec<f32>),
    F64(Vec<f64>),
    I32(Vec<i32>),
}

impl Numbers {
    pub fn into_f64(self) -> Vec<f64> {
        match self {
            Self::F32(values) => values.into_iter().map(f64::from).collect(),
            Self::F64(values) => values,
            Self::I32(values) => values.into_iter().map(f64::from).collect(),
        }
    }
}

/// A result, in row-major order.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(target_arch = "wasm32", derive(serde::Serialize, tsify::Tsify))]
pub struct Tensor {
    #[cfg_attr(target_arch = "wasm32", tsify(type = "Float32Array | Float64Array | Int32Array"))]
    pub data: Numbers,
    pub shape: Vec<usize>,
    pub dtype: Dtype,
}

impl Tensor {
    /// `values` as a float tensor of `dtype`.
    pub fn floats(values: &[f64], shape: &[usize], dtype: Dtype) -> Self {
        let data = match dtype {
            Dtype::F64 => Numbers::F64(values.to_vec()),
            _ => Numbers::F32(values.iter().map(|value| *value as f32).collect()),
        };
        Self { data, shape: shape.to_vec(), dtype }
    }

    pub fn integers(values: Vec<i32>) -> Self {
        Self { shape: vec![values.len()], data: Numbers::I32(values), dtype: Dtype::I32 }
    }
}

pub fn show_shape(shape: &[usize]) -> String {
    format!("[{}]", shape.iter().map(usize::to_string).collect::<Vec<_>>().join(", "))
}

/// Values are copied and checked in pieces that stay in the cache between the two.
const PIECE: usize = 1 << 15;

enum Source<'a> {
    Listed(Vec<f64>),
    Packed(&'a dyn Packed),
}

/// A tensor whose shape has been checked. Its values are checked as they are copied.
pub struct TensorInput<'a> {
    pub shape: Vec<usize>,
    /// As declared, or as its typed array implies. Plain lists have none.
    pub dtype: Option<Dtype>,
    pub path: String,
    source: Source<'a>,
}

impl<'a> TensorInput<'a> {
    /// Takes a nested list, a typed array or `{ data, shape, dtype? }`.
    pub fn read(field: &Field<'a>) -> Result<Self> {
        Self::read_within(field, limits::TENSOR_VALUES)
    }

    pub fn read_within(field: &Field<'a>, limit: limits::Limit) -> Result<Self> {
        if !matches!(field.value, Value::Map(_)) {
            return Self::read_bare(field, limit);
        }
        field.only(&["data", "shape", "dtype"])?;
        let mut tensor = Self::read_bare(&field.get("data"), limit)?;
        let mut size = 1.0;
        let mut shape = Vec::new();
        for side in field.get("shape").items(limits::NESTING)? {
            let length = side.integer(Range::NOT_NEGATIVE)?;
            size *= length;
            shape.push(limit.check(length, &side.path)?);
        }
        if limit.check(size, &field.path)? != tensor.len() {
            let error = Code::WrongDataLength.at(&field.path).count("value", tensor.len());
            return Err(error.text("shape", &show_shape(&shape)).number("expected", size));
        }
        if let Some(dtype) = field.get("dtype").given() {
            tensor.dtype = Some(Dtype::ALL[dtype.choice(&Dtype::NAMES)?]);
        }
        Ok(Self { shape, path: field.path.clone(), ..tensor })
    }

    fn read_bare(field: &Field<'a>, limit: limits::Limit) -> Result<Self> {
        let path = field.path.clone();
        if let Value::Packed(packed) = field.value {
            let shape = vec![limit.check(packed.len() as f64, &path)?];
            return Ok(Self {
                shape,
                dtype: Some(packed.dtype()),
                path,
                source: Source::Packed(packed.as_ref()),
            });
        }
        if !matches!(field.value, Value::List(_) | Value::Number(_)) {
            return Err(field.expected("tensor"));
        }
        let shape = leading_shape(field.value);
        let size = limit.check(shape.iter().map(|side| *side as f64).product(), &path)?;
        let mut values = Vec::with_capacity(size);
        flatten(field.value, &shape, &mut values).map_err(|mut error| {
            error.0.path.insert_str(0, &path);
            error
        })?;
        Ok(Self::listed(values, &shape, &path))
    }

    pub fn listed(values: Vec<f64>, shape: &[usize], path: &str) -> Self {
        Self { shape: shape.to_vec(), dtype: None, path: path.to_owned(), source: Source::Listed(values) }
    }

    pub fn len(&self) -> usize {
        match &self.source {
            Source::Listed(values) => values.len(),
            Source::Packed(packed) => packed.len(),
        }
    }

    pub fn expect_shape(&self, shape: &[usize]) -> Result<()> {
        if self.shape == shape {
            return Ok(());
        }
        Err(Code::WrongShape
            .at(&self.path)
            .text("value", &show_shape(&self.shape))
            .text("expected", &show_shape(shape)))
    }

    pub fn expect_rank(&self, rank: usize) -> Result<()> {
        if self.shape.len() == rank {
            return Ok(());
        }
        Err(Code::WrongRank.at(&self.path).text("value", &show_shape(&self.shape)).count("expected", rank))
    }

    /// The path of the element at a row-major position, such as `x[2][0]`.
    pub fn path_of(&self, mut position: usize) -> String {
        let mut indices = String::new();
        for side in self.shape.iter().rev() {
            indices.insert_str(0, &format!("[{}]", position % side));
            position /= side;
        }
        format!("{}{indices}", self.path)
    }

    fn copy_unchecked(&self, from: usize, into: &mut [f64]) {
        match &self.source {
            Source::Listed(values) => into.copy_from_slice(&values[from..from + into.len()]),
            Source::Packed(packed) => packed.copy_f64(from, into),
        }
    }

    pub fn not_finite(&self, position: usize, dtype: Dtype) -> Error {
        let mut value = [0.0];
        self.copy_unchecked(position, &mut value);
        Code::NotFinite.at(&self.path_of(position)).number("value", value[0]).text("dtype", dtype.name())
    }

    pub fn copy_f32(&self, into: &mut [f32]) -> Result<()> {
        for (index, piece) in into.chunks_mut(PIECE).enumerate() {
            let from = index * PIECE;
            match &self.source {
                Source::Listed(values) => {
                    piece.iter_mut().zip(&values[from..]).for_each(|(to, v)| *to = *v as f32)
                }
                Source::Packed(packed) => packed.copy_f32(from, piece),
            }
            if !has_finite_sum(piece)
                && let Some(offset) = piece.iter().position(|value| !value.is_finite())
            {
                return Err(self.not_finite(from + offset, Dtype::F32));
            }
        }
        Ok(())
    }

    pub fn copy_f64(&self, into: &mut [f64]) -> Result<()> {
        self.copy_unchecked(0, into);
        into.iter()
            .position(|value| !value.is_finite())
            .map_or(Ok(()), |at| Err(self.not_finite(at, Dtype::F64)))
    }

    pub fn to_f64(&self) -> Result<Vec<f64>> {
        let mut values = vec![0.0; self.len()];
        self.copy_f64(&mut values)?;
        Ok(values)
    }

    pub fn expect_dtype(&self, allowed: &[Dtype]) -> Result<()> {
        match self.dtype {
            Some(dtype) if !allowed.contains(&dtype) => {
                let allowed = allowed.iter().map(|dtype| dtype.name()).collect::<Vec<_>>().join(", ");
                Err(Code::WrongDtype.at(&self.path).text("value", dtype.name()).text("allowed", &allowed))
            }
            _ => Ok(()),
        }
    }

    pub fn to_i32(&self) -> Result<Vec<i32>> {
        self.expect_dtype(&[Dtype::I32])?;
        let values = self.to_f64()?;
        if let Some(at) = values.iter().position(|value| f64::from(*value as i32) != *value) {
            let whole = Range::closed(f64::from(i32::MIN), f64::from(i32::MAX));
            Field::new(&Value::Number(values[at]), &self.path_of(at)).integer(whole)?;
        }
        Ok(values.iter().map(|value| *value as i32).collect())
    }
}

/// A finite sum has only finite terms, so one addition checks four values. Each block is added
/// in pairs, so that additions overlap.
fn has_finite_sum(values: &[f32]) -> bool {
    let (blocks, rest) = values.as_chunks::<32>();
    let mut total = F32x4::zero();
    for block in blocks {
        let four = |at: usize| F32x4(block.as_chunks().0[at]);
        total = total
            + (((four(0) + four(1)) + (four(2) + four(3))) + ((four(4) + four(5)) + (four(6) + four(7))));
    }
    total.0.iter().chain(rest).all(|value| value.is_finite())
}

/// The shape that the first element at each depth implies.
fn leading_shape(mut value: &Value) -> Vec<usize> {
    let mut shape = Vec::new();
    loop {
        match value {
            Value::List(items) => {
                shape.push(items.len());
                value = items.first().unwrap_or(&Value::Null);
                continue;
            }
            Value::Packed(packed) => shape.push(packed.len()),
            _ => {}
        }
        return shape;
    }
}

/// Errors carry a path relative to `value`.
fn flatten(value: &Value, shape: &[usize], out: &mut Vec<f64>) -> Result<()> {
    match (value, shape) {
        (Value::Number(number), []) => out.push(*number),
        (Value::List(items), [length, rest @ ..]) if items.len() == *length => {
            for (index, item) in items.iter().enumerate() {
                flatten(item, rest, out).map_err(|mut error| {
                    error.0.path.insert_str(0, &format!("[{index}]"));
                    error
                })?;
            }
        }
        (Value::Packed(packed), [length]) if packed.len() == *length => {
            let from = out.len();
            out.resize(from + length, 0.0);
            packed.copy_f64(0, &mut out[from..]);
        }
        (Value::Number(_) | Value::List(_) | Value::Packed(_), _) => {
            let found = show_shape(&leading_shape(value));
            return Err(Code::Ragged.at("").text("value", &found).text("expected", &show_shape(shape)));
        }
        _ => return Err(Field::new(value, "").error(Code::WrongType).text("expected", "number")),
    }
    Ok(())
}
