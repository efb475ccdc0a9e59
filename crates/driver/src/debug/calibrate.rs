//! Running a model on samples, and writing the range of each activation into it.

use indexmap::IndexMap;
use mlir_analyzer_db::Document;
use mlir_analyzer_interpreter::debug::{Keep, Recorder};
use mlir_analyzer_interpreter::{RunError, RunOptions, Tensor, run_observed, wanted_inputs};
use mlir_analyzer_ir::{Body, DYNAMIC, Dense, NewOp, Op, Place, Type, Value, ValueId};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::PrintOptions;
use rustc_hash::FxHashSet;

use super::only_chunk;
use super::places::ValuePlace;
use crate::Diagnostic;
use crate::execute::{load_errors, located};
use crate::opt::print_chunk;
use crate::resources::with_blobs;

const STATISTICS: &str = "quantfork.stats";

#[derive(Debug, Default)]
pub struct Calibrated {
    /// Empty if there are diagnostics.
    pub text: String,
    pub diagnostics: Vec<Diagnostic>,
    pub invented: Vec<String>,
    pub samples: usize,
    /// How many values have got a range.
    pub ranged: usize,
    /// The activations that no sample has reached.
    pub unreached: Vec<ValuePlace>,
}

/// Each of the inputs holds all the samples for one argument.
pub fn calibrate(document: &Document, options: &RunOptions) -> Result<Calibrated, RunError> {
    let mut result = Calibrated { diagnostics: load_errors(document), ..Calibrated::default() };
    if !result.diagnostics.is_empty() {
        return Ok(result);
    }
    let (chunk, registry) = (only_chunk(document)?, document.registry());
    let mut body = document.start_rewrite(chunk).body;
    drop_statistics(&mut body);
    let runnable = with_blobs(document, chunk, body.clone());
    let samples =
        samples(&options.inputs, &wanted_inputs(&runnable, registry, options.entry.as_deref())?)?;
    result.samples = samples.len();
    let mut ranges = IndexMap::<ValueId, (f64, f64)>::new();
    for (index, inputs) in samples.into_iter().enumerate() {
        let mut recorder = Recorder::new(registry, &|_| None, Keep::Ranges);
        let options = RunOptions { inputs, ..options.clone() };
        for run in run_observed(&runnable, registry, &options, Some(&mut recorder))? {
            result.invented = run.invented;
            if let Err(fault) = run.results {
                result.diagnostics.push(
                    located(document, chunk, &body, &fault).note(format!("on sample {index}")),
                );
                return Ok(result);
            }
        }
        for (value, record) in recorder.records.into_iter().flatten() {
            if record.summary.nans > 0
                && body.value(value).producer().is_none_or(|it| !it.operand_ids().is_empty())
            {
                let at = ValuePlace::of(document, body.value(value)).range;
                let message =
                    format!("this value has a NaN on sample {index}, so its range means nothing");
                result.diagnostics.push(Diagnostic::new(
                    mlir_analyzer_ir::Code::RunFailed,
                    at,
                    message,
                ));
                return Ok(result);
            }
            if let Some((low, high)) = record.summary.range {
                let known = ranges.entry(value).or_insert((low, high));
                *known = (known.0.min(low), known.1.max(high));
            }
        }
    }
    for value in activations(document, &body) {
        match ranges.get(&value) {
            Some(&range) => result.ranged += usize::from(mark(&mut body, value, range).is_some()),
            None => result.unreached.push(ValuePlace::of(document, body.value(value))),
        }
    }
    let debug_info = body.walk().any(|it| it.location().is_some());
    match print_chunk(
        document,
        chunk,
        &body,
        PrintOptions { debug_info, ..PrintOptions::default() },
    ) {
        Ok(text) => result.text = text,
        Err(error) => result.diagnostics.push(*error),
    }
    Ok(result)
}

