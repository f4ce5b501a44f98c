//! Optimizers. A [`Recipe`] is what the user asked for; it gives each tensor a [`Plan`], a list
//! of passes that any device can run.

#[cfg(feature = "full")]
pub mod emulation;
mod gradient;
mod groups;
mod inert;
mod optimizer;
mod orthogonalize;
mod parameter;
mod plan;
mod recipe;
mod rule;
mod rules;
pub mod schedule;
mod stage;
mod state;
pub mod transforms;
#[cfg(feature = "full")]
mod varied;
mod workspace;

pub use optimizer::{Optimizer, Reading};
pub use parameter::Parameter;
pub use plan::{Plan, Surroundings};
pub use recipe::Recipe;
pub use rule::{Pace, Role, Rule};
pub use rules::RULES;
pub use state::{Progress, StateEntry, TensorState};
#[cfg(feature = "full")]
pub use varied::Entry;
pub use workspace::{Phase, Workspace};
