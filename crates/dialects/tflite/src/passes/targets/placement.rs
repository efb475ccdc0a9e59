//! The attributes that say where, and on what kind of numbers, an op or a function runs.

use std::fmt;

use mlir_analyzer_ir::{Attr, Dict, Op, OpId, Type};
use mlir_analyzer_rewrite::Run;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::Uniform;

use crate::names::tfl;

const DEVICE: &str = "tac.device";
const INFERENCE: &str = "tac.inference_type";
/// The functions with one such name compute the same, and a call with it may go to any of them.
pub(crate) const INTERFACE: &str = "tac.interface_name";
pub(crate) const COST: &str = "tac.cost";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Inference {
    Float,
    Signed,
    Unsigned,
    /// Floats beside quantized values.
    Hybrid,
    Unknown,
}

impl Inference {
    const ALL: [Inference; 4] =
        [Inference::Float, Inference::Signed, Inference::Unsigned, Inference::Hybrid];

    /// By the op's operands.
    pub(crate) fn of(op: Op<'_>) -> Inference {
        let bytes = op
            .operand_types()
            .filter_map(Uniform::of)
            .map(|it| it.storage)
            .filter(|it| it.width() == Some(8));
        let (unsigned, signed): (Vec<_>, Vec<_>) = bytes.partition(|storage| storage.is_unsigned());
        match (signed.is_empty(), unsigned.is_empty()) {
            (true, true) => Inference::Float,
            (false, false) => Inference::Unknown,
            _ if op.operand_types().any(|ty| ty.element() == Type::f32()) => Inference::Hybrid,
            (false, true) => Inference::Signed,
            (true, false) => Inference::Unsigned,
        }
    }

    pub(crate) fn is_quantized(self) -> bool {
        matches!(self, Inference::Signed | Inference::Unsigned)
    }

    fn name(self) -> &'static str {
        match self {
            Inference::Float => "FLOAT",
            Inference::Signed => "QUANTIZED_INT8",
            Inference::Unsigned => "QUANTIZED_UINT8",
            Inference::Hybrid => "HYBRID",
            Inference::Unknown => "UNKNOWN",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Placement {
    pub(crate) device: String,
    pub(crate) inference: Inference,
}

impl Placement {
    pub(crate) fn of(op: Op<'_>) -> Option<Placement> {
        let name = op.attr(INFERENCE)?.as_str()?;
        let inference = Inference::ALL.into_iter().find(|it| it.name() == name);
        Some(Placement {
            device: device_of(op)?,
            inference: inference.unwrap_or(Inference::Unknown),
        })
    }

    pub(crate) fn attrs(&self) -> Dict {
        Dict::default()
            .with(DEVICE, Attr::string(&self.device))
            .with(INFERENCE, Attr::string(self.inference.name()))
    }
}

/// As the names of functions have it.
impl fmt::Display for Placement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}", self.device, self.inference.name())
    }
}

pub(crate) fn device_of(op: Op<'_>) -> Option<String> {
    op.attr(DEVICE)?.as_str().filter(|name| !name.is_empty()).map(str::to_ascii_uppercase)
}

pub(crate) fn interface_of(op: Op<'_>) -> Option<&str> {
    op.attr(INTERFACE)?.as_str()
}

pub(crate) fn is_cast(op: Op<'_>) -> bool {
    op.is(tfl::QUANTIZE) || op.is(tfl::DEQUANTIZE)
}

/// Whether the op is work for a device, unlike a constant, a call or a terminator.
pub(crate) fn computes(op: Op<'_>, registry: &Registry) -> bool {
    let is_structural = [Trait::ConstantLike, Trait::Terminator, Trait::Call]
        .iter()
        .any(|&it| registry.has_trait(op, it));
    op.is_exact()
        && !is_structural
        && !op.name().as_str().starts_with("tfl.pseudo_")
        && !op.is(tfl::EXTERNAL_CONST)
}

/// The ops in `function` that compute.
pub(crate) fn work_in(run: &Run<'_>, function: OpId) -> Vec<OpId> {
    run.body
        .op(function)
        .walk()
        .skip(1)
        .filter(|&op| computes(op, run.registry))
        .map(Op::id)
        .collect()
}
