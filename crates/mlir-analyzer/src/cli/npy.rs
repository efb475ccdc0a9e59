//! Tensors to and from NumPy's `.npy` files.

use std::path::Path;

use anyhow::{Context, Result};
use mlir_analyzer_interpreter::Tensor;
use mlir_analyzer_ir::FloatKind;
use npyz::half::f16;
use npyz::num_complex::{Complex32, Complex64};
use npyz::{AutoSerialize, WriteOptions, WriterBuilder};

pub(super) fn read(path: &Path) -> Result<Tensor> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read `{}`", path.display()))?;
    Tensor::from_npy(&bytes)
        .map_err(anyhow::Error::from_boxed)
        .with_context(|| format!("cannot read `{}` as a NumPy array", path.display()))
}

/// An element type that NumPy lacks becomes the next wider one that it has.
pub(super) fn encode(tensor: &Tensor) -> Result<Vec<u8>> {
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
