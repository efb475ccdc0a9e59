//! What shape rules are made of: facts about values, the context that a rule gets, and the rules
//! that dialects share. `docs/contributing.md` shows how to write one.

pub mod array;
mod context;
pub mod fact;
mod fallback;
mod flow;
pub mod products;
pub mod rules;
pub mod values;
pub mod written;

use mlir_analyzer_tensor::{Dim, ShapeError};

pub use self::context::Context;
pub use self::fact::{Fact, MAX_VALUES};
pub use self::fallback::by_definition;
pub use self::flow::Flow;
pub use self::written::{explain, infer_written, mismatch, operand_shape};

/// Says what follows for an op's results from what is known of its operands.
pub type Rule = fn(&mut Context<'_>) -> Outcome;
/// Counts the multiply-adds of a product or a convolution.
pub type Products = fn(&Context<'_>) -> Outcome<Dim>;
pub type Outcome<T = ()> = Result<T, Stop>;

/// Why a rule ends early.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Something that it needs is not known. The results that it has already set stand.
    Unknown,
    /// The op cannot run on such operands.
    Conflict(ShapeError),
}

impl From<ShapeError> for Stop {
    fn from(error: ShapeError) -> Stop {
        Stop::Conflict(error)
    }
}

/// Lets a rule give up with `?` on what is absent.
pub trait Known<T> {
    fn known(self) -> Outcome<T>;
}

impl<T> Known<T> for Option<T> {
    fn known(self) -> Outcome<T> {
        self.ok_or(Stop::Unknown)
    }
}
