//! The HLO ops that TFLite has only in a narrower form, spelled in that form.

use itertools::Itertools;
use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::numbers::convolution;
use mlir_analyzer_hlo::passes::matching::{Hlo, filled, pick, reshaped_type};
use mlir_analyzer_hlo::passes::reducer::Reducer;
use mlir_analyzer_ir::{Dense, Type};
use mlir_analyzer_rewrite::sizes::inverse;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::{ConvDims, Padding, Window, require};

use super::dot::merged_size;
use super::elementwise::round_away_from_zero;
use super::reduce::reduction;
use super::windows::{is_still, sweeps};
use crate::names::tfl;
use crate::passes::builders::{Tfl, in_single_precision, is_half};
use crate::passes::pooling::{Sweep, pool};

/// Tried before anything is converted.
pub(super) const FIRST: &[Pattern] = &[
    pattern!(&[hlo::CASE], split_case),
    pattern!(
        "drop_hint",
        &[
            hlo::OPTIMIZATION_BARRIER,
            "sdy.sharding_constraint",
            "sdy.reshard",
            "sdy.propagation_barrier"
        ],
        |m| m.replace(m.all_operands())
    ),
    pattern!("drop_sharding", &[hlo::CUSTOM_CALL], |m| {
        require!(m.text("call_target_name")? == "Sharding");
        m.replace(m.all_operands())
    }),
];

/// Tried where an op does not convert as it is.
pub(super) const LAST: &[Pattern] = &[
    pattern!(&["mhlo.*", "stablehlo.*"], in_single_precision),
    pattern!("rearrange_convolution", &[hlo::CONVOLUTION], |m| convolve(m, true)),
    pattern!("pad_before_convolution", &[hlo::CONVOLUTION], |m| convolve(m, false)),
    pattern!("xor_of_booleans", &[hlo::XOR], |m| {
        require!(m.ty()?.element().is_int(1));
        m.build(tfl::NOT_EQUAL, m.all_operands()).replacing(m)
    }),
    pattern!(&[hlo::ROUND_NEAREST_AFZ], round_away_from_zero),
    pattern!(&[hlo::PAD], pad_in_steps),
    pattern!(&[hlo::REDUCE_WINDOW], pool_any_axes),
    pattern!(&[hlo::REDUCE], reduce_halves),
];

/// Any index but 0 goes on to a case of the other branches.
fn split_case(m: Match<'_>) -> Matched {
    let (index, regions) = (m.operand(0)?, m.op.regions().collect_vec());
    require!(regions.len() > 2);
    let rest = m.region(&[], |_| {
        let lower =
            m.hlo(hlo::SUBTRACT, [index, m.literal(filled(index.ty(), 1.0)?)]).value(index.ty());
        let case =
            regions[1..].iter().fold(m.hlo(hlo::CASE, [lower]), |op, &it| op.region(m.moved(it)));
        m.hlo(hlo::RETURN, case.values(m.op.result_types())).emit();
        Ok(())
    })?;
    m.hlo(hlo::CASE, [index]).region(m.moved(regions[0])).region(rest).replacing(m)
}

/// `amounts` has, for each axis, what goes before, after and between the elements.
fn padded<'a>(m: Match<'a>, input: Val<'a>, filler: Val<'a>, amounts: &[[i64; 3]]) -> Val<'a> {
    if amounts.iter().all(|it| *it == [0; 3]) {
        return input;
    }
    let names =
        ["edge_padding_low", "edge_padding_high", "interior_padding"].into_iter().enumerate();
    let pad = m.hlo(hlo::PAD, [input, filler]);
    names
        .fold(pad, |op, (at, name)| op.attr(name, m.dims(amounts.iter().map(|it| it[at]))))
        .inferred()
}

