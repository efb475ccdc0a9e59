//! Edits of whole tokens and lines. Changed bytes seldom parse, so alone they would not reach the
//! verifiers, the shape rules and the passes.

use std::ops::Range;

use fastrand::Rng;

const NUMBERS: &[&str] = &[
    "0", "1", "2", "3", "-1", "-2", "7", "64", "65", "255", "1000000", "2147483647", "-2147483648",
    "4294967296", "4611686018427387904", "9223372036854775807", "-9223372036854775808", "?",
];
const ELEMENTS: &[&str] =
    &["i1", "i8", "ui8", "i32", "i64", "i0", "i128", "index", "f16", "f32", "f64", "complex<f32>"];
const SHAPES: &[&str] = &["", "*x", "?x", "0x", "1x", "2x3x", "?x?x?x?x", "1000000x1000000x"];
const SLIPS: &[&str] = &["", "{", "}", "\"", "(", ")", "<", ">", "[]", "\n", "// -----\n", "é"];

/// The longest stretches whose characters are all of one kind.
fn runs(text: &str, is_part: impl Fn(char) -> bool) -> Vec<Range<usize>> {
    let start = |run: &str| run.as_ptr().addr() - text.as_ptr().addr();
    let runs = text.split(|c| !is_part(c)).filter(|run| !run.is_empty());
    runs.map(|run| start(run)..start(run) + run.len()).collect()
}

fn pick(rng: &mut Rng, choices: &[&str]) -> String {
    choices[rng.usize(..choices.len())].into()
}

/// What lies between an `open` and the next `close`.
fn between(rng: &mut Rng, text: &str, open: &str, close: char) -> Option<Range<usize>> {
    let start = rng.choice(text.match_indices(open).collect::<Vec<_>>())?.0 + open.len();
    Some(start..start + text[start..].find(close)?)
}

fn aimed_edit(rng: &mut Rng, text: &str) -> Option<(Range<usize>, String)> {
    let words = || runs(text, |c| c.is_alphanumeric() || "%@^#!._".contains(c));
    let lines = || runs(text, |c| c != '\n');
    Some(match rng.u8(..10) {
        0..3 => (rng.choice(runs(text, |c| c.is_ascii_digit()))?, pick(rng, NUMBERS)),
        3 | 4 => {
            let shape = pick(rng, SHAPES);
            let old = between(rng, text, "tensor<", '>')?;
            let element = match rng.bool() {
                true => pick(rng, ELEMENTS),
                false => text[old.clone()].rsplit('x').next()?.into(),
            };
            (old.start - "tensor<".len()..old.end + 1, format!("tensor<{shape}{element}>"))
        }
        5 => {
            let items: Vec<_> = (0..rng.u8(..5)).map(|_| pick(rng, NUMBERS)).collect();
            (between(rng, text, "[", ']')?, items.join(", "))
        }
        6 | 7 => {
            let old = rng.choice(words())?;
            let mut alike = words();
            alike.retain(|it| text.as_bytes()[it.start] == text.as_bytes()[old.start]);
            (old, text[rng.choice(alike)?].into())
        }
        8 => (rng.choice(lines())?, String::new()),
        _ => {
            let end = rng.choice(lines())?.end;
            (end..end, format!("\n{}", &text[rng.choice(lines())?]))
        }
    })
}

/// A range of `text`, and what to put there.
pub fn edit(rng: &mut Rng, text: &str) -> (Range<usize>, String) {
    aimed_edit(rng, text).filter(|_| rng.bool()).unwrap_or_else(|| {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        (start..text.floor_char_boundary(start + rng.usize(..4)), pick(rng, SLIPS))
    })
}

/// A mutator for libFuzzer: the first `size` bytes of `data` become at most `most`.
pub fn mutate(data: &mut [u8], size: usize, most: usize, seed: u32) -> usize {
    let mut rng = Rng::with_seed(seed.into());
    let text = str::from_utf8(&data[..size]).ok().filter(|_| rng.u8(..5) > 0);
    let changed = text.and_then(|text| {
        let (range, new) = aimed_edit(&mut rng, text)?;
        // A type is stated at every use, so it stays valid only if it changes everywhere.
        Some(match range.len() > 3 && rng.bool() {
            true => text.replace(&text[range], &new),
            false => [&text[..range.start], &new, &text[range.end..]].concat(),
        })
    });
    match changed.filter(|text| text.len() <= most) {
        Some(text) => {
            data[..text.len()].copy_from_slice(text.as_bytes());
            text.len()
        }
        None => libfuzzer_sys::fuzzer_mutate(data, size, most),
    }
}
