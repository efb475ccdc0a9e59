//! Pools and cumulative sums, which HLO writes as reductions of windows.

use mlir_analyzer_hlo::names::hlo;
use mlir_analyzer_hlo::numbers::windows;
use mlir_analyzer_hlo::passes::matching::{Hlo, HloVal, item, position};
use mlir_analyzer_hlo::passes::reducer::Reducer;
use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::{Padding, Window, require};

use super::tracing::origin;
use crate::names::tfl;
use crate::passes::builders::Tfl;
use crate::passes::pooling::{Sweep, padding_name, padding_table, pool};

pub(super) const RULES: &[Pattern] =
    &[pattern!(&[hlo::REDUCE_WINDOW], max_pool), pattern!(&[hlo::REDUCE_WINDOW], cumulative_sum)];

/// The input of a `reduce_window` by `operation`, and how the window moves along each axis.
pub(super) fn sweeps<'a>(m: Match<'a>, operation: &str) -> Matched<(Val<'a>, Vec<Sweep>)> {
    let reducer = Reducer::of(m)?;
    require!(reducer.operation == operation);
    require!(reducer.starts_neutral(), "the initial value changes the result");
    let (shape, sizes) = (reducer.input.shape()?, m.ints("window_dimensions")?);
    let windows = windows(m.op, shape.len()).ok().or_unrelated()?;
    let sweep = |(&input, window, how): (&i64, i64, Window)| {
        require!(how.dilation == 1 && how.input_dilation == 1, "TFLite dilates no pool");
        let Padding::Explicit(low, high) = how.padding else { return None.or_unrelated() };
        require!(low >= 0 && high >= 0, "the padding is negative");
        Ok(Sweep { input, window, stride: how.stride, padding: [low, high] })
    };
    Ok((reducer.input, itertools::izip!(shape, sizes, windows).map(sweep).collect::<Matched<_>>()?))
}

pub(super) fn is_still(sweep: &Sweep) -> bool {
    (sweep.window, sweep.stride, sweep.padding) == (1, 1, [0, 0])
}

fn image_sweeps<'a>(m: Match<'a>, operation: &str) -> Matched<(Val<'a>, [Sweep; 2])> {
    let (input, sweeps) = sweeps(m, operation)?;
    let [batch, height, width, features] = *sweeps else {
        return None.because("TFLite pools only tensors of rank 4");
    };
    require!(is_still(&batch) && is_still(&features), "TFLite pools only the two middle axes");
    require!(input.element().is_float(), "TFLite pools no plain integers");
    Ok((input, [height, width]))
}

fn max_pool(m: Match<'_>) -> Matched {
    let (mut input, sweeps) = image_sweeps(m, hlo::MAXIMUM)?;
    let padding = padding_name(sweeps);
    if padding.is_none() {
        let table = padding_table(m, 64, &[[0, 0], sweeps[0].padding, sweeps[1].padding, [0, 0]]);
        input = m.build(tfl::PADV2, [input, table, m.operand(1)?]).inferred();
    }
    pool(m, tfl::MAX_POOL_2D, input, sweeps, padding.unwrap_or("VALID"))?.replacing(m)
}

fn cumulative_sum(m: Match<'_>) -> Matched {
    let (input, sweeps) = sweeps(m, hlo::ADD)?;
    let mut moving = sweeps.iter().zip(0u32..).filter(|(sweep, _)| !is_still(sweep));
    let (Some((sweep, axis)), None) = (moving.next(), moving.next()) else {
        return None.or_unrelated();
    };
    require!(
        sweep.stride == 1 && sweep.window == sweep.input && sweep.padding == [sweep.window - 1, 0],
        "the windows are not the prefixes of an axis"
    );
    m.build(tfl::CUMSUM, [input, m.scalar(Type::int(32), axis.into())])
        .attr("exclusive", Attr::bool(false))
        .attr("reverse", Attr::bool(false))
        .replacing(m)
}

/// Sums of windows, perhaps transposed, divided by how many elements each has.
pub(super) fn average_pool(m: Match<'_>) -> Matched {
    let [dividend, divisor] = m.operands()?;
    let (sums, permutation) = match dividend.result_of(hlo::TRANSPOSE) {
        Ok(transpose) => (transpose.operand(0)?, transpose.ints("permutation")?),
        Err(_) => (dividend, vec![0, 1, 2, 3]),
    };
    let (input, sweeps) = image_sweeps(sums.result_of(hlo::REDUCE_WINDOW)?, hlo::ADD)?;
    let padding = padding_name(sweeps).because("the padding is neither SAME nor VALID")?;
    let area = sweeps[0].window as f64 * sweeps[1].window as f64;
    let axes = [position(&permutation, 1)?, position(&permutation, 2)?];
    require!(
        padding == "VALID" && divisor.repeats(area)
            || counts_elements(divisor, axes, sweeps).is_ok(),
        "the divisor is not the number of elements in each window"
    );
    let averages = pool(m, tfl::AVERAGE_POOL_2D, input, sweeps, padding)?.value(sums.ty());
    m.fold_to(m.permuted(averages, &permutation)?)
}

/// Matches the same sums over ones, whose height and width end up as `axes`.
fn counts_elements(divisor: Val<'_>, axes: [i64; 2], sweeps: [Sweep; 2]) -> Matched {
    let mut counts = None;
    for (axis, wanted) in axes.into_iter().zip([1, 2]) {
        if item(divisor.shape()?, axis)? != 1 {
            let (source, axis) = origin(divisor, axis);
            require!(axis == wanted && *counts.get_or_insert(source) == source);
        }
    }
    let counts = counts.unwrap_or(divisor).result_of(hlo::REDUCE_WINDOW)?;
    let (ones, theirs) = image_sweeps(counts, hlo::ADD)?;
    require!(ones.repeats(1.0) && theirs == sweeps);
    Ok(())
}
