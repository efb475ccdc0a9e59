//! The ops whose operands and results all have the same parameters.

use mlir_analyzer_ir::{Op, OpId, Type};
use mlir_analyzer_semantics::types::Uniform;

use super::{Port, Solver};
use crate::names::tfl;
use crate::passes::quantization::casts::is_quantize;
use crate::passes::quantization::params::{checked, envelope, is_float_tensor};
use crate::passes::quantization::prepare::axes;

fn operands(op: Op<'_>) -> impl Iterator<Item = Port> + Clone + use<> {
    let id = op.id();
    (0..op.operands().len()).map(move |index| Port::Operand(id, index))
}

fn ports(op: Op<'_>) -> Vec<Port> {
    operands(op).chain((0..op.results().len()).map(|index| Port::Result(op.id(), index))).collect()
}

impl Solver<'_> {
    /// Returns whether any port had parameters to share.
    pub(super) fn share_scale(&mut self, id: OpId) -> bool {
        let op = self.body.op(id);
        let is_float =
            |port: &Port| port.value(self.body).is_some_and(|it| is_float_tensor(it.ty()));
        let mut needy: Vec<_> = ports(op).into_iter().filter(is_float).collect();
        let element = if let Some(inputs) = self.rescaled_inputs(op) {
            needy.retain(|&port| self.given(port).is_none());
            let output = op.results().flat_map(|it| it.users()).find(|&user| is_quantize(user));
            let output = output.and_then(|cast| cast.result_types().next()).map(Type::element);
            output.or_else(|| checked(&envelope(&inputs)?))
        } else {
            choose(op, |port| self.given(port)).or_else(|| choose(op, |port| self.params(port)))
        };
        let Some(element) = element else { return false };
        if self.keeps_channels(op, element, &needy) {
            needy.into_iter().for_each(|port| self.require(port, element));
        }
        true
    }

    /// The parameters of the inputs that have some, if `op` is the one kernel that rescales them.
    fn rescaled_inputs(&self, op: Op<'_>) -> Option<Vec<Uniform>> {
        if !op.is(tfl::CONCATENATION) || self.settings.is_strict {
            return None;
        }
        let inputs: Vec<_> =
            operands(op).filter_map(|port| Uniform::of(self.given(port)?)).collect();
        let is_byte = |it: &Uniform| {
            it.axis.is_none() && it.storage.is_unsigned() && it.storage.width() == Some(8)
        };
        (!inputs.is_empty() && inputs.iter().all(is_byte)).then_some(inputs)
    }

    /// Whether per-channel parameters would mean the same channels at each port.
    fn keeps_channels(&self, op: Op<'_>, element: Type, ports: &[Port]) -> bool {
        let Some(Uniform { axis: Some(axis), scales, .. }) = Uniform::of(element) else {
            return true;
        };
        let has_channels = |port: &Port| {
            port.value(self.body).and_then(|it| it.ty().dim(axis as usize))
                == Some(scales.len() as i64)
        };
        axes::after(op, axis) == Some(axis) && ports.iter().all(has_channels)
    }
}

/// A sole operand decides, else a sole result, else the first port that can.
fn choose(op: Op<'_>, params: impl Fn(Port) -> Option<Type>) -> Option<Type> {
    let sole_operand = (op.operands().len() == 1).then_some(Port::Operand(op.id(), 0));
    let sole_result = (op.results().len() == 1).then_some(Port::Result(op.id(), 0));
    sole_operand.into_iter().chain(sole_result).chain(ports(op)).find_map(params)
}
