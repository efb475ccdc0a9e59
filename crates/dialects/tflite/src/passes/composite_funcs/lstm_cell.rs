//! One step of Lingvo's LSTM. It takes the input, the weights of both the input and the last output,
//! a bias, a projection, and the scales of a layer normalization.

use mlir_analyzer_ir::{Dense, RegionId, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Val};
use mlir_analyzer_tf::names::tf;

use super::{Function, Lstm};
use crate::names::tfl;
use crate::passes::builders::Tfl;

pub(super) fn fuse(function: Function<'_>, is_normalized: bool) -> Matched {
    let sizes = Sizes::of(function, is_normalized).ok_or_else(|| {
        function.refusal("the signature is not that of an LSTM cell with weights of static shape")
    })?;
    function.replace_body(|arguments| {
        let output = cell(function, arguments, sizes, is_normalized)?;
        Ok(vec![function.as_result(output, 0)?])
    })
}

#[derive(Clone, Copy)]
struct Sizes {
    batch: i64,
    inputs: i64,
    cells: i64,
    outputs: i64,
    is_projected: bool,
}

impl Sizes {
    fn of(function: Function<'_>, is_normalized: bool) -> Option<Sizes> {
        let [input, weights, bias, projection, ref rest @ ..] = *function.inputs else {
            return None;
        };
        let (&[batch, _], &[rows, columns]) = (input.shape()?, weights.static_shape()?) else {
            return None;
        };
        let (cells, is_projected) = (columns / 4, projection.rank() == Some(2));
        let outputs = if is_projected { projection.dim(1)? } else { cells };
        let is_list = |ty: &Type| ty.rank() == Some(1) && ty.static_shape().is_some();
        let fits = function.results.len() == 1
            && columns % 4 == 0
            && outputs <= rows
            && is_list(&bias)
            && (!is_projected || projection.dim(0) == Some(cells))
            && (!is_normalized || rest.first().is_some_and(is_list));
        fits.then_some(Sizes { batch, inputs: rows - outputs, cells, outputs, is_projected })
    }
}

fn zeros<'a>(m: Match<'a>, shape: &[i64], element: Type) -> Val<'a> {
    m.tfl_constant(Dense::splat(Type::tensor(shape, element), 0.0))
}

/// A box of `value`. Upstream takes zeros if `value` is too short to have it.
fn part<'a>(m: Match<'a>, value: Val<'a>, starts: &[i64], sizes: &[i64]) -> Val<'a> {
    let mut axes = itertools::izip!(value.shape().unwrap_or_default(), starts, sizes);
    if axes.any(|(whole, start, size)| start + size > *whole) {
        m.inexact("since a gate for which the bias or the scales are too short gets zeros");
        return zeros(m, sizes, value.element());
    }
    let [starts_value, sizes_value] =
        [starts, sizes].map(|it| m.tfl_constant(Dense::list(64, it.to_vec())));
    m.build(tf::SLICE, [value, starts_value, sizes_value]).value(value.ty().with_shape(sizes))
}

fn cell<'a>(
    function: Function<'a>,
    arguments: &[Val<'a>],
    Sizes { batch, inputs, cells, outputs, is_projected }: Sizes,
    is_normalized: bool,
) -> Matched<Val<'a>> {
    let m = function.m;
    let [input, matrix, bias, projection, ref rest @ ..] = *arguments else {
        return None.or_unrelated();
    };
    let matrix = function.transposed(matrix);
    let projection = is_projected.then(|| function.transposed(projection));
    let (none, element) = (m.no_value(), input.element());
    let gates = |part_at: &dyn Fn(i64) -> Val<'a>| {
        let [cell, input, forget, output] = [0, 1, 2, 3].map(|gate| part_at(gate * cells));
        [input, forget, cell, output]
    };
    let weights = gates(&|row| part(m, matrix, &[row, 0], &[cells, inputs]));
    let recurrent_weights = gates(&|row| part(m, matrix, &[row, inputs], &[cells, outputs]));
    let biases = gates(&|start| part(m, bias, &[start], &[cells]));
    let projection = projection.map_or([none; 2], |it| {
        [part(m, it, &[0, 0], &[outputs, cells]), zeros(m, &[outputs], element)]
    });
    let states = [outputs, cells].map(|size| zeros(m, &[batch.max(1), size], element));
    let layer_norms = match rest.first().filter(|_| is_normalized) {
        Some(&scales) => gates(&|start| part(m, scales, &[start], &[cells])),
        None => [none; 4],
    };
    Ok(Lstm { input, weights, recurrent_weights, biases, projection, states, layer_norms, none }
        .build(m, tfl::LSTM, true)
        .attr("kernel_type", m.parse_attr("#tfl<lstm_kernel_type_attr FULL>")?)
        .region(empty_region(m)?)
        .value(Type::tensor([batch, outputs], element)))
}

fn empty_region(m: Match<'_>) -> Matched<RegionId> {
    let region = m.region(&[], |_| Ok(()))?;
    m.then(move |rewriter| {
        if let Some(block) = rewriter.body.region(region).entry().map(|block| block.id()) {
            rewriter.body.detach_block(block);
        }
    });
    Ok(region)
}
