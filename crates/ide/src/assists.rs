//! Edits that are offered at a place, beyond the fixes that diagnostics carry.

use mlir_analyzer_analysis::is_removable;
use mlir_analyzer_db::{Document, FileOp, FileValue, Kind};
use mlir_analyzer_ir::{Body, Code, Def, Op, Type, Value, ValueId};
use mlir_analyzer_schema::{Syntax, Trait};
use mlir_analyzer_semantics::verify::signature;
use mlir_analyzer_syntax::{TextRange, TextSize};
use serde::{Deserialize, Serialize};

use crate::Diagnostic;
use crate::guard::{LONGEST_CHECKED, checked};
use crate::reprint::{Original, Style};
use crate::text::{Edit, line_edits, shortened, whole_lines};

/// The most ops that are removed along with a dead one.
const MOST_REMOVED: usize = 1000;
const LONGEST_TITLE: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum AssistKind {
    TakeInferredType,
    RemoveDeadCode,
    ToGenericForm,
    ToCustomForm,
}

/// An offer. Its edits may take a while, and come from [`assist_edits`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assist {
    pub kind: AssistKind,
    pub title: String,
    pub offset: TextSize,
}

/// `diagnostics` are the file's.
pub fn assists(document: &Document, offset: TextSize, diagnostics: &[Diagnostic]) -> Vec<Assist> {
    let mut all = Vec::new();
    let mut offer =
        |kind, title: &str, offset| all.push(Assist { kind, title: title.into(), offset });
    let line = |offset| document.line_column(offset).line;
    let removable = [Code::UnusedValue, Code::UnusedFunction, Code::UnreachableCode];
    let dead = diagnostics.iter().filter(|it| removable.contains(&it.code));
    for hint in dead.filter(|it| line(it.at.start()) == line(offset)) {
        if dead_range(document, hint.at.start()).is_some() {
            offer(AssistKind::RemoveDeadCode, "Remove dead code", hint.at.start());
        }
    }
    // Only reading the chunk again tells whether a new type suits all its users.
    let is_short = document.chunk_at(offset).range.len() <= LONGEST_CHECKED;
    if let Some((_, ty)) = refined_value(document, offset).filter(|_| is_short) {
        let ty = shortened(ty.to_string(), LONGEST_TITLE);
        offer(AssistKind::TakeInferredType, &format!("Take the inferred type `{ty}`"), offset);
    }
    match convertible(document, offset) {
        Some((_, Style::Generic)) => {
            offer(AssistKind::ToGenericForm, "Convert to the generic form", offset)
        }
        Some(_) => offer(AssistKind::ToCustomForm, "Convert to the custom form", offset),
        None => {}
    }
    all
}

/// The error says why the offer cannot be met after all.
pub fn assist_edits(
    document: &Document,
    kind: AssistKind,
    offset: TextSize,
) -> Result<Vec<Edit>, String> {
    let edits = match kind {
        AssistKind::TakeInferredType => take_inferred_type(document, offset),
        AssistKind::RemoveDeadCode => remove_dead_code(document, offset),
        AssistKind::ToGenericForm | AssistKind::ToCustomForm => convert(document, offset),
    };
    checked(
        document,
        edits.filter(|edits| !edits.is_empty()).ok_or("there is nothing to change here")?,
    )
}

/// The op whose first line has `offset`, and the form that it is not in.
fn convertible(document: &Document, offset: TextSize) -> Option<(FileOp<'_>, Style)> {
    let op = document.op_at(offset)?;
    let def = document.registry().info_of(*op)?.def();
    let name = op.name_range();
    let is_on_line = document.line_column(name.start()).line == document.line_column(offset).line;
    let style = if document.slice(name).starts_with('"') { Style::Custom } else { Style::Generic };
    (is_on_line && !matches!(def.syntax, Syntax::Generic)).then_some((op, style))
}

/// The ops in it are converted too, since the generic form has no default dialect.
fn convert(document: &Document, offset: TextSize) -> Option<Vec<Edit>> {
    let (op, style) = convertible(document, offset)?;
    let range = op.range();
    let body = op.to_body();
    let has_names = op.results().all(|result| !result.name().is_empty());
    let has_all_types =
        body.walk().all(|op| !op.is_exact() || op.operand_types().all(|ty| !ty.is_unknown()));
    if document.first_error(range).is_some() || !has_all_types {
        return None;
    }
    let original = Original::new(document, range, &body);
    let mut text = original.reprint(&body, style);
    // The printer's names for the op's unnamed results could be those of values around it.
    if !has_names {
        let start = text.len() - text.trim_start().len();
        text.replace_range(start..text.find(" = ")? + " = ".len(), "");
    }
    Some(line_edits(original.range.start(), &original.text, &text))
}

