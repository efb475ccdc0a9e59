//! Tells the constants that have a range of their own from those whose users decide.

use mlir_analyzer_ir::{Attr, Body, Dense, Op, OpId, Place, Substitution, Type, Use};
use mlir_analyzer_upstream::names::arith;
use rustc_hash::FxHashMap;

use crate::passes::quantization::casts::{is_dequantize, is_quantize};
use crate::passes::quantization::kernels::{Filter, Runtime};
use crate::passes::quantization::params::{Format, is_float_tensor};
use crate::passes::quantization::prepare::Settings;
use crate::passes::quantization::weights;

/// A constant that gets its parameters from its values.
#[derive(Default)]
pub(super) struct Weight {
    filter: Option<Filter>,
}

impl Weight {
    pub(super) fn params(&self, constant: Op<'_>, settings: &Settings) -> Option<Type> {
        let format = Format { bits: 8, is_narrow: self.filter.is_some(), ..settings.activations };
        let axis = self
            .filter
            .and_then(|it| it.axis)
            .filter(|_| format.is_signed && settings.is_per_channel);
        weights::covering(values_of(constant)?, format, axis)
    }
}

pub(super) fn values_of(constant: Op<'_>) -> Option<&Dense> {
    constant.attr("value").filter(|_| constant.is(arith::CONSTANT)).and_then(Attr::as_dense)
}

/// Gives each user that decides a constant's parameters a copy of its own. Returns the weights.
pub(super) fn separate(
    body: &mut Body,
    function: OpId,
    runtime: Runtime,
) -> FxHashMap<OpId, Weight> {
    let is_wanted = |op: &Op<'_>| {
        op.is(arith::CONSTANT)
            && op.result_types().all(is_float_tensor)
            && values_of(*op).is_none_or(|values| values.float(0).is_some_and(f64::is_finite))
    };
    let constants: Vec<_> = body.op(function).walk().filter(is_wanted).map(Op::id).collect();
    let mut weights = FxHashMap::<_, Weight>::default();
    for constant in constants {
        let uses: Vec<_> = body.op(constant).results().flat_map(|result| result.uses()).collect();
        for &usage in &uses {
            let (user, operand) = (body.op(usage.op), usage.operand as usize);
            let user_decides = is_quantize(user)
                || is_dequantize(user)
                || runtime.keeps_scale(user)
                || runtime.biases(user).iter().any(|bias| bias.operand == operand);
            if !user_decides {
                let weight = weights.entry(constant).or_default();
                weight.filter =
                    weight.filter.or(runtime.filter(user).filter(|it| it.operand == operand));
            } else if uses.len() > 1 {
                copy_for(body, usage, constant, Place::Before(constant));
            }
        }
    }
    weights
}

pub(super) fn copy_for(body: &mut Body, usage: Use, constant: OpId, place: Place) {
    let copy = body.duplicate(constant, place, &mut Substitution::default());
    body.set_operand(usage.op, usage.operand as usize, body.op(copy).result_ids()[0]);
}
