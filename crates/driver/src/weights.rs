//! Moving a file's large constants out to a NumPy `.npz`, and reading them from there.

use std::io::{Cursor, Read, Write};
use std::sync::Arc;

use indexmap::IndexSet;
use itertools::Itertools;
use mlir_analyzer_interpreter::{npy_data, npy_header};
use mlir_analyzer_ir::{Attr, AttrKind, Blob, Body, Dense, Op, Weights};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// Smaller constants stay in the text, where they are printed as numbers.
const MOST_INLINE: usize = 100;
/// The most that an array may unpack to, for each byte that it takes in the archive.
const MOST_COMPRESSION: u64 = 1100;

/// The constants that have been moved out of a file.
#[derive(Debug, Default)]
pub struct Extracted(IndexSet<Dense>);

impl Extracted {
    /// Puts a `dense_resource` in the place of each large constant. Equal ones share a key.
    pub(crate) fn take_from(&mut self, body: &mut Body) {
        let is_large = |dense: &&Dense| {
            dense.len() > MOST_INLINE && !dense.is_splat() && dense.strings().is_none()
        };
        for op in body.walk().map(Op::id).collect_vec() {
            let attrs = body.op(op).attrs().clone();
            for (name, dense) in attrs
                .iter()
                .filter_map(|(name, attr)| Some((name, attr.as_dense().filter(is_large)?)))
            {
                // A list of numbers that an op needs, such as its paddings, must stay one.
                if matches!(name.as_str(), "value" | "initial_value" | "compressed_data") {
                    let key = key(self.0.insert_full(dense.clone()).0).into();
                    body.attrs_mut(op)
                        .set(name, Attr::new(AttrKind::Resource { key, ty: dense.ty() }));
                }
            }
        }
    }

    pub fn to_npz(&self) -> std::io::Result<Vec<u8>> {
        let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
        for (index, dense) in self.0.iter().enumerate() {
            let options = SimpleFileOptions::default()
                .compression_method(CompressionMethod::Stored)
                .large_file(dense.bytes().len() >> 31 > 0);
            archive.start_file(key(index) + ".npy", options)?;
            archive.write_all(&npy_header(dense.ty()))?;
            archive.write_all(dense.bytes())?;
        }
        Ok(archive.finish()?.into_inner())
    }
}

fn key(index: usize) -> String {
    format!("array_{index}")
}

/// Adds each array of an `.npz` under its name.
pub fn add_npz(weights: &mut Weights, npz: Vec<u8>) -> Result<(), String> {
    let arrays: Vec<_> = match stored_in(&npz) {
        Some(places) => {
            let file = Arc::new(npz);
            places.into_iter().map(|(key, range)| (key, range, file.clone())).collect()
        }
        None => arrays_in(npz)?
            .into_iter()
            .map(|(key, bytes)| (key, 0..bytes.len(), Arc::new(bytes)))
            .collect(),
    };
    for (key, place, file) in arrays {
        let (header, ty) = npy_data(&file[place.clone()])
            .map_err(|cause| format!("its array `{key}` cannot be read: {cause}"))?;
        let range = place.start + header..place.end;
        weights.arrays.insert(key.as_str().into(), ty);
        weights.constants.insert(key.into(), Blob { file, range, is_packed: false });
    }
    Ok(())
}

/// Where the `.npy` files lie, if none is compressed or damaged. They then need no copy.
fn stored_in(npz: &[u8]) -> Option<Vec<(String, std::ops::Range<usize>)>> {
    let (mut archive, mut allowance) = (ZipArchive::new(Cursor::new(npz)).ok()?, npz.len());
    let count = archive.len();
    let place = |index| {
        let mut entry = archive
            .by_index(index)
            .ok()
            .filter(|it| it.compression() == CompressionMethod::Stored)?;
        let start = usize::try_from(entry.data_start()?).ok()?;
        // Reading it to its end compares the checksum.
        let size = std::io::copy(&mut entry, &mut std::io::sink())
            .ok()
            .filter(|&it| it == entry.size())? as usize;
        allowance = allowance.checked_sub(size)?;
        npz.get(start..start.checked_add(size)?)?;
        Some((entry.name().ok()?.trim_end_matches(".npy").to_owned(), start..start + size))
    };
    (0..count).map(place).collect()
}

/// The `.npy` files of an `.npz`, by their names.
pub fn arrays_in(npz: Vec<u8>) -> Result<Vec<(String, Vec<u8>)>, String> {
    let mut allowance = (npz.len() as u64).saturating_mul(MOST_COMPRESSION);
    let mut archive = ZipArchive::new(Cursor::new(npz))
        .map_err(|cause| format!("it is no `.npz` file: {cause}"))?;
    let count = archive.len();
    let array = |index| -> std::io::Result<(String, Vec<u8>)> {
        let (entry, mut bytes) = (archive.by_index(index)?, Vec::new());
        let (name, size) = (entry.name()?.trim_end_matches(".npy").to_owned(), entry.size());
        allowance = allowance
            .checked_sub(size)
            .ok_or_else(|| std::io::Error::other("its sizes are damaged"))?;
        let _ = bytes.try_reserve_exact(size as usize + 1);
        // One byte more, so that the end is reached and the checksum compared.
        entry.take(size + 1).read_to_end(&mut bytes)?;
        Ok((name, bytes))
    };
    (0..count).map(array).try_collect().map_err(|cause| cause.to_string())
}
