//! Slicing out what one value depends on, as a module of its own.

use std::collections::HashSet;

use itertools::Itertools;
use mlir_analyzer_analysis::Slice;
use mlir_analyzer_analysis::deadness::is_graph;
use mlir_analyzer_db::{Document, FileOp, Kind, Target};
use mlir_analyzer_driver::{print_chunk, with_line};
use mlir_analyzer_ir::{
    Attr, BlockId, Body, Mapping, NewOp, Op, OpId, Place, RegionId, Type, Value,
};
use mlir_analyzer_semantics::types::is_data;
use mlir_analyzer_syntax::{PrintOptions, TextSize};

/// The op at `offset` or the one that defines the value there, if it has results in a function.
fn seed(document: &Document, offset: TextSize) -> Option<FileOp<'_>> {
    let op = match document.target_at(offset) {
        Some(target @ Target { kind: Kind::Values(_), .. }) => target.value()?.producer()?,
        _ => document.op_at(offset)?,
    };
    (op.function().is_some() && op.results().len() > 0).then_some(op)
}

pub fn can_slice(document: &Document, offset: TextSize) -> bool {
    seed(document, offset).is_some()
}

/// A module whose `@main` computes the results of the op at `offset`, or why there is none.
pub fn slice(document: &Document, offset: TextSize) -> Result<String, String> {
    let nothing = || "only the result of an op in a function can be sliced out".to_owned();
    let op = seed(document, offset).ok_or_else(nothing)?;
    let function = op.function().ok_or_else(nothing)?;
    if let Some(error) = document.function_range(function).and_then(|it| document.first_error(it)) {
        return Err(with_line(document, &error));
    }
    let (whole, registry) = (document.function_body(function), document.registry());
    let is_seed = |it: &Op<'_>| document.source_op(*it) == Some(op);
    let copy = whole.walk().find(is_seed).ok_or_else(nothing)?;
    let slice = Slice::of(copy, registry).map_err(|writer| {
        let line =
            document.origin_range(writer.origin()).map_or(0, |it| document.position(it.start()).0);
        format!(
            "line {line}: this `{}` may change what the value is read from, but not on every path \
             to it, so no straight line of ops gives the value",
            writer.name()
        )
    })?;
    if let Some(input) = slice.inputs.iter().find(|it| it.ty().is_unknown()) {
        return Err(format!(
            "the type of `%{}` is not known, so it cannot be an argument",
            input.name()
        ));
    }
    let mut module = Body::default();
    let main = build(&slice, &mut module);
    let symbols = add_symbols(op, &mut module);
    let name = ["main", "reproducer"].into_iter().find(|name| !symbols.contains(*name));
    module.attrs_mut(main).set("sym_name", Attr::string(name.unwrap_or("reproducer_main")));
    let (chunk, options) =
        (document.chunk_at(offset), PrintOptions { keep_names: true, ..PrintOptions::default() });
    let text =
        print_chunk(document, chunk, &module, options).map_err(|it| with_line(document, &it))?;
    let result = document.alike(&text);
    match result.first_error(result.range()) {
        Some(error) => Err(format!("these ops cannot stand alone: {}", error.message)),
        None => Ok(Some(op.source())
            .filter(|it| !it.is_empty())
            .map_or(String::new(), |source| format!("// The result comes from {source}.\n"))
            + &text),
    }
}

/// Adds the function to `module`, as yet without a name.
fn build(slice: &Slice<'_>, module: &mut Body) -> OpId {
    let (region, entry) = new_region(module);
    let mut mapping = Mapping::default();
    for input in &slice.inputs {
        let argument = module.add_argument(entry, input.ty(), None);
        module.set_name(argument, input.name().replace('#', "_"));
        mapping.set(input.id(), argument);
    }
    let graph = slice.root.parent().filter(|&it| is_graph(it)).map(|it| (it, new_region(module)));
    for op in slice.root.body().walk().filter(|op| slice.ops.contains(&op.id())) {
        let block =
            graph.filter(|(it, _)| op.parent() == Some(*it)).map_or(entry, |(_, (_, block))| block);
        module.copy_op(op, Place::End(block), &mut mapping);
    }
    let (data, control): (Vec<_>, Vec<_>) =
        slice.root.results().filter(|it| !it.ty().is_unknown()).partition(|it| is_data(it.ty()));
    let copies =
        |values: &[Value<'_>]| values.iter().filter_map(|it| mapping.get(it.id())).collect_vec();
    let (mut results, types) = (copies(&data), data.iter().map(|it| it.ty()).collect_vec());
    if let Some((_, (region, block))) = graph {
        let fetched = if data.is_empty() { copies(&control) } else { results };
        module.insert(Place::End(block), NewOp::new("tf_executor.fetch").operands(fetched));
        let graph = NewOp::new("tf_executor.graph").results(types.clone()).region(region);
        let graph = module.insert(Place::End(entry), graph);
        results = module.op(graph).result_ids().to_vec();
    }
    module.insert(Place::End(entry), NewOp::new("func.return").operands(results));
    let signature = Type::function(slice.inputs.iter().map(|it| it.ty()).collect_vec(), types);
    let function = NewOp::new("func.func").attr("function_type", signature).region(region);
    module.insert(Place::End(module.top().id()), function)
}

fn new_region(body: &mut Body) -> (RegionId, BlockId) {
    let (region, block) = (body.new_region(), body.new_block());
    body.append_block(region, block);
    (region, block)
}

/// Copies the symbols that `module` refers to, and those that they do. Gives their names.
pub(crate) fn add_symbols(from: FileOp<'_>, module: &mut Body) -> HashSet<String> {
    let mut added: HashSet<_> =
        module.top().ops().filter_map(Op::symbol_name).map(String::from).collect();
    let mut pending = module.top().ops().map(Op::id).collect_vec();
    while let Some(op) = pending.pop() {
        let mut names = Vec::new();
        module
            .op(op)
            .walk()
            .for_each(|op| op.mentioned_symbols(|name| names.push(name.to_owned())));
        for name in names {
            let Some(symbol) = from.symbol(&name).filter(|_| added.insert(name)) else { continue };
            let spliced = symbol.to_body();
            let end = Place::End(module.top().id());
            pending.extend(
                spliced.top().ops().map(|op| module.copy_op(op, end, &mut Mapping::default())),
            );
        }
    }
    added
}
