//! The simpler spellings of TFLite's ops.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::passes::regions::{Loop, inline_region, truth};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_semantics::types::is_resource;
use mlir_analyzer_tensor::require;
use mlir_analyzer_upstream::names::arith;

use crate::names::tfl;

pub(super) const CANONICAL: &[Pattern] = &[
    pattern!(&[tfl::PSEUDO_CONST], plain_constant),
    pattern!(&[tfl::RESHAPE], reshape_of_reshape),
    pattern!(&[tfl::PACK], pack_of_unpack),
    pattern!(&[tfl::PACK], pack_of_one),
    pattern!(&[tfl::BROADCAST_TO], broadcast_that_adds_nothing),
    pattern!(&[tfl::SLICE], narrow_bounds),
    pattern!(&[tfl::TRANSPOSE], transpose_of_high_rank),
    pattern!("drop_zero_bias", &[tfl::FULLY_CONNECTED], |m| without_zero_bias(m, 2)),
    pattern!("drop_zero_bias", &[tfl::LSTM], |m| without_zero_bias(m, PROJECTION_BIAS)),
    pattern!("taken_branch", &[tfl::IF], |m| inline_region(
        m,
        usize::from(!truth(m.operand(0)?)?),
        &[]
    )),
    pattern!("simplify_loop", &[tfl::WHILE], |m| {
        Loop { may_capture: is_no_resource, look_through: |value| value }.simplify(m)
    }),
];

const PROJECTION_BIAS: usize = 17;
const MOST_TRANSPOSED_AXES: usize = 6;

/// A resource that a loop carries keeps the ops on it in order.
fn is_no_resource(value: Val<'_>) -> bool {
    !is_resource(value.ty())
}

fn plain_constant(m: Match<'_>) -> Matched {
    let value = m.attr("value")?;
    require!(m.constant_op("tfl", value, m.ty()?) == arith::CONSTANT);
    m.fold_to_constant(value.clone())
}

fn list<'a>(m: Match<'a>, values: impl IntoIterator<Item = i64>) -> Val<'a> {
    m.constant(arith::CONSTANT, m.index_list(32, values))
}

fn reshape<'a>(m: Match<'a>, input: Val<'a>, ty: Type) -> Matched<Val<'a>> {
    let sizes = ty.static_shape().or_unrelated()?;
    Ok(m.build(tfl::RESHAPE, [input, list(m, sizes.to_vec())]).value(ty))
}

fn reshape_of_reshape(m: Match<'_>) -> Matched {
    let [reshaped, shape] = m.operands()?;
    m.build(tfl::RESHAPE, [reshaped.made_by(tfl::RESHAPE)?.operand(0)?, shape]).replacing(m)
}

fn pack_of_unpack(m: Match<'_>) -> Matched {
    let unpack = m.operand(0)?.made_by(tfl::UNPACK)?;
    require!(m.op.operand_ids() == unpack.op.result_ids() && m.int("axis")? == unpack.int("axis")?);
    m.fold_to(unpack.operand(0)?)
}

fn pack_of_one(m: Match<'_>) -> Matched {
    let [input] = m.operands()?;
    input.static_shape()?;
    m.replace([reshape(m, input, m.ty()?)?])
}

fn broadcast_that_adds_nothing(m: Match<'_>) -> Matched {
    let [input, mut shape] = m.operands()?;
    let count = input.ty().element_count().or_unrelated()?;
    require!(m.ty()?.element_count() == Some(count));
    if !shape.element().is_int(32) {
        require!(m.result()?.static_shape()?.iter().all(|&size| size <= i32::MAX.into()));
        shape = m.build(tfl::CAST, [shape]).value(shape.ty().with_element(Type::int(32)));
    }
    m.build(tfl::RESHAPE, [input, shape]).replacing(m)
}

/// Delegates take only bounds of 32 bits.
fn narrow_bounds(m: Match<'_>) -> Matched {
    for (index, bound) in m.all_operands().into_iter().enumerate().skip(1) {
        let is_wide_list = bound.element().is_int(64) && bound.ty().rank() == Some(1);
        let fits = |values: &Vec<i64>| values.iter().all(|&value| i32::try_from(value).is_ok());
        if is_wide_list && let Some(values) = bound.ints().ok().filter(fits) {
            m.set_operand(index, list(m, values))?;
        }
    }
    Ok(())
}

/// The kernel takes six dimensions at most, so those of size 1 are reshaped away around it.
fn transpose_of_high_rank(m: Match<'_>) -> Matched {
    let [input, permutation] = m.operands()?;
    let (sizes, permutation) = (input.static_shape()?, permutation.ints()?);
    let kept: Vec<i64> = (0..).zip(sizes).filter(|(_, size)| **size != 1).map(|it| it.0).collect();
    require!(sizes.len() > MOST_TRANSPOSED_AXES && kept.len() <= MOST_TRANSPOSED_AXES);
    require!(permutation.iter().all(|&axis| axis >= 0));
    require!(
        input.element().as_dialect().is_none_or(|quantized| quantized.param("axis").is_none())
    );
    let order: Vec<_> =
        permutation.iter().filter_map(|axis| kept.iter().position(|it| it == axis)).collect();
    let narrow: Vec<_> = kept.iter().map(|&axis| sizes[axis as usize]).collect();
    let squeezed = reshape(m, input, input.ty().with_shape(&*narrow))?;
    let ty = input.ty().with_shape(order.iter().map(|&axis| narrow[axis]).collect::<Vec<_>>());
    let order = list(m, order.iter().map(|&axis| axis as i64));
    m.replace([reshape(m, m.build(tfl::TRANSPOSE, [squeezed, order]).value(ty), m.ty()?)?])
}

fn without_zero_bias(m: Match<'_>, index: usize) -> Matched {
    let bias = m.operand(index)?;
    require!(bias.element().is_float() && bias.is_splat_of(0.0));
    m.set_operand(index, m.constant(tfl::NO_VALUE, Attr::unit()))
}
