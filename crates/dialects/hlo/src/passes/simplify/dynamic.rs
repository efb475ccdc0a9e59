//! Ops that take their shapes as operands, and become their static kin where those are known.

use mlir_analyzer_ir::Dense;
use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::sizes::is_run_from;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, meet, pattern};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::require;
use mlir_analyzer_upstream::names::{arith, shape};

use super::layout::merged_axes;
use crate::names::hlo;
use crate::passes::matching::{Hlo, HloVal, either, is_one_of, item, reshaped_type};

pub(super) const FOLDS: &[Pattern] = &[
    pattern!(&[hlo::GET_DIMENSION_SIZE], known_size),
    pattern!(&[hlo::SET_DIMENSION_SIZE], unchanged_size),
];

pub(super) const CANONICAL: &[Pattern] = &[
    pattern!(&[hlo::DYNAMIC_BROADCAST_IN_DIM], merge_broadcasts),
    pattern!(&[hlo::DYNAMIC_BROADCAST_IN_DIM], broadcast_to_own_shape),
    pattern!(&[hlo::DYNAMIC_BROADCAST_IN_DIM], static_broadcast),
    pattern!("merge_dynamic_reshape", &[hlo::DYNAMIC_RESHAPE], |m| m
        .set_operand(0, m.operand(0)?.parts::<2>(hlo::DYNAMIC_RESHAPE)?[0])),
    pattern!(&[hlo::DYNAMIC_RESHAPE], reshape_to_own_shape),
    pattern!(&[hlo::DYNAMIC_RESHAPE], static_reshape),
    pattern!(&[hlo::DYNAMIC_IOTA], static_iota),
    pattern!(&[hlo::DYNAMIC_IOTA], iota_as_broadcast),
    pattern!(&[hlo::DYNAMIC_GATHER], static_gather),
    pattern!(&[hlo::DYNAMIC_PAD], static_pad),
    pattern!(&[hlo::REAL_DYNAMIC_SLICE], static_slice),
    pattern!(&[hlo::REAL_DYNAMIC_SLICE], slice_of_static_size),
];

pub(super) const STATIC: &[Pattern] = &[
    pattern!(&[hlo::CUSTOM_CALL], static_custom_call),
    pattern!("static_broadcast", &[hlo::DYNAMIC_BROADCAST_IN_DIM], |m| has_constant_shape(m, 1)
        .and_then(|()| static_broadcast(m))),
    pattern!(&[hlo::DYNAMIC_CONV], static_convolution),
    pattern!(&[hlo::DYNAMIC_GATHER], static_gather),
    pattern!("static_iota", &[hlo::DYNAMIC_IOTA], |m| has_constant_shape(m, 0)
        .and_then(|()| static_iota(m))),
    pattern!(&[hlo::DYNAMIC_PAD], static_pad),
    pattern!("static_reshape", &[hlo::DYNAMIC_RESHAPE], |m| has_constant_shape(m, 1)
        .and_then(|()| static_reshape(m))),
    pattern!(&[hlo::REAL_DYNAMIC_SLICE], static_slice),
    pattern!(&[hlo::REAL_DYNAMIC_SLICE], slice_of_static_size),
];

pub(super) const SHAPES: &[Pattern] = &[pattern!("fold_shape_of", &[shape::SHAPE_OF], |m| m
    .bypass(m.operand(0)?.parts::<2>(hlo::DYNAMIC_RESHAPE)?[1]))];

fn size(m: Match<'_>) -> Matched<i64> {
    m.operand(0)?.ty().dim(m.int("dimension")? as usize).or_unrelated()
}

fn known_size(m: Match<'_>) -> Matched {
    m.fold_to_constant(m.indices(m.ty()?, [size(m)?]))
}

fn unchanged_size(m: Match<'_>) -> Matched {
    require!(m.operand(1)?.int()? == size(m)?);
    m.fold_to(m.operand(0)?)
}

