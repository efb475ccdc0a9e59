//! Reading and building ops of whichever HLO dialect a pattern's root is in.

use mlir_analyzer_ir::{Attr, Dense, Dict, Op, Type};
use mlir_analyzer_rewrite::sizes::is_run_from;
use mlir_analyzer_rewrite::{Building, Match, Matched, OpNames, OrMiss, Val};
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tensor::require;
use mlir_analyzer_upstream::names::shape;

use crate::names::hlo;

pub fn is_hlo(op: Op<'_>) -> bool {
    matches!(op.name().dialect(), "mhlo" | "stablehlo")
}

/// Whether `op` has one of these mnemonics.
pub fn is_one_of(op: Op<'_>, mnemonics: impl OpNames) -> bool {
    is_hlo(op) && op.is_exact() && mnemonics.includes(op.name().mnemonic())
}

pub trait Hlo<'a>: Copy {
    fn mnemonic(self) -> &'static str;

    /// Starts an op of this one's dialect.
    fn hlo(self, mnemonic: &str, operands: impl IntoIterator<Item = Val<'a>>) -> Building<'a>;

    /// A list of integers as the dialect spells it.
    fn dims(self, values: impl IntoIterator<Item = i64>) -> Attr;

    /// The attributes that the op's definition does not know.
    fn annotations(self) -> Dict;

    /// The arguments of a region's block, and what it returns.
    fn lambda(self, region: usize) -> Matched<(Vec<Val<'a>>, Vec<Val<'a>>)>;

    fn literal(self, value: Dense) -> Val<'a> {
        let ty = value.ty();
        self.hlo(hlo::CONSTANT, []).attr("value", value).value(ty)
    }

    fn broadcast(self, input: Val<'a>, axes: impl IntoIterator<Item = i64>) -> Building<'a> {
        self.hlo(hlo::BROADCAST_IN_DIM, [input]).attr("broadcast_dimensions", self.dims(axes))
    }

    fn slice(self, input: Val<'a>, starts: &[i64], limits: &[i64], steps: &[i64]) -> Building<'a> {
        self.hlo(hlo::SLICE, [input])
            .attr("start_indices", self.dims(starts.to_vec()))
            .attr("limit_indices", self.dims(limits.to_vec()))
            .attr("strides", self.dims(steps.to_vec()))
    }

    /// `input` itself, if the permutation moves nothing.
    fn permuted(self, input: Val<'a>, permutation: &[i64]) -> Matched<Val<'a>> {
        if is_run_from(0, permutation) {
            return Ok(input);
        }
        let ty = reshaped_type(input.ty(), &pick(input.shape()?, permutation)?)?;
        let permutation = self.dims(permutation.to_vec());
        Ok(self.hlo(hlo::TRANSPOSE, [input]).attr("permutation", permutation).value(ty))
    }

    /// `input` itself, if it has that shape.
    fn with_shape(self, input: Val<'a>, shape: &[i64]) -> Matched<Val<'a>> {
        if input.shape()? == shape {
            return Ok(input);
        }
        let ty = reshaped_type(input.ty(), shape)?;
        require!(ty.static_shape().is_some(), "a tensor of dynamic shape would need reshaping");
        Ok(self.hlo(hlo::RESHAPE, [input]).value(ty))
    }

    /// Replaces the op by `new`, which takes over its annotations.
    fn becomes(self, new: Building<'a>) -> Matched;

    /// Replaces the op by a value of its type, whose producer takes over StableHLO's annotations.
    fn bypass(self, value: Val<'a>) -> Matched;

    /// Replaces the op by a constant that is `value` everywhere.
    fn fold_to_splat(self, value: f64) -> Matched;
}

impl<'a> Hlo<'a> for Match<'a> {
    fn mnemonic(self) -> &'static str {
        self.op.name().mnemonic()
    }

    fn hlo(self, mnemonic: &str, operands: impl IntoIterator<Item = Val<'a>>) -> Building<'a> {
        self.build(&format!("{}.{mnemonic}", self.op.name().dialect()), operands)
    }

    fn dims(self, values: impl IntoIterator<Item = i64>) -> Attr {
        match self.op.name().dialect() {
            "mhlo" => Dense::list(64, values).into(),
            _ => Attr::i64_array(values),
        }
    }

    fn annotations(self) -> Dict {
        let def = self.registry().info_of(self.op).map(|info| info.def());
        let attrs = self.op.attrs().iter().map(|(name, value)| (name, value.clone()));
        attrs.filter(|(name, _)| def.is_some_and(|it| it.attr(name.as_str()).is_none())).collect()
    }

    fn lambda(self, region: usize) -> Matched<(Vec<Val<'a>>, Vec<Val<'a>>)> {
        let block = self.op.entry(region).or_unrelated()?;
        let last = block.last().filter(|&last| is_one_of(last, hlo::RETURN)).or_unrelated()?;
        Ok((self.vals(block.arguments()), self.vals(last.operands())))
    }

    fn becomes(self, new: Building<'a>) -> Matched {
        new.attrs(&self.annotations()).replacing(self)
    }

    fn bypass(self, value: Val<'a>) -> Matched {
        if let Ok(producer) = value.producer()
            && self.op.name().dialect() != "mhlo"
        {
            for (name, new) in self.annotations() {
                let old = producer.op.attr(name.as_str()).and_then(Attr::as_dict);
                let merged = old.zip(new.as_dict()).map(|(old, new)| {
                    old.clone().into_iter().chain(new.clone()).collect::<Dict>().into()
                });
                producer.set_attr(name.as_str(), merged.unwrap_or(new))?;
            }
        }
        self.fold_to(value)
    }

    fn fold_to_splat(self, value: f64) -> Matched {
        self.fold_to_constant(filled(self.ty()?, value)?)
    }
}

pub trait HloVal<'a>: Copy {
    /// The producer, if it has one of these mnemonics.
    fn result_of(self, mnemonics: impl OpNames) -> Matched<Match<'a>>;

    /// The operands of such a producer.
    fn parts<const COUNT: usize>(self, mnemonics: impl OpNames) -> Matched<[Val<'a>; COUNT]> {
        self.result_of(mnemonics)?.operands()
    }

    /// The sides of a comparison in that direction, by the elements' usual order.
    fn compared(self, direction: &str) -> Matched<[Val<'a>; 2]> {
        let compare = self.result_of(hlo::COMPARE)?;
        require!(compare.text("comparison_direction")? == direction && has_usual_order(compare));
        compare.operands()
    }

    /// The elements of a constant, unless they stand for others, as quantized ones do.
    fn elements(self) -> Matched<&'a Dense>;

    /// The elements of a constant that may since have been broadcast.
    fn source_elements(self) -> Matched<&'a Dense>;

    /// Whether this is a constant of that number alone.
    fn is_all(self, number: f64) -> bool {
        self.elements().is_ok_and(|dense| dense.splat_value() == Some(number))
    }

    /// The one number of a constant that may since have been broadcast.
    fn repeated(self) -> Option<f64> {
        self.source_elements().ok()?.splat_value()
    }

    fn repeats(self, number: f64) -> bool {
        self.repeated() == Some(number)
    }

    /// The elements of a constant of integers or of a constant shape. Those beyond `i64` saturate.
    fn sizes(self) -> Matched<Vec<i64>>;
}

impl<'a> HloVal<'a> for Val<'a> {
    fn result_of(self, mnemonics: impl OpNames) -> Matched<Match<'a>> {
        self.producer().ok().filter(|producer| is_one_of(producer.op, mnemonics)).or_unrelated()
    }

    fn elements(self) -> Matched<&'a Dense> {
        self.dense().ok().filter(|dense| dense.ty() == self.ty()).or_unrelated()
    }

    fn source_elements(self) -> Matched<&'a Dense> {
        let source = |it: &Val<'a>| it.result_of(BROADCASTS).and_then(|op| op.operand(0)).ok();
        let chain = std::iter::successors(Some(self), source).take(LONGEST_CHAIN);
        chain.last().or_unrelated()?.elements()
    }

    fn sizes(self) -> Matched<Vec<i64>> {
        if let Ok(shape) = self.made_by(shape::CONST_SHAPE) {
            return shape.ints("shape");
        }
        let is_unsigned = self.element().is_unsigned();
        let saturate = |it: i64| if is_unsigned && it < 0 { i64::MAX } else { it };
        Ok(self.ints()?.into_iter().map(saturate).collect())
    }
}

