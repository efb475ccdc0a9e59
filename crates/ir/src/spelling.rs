//! What can be told of two types from their spellings alone.

use crate::Type;

const SCALARS: [&str; 5] = ["si", "ui", "bf", "i", "f"];

/// The text without its blanks, whole numbers and scalar types; and those.
fn split(text: &str) -> (String, Vec<&str>) {
    let (mut frame, mut scalars) = (String::new(), Vec::new());
    let is_part = |it: char| it.is_ascii_alphanumeric() || "_.".contains(it);
    for piece in text.split_inclusive(|it| !is_part(it)) {
        let word = piece.trim_end_matches(|it| !is_part(it));
        // A word such as `4x8xf32` has several.
        for part in word.split_inclusive('x') {
            let scalar = part.trim_end_matches('x');
            let digits = SCALARS.iter().find_map(|it| scalar.strip_prefix(it)).unwrap_or(scalar);
            let is_number = !digits.is_empty() && digits.bytes().all(|it| it.is_ascii_digit());
            if is_number && !word.starts_with("0x") && (digits == "0" || !digits.starts_with('0')) {
                scalars.push(scalar);
                frame.push('\0');
            } else {
                frame.push_str(part);
            }
        }
        frame.push_str(piece[word.len()..].trim());
    }
    (frame, scalars)
}

/// Whether they differ in whole numbers or scalar types and in nothing else. No grammar reads such
/// spellings as one type, though it might put a list in order.
pub(crate) fn are_near_misses(ours: &str, theirs: &str) -> bool {
    let ((frame, mut ours), (other, mut theirs)) = (split(ours), split(theirs));
    ours.sort_unstable();
    theirs.sort_unstable();
    frame == other && ours != theirs
}

impl Type {
    /// Whether one is the other with a slip in a size or an element type.
    pub fn is_near_miss_of(self, other: Type) -> bool {
        are_near_misses(&self.to_string(), &other.to_string())
    }
}

#[test]
fn only_numbers_and_scalar_types_count() {
    for (a, b) in
        [("d.ptr<f32>", "d.ptr< f64 >"), ("d.array<4x8xi1>", "d.array<4x9xi1>"), ("i8", "bf16")]
    {
        assert!(are_near_misses(a, b), "{a}");
    }
    for (a, b) in [
        ("d.ptr<f32>", "d.ptr<f32, 1>"),
        ("d.set<0, 1>", "d.set<1, 0>"),
        ("d.map<(d0) -> (d0)>", "d.map<(d1) -> (d1)>"),
        ("d.n<1.0, 0x10, 07>", "d.n<1.00, 0x010, 007>"),
    ] {
        assert!(!are_near_misses(a, b), "{a}");
    }
}
