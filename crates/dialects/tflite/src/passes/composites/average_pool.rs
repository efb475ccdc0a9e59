//! PyTorch's average pool, which may count its padding, and may have windows that stick out of it.

use itertools::iproduct;
use mlir_analyzer_hlo::passes::matching::item;
use mlir_analyzer_ir::{Attr, Dense, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Val};
use mlir_analyzer_tensor::require;

use super::Composite;
use crate::names::tfl;
use crate::passes::builders::Tfl;
use crate::passes::pooling::{Sweep, padding_table, pool};

const POOL: &str = tfl::AVERAGE_POOL_2D;
/// The most corrections that are stored.
const MOST_WINDOWS: i64 = 1 << 24;

pub(super) fn lower(it: Composite<'_>) -> Matched {
    let (m, divisor) = (it.m, it.attrs.get("divisor_override"));
    require!(
        divisor.is_none_or(|it| it.as_str() == Some("py_None")),
        "it has a `divisor_override`"
    );
    let sweeps = [sweep(it, 0)?, sweep(it, 1)?];
    let rounds_up = it.attr("ceil_mode", Attr::as_bool)?;
    if !it.attr("count_include_pad", Attr::as_bool)? {
        require!(!rounds_up, "`ceil_mode` is supported only with `count_include_pad`");
        let padding = uncounted_padding(m, sweeps)?;
        return it.channels_last(|image| pool(m, POOL, image, sweeps, padding));
    }
    let averages = |image, extra| pool(m, POOL, padded(m, image, sweeps, extra), sweeps, "VALID");
    if !rounds_up {
        return it.channels_last(|image| averages(image, [0, 0]));
    }
    let counts = window_counts(m, sweeps)?;
    let overhangs = [0, 1].map(|axis| overhang(sweeps[axis], counts[axis] - 1));
    it.channels_last(|image| {
        let averages = averages(image, overhangs)?.inferred();
        let factors = m.tfl_constant(corrections(sweeps, counts, image.element()));
        Ok(m.unfused(tfl::MUL, [averages, factors]))
    })
}

fn sweep(it: Composite<'_>, axis: i64) -> Matched<Sweep> {
    let number = |name, least: i64| {
        it.attr(name, |list| {
            let list = list.as_ints()?;
            let number = *list.get(axis as usize).or(list.first())?;
            (least..=i32::MAX.into()).contains(&number).then_some(number)
        })
    };
    Ok(Sweep {
        input: item(it.image()?.shape()?, 2 + axis)?,
        window: number("kernel_size", 1)?,
        stride: number("stride", 1)?,
        padding: [number("padding", 0)?; 2],
    })
}

fn window_counts(m: Match<'_>, sweeps: [Sweep; 2]) -> Matched<[i64; 2]> {
    let counts = m.ty()?.dim(2).zip(m.ty()?.dim(3)).map(<[i64; 2]>::from);
    let is_plain = |&[rows, columns]: &[i64; 2]| {
        (1..=MOST_WINDOWS).contains(&rows.saturating_mul(columns))
            && sweeps.iter().all(|sweep| (1..=i32::MAX.into()).contains(&sweep.input))
    };
    counts.filter(is_plain).because("the height or the width is dynamic, empty or too large")
}

/// TFLite's own padding is not counted either. The windows must start at the same places.
fn uncounted_padding(m: Match<'_>, sweeps: [Sweep; 2]) -> Matched<&'static str> {
    if sweeps.iter().all(|sweep| sweep.padding == [0, 0]) {
        return Ok("VALID");
    }
    let is_same = |(sweep, count): (Sweep, i64)| {
        sweep.same_padding().is_some_and(|[before, _]| before == sweep.padding[0])
            && count == (sweep.input - 1) / sweep.stride + 1
    };
    require!(
        sweeps.into_iter().zip(window_counts(m, sweeps)?).all(is_same),
        "the padding is not counted, and is neither SAME nor VALID"
    );
    Ok("SAME")
}

/// How far a window reaches beyond the padded input.
fn overhang(sweep: Sweep, window: i64) -> i64 {
    (window * sweep.stride + sweep.window - sweep.input - 2 * sweep.padding[0]).max(0)
}

fn padded<'a>(m: Match<'a>, image: Val<'a>, sweeps: [Sweep; 2], extra: [i64; 2]) -> Val<'a> {
    let [height, width] =
        [0, 1].map(|it| [sweeps[it].padding[0], sweeps[it].padding[1] + extra[it]]);
    m.build(tfl::PAD, [image, padding_table(m, 32, &[[0, 0], height, width, [0, 0]])]).inferred()
}

/// What makes up for the zeros beyond the padding, which the pool has counted and PyTorch does not.
fn corrections(sweeps: [Sweep; 2], [rows, columns]: [i64; 2], element: Type) -> Dense {
    let factor = |sweep: Sweep, window| {
        sweep.window as f64 / (sweep.window - overhang(sweep, window)).max(1) as f64
    };
    let factors =
        iproduct!(0..rows, 0..columns).map(|(y, x)| factor(sweeps[0], y) * factor(sweeps[1], x));
    Dense::from_floats(Type::tensor([1, rows, columns, 1], element), factors)
}