fn merge_broadcasts(m: Match<'_>) -> Matched {
    let [input, shape] = m.operands()?;
    let inner = input.result_of(hlo::DYNAMIC_BROADCAST_IN_DIM)?;
    let merged = m.hlo(hlo::DYNAMIC_BROADCAST_IN_DIM, [inner.operand(0)?, shape]);
    m.becomes(merged.attr("broadcast_dimensions", m.dims(merged_axes(m, inner)?)))
}

/// Whether `value` is known to have the sizes in `shape`.
fn has_shape<'a>(value: Val<'a>, shape: Val<'a>) -> bool {
    value.parts::<2>(hlo::DYNAMIC_RESHAPE).is_ok_and(|[_, own]| own == shape)
        || shape.made_by(shape::SHAPE_OF).and_then(Match::operands).is_ok_and(|it| it == [value])
}

fn broadcast_to_own_shape(m: Match<'_>) -> Matched {
    let ([input, shape], rank) = (m.operands()?, m.result()?.rank()?);
    require!(input.rank()? == rank && is_run_from(0, &m.ints("broadcast_dimensions")?));
    let keeps_sizes = m.ints("known_nonexpanding_dimensions").is_ok_and(|it| it.len() == rank);
    require!(keeps_sizes || has_shape(input, shape));
    m.bypass(input).or_else(|_| m.replace([m.hlo(hlo::CONVERT, [input]).value(m.ty()?)]))
}

fn static_broadcast(m: Match<'_>) -> Matched {
    let ([input, shape], old) = (m.operands()?, m.ty()?);
    input.static_shape()?;
    let broadcast = m.broadcast(input, m.ints("broadcast_dimensions")?);
    if old.static_shape().is_some() {
        return m.becomes(broadcast);
    }
    let sizes = shape.sizes()?;
    require!(sizes.iter().all(|&size| size >= 0));
    let new = Type::tensor(sizes, old.element());
    require!(meet(old, new) == new);
    let broadcast = broadcast.attrs(&m.annotations()).value(new);
    let takes_any_shape =
        |user: Match<'_>| is_one_of(user.op, [hlo::RESHAPE, hlo::DYNAMIC_RESHAPE, hlo::CONVERT]);
    match m.result()?.users().all(takes_any_shape) {
        true => m.replace([broadcast]),
        false => m.hlo(hlo::CONVERT, [broadcast]).replacing(m),
    }
}

fn reshape_to_own_shape(m: Match<'_>) -> Matched {
    let [input, shape] = m.operands()?;
    let mapped = input.producer().ok().filter(|op| op.has(Trait::SameOperandsAndResultShape));
    require!(has_shape(mapped.map_or(Ok(input), |op| op.operand(0))?, shape));
    m.fold_to(input)
}

fn static_reshape(m: Match<'_>) -> Matched {
    m.result()?.static_shape()?;
    m.becomes(m.hlo(hlo::RESHAPE, [m.operand(0)?]))
}

fn static_iota(m: Match<'_>) -> Matched {
    m.result()?.static_shape()?;
    m.becomes(m.hlo(hlo::IOTA, []).copy(m, "iota_dimension"))
}

fn iota_as_broadcast(m: Match<'_>) -> Matched {
    let (shape, axis) = (m.operand(0)?, m.int("iota_dimension")?);
    require!(m.result()?.rank()? > 1);
    let line = reshaped_type(m.ty()?, &[item(m.result()?.shape()?, axis)?])?;
    let cast = match shape.element().is_index() {
        true => m.build(arith::INDEX_CAST, [shape]),
        false => m.hlo(hlo::CONVERT, [shape]),
    };
    let sizes = cast.value(shape.ty().with_element(Type::int(64)));
    let size = m.slice(sizes, &[axis], &[axis + 1], &[1]).value(sizes.ty().with_shape([1]));
    let line = m.hlo(hlo::DYNAMIC_IOTA, [size]).attr("iota_dimension", Attr::i64(0)).value(line);
    let broadcast = m.hlo(hlo::DYNAMIC_BROADCAST_IN_DIM, [line, shape]);
    m.becomes(broadcast.attr("broadcast_dimensions", m.dims([axis])))
}

