//! MLIR bytecode, JAX's artifacts and TFLite models, to text and from IR. Knows no salsa.

mod bytecode;
mod exported;
mod table;
mod text;
mod tflite;

use std::sync::Arc;

use mlir_analyzer_ir::Weights;
use mlir_analyzer_semantics::Registry;

pub use self::bytecode::{Resource, ResourceValue, write_bytecode};
pub use self::tflite::{unwritable_in_tflite, write_tflite};

/// Why a file cannot be read.
type Result<T> = std::result::Result<T, String>;

/// Text grows no more than this from a file's size: a few bytes can name what is too large to spell.
fn most_text(file_size: usize) -> usize {
    file_size.saturating_mul(1024).saturating_add(64 << 20).min(2 << 30)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// StableHLO's portable artifacts too.
    Bytecode,
    /// What `jax.export.Exported.serialize` gives.
    Exported,
    Tflite,
}

/// A binary file as text.
#[derive(Debug)]
pub struct Decoded {
    pub text: String,
    pub weights: Weights,
    /// What bears on the program's results, and is kept only in its locations.
    pub located: Option<&'static str>,
}

impl Format {
    pub fn of(file: &[u8]) -> Option<Format> {
        if file.starts_with(bytecode::MAGIC) {
            Some(Format::Bytecode)
        } else if file.get(4..8) == Some(tflite::IDENTIFIER.as_bytes()) {
            Some(Format::Tflite)
        } else {
            exported::is_exported(file).then_some(Format::Exported)
        }
    }

    /// Whether a file that starts so may have one of the formats. JAX's has no mark but a small offset.
    pub fn may_start(start: &[u8]) -> bool {
        Format::of(start).is_some() || matches!(start, [4..=255, 0, 0, 0, ..])
    }

    pub fn read(self, file: Vec<u8>, registry: &Registry) -> Result<Decoded> {
        let file = Arc::new(file);
        let (decoded, name) = match self {
            Format::Bytecode => {
                (bytecode::read(&file, 0..file.len(), registry), "this MLIR bytecode")
            }
            Format::Exported => (exported::read(&file, registry), "this JAX artifact"),
            Format::Tflite => (tflite::read(&file, registry), "this TFLite model"),
        };
        decoded.map_err(|cause| format!("{name} cannot be read: {cause}"))
    }
}
