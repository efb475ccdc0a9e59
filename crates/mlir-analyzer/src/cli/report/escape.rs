//! Keeping what a file says from acting on whatever shows it.

/// Control characters, and those that reorder or break a line.
fn acts(c: char) -> bool {
    let reorders = matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    (c.is_control() && c != '\t') || reorders
}

/// One line, with each character that would act on a terminal replaced by as many bytes.
pub(in crate::cli) fn printable(text: &str) -> String {
    // A fold has no early exit, so it is vectorized.
    if text.bytes().fold(true, |is_plain, it| is_plain & matches!(it, b' '..=b'~')) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if acts(c) { shown.extend(std::iter::repeat_n('?', c.len_utf8())) } else { shown.push(c) }
    }
    shown
}

pub(in crate::cli) fn printable_lines(text: &str) -> String {
    let lines = text.split('\n').map(|line| printable(line.strip_suffix('\r').unwrap_or(line)));
    lines.collect::<Vec<_>>().join("\n")
}

/// The same value. JSON has to escape only the ASCII control characters, and this does the rest.
pub(in crate::cli) fn printable_json(json: String) -> String {
    let needs_escape = |c: char| c > '~' && acts(c);
    if !json.contains(needs_escape) {
        return json;
    }
    let escape = |c| if needs_escape(c) { format!("\\u{:04x}", c as u32) } else { c.into() };
    json.chars().map(escape).collect()
}
