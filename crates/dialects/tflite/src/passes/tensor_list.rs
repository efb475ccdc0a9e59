//! TensorFlow's list ops become the custom ops that TFLite has for them.

use mlir_analyzer_dialects::tf_type::subtypes;
use mlir_analyzer_ir::{Op, Type};
use mlir_analyzer_rewrite::{
    Fallible, Match, Matched, OrMiss, PassInfo, Patterns, Run, Scope, pattern, require,
};

use crate::{Tfl, custom_op};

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
const PLAIN: &str = "tf.TensorListStack tf.TensorListSetItem tf.TensorListGetItem
    tf.TensorListFromTensor tf.TensorListElementShape tf.TensorListLength tf.TensorListPushBack
    tf.TensorListPopBack";

const NEW: &str = "tf.TensorListReserve tf.EmptyTensorList";

static PATTERNS: Patterns = Patterns::new(&[&[
    pattern(PLAIN, |m| custom_op(m, m.op.name().mnemonic(), &[], m.all_operands()).replacing(m)),
    pattern(NEW, new_list),
    pattern("tf.AddN", add_lists),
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
    let item = match op.name().mnemonic() {
        "TensorListFromTensor" => op.operand(0),
        "TensorListSetItem" | "TensorListPushBack" => op.operands().last(),
        "TensorListStack" | "TensorListGetItem" | "TensorListPopBack" => op.results().last(),
        _ => None,
    };
    let lists = op.operand_types().chain(op.result_types()).filter(|&ty| is_list(ty));
    lists.flat_map(subtypes).chain(item.map(|it| it.ty())).map(Type::element)
}

fn obstacle(op: Op<'_>) -> Option<String> {
    let name = op.name().as_str();
    let is_on_lists = || op.operand_types().any(is_list);
    let is_listed = |names: &str| names.split_whitespace().any(|it| it == name);
    let held = match name {
        "tf.AddN" if is_on_lists() => |ty: Type| ty == Type::f32() || ty.is_int(32),
        "tf.ZerosLike" if is_on_lists() => return Some("TFLite cannot zero a list".into()),
        _ if !name.starts_with("tf.TensorList") && name != "tf.EmptyTensorList" => return None,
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
    if m.is("tf.EmptyTensorList") {
        length = m.scalar(Type::int(32), 0.0);
    }
    let code = elements(m.op).next().and_then(type_code).or_unrelated()?;
    custom_op(m, "TensorListReserve", &[code], [shape, length]).replacing(m)
}

fn add_lists(m: Match<'_>) -> Matched {
    require!(is_list(m.ty()?));
    custom_op(m, "VariantAddN", &[], m.all_operands()).replacing(m)
}
