//! Ops on constants. The interpreter computes; this decides what is worth it, and what is defined.

use mlir_analyzer_interpreter::fold;
use mlir_analyzer_ir::{Dense, Type};
use mlir_analyzer_rewrite::sizes::stored_indices;
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, pattern};
use mlir_analyzer_tensor::require;

use super::layout::{reverses_nothing, single_step_iota};
use super::regions::reduction_of_splat;
use super::{ELEMENT_LIMIT, OPTIMIZE_FLOAT};
use crate::names::{chlo, hlo, stablehlo};
use crate::passes::matching::{Hlo, HloVal, reshaped_type};
use crate::passes::reducer::integer_range;

const MOST_BYTES: usize = 1 << 28;
pub(super) const FOLDS: &[Pattern] = &[
    pattern!(
        &[
            hlo::BROADCAST,
            hlo::BROADCAST_IN_DIM,
            hlo::DYNAMIC_SLICE,
            hlo::GATHER,
            hlo::SLICE,
            hlo::TRANSPOSE
        ],
        moved_splat
    ),
    pattern!("reshape_of_constant", &[hlo::RESHAPE], |m| retyped(m, m.operand(0)?.elements()?)),
    pattern!(&[hlo::CONCATENATE, hlo::SLICE, hlo::SELECT], evaluated),
    pattern!(&[hlo::REVERSE], reversed),
    pattern!(
        &[
            hlo::ABS,
            hlo::ADD,
            hlo::AND,
            hlo::CEIL,
            hlo::CLAMP,
            hlo::COMPARE,
            hlo::COSINE,
            hlo::ERF,
            hlo::EXPONENTIAL,
            hlo::FLOOR,
            hlo::LOGISTIC,
            hlo::MAXIMUM,
            hlo::MINIMUM,
            hlo::MULTIPLY,
            hlo::NEGATE,
            hlo::NOT,
            hlo::OR,
            hlo::POWER,
            hlo::ROUND_NEAREST_AFZ,
            hlo::ROUND_NEAREST_EVEN,
            hlo::SINE,
            hlo::SUBTRACT,
            hlo::TAN,
            hlo::TANH,
            hlo::XOR
        ],
        computed
    ),
    pattern!(&[hlo::DIVIDE, hlo::REMAINDER], division),
    pattern!("log_of_constant", &[hlo::LOG, hlo::RSQRT], |m| computed_where(m, "positive", |x| x
        > 0.0)),
    pattern!("sqrt_of_constant", &[hlo::SQRT], |m| computed_where(m, "zero or more", |x| x >= 0.0)),
    pattern!("sign_of_constant", &[hlo::SIGN], |m| computed_where(m, "a number", |x| !x.is_nan())),
    pattern!(&[hlo::CONVERT], converted),
    pattern!(&[hlo::REDUCE], reduction_of_splat),
];

pub(super) const STABLEHLO: &[Pattern] = &[
    pattern!(&[stablehlo::TRANSPOSE], evaluated),
    pattern!(&[stablehlo::IOTA], single_step_iota),
    pattern!(&[stablehlo::CONCATENATE], merge_splats),
    pattern!(&[chlo::ERF], computed),
];

fn retyped(m: Match<'_>, dense: &Dense) -> Matched {
    let ty = m.ty()?;
    require!(ty.element_count() > Some(0) && ty.element() == dense.ty().element());
    m.fold_to_constant(dense.with_type(ty))
}

/// An op whose result has only elements of its first operand.
pub fn moved_splat(m: Match<'_>) -> Matched {
    let dense = m.operand(0)?.elements()?;
    require!(dense.is_splat());
    retyped(m, dense)
}

fn constants(m: Match<'_>) -> Matched<Vec<&Dense>> {
    m.op.operand_ids().iter().map(|&id| m.val(id).elements()).collect()
}

pub(super) fn evaluated(m: Match<'_>) -> Matched {
    let (constants, count) = (constants(m)?, m.ty()?.element_count().or_unrelated()?);
    let limit = m.options().integer(&ELEMENT_LIMIT);
    require!(
        count <= limit
            || m.mnemonic() != hlo::CONCATENATE && constants.iter().all(|it| it.is_splat()),
        "the constant would have {count} elements, and the limit is {limit}"
    );
    evaluated_at_any_size(m)
}

pub(crate) fn evaluated_at_any_size(m: Match<'_>) -> Matched {
    let operands: Vec<_> = m.all_operands().into_iter().map(|it| it.constant().ok()).collect();
    let results = fold(m.op, &operands, m.registry(), MOST_BYTES).or_unrelated()?;
    m.fold_to_constant(results.into_iter().next().or_unrelated()?)
}

fn reversed(m: Match<'_>) -> Matched {
    require!(!reverses_nothing(m)?);
    evaluated(m)
}

fn computed(m: Match<'_>) -> Matched {
    let is_exact = |ty: Type| ty.element().is_integer();
    let is_exact = m.op.operand_types().chain(m.op.result_types()).all(is_exact);
    require!(is_exact || m.options().flag(&OPTIMIZE_FLOAT));
    evaluated(m)
}

/// Whether `holds` of every element, if they are real floats.
fn all_floats(dense: &Dense, holds: impl Fn(f64) -> bool) -> bool {
    !dense.ty().element().is_float()
        || stored_indices(dense).filter_map(|at| dense.float(at)).all(holds)
}

/// Outside of its domain, what an op gives is left to the device.
fn computed_where(m: Match<'_>, domain: &str, holds: fn(f64) -> bool) -> Matched {
    require!(all_floats(m.operand(0)?.elements()?, holds), "not every element is {domain}");
    computed(m)
}

fn division(m: Match<'_>) -> Matched {
    let [_, divisor] = *constants(m)? else { return None.or_unrelated() };
    require!(
        stored_indices(divisor).all(|at| divisor.int(at) != Some(0)),
        "an integer is divided by zero"
    );
    computed(m)
}

fn converted(m: Match<'_>) -> Matched {
    let (input, element) = (m.operand(0)?.elements()?, m.ty()?.element());
    if let Some((least, most)) = integer_range(element).filter(|_| !element.is_int(1)) {
        let is_kept = |x: f64| {
            (x as i128 as f64).to_bits() == x.to_bits() && (least..=most).contains(&(x as i128))
        };
        require!(all_floats(input, is_kept), "not every element is exactly an {element}");
    }
    computed(m)
}

/// Joins neighbouring pieces that repeat the same element.
fn merge_splats<'a>(m: Match<'a>) -> Matched {
    let axis = m.int("dimension")? as usize;
    let splat =
        |piece: &Val<'a>| piece.elements().ok().filter(|it| it.is_splat() && !it.is_empty());
    let pieces = m.all_operands();
    let runs =
        pieces.chunk_by(|a, b| splat(a).zip(splat(b)).is_some_and(|(a, b)| a.bytes() == b.bytes()));
    let join = |run: &[Val<'a>]| {
        if let [only] = run {
            return Ok(*only);
        }
        let mut shape = run[0].static_shape()?.to_vec();
        let size = run.iter().try_fold(0i64, |sum, piece| sum.checked_add(piece.ty().dim(axis)?));
        *shape.get_mut(axis).or_unrelated()? = size.or_unrelated()?;
        Ok(m.literal(run[0].elements()?.with_type(reshaped_type(run[0].ty(), &shape)?)))
    };
    let joined = runs.map(join).collect::<Matched<Vec<_>>>()?;
    require!(joined.len() < pieces.len());
    if let [only] = *joined { m.fold_to(only) } else { m.set_operands(joined) }
}
