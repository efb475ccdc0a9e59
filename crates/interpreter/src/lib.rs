//! Runs programs, folds constants and compares two programs by running them. Knows no text, salsa
//! or pass.

mod budget;
mod compare;
mod draw;
mod fault;
mod fold;
mod kernels;
mod list;
mod machine;
mod memory;
mod ops;
mod precision;
mod program;
mod run;
mod tensor;
#[cfg(test)]
mod tests;
mod validate;
mod value;
mod world;

pub use self::budget::Limits;
pub use self::fault::{Fault, FaultKind};
pub use self::fold::fold;
pub use self::run::{FunctionRun, INVENTED_WEIGHTS, RunError, RunOptions, run};
pub use self::tensor::Tensor;
pub use self::validate::{Difference, FunctionVerdict, ValidationOptions, Verdict, validate};