/// To pad between elements is to pad a new axis of size 1, and to pad by less than 0 is to slice.
fn pad_in_steps(m: Match<'_>) -> Matched {
    let [mut value, filler] = m.operands()?;
    let (low, high, gaps) =
        (m.ints("edge_padding_low")?, m.ints("edge_padding_high")?, m.ints("interior_padding")?);
    require!(gaps.iter().any(|&it| it > 0) || low.iter().chain(&high).any(|&it| it < 0));
    let (mut shape, wanted) = (value.static_shape()?.to_vec(), m.result()?.static_shape()?);
    for (axis, &gap) in gaps.iter().enumerate().filter(|it| *it.1 > 0) {
        let rows = m.with_shape(
            value,
            &[merged_size(&shape[..=axis])?, 1, merged_size(&shape[axis + 1..])?],
        )?;
        shape[axis] = merged_size(&[shape[axis], gap.saturating_add(1)])?;
        value = m.with_shape(padded(m, rows, filler, &[[0; 3], [0, gap, 0], [0; 3]]), &shape)?;
    }
    let starts = low.iter().map(|it| it.saturating_neg().max(0)).collect_vec();
    let limits =
        starts.iter().zip(wanted).map(|(start, size)| start.saturating_add(*size)).collect_vec();
    let edges = itertools::izip!(&low, &limits, &shape).map(|(&low, limit, size)| {
        [low.max(0), (limit - size).saturating_sub(low.max(0)).max(0), 0]
    });
    value = padded(m, value, filler, &edges.collect_vec());
    match value.ty() == m.ty()? && starts.iter().all(|&it| it == 0) {
        true => m.fold_to(value),
        false => m.slice(value, &starts, &limits, &vec![1; shape.len()]).replacing(m),
    }
}

/// Transposes to TFLite's layouts, and gives a convolution over one axis a second.
/// `is_transposed` leaves the padding and the spreading of the input to the convolution.
fn convolve(m: Match<'_>, is_transposed: bool) -> Matched {
    let (conv, [input, kernel]) = (convolution(m.op).ok().or_unrelated()?, m.operands()?);
    let mut windows = conv.windows.clone();
    require!((1..=3).contains(&windows.len()), "TFLite convolves over at most three axes");
    require!(!is_transposed || windows.len() < 3 && windows.iter().any(|it| it.input_dilation > 1));
    let order = |dims: &ConvDims| [&[dims.batch], &dims.spatial[..], &[dims.feature]].concat();
    let mut input = m.permuted(input, &order(&conv.input))?;
    let is_depthwise =
        conv.feature_groups > Some(1) && input.shape()?.last().copied() == conv.feature_groups;
    let ConvDims { batch: outputs, feature: inputs, spatial } = conv.kernel;
    let (kernel_order, data, weights) = match (windows.len(), is_depthwise) {
        (3, _) => {
            ([&spatial[..], &[inputs, outputs]].concat(), "[b, 0, 1, 2, f]", "[0, 1, 2, i, o]")
        }
        (_, true) => {
            ([&[inputs], &spatial[..], &[outputs]].concat(), "[b, 0, 1, f]", "[i, 0, 1, o]")
        }
        (_, false) => {
            ([&[outputs], &spatial[..], &[inputs]].concat(), "[b, 0, 1, f]", "[o, 0, 1, i]")
        }
    };
    let mut kernel = m.permuted(kernel, &kernel_order)?;
    let sorted = pick(m.result()?.shape()?, &order(&conv.output))?;
    let mut shape = sorted.clone();
    if windows.len() == 1 {
        let flat = |sizes: &[i64]| [&sizes[..1], &[1], &sizes[1..]].concat();
        (input, kernel) =
            (m.reshape(input, &flat(input.shape()?)), m.reshape(kernel, &flat(kernel.shape()?)));
        shape = flat(&shape);
        windows.insert(0, Window { padding: Padding::Explicit(0, 0), ..Window::default() });
    }
    let amount = |window: &Window| match window.padding {
        Padding::Explicit(low, high) => Some([low, high, window.input_dilation - 1]),
        _ => None,
    };
    let mut amounts: Vec<_> = windows.iter().map(amount).collect::<Option<_>>().or_unrelated()?;
    if !is_transposed {
        let zero = m.literal(filled(Type::tensor([], input.element()), 0.0)?);
        input = padded(m, input, zero, &[&[[0; 3]], &amounts[..], &[[0; 3]]].concat());
        amounts.fill([0; 3]);
    }
    require!(
        m.ints("window_reversal").unwrap_or_default().iter().all(|&it| it == 0),
        "the window is reversed"
    );
    let numbers =
        m.parse_attr(&format!("#{}.conv<{data}x{weights}->{data}>", m.op.name().dialect()))?;
    let table = Type::tensor([windows.len() as i64, 2], Type::int(64));
    let result = m
        .rebuild([input, kernel])
        .without("window_reversal")
        .attr("dimension_numbers", numbers)
        .attr("window_strides", m.dims(windows.iter().map(|it| it.stride)))
        .attr("rhs_dilation", m.dims(windows.iter().map(|it| it.dilation)))
        .attr("lhs_dilation", m.dims(amounts.iter().map(|it| it[2] + 1)))
        .attr("padding", Dense::from_ints(table, amounts.iter().flat_map(|it| [it[0], it[1]])))
        .value(reshaped_type(m.ty()?, &shape)?);
    let result = if shape == sorted { result } else { m.reshape(result, &sorted) };
    m.fold_to(m.permuted(result, &inverse(&order(&conv.output)).or_unrelated()?)?)
}

