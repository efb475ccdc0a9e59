//! The values of variables in a `.npz` file, which is a zip archive of `.npy` files.

use std::fs::File;
use std::io::{BufReader, Read};

use mlir_analyzer_interpreter::Tensor;
use mlir_analyzer_ir::Dense;
use zip::ZipArchive;

/// The most that one array may unpack to.
const MOST_BYTES: u64 = 1 << 31;

pub(super) struct Checkpoint(ZipArchive<BufReader<File>>);

impl Checkpoint {
    pub(super) fn open(path: &str) -> Result<Checkpoint, String> {
        // Opening a pipe could wait for ever.
        let file = match std::fs::metadata(path) {
            Ok(metadata) if !metadata.is_file() => Err(std::io::Error::other("it is not a file")),
            _ => File::open(path),
        };
        let file = file.map_err(|error| format!("cannot open `{path}`: {error}"))?;
        let archive = ZipArchive::new(BufReader::new(file));
        archive.map(Checkpoint).map_err(|error| format!("`{path}` is no `.npz` file: {error}"))
    }

    /// The array under the first of `names` that the file has, with or without TensorFlow's `:0`.
    pub(super) fn get(&mut self, names: &[String]) -> Result<Option<Dense>, String> {
        let mut keys =
            names.iter().flat_map(|name| [format!("{name}.npy"), format!("{name}:0.npy")]);
        let Some(index) = keys.find_map(|key| self.0.index_for_name(&key)) else { return Ok(None) };
        self.read(index).map(Some).map_err(|error| format!("its array cannot be read: {error}"))
    }

    fn read(&mut self, index: usize) -> Result<Dense, Box<dyn std::error::Error + Send + Sync>> {
        let entry = self.0.by_index(index)?;
        let (size, mut bytes) = (entry.size(), Vec::new());
        if size > MOST_BYTES {
            return Err(format!("it has {size} bytes, and the limit is {MOST_BYTES}").into());
        }
        // One byte more, so that the end is reached and the checksum compared.
        entry.take(size + 1).read_to_end(&mut bytes)?;
        Ok(Tensor::from_npy(&bytes)?.to_dense())
    }
}
