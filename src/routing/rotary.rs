//! `rotary_position_embedding`: y = x·cos + rot(x)·sin on the last axis, in f32 and rounded once.

use super::operand::rounded_values;
use crate::device::gpu::WORKGROUP;
use crate::device::layers::{Element, for_spans};
use crate::device::{Buffer, Counter, Gpu, Placement};
use crate::error::{Code, Result};
use crate::input::{Field, Numbers, Range, Tensor, TensorInput, show_shape};
use crate::lane::Dtype;
use crate::limits;

/// The axes of batch, heads and positions in BNSD, BSND and SBND.
const LAYOUTS: [[usize; 3]; 3] = [[0, 1, 2], [0, 2, 1], [1, 2, 0]];

/// The kernel, which a transformer's attention uses too.
#[derive(Clone, Copy)]
pub struct Rotation {
    pub shape: [usize; 4],
    /// How far apart the tables' rows lie along each of x's first three axes: zero where they broadcast.
    pub strides: [usize; 3],
    pub interleaved: bool,
}

impl Rotation {
    /// From `[x, cos, sin]`.
    pub fn run(self, inputs: [&Buffer; 3], y: &mut Buffer, gpu: Option<&Gpu>) {
        let Some(gpu) = gpu else {
            Counter::Dispatches.add(1);
            return match y.dtype() {
                Dtype::F64 => self.on_cpu::<f64>(inputs, y),
                _ => self.on_cpu::<f32>(inputs, y),
            };
        };
        let ([_, second, third, width], [a, b, c]) = (self.shape, self.strides);
        let [x, cos, sin] = inputs.map(Buffer::on_gpu);
        gpu.dispatch(
            &gpu.pipeline(include_str!("rotary.wgsl"), 3, 1),
            &[a, b, c, y.len(), second, third, width, self.interleaved.into()].map(|value| value as u32),
            &[x, cos, sin, y.on_gpu()],
            y.len().div_ceil(WORKGROUP),
        );
    }

    fn on_cpu<T: Element>(self, inputs: [&Buffer; 3], y: &mut Buffer) {
        let ([x, cos, sin], [first, second, third, width]) = (inputs.map(T::of), self.shape);
        let (y, mut at) = (T::of_mut(y), 0);
        for outer in 0..first * second {
            let start = outer / second * self.strides[0] + outer % second * self.strides[1];
            for inner in 0..third {
                let start = start + inner * self.strides[2];
                let inputs = [&x[at..][..width], &cos[start..][..width], &sin[start..][..width]];
                self.rotate_row(inputs, &mut y[at..][..width]);
                at += width;
            }
        }
    }

    #[inline(always)]
    fn rotate_row<T: Element>(self, [x, cos, sin]: [&[T]; 3], y: &mut [T]) {
        let half = y.len() / 2;
        if self.interleaved {
            for (a, b) in (0..half).map(|pair| (2 * pair, 2 * pair + 1)) {
                y[a] = x[a] * cos[a] - x[b] * sin[a];
                y[b] = x[b] * cos[b] + x[a] * sin[b];
            }
            return;
        }
        for_spans!(a in half, T, {
            let b = a.plus(half);
            let (low, high) = (a.load(x), b.load(x));
            a.store(y, low * a.load(cos) - high * a.load(sin));
            b.store(y, high * b.load(cos) + low * b.load(sin));
        })
    }
}

/// A checked call of the operator.
pub struct Rotary {
    /// x, cos and sin.
    inputs: [Vec<f32>; 3],
    rotation: Rotation,
    dtype: Dtype,
}

/// Nothing says which layout x has, so any that fits will do.
fn check_tables(x: &TensorInput, table: &TensorInput, interleaved: bool) -> Result<()> {
    let fits = |[batch, heads, positions]: &[usize; 3]| {
        let (is_whole, is_shared) =
            (|axis: usize| table.shape[axis] == x.shape[axis], |axis: usize| table.shape[axis] == 1);
        let is_per_batch = !interleaved && is_whole(*batch) && (is_shared(*heads) || is_whole(*heads));
        is_whole(*positions) && is_whole(3) && (is_per_batch || (is_shared(*batch) && is_shared(*heads)))
    };
    let larger_sides =
        LAYOUTS.into_iter().filter(fits).map(|[batch, heads, _]| x.shape[batch].max(x.shape[heads]));
    let Some(side) = larger_sides.min() else {
        let error = Code::RotaryTables.at(&table.path).count("mode", interleaved.into());
        return Err(error.text("value", &show_shape(&table.shape)).text("shape", &show_shape(&x.shape)));
    };
    limits::ROTARY_HEADS.check(side as f64, &x.path).map(drop)
}

impl Rotary {
    pub fn read(field: &Field) -> Result<Self> {
        field.only(&["x", "cos", "sin", "mode"])?;
        let read = |key| TensorInput::read(&field.get(key));
        let tensors = [read("x")?, read("cos")?, read("sin")?];
        tensors.iter().try_for_each(|tensor| tensor.expect_dtype(&[Dtype::F32, Dtype::F16, Dtype::Bf16]))?;
        // Plain lists take the dtype of the others.
        let dtype = tensors.iter().find_map(|tensor| tensor.dtype).unwrap_or(Dtype::F32);
        tensors.iter().try_for_each(|tensor| tensor.expect_dtype(&[dtype]))?;
        let interleaved = field.get("mode").integer_or(0.0, Range::UNIT)? == 1.0;
        tensors.iter().try_for_each(|tensor| tensor.expect_rank(4))?;
        let [x, cos, sin] = &tensors;
        if x.len() == 0 {
            return Err(Code::Empty.at(&x.path));
        }
        let shape = [0, 1, 2, 3].map(|axis| x.shape[axis]);
        if shape[3] % 2 == 1 {
            return Err(Code::RotaryOdd.at(&x.path).count("value", shape[3]));
        }
        limits::ROTARY_WIDTH.check(shape[3] as f64, &x.path)?;
        sin.expect_shape(&cos.shape)?;
        check_tables(x, cos, interleaved)?;
        let strides = [0, 1, 2]
            .map(|axis| if cos.shape[axis] == 1 { 0 } else { cos.shape[axis + 1..].iter().product() });
        let values = |tensor| rounded_values(tensor, dtype);
        let rotation = Rotation { shape, strides, interleaved };
        Ok(Self { inputs: [values(x)?, values(cos)?, values(sin)?], rotation, dtype })
    }

    pub async fn run(&self, placement: &Placement) -> Result<Tensor> {
        let mut device = Placement::plain(Dtype::F32, placement.gpu()).device();
        let inputs = self.inputs.each_ref().map(|values| Buffer::holding(values, device.as_mut()));
        let mut y = device.alloc(inputs[0].len());
        self.rotation.run(inputs.each_ref(), &mut y, placement.gpu());
        let download = y.download();
        if let Some(gpu) = placement.gpu() {
            gpu.settled().await;
        }
        let Numbers::F32(mut y) = download.take()? else { unreachable!("the device works in f32") };
        if self.dtype != Dtype::F32 {
            y.iter_mut().for_each(|value| *value = self.dtype.round((*value).into()) as f32);
        }
        Ok(Tensor { data: Numbers::F32(y), shape: self.rotation.shape.to_vec(), dtype: self.dtype })
    }
}
