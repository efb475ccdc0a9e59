//! Custom calls and composites.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Code, Type, count, with_stack};

use super::types::compatible_shapes;
use crate::Hooks;
use crate::hlo::numbers;
use crate::lists::listed_ints;
use crate::verify::{Check, OrUnchecked, Verdict, ensure};

/// The `api_version` whose configuration is a dictionary.
const TYPED_FFI: i64 = 4;

pub(super) fn register(hooks: &mut Hooks) {
    hooks.verify("custom_call", layouts);
    hooks.verify("custom_call", output_aliases);
    hooks.verify("custom_call", backend_config);
    hooks.verify("custom_call", buffers);
    hooks.verify("composite", composite);
}

fn layouts(cx: &Check<'_>) -> Verdict {
    let given =
        ["operand_layouts", "result_layouts"].map(|name| cx.attr(name).and_then(Attr::as_array));
    let [Some(of_operands), Some(of_results)] = given else {
        ensure!(
            cx,
            given == [None; 2],
            Code::InvalidAttribute,
            "`operand_layouts` and `result_layouts` are given together or not at all"
        );
        return Ok(());
    };
    check_layouts(cx, "operand", &cx.op.operand_types().collect_vec(), of_operands)?;
    let results = cx.op.result_types().collect_vec();
    let members = results.iter().exactly_one().ok().and_then(|only| only.as_tuple());
    check_layouts(cx, "result", members.unwrap_or(&results), of_results)
}

fn check_layouts(cx: &Check<'_>, what: &str, types: &[Type], layouts: &[Attr]) -> Verdict {
    ensure!(
        cx,
        types.len() == layouts.len(),
        Code::InvalidAttribute,
        "the call has {}, but {} for them",
        count(types.len(), what),
        count(layouts.len(), "layout")
    );
    for (ty, layout) in types.iter().zip(layouts) {
        ensure!(
            cx,
            ty.as_tuple().is_none(),
            Code::InvalidAttribute,
            "the tuple `{ty}` cannot have a layout"
        );
        let Some(rank) = ty.rank().or((!ty.is_shaped()).then_some(0)) else { continue };
        let order = listed_ints(layout).or_unchecked()?;
        ensure!(
            cx,
            order.iter().copied().sorted().eq(0..rank as i64),
            Code::InvalidAttribute,
            "the layout {order:?} must list each of the {rank} axes of `{ty}` once"
        );
    }
    Ok(())
}

/// A part of the results that is stored in a part of an operand. Each is a path through tuples;
/// that of the operand starts with its position.
struct Alias {
    output: Vec<i64>,
    operand: Vec<i64>,
}

fn aliases(cx: &Check<'_>) -> Verdict<Vec<Alias>> {
    let read = |alias: &Attr| {
        let mut operand = numbers::list(alias, "operand_tuple_indices")?;
        operand.insert(0, numbers::int(alias, "operand_index")?);
        Some(Alias { output: numbers::list(alias, "output_tuple_indices")?, operand })
    };
    let listed = cx.attr("output_operand_aliases").and_then(Attr::as_array).unwrap_or_default();
    listed.iter().map(|alias| read(alias).or_unchecked()).collect()
}

/// The member of `whole` at the end of a path through its tuples.
pub(crate) fn part(whole: Type, path: &[i64]) -> Option<Type> {
    path.iter()
        .try_fold(whole, |ty, &index| ty.as_tuple()?.get(usize::try_from(index).ok()?).copied())
}

/// The operands as a tuple, and the results as one unless there is just one.
fn wholes(cx: &Check<'_>) -> (Type, Type) {
    let results =
        cx.op.result_types().exactly_one().unwrap_or_else(|all| Type::tuple(all.collect_vec()));
    (Type::tuple(cx.op.operand_types().collect_vec()), results)
}

pub(crate) fn output_aliases(cx: &Check<'_>) -> Verdict {
    let aliases = Some(aliases(cx)?).filter(|aliases| !aliases.is_empty()).or_unchecked()?;
    let (operands, results) = wholes(cx);
    for Alias { output, operand } in aliases {
        let (from, to) = (part(operands, &operand), part(results, &output));
        ensure!(
            cx,
            from.is_some(),
            Code::InvalidAttribute,
            "an alias names {operand:?}, which is no part of the operands"
        );
        ensure!(
            cx,
            to.is_some(),
            Code::InvalidAttribute,
            "an alias names {output:?}, which is no part of the results"
        );
        let (from, to) = from.zip(to).or_unchecked()?;
        ensure!(
            cx,
            from == to,
            Code::TypeMismatch,
            "a result of type `{to}` cannot be stored in an operand of type `{from}`"
        );
    }
    Ok(())
}