pub const BROADCASTS: &[&str] = &[hlo::BROADCAST_IN_DIM, hlo::DYNAMIC_BROADCAST_IN_DIM];
/// How many ops that only move data a pattern looks through.
pub const LONGEST_CHAIN: usize = 8;

/// Whether a `compare` orders its elements as their type does.
pub fn has_usual_order(compare: Match<'_>) -> bool {
    let Ok(element) = compare.operand(0).map(Val::element) else { return false };
    match compare.text("compare_type") {
        Ok("TOTALORDER") => false,
        Ok("UNSIGNED") => element.is_unsigned() || element.is_int(1),
        Ok("SIGNED") => !element.is_unsigned(),
        _ => true,
    }
}

pub fn item<T: Copy>(items: &[T], index: i64) -> Matched<T> {
    usize::try_from(index).ok().and_then(|index| items.get(index)).copied().or_unrelated()
}

pub fn pick<T: Copy>(items: &[T], indices: &[i64]) -> Matched<Vec<T>> {
    indices.iter().map(|&index| item(items, index)).collect()
}

pub fn position(items: &[i64], wanted: i64) -> Matched<i64> {
    items.iter().position(|&it| it == wanted).map(|index| index as i64).or_unrelated()
}

/// The axes below `rank` that are not `taken`.
pub fn other_axes(rank: usize, taken: &[i64]) -> Vec<i64> {
    (0..rank as i64).filter(|axis| !taken.contains(axis)).collect()
}

/// `ty` with other sizes, unless it says more of its axes than their sizes.
pub fn reshaped_type(ty: Type, shape: &[i64]) -> Matched<Type> {
    require!(ty.encoding().is_none(), "`{ty}` has an encoding");
    require!(
        Uniform::of(ty.element()).is_none_or(|it| it.axis.is_none()),
        "`{ty}` is quantized along an axis"
    );
    Ok(ty.with_shape(shape))
}

/// A tensor of numbers that is `value` everywhere.
pub fn filled(ty: Type, value: f64) -> Matched<Dense> {
    require!(ty.static_shape().is_some() && Dense::element_bytes(ty.element()).is_some());
    Ok(if is_empty(ty) { Dense::from_bits(ty, []) } else { Dense::splat(ty, value) })
}

pub(crate) fn is_empty(ty: Type) -> bool {
    ty.element_count() == Some(0)
}

/// Tries `check` on the operands of a commutative op in both orders.
pub fn either<'a, T>(
    [a, b]: [Val<'a>; 2],
    check: impl Fn(Val<'a>, Val<'a>) -> Matched<T>,
) -> Matched<T> {
    check(a, b).or_else(|_| check(b, a))
}
