//! Number formats.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "lowercase")]
pub enum Dtype {
    F32,
    F16,
    Bf16,
    F64,
    I32,
}

impl Dtype {
    pub const ALL: [Self; 5] = [Self::F32, Self::F16, Self::Bf16, Self::F64, Self::I32];
    pub const NAMES: [&str; 5] = ["f32", "f16", "bf16", "f64", "i32"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }

    /// What one value takes in memory. The 16-bit formats travel as f32.
    pub fn bytes(self) -> usize {
        if self == Self::F64 { 8 } else { 4 }
    }

    /// What one value would take on hardware that has the format, which is what the page shows.
    pub fn real_bytes(self) -> usize {
        if self.is_half() { 2 } else { self.bytes() }
    }

    /// Never in the light build, so that it holds none of their code.
    pub fn is_half(self) -> bool {
        cfg!(feature = "full") && matches!(self, Self::F16 | Self::Bf16)
    }

    /// The format that arithmetic on this one is done in.
    pub fn working(self) -> Self {
        if self.is_half() { Self::F32 } else { self }
    }

    /// The nearest value that a float format holds, ties to even.
    pub fn round(self, value: f64) -> f64 {
        match self {
            Self::F32 => f64::from(value as f32),
            Self::F16 => half::f16::from_f32(value as f32).to_f64(),
            Self::Bf16 => half::bf16::from_f32(value as f32).to_f64(),
            Self::F64 | Self::I32 => value,
        }
    }
}
