//! Runs programs, folds constants and compares two programs by running them. Knows no text, salsa
//! or pass.

mod budget;
mod fault;
mod fold;
mod kernels;
mod machine;
mod ops;
mod tensor;
mod value;

pub use self::budget::Limits;
pub use self::fault::{Fault, FaultKind};
pub use self::fold::fold;
pub use self::tensor::Tensor;
