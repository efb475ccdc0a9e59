//! Running a file's entry points.

use std::cell::RefCell;
use std::fmt;

use mlir_analyzer_ir::{Body, Op, Type, closest, count};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::{Uniform, is_resource};

use crate::budget::{self, Limits};
use crate::compare::{Disagreement, first_difference};
use crate::debug::trace::{Event, Observer, Tracer};
use crate::draw::Draw;
use crate::fault::{Fault, FaultKind, Result};
use crate::program::{Program, path};
use crate::tensor::{Kind, Tensor};
use crate::value::{Value, subtype};
use crate::world::{World, input_name};

/// The attribute that lists the weights whose values are made up, so that nobody takes the results
/// for a model's.
pub const INVENTED_WEIGHTS: &str = "mlir_analyzer.invented_weights";

#[derive(Clone, Debug, Default)]
pub struct RunOptions {
    /// By default `main`; without that, each function that takes nothing, or else the only public one.
    pub entry: Option<String>,
    /// The first arguments. For a resource or a memref, what it holds.
    pub inputs: Vec<Tensor>,
    /// Without one, a run that is given inputs invents no other value.
    pub seed: Option<u64>,
    pub limits: Limits,
}

#[derive(Clone, Debug)]
pub struct FunctionRun {
    /// Such as `@main`.
    pub function: String,
    /// Tuples and lists are flattened.
    pub results: Result<Vec<Tensor>>,
    /// The arguments, variables and constants whose values are made up.
    pub invented: Vec<String>,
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
    run_observed(body, registry, options, None)
}

/// The same, showing each value to `observer`.
pub fn run_observed(
    body: &Body,
    registry: &Registry,
    options: &RunOptions,
    mut observer: Option<&mut (dyn Observer + '_)>,
) -> Result<Vec<FunctionRun>, RunError> {
    let program = Program::new(body, registry);
    let run_one = |function| {
        check_call(&program, function, options)?;
        let mut invented = frozen_inventions(function);
        let draws = Draw::attempts(function, options.seed.unwrap_or(0));
        let finished = budget::within(options.limits, || {
            run_function(&program, function, options, draws, &mut invented, observer.as_deref_mut())
        });
        Ok(FunctionRun {
            function: path(function),
            results: finished.map(|it| it.results),
            invented,
        })
    };
    entries(&program, options.entry.as_deref())?.into_iter().map(run_one).collect()
}

/// The types of the tensors that the first function to run takes.
pub fn wanted_inputs(
    body: &Body,
    registry: &Registry,
    entry: Option<&str>,
) -> Result<Vec<Type>, RunError> {
    let program = Program::new(body, registry);
    let functions = entries(&program, entry)?;
    Ok(functions
        .into_iter()
        .take(1)
        .flat_map(|it| program.input_types(it))
        .map(given_type)
        .collect())
}

pub(crate) fn check_call<'a>(
    program: &Program<'a>,
    function: Op<'a>,
    options: &RunOptions,
) -> Result<(), RunError> {
    check_inputs(program, function, &options.inputs)?;
    let wanted = program.input_types(function);
    let lacks = |ty: &Type| !ty.is_none() && !ty.is("stablehlo.token") && !ty.is("mhlo.token");
    if !options.may_invent() && wanted[options.inputs.len()..].iter().any(lacks) {
        return Err(RunError::Misfit(format!(
            "`{}` takes {}, not {}; give `--seed` to have the rest invented",
            path(function),
            count(wanted.len(), "input"),
            options.inputs.len()
        )));
    }
    Ok(())
}

impl RunOptions {
    fn may_invent(&self) -> bool {
        self.seed.is_some() || self.inputs.is_empty()
    }
}

/// The weights that a pass has made up, as it lists them on the function or around it.
fn frozen_inventions(function: Op<'_>) -> Vec<String> {
    let lists = function.ancestors().filter_map(|op| op.attr(INVENTED_WEIGHTS)?.as_array());
    lists.flatten().filter_map(|name| Some(format!("the frozen {}", name.as_str()?))).collect()
}

pub(crate) fn entries<'a>(
    program: &Program<'a>,
    wanted: Option<&str>,
) -> Result<Vec<Op<'a>>, RunError> {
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
    let is_public = |function: Op<'a>| {
        function.attr("sym_visibility").is_none_or(|it| it.as_str() == Some("public"))
    };
    // An initializer or a branch takes no arguments either. `tfl.call_once` names one in a string.
    let ops = program.functions.iter().flat_map(|it| it.walk().skip(1));
    let mentioned: rustc_hash::FxHashSet<_> = ops
        .flat_map(|op| op.attrs().iter())
        .filter_map(|(_, it)| it.as_symbol().or_else(|| it.as_str()))
        .collect();
    let is_helper = |function: Op<'a>| {
        !is_public(function) && function.symbol_name().is_some_and(|it| mentioned.contains(it))
    };
    let closed =
        matching(&|function| program.parameters(function).is_empty() && !is_helper(function));
    let public = matching(&is_public);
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

