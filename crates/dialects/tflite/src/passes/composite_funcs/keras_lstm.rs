//! A Keras LSTM layer. It takes the input, two states, two kernels and a bias, and gives the last
//! output, all outputs, the two last states and a tag for the device.

use mlir_analyzer_analysis::shapes::is_entry_point;
use mlir_analyzer_ir::{Attr, Body, DYNAMIC, Dense, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Val};
use mlir_analyzer_tensor::require;
use mlir_analyzer_tf::names::tf;
use rustc_hash::FxHashSet;

use super::{Function, Lstm};
use crate::names::tfl;
use crate::passes::builders::Tfl;

/// The functions of which some call uses a result that the fused op does not give.
pub(super) fn callees_with_used_states(body: &Body) -> FxHashSet<String> {
    let mut callees = FxHashSet::default();
    for op in body.walk().filter(|op| op.results().skip(2).any(|result| !result.is_unused())) {
        for (_, attr) in op.attrs().iter() {
            attr.walk(&mut |it| callees.extend(it.as_symbol().map(str::to_owned)));
        }
    }
    callees
}

pub(super) fn fuse(function: Function<'_>, with_used_states: &FxHashSet<String>) -> Matched {
    let m = function.m;
    let api = m.text("tf.api_implements")?;
    let is_diagonal = api.starts_with("indy_lstm_");
    require!(is_diagonal || api.starts_with("lstm_"));
    require!(function.results.len() == 5 && function.inputs.len() >= 6, "it is not a Keras LSTM");
    require!(function.inputs.len() == 6, "TFLite's LSTM takes no mask");
    require!(
        !m.op.symbol_name().is_some_and(|name| with_used_states.contains(name)),
        "a caller uses the last states, which TFLite's LSTM does not give"
    );
    check_shapes(function, is_diagonal)?;
    let is_time_major = m.op.attr("tf.time_major").and_then(Attr::as_bool);
    let time_axis = i64::from(!is_time_major.because("it has no `tf.time_major`")?);
    let module = m.parent().map(|it| it.op.attrs().clone()).unwrap_or_default();
    if is_entry_point(m.op.attrs(), &module) {
        m.inexact("if a caller outside the module uses the last states, which become zeros");
    }
    function.replace_body(|arguments| {
        let outputs = sequence(function, arguments, is_diagonal, time_axis)?;
        let last = last_output(m, outputs, time_axis)?;
        let mut results = vec![function.as_result(last, 0)?, function.as_result(outputs, 1)?];
        results.extend(function.results.iter().skip(2).map(|&ty| placeholder(m, ty)));
        Ok(results)
    })
}

fn check_shapes(function: Function<'_>, is_diagonal: bool) -> Matched {
    let [input, output, cell, kernel, recurrent, bias] = *function.inputs else {
        return None.or_unrelated();
    };
    let check =
        |holds, why| function.check(holds, &format!("we cannot fuse this lstm func because {why}"));
    let are_static = |types: &[Type]| types.iter().all(|ty| ty.static_shape().is_some());
    check(
        function.inputs.iter().all(|ty| ty.rank().is_some()),
        "all the inputs have not ranked tensor type",
    )?;
    check(
        are_static(&[output, cell]),
        "the batch size is not fixed, please consider setting fixed batch size",
    )?;
    check(are_static(&[kernel, recurrent, bias]), "the weight & bias are not fixed")?;
    let shapes = [output, kernel, recurrent, bias].map(|ty| ty.shape().unwrap_or_default());
    let fit = matches!(shapes, [&[_, units], &[_, gates], &[rows, columns], &[biases]]
        if units.checked_mul(4) == Some(gates)
            && [rows, columns, biases] == [units, if is_diagonal { 4 } else { gates }, gates]);
    check(fit && input.rank() == Some(3), "the shapes of its inputs are not those of one layer")
}

fn tf_constant(m: Match<'_>, value: Dense) -> Val<'_> {
    m.constant(tf::CONST, value)
}

/// The four equal parts of the first axis.
fn gates<'a>(m: Match<'a>, stacked: Val<'a>) -> Matched<[Val<'a>; 4]> {
    let mut shape = stacked.static_shape()?.to_vec();
    let size = shape.first_mut().or_unrelated()?;
    *size /= 4;
    let sizes = tf_constant(m, m.index_list(32, [*size; 4]));
    let split =
        m.build(tf::SPLIT_V, [stacked, sizes, tf_constant(m, Dense::scalar(Type::int(32), 0.0))]);
    split.values([stacked.ty().with_shape(shape); 4]).try_into().ok().or_unrelated()
}

fn sequence<'a>(
    function: Function<'a>,
    arguments: &[Val<'a>],
    is_diagonal: bool,
    time_axis: i64,
) -> Matched<Val<'a>> {
    let m = function.m;
    let [mut input, output, cell, kernel, recurrent, bias] = *arguments else {
        return None.or_unrelated();
    };
    if m.flag("tf.go_backwards") {
        input = m.build(tf::REVERSE_V2, [input, m.i32s([time_axis])]).value(input.ty());
    }
    let [kernel, recurrent] = [kernel, recurrent].map(|it| function.transposed(it));
    let (weights, mut recurrent_weights) = (gates(m, kernel)?, gates(m, recurrent)?);
    if is_diagonal {
        let flat = |row| m.build(tf::RESHAPE, [row, tf_constant(m, Dense::list(32, [-1]))]);
        recurrent_weights = recurrent_weights.map(|row| flat(row).inferred());
    }
    let (biases, none) = (gates(m, bias)?, m.no_value());
    let (projection, states, layer_norms) = ([none; 2], [output, cell], [none; 4]);
    let mut shape = input.shape()?.to_vec();
    *shape.last_mut().or_unrelated()? = output.ty().dim(1).or_unrelated()?;
    Ok(Lstm { input, weights, recurrent_weights, biases, projection, states, layer_norms, none }
        .build(m, tfl::UNIDIRECTIONAL_SEQUENCE_LSTM, m.has_fast_math())
        .attr("time_major", Attr::bool(time_axis == 0))
        .attr("diagonal_recurrent_tensors", Attr::bool(is_diagonal))
        .value(input.ty().with_shape(shape)))
}

fn last_output<'a>(m: Match<'a>, outputs: Val<'a>, time_axis: i64) -> Matched<Val<'a>> {
    let starts = m.i32s((0..3).map(|axis| -i64::from(axis == time_axis)));
    let (time, others) = (1 << time_axis, 0b111 ^ 1 << time_axis);
    let mut shape = outputs.shape()?.to_vec();
    shape.remove(time_axis as usize);
    Ok(m.build(tf::STRIDED_SLICE, [outputs, starts, m.i32s([0; 3]), m.i32s([1; 3])])
        .attr("begin_mask", Attr::i64(others))
        .attr("end_mask", Attr::i64(others))
        .attr("ellipsis_mask", Attr::i64(0))
        .attr("new_axis_mask", Attr::i64(0))
        .attr("shrink_axis_mask", Attr::i64(time))
        .value(outputs.ty().with_shape(shape)))
}

/// What stands for a result that no caller uses. Upstream writes one number whatever the shape.
fn placeholder(m: Match<'_>, ty: Type) -> Val<'_> {
    let sizes = ty.shape().filter(|_| !m.has_fast_math()).unwrap_or(&[1]);
    let sizes: Vec<_> = sizes.iter().map(|&size| if size == DYNAMIC { 1 } else { size }).collect();
    m.build(tf::CONST, []).attr("value", Dense::splat(ty.with_shape(sizes), 0.0)).value(ty)
}
