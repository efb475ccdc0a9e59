//! Types: those that the op needs, those in use nearby, and then the rest.

use itertools::Itertools;
use mlir_analyzer_db::FileOp;
use mlir_analyzer_ir::Type;

use super::context::Context;
use super::{Completion, CompletionKind, names};

const SCALARS: &str = "f32 f16 bf16 f64 i1 i8 i16 i32 i64 ui8 ui16 ui32 ui64 index";
const CONTAINERS: [(&str, &str); 5] = [
    ("tensor", "tensor<${1:?x}${2:f32}>"),
    ("memref", "memref<${1:?x}${2:f32}>"),
    ("vector", "vector<${1:4x}${2:f32}>"),
    ("complex", "complex<${1:f32}>"),
    ("tuple", "tuple<$1>"),
];
/// A per-axis quantized type is of no use in a list.
const LONGEST_LABEL: usize = 200;

fn item(label: impl ToString, detail: &str) -> Completion {
    Completion::new(CompletionKind::Type, label, detail)
}

fn operand_types(context: &Context<'_>) -> Option<Vec<Type>> {
    context
        .op?
        .operands()
        .map(|it| Some(it.binding()?.ty()).filter(|ty| !ty.is_unknown()))
        .collect()
}

fn nearby_types<'a>(context: &Context<'a>) -> impl Iterator<Item = Type> + use<'a> {
    let Context { document, range, word, .. } = *context;
    // What has been typed so far may pass for a type of an unknown dialect.
    let is_typed = move |ty: &Type| ty.is_opaque() && ty.element().to_string() == word;
    document
        .values_near(range)
        .chain(document.ops_near(range).flat_map(FileOp::operands))
        .map(|it| it.ty())
        .unique()
        .filter(move |ty| !ty.is_unknown() && !is_typed(ty))
}

pub(super) fn types(context: &Context<'_>) -> Vec<Completion> {
    let operands = operand_types(context).unwrap_or_default();
    let mut items = Vec::new();
    let is_generic = context.before.contains("\"(");
    if is_generic && context.before.trim_end().ends_with(':') && context.after.trim().is_empty() {
        items.push(item(format!("({}) -> ", operands.iter().join(", ")), "the operands' types"));
    }
    items.extend(operands.iter().map(|ty| item(ty, "an operand's type")));
    items.extend(nearby_types(context).map(|ty| item(ty, "")));
    items.extend(CONTAINERS.map(|(name, snippet)| item(name, "").with_snippet(snippet)));
    with_simple_types(context, items)
}

pub(super) fn elements(context: &Context<'_>) -> Vec<Completion> {
    with_simple_types(context, nearby_types(context).map(|ty| item(ty.element(), "")).collect())
}

fn with_simple_types(context: &Context<'_>, mut items: Vec<Completion>) -> Vec<Completion> {
    items.extend(SCALARS.split(' ').map(|name| item(name, "")));
    items.extend(names::aliases(context, '!'));
    if context.word.starts_with('!') {
        let registry = context.document.registry();
        let types = |it| registry.type_names(it).map(move |name| item(format!("!{it}.{name}"), ""));
        let dialects = registry.dialect_names().sorted();
        let typed = context.word[1..].split('.').next().unwrap_or_default();
        items.extend(dialects.filter(|it| it.starts_with(typed)).flat_map(types));
        let library = registry
            .library()
            .filter(|_| context.word.contains('.') && !registry.is_bundled(typed));
        items.extend(
            library.into_iter().flat_map(|it| it.type_names(typed)).map(|name| item(name, "")),
        );
    }
    items.retain(|it| it.label.len() <= LONGEST_LABEL || it.label.starts_with('('));
    items.into_iter().unique_by(|it| it.label.clone()).collect()
}