pub(crate) fn check_inputs<'a>(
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
        if let Ok(Some(at)) = first_misfit(input, ty.element()) {
            return Err(RunError::Misfit(format!(
                "argument {index} of `{name}` is a `{ty}`, which cannot hold the {}{} of its input",
                at.in_tensor(input),
                at.place()
            )));
        }
    }
    Ok(())
}

/// The first element that would wrap, saturate or overflow as an `element`.
fn first_misfit(input: &Tensor, element: Type) -> Result<Option<Disagreement>> {
    let (uniform, converted) = (Uniform::of(element), input.convert(element)?);
    if let Some(Uniform { min, max, .. }) = uniform.filter(|_| input.element().is_integer()) {
        let range = min as f64..=max as f64;
        let wide = input.widened()?.convert(Type::f64())?;
        return first_difference(&wide, &wide, &|it, _| range.contains(&it));
    }
    if matches!((input.kind(), converted.kind()), (Kind::Int(_), Kind::Int(_))) {
        let [ours, theirs] = [input, &converted].map(|it| it.convert(Type::f64()));
        return first_difference(&ours?, &theirs?, &|a, b| a == b);
    }
    let wide = if converted.element().as_complex().is_some() {
        Type::complex(Type::f64())
    } else {
        Type::f64()
    };
    let is_clamped = input.exceeds(element)?;
    let step = Uniform::of(element).into_iter().flat_map(|it| it.scales).fold(0.0, f64::max);
    first_difference(&input.convert(wide)?, &converted.convert(wide)?, &|a, b| {
        a.is_finite() == b.is_finite() && !(is_clamped && (a - b).abs() > step)
    })
}

pub(crate) struct Finished {
    pub(crate) draw: Draw,
    /// If the run was observed, the inputs before the first that is no tensor.
    pub(crate) inputs: Vec<Tensor>,
    pub(crate) results: Vec<Tensor>,
    /// The last values of the variables and buffers that were written.
    pub(crate) written: Vec<(String, Tensor)>,
}

/// If seeded inputs make the function trap, others are tried. The first trap is the one reported.
pub(crate) fn run_function<'a>(
    program: &Program<'a>,
    function: Op<'a>,
    options: &RunOptions,
    draws: impl IntoIterator<Item = Draw>,
    invented: &mut Vec<String>,
    observer: Option<&mut (dyn Observer + '_)>,
) -> Result<Finished> {
    let types = program.input_types(function);
    let mut first_trap = None;
    let observer = observer.map(RefCell::new);
    let listener =
        |event: &Event<'_>| observer.as_ref().map_or(Ok(()), |it| it.borrow_mut().see(event));
    for draw in draws {
        let mut world = World::new(program, &draw);
        if let Some(observer) = &observer {
            observer.borrow_mut().start(function);
            world.tracer = Some(Tracer::new(&listener));
        }
        world.may_invent = options.may_invent();
        world.precision.ignores_range = true;
        let input = |(index, &ty): (usize, &Type)| match options.inputs.get(index) {
            Some(given) => world.input(input_name(index), ty, given),
            None => world.seeded(&input_name(index), ty),
        };
        let inputs: Vec<Value> = types
            .iter()
            .enumerate()
            .map(input)
            .collect::<Result<_>>()
            .map_err(|it| it.at(function))?;
        let is_seeded = |world: &World<'_>| {
            options.inputs.len() < types.len() || !world.drawn.borrow().is_empty()
        };
        let given = inputs
            .iter()
            .map_while(|it| it.tensor().ok().filter(|_| observer.is_some()).cloned())
            .collect();
        match world.call(function, inputs) {
            Ok(results) => {
                invented.extend(world.invented.take());
                let variables = world.variables.borrow();
                let written = variables.iter().filter(|it| it.1.is_written.get());
                let written = written.flat_map(|(name, it)| {
                    it.value.borrow().as_ref().map_or(Vec::new(), |it| it.leaves(name))
                });
                let results = results.iter().flat_map(|it| it.leaves("")).map(|it| it.1).collect();
                return Ok(Finished {
                    draw: draw.clone(),
                    inputs: given,
                    results,
                    written: written.collect(),
                });
            }
            Err(fault) if fault.is_trap() && is_seeded(&world) => {
                first_trap = first_trap.or(Some(fault))
            }
            Err(fault) if fault.kind == FaultKind::Limit => return Err(first_trap.unwrap_or(fault)),
            Err(fault) => {
                // Inputs that are made up may be why a check fails, or a NaN comes.
                invented.extend(world.invented.take().into_iter().filter(|_| observer.is_some()));
                return Err(fault);
            }
        }
    }
    Err(first_trap.unwrap_or_else(|| Fault::trap("there are no inputs to try")))
}
