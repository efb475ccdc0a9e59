//! What an SSA value holds during a run.

use std::rc::Rc;

use mlir_analyzer_ir::{DYNAMIC, Type};
use mlir_analyzer_tensor::require;

use crate::fault::{Fault, Result};
use crate::tensor::{Kind, Tensor};

#[derive(Clone, Debug)]
pub(crate) enum Value {
    /// A scalar is a tensor of rank 0.
    Tensor(Tensor),
    Tuple(Rc<[Value]>),
    /// A token, a control edge or `none`.
    Nothing,
    /// In a fold, an operand that is not constant.
    Unknown,
}

impl From<Tensor> for Value {
    fn from(tensor: Tensor) -> Value {
        Value::Tensor(tensor)
    }
}

impl Value {
    pub(crate) fn tensor(&self) -> Result<&Tensor> {
        match self {
            Value::Tensor(tensor) => Ok(tensor),
            _ => Err(Fault::unsupported("an operand that is not a tensor of numbers or strings")),
        }
    }

    /// The value as one of type `ty`. A tensor takes the type's elements, and must have its shape.
    pub(crate) fn fit(self, ty: Type) -> Result<Value> {
        let Value::Tensor(tensor) = &self else { return Ok(self) };
        if let Some(written) = ty.shape() {
            let fits =
                |(&written, &size): (&i64, &usize)| written == DYNAMIC || written == size as i64;
            let shape = tensor.shape();
            require!(
                written.len() == shape.len() && written.iter().zip(shape).all(fits),
                "a value of the shape {shape:?} does not have the type `{ty}`"
            );
        }
        let element = ty.element();
        // Such as `!shape.shape`, a reference type or a calibrated float.
        let is_label = || {
            element.as_dialect().is_some()
                && !element.is("quant.uniform")
                && Kind::of(element).is_err()
        };
        if element == tensor.element() || is_label() {
            Ok(self)
        } else {
            Ok(tensor.convert(element)?.into())
        }
    }
}
