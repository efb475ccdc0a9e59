//! The XLA ops that have more to them than a shape rule.

use mlir_analyzer_dialects::{XlaNumbers, host_module};
use mlir_analyzer_ir::{Attr, Op, OpId, Type, with_stack};
use mlir_analyzer_rewrite::{Fallible, Functions, meet, signature};
use mlir_analyzer_tensor::ConvDims;

use super::Inference;
use crate::ops::op_failure;

impl Inference<'_, '_> {
    pub(super) fn visit_xla(&mut self, id: OpId) -> Fallible {
        let op = self.op(id);
        if op.is("tf.XlaConvV2") {
            return convolution_fault(op).map_or(Ok(()), |fault| Err(op_failure(op, fault)));
        }
        if op.is("tf._XlaHostComputeMlir") {
            let types = with_stack(|| self.host_results(id)).unwrap_or_default();
            self.refine_results(id, types.to_vec());
        }
        Ok(())
    }

    /// What the function that the op holds as text gives for the op's operands.
    fn host_results(&self, id: OpId) -> Option<&'static [Type]> {
        let op = self.op(id);
        let mut module = host_module(op, self.run.registry)?;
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

/// What is wrong with a convolution of static shapes, in the phrases that upstream's tests match.
fn convolution_fault(op: Op<'_>) -> Option<String> {
    let shapes: Vec<_> = op.operand_types().map(Type::static_shape).collect::<Option<_>>()?;
    let &[input, kernel] = shapes.first_chunk()?;
    for (name, rank) in [("input", input.len()), ("kernel", kernel.len())] {
        if rank <= 2 {
            let what = format!("{name} tensor argument");
            return Some(format!(
                "{what} is {rank} which is invalid, since {what} must has a rank greater than 2."
            ));
        }
    }
    let layouts = XlaNumbers::parse(op.attr("dimension_numbers")?.as_bytes()?)?.conv_dims();
    let [of_input, of_kernel, of_output] = layouts.each_ref().map(|layout| layout.spatial.len());
    let unequal = [
        (input.len() != kernel.len(), "both input tensor and kernel tensor"),
        (of_input != of_kernel, "Both arguments to convolution"),
        (of_input != of_output, "Both input and output of convolution"),
    ];
    match unequal.into_iter().find(|(is_so, _)| *is_so) {
        Some((_, what)) => Some(format!("{what} must have same number of dimensions.")),
        None => group_fault(op, [(input, &layouts[0]), (kernel, &layouts[1])]),
    }
}

fn group_fault(op: Op<'_>, operands: [(&[i64], &ConvDims); 2]) -> Option<String> {
    let size = |sizes: &[i64], axis| sizes.get(usize::try_from(axis).ok()?).copied();
    let [input, kernel] =
        operands.map(|(sizes, axes)| size(sizes, axes.batch).zip(size(sizes, axes.feature)));
    let ((batch, features), (outputs, taken)) = (input?, kernel?);
    let constant = op.operand(6)?.producer().filter(|it| it.is("tf.Const"))?;
    let groups = *constant.attr("value")?.as_ints()?.first()?;
    let batches = op.attr("batch_group_count").and_then(Attr::as_int).unwrap_or(1);
    let by_groups = format!("feature_group_count (value {groups})");
    Some(if groups <= 0 {
        format!("feature_group_count must be a positive number, got {groups}")
    } else if batches <= 0 {
        format!("batch_group_count must be a positive number, got {batches}")
    } else if groups.min(batches) > 1 {
        format!(
            "both batch_group_count {batches}and feature_group_count {groups} cannot be greater than 1"
        )
    } else if outputs % batches != 0 {
        format!(
            "Expected output feature dimension size (value {outputs}) to be a multiple of batch group count {batches}"
        )
    } else if taken.checked_mul(groups) != Some(features) {
        format!(
            "Expected the size of kernel_input_features (value {taken}) in rhs times {by_groups} in \
             lhs should equal the size of the z dimension (value {features}) in lhs."
        )
    } else if outputs % groups != 0 {
        format!(
            "Expected output feature dimension (value {outputs}) to be divisible by {by_groups}."
        )
    } else if batch % batches != 0 {
        format!(
            "Expected input batch dimension (value {batch} ) to be divisible by batch_group_count (value {batches}); "
        )
    } else {
        return None;
    })
}
