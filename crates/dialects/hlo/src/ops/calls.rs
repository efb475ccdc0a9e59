//! Custom calls, composites, fusions and asynchronous ops.

use itertools::Itertools;
use mlir_analyzer_interpreter::Runs;
use mlir_analyzer_interpreter::flow::run_inline;
use mlir_analyzer_ir::{Attr, Code, Type, count, with_stack};
use mlir_analyzer_semantics::lists::listed_ints;
use mlir_analyzer_semantics::shape::{Context, Fact, Outcome, rules};
use mlir_analyzer_semantics::verify::{Check, OrUnchecked, Verdict};
use mlir_analyzer_semantics::{Hooks, ensure};
use mlir_analyzer_tensor::Shape;
use mlir_analyzer_upstream::names::func;

use super::control::body_of;
use super::types::{compatible_shapes, require_results};
use crate::names::hlo::*;
use crate::names::{mhlo, stablehlo};
use crate::numbers;

/// The `api_version` whose configuration is a dictionary.
const TYPED_FFI: i64 = 4;
/// The ops that can run asynchronously.
const ASYNCHRONOUS: [&str; 10] = [
    "all_gather", "all_reduce", "all_to_all", "collective_broadcast", "collective_permute",
    "collective_reduce", "reduce_scatter", "slice", "dynamic_slice", "dynamic_update_slice",
];

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[ASYNC_DONE]).kernel_values(|call| call.values(..1));
    rows.row(&[ASYNC_START]).control(run_inline);
    rows.row(&[ASYNC_UPDATE]).verify(|cx| require_results(cx, &[cx.operand(0)?]));
    rows.row(&[COMPOSITE]).verify(composite).shape(rules::call).calls("decomposition");
    // A call that gives nothing is there for its effect, whatever it says.
    rows.row(&[CUSTOM_CALL])
        .verify(layouts)
        .verify(output_aliases)
        .verify(backend_config)
        .verify(buffers)
        .shape(infer_custom_call)
        .pure_if(|call| {
            let says_so = call.attr("has_side_effect").is_none_or(|it| it.as_bool() == Some(false));
            says_so && call.results().len() > 0
        })
        .control(super::targets::run);
    rows.row(&[FUSION]).verify(output_aliases).shape(rules::inline_region).control(run_inline);
    rows.row(&[stablehlo::ASYNC_DONE])
        .verify(|cx| require_results(cx, &held_types(cx.operand(0)?)?));
    rows.row(&[mhlo::ASYNC_DONE]).verify(async_done);
    rows.row(&[stablehlo::ASYNC_START]).verify(stablehlo_async_start);
    rows.row(&[mhlo::ASYNC_START]).verify(mhlo_async_start);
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

fn output_aliases(cx: &Check<'_>) -> Verdict {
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

/// The inputs and the results that a bundle starts with.
fn components(cx: &Check<'_>, bundle: Type) -> Verdict<(Type, Type)> {
    let types = bundle.as_dialect().and_then(|it| it.param("types")?.as_array()).or_unchecked()?;
    ensure!(
        cx,
        types.len() >= 2,
        Code::InvalidType,
        "`{bundle}` must start with the inputs and the results"
    );
    types[0].as_type().zip(types[1].as_type()).or_unchecked()
}

/// Whether a bundle's component stands for `types`: as their tuple, or as the only one.
fn packs(component: Type, types: &[Type]) -> bool {
    types == [component] || component.as_tuple() == Some(types)
}

fn mhlo_async_start(cx: &Check<'_>) -> Verdict {
    let callee = cx.symbol("called_computation", func::FUNC)?;
    let thread = cx.case("execution_thread")?;
    ensure!(
        cx,
        callee.attrs.get("execution_thread").and_then(Attr::as_str) == Some(thread),
        Code::InvalidAttribute,
        "the callee must have `execution_thread = \"{thread}\"` too"
    );
    let (inputs, results) = callee.signature().or_unchecked()?;
    cx.operands_match(0, cx.op.operand_ids().len(), inputs, "the callee")?;
    let (taken, given) = components(cx, cx.result(0)?)?;
    ensure!(
        cx,
        packs(taken, inputs),
        Code::TypeMismatch,
        "the bundle's `{taken}` is not what the callee takes"
    );
    ensure!(
        cx,
        packs(given, results),
        Code::TypeMismatch,
        "the bundle's `{given}` is not what the callee gives"
    );
    Ok(())
}

fn async_done(cx: &Check<'_>) -> Verdict {
    let (_, given) = components(cx, cx.operand(0)?)?;
    ensure!(
        cx,
        packs(given, &cx.op.result_types().collect::<Vec<_>>()),
        Code::TypeMismatch,
        "the results must be those in the bundle, `{given}`"
    );
    Ok(())
}

fn held_types(future: Type) -> Verdict<Vec<Type>> {
    let types = future.as_dialect().and_then(|it| it.param("types")?.as_array()).or_unchecked()?;
    Ok(types.iter().filter_map(Attr::as_type).collect())
}

fn stablehlo_async_start(cx: &Check<'_>) -> Verdict {
    let (arguments, results) = body_of(cx, 0)?;
    cx.operands_match(0, cx.op.operand_ids().len(), &arguments, "the region")?;
    let future = cx.result(0)?;
    ensure!(
        cx,
        held_types(future)? == results,
        Code::TypeMismatch,
        "the region gives ({}), which `{future}` does not hold",
        results.iter().format(", ")
    );
    let block = cx.op.entry(0).filter(|&block| cx.sees_all_of(block)).or_unchecked()?;
    let is_allowed = block.ops().collect_tuple().is_some_and(|(started, _)| {
        started.name().dialect() == "stablehlo" && ASYNCHRONOUS.contains(&started.name().mnemonic())
    });
    ensure!(
        cx,
        is_allowed,
        Code::InvalidRegion,
        "the region must hold just one collective or slicing op, and a return"
    );
    Ok(())
}

fn infer_custom_call(cx: &mut Context<'_>) -> Outcome {
    for callee in cx.attr("called_computations").ok().and_then(Attr::as_array).unwrap_or_default() {
        cx.note_call(callee, &[]);
    }
    let target = cx.attr_str("call_target_name")?;
    if super::targets::ANNOTATIONS.contains(&target) {
        return rules::pairwise(cx);
    }
    let Ok(operands) = cx.attr_ints("indices_of_shape_operands") else {
        return super::targets::infer(cx, target);
    };
    let shape = |operand| usize::try_from(operand).map_or(Shape::UNRANKED, |it| cx.shape_from(it));
    let mut shapes = operands.into_iter().map(shape);
    let facts: Vec<_> =
        cx.op().result_types().map(|ty| with_next_shapes(ty, &mut shapes)).collect();
    cx.set_facts(&facts)
}

/// Each tensor in `ty`, at any depth of tuples, takes one of `shapes`.
fn with_next_shapes(ty: Type, shapes: &mut dyn Iterator<Item = Shape>) -> Fact {
    match ty.as_tuple() {
        Some(members) => Fact::of(ty)
            .with_parts(members.iter().map(|&it| with_next_shapes(it, shapes)).collect()),
        None => Fact::of(ty).with_shape(shapes.next().unwrap_or(Shape::UNRANKED)),
    }
}