/// The inputs of each run.
fn samples(arrays: &[Tensor], types: &[Type]) -> Result<Vec<Vec<Tensor>>, RunError> {
    if arrays.len() > types.len() {
        let wanted = mlir_analyzer_ir::count(types.len(), "input");
        return Err(RunError::Misfit(format!("the function takes {wanted}, not {}", arrays.len())));
    }
    let mut columns = Vec::new();
    for (index, (array, &ty)) in arrays.iter().zip(types).enumerate() {
        columns.push(split(array, ty).filter(|it| !it.is_empty()).ok_or_else(|| {
            RunError::Misfit(format!("argument {index} is a `{ty}`, and a `{}` is no list of samples or of whole batches for it", array.ty()))
        })?);
    }
    let count = columns.iter().map(Vec::len).max().unwrap_or(0);
    if let Some(index) = columns.iter().position(|it| ![1, count].contains(&it.len())) {
        return Err(RunError::Misfit(format!(
            "argument {index} has {} samples, but another has {count}",
            columns[index].len()
        )));
    }
    Ok((0..count).map(|at| columns.iter().map(|it| it[at % it.len()].clone()).collect()).collect())
}

/// Samples lie along an axis of their own, or along that of the batch.
fn split(array: &Tensor, ty: Type) -> Option<Vec<Tensor>> {
    let shape = if ty.is_shaped() { ty.shape() } else { Some(&[][..]) };
    match shape {
        Some([]) if array.rank() == 0 => Some(vec![array.clone()]),
        Some(&[batch, ref rest @ ..]) if rest.len() + 1 == array.rank() => {
            let batch = if batch == DYNAMIC { 1 } else { batch as usize };
            let batches =
                array.shape()[0].checked_div(batch).filter(|it| it * batch == array.shape()[0])?;
            array.split_evenly(0, batches).ok()
        }
        Some(shape) if shape.len() + 1 != array.rank() => None,
        _ => array.unstack(0).ok(),
    }
}

fn drop_statistics(body: &mut Body) {
    for op in body.walk().filter(|it| it.is(STATISTICS)).map(Op::id).collect::<Vec<_>>() {
        if let (&[input], &[result]) = (body.op(op).operand_ids(), body.op(op).result_ids()) {
            body.replace_uses(result, input);
            body.erase(op);
        }
    }
}

/// The tensors of `f32` that are used, but for weights and what is made of weights alone.
fn activations(document: &Document, body: &Body) -> Vec<ValueId> {
    let registry = document.registry();
    let (mut fixed, mut found) = (FxHashSet::<ValueId>::default(), Vec::<Value<'_>>::new());
    for op in body.walk() {
        let is_pure =
            registry.has_trait(op, Trait::Pure) || registry.has_trait(op, Trait::ConstantLike);
        if registry.is_function(op) {
            found.extend(op.entry(0).into_iter().flat_map(|it| it.arguments()));
        } else if is_pure && op.operand_ids().iter().all(|it| fixed.contains(it)) {
            fixed.extend(op.result_ids());
        } else if op.regions().len() == 0
            && op.parent().is_some_and(|it| !registry.has_trait(it, Trait::GraphRegions))
        {
            found.extend(op.results());
        }
    }
    found.retain(|it| it.ty().is_tensor() && it.ty().element() == Type::f32() && !it.is_unused());
    found.into_iter().map(Value::id).collect()
}

fn mark(body: &mut Body, id: ValueId, (low, high): (f64, f64)) -> Option<()> {
    let value = body.value(id);
    let bits = [low, high].map(|it| u128::from((it as f32).to_bits()));
    let bounds = Dense::from_bits(Type::tensor(vec![2], Type::f32()), bits);
    let mut new =
        NewOp::new(STATISTICS).operands([id]).results([value.ty()]).attr("layerStats", bounds);
    new.location = value.producer().map_or(value.location(), Op::location).cloned();
    let place =
        value.producer().map_or(Place::Start(value.block()?.id()), |it| Place::After(it.id()));
    let op = body.insert(place, new);
    body.replace_uses_if(id, body.op(op).result_ids()[0], |user| user.id() != op);
    Some(())
}
