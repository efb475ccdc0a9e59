//! Running a file's entry points.

use std::fmt;

use mlir_analyzer_dialects::Registry;
use mlir_analyzer_dialects::tf_type::is_resource;
use mlir_analyzer_ir::{Body, Op, Type, closest, count};

use crate::budget::{self, Limits};
use crate::draw::Draw;
use crate::fault::{Fault, FaultKind, Result};
use crate::program::{Program, path};
use crate::tensor::Tensor;
use crate::value::{Value, subtype};
use crate::world::{World, input_name};

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// By default `main`; without that, each function that takes nothing, or else the only public one.
    pub entry: Option<String>,
    /// The first arguments. The others are seeded. For a resource, the variable's value.
    pub inputs: Vec<Tensor>,
    pub seed: u64,
    pub limits: Limits,
}

#[derive(Clone, Debug)]
pub struct FunctionRun {
    /// Such as `@main`.
    pub function: String,
    /// Tuples and lists are flattened.
    pub results: Result<Vec<Tensor>>,
}

/// The options do not suit the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum RunError {
    NoSuchFunction(String),
    /// The function to run is not clear, or does not take the inputs.
    Misfit(String),
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (RunError::NoSuchFunction(message) | RunError::Misfit(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for RunError {}

pub fn run(
    body: &Body,
    registry: &Registry,
    options: &RunOptions,
) -> Result<Vec<FunctionRun>, RunError> {
    let program = Program::new(body, registry);
    let run_one = |function| {
        check_inputs(&program, function, &options.inputs)?;
        let results = budget::within(options.limits, || run_function(&program, function, options));
        Ok(FunctionRun { function: path(function), results })
    };
    entries(&program, options.entry.as_deref())?.into_iter().map(run_one).collect()
}

fn entries<'a>(program: &Program<'a>, wanted: Option<&str>) -> Result<Vec<Op<'a>>, RunError> {
    let matching = |test: &dyn Fn(Op<'a>) -> bool| {
        program.functions.iter().copied().filter(|&it| test(it)).collect::<Vec<_>>()
    };
    let name = wanted.map_or("main", |name| name.trim_start_matches('@'));
    let named = matching(&|function| path(function)[1..] == *name);
    if !named.is_empty() {
        return Ok(named);
    }
    if wanted.is_some() {
        let meant = closest(name, program.functions.iter().filter_map(|it| it.symbol_name()));
        let hint = meant.map_or(String::new(), |meant| format!("; did you mean `{meant}`?"));
        return Err(RunError::NoSuchFunction(format!(
            "there is no function `{name}` with a body{hint}"
        )));
    }
    let closed = matching(&|function| program.parameters(function).is_empty());
    let public = matching(&|function| {
        function.attr("sym_visibility").is_none_or(|it| it.as_str() == Some("public"))
    });
    match (closed.is_empty(), public.len()) {
        (false, _) => Ok(closed),
        (true, 1) => Ok(public),
        _ if program.functions.is_empty() => {
            Err(RunError::NoSuchFunction("there is no function to run".into()))
        }
        _ => Err(RunError::Misfit(
            "there is no `@main`, so the function to run must be named".into(),
        )),
    }
}

/// The type of the tensor that stands for an argument.
fn given_type(ty: Type) -> Type {
    subtype(ty).filter(|_| is_resource(ty)).unwrap_or(ty)
}

fn check_inputs<'a>(
    program: &Program<'a>,
    function: Op<'a>,
    inputs: &[Tensor],
) -> Result<(), RunError> {
    let (types, name) = (program.input_types(function), path(function));
    if inputs.len() > types.len() {
        return Err(RunError::Misfit(format!(
            "`{name}` takes {}, not {}",
            count(types.len(), "input"),
            inputs.len()
        )));
    }
    for (index, (input, ty)) in inputs.iter().zip(types).enumerate() {
        let (ty, from) = (given_type(ty), input.element());
        let loses_a_part = from.is_float() && ty.element().is_integer()
            || from.as_complex().is_some() && ty.element().as_complex().is_none();
        let is_scalar = ty.is_shaped() || input.rank() == 0;
        if loses_a_part || !is_scalar || Value::from(input.clone()).fit(ty).is_err() {
            return Err(RunError::Misfit(format!(
                "argument {index} of `{name}` is a `{ty}`, but its input is a `{}`",
                input.ty()
            )));
        }
    }
    Ok(())
}

/// If seeded inputs make the function trap, others are tried. The first trap is the one reported.
fn run_function<'a>(
    program: &Program<'a>,
    function: Op<'a>,
    options: &RunOptions,
) -> Result<Vec<Tensor>> {
    let types = program.input_types(function);
    let mut first_trap = None;
    for draw in Draw::attempts(function, options.seed) {
        let world = World::new(program, &draw);
        let input = |(index, &ty): (usize, &Type)| match options.inputs.get(index) {
            Some(given) if is_resource(ty) => Ok(world.holding(
                input_name(index),
                ty,
                Value::from(given.clone()).fit(given_type(ty))?,
            )),
            Some(given) => Ok(given.clone().into()),
            None => world.seeded(&input_name(index), ty),
        };
        let inputs = types
            .iter()
            .enumerate()
            .map(input)
            .collect::<Result<_>>()
            .map_err(|it| it.at(function))?;
        let is_seeded = |world: &World<'_>| {
            options.inputs.len() < types.len() || !world.drawn.borrow().is_empty()
        };
        match world.call(function, inputs) {
            Ok(results) => {
                return Ok(results.iter().flat_map(|it| it.leaves("")).map(|it| it.1).collect());
            }
            Err(fault) if fault.is_trap() && is_seeded(&world) => {
                first_trap = first_trap.or(Some(fault))
            }
            Err(fault) if fault.kind == FaultKind::Limit => return Err(first_trap.unwrap_or(fault)),
            Err(fault) => return Err(fault),
        }
    }
    Err(first_trap.unwrap_or_else(|| Fault::trap("there are no inputs to try")))
}
