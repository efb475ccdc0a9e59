//! Moves the casts around an op into the op.

use mlir_analyzer_analysis::verify_whole;
use mlir_analyzer_ir::{Body, NewOp, Place, Type};
use mlir_analyzer_rewrite::{Match, Matched, Miss, OrMiss, Val};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_tensor::require;

use super::{
    DEQUANTIZE, HALF, QUANTIZE, Settings, VERIFY, WEIGHT_ONLY, blocking_option, dequantized,
    reference,
};
use crate::passes::quantization::kernels::{Hybrid, Runtime, gives_floats_when_quantized};
use crate::passes::quantization::params::{is_float_tensor, is_quantized};

/// What an op is to take and give.
pub(super) struct Quantized<'a> {
    pub(super) operands: Vec<Val<'a>>,
    pub(super) results: Vec<Output<'a>>,
}

pub(super) struct Output<'a> {
    pub(super) ty: Type,
    /// The cast whose place the result takes.
    pub(super) cast: Option<Match<'a>>,
}

pub(super) fn absorb(m: Match<'_>) -> Matched {
    let settings = m.state::<Settings>()?;
    let takes_cast = m.all_operands().into_iter().any(|operand| dequantized(operand).is_ok());
    let gives_cast = || m.all_results().into_iter().any(|result| sole_cast(result).is_some());
    require!(is_candidate(m) && (takes_cast || gives_cast()));
    require!(settings.can_quantize(m.op), "`{}` has no quantized kernel", m.name());
    if let Some(option) = blocking_option(m) {
        return Err(Miss::Near(format!("`{option}` names the op")));
    }
    if !settings.is_hybrid(m.op) {
        return Quantized::wholly(m)?.apply(m);
    }
    let hybrid = Hybrid::of(m.op);
    let has_kernel =
        hybrid.as_ref().map_or(settings.custom_op(m.op) == Some(false), |it| it.has_kernel);
    require!(has_kernel && !m.options().flag(&WEIGHT_ONLY) && !m.options().flag(&HALF));
    let is_weight = |index| hybrid.as_ref().is_none_or(|it| it.weights.contains(&index));
    let operands = m.all_operands().into_iter().enumerate().map(|(index, operand)| {
        dequantized(operand).ok().filter(|_| is_weight(index)).unwrap_or(operand)
    });
    Quantized::wholly(m)
        .unwrap_or_else(|_| Quantized::with_float_results(m, operands.collect()))
        .apply(m)
}

/// Whether the op computes something from operands, and is not there to compare results.
pub(super) fn is_candidate(m: Match<'_>) -> bool {
    !m.op.operand_ids().is_empty()
        && ![QUANTIZE, DEQUANTIZE, reference::COMPARISON].contains(&m.name())
        && !m.has(Trait::Terminator)
        && !reference::is_compared(m.op)
}

fn sole_cast(result: Val<'_>) -> Option<Match<'_>> {
    let cast = result.users().next().filter(|user| result.has_one_use() && user.is(QUANTIZE));
    cast.filter(|_| is_float_tensor(result.ty()))
}

impl<'a> Quantized<'a> {
    pub(super) fn with_float_results(m: Match<'a>, operands: Vec<Val<'a>>) -> Quantized<'a> {
        Quantized {
            operands,
            results: m.op.result_types().map(|ty| Output { ty, cast: None }).collect(),
        }
    }

    /// With no float left among the operands and results.
    pub(super) fn wholly(m: Match<'a>) -> Matched<Quantized<'a>> {
        let mut operands = m.all_operands();
        for (index, operand) in
            operands.iter_mut().enumerate().filter(|(_, it)| is_float_tensor(it.ty()))
        {
            *operand = dequantized(*operand)
                .because(&format!("operand {index} has no quantization parameters"))?;
        }
        if gives_floats_when_quantized(m.op) {
            return Ok(Quantized::with_float_results(m, operands));
        }
        let shared =
            operands.iter().map(|operand| operand.element()).find(|&element| is_quantized(element));
        let shared = shared.filter(|_| Runtime::TfLite.keeps_scale(m.op));
        let output = |result: Val<'a>| match (sole_cast(result), shared) {
            _ if !is_float_tensor(result.ty()) => Ok(Output { ty: result.ty(), cast: None }),
            (Some(cast), _) => Ok(Output { ty: cast.ty()?, cast: Some(cast) }),
            (None, Some(element)) if result.use_count() == 0 => {
                Ok(Output { ty: result.ty().with_element(element), cast: None })
            }
            _ => Err(Miss::Near("a float result does not go to just one `tfl.quantize`".into())),
        };
        Ok(Quantized {
            operands,
            results: m.all_results().into_iter().map(output).collect::<Matched<_>>()?,
        })
    }

    pub(super) fn apply(self, m: Match<'a>) -> Matched {
        let types = self.results.iter().map(|output| output.ty);
        require!(self.operands != m.all_operands() || !types.eq(m.op.result_types()));
        if let Some(error) = self.first_error(m) {
            return Err(Miss::Near(format!("with quantized values, {error}")));
        }
        if m.options().flag(&VERIFY) && m.op.result_types().any(is_float_tensor) {
            return reference::add_quantized_twin(m, &self);
        }
        m.set_operands(self.operands)?;
        for (result, Output { ty, cast }) in m.all_results().into_iter().zip(self.results) {
            m.set_type(result, ty)?;
            cast.map_or(Ok(()), |cast| cast.replace([result]))?;
        }
        Ok(())
    }

    /// What the verifier would say of the op. The ops that hold others take any types.
    fn first_error(&self, m: Match<'_>) -> Option<String> {
        if m.op.regions().any(|region| !region.is_empty()) || m.has(Trait::Call) {
            return None;
        }
        let mut scratch = Body::default();
        let top = scratch.top().id();
        let mut new = NewOp::new(m.op.name()).results(self.results.iter().map(|output| output.ty));
        new.operands =
            self.operands.iter().map(|it| scratch.add_argument(top, it.ty(), None)).collect();
        new.regions = m.op.regions().map(|_| scratch.new_region()).collect();
        new.attrs = m.op.attrs().clone();
        scratch.insert(Place::End(top), new);
        let mut found = verify_whole(&scratch, m.registry(), None).into_iter();
        found.find(|it| it.is_error()).map(|error| error.message)
    }
}
