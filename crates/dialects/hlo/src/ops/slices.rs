//! Slices, pads and gathers.

use itertools::izip;
use mlir_analyzer_interpreter::flow::pad;
use mlir_analyzer_interpreter::{Call, Result, Runs, Tensor, sizes};
use mlir_analyzer_semantics::Hooks;
use mlir_analyzer_semantics::shape::{Context, Known, Outcome};
use mlir_analyzer_semantics::verify::{Check, Verdict, by_rule};
use mlir_analyzer_tensor::{self as tensor, Dim, Pad, Shape, require};

use super::movement::{by_rule_with_constants, inferred_sizes};
use super::products::lists_are_flat;
use super::types::{operand_element, result_element};
use crate::names::hlo::*;
use crate::names::mhlo;
use crate::numbers::{self, gather_dims};

pub(crate) fn register(rows: &mut Hooks) {
    rows.row(&[DYNAMIC_GATHER])
        .verify(|cx| result_element(cx, 0, cx.operand(0)?))
        .verify(by_rule_with_constants)
        .shape(gather)
        .kernel(run_gather);
    rows.row(&[DYNAMIC_PAD])
        .verify(by_rule_with_constants)
        .shape(dynamic_pad)
        .kernel(|call| pad(call, [call.ints(2)?, call.ints(3)?, call.ints(4)?]));
    rows.row(&[DYNAMIC_SLICE])
        .verify(|cx| one_index_type(cx, 1))
        .verify(by_rule)
        .shape(dynamic_slice)
        .kernel(|call| {
            call.tensor(0)?.read(
                &call
                    .tensor(0)?
                    .clamped(&call.each_int(1..)?, &sizes(&call.ints_attr("slice_sizes")?)?)?,
            )
        });
    rows.row(&[DYNAMIC_UPDATE_SLICE])
        .verify(|cx| one_index_type(cx, 2))
        .verify(by_rule)
        .shape(dynamic_update_slice)
        .kernel(|call| {
            call.tensor(0)?.write(
                &call.tensor(0)?.clamped(&call.each_int(2..)?, &call.shape(1)?)?,
                &call.tensor(1)?,
            )
        });
    rows.row(&[GATHER])
        .verify(|cx| result_element(cx, 0, cx.operand(0)?))
        .verify(by_rule)
        .shape(gather)
        .kernel(run_gather);
    rows.row(&[PAD]).verify(by_rule).shape(infer_pad).kernel(|call| {
        pad(
            call,
            [
                call.ints_attr("edge_padding_low")?,
                call.ints_attr("edge_padding_high")?,
                call.ints_attr("interior_padding")?,
            ],
        )
    });
    rows.row(&[REAL_DYNAMIC_SLICE])
        .verify(|cx| {
            cx.shape_rule(|cx| {
                Ok(cx.shape(0).with_rank(cx.values(1)?.len(), "the operand").map(drop)?)
            })
        })
        .shape(real_dynamic_slice)
        .kernel(|call| call.tensor(0)?.slice(&call.ints(1)?, &call.ints(2)?, &call.ints(3)?));
    rows.row(&[SLICE]).verify(by_rule).shape(slice).kernel(|call| {
        call.tensor(0)?.slice(
            &call.ints_attr("start_indices")?,
            &call.ints_attr("limit_indices")?,
            &call.ints_attr("strides")?,
        )
    });
    rows.row(&[TORCH_INDEX_SELECT]).shape(torch_index_select).kernel(|call| {
        call.tensor(0)?.take(&call.tensor(1)?, call.int_attr("dim")?, call.int_attr("batch_dims")?)
    });
    rows.row(&[mhlo::DYNAMIC_SLICE, mhlo::GATHER, mhlo::PAD, mhlo::SLICE]).verify(lists_are_flat);
}

fn run_gather(call: &Call<'_>) -> Result<Tensor> {
    let slice = if call.is(GATHER) { call.ints_attr("slice_sizes") } else { call.ints(2) }?;
    call.tensor(0)?.gather(&call.tensor(1)?, &slice, &call.read("dimension_numbers", gather_dims)?)
}

fn one_index_type(cx: &Check<'_>, first: usize) -> Verdict {
    (first + 1..cx.op.operand_ids().len())
        .try_for_each(|index| operand_element(cx, index, cx.operand(first)?))
}

