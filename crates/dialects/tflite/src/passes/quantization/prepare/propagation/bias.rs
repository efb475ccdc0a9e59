//! A bias is added to sums of products, and so must have their scale.

use mlir_analyzer_ir::{OpId, Place, Use};
use mlir_analyzer_semantics::types::Uniform;

use super::constants::{copy_for, values_of};
use super::{Port, Solver};
use crate::passes::quantization::kernels::{Bias, Runtime};
use crate::passes::quantization::params::{accumulator, checked, is_float_tensor};
use crate::passes::quantization::weights;

/// Leaves half of the accumulator to the products.
const GREATEST_BIAS: f64 = (i32::MAX / 2) as f64;

impl Solver<'_> {
    /// Returns whether there is nothing to wait for.
    pub(super) fn derive_bias(&mut self, op: OpId, bias: &Bias) -> bool {
        let port = Port::Operand(op, bias.operand);
        let ty = port.value(self.body).map(|value| value.ty()).filter(|&ty| is_float_tensor(ty));
        let Some(ty) = ty.filter(|_| self.params(port).is_none()) else { return true };
        let factor = |&index: &usize| Uniform::of(self.params(Port::Operand(op, index))?);
        let Some(factors) = bias.factors.iter().map(factor).collect::<Option<Vec<_>>>() else {
            return false;
        };
        let last_axis = ty.rank().unwrap_or(1).saturating_sub(1) as i64;
        if let Some(mut params) =
            accumulator(&factors, last_axis, self.settings.activations.is_legacy)
        {
            params.scales.iter_mut().for_each(|scale| *scale *= bias.multiplier);
            self.make_room(op, bias, &factors, &mut params);
            checked(&params).into_iter().for_each(|element| self.require(port, element));
        }
        true
    }

    /// Coarsens the channels of a constant filter whose biases would overflow.
    fn make_room(
        &mut self,
        id: OpId,
        bias: &Bias,
        factors: &[Uniform],
        params: &mut Uniform,
    ) -> Option<()> {
        let op = self.body.op(id);
        let operand = Runtime::TfLite.filter(op)?.operand;
        let (input, mut filter) = match factors {
            [filter, input] if bias.factors[0] == operand => (input, filter.clone()),
            [input, filter] => (input, filter.clone()),
            _ => return None,
        };
        let has_bytes = factors.iter().all(|factor| factor.storage.width() == Some(8));
        let weights = op.operand(operand).filter(|_| has_bytes && input.axis.is_none())?;
        let constant = weights.producer().filter(|&op| values_of(op).is_some())?.id();
        let ranges =
            weights::ranges(values_of(op.operand(bias.operand)?.producer()?)?, params.axis)?;

        let before = filter.clone();
        for ((range, scale), filter_scale) in
            ranges.iter().zip(&mut params.scales).zip(&mut filter.scales)
        {
            if range.magnitude() / *scale > GREATEST_BIAS {
                *scale = range.magnitude() / GREATEST_BIAS;
                *filter_scale = *scale / input.scales[0];
            }
        }
        let element = checked(&filter).filter(|_| filter != before)?;
        if weights.sole_user().is_none() {
            copy_for(
                self.body,
                Use { op: id, operand: operand as u32 },
                constant,
                Place::After(constant),
            );
        }
        self.found.inferred.insert(self.body.op(id).operand_ids()[operand], element);
        Some(())
    }
}
