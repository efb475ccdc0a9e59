//! From the bytes of a file to its text.

use crate::Weights;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use mlir_analyzer_binary::Decoded;
use mlir_analyzer_binary::Format;
use mlir_analyzer_semantics::Registry;
use std::io;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

/// Offsets are 32 bits wide.
const LARGEST_TEXT: u64 = u32::MAX as u64;
/// A binary file is mostly weights, which stay out of the text.
const LARGEST_BINARY: u64 = 64 << 30;
/// Enough to tell text from anything else.
const SNIFFED_BYTES: usize = 1024;
const GZIP_MAGIC: &[u8] = b"\x1F\x8B\x08";

/// Why some bytes cannot be read as MLIR.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotText(pub String);

impl From<&str> for NotText {
    fn from(reason: &str) -> NotText {
        NotText(reason.into())
    }
}

/// A file as text.
#[derive(Clone, Debug, Default)]
pub struct Contents {
    pub text: String,
    /// What the text names, but does not hold.
    pub weights: Arc<Weights>,
    /// Set if the file itself is not text.
    pub format: Option<Format>,
    /// What bears on the program's results, and is kept only in its locations.
    pub located: Option<&'static str>,
    /// Whether the file is compressed, or has more than MLIR, so that the text cannot replace it.
    pub is_wrapped: bool,
}

impl Contents {
    pub(crate) fn read(bytes: Vec<u8>, registry: &Registry) -> Result<Contents, NotText> {
        let is_compressed = bytes.starts_with(GZIP_MAGIC);
        let bytes = if is_compressed { decompressed(&bytes)? } else { bytes };
        let Some(format) = Format::of(&bytes) else {
            let text = decode(bytes)?;
            let inner = crate::logs::unwrapped(&text);
            let is_wrapped = is_compressed || inner.is_some();
            let text = within_limit(inner.unwrap_or(text))?;
            return Ok(Contents { text, is_wrapped, ..Contents::default() });
        };
        if bytes.len() as u64 > LARGEST_BINARY {
            return Err("the largest binary file that can be read is 64 GiB".into());
        }
        let Decoded { text, weights, located } = format.read(bytes, registry).map_err(NotText)?;
        Ok(Contents {
            text: within_limit(text)?,
            weights: Arc::new(weights),
            format: Some(format),
            located,
            is_wrapped: is_compressed,
        })
    }
}

fn decompressed(bytes: &[u8]) -> Result<Vec<u8>, NotText> {
    read_bytes(flate2::read::MultiGzDecoder::new(bytes), 0).map_err(|cause| {
        NotText(format!("this is compressed with gzip, but is cut short or damaged: {cause}"))
    })
}

/// The dumps in a folder of `--mlir-print-ir-tree-dir`, in the order in which they were made. Each
/// name starts with a count for each op around the dumped one, and then one for that op.
pub fn dump_files(folder: &Path) -> io::Result<Vec<std::path::PathBuf>> {
    let mut files = Vec::new();
    for entry in ignore::WalkBuilder::new(folder).standard_filters(false).build() {
        let path = entry.map_err(io::Error::other)?.into_path();
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let counts: Vec<u64> = name.split('_').map_while(|it| it.parse().ok()).collect();
        if !counts.is_empty() && is_mlir(&path) && path.is_file() {
            files.push((counts, path));
        }
    }
    files.sort();
    Ok(files.into_iter().map(|(_, path)| path).collect())
}