fn slice(cx: &mut Context<'_>) -> Outcome {
    let (starts, limits) = (cx.attr_ints("start_indices")?, cx.attr_ints("limit_indices")?);
    let strides = cx.attr_ints("strides")?;
    cx.set(0, tensor::slice(&cx.shape(0), &starts, &limits, &strides)?)?;
    let values = cx.values(0)?;
    // The row-major positions of the kept elements, one axis at a time.
    let mut positions = vec![0];
    for (axis, (&start, (&limit, &stride))) in
        starts.iter().zip(limits.iter().zip(&strides)).enumerate()
    {
        let size = cx.shape(0).dim(axis).size().filter(|_| !values.is_empty()).known()?;
        let kept = (start..limit).step_by(stride as usize);
        positions = positions
            .iter()
            .flat_map(|outer| kept.clone().map(move |at| outer * size + at))
            .collect();
    }
    let picked: Option<_> =
        positions.into_iter().map(|at| values.get(at as usize).copied()).collect();
    cx.set_values(0, picked.known()?)
}

fn dynamic_slice(cx: &mut Context<'_>) -> Outcome {
    // The starts are clamped, so none is out of range.
    let starts = vec![Dim::UNKNOWN; cx.operand_count().saturating_sub(1)];
    cx.set(0, tensor::slice_sized(&cx.shape(0), &starts, &inferred_sizes(cx, "slice_sizes")?)?)
}

fn real_dynamic_slice(cx: &mut Context<'_>) -> Outcome {
    let starts = cx.values(1)?;
    cx.shape(0).with_rank(starts.len(), "the sliced operand")?;
    let length = |(start, limit, stride): (Dim, Dim, Dim)| match stride.size() {
        Some(stride @ 1..) if !(limit - start).is_negative() => (limit - start).div_ceil(stride),
        _ => Dim::UNKNOWN,
    };
    cx.set(0, izip!(starts, cx.values(2)?, cx.values(3)?).map(length).collect::<Shape>())
}

fn dynamic_update_slice(cx: &mut Context<'_>) -> Outcome {
    let rank = cx.operand_count().saturating_sub(2);
    let room = cx.shape(0).with_rank(rank, "with this many start indices, the operand")?;
    for (size, most) in cx.shape(1).with_rank(rank, "the update")?.into_iter().zip(room) {
        require!(
            size.size().zip(most.size()).is_none_or(|(size, most)| size <= most),
            [size, most],
            "an update of size {size} does not fit the size {most}"
        );
    }
    cx.set(0, cx.shape(0))
}

fn infer_pad(cx: &mut Context<'_>) -> Outcome {
    let list = |name| -> Outcome<_> { Ok(cx.attr_ints(name)?.into_iter().map(Dim::new).collect()) };
    let lists = [list("edge_padding_low")?, list("edge_padding_high")?, list("interior_padding")?];
    pad_by(cx, lists)
}

fn dynamic_pad(cx: &mut Context<'_>) -> Outcome {
    pad_by(cx, [cx.values(2)?, cx.values(3)?, cx.values(4)?])
}

fn pad_by(cx: &mut Context<'_>, [low, high, interior]: [Vec<Dim>; 3]) -> Outcome {
    require!(
        low.len() == high.len() && low.len() == interior.len(),
        "the low, high and interior padding must be for equally many axes"
    );
    let pads = izip!(low, high, interior).map(|(low, high, interior)| Pad { low, high, interior });
    cx.set(0, tensor::pad(&cx.shape(0), &pads.collect::<Vec<_>>())?)
}

fn gather(cx: &mut Context<'_>) -> Outcome {
    let dims = numbers::gather_dims(cx.attr("dimension_numbers")?).known()?;
    let sizes = match cx.op().operand(2) {
        Some(_) => cx
            .values(2)
            .or_else(|_| cx.shape(0).rank().map(|rank| vec![Dim::UNKNOWN; rank]).known())?,
        None => inferred_sizes(cx, "slice_sizes")?,
    };
    cx.set(0, tensor::gather(&cx.shape(0), &cx.shape(1), &sizes, &dims)?)
}

fn torch_index_select(cx: &mut Context<'_>) -> Outcome {
    let (axis, batch) = (cx.attr_int("dim")?, cx.attr_int("batch_dims")?);
    cx.set(0, tensor::take(&cx.shape(0), &cx.shape(1), axis, batch)?)
}
