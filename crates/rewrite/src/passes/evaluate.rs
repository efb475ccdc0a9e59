//! Runs an op whose operands are constants, where upstream would.
//!
//! The interpreter can run more than upstream folds. Folding those too would change what later
//! passes match, so each dialect has upstream's limits.

use mlir_analyzer_analysis::is_pure;
use mlir_analyzer_dialects::Registry;
use mlir_analyzer_ir::{Attr, Dense, FloatKind, Op, Type};
use mlir_analyzer_rewrite::{Match, Matched, OrMiss, Pattern, Val, constant_op, pattern, require};
use mlir_analyzer_schema::Trait;

pub(crate) const FOLDS: &[Pattern] =
    &[pattern("tf.* tfl.* arith.* math.* tensor.* index.* complex.*", on_constants)];

/// Results of at most this size may be folded however small the operands are.
const SMALL_BYTES: u64 = 8 << 10;
/// The most that operands may take, and that a result may store.
const LARGE_BYTES: u64 = 128 << 20;
/// Three scalars can ask for a range of any length, and a long one is better computed when needed.
const RANGE_BYTES: u64 = 1 << 20;

fn on_constants(m: Match<'_>) -> Matched {
    require!(!m.op.operand_ids().is_empty());
    let operands = m.op.operand_ids().iter().map(|&operand| m.val(operand).constant());
    let operands: Vec<_> = operands.collect::<Matched<_>>()?;
    let values = evaluate(m.op, &operands, m.registry()).or_unrelated()?;
    m.replace(
        values.into_iter().zip(m.op.result_types()).map(|(value, ty)| materialize(m, value, ty)),
    )
}

/// A constant in the op's dialect. Its value may have a static shape where `ty` has not.
pub(crate) fn materialize(m: Match<'_>, value: Attr, ty: Type) -> Val<'_> {
    match constant_op(m.op.name().dialect(), &value, ty) {
        name if value.value_type() == Some(ty) => m.constant(name, value),
        name => m.build(name, []).attr("value", value).value(ty),
    }
}

/// The results of `op` for these operands.
pub(crate) fn evaluate(op: Op<'_>, operands: &[&Attr], registry: &Registry) -> Option<Vec<Attr>> {
    let is_excluded = [Trait::NoConstantFold, Trait::ConstantLike, Trait::Call, Trait::Terminator]
        .iter()
        .any(|&which| registry.has_trait(op, which));
    if is_excluded || op.regions().len() > 0 || op.result_ids().is_empty() || !is_pure(op, registry)
    {
        return None;
    }
    let dialect = op.name().dialect();
    if dialect == "tf" && !is_worth_it(op)
        || dialect == "tfl" && !(is_worth_it(op) && tfl_folds(op))
    {
        return None;
    }
    let operands: Vec<_> = operands.iter().copied().map(Some).collect();
    let most_bytes = if is_range(op) { RANGE_BYTES } else { LARGE_BYTES };
    let values = mlir_analyzer_interpreter::fold(op, &operands, registry, most_bytes as usize)?;
    let fits = |(value, ty): (&Attr, Type)| {
        let may_be_vaguer = matches!(dialect, "tf" | "tfl");
        value.value_type().is_some_and(|own| {
            own == ty || may_be_vaguer && mlir_analyzer_dialects::tf_type::cast_compatible(own, ty)
        })
    };
    (values.len() == op.result_ids().len() && values.iter().zip(op.result_types()).all(fits))
        .then_some(values)
}

fn is_range(op: Op<'_>) -> bool {
    op.is("tf.Range") || op.is("tfl.range")
}

/// A fold should not make the file much larger.
fn is_worth_it(op: Op<'_>) -> bool {
    let bytes = |ty: Type| {
        let count = ty.element_count().unwrap_or(0) as u64;
        count.saturating_mul(Dense::element_bytes(ty.element()).unwrap_or(0) as u64)
    };
    let operands = op.operand_types().map(bytes).fold(0, u64::saturating_add);
    let results = op.result_types().map(bytes).fold(0, u64::saturating_add);
    let has_own_fold = op.is("tf.Fill") || is_range(op) && results <= RANGE_BYTES;
    let is_small = operands <= LARGE_BYTES || op.name().dialect() == "tfl";
    has_own_fold || is_small && results <= SMALL_BYTES.max(operands.saturating_mul(2))
}

fn tfl_folds(op: Op<'_>) -> bool {
    let mut elements = op.operand_types().chain(op.result_types()).map(Type::element);
    let all_f32 = elements.clone().all(|ty| ty.is_none() || ty.as_float() == Some(FloatKind::F32));
    let activation = op.attr("fused_activation_function").and_then(Attr::as_case);
    if elements.any(|ty| ty.as_dialect().is_some()) || activation.is_some_and(|it| it != "NONE") {
        return false;
    }
    match op.name().mnemonic() {
        "add" | "sub" | "mul" | "div" | "floor_mod" | "pow" | "maximum" | "minimum" | "abs"
        | "neg" | "sin" | "cos" | "log" | "sqrt" | "rsqrt" | "square" | "relu" | "cast"
        | "equal" | "not_equal" | "less" | "less_equal" | "greater" | "greater_equal"
        | "logical_and" | "logical_or" | "logical_not" | "bitwise_xor" | "select" | "sum"
        | "range" | "reshape" | "transpose" | "slice" | "gather" | "embedding_lookup"
        | "reverse_v2" => true,
        "floor" | "ceil" | "exp" => all_f32,
        "concatenation" => op.result_types().all(|ty| ty.static_shape().is_some()),
        "fully_connected" => {
            let batch = op.operand(0).and_then(|input| input.ty().shape()?.split_last());
            all_f32 && batch.is_some_and(|(_, batch)| batch.iter().all(|&size| size == 1))
        }
        _ => false,
    }
}
