//! What a run has beyond its values: variables, seeded inputs, and notes on its precision.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use fastrand::Rng;
use indexmap::IndexSet;
use mlir_analyzer_ir::{Op, Origin, Type, with_stack};
use mlir_analyzer_semantics::types::is_resource;
use mlir_analyzer_tensor::Shape;
use rustc_hash::FxHashMap;

use crate::FaultKind;
use crate::debug::trace::Tracer;
use crate::draw::Draw;
use crate::fault::{Fault, Result};
use crate::list::List;
use crate::machine::Machine;
use crate::memory::MemRef;
use crate::precision::Precision;
use crate::program::Program;
use crate::tensor::{Tensor, signed};
use crate::value::{Value, Variable, subtype};

/// How many items a seeded TensorList has.
const SEEDED_ITEMS: usize = 4;

pub struct World<'a> {
    pub program: &'a Program<'a>,
    draw: &'a Draw,
    pub(crate) variables: RefCell<BTreeMap<String, Rc<Variable>>>,
    /// The names of the values that were drawn, but for the arguments.
    pub(crate) drawn: RefCell<BTreeSet<String>>,
    /// The names of all that was seeded, in the order of its first use.
    pub(crate) invented: RefCell<IndexSet<String>>,
    pub(crate) may_invent: bool,
    /// How often each op has drawn random numbers.
    turns: RefCell<FxHashMap<Origin, u64>>,
    /// How many assertions have held.
    pub checks: Cell<usize>,
    pub(crate) precision: Precision,
    pub(crate) tracer: Option<Tracer<'a>>,
}

/// The name of a function's input, counting those that a caller gives.
pub(crate) fn input_name(index: usize) -> String {
    format!("argument {index}")
}

