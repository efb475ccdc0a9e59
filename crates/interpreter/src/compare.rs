//! Single elements: showing them, and finding the first at which two tensors differ.

use std::fmt;
use std::sync::Arc;

use itertools::Itertools;
use mlir_analyzer_ir::FloatKind;
use num_complex::Complex64;

use crate::budget::work;
use crate::fault::Result;
use crate::kernels::coordinates;
use crate::tensor::{Data, Kind, Tensor};

/// How many elements a tensor shows.
const SHOWN: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub enum Number {
    Bool(bool),
    Int(i128),
    Float(f64, FloatKind),
    Complex(Complex64, FloatKind),
    Text(Arc<[u8]>),
}

impl Number {
    /// The element at `position`, which must be within the tensor.
    pub(crate) fn at(tensor: &Tensor, position: usize) -> Number {
        let at = if tensor.is_splat() { 0 } else { position };
        let kind = match tensor.kind() {
            Kind::Float(kind) | Kind::Complex(kind) => kind,
            _ => FloatKind::F64,
        };
        match (tensor.stored(), tensor.kind()) {
            (Data::Ints(values), Kind::Int(int)) if !int.is_bool => {
                Number::Int(int.widen(values[at]))
            }
            (Data::Ints(values), _) => Number::Bool(values[at] != 0),
            (Data::Singles(values), _) => {
                Number::Float(crate::tensor::element::widen(values[at]), kind)
            }
            (Data::Floats(values), _) => Number::Float(values[at], kind),
            (Data::Complex(values), _) => Number::Complex(values[at], kind),
            (Data::Text(values), _) => Number::Text(values[at].clone()),
        }
    }

    /// The real and the imaginary part of a float or a complex number, and zeros for the rest.
    pub fn parts(&self) -> [f64; 2] {
        match *self {
            Number::Float(value, _) => [value, 0.0],
            Number::Complex(value, _) => [value.re, value.im],
            _ => [0.0; 2],
        }
    }

    fn is_inexact(&self) -> bool {
        matches!(self, Number::Float(..) | Number::Complex(..))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let spell = |value: f64, kind| match kind {
            FloatKind::F64 => format!("{value:?}"),
            _ => format!("{:?}", value as f32),
        };
        match self {
            Number::Bool(value) => write!(f, "{value}"),
            Number::Int(value) => write!(f, "{value}"),
            Number::Float(value, kind) => f.write_str(&spell(*value, *kind)),
            Number::Complex(value, kind) => {
                write!(f, "({}, {})", spell(value.re, *kind), spell(value.im, *kind))
            }
            Number::Text(bytes) => write!(f, "{:?}", String::from_utf8_lossy(bytes)),
        }
    }
}

/// The stored elements.
pub fn numbers(tensor: &Tensor) -> impl Iterator<Item = Number> {
    (0..tensor.stored().len()).map(|at| Number::at(tensor, at))
}

/// The first elements in row-major order, and the type. Quantized ones are shown as stored.
/// A precision, as in `{:.100}`, says how many.
impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = f.precision().unwrap_or(SHOWN);
        let first = (0..self.len().min(shown)).map(|at| Number::at(self, at)).join(", ");
        match self.rank() {
            0 => write!(f, "{first} : {}", self.ty()),
            _ => write!(
                f,
                "[{first}{}] : {}",
                if self.len() > shown { ", ..." } else { "" },
                self.ty()
            ),
        }
    }
}

pub struct Disagreement {
    index: Vec<usize>,
    pub ours: Number,
    pub theirs: Number,
}

impl Disagreement {
    /// The element at its place in another tensor of that shape.
    pub(crate) fn in_tensor(&self, tensor: &Tensor) -> Number {
        let position =
            self.index.iter().zip(tensor.shape()).fold(0, |all, (at, size)| all * size + at);
        Number::at(tensor, position)
    }
    /// ` at [1, 0]`, or nothing for a scalar.
    pub fn place(&self) -> String {
        if self.index.is_empty() { String::new() } else { format!(" at {:?}", self.index) }
    }
}

/// For tensors of one shape. `agree` judges floats and the parts of complex numbers; any other
/// elements must be equal.
pub fn first_difference(
    ours: &Tensor,
    theirs: &Tensor,
    agree: &dyn Fn(f64, f64) -> bool,
) -> Result<Option<Disagreement>> {
    let count = ours.stored().len().max(theirs.stored().len());
    work(count)?;
    Ok((0..count).find_map(|at| {
        let (a, b) = (Number::at(ours, at), Number::at(theirs, at));
        let is_same = match a.is_inexact() && b.is_inexact() {
            true => a.parts().into_iter().zip(b.parts()).all(|(a, b)| agree(a, b)),
            false => a == b,
        };
        (!is_same).then(|| Disagreement {
            index: coordinates(ours.shape(), at),
            ours: a,
            theirs: b,
        })
    }))
}
