//! The graph that rules, formulas and models are all recorded as, and the passes over it.
//!
//! Arithmetic on an [`Expr`] inside [`trace`] records nodes instead of computing.
//!
//! | Pass | File | Gives |
//! |---|---|---|
//! | Differentiation | `derivative`, `gradient` | Forward mode for one number, and reverse mode for a loss |
//! | Hoisting | `scalars` | The numbers that the host works out once a step, in f64 |
//! | Unrolling | `unroll` | One scalar program, for tensors as small as a surface's |
//! | Evaluation | `evaluate` | Every node's values, on the host, for the rule editor |
//! | Listing | `listing` | Part of a graph as data, to be recorded again elsewhere |
//! | Fusion, rounding and buffer assignment | `lowering` | An [`Executable`]: kernels over buffers |

mod derivative;
mod evaluate;
mod executable;
mod expr;
mod gradient;
mod listing;
mod lowering;
mod node;
mod scalars;
mod shaped;
mod unroll;

pub use derivative::derivative;
pub use evaluate::Evaluation;
pub use executable::{Executable, Frame, Operands, Pause, Step};
pub use expr::{Expr, trace};
pub use gradient::{gradients, gradients_with};
pub use listing::Listing;
pub use lowering::Request;
pub use node::Operator;
pub use node::{Graph, HostRoutine, Label, Node, Operation};
pub use shaped::broadcast_shapes;
pub use unroll::unroll;
