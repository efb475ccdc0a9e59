//! An op with the values of its operands.

use std::ops::{Bound, RangeBounds};

use mlir_analyzer_ir::{Attr, Name, Op, Type};
use mlir_analyzer_schema::OPERAND_SEGMENTS;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::Uniform;
use mlir_analyzer_tensor::require;

use crate::fault::{Fault, FaultKind, Result};
use crate::machine::Machine;
use crate::memory::MemRef;
use crate::tensor::{Tensor, size, sizes};
use crate::value::Value;

#[derive(Clone)]
pub struct Call<'a> {
    pub op: Op<'a>,
    /// The op's name, or that of another op which means the same.
    pub name: Name,
    pub operands: Vec<Value>,
    pub registry: &'a Registry,
}

fn missing(what: String) -> Fault {
    Fault::trap(format!("{what} is missing or malformed"))
}

impl<'a> Call<'a> {
    pub fn new(op: Op<'a>, registry: &'a Registry, operands: Vec<Value>) -> Call<'a> {
        Call { op, name: op.name(), operands, registry }
    }

    pub fn renamed(&self, name: &str) -> Call<'a> {
        Call { name: name.into(), ..self.clone() }
    }

    /// Takes a name, or a bare mnemonic.
    pub fn is(&self, name: &str) -> bool {
        self.name == name || self.name.mnemonic() == name
    }

    pub fn value(&self, index: usize) -> Result<&Value> {
        self.operands.get(index).ok_or_else(|| missing(format!("operand {index}")))
    }

    pub fn values(&self, range: impl RangeBounds<usize>) -> Result<Vec<Value>> {
        let range: (Bound<usize>, Bound<usize>) =
            (range.start_bound().cloned(), range.end_bound().cloned());
        Ok(self.operands.get(range).ok_or_else(|| missing("an operand".into()))?.to_vec())
    }

    /// A quantized operand gives the floats that it stands for.
    pub fn tensor(&self, index: usize) -> Result<Tensor> {
        self.value(index)?.tensor()?.dequantize()
    }

    pub fn memref(&self, index: usize) -> Result<&MemRef> {
        self.value(index)?.memref()
    }

    /// The first operands.
    pub fn first<const N: usize>(&self) -> Result<[Tensor; N]> {
        self.tensors(..N)?.try_into().map_err(|_| missing("an operand".into()))
    }

    pub fn tensors(&self, range: impl RangeBounds<usize>) -> Result<Vec<Tensor>> {
        self.values(range)?.iter().map(|value| value.tensor()?.dequantize()).collect()
    }

    /// An operand that may be absent, or `none`.
    pub fn optional(&self, index: usize) -> Result<Option<Tensor>> {
        match self.operands.get(index) {
            None | Some(Value::Nothing) => Ok(None),
            _ => self.tensor(index).map(Some),
        }
    }

    /// An operand of a product, in the result's type, in which the terms are summed.
    pub fn factor(&self, index: usize) -> Result<Tensor> {
        self.tensor(index)?.convert(self.element()?)
    }

    /// A list with a number or two for each axis.
    pub fn ints(&self, index: usize) -> Result<Vec<i64>> {
        self.value(index)?.tensor()?.to_short_list()
    }

    /// A list of any length.
    pub fn indices(&self, index: usize) -> Result<Vec<i64>> {
        self.value(index)?.tensor()?.to_indices()
    }

    /// How many operands are in the first of several groups.
    pub fn first_group_size(&self) -> Result<usize> {
        self.read(OPERAND_SEGMENTS, |sizes| usize::try_from(*sizes.as_ints()?.first()?).ok())
    }

    pub fn sizes(&self, index: usize) -> Result<Vec<usize>> {
        require!(self.shape(index)?.len() <= 1, "operand {index} is not a list of sizes");
        sizes(&self.ints(index)?).map_err(|fault| Fault { kind: FaultKind::WrongShape, ..fault })
    }

    pub fn int(&self, index: usize) -> Result<i64> {
        self.value(index)?.tensor()?.to_int()
    }

    /// The one number in each of these operands.
    pub fn each_int(&self, range: impl RangeBounds<usize>) -> Result<Vec<i64>> {
        self.tensors(range)?.iter().map(Tensor::to_int).collect()
    }

    /// An operand's shape, which its type may tell even where its value is not known.
    pub fn shape(&self, index: usize) -> Result<Vec<usize>> {
        match (self.value(index)?, self.op.operand(index).and_then(|it| it.ty().static_shape())) {
            (Value::Tensor(tensor), _) => Ok(tensor.shape().to_vec()),
            (Value::MemRef(memref), _) => Ok(memref.view.shape()),
            (_, Some(shape)) => sizes(shape),
            _ => Err(Fault::unsupported("an operand whose shape is not known")),
        }
    }

    pub fn rank(&self, index: usize) -> Result<usize> {
        let written = self.op.operand(index).and_then(|it| it.ty().rank());
        written.map_or_else(|| Ok(self.shape(index)?.len()), Ok)
    }

    pub fn result_type(&self) -> Result<Type> {
        Ok(self.op.result(0).ok_or_else(|| missing("the result".into()))?.ty())
    }

    /// The first result's element type; if that is quantized, the floats that it stands for.
    pub fn element(&self) -> Result<Type> {
        let element = self.result_type()?.element();
        Ok(Uniform::of(element).map_or(element, |it| it.expressed))
    }

    pub fn result_shape(&self) -> Result<Vec<usize>> {
        let shape = self.result_type()?.static_shape();
        sizes(shape.ok_or_else(|| Fault::unsupported("a result whose shape is not static here"))?)
    }

    /// An attribute or its default.
    pub fn find(&self, name: &str) -> Option<&'a Attr> {
        self.registry.attr(self.op, name)
    }

    pub fn read<T>(&self, name: &str, read: impl FnOnce(&'a Attr) -> Option<T>) -> Result<T> {
        self.find(name).and_then(read).ok_or_else(|| missing(format!("the attribute `{name}`")))
    }

    pub fn int_attr(&self, name: &str) -> Result<i64> {
        self.read(name, Attr::as_int)
    }

    pub fn size_attr(&self, name: &str) -> Result<usize> {
        size(self.int_attr(name)?)
    }

    pub fn ints_attr(&self, name: &str) -> Result<Vec<i64>> {
        self.read(name, Attr::as_ints)
    }

    pub fn float_attr(&self, name: &str) -> Result<f64> {
        self.read(name, Attr::as_float)
    }

    pub fn tensor_attr(&self, name: &str) -> Result<Tensor> {
        Tensor::from_attr(self.read(name, Some)?)
    }

    /// Zero if it is absent.
    pub fn int_or_zero(&self, name: &str) -> i64 {
        self.find(name).and_then(Attr::as_int).unwrap_or(0)
    }

    /// False if it is absent.
    pub fn flag(&self, name: &str) -> bool {
        self.find(name).is_some_and(|attr| attr.is_unit() || attr.as_bool() == Some(true))
    }

    /// A string or the case of an enumeration; empty if it is absent.
    pub fn text(&self, name: &str) -> &'a str {
        self.find(name).and_then(Attr::as_case).unwrap_or_default()
    }

    /// Calls the function that an attribute names.
    pub fn invoke(
        &self,
        machine: &mut Machine<'a>,
        name: &str,
        arguments: Vec<Value>,
    ) -> Result<Vec<Value>> {
        machine.call_symbol(self.op, self.read(name, Some)?, arguments)
    }

    /// For an attribute whose value no kernel handles.
    pub fn unsupported(&self, name: &str) -> Fault {
        let value = self.find(name).map_or("nothing".into(), Attr::to_string);
        Fault::unsupported(format!("{value} as `{name}`"))
    }
}