impl<'a> World<'a> {
    pub(crate) fn new(program: &'a Program<'a>, draw: &'a Draw) -> World<'a> {
        let (variables, drawn, invented, turns, checks, precision) = Default::default();
        let may_invent = true;
        World {
            program,
            draw,
            variables,
            drawn,
            invented,
            may_invent,
            turns,
            checks,
            precision,
            tracer: None,
        }
    }

    /// Calls a function on the inputs that no global is bound to.
    pub(crate) fn call(&'a self, function: Op<'a>, inputs: Vec<Value>) -> Result<Vec<Value>> {
        let mut inputs = inputs.into_iter();
        let parameters = self.program.parameters(function).into_iter();
        let arguments = parameters.filter_map(|it| {
            it.bound.map(|global| self.global(global, it.ty)).or_else(|| inputs.next().map(Ok))
        });
        let arguments = arguments.collect::<Result<_>>();
        let results = arguments
            .and_then(|all| Machine::new(self.program.registry, Some(self)).call(function, all));
        results.map_err(|fault| fault.at(function))
    }

    fn global(&self, global: Op<'a>, ty: Type) -> Result<Value> {
        let name = format!("global @{}", global.symbol_name().unwrap_or_default());
        let value = global.attr("value").map(Tensor::from_attr).transpose()?.map(Value::from);
        match value {
            Some(value) if is_resource(ty) => Ok(self.holding(name, ty, value)),
            Some(value) => Ok(value),
            None => self.seeded(&name, ty),
        }
    }

    /// The argument of type `ty` that stands for `given`.
    pub(crate) fn input(&self, name: String, ty: Type, given: &Tensor) -> Result<Value> {
        Ok(match subtype(ty).filter(|_| is_resource(ty)) {
            Some(held) => self.holding(name, ty, Value::from(given.clone()).fit(held)?),
            None if is_resource(ty) => self.holding(name, ty, given.clone().into()),
            None if ty.is_memref() => self.buffer(name, ty, Some(given.clone()))?.into(),
            None if ty.is("stablehlo.token") => Value::Nothing,
            None => given.clone().into(),
        })
    }

    /// The memory of that name. At first it has `contents`, or seeded ones.
    pub fn buffer(&self, name: String, ty: Type, contents: Option<Tensor>) -> Result<MemRef> {
        let memory = self.variable(name.clone(), Some(ty));
        if memory.initial.borrow().is_none() {
            let contents = contents.map_or_else(|| self.invent(&name, ty), Ok)?;
            let contents = Value::from(contents.convert(ty.element())?);
            memory.initial.replace(Some(contents.clone()));
            memory.value.replace(Some(contents));
        }
        MemRef::of(memory)
    }

    fn invent(&self, name: &str, ty: Type) -> Result<Tensor> {
        if !self.may_invent {
            let message = format!("{name} has no value; give `--seed` to have one invented");
            return Err(Fault::new(FaultKind::Unsupported, message));
        }
        if !name.starts_with("argument ") {
            self.drawn.borrow_mut().insert(name.into());
        }
        self.invented.borrow_mut().insert(name.into());
        self.draw.tensor(name, ty)
    }

    /// A handle of type `ty` to a variable that starts as `value`.
    pub(crate) fn holding(&self, name: String, ty: Type, value: Value) -> Value {
        let variable = self.variable(name, subtype(ty));
        variable.initial.replace(Some(value.clone()));
        variable.value.replace(Some(value));
        Value::Resource(variable)
    }

    /// What the variables hold now counts as their first values.
    pub fn start_over_from_here(&self) {
        for variable in self.variables.borrow().values().filter(|it| it.is_written.replace(false)) {
            variable.initial.replace(variable.value.borrow().clone());
        }
    }

    pub fn variable(&self, name: String, ty: Option<Type>) -> Rc<Variable> {
        let new = Variable { name: Some(name.clone()), ty, ..Variable::default() };
        self.variables.borrow_mut().entry(name).or_insert_with(|| Rc::new(new)).clone()
    }

    /// The variable's value. One that nobody has set is seeded, as `wanted` unless its type is known.
    pub fn read(&self, variable: &Variable, wanted: Option<Type>) -> Result<Value> {
        if let Some(value) = variable.value.borrow().clone() {
            return Ok(value);
        }
        let name = variable
            .name
            .as_ref()
            .ok_or_else(|| Fault::trap("the variable is read before it is set"))?;
        let ty = variable
            .ty
            .into_iter()
            .chain(wanted)
            .min_by_key(|ty| (ty.static_shape().is_none(), ty.rank().is_none()));
        let value = self.seeded(
            name,
            ty.ok_or_else(|| Fault::unsupported(format!("{name}, whose type is not known")))?,
        )?;
        variable.initial.replace(Some(value.clone()));
        variable.value.replace(Some(value.clone()));
        Ok(value)
    }

    /// A value for something that the file leaves open.
    pub fn seeded(&self, name: &str, ty: Type) -> Result<Value> {
        if ty.is_memref() {
            let shared = self.draw.shares_buffers().then(|| format!("argument of type `{ty}`"));
            return Ok(self.buffer(shared.unwrap_or(name.into()), ty, None)?.into());
        }
        if let Some(members) = ty.as_tuple() {
            let member = |(at, &ty): (usize, &Type)| {
                with_stack(|| self.seeded(&format!("{name}[{at}]"), ty))
            };
            return Ok(Value::Tuple(
                members.iter().enumerate().map(member).collect::<Result<_>>()?,
            ));
        }
        Ok(match (ty.element().as_dialect().map(|it| it.name().as_str()), subtype(ty)) {
            (Some("tf_type.resource"), held) => Value::Resource(self.variable(name.into(), held)),
            (Some("tf_type.variant"), Some(item)) => {
                let item = Type::tensor(signed(&self.draw.shape(name, item)?), item.element());
                let mut list = List::new(Shape::of(item), None);
                for at in 0..SEEDED_ITEMS {
                    list.push(self.invent(&format!("{name}[{at}]"), item)?)?;
                }
                list.into()
            }
            (Some("stablehlo.token" | "mhlo.token"), _) => Value::Nothing,
            _ if ty.is_none() => Value::Nothing,
            _ => self.invent(name, ty)?.into(),
        })
    }

    /// A name for what `op` draws, which it keeps through rewrites.
    pub fn name_of(op: Op<'_>) -> String {
        let Origin { part, op: index } = op.origin();
        format!("what op {part}.{index} draws")
    }

    /// Random numbers for this turn of `op`.
    pub fn rng(&self, op: Op<'_>) -> Rng {
        let turn =
            *self.turns.borrow_mut().entry(op.origin()).and_modify(|it| *it += 1).or_default();
        self.drawn.borrow_mut().insert(World::name_of(op));
        self.draw.rng(&format!("{} {turn}", World::name_of(op)))
    }
}
