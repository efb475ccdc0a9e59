//! Signature help: the operands of the op that is being written, or the arguments of its callee.

use itertools::Itertools;
use mlir_analyzer_db::{Document, FileOp, FileRegion};
use mlir_analyzer_ir::{Attr, Op, Type};
use mlir_analyzer_schema::{Arity, OpDef, Trait};
use mlir_analyzer_semantics::verify::signature;
use mlir_analyzer_syntax::TextSize;

use crate::hover::parameter;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub name: String,
    /// Each as it is listed, with what it must be.
    pub parameters: Vec<(String, String)>,
    pub results: String,
    pub summary: String,
    pub active: Option<usize>,
}

/// How many operands of an op are complete before `offset`.
pub(crate) fn operand_index(op: FileOp<'_>, offset: TextSize) -> usize {
    (0..).map_while(|index| op.operand_range(index)).filter(|range| range.end() < offset).count()
}

/// Which named operand the one at `index` is, or is likely to be while the op is incomplete.
pub(crate) fn named_operand(def: &OpDef, op: Op<'_>, index: usize) -> Option<usize> {
    let groups = def.operand_groups(op).filter(|_| op.is_exact());
    groups.and_then(|all| all.iter().position(|group| group.contains(&index))).or_else(|| {
        let is_list = |arity| matches!(arity, Arity::Variadic | Arity::Nested(_));
        let list = def.operands.iter().position(|it| is_list(it.arity));
        Some(index.min(list.unwrap_or(index))).filter(|&it| it < def.operands.len())
    })
}

/// The function that `op` calls.
pub(crate) fn callee(op: FileOp<'_>) -> Option<FileOp<'_>> {
    op.def().filter(|it| it.traits.has(Trait::Call))?;
    // A broken op keeps the first symbol that it mentions as its own name.
    let name = op.attrs().iter().find_map(|(_, attr)| attr.as_symbol()).or(op.symbol_name())?;
    op.symbol(name)
}

pub fn signature_help(document: &Document, offset: TextSize) -> Option<Signature> {
    let op = document.op_at(offset)?;
    let end = op.regions().find_map(FileRegion::range).map_or(document.len(), |it| it.start());
    if offset <= op.name_range().end() || offset > end {
        return None;
    }
    let index = operand_index(op, offset);
    if let Some(function) = callee(op) {
        return of_function(*function, index);
    }
    let def = op.def()?;
    let parameters = def.operands.iter().map(|it| (parameter(it), it.constraint.description()));
    (!def.operands.is_empty()).then(|| Signature {
        name: def.name.to_string(),
        parameters: parameters.collect(),
        results: def.results.iter().map(parameter).join(", "),
        summary: def.summary.clone(),
        active: named_operand(def, *op, index),
    })
}

fn of_function(function: Op<'_>, index: usize) -> Option<Signature> {
    let (inputs, results) = signature(function)?;
    let parameter = |(index, ty): (usize, &Type)| {
        let argument = function.entry(0).and_then(|block| block.argument(index));
        (argument.map_or(ty.to_string(), |it| format!("%{}: {ty}", it.name())), String::new())
    };
    Some(Signature {
        name: Attr::symbol(function.symbol_name()?).to_string(),
        parameters: inputs.iter().enumerate().map(parameter).collect(),
        results: results.iter().join(", "),
        summary: String::new(),
        active: (index < inputs.len()).then_some(index),
    })
}
