//! What each op on a list is on the tensor of its rows.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, DYNAMIC, Type};
use mlir_analyzer_rewrite::sizes::is_run_from;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Val};
use mlir_analyzer_tf::names::tf;
use mlir_analyzer_tf::passes::TfBuilders;
use mlir_analyzer_tf::passes::conventions::fitted;

use super::web::{is_on_array, list_operand};
use crate::passes::control_flow::cast_all;

/// `ty` is that of the tensor, which the list's values have already.
pub(super) fn rewrite(m: Match<'_>, ty: Type) -> Matched {
    let rows = Rows { m, ty };
    let list = || list_operand(m.op).map(|it| m.val(it.id())).or_unrelated();
    let results = match m.name() {
        tf::TENSOR_ARRAY_V3 => {
            return m.replace_uses(m.results::<2>()?[1], fitted(m, rows.zeros(m.operand(0)?)?, ty));
        }
        tf::TENSOR_LIST_RESERVE => vec![rows.zeros(m.operand(1)?)?],
        tf::EMPTY_TENSOR_LIST => vec![rows.zeros(m.int_scalar(32, 0))?],
        tf::TENSOR_LIST_FROM_TENSOR | tf::TENSOR_LIST_STACK => vec![m.operand(0)?],
        tf::TENSOR_LIST_GET_ITEM | tf::TENSOR_ARRAY_READ_V3 => {
            vec![rows.pick(list()?, m.operand(1)?)]
        }
        tf::TENSOR_LIST_GATHER | tf::TENSOR_ARRAY_GATHER_V3 => match rows.are_all(m.operand(1)?) {
            true => vec![list()?],
            false => vec![rows.pick(list()?, m.operand(1)?)],
        },
        tf::TENSOR_LIST_LENGTH | tf::TENSOR_ARRAY_SIZE_V3 => vec![rows.length(list()?)],
        tf::TENSOR_LIST_ELEMENT_SHAPE => {
            vec![m.cast(m.int_list(32, rows.item()?.to_vec()), m.ty()?.element())]
        }
        tf::TENSOR_LIST_SET_ITEM | tf::TENSOR_ARRAY_WRITE_V3 => {
            let (index, mut list) = (m.operand(1)?, list()?);
            if ty.dim(0).is_none() && (is_on_array(m.op) || m.flag("resize_if_index_out_of_bounds"))
            {
                list = rows.at_least(list, m.add(index, m.int_scalar(32, 1)))?;
            }
            let corner = rows.sizes(index, &vec![0; rows.item()?.len()]);
            vec![
                m.build(tf::XLA_DYNAMIC_UPDATE_SLICE, [list, rows.one(m.operand(2)?)?, corner])
                    .value(ty),
            ]
        }
        tf::TENSOR_LIST_PUSH_BACK => {
            vec![m.concat([list()?, rows.one(m.operand(1)?)?], m.int_scalar(32, 0))]
        }
        tf::TENSOR_LIST_POP_BACK => {
            let last = m.sub(rows.length(list()?), m.int_scalar(32, 1));
            vec![rows.first(list()?, last)?, rows.pick(list()?, last)]
        }
        tf::TENSOR_LIST_RESIZE => {
            vec![rows.first(rows.at_least(list()?, m.operand(1)?)?, m.operand(1)?)?]
        }
        tf::TENSOR_ARRAY_SCATTER_V3 => vec![rows.scatter(list()?, m.operand(1)?, m.operand(2)?)?],
        tf::TENSOR_LIST_SCATTER_INTO_EXISTING_LIST => {
            vec![rows.scatter(list()?, m.operand(2)?, m.operand(1)?)?]
        }
        _ => {
            let (&each, rest) = rows.item()?.split_first().because("its items are scalars")?;
            let lengths = m.apply(
                tf::BROADCAST_TO,
                [m.int_scalar(64, each), rows.sizes(rows.length(list()?), &[])],
            );
            let total = ty.dim(0).and_then(|it| it.checked_mul(each)).unwrap_or(DYNAMIC);
            vec![m.reshape(list()?, 32, &[&[total], rest].concat()), lengths]
        }
    };
    m.replace(cast_all(m, results, &m.op.result_types().collect_vec())?)
}

#[derive(Clone, Copy)]
struct Rows<'a> {
    m: Match<'a>,
    ty: Type,
}

impl<'a> Rows<'a> {
    fn item(self) -> Matched<&'static [i64]> {
        self.ty.shape().and_then(|it| it.get(1..)).or_unrelated()
    }

    /// The list of the scalar `first` and then `rest`.
    fn sizes(self, first: Val<'a>, rest: &[i64]) -> Val<'a> {
        let m = self.m;
        if let Ok(first) = first.int() {
            return m.int_list(32, [&[first], rest].concat());
        }
        let first = fitted(m, first, first.ty().with_shape([]));
        m.pack([first].into_iter().chain(rest.iter().map(|&it| m.int_scalar(32, it))))
    }

    fn zeros(self, count: Val<'a>) -> Matched<Val<'a>> {
        let zero = self.m.scalar(self.ty.element(), 0.0);
        Ok(self.m.build(tf::FILL, [self.sizes(count, self.item()?), zero]).value(self.ty))
    }

    fn one(self, item: Val<'a>) -> Matched<Val<'a>> {
        Ok(self.m.reshape(item, 32, &[&[1], self.item()?].concat()))
    }

    fn length(self, list: Val<'a>) -> Val<'a> {
        let m = self.m;
        match self.ty.dim(0) {
            Some(length) => m.int_scalar(32, length),
            None => self.pick(m.shape_of(list, Type::int(32)), m.int_scalar(32, 0)),
        }
    }

    fn pick(self, list: Val<'a>, indices: Val<'a>) -> Val<'a> {
        self.m.apply(tf::GATHER_V2, [list, indices, self.m.int_scalar(32, 0)])
    }

    fn first(self, list: Val<'a>, count: Val<'a>) -> Matched<Val<'a>> {
        let begin = self.m.int_list(32, vec![0; self.item()?.len() + 1]);
        Ok(self.m.build(tf::SLICE, [list, begin, self.sizes(count, self.item()?)]).value(self.ty))
    }

    /// With zeros for the rows that it lacks.
    fn at_least(self, list: Val<'a>, count: Val<'a>) -> Matched<Val<'a>> {
        let m = self.m;
        if self.ty.dim(0).is_some() {
            return Ok(list);
        }
        let lacking = m.apply(tf::MAXIMUM, [m.sub(count, self.length(list)), m.int_scalar(32, 0)]);
        Ok(m.concat([list, self.zeros(lacking)?], m.int_scalar(32, 0)))
    }

    fn are_all(self, indices: Val<'a>) -> bool {
        indices
            .ints()
            .is_ok_and(|all| is_run_from(0, &all) && self.ty.dim(0) == Some(all.len() as i64))
    }

    fn scatter(self, list: Val<'a>, indices: Val<'a>, items: Val<'a>) -> Matched<Val<'a>> {
        let m = self.m;
        if self.are_all(indices) {
            return Ok(items);
        }
        let last = m.reduction(tf::MAX, indices, m.int_scalar(32, 0), false).inferred();
        let count = m.add(m.apply(tf::MAXIMUM, [last, m.int_scalar(32, -1)]), m.int_scalar(32, 1));
        let places = m.reshape(indices, 32, &[indices.ty().dim(0).unwrap_or(DYNAMIC), 1]);
        let update =
            m.build(tf::TENSOR_SCATTER_UPDATE, [self.at_least(list, count)?, places, items]);
        Ok(update.attr("bad_indices_policy", Attr::string("")).value(self.ty))
    }
}
