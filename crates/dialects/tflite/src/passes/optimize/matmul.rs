//! The reshapes and transposes around a `tfl.batch_matmul` go into it.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_rewrite::sizes::{is_run_from, product};
use mlir_analyzer_rewrite::{Building, Match, Matched, Miss, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::reading::{Read, outer, permutation, pseudo_const};
use crate::names::tfl;
use crate::passes::builders::Tfl;

pub(super) const RESHAPES: &[Pattern] = &[
    pattern!(&[tfl::RESHAPE], flattened_batch),
    pattern!(&[tfl::RESHAPE], flattened_depth),
    pattern!(&[tfl::RESHAPE], dropped_batch),
];

pub(super) const TRANSPOSES: &[Pattern] = &[
    pattern!(&[tfl::BATCH_MATMUL], transposed_left),
    pattern!(&[tfl::BATCH_MATMUL], transposed_right),
    pattern!(&[tfl::BATCH_MATMUL], constant_column),
    pattern!(&[tfl::TRANSPOSE], transposed_result),
];

pub(super) const LATE: &[Pattern] =
    &[pattern!(&[tfl::TRANSPOSE], mirrored), pattern!(&[tfl::BATCH_MATMUL], flattened_right)];

/// The highest rank that the kernel takes.
const MOST_RANK: usize = 5;

/// Starts a product like `old`, of operands that are each transposed or not.
fn multiply<'a>(
    m: Match<'a>,
    old: Match<'a>,
    x: (Val<'a>, bool),
    y: (Val<'a>, bool),
) -> Building<'a> {
    let product = m.build(tfl::BATCH_MATMUL, [x.0, y.0]).attrs_of(old);
    product.attr("adj_x", Attr::bool(x.1)).attr("adj_y", Attr::bool(y.1))
}

/// `reshape(batch_matmul(reshape(input), right))`, with static shapes.
struct Sandwich<'a> {
    m: Match<'a>,
    product: Match<'a>,
    input: Val<'a>,
    /// The shapes of the input, of the two operands of the product, and of the last result.
    shapes: [&'static [i64]; 4],
}

impl<'a> Sandwich<'a> {
    fn at(m: Match<'a>) -> Matched<Sandwich<'a>> {
        let product = m.result()?.reshaped()?.made_by(tfl::BATCH_MATMUL)?;
        let [left, right] = product.operands()?;
        let input = left.reshaped()?;
        require!(!product.flag("adj_x"));
        let shapes = [
            input.static_shape()?,
            left.static_shape()?,
            right.shape()?,
            m.result()?.static_shape()?,
        ];
        Ok(Sandwich { m, product, input, shapes })
    }

    fn multiply(&self, left: Val<'a>) -> Matched<Building<'a>> {
        let operands = [left, self.product.operand(1)?];
        Ok(self.m.build(tfl::BATCH_MATMUL, operands).attrs_of(self.product))
    }
}

/// The batch is flattened into the rows, and restored afterwards.
fn flattened_batch(m: Match<'_>) -> Matched {
    let sandwich = Sandwich::at(m)?;
    let [input, left, right, result] = sandwich.shapes;
    require!(matches!((left, right, input), ([_, _], [_, _], _) | ([1, _, _], [1, _, _], [1, ..])));
    require!((left.len()..=MOST_RANK).contains(&input.len()) && input.last() == left.last());
    require!(outer(input) == outer(result));
    sandwich.multiply(sandwich.input)?.replacing(m)
}

/// Several axes are contracted, and a batch of 1 is dropped and restored.
fn flattened_depth(m: Match<'_>) -> Matched {
    let sandwich = Sandwich::at(m)?;
    let [&[1, rows, _, _, ..], &[left_rows, depth], [_, _], &[1, result_rows, _]] = sandwich.shapes
    else {
        return Err(Miss::Unrelated);
    };
    require!(rows == left_rows && rows == result_rows);
    sandwich.multiply(m.reshape(sandwich.input, &[1, rows, depth]))?.replacing(m)
}

/// A batch of 1 is dropped, and the columns of the result are split.
fn dropped_batch(m: Match<'_>) -> Matched {
    let sandwich = Sandwich::at(m)?;
    let [[1, matrix @ ..], left @ &[rows, _], [_, _], [_, _, split @ ..]] = sandwich.shapes else {
        return Err(Miss::Unrelated);
    };
    let flat = sandwich.product.result()?;
    let columns = flat.last_size()?;
    require!(matrix == left && product(split) == Some(columns));
    let product =
        sandwich.multiply(sandwich.input)?.value(flat.ty().with_shape([1, rows, columns]));
    m.rebuild([product, m.tfl_constant(m.operand(1)?.constant()?.clone())]).replacing(m)
}

/// The matrices whose transposes `value` holds.
fn matrices_of(value: Val<'_>) -> Matched<Val<'_>> {
    let (input, order) = value.transposed()?;
    let (batch, last) = order.split_last_chunk::<2>().or_unrelated()?;
    require!(is_run_from(0, batch) && last[0] > last[1]);
    Ok(input)
}

fn transposed_left(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    require!(!m.flag("adj_x"));
    multiply(m, m, (matrices_of(left)?, true), (right, m.flag("adj_y"))).replacing(m)
}

fn transposed_right(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    let weights = matrices_of(right)?;
    require!(!m.flag("adj_y"));
    let is_matrix = weights.static_shape().is_ok_and(|shape| shape.len() == 2);
    if is_matrix && !m.flag("adj_x") && !left.element().is_integer() {
        let layer = m.fully_connected([left, weights, m.no_value()], true);
        return layer.copy(m, "asymmetric_quantize_inputs").replacing(m);
    }
    require!(right.has_one_use());
    multiply(m, m, (left, m.flag("adj_x")), (weights, true)).replacing(m)
}

/// `(a bᵀ)ᵀ` is `b aᵀ`.
fn transposed_result(m: Match<'_>) -> Matched {
    let product = matrices_of(m.result()?)?.sole()?.made_by(tfl::BATCH_MATMUL)?;
    let [left, right] = product.operands()?;
    require!(!product.flag("adj_x") && product.flag("adj_y") && left.element() == right.element());
    multiply(m, product, (right, false), (left, true)).replacing(m)
}

/// The kernels want their constant on the right.
fn constant_column(m: Match<'_>) -> Matched {
    let [column, row] = m.operands()?;
    require!(matches!(column.literal()?.shape()?, [_, 1]) && row.rank()? == 2);
    require!(!m.flag("adj_x") && !m.flag("adj_y") && column.element() == row.element());
    let swapped = multiply(m, m, (row, true), (column, true)).inferred_as(m.ty()?.element());
    m.build(tfl::TRANSPOSE, [swapped, m.i32s([1, 0])]).replacing(m)
}

/// A reshape whose sizes are a `tfl.pseudo_const`.
fn reshape<'a>(m: Match<'a>, input: Val<'a>, sizes: &[i64]) -> Val<'a> {
    let shape = pseudo_const(m, m.index_list(32, sizes.iter().copied()));
    m.build(tfl::RESHAPE, [input, shape]).value(input.ty().with_shape(sizes))
}

/// `(w xᵀ)ᵀ`, where `x` has a batch of 1 that is dropped and restored, is `x wᵀ`.
fn mirrored(m: Match<'_>) -> Matched {
    let [unflattened, order] = m.operands()?;
    let old = unflattened.input_of(tfl::RESHAPE)?.made_by(tfl::BATCH_MATMUL)?;
    let [weights, flat] = old.operands()?;
    let [input, inner] = flat.input_of(tfl::RESHAPE)?.parts(tfl::TRANSPOSE)?;
    let (&[1, rows, _, ..], &[depth, columns], &[_, 1, result_rows]) =
        (input.static_shape()?, flat.static_shape()?, unflattened.static_shape()?)
    else {
        return Err(Miss::Unrelated);
    };
    let inner = permutation(inner)?;
    require!(inner.strip_suffix(&[0, 1]).is_some_and(|rest| is_run_from(2, rest)));
    require!(order.ints()? == [1, 2, 0] && rows == columns && rows == result_rows);
    require!(!old.flag("adj_y") && weights.rank()? == 2 && weights.element() == input.element());
    let input = reshape(m, input, &[1, rows, depth]);
    multiply(m, old, (input, false), (weights, !old.flag("adj_x"))).replacing(m)
}

/// A right operand whose first axis is moved last before the other two are merged.
fn flattened_right(m: Match<'_>) -> Matched {
    let [left, right] = m.operands()?;
    let [input, order] = right.input_of(tfl::RESHAPE)?.parts(tfl::TRANSPOSE)?;
    let (&[first, _, _], &[depth, columns]) = (input.static_shape()?, right.static_shape()?) else {
        return Err(Miss::Unrelated);
    };
    require!(order.ints()? == [1, 2, 0] && first == columns && input.element() == right.element());
    let right = reshape(m, input, &[columns, depth]);
    multiply(m, m, (left, m.flag("adj_x")), (right, !m.flag("adj_y"))).replacing(m)
}