fn backend_config(cx: &Check<'_>) -> Verdict {
    let config = cx.attr("backend_config").or_unchecked()?;
    let is_typed = cx.int("api_version")? == TYPED_FFI;
    // mhlo takes an empty string for no configuration.
    let is_blank = config.as_str() == Some("") && cx.def.name.dialect() == "mhlo";
    ensure!(
        cx,
        config.as_dict().is_some() == is_typed || is_blank,
        Code::InvalidAttribute,
        "`backend_config` is a dictionary if `api_version` is {TYPED_FFI}, and else a string"
    );
    Ok(())
}

/// Adds the path to each memref in `ty`, which is at `path`.
fn find_buffers(ty: Type, path: &[i64], found: &mut Vec<Vec<i64>>) {
    if ty.is_memref() {
        found.push(path.to_vec());
    }
    for (index, &member) in (0..).zip(ty.as_tuple().unwrap_or_default()) {
        with_stack(|| find_buffers(member, &[path, &[index]].concat(), found));
    }
}

/// Three targets make and dissolve buffers; any other call passes each on to one of its results.
fn buffers(cx: &Check<'_>) -> Verdict {
    let (inputs, outputs) =
        (cx.op.operand_types().collect_vec(), cx.op.result_types().collect_vec());
    let holds = |buffer: Type, tensor: Type| {
        buffer.is_memref()
            && tensor.is_tensor()
            && buffer.element() == tensor.element()
            && compatible_shapes(buffer, tensor)
    };
    let (is_right, wanted) = match (cx.case("call_target_name")?, &inputs[..], &outputs[..]) {
        ("CreateBuffer", _, _) => (
            inputs.is_empty() && matches!(outputs[..], [to] if to.is_memref()),
            "takes nothing and gives a memref",
        ),
        ("Pin", from, to) => (
            matches!((from, to), (&[from], &[to]) if holds(to, from)),
            "turns a tensor into a memref like it",
        ),
        ("Unpin", from, to) => (
            matches!((from, to), (&[from], &[to]) if holds(from, to)),
            "turns a memref into a tensor like it",
        ),
        _ if outputs.iter().all(|ty| ty.is_tensor()) => return Ok(()),
        _ => return buffers_are_passed_on(cx),
    };
    ensure!(cx, is_right, Code::TypeMismatch, "this target {wanted}");
    Ok(())
}

fn buffers_are_passed_on(cx: &Check<'_>) -> Verdict {
    let ((operands, results), aliases) = (wholes(cx), aliases(cx)?);
    let is_buffer = |alias: &&Alias| part(operands, &alias.operand).is_some_and(Type::is_memref);
    ensure!(
        cx,
        aliases.iter().filter(is_buffer).map(|alias| &alias.operand).all_unique(),
        Code::InvalidAttribute,
        "a memref among the operands is in more than one alias"
    );
    let mut paths = Vec::new();
    find_buffers(results, &[], &mut paths);
    let uses = aliases.iter().map(|alias| &alias.output).counts();
    for path in paths {
        ensure!(
            cx,
            uses.get(&path) == Some(&1),
            Code::InvalidAttribute,
            "the memref at {path:?} of the results must be in exactly one alias"
        );
    }
    Ok(())
}

fn composite(cx: &Check<'_>) -> Verdict {
    let name = cx.case("name")?;
    let is_part = |part: &str| {
        !part.is_empty() && part.bytes().all(|it| it.is_ascii_alphanumeric() || b"_$".contains(&it))
    };
    let is_qualified = name.starts_with(|it: char| it.is_ascii_alphabetic())
        && name.contains('.')
        && name.split('.').all(is_part);
    ensure!(
        cx,
        is_qualified,
        Code::InvalidAttribute,
        "a composite's name has a namespace, as in `my.op`; `{name}` is not one"
    );
    let (inputs, results) = cx.callee("decomposition")?;
    cx.operands_match(0, cx.op.operand_ids().len(), inputs, "the decomposition")?;
    ensure!(
        cx,
        cx.op.result_types().eq(results.iter().copied()),
        Code::TypeMismatch,
        "the results must be those of the decomposition: ({})",
        results.iter().format(", ")
    );
    Ok(())
}
