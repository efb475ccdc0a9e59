//! From the bytes of a file to its text.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use std::path::Path;

/// Offsets are 32 bits wide.
pub const LARGEST_FILE: u64 = u32::MAX as u64;
pub const TOO_LARGE: NotText = NotText("the largest file that can be read is 4 GiB");

/// Why some bytes are not textual MLIR, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotText(pub &'static str);

/// The encoding of a text that starts so, and the length of its byte order mark.
fn encoding_of(start: &[u8]) -> (&'static Encoding, usize) {
    let unmarked = match start {
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => UTF_16LE,
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => UTF_16BE,
        _ => UTF_8,
    };
    Encoding::for_bom(start).unwrap_or((unmarked, 0))
}

/// Why a file that starts so is no text, if it is none.
pub fn binary_format(start: &[u8]) -> Option<NotText> {
    let reason = if start.starts_with(b"ML\xEFR") {
        "this is MLIR bytecode; `mlir-opt FILE -o FILE.mlir`, or the `-opt` tool of its dialects, turns it into text"
    } else if start.get(4..8) == Some(b"TFL3") {
        "this is a TensorFlow Lite flatbuffer; `flatbuffer_translate --tflite-flatbuffer-to-mlir FILE` turns it into text"
    } else if encoding_of(start).0 == UTF_8 && start.iter().take(1024).any(|&byte| byte == 0) {
        "this is a binary file, not textual MLIR"
    } else {
        return None;
    };
    Some(NotText(reason))
}

/// Reads UTF-8, and UTF-16 with or without a byte order mark. A byte that is not UTF-8 becomes its
/// escape, such as `\F6`: the same byte in a string, harmless in a comment, and an error in code.
pub fn decode(mut bytes: Vec<u8>) -> Result<String, NotText> {
    binary_format(&bytes).map_or(Ok(()), Err)?;
    let (encoding, mark) = encoding_of(&bytes);
    bytes.drain(..mark);
    let text = if encoding == UTF_8 {
        String::from_utf8(bytes).unwrap_or_else(|error| escaped(error.as_bytes()))
    } else {
        let text = encoding.decode_without_bom_handling_and_without_replacement(&bytes);
        text.ok_or(NotText("this starts as UTF-16, but is cut short or damaged"))?.into()
    };
    if text.len() as u64 <= LARGEST_FILE { Ok(text) } else { Err(TOO_LARGE) }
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
    fn binary_formats_are_named() {
        assert!(decode(b"ML\xEFR\x0D".to_vec()).unwrap_err().0.contains("bytecode"));
        assert!(decode(b"\x1C\0\0\0TFL3".to_vec()).unwrap_err().0.contains("flatbuffer"));
    }
}
