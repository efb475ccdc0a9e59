//! From the bytes of a file to its text.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Offsets are 32 bits wide.
pub const LARGEST_FILE: u64 = u32::MAX as u64;
pub const TOO_LARGE: NotText = NotText("the largest file that can be read is 4 GiB");

/// Why some bytes are not textual MLIR, and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NotText(pub &'static str);

/// Reads UTF-8, and UTF-16 with or without a byte order mark. A byte that is neither becomes
/// U+FFFD, which is harmless in a comment and a syntax error in code.
pub fn decode(bytes: Vec<u8>) -> Result<String, NotText> {
    let utf16 = match bytes[..] {
        [1..=0x7F, 0, 1..=0x7F, 0, ..] => UTF_16LE,
        [0, 1..=0x7F, 0, 1..=0x7F, ..] => UTF_16BE,
        _ => UTF_8,
    };
    let (encoding, mark) = Encoding::for_bom(&bytes).unwrap_or((utf16, 0));
    let reason = if bytes.starts_with(b"ML\xEFR") {
        "this is MLIR bytecode; `mlir-opt FILE -o FILE.mlir`, or the `-opt` tool of its dialects, turns it into text"
    } else if bytes.get(4..8) == Some(b"TFL3") {
        "this is a TensorFlow Lite flatbuffer; `flatbuffer_translate --tflite-flatbuffer-to-mlir FILE` turns it into text"
    } else if encoding == UTF_8 && bytes.iter().take(1024).any(|&byte| byte == 0) {
        "this is a binary file, not textual MLIR"
    } else {
        let text = match (encoding == UTF_8 && mark == 0, bytes) {
            (true, bytes) => String::from_utf8(bytes)
                .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into()),
            (false, bytes) => encoding.decode_without_bom_handling(&bytes[mark..]).0.into(),
        };
        if text.len() as u64 <= LARGEST_FILE {
            // With only these for line ends, the first comment would swallow the whole file.
            return Ok(if text.contains('\n') { text } else { text.replace('\r', "\n") });
        }
        TOO_LARGE.0
    };
    Err(NotText(reason))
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
        assert_eq!(decode(b"// a\rb\r".to_vec()).as_deref(), Ok("// a\nb\n"));
        assert_eq!(decode(b"// gr\xF6\xDFe".to_vec()).as_deref(), Ok("// gr\u{FFFD}\u{FFFD}e"));
    }

    #[test]
    fn binary_formats_are_named() {
        assert!(decode(b"ML\xEFR\x0D".to_vec()).unwrap_err().0.contains("bytecode"));
        assert!(decode(b"\x1C\0\0\0TFL3".to_vec()).unwrap_err().0.contains("flatbuffer"));
    }
}
