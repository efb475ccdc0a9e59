//! What can be told about a place from the next few tokens alone. The outline and the parser
//! share these tests, which is why cutting a file does not change how it is parsed.

use crate::SyntaxKind;
use crate::lexer::line_start;
use crate::lexer::skip_while;
use crate::lexer::{byte_at, skip_blanks, skip_trivia, token_at};

/// A line that cannot continue the statement before it, whatever that statement's grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Boundary {
    /// `%x = dialect.op`, `%x = call @f`, or the unindented definition of an alias. The names end at this offset.
    Definition(usize),
    Function,
    Module,
}

/// The boundary that the first token of a line, at `at`, makes.
pub(crate) fn boundary_at(text: &[u8], at: usize) -> Option<Boundary> {
    match byte_at(text, at) {
        b'%' => {
            let equals = (!continues_results(text, at)).then(|| results_end(text, at))??;
            let name = skip_blanks(text, equals + 1);
            (is_qualified_op_name(text, name) || text[name..].starts_with(b"call @"))
                .then_some(Boundary::Definition(equals))
        }
        // Indented, it may be a key within a dialect's attribute.
        b'#' | b'!' if at == 0 || text[at - 1] == b'\n' => {
            let end = token_at(text, at).1;
            (byte_at(text, skip_blanks(text, end)) == b'=').then_some(Boundary::Definition(end))
        }
        b'"' => text[at..].starts_with(b"\"func.func\"(").then_some(Boundary::Function),
        _ => {
            let (_, end) = token_at(text, at);
            let next = byte_at(text, skip_blanks(text, end));
            match &text[at..end] {
                b"module" | b"builtin.module" if b"@{a".contains(&next) => Some(Boundary::Module),
                name if name.ends_with(b".func") && b"@pn".contains(&next) => {
                    Some(Boundary::Function)
                }
                _ => None,
            }
        }
    }
}

/// Whether the line before `at` has nothing but names of values, each with a comma after it.
pub(crate) fn continues_results(text: &[u8], at: usize) -> bool {
    let before = text[..at].trim_ascii_end();
    let is_name = |name: &[u8]| {
        let name = name.trim_ascii();
        name.starts_with(b"%") && !name.iter().any(|byte| b" #=()[]".contains(byte))
    };
    before.strip_suffix(b",").is_some_and(|names| {
        names[line_start(names, names.len())..].split(|&byte| byte == b',').all(is_name)
    })
}

/// The offset of the `=` after the result names that start at `at`. A line may end after a comma.
pub(crate) fn results_end(text: &[u8], mut at: usize) -> Option<usize> {
    loop {
        let (SyntaxKind::ValueName, end) = token_at(text, at) else { return None };
        at = skip_blanks(text, end);
        if byte_at(text, at) == b':' {
            let (SyntaxKind::Integer, end) = token_at(text, skip_blanks(text, at + 1)) else {
                return None;
            };
            at = skip_blanks(text, end);
        }
        match byte_at(text, at) {
            b'=' => return Some(at),
            b',' => at = skip_while(text, at + 1, |byte| byte.is_ascii_whitespace()),
            _ => return None,
        }
    }
}

/// Whether `"dialect.op"(` or `dialect.op` is at `at`, and is not the key of an attribute.
pub(crate) fn is_qualified_op_name(text: &[u8], at: usize) -> bool {
    let (kind, end) = token_at(text, at);
    let next = byte_at(text, skip_blanks(text, end));
    match kind {
        SyntaxKind::String => next == b'(',
        SyntaxKind::Ident => text[at..end].contains(&b'.') && !matches!(next, b'=' | b','),
        _ => false,
    }
}

/// Whether the `{` at `at` goes on, on its line, as no region could. Such a brace is taken to be
/// left open if a boundary comes before its `}`.
pub(crate) fn is_inline_brace(text: &[u8], at: usize) -> bool {
    let (next, new_line) = skip_trivia(text, at + 1);
    !new_line && next < text.len() && !starts_block(text, next)
}

/// Whether the `{` at `at` opens a region with something in it, rather than a dictionary.
pub(crate) fn opens_region(text: &[u8], at: usize) -> bool {
    let (next, _) = skip_trivia(text, at + 1);
    match token_at(text, next) {
        // IREE writes dynamic sizes as `{%a, %b}`.
        (SyntaxKind::ValueName, _) => results_end(text, next).is_some_and(|equals| {
            let name = token_at(text, skip_trivia(text, equals + 1).0).0;
            matches!(name, SyntaxKind::Ident | SyntaxKind::String)
        }),
        (SyntaxKind::Ident, end) => {
            let (after, _) = skip_trivia(text, end);
            // `{name}` is a unit attribute, but on lines of its own it is more likely an op.
            match byte_at(text, after) {
                b'}' => text[at..next].contains(&b'\n') && text[end..after].contains(&b'\n'),
                other => !matches!(other, b'=' | b',' | b':'),
            }
        }
        _ => starts_block(text, next),
    }
}

fn starts_block(text: &[u8], at: usize) -> bool {
    let (kind, end) = token_at(text, at);
    let next = byte_at(text, skip_blanks(text, end));
    match kind {
        SyntaxKind::ValueName | SyntaxKind::BlockName => true,
        SyntaxKind::String => next == b'(',
        SyntaxKind::Ident => !matches!(next, b'=' | b',' | b'}'),
        _ => false,
    }
}

/// For the line `//--- name` of a test that `split-file` cuts up, whether that part is MLIR.
pub(crate) fn is_mlir_part(line: &[u8]) -> Option<bool> {
    let name = line.strip_prefix(b"//--- ")?.trim_ascii();
    let is_name = name.iter().all(|byte| byte.is_ascii_alphanumeric() || b"._-/".contains(byte));
    (is_name && name.contains(&b'.')).then(|| name.ends_with(b"ir"))
}
