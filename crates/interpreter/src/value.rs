//! What an SSA value holds during a run.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use mlir_analyzer_ir::{DYNAMIC, Type, with_stack};
use mlir_analyzer_semantics::types::subtypes;

use crate::fault::{Fault, FaultKind, Result};
use crate::kernels::is_quantized;
use crate::list::List;
use crate::memory::MemRef;
use crate::tensor::{Kind, Tensor};

#[derive(Clone, Debug)]
pub enum Value {
    /// A scalar is a tensor of rank 0.
    Tensor(Tensor),
    Tuple(Rc<[Value]>),
    Resource(Rc<Variable>),
    List(Rc<List>),
    MemRef(MemRef),
    /// A token, a control edge or `none`.
    Nothing,
    /// In a fold, an operand that is not constant.
    Unknown,
}

/// A variable, a stack, or the memory of memrefs.
#[derive(Debug, Default)]
pub struct Variable {
    /// One without a name ends with the run, and is never seeded.
    pub name: Option<String>,
    /// The type of its value, if a handle tells.
    pub ty: Option<Type>,
    /// The value from before the run, once that is known.
    pub initial: RefCell<Option<Value>>,
    pub value: RefCell<Option<Value>>,
    pub is_written: Cell<bool>,
}

impl Variable {
    pub fn write(&self, value: Value) {
        self.is_written.set(true);
        self.value.replace(Some(value));
    }
}

/// The type of the tensors that a resource or a variant holds.
pub fn subtype(ty: Type) -> Option<Type> {
    subtypes(ty).first().copied()
}

impl From<List> for Value {
    fn from(list: List) -> Value {
        Value::List(Rc::new(list))
    }
}

impl From<Tensor> for Value {
    fn from(tensor: Tensor) -> Value {
        Value::Tensor(tensor)
    }
}

impl Value {
    pub fn tensor(&self) -> Result<&Tensor> {
        match self {
            Value::Tensor(tensor) => Ok(tensor),
            _ => Err(Fault::unsupported("an operand that is not a tensor of numbers or strings")),
        }
    }

    pub fn variable(&self) -> Result<&Rc<Variable>> {
        match self {
            Value::Resource(variable) => Ok(variable),
            _ => Err(Fault::unsupported("a resource that is not a variable or a stack")),
        }
    }

    pub fn memref(&self) -> Result<&MemRef> {
        match self {
            Value::MemRef(memref) => Ok(memref),
            _ => Err(Fault::unsupported("an operand that is not a buffer")),
        }
    }

    /// The tensors in it, each with what leads to it from `path`: `result 0[2]`.
    pub fn leaves(&self, path: &str) -> Vec<(String, Tensor)> {
        let part = |index: usize| format!("{path}[{index}]");
        match self {
            Value::Tensor(tensor) => vec![(path.into(), tensor.clone())],
            Value::Tuple(members) => with_stack(|| {
                members.iter().enumerate().flat_map(|(at, it)| it.leaves(&part(at))).collect()
            }),
            Value::List(list) => {
                let items = list.items().iter().enumerate();
                let set = items.filter_map(|(at, it)| Some((part(at), it.clone()?)));
                let length =
                    Tensor::from_size(list.len()).map(|it| (format!("the length of {path}"), it));
                length.into_iter().chain(set).collect()
            }
            Value::Resource(variable) => match &*variable.value.borrow() {
                Some(value @ (Value::Tensor(_) | Value::List(_))) if variable.name.is_none() => {
                    value.leaves(path)
                }
                // One with a name is looked at by that.
                _ => Vec::new(),
            },
            Value::MemRef(memref) => {
                memref.load().into_iter().map(|it| (path.into(), it)).collect()
            }
            Value::Nothing | Value::Unknown => Vec::new(),
        }
    }

    /// The value as one of type `ty`. A tensor takes the type's elements, and must have its shape.
    pub fn fit(self, ty: Type) -> Result<Value> {
        let tensor = match &self {
            Value::Tensor(tensor) => tensor,
            Value::MemRef(memref) => return check_shape(&memref.view.shape(), ty).map(|()| self),
            _ => return Ok(self),
        };
        check_shape(tensor.shape(), ty)?;
        let element = ty.element();
        // Such as `!shape.shape`, a reference type or a calibrated float.
        let is_label = || {
            element.as_dialect().is_some() && !is_quantized(element) && Kind::of(element).is_err()
        };
        if element == tensor.element() || is_label() {
            Ok(self)
        } else {
            Ok(tensor.convert(element)?.into())
        }
    }
}

fn check_shape(shape: &[usize], ty: Type) -> Result<()> {
    let fits = |(&written, &size): (&i64, &usize)| written == DYNAMIC || written == size as i64;
    if ty.shape().is_some_and(|it| it.len() != shape.len() || !it.iter().zip(shape).all(fits)) {
        let message = format!("a value of the shape {shape:?} does not have the type `{ty}`");
        return Err(Fault::new(FaultKind::WrongShape, message));
    }
    Ok(())
}
