//! Gives the arguments of a StableHLO program more exact types.

use itertools::Itertools;
use mlir_analyzer_ir::Attr;
use mlir_analyzer_ir::Dense;
use mlir_analyzer_ir::NewOp;
use mlir_analyzer_ir::Op;
use mlir_analyzer_ir::Place;
use mlir_analyzer_ir::Type;
use mlir_analyzer_ir::count;
use mlir_analyzer_rewrite::{
    Fallible, Functions, OptionInfo, OptionKind, PassInfo, Run, Scope, failure, insert_value, meet,
    update_signature,
};
use mlir_analyzer_schema::Literals;

use crate::names::stablehlo;

const TYPES: OptionInfo = OptionInfo::new(
    "types",
    OptionKind::Text,
    "",
    "The new type of each argument, with commas between.",
);

pub(crate) const PASS: PassInfo = PassInfo {
    name: "stablehlo-refine-arguments",
    summary: "Gives the entry's arguments static shapes, for `stablehlo-refine-shapes` to spread.",
    scope: Scope::Module,
    is_exact: true,
    dialects: &["stablehlo"],
    options: &[TYPES],
    run,
};

fn run(run: &mut Run<'_>) -> Fallible {
    let Some(entry) = super::refine_shapes::entry(&Functions::of(run.body, run.registry))? else {
        return Ok(());
    };
    let text = run.options.text(&TYPES);
    let types = run.registry.ty(&format!("tuple<{text}>")).and_then(Type::as_tuple);
    let types = types.ok_or_else(|| failure(entry, format!("`{text}` is not a list of types")))?;
    let Some(block) = run.body.op(entry).entry(0) else { return Ok(()) };
    let (start, arguments) = (block.id(), block.argument_ids().to_vec());
    if arguments.len() != types.len() {
        let (given, taken) = (count(types.len(), "type"), count(arguments.len(), "argument"));
        return Err(failure(entry, format!("`types` has {given}, but the function has {taken}")));
    }
    for (index, (&argument, &new)) in arguments.iter().zip(types).enumerate().rev() {
        let old = run.body.value(argument).ty();
        if old == new {
            continue;
        }
        let refines = old.is_tensor()
            && new.is_tensor()
            && old.element() == new.element()
            && meet(old, new) == new;
        let Some(shape) = new.static_shape().filter(|_| refines) else {
            let message =
                format!("argument {index} is a `{old}`, and `{new}` is no static shape of that");
            return Err(failure(entry, message));
        };
        // The users keep the old type, until the shapes are refined.
        let uses = run.body.value(argument).uses().collect_vec();
        run.body.set_type(argument, new);
        let sizes = Type::tensor([shape.len() as i64], Type::int(64));
        let constant = NewOp::new(stablehlo::CONSTANT)
            .results([sizes])
            .attr("value", Dense::from_ints(sizes, shape.iter().copied()));
        let first = run.body.block(start).first().map_or(entry, Op::id);
        let sizes = insert_value(run.body, entry, Place::Before(first), constant);
        let wrapper = NewOp::new(stablehlo::CUSTOM_CALL)
            .operands([argument, sizes])
            .results([old])
            .attr("call_target_name", Attr::string("stablehlo.shape_refinement_operand_wrapper"))
            .attr(
                "indices_of_shape_operands",
                Dense::from_ints(Type::tensor([1], Type::int(64)), [1]),
            );
        let wrapped = insert_value(run.body, entry, Place::Before(first), wrapper);
        uses.iter().for_each(|it| run.body.set_operand(it.op, it.operand as usize, wrapped));
    }
    update_signature(run.body, entry);
    Ok(())
}
