//! The `tf_saved_model` dialect: the structure of a SavedModel.

use mlir_analyzer_ir::{Attr, Code, Diagnostic, Dict, Name, Type};
use mlir_analyzer_semantics::names::builtin;
use mlir_analyzer_semantics::types::subtypes;
use mlir_analyzer_semantics::verify::{
    AttrOwner, Check, Fault, Lookup, OrUnchecked, Verdict, signature,
};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::shapes_compatible;
use mlir_analyzer_upstream::names::func;
use mlir_analyzer_upstream::syntax::func::attrs_of;

use crate::names::tf_saved_model::*;

const SEMANTICS: &str = "tf_saved_model.semantics";
const UNDER_CONSTRUCTION: &str = "tf_saved_model.under_construction";
const EXPORTED_NAMES: &str = "tf_saved_model.exported_names";
const INITIALIZER_TYPE: &str = "tf_saved_model.initializer_type";
const INDEX_PATH: &str = "tf_saved_model.index_path";
const BOUND_INPUT: &str = "tf_saved_model.bound_input";

pub(crate) fn register(rows: &mut Hooks) {
    rows.verify_attr(attribute);
    rows.row(&[GLOBAL_TENSOR]).verify(global_tensor);
    rows.row(&[SESSION_INITIALIZER]).verify(session_initializer);
}

/// For the builtin dialect, since these rules hold for functions that bear no mark of this one.
pub(crate) fn register_module_rules(rows: &mut Hooks) {
    rows.row(&[mlir_analyzer_semantics::names::builtin::MODULE]).verify_child(member);
}

fn exported_names(attrs: &Dict) -> &[Attr] {
    attrs.get(EXPORTED_NAMES).and_then(Attr::as_array).unwrap_or_default()
}

pub(crate) fn is_exported(attrs: &Dict) -> bool {
    !exported_names(attrs).is_empty()
}

fn parent_has(cx: &Check<'_>, attr: &str) -> bool {
    cx.ancestors().next().is_some_and(|parent| parent.attrs.contains(attr))
}

fn global_tensor(cx: &Check<'_>) -> Verdict {
    let (ty, at) = (cx.attr("type").and_then(Attr::as_type).or_unchecked()?, cx.at_attr("type"));
    if let Some(value) = cx.attr("value").and_then(Attr::value_type) {
        ensure!(cx at at, ty.is_tensor() && shapes_compatible(ty, value), Code::TypeMismatch,
            "a value of the type `{value}` does not fit `{ty}`");
    }
    ensure!(cx at at, cx.flag("is_mutable") || ty.static_shape().is_some(), Code::InvalidAttribute,
        "a tensor that is not mutable needs a static shape");
    Ok(())
}

fn session_initializer(cx: &Check<'_>) -> Verdict {
    for reference in cx.attr("initializers").and_then(Attr::as_array).or_unchecked()? {
        let function = cx.referred_symbol("initializers", reference, func::FUNC)?;
        ensure!(
            cx,
            function.signature().or_unchecked()?.1.is_empty(),
            Code::InvalidOp,
            "the initializer `{reference}` must return nothing"
        );
        ensure!(
            cx,
            exported_names(&function.attrs).len() == 1,
            Code::InvalidOp,
            "the initializer `{reference}` must be exported under exactly one name"
        );
    }
    Ok(())
}

fn attribute(cx: &Check<'_>, owner: AttrOwner, name: Name, value: &Attr) -> Verdict {
    let (holds, rule) = match (owner, name.as_str()) {
        (AttrOwner::Op, UNDER_CONSTRUCTION) => return Ok(()),
        (AttrOwner::Op, SEMANTICS) if cx.op.is(builtin::MODULE) => return Ok(()),
        (AttrOwner::Op, EXPORTED_NAMES) => return export(cx, value),
        (AttrOwner::Argument(index), BOUND_INPUT) => return bound_input(cx, index, value),
        (AttrOwner::Op, INITIALIZER_TYPE) => return initializer_type(cx, value),
        (AttrOwner::Argument(_) | AttrOwner::Result(_), INDEX_PATH) => {
            let is_step = |step: &Attr| {
                step.as_bytes().is_some()
                    || step.as_int().and(step.value_type()).and_then(Type::width) == Some(64)
            };
            (
                value.as_array().is_some_and(|path| path.iter().all(is_step)),
                "is a list of strings and 64-bit integers",
            )
        }
        _ => (false, "means nothing in this place"),
    };
    ensure!(cx, holds, Code::InvalidAttribute, "`{name}` {rule}");
    Ok(())
}

fn initializer_type(cx: &Check<'_>, kind: &Attr) -> Verdict {
    ensure!(
        cx,
        cx.op.is(func::FUNC) && matches!(kind.as_str(), Some("restore_op" | "init_op")),
        Code::InvalidAttribute,
        "`{INITIALIZER_TYPE}` is `\"restore_op\"` or `\"init_op\"`, on a function"
    );
    parent_has(cx, SEMANTICS).then_some(()).or_unchecked()?;
    is_unique(cx, "initializer type", |attrs| {
        attrs.get(INITIALIZER_TYPE).map_or(&[], std::slice::from_ref)
    })
}