fn static_gather(m: Match<'_>) -> Matched {
    let [input, indices, sizes] = m.operands()?;
    let gather = m.hlo(hlo::GATHER, [input, indices]).attrs_of(m);
    gather.attr("slice_sizes", m.dims(sizes.sizes()?)).replacing(m)
}

fn static_pad(m: Match<'_>) -> Matched {
    let [input, filler, low, high, interior] = m.operands()?;
    m.becomes(
        m.hlo(hlo::PAD, [input, filler])
            .attr("edge_padding_low", m.dims(low.sizes()?))
            .attr("edge_padding_high", m.dims(high.sizes()?))
            .attr("interior_padding", m.dims(interior.sizes()?)),
    )
}

fn static_slice(m: Match<'_>) -> Matched {
    let [input, starts, limits, steps] = m.operands()?;
    m.becomes(m.slice(input, &starts.sizes()?, &limits.sizes()?, &steps.sizes()?))
}

/// From `starts` to `starts + sizes`.
fn slice_of_static_size(m: Match<'_>) -> Matched {
    let [input, starts, limits, steps] = m.operands()?;
    require!(steps.is_all(1.0) && starts.element().is_integer());
    require!(starts.shape()? == [input.rank()? as i64]);
    let sizes = either(limits.parts(hlo::ADD)?, |base, sizes| {
        require!(base == starts);
        sizes.sizes()
    })?;
    let mut operands = vec![input];
    for axis in 0..sizes.len() as i64 {
        let start = m.slice(starts, &[axis], &[axis + 1], &[1]).value(starts.ty().with_shape([1]));
        operands.push(m.with_shape(start, &[])?);
    }
    m.becomes(m.hlo(hlo::DYNAMIC_SLICE, operands).attr("slice_sizes", m.dims(sizes)))
}

/// Whether the result's shape is static, and a constant operand spells it.
fn has_constant_shape(m: Match<'_>, operand: usize) -> Matched {
    require!(m.operand(operand)?.sizes()? == m.result()?.static_shape()?);
    Ok(())
}

fn static_convolution(m: Match<'_>) -> Matched {
    let [input, kernel, padding] = m.operands()?;
    let padding = Dense::from_ints(padding.ty().with_element(Type::int(64)), padding.ints()?);
    m.hlo(hlo::CONVOLUTION, [input, kernel]).attrs_of(m).attr("padding", padding).replacing(m)
}

/// Drops the operands that spell what the results' types say.
fn static_custom_call(m: Match<'_>) -> Matched {
    const SHAPES: &str = "indices_of_shape_operands";
    let (listed, results) = (m.ints(SHAPES)?, m.all_results());
    require!(listed.len() == results.len());
    for (&operand, result) in listed.iter().zip(&results) {
        require!(m.operand(operand as usize)?.sizes()? == result.static_shape()?);
    }
    let is_kept = |at: usize| !listed.contains(&(at as i64));
    let count = m.all_operands().len();
    require!(
        m.op.attr("output_operand_aliases").is_none()
            || (0..count).map(is_kept).is_sorted_by(|a, b| a >= b),
        "dropping the shapes would move an aliased operand"
    );
    let operands =
        m.all_operands().into_iter().enumerate().filter(|it| is_kept(it.0)).map(|it| it.1);
    let mut call = m.rebuild(operands).without(SHAPES);
    if let Some(layouts) = m.op.attr("operand_layouts").and_then(Attr::as_array) {
        let kept = layouts.iter().enumerate().filter(|it| is_kept(it.0));
        call = call.attr("operand_layouts", Attr::array(kept.map(|it| it.1.clone())));
    }
    m.replace(call.values(results.iter().map(|it| it.ty())))
}
