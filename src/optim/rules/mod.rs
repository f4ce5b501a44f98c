//! The registry. A rule listed here gets its kernels, controls, equations and tests.

mod adadelta;
mod adagrad;
mod adam;
mod adam_weight_decay;
mod adamax;
mod adan;
mod adan_mindcv;
mod asgd;
mod lion;
mod muon;
mod nadam;
mod radam;
mod rmsprop;
mod rprop;
mod schedule_free;
mod sgd;

/// Two rules may share a name if they share no dialect.
pub static RULES: &[&super::Rule] = &[
    &sgd::SGD,
    &asgd::ASGD,
    &rprop::RPROP,
    &adagrad::ADAGRAD,
    &adadelta::ADADELTA,
    &rmsprop::RMSPROP,
    &adam::ADAM,
    &adam::ADAMW,
    &adam_weight_decay::ADAM_WEIGHT_DECAY,
    &adamax::ADAMAX,
    &nadam::NADAM,
    &radam::RADAM,
    &adan::ADAN,
    &adan_mindcv::ADAN,
    &lion::LION,
    &muon::MUON,
    &schedule_free::ADAMW_SCHEDULE_FREE,
];

/// What every rule is written with.
mod prelude {
    pub use crate::device::{Slot, Weight};
    pub use crate::input::{Dialect, OptionSpec, Range};
    pub use crate::lane::{Lane, Scalar};
    pub use crate::optim::inert::Inert;
    pub use crate::optim::rule::*;
    pub(super) use crate::optim::stage::{Moves, Stage, Step, stage};
}
