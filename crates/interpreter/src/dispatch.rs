//! How an op's row says what running it does.

use mlir_analyzer_ir::{Attr, AttrKind, Block, Name, Op, Type};
use mlir_analyzer_semantics::{Registry, Row};

use crate::MemRef;
use crate::call::Call;
use crate::fault::{Fault, Result};
use crate::kernels::{Binary, Unary};
use crate::machine::Machine;
use crate::tensor::Tensor;
use crate::value::Value;

pub type Results = Result<Vec<Value>>;

type Control = for<'a> fn(&mut Machine<'a>, &Call<'a>) -> Results;
type Finish = fn(&Call<'_>, Vec<Value>) -> Results;
type Branch = for<'a> fn(&Call<'a>) -> Result<(Block<'a>, Vec<Value>)>;

/// See [`Runs`].
#[derive(Clone, Copy)]
pub enum Kernel {
    Unary(Unary),
    Binary(Binary),
    Tensor(fn(&Call<'_>) -> Result<Tensor>),
    Buffer(fn(&Call<'_>) -> Result<MemRef>),
    Values(fn(&Call<'_>) -> Results),
    Control(Control),
    Calls(&'static str),
    Branch(Branch),
    Like(&'static str),
}

struct After(Finish);

/// The ways in which a row gives its ops a kernel. The machine converts each result to its written
/// element type.
pub trait Runs {
    fn runs(&mut self, kernel: Kernel) -> &mut Row;

    /// Changes the results of the kernel.
    fn after(&mut self, finish: Finish) -> &mut Row;

    fn unary(&mut self, function: Unary) -> &mut Row {
        self.runs(Kernel::Unary(function))
    }

    fn binary(&mut self, function: Binary) -> &mut Row {
        self.runs(Kernel::Binary(function))
    }

    /// For an op with one tensor as its result.
    fn kernel(&mut self, kernel: fn(&Call<'_>) -> Result<Tensor>) -> &mut Row {
        self.runs(Kernel::Tensor(kernel))
    }

    /// For an op with one memref as its result.
    fn buffer(&mut self, kernel: fn(&Call<'_>) -> Result<MemRef>) -> &mut Row {
        self.runs(Kernel::Buffer(kernel))
    }

    fn kernel_values(&mut self, kernel: fn(&Call<'_>) -> Results) -> &mut Row {
        self.runs(Kernel::Values(kernel))
    }

    /// For an op that runs regions or functions, or needs the world around it.
    fn control(&mut self, kernel: Control) -> &mut Row {
        self.runs(Kernel::Control(kernel))
    }

    /// The op gives its operands to the function that this attribute names.
    fn calls(&mut self, attr: &'static str) -> &mut Row {
        self.runs(Kernel::Calls(attr))
    }

    /// For a terminator: the block to which it goes, and that block's arguments.
    fn branch(&mut self, kernel: Branch) -> &mut Row {
        self.runs(Kernel::Branch(kernel))
    }

    /// The op has the operands, attributes and meaning of another.
    fn runs_as(&mut self, name: &'static str) -> &mut Row {
        self.runs(Kernel::Like(name))
    }
}

impl Runs for Row {
    fn runs(&mut self, kernel: Kernel) -> &mut Row {
        self.extend(kernel)
    }

    fn after(&mut self, finish: Finish) -> &mut Row {
        self.extend(After(finish))
    }
}

impl Kernel {
    pub fn of(registry: &Registry, name: Name) -> Option<Kernel> {
        registry.info(name)?.semantics.all().next().copied()
    }
}

impl<'a> Call<'a> {
    /// Runs an op that needs nothing but its operands and attributes.
    pub fn run(&self) -> Results {
        match Kernel::of(self.registry, self.name) {
            Some(Kernel::Unary(function)) => one(self.tensor(0)?.unary(function)?),
            Some(Kernel::Binary(function)) => {
                one(self.tensor(0)?.binary(function, &self.tensor(1)?)?)
            }
            Some(Kernel::Tensor(kernel)) => one(kernel(self)?),
            Some(Kernel::Buffer(kernel)) => Ok(vec![kernel(self)?.into()]),
            Some(Kernel::Values(kernel)) => kernel(self),
            _ => Err(Fault::unsupported("this op")),
        }
    }

    /// What the op of that name makes of `operand` alone.
    pub fn apply(&self, name: &str, operand: Tensor) -> Result<Tensor> {
        let results = Call { operands: vec![operand.into()], ..self.renamed(name) }.run()?;
        results.first().map_or(Err(Fault::unsupported(name)), |it| it.tensor().cloned())
    }

    fn run_in(&self, machine: &mut Machine<'a>) -> Results {
        match Kernel::of(self.registry, self.name) {
            Some(Kernel::Control(kernel)) => kernel(machine, self),
            Some(Kernel::Calls(attr)) => self.invoke(machine, attr, self.operands.clone()),
            Some(Kernel::Like(name)) => self.renamed(name).run_in(machine),
            _ => self.run(),
        }
    }
}

pub(crate) fn run<'a>(machine: &mut Machine<'a>, call: &Call<'a>) -> Results {
    if let Some(ty) = elided(call.op).filter(|_| call.op.is_exact()) {
        return Ok(vec![machine.world()?.seeded(&format!("an elided `{ty}`"), ty)?]);
    }
    let info = call.registry.info_of(call.op).ok_or_else(|| Fault::unsupported("this op"))?;
    let results = call.run_in(machine)?;
    match info.semantics.all().next() {
        Some(After(finish)) => finish(call, results),
        None => Ok(results),
    }
}

pub(crate) fn branch<'a>(call: &Call<'a>) -> Result<(Block<'a>, Vec<Value>)> {
    match Kernel::of(call.registry, call.name) {
        Some(Kernel::Branch(kernel)) => kernel(call),
        _ => Err(Fault::unsupported("this op")),
    }
}

/// The function that `op` calls whatever its operands are.
pub(crate) fn sure_callee<'a>(op: Op<'a>, registry: &Registry) -> Option<&'a Attr> {
    match Kernel::of(registry, op.name())? {
        Kernel::Calls(attr) => op.attr(attr),
        _ => None,
    }
}

pub fn one(tensor: Tensor) -> Results {
    Ok(vec![tensor.into()])
}

pub fn many(tensors: impl IntoIterator<Item = Tensor>) -> Results {
    Ok(tensors.into_iter().map(Value::from).collect())
}

/// The type of a constant whose elements were left out when the file was printed.
fn elided(op: Op<'_>) -> Option<Type> {
    match op.attr("value").filter(|_| op.operand_ids().is_empty())?.kind() {
        AttrKind::Resource { key, .. } if key == "__elided__" => op.result_types().next(),
        _ => None,
    }
}
