//! The version of an operator, by which an older runtime knows that it cannot run it.

use std::sync::LazyLock;

use itertools::Itertools;
use mlir_analyzer_ir::{Op, Type, Value};
use mlir_analyzer_semantics::types::quant::Uniform;
use rustc_hash::FxHashMap;

use super::types::{element_code, short_name};

static RULES: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("versions.txt")
        .lines()
        .filter(|line| !line.starts_with("//"))
        .filter_map(|line| line.split_once(' '));
    lines.flat_map(|(names, rules)| names.split(',').map(move |name| (name, rules))).collect()
});

/// `is_set` tells whether an option is not at its default.
pub(super) fn version(name: &str, op: Op<'_>, is_set: impl Fn(&str) -> bool) -> i32 {
    let met = |rule: &str| {
        let mut words = rule.split_whitespace();
        let version = words.next()?.parse().ok()?;
        words.all(|word| holds(word, op).unwrap_or_else(|| is_set(word))).then_some(version)
    };
    RULES
        .get(name)
        .into_iter()
        .flat_map(|rules| rules.split(';'))
        .filter_map(met)
        .max()
        .unwrap_or(1)
}

/// `None` if the condition is not about the op's values.
fn holds(condition: &str, op: Op<'_>) -> Option<bool> {
    let ty = |index: usize| op.operand(index).map_or(Type::none(), Value::ty);
    let scale = |ty: Type| Uniform::of(ty).and_then(|it| it.scales.first().copied());
    let Some(at) = condition.find(['=', '>', ':']) else {
        return Some(match condition {
            "grouped" => {
                ty(0).dim(3).zip(ty(1).dim(3)).is_some_and(|(channels, each)| channels != each)
            }
            "not_4d" => ty(0).rank() != Some(4),
            "broadcasts_5d" => {
                !op.operand_types().map(Type::shape).all_equal()
                    && op.operand_types().any(|it| it.rank() > Some(4))
            }
            "magnifies" => scale(ty(0))
                .zip(scale(ty(1)))
                .zip(op.result_types().find_map(scale))
                .is_some_and(|((a, b), product)| a * b >= product),
            _ => return None,
        });
    };
    let value = condition[..at].parse().map_or(op.result(0), |index| op.operand(index));
    let (ty, detail) = (value.map_or(Type::none(), Value::ty), &condition[at + 1..]);
    Some(match (&condition[at..=at], detail) {
        ("=", _) => {
            element_code(ty).is_some_and(|code| detail.split('|').any(|it| it == short_name(code)))
        }
        (">", _) => ty.rank() > detail.parse().ok(),
        (_, "per_axis") => Uniform::of(ty).is_some_and(|it| it.axis.is_some()),
        (_, "plain") => Uniform::of(ty).is_none(),
        _ => value.and_then(Value::producer).is_some_and(|it| it.attrs().contains("s_param")),
    })
}
