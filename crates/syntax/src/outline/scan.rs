//! One quick pass over the bytes that notes braces, labels, cuts and chunk separators.

use super::cuts::{Rank, Spacing};
use crate::landmarks::is_mlir_part;
use crate::landmarks::{Boundary, boundary_at, is_inline_brace};
use crate::lexer::{
    byte_at, line_end, skip_blanks, skip_trivia, skip_while, starts_comment, string_end,
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Event {
    /// For a mark that starts its line, the start of the line.
    pub(super) at: usize,
    pub(super) mark: Mark,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Mark {
    Open {
        is_module: bool,
        is_inline: bool,
    },
    Close {
        starts_line: bool,
    },
    /// A line that is drawn as a cut.
    Line(Rank),
    /// The start of a function or a module, which is a cut too.
    Function,
    /// A block's name, as a label or as a successor.
    Label,
    Separator {
        is_log: bool,
    },
}

impl Mark {
    pub(super) fn opens_module(self) -> bool {
        matches!(self, Mark::Open { is_module: true, .. })
    }

    pub(super) fn is_cut(self) -> bool {
        matches!(self, Mark::Line(_) | Mark::Function)
    }

    pub(super) fn is_open(self) -> bool {
        matches!(self, Mark::Open { .. })
    }
}

impl Event {
    pub(super) fn depth_change(&self) -> isize {
        match self.mark {
            Mark::Open { .. } => 1,
            Mark::Close { .. } => -1,
            _ => 0,
        }
    }
}

static NOTABLE: [bool; 256] = {
    let mut table = [false; 256];
    let (notable, mut index) = (b"\n\"/{}^", 0);
    while index < notable.len() {
        table[notable[index] as usize] = true;
        index += 1;
    }
    table
};

struct Scanner<'a> {
    text: &'a [u8],
    spacing: Spacing,
    events: Vec<Event>,
    /// For each open brace, whether it is inline, and the index of its event.
    open: Vec<(bool, usize)>,
    /// The length of the last definition. Both sides of a long one are cut, so that it stands alone.
    previous_length: usize,
}

pub(super) fn scan(text: &[u8], spacing: Spacing) -> Vec<Event> {
    let mut scanner =
        Scanner { text, spacing, events: Vec::new(), open: Vec::new(), previous_length: 0 };
    let mut start = 0;
    while start < text.len() {
        start = scanner.line(start) + 1;
    }
    scanner.events
}

impl Scanner<'_> {
    /// Returns the end of the line.
    fn line(&mut self, start: usize) -> usize {
        let text = self.text;
        let first = skip_blanks(text, start);
        if byte_at(text, first) == b'/'
            && is_mlir_part(&text[first..line_end(text, first)]) == Some(false)
        {
            self.events.push(Event { at: start, mark: Mark::Separator { is_log: false } });
            return memchr::memmem::find(&text[first..], b"\n//--- ")
                .map_or(text.len(), |length| first + length);
        }
        let boundary = boundary_at(text, first);
        while boundary.is_some() && self.open.last().is_some_and(|&(is_inline, _)| is_inline) {
            self.close(start, false);
        }
        let first_event = self.events.len();
        let mut at = first;
        let code_end = loop {
            at = skip_while(text, at, |byte| !NOTABLE[usize::from(byte)]);
            match byte_at(text, at) {
                b'"' => at = string_end(text, at).0 - 1,
                b'/' if !starts_comment(text, at) => {}
                b'^' => self.events.push(Event { at, mark: Mark::Label }),
                b'}' if at == first => self.close(start, true),
                b'}' => self.close(at, false),
                b'{' => {
                    let is_module =
                        boundary == Some(Boundary::Module) && skip_trivia(text, at + 1).1;
                    let is_inline = is_inline_brace(text, at);
                    self.open.push((is_inline, self.events.len()));
                    self.events.push(Event { at, mark: Mark::Open { is_module, is_inline } });
                }
                _ => break at,
            }
            at += 1;
        };
        let end = line_end(text, code_end);
        let mark = match boundary {
            Some(Boundary::Definition(names_end)) => {
                let length = text[first..code_end].trim_ascii_end().len();
                let previous = std::mem::replace(&mut self.previous_length, length);
                let weight = if self.spacing.is_long(previous) { previous } else { length };
                self.spacing.draw(&text[first..names_end.min(end)], weight).map(Mark::Line)
            }
            Some(_) => Some(Mark::Function),
            None => separator(text[first..end].trim_ascii_end()),
        };
        if let Some(mark) = mark {
            self.events.insert(first_event.min(self.events.len()), Event { at: start, mark });
            let moved = self.open.iter_mut().rev().take_while(|(_, event)| *event >= first_event);
            moved.for_each(|(_, event)| *event += 1);
        }
        end
    }

    fn close(&mut self, at: usize, starts_line: bool) {
        match self.open.pop() {
            // Most braces hold attributes, and are of no interest once closed.
            Some((true, event)) if !starts_line && event + 1 == self.events.len() => {
                self.events.pop();
            }
            _ => self.events.push(Event { at, mark: Mark::Close { starts_line } }),
        }
    }
}

fn separator(line: &[u8]) -> Option<Mark> {
    let is_log = [&b"// -----// IR Dump "[..], b"// *** IR Dump "]
        .iter()
        .any(|start| line.starts_with(start));
    (is_log || line == b"// -----" || is_mlir_part(line).is_some())
        .then_some(Mark::Separator { is_log })
}
