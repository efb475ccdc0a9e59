//! TensorFlow's list ops become the custom ops that TFLite has for them.

use mlir_analyzer_ir::{Op, Type};
use mlir_analyzer_rewrite::{
    Fallible, Match, Matched, OrMiss, PassInfo, Patterns, Run, Scope, pattern,
};
use mlir_analyzer_semantics::types::subtypes;
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;

use super::builders::Tfl;
use super::composite_funcs::custom_op;

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tfl-legalize-tensorlist",
    summary: "Turns the ops on TensorLists into TFLite's custom ops, if it has all of them.",
    scope: Scope::Module,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run,
};

/// The ops that keep their names and operands, and have no options.
const PLAIN: &[&str] = &[
    tf::TENSOR_LIST_STACK,
    tf::TENSOR_LIST_SET_ITEM,
    tf::TENSOR_LIST_GET_ITEM,
    tf::TENSOR_LIST_FROM_TENSOR,
    tf::TENSOR_LIST_ELEMENT_SHAPE,
    tf::TENSOR_LIST_LENGTH,
    tf::TENSOR_LIST_PUSH_BACK,
    tf::TENSOR_LIST_POP_BACK,
];

const NEW: &[&str] = &[tf::TENSOR_LIST_RESERVE, tf::EMPTY_TENSOR_LIST];

static PATTERNS: Patterns = Patterns::new(&[&[
    pattern!("list_op_to_custom", PLAIN, |m| custom_op(
        m,
        m.op.name().mnemonic(),
        &[],
        m.all_operands()
    )
    .replacing(m)),
    pattern!(NEW, new_list),
    pattern!(&[tf::ADD_N], add_lists),
]]);

/// TFLite's lists and TensorFlow's are not the same thing at run time, so they must not meet.
fn run(run: &mut Run<'_>) -> Fallible {
    let obstacles = run.body.walk().filter_map(|op| Some((op.origin(), obstacle(op)?)));
    let obstacles: Vec<_> = obstacles.collect();
    if obstacles.is_empty() {
        return run.greedily(&[&PATTERNS]);
    }
    let miss = |(origin, why)| (origin, format!("{why}, so no list op is rewritten"));
    run.outcome.misses.extend(obstacles.into_iter().map(miss));
    Ok(())
}

/// The number of an element type in TFLite's schema, if lists can hold it.
fn type_code(element: Type) -> Option<u8> {
    let codes = [(Type::f32(), 0), (Type::int(32), 2), (Type::int(64), 4), (Type::int(1), 6)];
    codes.into_iter().find(|it| it.0 == element).map(|it| it.1)
}

fn is_list(ty: Type) -> bool {
    ty.element().is("tf_type.variant")
}

/// The element types that the op's lists and items are known to have.
fn elements(op: Op<'_>) -> impl Iterator<Item = Type> {
    let item = match op.name().as_str() {
        tf::TENSOR_LIST_FROM_TENSOR => op.operand(0),
        tf::TENSOR_LIST_SET_ITEM | tf::TENSOR_LIST_PUSH_BACK => op.operands().last(),
        tf::TENSOR_LIST_STACK | tf::TENSOR_LIST_GET_ITEM | tf::TENSOR_LIST_POP_BACK => {
            op.results().last()
        }
        _ => None,
    };
    let lists = op.operand_types().chain(op.result_types()).filter(|&ty| is_list(ty));
    lists.flat_map(subtypes).chain(item.map(|it| it.ty())).map(Type::element)
}

fn obstacle(op: Op<'_>) -> Option<String> {
    let name = op.name().as_str();
    let is_on_lists = || op.operand_types().any(is_list);
    let is_listed = |names: &[&str]| names.contains(&name);
    let held = match name {
        tf::ADD_N if is_on_lists() => |ty: Type| ty == Type::f32() || ty.is_int(32),
        tf::ZEROS_LIKE if is_on_lists() => return Some("TFLite cannot zero a list".into()),
        _ if !name.starts_with("tf.TensorList") && name != tf::EMPTY_TENSOR_LIST => return None,
        _ if is_listed(NEW) && elements(op).next().is_none() => {
            return Some("the list's element type is not known".into());
        }
        _ if is_listed(NEW) || is_listed(PLAIN) => |ty| type_code(ty).is_some(),
        _ => return Some(format!("TFLite has no `{}`", op.name().mnemonic())),
    };
    let element = elements(op).find(|&element| !held(element))?;
    Some(format!("TFLite has no `{}` for lists of {element}", op.name().mnemonic()))
}

fn new_list(m: Match<'_>) -> Matched {
    let [shape, mut length] = m.operands()?;
    if m.is(tf::EMPTY_TENSOR_LIST) {
        length = m.scalar(Type::int(32), 0.0);
    }
    let code = elements(m.op).next().and_then(type_code).or_unrelated()?;
    custom_op(m, "TensorListReserve", &[code], [shape, length]).replacing(m)
}

fn add_lists(m: Match<'_>) -> Matched {
    require!(is_list(m.ty()?));
    custom_op(m, "VariantAddN", &[], m.all_operands()).replacing(m)
}