/// A pool of sums, maxima or minima over any one or two axes. The others are batch and channels.
fn pool_any_axes(m: Match<'_>) -> Matched {
    let Reducer { init, operation, .. } = Reducer::of(m)?;
    require!(
        matches!(operation, hlo::ADD | hlo::MAXIMUM | hlo::MINIMUM) && init.element().is_float()
    );
    let (input, sweeps) = sweeps(m, operation)?;
    let (still, moving): (Vec<i64>, Vec<i64>) =
        (0..sweeps.len() as i64).partition(|&it| is_still(&sweeps[it as usize]));
    require!(matches!(moving.len(), 1 | 2), "TFLite pools over one or two axes");
    let (batch, channels) = still.split_at(still.len().min(1));
    let order = [batch, &moving, channels].concat();
    let image = |shape: &[i64]| -> Matched<Vec<i64>> {
        let (rows, columns) = moving.split_at(moving.len() - 1);
        [batch, rows, columns, channels]
            .into_iter()
            .map(|axes| merged_size(&pick(shape, axes)?))
            .collect()
    };
    let (element, wanted) = (Type::f32(), m.result()?.shape()?);
    require!(
        input.element() == element || is_half(input.ty()),
        "TFLite pools no {}",
        input.element()
    );
    let mut value =
        m.cast(m.with_shape(m.permuted(input, &order)?, &image(input.shape()?)?)?, element);
    let negated =
        |it| if operation == hlo::MINIMUM { m.build(tfl::NEG, [it]).inferred() } else { it };
    let moving_sweeps = pick(&sweeps, &moving)?;
    let unit = Sweep { input: 1, window: 1, stride: 1, padding: [0, 0] };
    let sweeps =
        [if moving.len() == 2 { moving_sweeps[0] } else { unit }, moving_sweeps[moving.len() - 1]];
    let (name, filler) = match operation {
        hlo::ADD => (tfl::AVERAGE_POOL_2D, 0.0),
        _ => (tfl::MAX_POOL_2D, f64::NEG_INFINITY),
    };
    let [rows, columns] = sweeps.map(|it| [it.padding[0], it.padding[1], 0]);
    value = padded(m, negated(value), m.scalar(element, filler), &[[0; 3], rows, columns, [0; 3]]);
    value = negated(
        pool(m, name, value, sweeps, "VALID")?.value(Type::tensor(image(wanted)?, element)),
    );
    if operation == hlo::ADD {
        let area = m.scalar(element, sweeps[0].window as f64 * sweeps[1].window as f64);
        value = m.unfused(tfl::MUL, [value, area]).value(value.ty());
    }
    value = m.with_shape(m.cast(value, input.element()), &pick(wanted, &order)?)?;
    m.fold_to(m.permuted(value, &inverse(&order).or_unrelated()?)?)
}

fn reduce_halves(m: Match<'_>) -> Matched {
    let reducer = Reducer::of(m)?;
    require!(is_half(m.ty()?) && reducer.starts_neutral());
    let operands = [m.cast(reducer.input, Type::f32()), m.i32s(m.ints("dimensions")?)];
    let reduced =
        reduction(m, reducer.operation, operands)?.value(m.ty()?.with_element(Type::f32()));
    m.fold_to(m.cast(reduced, m.ty()?.element()))
}