fn export(cx: &Check<'_>, names: &Attr) -> Verdict {
    let is_function = cx.op.is(func::FUNC);
    ensure!(
        cx,
        is_function || cx.op.is(GLOBAL_TENSOR),
        Code::InvalidAttribute,
        "only functions and global tensors can be exported"
    );
    ensure!(
        cx,
        names.as_array().is_some_and(|names| names.iter().all(|name| name.as_bytes().is_some())),
        Code::InvalidAttribute,
        "`{EXPORTED_NAMES}` is a list of strings"
    );
    // Compilers that start from a saved model leave these names on its functions.
    if is_function && !parent_has(cx, SEMANTICS) {
        return Ok(());
    }
    ensure!(
        cx,
        parent_has(cx, SEMANTICS),
        Code::MisplacedOp,
        "what is exported belongs directly inside a module with `{SEMANTICS}`"
    );
    if is_function { exported_function(cx) } else { Ok(()) }
}

fn exported_function(cx: &Check<'_>) -> Verdict {
    let (inputs, results) = signature(cx.op).or_unchecked()?;
    let is_finished = !parent_has(cx, UNDER_CONSTRUCTION);
    let mut bound = rustc_hash::FxHashSet::default();
    for index in 0..inputs.len() {
        let attr = |name| attrs_of(cx.op, "arg_attrs", index)?.get(name);
        if let Some(input) = attr(BOUND_INPUT) {
            ensure!(
                cx,
                bound.insert(input.to_string()) || !is_finished,
                Code::InvalidAttribute,
                "`{input}` is bound twice"
            );
        } else if attr(INDEX_PATH).is_some() {
            ensure!(
                cx,
                bound.is_empty(),
                Code::InvalidAttribute,
                "argument {index} has an index path, so it belongs before the bound inputs"
            );
        } else {
            ensure!(
                cx,
                attr("tf.resource_name").is_some() && !is_finished,
                Code::MissingAttribute,
                "argument {index} of an exported function needs `{INDEX_PATH}` or `{BOUND_INPUT}`"
            );
        }
    }
    for index in 0..results.len() {
        ensure!(
            cx,
            attrs_of(cx.op, "res_attrs", index).is_some_and(|attrs| attrs.contains(INDEX_PATH)),
            Code::MissingAttribute,
            "result {index} of an exported function needs `{INDEX_PATH}`"
        );
    }
    is_unique(cx, "exported name", exported_names)
}

fn bound_input(cx: &Check<'_>, index: usize, reference: &Attr) -> Verdict {
    ensure!(
        cx,
        reference.as_symbol().is_some(),
        Code::InvalidAttribute,
        "`{BOUND_INPUT}` is a symbol such as `@v`"
    );
    let ty = *signature(cx.op).or_unchecked()?.0.get(index).or_unchecked()?;
    let is_scalar_of = |element| ty.is_tensor() && ty.rank() == Some(0) && ty.element().is(element);
    let (fits, wanted) = match cx.lookup(reference) {
        Lookup::Found(asset) if asset.name == ASSET => {
            (is_scalar_of("tf_type.string"), "string".into())
        }
        Lookup::Unknown => return Err(Fault::Unchecked),
        _ => {
            let global = cx.referred_symbol("arg_attrs", reference, GLOBAL_TENSOR)?;
            let held = global.attrs.get("type").and_then(Attr::as_type).or_unchecked()?;
            (
                is_scalar_of("tf_type.resource") && subtypes(ty) == [held],
                format!("resource<{held}>"),
            )
        }
    };
    ensure!(
        cx,
        fits || ty.is_opaque(),
        Code::TypeMismatch,
        "`{reference}` is bound as `tensor<!tf_type.{wanted}>`, not as `{ty}`"
    );
    Ok(())
}

/// An exported function of a saved model is public. Any other is private too, but MLIR's own tools
/// load a module in which the attribute is only left over.
fn member(cx: &Check<'_>) -> Verdict {
    if !cx.op.is(func::FUNC) || !parent_has(cx, SEMANTICS) {
        return Ok(());
    }
    let is_public = cx.case("sym_visibility").map_or(true, |visibility| visibility == "public");
    if is_exported(cx.op.attrs()) {
        ensure!(cx, is_public, Code::InvalidOp, "an exported function must be public");
        return Ok(());
    }
    let lists = ["arg_attrs", "res_attrs"].into_iter().filter_map(|list| cx.attr(list)?.as_array());
    for name in lists.flatten().filter_map(Attr::as_dict).flat_map(Dict::iter).map(|(name, _)| name)
    {
        ensure!(
            cx,
            name != INDEX_PATH && name != BOUND_INPUT,
            Code::InvalidAttribute,
            "only an exported function can have `{name}`"
        );
    }
    Ok(())
}

/// Fails if another symbol has one of the function's `marks`. Of two functions, one is at fault.
fn is_unique(cx: &Check<'_>, what: &str, marks: fn(&Dict) -> &[Attr]) -> Verdict {
    let (own, ours) = (cx.op.symbol_name().or_unchecked()?, marks(cx.op.attrs()));
    let others = cx.surroundings.symbols(cx.op).into_iter();
    let rivals = others.filter(|(name, other)| *name < own || other.name != cx.op.name());
    let clashes = rivals.filter_map(|(name, other)| {
        Some((name, marks(&other.attrs).iter().find(|mark| ours.contains(mark))?))
    });
    let Some((name, mark)) = clashes.min_by_key(|&(name, _)| name) else { return Ok(()) };
    let message = format!("the {what} {mark} is taken by `{}`", Attr::symbol(name));
    Err(Diagnostic::new(Code::Redefinition, cx.op, message).into())
}
