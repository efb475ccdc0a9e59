//! The XLA ops that have more to them than a shape rule.

use mlir_analyzer_ir::{OpId, Type, Value, with_stack};
use mlir_analyzer_rewrite::{Fallible, Functions, Snapshot, failure, meet, signature};

use super::Inference;
use crate::names::tf;
use crate::ops::xla::tf_host_module;

impl Inference<'_, '_> {
    pub(super) fn visit_xla(&mut self, id: OpId) -> Fallible {
        let op = self.op(id);
        if op.is(tf::XLA_CONV_V2) {
            // XLA would refuse to compile it.
            let facts =
                Snapshot::new(|value: Value<'_>| self.fact(value)).infer(op, self.run.registry);
            return facts.map(drop).map_err(|error| failure(id, error.message));
        }
        if op.is(tf::_XLA_HOST_COMPUTE_MLIR) {
            let types = with_stack(|| self.host_results(id)).unwrap_or_default();
            self.refine_results(id, types.to_vec());
        }
        Ok(())
    }

    /// What the function that the op holds as text gives for the op's operands.
    fn host_results(&self, id: OpId) -> Option<&'static [Type]> {
        let op = self.op(id);
        let mut module = tf_host_module(op, self.run.registry)?;
        let functions = Functions::of(&module, self.run.registry);
        let function = functions.named("host_func")?;
        let arguments = module.op(function).entry(0)?.argument_ids().to_vec();
        for (argument, ty) in arguments.into_iter().zip(op.operand_types()) {
            module.set_type(argument, meet(module.value(argument).ty(), ty));
        }
        let versions = self.run.module_attr("tf.versions")?.clone();
        module.attrs_mut(functions.module?).set("tf.versions", versions);
        let step = self.run.catalog.step(self.run.pass.name, "").ok()?;
        step.run(&mut module, self.run.registry, &[]).diagnostics.is_empty().then_some(())?;
        Some(signature(module.op(function)).1)
    }
}
