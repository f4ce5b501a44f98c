//! Pictures, as data for the page to show: line charts through plotters, and contour fields.

mod axis;
mod backend;
#[cfg(feature = "full")]
mod bands;
mod chart;
mod field;
#[cfg(feature = "full")]
mod given;
#[cfg(feature = "full")]
mod instruments;
mod lines;
#[cfg(feature = "full")]
mod skips;
#[cfg(feature = "full")]
mod spread;
#[cfg(feature = "full")]
mod training;

pub use chart::{Chart, ChartRequest, Topic};
pub use field::{ContourField, FieldRequest};
#[cfg(feature = "full")]
pub use training::{TrainingChartRequest, TrainingTopic};
#[cfg(feature = "full")]
pub use {chart::Part, instruments::Curve};
