//! Two f64 at once, for the host's linear algebra. The compiler does not pair them up by itself in wasm.

#[cfg(target_arch = "wasm32")]
use std::arch::wasm32::{f64x2_add, f64x2_mul, f64x2_splat, v128, v128_load, v128_store};

#[derive(Clone, Copy)]
pub struct F64x2(#[cfg(target_arch = "wasm32")] v128, #[cfg(not(target_arch = "wasm32"))] [f64; 2]);

impl F64x2 {
    #[inline(always)]
    pub fn splat(value: f64) -> Self {
        #[cfg(target_arch = "wasm32")]
        return Self(f64x2_splat(value));
        #[cfg(not(target_arch = "wasm32"))]
        Self([value; 2])
    }

    #[inline(always)]
    pub fn load(values: &[f64; 2]) -> Self {
        // SAFETY: the array is 16 bytes long, and the instruction needs no alignment.
        #[cfg(target_arch = "wasm32")]
        return Self(unsafe { v128_load(values.as_ptr().cast()) });
        #[cfg(not(target_arch = "wasm32"))]
        Self(*values)
    }

    #[inline(always)]
    pub fn store(self, values: &mut [f64; 2]) {
        // SAFETY: as for `load`.
        #[cfg(target_arch = "wasm32")]
        unsafe {
            v128_store(values.as_mut_ptr().cast(), self.0)
        };
        #[cfg(not(target_arch = "wasm32"))]
        values.copy_from_slice(&self.0);
    }

    /// `self + a · b`, rounded twice.
    #[inline(always)]
    pub fn plus_product(self, a: Self, b: Self) -> Self {
        #[cfg(target_arch = "wasm32")]
        return Self(f64x2_add(self.0, f64x2_mul(a.0, b.0)));
        #[cfg(not(target_arch = "wasm32"))]
        Self([0, 1].map(|at| self.0[at] + a.0[at] * b.0[at]))
    }
}
