//! Why a run stops.

use std::fmt;

use mlir_analyzer_ir::{Name, Op, OpId};
use mlir_analyzer_tensor::ShapeError;

pub type Result<T, E = Fault> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FaultKind {
    /// The interpreter lacks an op, a type or a function's body.
    Unsupported,
    /// The program is at fault: it divides by zero, or its shapes do not fit.
    Trap,
    /// A trap at a value that lacks its written shape, or at a shape operand with a negative size.
    WrongShape,
    /// The steps or the memory ran out.
    Limit,
    /// A `check` op failed.
    Mismatch,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    pub kind: FaultKind,
    pub message: String,
    /// The innermost op that was running.
    pub op: Option<(OpId, Name)>,
}

impl Fault {
    pub fn new(kind: FaultKind, message: impl Into<String>) -> Fault {
        Fault { kind, message: message.into(), op: None }
    }

    pub fn trap(message: impl Into<String>) -> Fault {
        Fault::new(FaultKind::Trap, message)
    }

    /// `what` names the missing thing: "this op", "the padding `FULL`".
    pub fn unsupported(what: impl fmt::Display) -> Fault {
        Fault::new(FaultKind::Unsupported, format!("the interpreter does not support {what}"))
    }

    pub fn is_trap(&self) -> bool {
        matches!(self.kind, FaultKind::Trap | FaultKind::WrongShape)
    }

    pub fn at(self, op: Op<'_>) -> Fault {
        Fault { op: self.op.or(Some((op.id(), op.name()))), ..self }
    }
}

impl From<ShapeError> for Fault {
    fn from(error: ShapeError) -> Fault {
        Fault::trap(error.message)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.op {
            Some((_, name)) => write!(f, "`{name}`: {}", self.message),
            None => f.write_str(&self.message),
        }
    }
}

impl std::error::Error for Fault {}