/// All of a file or a stream, of about `length` bytes. It stops early in one that is of no known
/// format or is too long, since such a one may never end.
pub fn read_bytes(mut stream: impl Read, length: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.by_ref().take(SNIFFED_BYTES as u64).read_to_end(&mut bytes)?;
    let most = match Format::may_start(&bytes) {
        true => LARGEST_BINARY,
        false if is_binary(&bytes) && !bytes.starts_with(GZIP_MAGIC) => return Ok(bytes),
        false => LARGEST_TEXT,
    };
    if length > most {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("the largest such file that can be read is {} GiB", most.div_ceil(1 << 30)),
        ));
    }
    if bytes.len() == SNIFFED_BYTES {
        bytes.try_reserve_exact(length as usize)?;
        stream.take(most).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn within_limit(text: String) -> Result<String, NotText> {
    if text.len() as u64 <= LARGEST_TEXT {
        Ok(text)
    } else {
        Err("the largest text that can be read is 4 GiB".into())
    }
}

/// The encoding of a text that starts so, and the length of its byte order mark.
fn encoding_of(start: &[u8]) -> (&'static Encoding, usize) {
    let unmarked = match start {
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => UTF_16LE,
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => UTF_16BE,
        _ => UTF_8,
    };
    Encoding::for_bom(start).unwrap_or((unmarked, 0))
}

fn is_binary(start: &[u8]) -> bool {
    encoding_of(start).0 == UTF_8 && start.iter().take(SNIFFED_BYTES).any(|&byte| byte == 0)
}

/// Reads UTF-8, and UTF-16 with or without a byte order mark. A byte that is not UTF-8 becomes its
/// escape, such as `\F6`: the same byte in a string, harmless in a comment, and an error in code.
fn decode(mut bytes: Vec<u8>) -> Result<String, NotText> {
    if is_binary(&bytes) {
        return Err(
            "this is a binary file, and neither MLIR bytecode, a JAX artifact nor a TFLite model"
                .into(),
        );
    }
    let (encoding, mark) = encoding_of(&bytes);
    bytes.drain(..mark);
    let text = if encoding == UTF_8 {
        String::from_utf8(bytes).unwrap_or_else(|error| escaped(error.as_bytes()))
    } else {
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
        text.ok_or("this starts as UTF-16, but is cut short or damaged")?.into()
    };
    within_limit(text)
}

/// The text of settings, definitions or TableGen, or what is wrong with the file.
pub(crate) fn read_small_text(path: &Path) -> Result<String, String> {
    /// The definitions of all TensorFlow's ops take less than 1 MB.
    const MOST_BYTES: u64 = 64 << 20;
    // A workspace may name a device or a pipe, which would never end.
    let about = path.metadata().map_err(|cause| cause.to_string())?;
    if !about.is_file() || about.len() > MOST_BYTES {
        return Err(format!("this is not a file of at most {} MB", MOST_BYTES >> 20));
    }
    decode(std::fs::read(path).map_err(|cause| cause.to_string())?)
        .map_err(|_| "this is not a text file".into())
}

/// Whether a search of a folder takes the file for MLIR. Compilers name their dumps for the stage.
pub fn is_mlir(path: &Path) -> bool {
    const EXTENSIONS: [&str; 5] = ["mlir", "ttir", "ttgir", "ttsharedir", "glir"];
    path.extension().is_some_and(|own| EXTENSIONS.iter().any(|it| own == *it))
}

fn escaped(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().map(|byte| format!("\\{byte:02X}")));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_read_however_it_was_saved() {
        let text = "// größe\r\nmodule {}\r\n";
        let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let saved = [
            text.into(),
            [b"\xEF\xBB\xBF", text.as_bytes()].concat(),
            [&b"\xFF\xFE"[..], &little].concat(),
            little,
            big,
        ];
        for bytes in saved {
            assert_eq!(decode(bytes).as_deref(), Ok(text));
        }
        assert_eq!(decode(b"\"gr\xF6\xDFe\"".to_vec()).as_deref(), Ok(r#""gr\F6\DFe""#));
        assert!(decode(b"\xFF\xFEa\0\0\xD8".to_vec()).is_err());
    }

    #[test]
    fn damaged_binary_formats_are_named() {
        let why = |bytes: &[u8]| Contents::read(bytes.into(), &Registry::new([])).unwrap_err().0;
        assert!(why(b"ML\xEFR\x0D").contains("bytecode"));
        assert!(why(b"\x1C\0\0\0TFL3").contains("TFLite"));
    }
}
