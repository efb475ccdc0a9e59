//! Arrays of numbers, and NumPy's `.npy` format.

use std::fmt;

use anyhow::Result;
use mlir_analyzer_interpreter::Tensor;
use mlir_analyzer_ir::{self as ir, FloatKind};
use npyz::half::f16;
use npyz::num_complex::{Complex32, Complex64};
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

use crate::{Error, Type};

/// A constant, an input or a result, with its elements in row-major order. A clone shares them.
#[derive(Clone, Debug)]
pub struct Array(pub(crate) Tensor);

fn invalid(cause: impl fmt::Display) -> Error {
    Error::InvalidArgument(cause.to_string())
}

fn check_count(shape: &[usize], given: usize) -> Result<(), Error> {
    let fits = shape.iter().try_fold(1usize, |count, &size| count.checked_mul(size)) == Some(given);
    fits.then_some(()).ok_or_else(|| {
        invalid(format!("the shape {shape:?} does not have {}", ir::count(given, "element")))
    })
}

impl Array {
    /// As an input, it is rounded to the type of its argument.
    pub fn from_floats(shape: &[usize], elements: Vec<f64>) -> Result<Array, Error> {
        check_count(shape, elements.len())?;
        Tensor::from_floats(ir::Type::f64(), shape, elements).map(Array).map_err(invalid)
    }

    /// As an input, it must fit the type of its argument.
    pub fn from_ints(shape: &[usize], elements: Vec<i64>) -> Result<Array, Error> {
        check_count(shape, elements.len())?;
        Tensor::from_ints(ir::Type::int(64), shape, elements).map(Array).map_err(invalid)
    }

    pub fn from_npy(bytes: &[u8]) -> Result<Array, Error> {
        Tensor::from_npy(bytes).map(Array).map_err(invalid)
    }

    pub fn shape(&self) -> &[usize] {
        self.0.shape()
    }

    pub fn element_type(&self) -> Type {
        Type::new(self.0.element())
    }

    pub fn to_floats(&self) -> Result<Vec<f64>, Error> {
        self.0.to_floats().map_err(invalid)
    }

    pub fn to_ints(&self) -> Result<Vec<i64>, Error> {
        self.0.to_ints().map_err(invalid)
    }

    /// An element type that NumPy lacks becomes the next wider one that it has.
    pub fn to_npy(&self) -> Result<Vec<u8>, Error> {
        encode(&self.0).map_err(invalid)
    }
}

/// As MLIR spells a constant.
impl fmt::Display for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn encode(tensor: &Tensor) -> Result<Vec<u8>> {
    fn write<T: AutoSerialize>(
        tensor: &Tensor,
        values: impl IntoIterator<Item = T>,
    ) -> Result<Vec<u8>> {
        let shape: Vec<_> = tensor.shape().iter().map(|&size| size as u64).collect();
        let mut bytes = Vec::new();
        let mut writer =
            WriteOptions::new().default_dtype().shape(&shape).writer(&mut bytes).begin_nd()?;
        writer.extend(values)?;
        writer.finish()?;
        Ok(bytes)
    }
    let element = tensor.storage_type();
    if let Some(part) = element.as_complex() {
        let values = tensor.to_complex()?.into_iter();
        return match part.width() {
            Some(64) => write::<Complex64>(tensor, values),
            _ => write(tensor, values.map(|it| Complex32::new(it.re as f32, it.im as f32))),
        };
    }
    if let Some(kind) = element.as_float() {
        let values = tensor.to_floats()?.into_iter();
        return match kind {
            FloatKind::F16 => write(tensor, values.map(f16::from_f64)),
            FloatKind::F64 => write(tensor, values),
            _ => write(tensor, values.map(|it| it as f32)),
        };
    }
    let values = tensor.to_ints()?.into_iter();
    match (element.width().unwrap_or(64), element.is_unsigned()) {
        _ if element.is_int(1) => write(tensor, values.map(|it| it != 0)),
        (..=8, false) => write(tensor, values.map(|it| it as i8)),
        (..=8, true) => write(tensor, values.map(|it| it as u8)),
        (..=16, false) => write(tensor, values.map(|it| it as i16)),
        (..=16, true) => write(tensor, values.map(|it| it as u16)),
        (..=32, false) => write(tensor, values.map(|it| it as i32)),
        (..=32, true) => write(tensor, values.map(|it| it as u32)),
        (_, false) => write(tensor, values),
        (_, true) => write(tensor, values.map(|it| it as u64)),
    }
}
