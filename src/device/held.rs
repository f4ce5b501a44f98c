//! A caller's tensor, held in wasm memory or on the GPU: moving it, and multiplying two.

use super::narrow::NarrowFactor;
use super::{Buffer, Demand, Download, Gpu, Matrix, Placement};
use crate::error::{Code, Result};
use crate::input::{Field, Numbers, Tensor, TensorInput, show_shape};
use crate::lane::Dtype;
use crate::limits::{self, Reservation};
use std::rc::Rc;

enum Values {
    Host(Numbers),
    /// Integers travel as their bits.
    Gpu(Gpu, Buffer),
}

pub struct Held {
    pub shape: Vec<usize>,
    pub dtype: Dtype,
    values: Values,
    _memory: Reservation,
}

fn count(shape: &[usize]) -> usize {
    shape.iter().product()
}

impl Held {
    fn new(
        shape: &[usize],
        dtype: Dtype,
        path: &str,
        values: impl FnOnce() -> Result<Values>,
    ) -> Result<Self> {
        let memory = Reservation::new((count(shape) * dtype.bytes()) as f64, path)?;
        Ok(Self { shape: shape.to_vec(), dtype, values: values()?, _memory: memory })
    }

    /// A plain list, which has no dtype of its own, takes `assumed`.
    pub fn read(field: &Field, assumed: Dtype) -> Result<Self> {
        let tensor = TensorInput::read(field)?;
        if tensor.len() == 0 {
            return Err(Code::Empty.at(&tensor.path));
        }
        let dtype = tensor.dtype.unwrap_or(assumed);
        Self::new(&tensor.shape, dtype, &tensor.path, || {
            if dtype == Dtype::I32 {
                return tensor.to_i32().map(|values| Values::Host(Numbers::I32(values)));
            }
            let mut values = tensor.to_f64()?;
            values.iter_mut().for_each(|value| *value = dtype.round(*value));
            match values.iter().position(|value| !value.is_finite()) {
                Some(at) => Err(tensor.not_finite(at, dtype)),
                None => Ok(Values::Host(Tensor::floats(&values, &[], dtype).data)),
            }
        })
    }

    pub fn bytes(&self) -> usize {
        count(&self.shape) * if self.dtype == Dtype::F64 { 8 } else { 4 }
    }

    /// A copy in wasm memory.
    pub async fn fetch(&self) -> Result<Tensor> {
        let data = match &self.values {
            Values::Host(numbers) => numbers.clone(),
            Values::Gpu(gpu, buffer) => match settled(buffer.download(), Some(gpu)).await? {
                Numbers::F32(bits) if self.dtype == Dtype::I32 => Numbers::I32(bytemuck::cast_vec(bits)),
                numbers => numbers,
            },
        };
        Ok(Tensor { data, shape: self.shape.clone(), dtype: self.dtype })
    }

    /// Only enqueues the copy. A tensor that is on a GPU already is shared.
    pub fn on_gpu(self: &Rc<Self>, gpu: Option<&Gpu>) -> Result<Rc<Self>> {
        let words: &[f32] = match &self.values {
            Values::Gpu(gpu, _) => return gpu.check().map(|()| self.clone()),
            Values::Host(Numbers::F64(_)) => {
                return Err(Code::CpuOnlyDtype.at("tensor").text("value", self.dtype.name()));
            }
            Values::Host(Numbers::F32(values)) => values,
            Values::Host(Numbers::I32(values)) => bytemuck::cast_slice(values),
        };
        let gpu = gpu.ok_or_else(|| Gpu::missing("to"))?;
        let upload = || {
            let mut buffer = super::Device::alloc(&mut gpu.clone(), words.len());
            buffer.write_f32(words);
            Ok(Values::Gpu(gpu.clone(), buffer))
        };
        Self::new(&self.shape, self.dtype, "tensor", upload).map(Rc::new)
    }

