//! The two kinds of number that the CPU's kernels are written for, and the vectors that they go along a row in.

use crate::device::Buffer;
use crate::device::buffer::{Storage, on_wrong_device};
use crate::device::cpu::floats_mut;
use crate::device::gemm::{Factor, Multiplier, Product};
use crate::lane::{F32x4, Float, Lane};

pub trait Element: Float<Mask = bool> {
    /// Four f32, or one f64.
    type Vector: Lane;
    const LANES: usize;
    /// 0, 1, 2 and so on.
    const PLACES: Self::Vector;

    fn of(buffer: &Buffer) -> &[Self];
    fn of_mut(buffer: &mut Buffer) -> &mut [Self];
    fn multiply(multiplier: &mut Multiplier, product: Product<Self>);
    /// Copies a matrix, row by row.
    fn copy_matrix(source: Factor<Self>, target: &mut [Self], sides: [usize; 2]);
    fn any_beyond(values: &[Self], largest: f64) -> bool;

    fn splat(self) -> Self::Vector;
    /// From at least one value. Any lanes past their end get `padding`.
    fn load(values: &[Self], padding: Self) -> Self::Vector;
    fn store(vector: Self::Vector, values: &mut [Self]);
    fn sum_of(vector: Self::Vector) -> Self;
    fn max_of(vector: Self::Vector) -> Self;
}

impl Element for f32 {
    type Vector = F32x4;
    const LANES: usize = 4;
    const PLACES: F32x4 = F32x4([0.0, 1.0, 2.0, 3.0]);

    #[inline(always)]
    fn of(buffer: &Buffer) -> &[Self] {
        buffer.floats()
    }

    #[inline(always)]
    fn of_mut(buffer: &mut Buffer) -> &mut [Self] {
        floats_mut(buffer)
    }

    #[inline(always)]
    fn multiply(multiplier: &mut Multiplier, product: Product<Self>) {
        multiplier.multiply_floats(product)
    }

    fn copy_matrix(source: Factor<Self>, target: &mut [Self], sides: [usize; 2]) {
        source.copy_to(target, sides)
    }

    /// Four maxima at once, so that none waits for the one before.
    fn any_beyond(values: &[Self], largest: f64) -> bool {
        let (blocks, _) = values.as_chunks::<4>().0.as_chunks::<4>();
        let ([mut a, mut b, mut c, mut d], larger) = ([F32x4::zero(); 4], F32x4::larger_size);
        for [w, x, y, z] in blocks {
            (a, b) = (larger(a, F32x4::load(w)), larger(b, F32x4::load(x)));
            (c, d) = (larger(c, F32x4::load(y)), larger(d, F32x4::load(z)));
        }
        let (most, limit) = (larger(larger(a, b), larger(c, d)).0, (largest as f32).to_bits());
        let is_beyond = |value: &f32| value.abs().to_bits() >= limit;
        most.iter().any(is_beyond) || values[16 * blocks.len()..].iter().any(is_beyond)
    }

    #[inline(always)]
    fn splat(self) -> F32x4 {
        F32x4([self; 4])
    }

    #[inline(always)]
    fn load(values: &[Self], padding: Self) -> F32x4 {
        match (values.first_chunk(), values) {
            (Some(four), _) => F32x4::load(four),
            (_, &[a, b, c]) => F32x4([a, b, c, padding]),
            (_, &[a, b]) => F32x4([a, b, padding, padding]),
            _ => F32x4([values[0], padding, padding, padding]),
        }
    }

    #[inline(always)]
    fn store(vector: F32x4, values: &mut [Self]) {
        if let Some(four) = values.first_chunk_mut() {
            return vector.store(four);
        }
        let [a, b, c, _] = vector.0;
        match values {
            [x, y, z] => (*x, *y, *z) = (a, b, c),
            [x, y] => (*x, *y) = (a, b),
            _ => values[0] = a,
        }
    }

    #[inline(always)]
    fn sum_of(vector: F32x4) -> Self {
        let pairs = vector + vector.rotated::<2>();
        (pairs + pairs.rotated::<1>()).0[0]
    }

    #[inline(always)]
    fn max_of(vector: F32x4) -> Self {
        let pairs = vector.max(vector.rotated::<2>());
        pairs.max(pairs.rotated::<1>()).0[0]
    }
}

impl Element for f64 {
    type Vector = f64;
    const LANES: usize = 1;
    const PLACES: f64 = 0.0;

    fn of(buffer: &Buffer) -> &[Self] {
        buffer.doubles()
    }

    fn of_mut(buffer: &mut Buffer) -> &mut [Self] {
        let Storage::F64(values) = &mut buffer.storage else { on_wrong_device() };
        values
    }

    fn multiply(multiplier: &mut Multiplier, product: Product<Self>) {
        multiplier.multiply_doubles(product)
    }

    fn copy_matrix(Factor { values, strides }: Factor<Self>, target: &mut [Self], [_, columns]: [usize; 2]) {
        let entry = |at: usize| values[at / columns * strides[0] + at % columns * strides[1]];
        target.iter_mut().enumerate().for_each(|(at, to)| *to = entry(at));
    }

    fn any_beyond(values: &[Self], largest: f64) -> bool {
        values.iter().any(|value| value.abs() > largest || value.is_nan())
    }

    fn splat(self) -> f64 {
        self
    }

    fn load(values: &[Self], _: Self) -> f64 {
        values[0]
    }

    fn store(vector: f64, values: &mut [Self]) {
        values[0] = vector;
    }

    fn sum_of(vector: f64) -> Self {
        vector
    }

    fn max_of(vector: f64) -> Self {
        vector
    }
}

/// One vector's place in a row. The last may be short.
#[derive(Clone, Copy)]
pub struct Span {
    pub start: usize,
    len: usize,
}

impl Span {
    /// The same place, so many values further on.
    #[inline(always)]
    pub fn plus(self, values: usize) -> Self {
        Self { start: self.start + values, ..self }
    }

    #[inline(always)]
    pub fn load_or<T: Element>(self, row: &[T], padding: T) -> T::Vector {
        T::load(&row[self.start..][..self.len], padding)
    }

    #[inline(always)]
    pub fn load<T: Element>(self, row: &[T]) -> T::Vector {
        self.load_or(row, T::zero())
    }

    #[inline(always)]
    pub fn store<T: Element>(self, row: &mut [T], vector: T::Vector) {
        T::store(vector, &mut row[self.start..][..self.len])
    }

    #[inline(always)]
    pub fn new(start: usize, len: usize) -> Self {
        Self { start, len }
    }
}

/// Runs a body for each [`Span`] of a row. It is a macro so that the loop over whole vectors has no test for a short one.
macro_rules! for_spans {
    ($span:ident in $len:expr, $element:ty, $body:block) => {{
        let (len, mut start): (usize, usize) = ($len, 0);
        while len - start >= <$element>::LANES {
            let $span = $crate::device::layers::Span::new(start, <$element>::LANES);
            $body
            start += <$element>::LANES;
        }
        if <$element>::LANES > 1 && start < len {
            let $span = $crate::device::layers::Span::new(start, len - start);
            $body
        }
    }};
}
pub(crate) use for_spans;
