//! Optimizers. A [`Recipe`] is what the user asked for. It gives each tensor a [`Plan`]: its options,
//! and the [`Update`] that its rule was traced to, which any device can run.

mod cell;
mod comparison;
mod diagram;
mod equations;
#[cfg(feature = "full")]
mod formulas;
mod gradient;
mod groups;
mod inert;
#[cfg(feature = "full")]
mod lines;
mod marks;
#[cfg(feature = "full")]
mod mup;
mod optimizer;
mod parameter;
mod plan;
mod plans;
mod precision;
mod recipe;
mod recording;
mod sam;
mod scaler;
pub mod schedule;
mod slots;
mod standalone;
mod state;
pub mod transforms;
mod trial;
mod update;

pub use cell::Inputs;
pub use comparison::Comparison;
pub use diagram::Diagram;
pub use equations::Equation;
#[cfg(all(feature = "full", target_arch = "wasm32"))]
pub use groups::EMBEDDINGS;
#[cfg(feature = "full")]
pub use lines::{Culprit, LineView};
pub use marks::RoundingView;
#[cfg(feature = "full")]
pub use mup::Widening;
pub use optimizer::{Optimizer, Reading};
pub use parameter::Parameter;
pub use plan::{Coefficients, FLUSH_PERIOD, Plan};
pub use plans::Plans;
pub use recipe::{Recipe, Trainee, Traits};
#[cfg(feature = "full")]
pub use recording::pack_rules;
pub use sam::{SAM_OPTIONS, Sam};
pub use slots::{Layout, Slot};
pub use state::{Progress, StateEntry, TensorState};
pub use trial::Trial;
pub use update::{Scalar, Surroundings};
