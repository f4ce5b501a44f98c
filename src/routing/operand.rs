//! The float tensors of the public gating and combining operators, on their way in and out.

use crate::device::{Buffer, Device, Placement};
use crate::error::{Code, Result};
use crate::input::{Field, Tensor, TensorInput};
use crate::lane::Dtype;
use crate::limits;

pub(super) fn rounded_values(x: &TensorInput, dtype: Dtype) -> Result<Vec<f32>> {
    let mut values = vec![0.0; x.len()];
    x.copy_f32(&mut values)?;
    if dtype != Dtype::F32 {
        for (at, value) in values.iter_mut().enumerate() {
            *value = dtype.round((*value).into()) as f32;
            if value.is_infinite() {
                return Err(x.not_finite(at, dtype));
            }
        }
    }
    Ok(values)
}

/// A checked copy, rounded to its dtype.
pub(super) struct Operand {
    pub values: Vec<f32>,
    pub shape: Vec<usize>,
    dtype: Dtype,
}

impl Operand {
    pub fn read(tensor: &TensorInput) -> Result<Self> {
        tensor.expect_dtype(&[Dtype::F32, Dtype::F16, Dtype::Bf16])?;
        if tensor.len() == 0 {
            return Err(Code::Empty.at(&tensor.path));
        }
        let dtype = tensor.dtype.unwrap_or(Dtype::F32);
        Ok(Self { values: rounded_values(tensor, dtype)?, shape: tensor.shape.clone(), dtype })
    }

    /// Of rank 2, or of rank 3 with rows on its first two axes.
    pub fn read_rows(field: &Field) -> Result<Self> {
        let tensor = TensorInput::read(field)?;
        if tensor.shape.len() != 3 {
            tensor.expect_rank(2)?;
        }
        // Every row's number must be exact as a float.
        let rows = tensor.len() / tensor.shape[tensor.shape.len() - 1].max(1);
        limits::COMBINED_ROWS.check(rows as f64, &tensor.path)?;
        Self::read(&tensor)
    }

    pub fn width(&self) -> usize {
        self.shape[self.shape.len() - 1]
    }

    pub fn rows(&self) -> usize {
        self.values.len() / self.width()
    }

    pub fn on(&self, device: &mut dyn Device) -> Buffer {
        Buffer::holding(&self.values, device)
    }

    /// `values` in this operand's dtype.
    pub fn result(&self, mut values: Vec<f64>, shape: &[usize]) -> Tensor {
        values.iter_mut().for_each(|value| *value = self.dtype.round(*value));
        Tensor::floats(&values, shape, self.dtype)
    }
}

pub(super) async fn read_all<const N: usize>(
    placement: &Placement,
    buffers: [&Buffer; N],
) -> Result<[Vec<f64>; N]> {
    let (downloads, mut read) = (buffers.map(Buffer::download), [const { Vec::new() }; N]);
    if let Some(gpu) = placement.gpu() {
        gpu.settled().await;
    }
    for (values, download) in read.iter_mut().zip(downloads) {
        *values = download.take()?.into_f64();
    }
    Ok(read)
}