    /// Checks the shapes of `self · other`, and gives its rows, depth and columns.
    fn product_sizes(&self, other: &Self) -> Result<[usize; 3]> {
        let sides = |held: &Self, path| match held.shape[..] {
            [rows, columns] => Ok([rows, columns]),
            _ => Err(Code::WrongRank.at(path).text("value", &show_shape(&held.shape)).count("expected", 2)),
        };
        let ([rows, depth], [inner, columns]) = (sides(self, "a")?, sides(other, "b")?);
        if inner != depth {
            let error = Code::WrongShape.at("b").text("value", &show_shape(&other.shape));
            return Err(error.text("expected", &show_shape(&[depth, columns])));
        }
        limits::TENSOR_VALUES.check(rows as f64 * columns as f64, "b")?;
        Ok([rows, depth, columns])
    }

    pub fn demand_of_product(&self, other: &Self) -> Result<Demand> {
        let [rows, depth, columns] = self.product_sizes(other)?.map(|size| size as f64);
        let on_host = [self, other].into_iter().filter(|held| matches!(held.values, Values::Host(_)));
        let bytes_moved = 4.0 * (rows * columns + on_host.map(|held| count(&held.shape) as f64).sum::<f64>());
        Ok(Demand { multiplications: rows * depth * columns, dispatches: 1.0, bytes_moved, readbacks: 1.0 })
    }

    /// Its own buffer, if `placement` can use that as it is.
    fn usable_by(&self, placement: &Placement) -> Option<&Buffer> {
        let Values::Gpu(gpu, buffer) = &self.values else { return None };
        // There is one live GPU at a time, so any other has been lost.
        (placement.gpu().is_some() && gpu.check().is_ok() && self.dtype == placement.dtype())
            .then_some(buffer)
    }

    /// `self · other`, in the placement's dtype.
    pub async fn times(&self, other: &Self, placement: &Placement) -> Result<Tensor> {
        let ([rows, depth, columns], dtype) = (self.product_sizes(other)?, placement.dtype());
        let format = placement.settings().narrow_format();
        let values = (rows * depth + depth * columns) * format.map_or(1, |_| 2) + rows * columns;
        let _memory = Reservation::new(values as f64 * dtype.bytes() as f64, "b")?;
        let (mut device, mut copies) = (placement.device(), [None, None]);
        for (held, copy) in [self, other].into_iter().zip(&mut copies) {
            if held.usable_by(placement).is_none() {
                let mut values = held.fetch().await?.data.into_f64();
                values.iter_mut().for_each(|value| *value = dtype.round(*value));
                copy.insert(device.alloc(values.len())).write(&values);
            }
        }
        let [a, b] =
            [(self, &copies[0]), (other, &copies[1])].map(|(held, copy)| match (copy, &held.values) {
                (Some(buffer), _) | (_, Values::Gpu(_, buffer)) => buffer,
                _ => unreachable!("a tensor in wasm memory has been copied"),
            });
        let narrowed = format.map(|format| {
            [(a, [rows, depth], 1), (b, [depth, columns], 0)].map(|(source, shape, axis)| {
                let [parts, largest] = NarrowFactor::WORKSPACE;
                let mut results = [source.len(), parts, largest].map(|len| device.alloc(len));
                NarrowFactor { format, shape, axis, is_gradient: false }.round(
                    source,
                    &mut results,
                    placement.gpu(),
                );
                results
            })
        });
        let [a, b] = narrowed.as_ref().map_or([a, b], |[a, b]| [&a[0], &b[0]]);
        let mut product = device.alloc(rows * columns);
        device.matmul(Matrix::new(a, rows, depth), Matrix::new(b, depth, columns), &mut product);
        let mut data = settled(product.download(), placement.gpu()).await?;
        if let (Numbers::F32(values), Dtype::F16 | Dtype::Bf16) = (&mut data, dtype) {
            values.iter_mut().for_each(|value| *value = dtype.round((*value).into()) as f32);
        }
        Ok(Tensor { data, shape: vec![rows, columns], dtype })
    }
}

async fn settled(download: Download, gpu: Option<&Gpu>) -> Result<Numbers> {
    if let Some(gpu) = gpu {
        gpu.settled().await;
    }
    download.take()
}
