//! Builders of the `tfl` ops that many patterns make.

use mlir_analyzer_analysis::is_pure;
use mlir_analyzer_ir::{Attr, DYNAMIC, Type};
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Val};
use mlir_analyzer_tensor::require;

use crate::names::tfl;

/// The attribute that names what an op applies to its result.
pub const ACTIVATION: &str = "fused_activation_function";

/// Each method stages its ops, operands first.
pub trait Tfl<'a>: Copy {
    /// An `arith.constant`, or a `tfl.pseudo_const` where that cannot hold the value.
    fn tfl_constant(self, value: impl Into<Attr>) -> Val<'a>;

    /// A constant of rank 1 with `i32` elements. The pattern misses if one does not fit.
    fn i32s(self, values: impl IntoIterator<Item = i64>) -> Val<'a>;

    /// A constant of rank 0.
    fn scalar(self, element: Type, value: f64) -> Val<'a>;

    /// What stands for an operand that is left out.
    fn no_value(self) -> Val<'a>;

    /// Starts an op whose fused activation is `NONE`.
    fn unfused(self, name: &str, operands: impl IntoIterator<Item = Val<'a>>) -> Building<'a>;

    /// Starts a `tfl.fully_connected` with default weights and no activation.
    fn fully_connected(self, operands: [Val<'a>; 3], keep_num_dims: bool) -> Building<'a>;

    /// A `tfl.reshape` to `shape`, of which one size may be `DYNAMIC`.
    fn reshape(self, input: Val<'a>, shape: &[i64]) -> Val<'a>;

    fn transpose(self, input: Val<'a>, permutation: &[i64]) -> Val<'a>;

    /// A `tfl.cast`, or `input` itself if it has those elements.
    fn cast(self, input: Val<'a>, element: Type) -> Val<'a>;
}

impl<'a> Tfl<'a> for Match<'a> {
    fn tfl_constant(self, value: impl Into<Attr>) -> Val<'a> {
        let value = value.into();
        let ty = value.value_type().unwrap_or_else(Type::none);
        self.constant(self.constant_op("tfl", &value, ty), value)
    }

    fn i32s(self, values: impl IntoIterator<Item = i64>) -> Val<'a> {
        self.tfl_constant(self.index_list(32, values))
    }

    fn scalar(self, element: Type, value: f64) -> Val<'a> {
        self.tfl_constant(self.number(element, value))
    }

    fn no_value(self) -> Val<'a> {
        self.tfl_constant(Attr::unit())
    }

    fn unfused(self, name: &str, operands: impl IntoIterator<Item = Val<'a>>) -> Building<'a> {
        self.build(name, operands).attr(ACTIVATION, Attr::string("NONE"))
    }

    fn fully_connected(self, operands: [Val<'a>; 3], keep_num_dims: bool) -> Building<'a> {
        self.unfused(tfl::FULLY_CONNECTED, operands)
            .attr("weights_format", Attr::string("DEFAULT"))
            .attr("keep_num_dims", Attr::bool(keep_num_dims))
    }

    fn reshape(self, input: Val<'a>, shape: &[i64]) -> Val<'a> {
        let sizes = self.i32s(shape.iter().map(|&size| if size == DYNAMIC { -1 } else { size }));
        self.build(tfl::RESHAPE, [input, sizes]).value(Type::tensor(shape, input.element()))
    }

    fn transpose(self, input: Val<'a>, permutation: &[i64]) -> Val<'a> {
        self.build(tfl::TRANSPOSE, [input, self.i32s(permutation.iter().copied())]).inferred()
    }

    fn cast(self, input: Val<'a>, element: Type) -> Val<'a> {
        match input.element() == element {
            true => input,
            false => self.build(tfl::CAST, [input]).value(input.ty().with_element(element)),
        }
    }
}

pub fn i32_attr(value: impl TryInto<i32>) -> Matched<Attr> {
    value.try_into().ok().map(Attr::i32).because("an attribute does not fit in 32 bits")
}

pub(crate) fn is_half(ty: Type) -> bool {
    ty.element().is_float() && ty.element().width() == Some(16)
}

/// The same op between casts from and to 16-bit floats.
pub(crate) fn in_single_precision(m: Match<'_>) -> Matched {
    let sees_bits = matches!(
        m.op.name().mnemonic(),
        "Bitcast" | "Cast" | "NextAfter" | "bitcast_convert" | "convert"
    );
    require!(m.op.operand_types().any(is_half) && !sees_bits);
    require!(m.op.regions().len() == 0 && is_pure(m.op, m.registry()));
    let wide = |ty: Type| if is_half(ty) { ty.with_element(Type::f32()) } else { ty };
    let operands: Vec<_> =
        m.all_operands().into_iter().map(|it| m.cast(it, wide(it.ty()).element())).collect();
    let results = m.rebuild(operands).values(m.op.result_types().map(wide));
    m.replace(results.into_iter().zip(m.op.result_types()).map(|(it, ty)| m.cast(it, ty.element())))
}
