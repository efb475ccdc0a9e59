//! Runs programs, folds constants and compares two programs by running them. Knows no op, text,
//! salsa or pass: a dialect gives its ops their kernels through [`Runs`].

pub mod budget;
mod call;
pub mod compare;
pub mod debug;
mod dispatch;
mod draw;
mod fault;
pub mod flow;
mod fold;
mod inputs;
pub mod kernels;
mod list;
mod machine;
mod memory;
mod precision;
pub mod printing;
mod program;
mod run;
mod tensor;
mod validate;
mod value;
mod world;

pub use self::budget::Limits;
pub use self::call::Call;
pub use self::dispatch::{Kernel, Results, Runs, many, one};
pub use self::fault::{Fault, FaultKind, Result};
pub use self::fold::fold;
pub use self::inputs::entry_inputs;
pub use self::list::List;
pub use self::machine::Machine;
pub use self::memory::MemRef;
pub use self::program::path;
pub use self::run::{
    FunctionRun, INVENTED_WEIGHTS, RunError, RunOptions, run, run_observed, wanted_inputs,
};
pub use self::tensor::{
    Kind, Tensor, count, dims, known, npy_data, npy_header, ordinal, size, sizes,
};
pub use self::validate::{Difference, FunctionVerdict, ValidationOptions, Verdict, validate};
pub use self::value::{Value, Variable, subtype};
pub use self::world::World;
