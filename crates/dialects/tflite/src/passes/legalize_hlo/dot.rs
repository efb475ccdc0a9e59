//! A general product is a batch of matrix products, once its axes are sorted and merged.

use itertools::Itertools;
use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::numbers::dot_dims;
use mlir_analyzer_hlo::passes::matching::{Hlo, other_axes, pick, reshaped_type};
use mlir_analyzer_ir::{Attr, DYNAMIC, Dense, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern, sizes};
use mlir_analyzer_tensor::DotDims;

use super::movement::concatenation;
use crate::names::tfl;

pub(super) const RULES: &[Pattern] = &[
    pattern!("legalize_dot_general", &[hlo::DOT_GENERAL], |m| product(
        m,
        dot_dims(m.attr("dot_dimension_numbers")?).or_unrelated()?
    )),
    pattern!("legalize_dot", &[hlo::DOT], |m| product(m, plain_dims(m.operand(0)?.rank()?))),
];

fn plain_dims(left_rank: usize) -> DotDims {
    DotDims {
        lhs_batch: Vec::new(),
        rhs_batch: Vec::new(),
        lhs_contracting: vec![left_rank as i64 - 1],
        rhs_contracting: vec![0],
    }
}

/// The product of sizes that may be dynamic.
pub(super) fn merged_size(sizes: &[i64]) -> Matched<i64> {
    if sizes.contains(&DYNAMIC) {
        return Ok(DYNAMIC);
    }
    sizes::product(sizes).because("the tensor is too large")
}

/// An operand, with its axes by their roles.
struct Side<'a> {
    value: Val<'a>,
    batch: Vec<i64>,
    kept: Vec<i64>,
    summed: Vec<i64>,
    is_left: bool,
}

impl<'a> Side<'a> {
    fn new(value: Val<'a>, batch: Vec<i64>, summed: Vec<i64>, is_left: bool) -> Matched<Side<'a>> {
        let kept = other_axes(value.rank()?, &[&*batch, &*summed].concat());
        Ok(Side { value, batch, kept, summed, is_left })
    }

    fn rows_and_columns<T>(&self, kept: T, summed: T) -> [T; 2] {
        if self.is_left { [kept, summed] } else { [summed, kept] }
    }

    fn sorted(&self, m: Match<'a>) -> Matched<Val<'a>> {
        let [rows, columns] = self.rows_and_columns(&*self.kept, &*self.summed);
        m.permuted(self.value, &[&*self.batch, rows, columns].concat())
    }

    fn matrices(&self, m: Match<'a>, sorted: Val<'a>) -> Matched<Val<'a>> {
        let sizes = |axes| pick(self.value.shape()?, axes);
        let (kept, summed) =
            (merged_size(&sizes(&self.kept)?)?, merged_size(&sizes(&self.summed)?)?);
        let shape = [sizes(&self.batch)?, self.rows_and_columns(kept, summed).to_vec()].concat();
        if self.value.static_shape().is_ok() {
            return m.with_shape(sorted, &shape);
        }
        let ty = reshaped_type(sorted.ty(), &shape)?;
        Ok(m.hlo(hlo::DYNAMIC_RESHAPE, [sorted, self.matrix_shape(m)?]).value(ty))
    }

    /// Computes the shape of the matrices when the model runs.
    fn matrix_shape(&self, m: Match<'a>) -> Matched<Val<'a>> {
        let (shape, rank) = (shape_of(m, self.value)?, self.value.rank()? as i64);
        // A size in segment -1 is left out of the product.
        let segments = [&self.kept, &self.summed].map(|axes| {
            constant(m, Dense::list(32, (0..rank).map(|axis| i64::from(axes.contains(&axis)) - 1)))
        });
        let one = constant(m, Dense::scalar(Type::int(32), 1.0));
        let [kept, summed] = segments
            .map(|it| m.build(tfl::UNSORTED_SEGMENT_PROD, [shape, it, one]).value(list_type(1)));
        let batch = pick(self.value.shape()?, &self.batch)?;
        let batch = match batch.contains(&DYNAMIC) {
            true => Some(gathered(m, shape, &self.batch)),
            false => (!batch.is_empty()).then(|| constant(m, m.index_list(32, batch))),
        };
        let pieces = batch.into_iter().chain(self.rows_and_columns(kept, summed)).collect();
        Ok(concatenation(m, pieces, 0)?.value(list_type(self.batch.len() + 2)))
    }
}

fn list_type(count: usize) -> Type {
    Type::tensor([count as i64], Type::int(32))
}

fn constant(m: Match<'_>, value: Dense) -> Val<'_> {
    m.constant(tfl::PSEUDO_CONST, value)
}

fn shape_of<'a>(m: Match<'a>, value: Val<'a>) -> Matched<Val<'a>> {
    Ok(m.build(tfl::SHAPE, [value]).value(list_type(value.rank()?)))
}

fn gathered<'a>(m: Match<'a>, shape: Val<'a>, axes: &[i64]) -> Val<'a> {
    m.build(tfl::GATHER, [shape, constant(m, Dense::list(64, axes.to_vec()))])
        .attr("axis", Attr::i32(0))
        .attr("batch_dims", Attr::i32(0))
        .value(list_type(axes.len()))
}

fn product(m: Match<'_>, dims: DotDims) -> Matched {
    let [left, right] = m.operands()?;
    let pairs = dims.lhs_contracting.into_iter().zip(dims.rhs_contracting);
    let (left_summed, right_summed) = pairs.sorted().unzip();
    let left = Side::new(left, dims.lhs_batch, left_summed, true)?;
    let right = Side::new(right, dims.rhs_batch, right_summed, false)?;
    let sorted = [left.sorted(m)?, right.sorted(m)?];
    let matrices = [left.matrices(m, sorted[0])?, right.matrices(m, sorted[1])?];

    let mut shape = matrices[0].shape()?.to_vec();
    *shape.last_mut().or_unrelated()? = *matrices[1].shape()?.last().or_unrelated()?;
    let flags = ["adj_x", "adj_y", "asymmetric_quantize_inputs"].into_iter();
    let product = m.build(tfl::BATCH_MATMUL, matrices);
    let product = flags.fold(product, |op, flag| op.attr(flag, Attr::bool(false)));
    let product = product.value(reshaped_type(m.ty()?, &shape)?);
    if let Ok(shape) = m.result()?.static_shape() {
        return m.fold_to(m.with_shape(product, shape)?);
    }
    let shapes = [shape_of(m, left.value)?, shape_of(m, right.value)?];
    let leading = gathered(m, shapes[0], &[left.batch, left.kept].concat());
    let pieces = vec![leading, gathered(m, shapes[1], &right.kept)];
    let shape = concatenation(m, pieces, 0)?.value(list_type(m.result()?.rank()?));
    m.hlo(hlo::DYNAMIC_RESHAPE, [product, shape]).replacing(m)
}