fn refined_value(document: &Document, offset: TextSize) -> Option<(FileValue<'_>, Type)> {
    let target = document.target_at(offset)?;
    let value = match target.kind {
        Kind::Values(values) => *values.first()?,
        Kind::Op(op) => op.result(0)?,
        _ => return None,
    };
    let value = value.definition()?;
    let inferred = value.fact().refined_type();
    (!value.ty().is_unknown() && inferred != value.ty()).then_some((value, inferred))
}

/// Changes the type where it is defined and used, and in the signature of its function.
fn take_inferred_type(document: &Document, offset: TextSize) -> Option<Vec<Edit>> {
    let (value, ty) = refined_value(document, offset)?;
    let function = value.owner()?.function()?;
    let (body, range) = (document.function_body(function), document.function_range(function)?);
    let is_meant = |it: &Value<'_>| document.source_value(*it) == Some(value);
    let copy = body.defined_values().filter(|it| it.name() == value.name()).find(is_meant)?;
    let original = Original::new(document, range, body);
    let text = original.reprint(&retyped(document, body, copy.id(), ty)?, Style::Kept);
    document
        .first_error(range)
        .is_none()
        .then(|| line_edits(original.range.start(), &original.text, &text))
}

fn retyped(document: &Document, body: &Body, value: ValueId, ty: Type) -> Option<Body> {
    let function = body.top().first()?;
    let (mut inputs, mut results) = signature(function).map(|(a, b)| (a.to_vec(), b.to_vec()))?;
    if let Def::Argument(block, index) = body.value(value).def()
        && Some(body.block(block)) == function.entry(0)
    {
        *inputs.get_mut(index as usize)? = ty;
    }
    let is_return = |op: Op<'_>| {
        op.parent() == Some(function)
            && op.successors().len() == 0
            && document.registry().has_trait(op, Trait::Terminator)
    };
    for usage in body.value(value).uses().filter(|usage| is_return(body.op(usage.op))) {
        *results.get_mut(usage.operand as usize)? = ty;
    }
    let mut changed = body.clone();
    changed.set_type(value, ty);
    changed.attrs_mut(function.id()).set("function_type", Type::function(inputs, results));
    Some(changed)
}

/// What a hint about dead code at `offset` lets go: an op, or a block that nothing branches to.
fn dead_range(document: &Document, offset: TextSize) -> Option<(TextRange, Option<FileOp<'_>>)> {
    let target = document.target_at(offset)?;
    let op = match target.kind {
        Kind::Block(block) => {
            let is_target = block.scope().flat_map(|it| it.successors()).any(|it| it == block);
            let end = block.last()?.range();
            return (!is_target).then(|| (target.range.cover(end), None));
        }
        Kind::Symbol(symbol) => symbol.definition?,
        Kind::Op(op) => op,
        Kind::Values(values) => {
            values.first().filter(|it| it.range() == Some(target.range))?.producer()?
        }
        Kind::Alias(..) => return None,
    };
    Some((op.range(), Some(op)))
}

/// Removes it, and the ops without effects that only it used.
fn remove_dead_code(document: &Document, offset: TextSize) -> Option<Vec<Edit>> {
    let (range, op) = dead_range(document, offset)?;
    let (mut removed, mut pending) = (vec![range], Vec::from_iter(op));
    while let Some(op) = pending.pop().filter(|_| removed.len() < MOST_REMOVED) {
        for producer in op.operands().filter_map(|it| it.definition()?.producer()) {
            let is_gone = |op: FileOp<'_>| removed.iter().any(|it| it.contains_range(op.range()));
            let mut uses = producer.results().flat_map(FileValue::uses);
            if !is_gone(producer)
                && producer.regions().len() == 0
                && is_removable(*producer, document.registry())
                && uses.all(|(user, _)| is_gone(user))
            {
                removed.push(producer.range());
                pending.push(producer);
            }
        }
    }
    removed.sort_by_key(|range| range.start());
    let edit =
        |range| Edit { range: whole_lines(document, range).unwrap_or(range), text: String::new() };
    Some(removed.into_iter().map(edit).collect())
}
