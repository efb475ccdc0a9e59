//! Carriage returns that end a line by themselves. The segments have a `\n` in the place of each, so
//! that nothing else has a third kind of line end to know of.

use std::borrow::Cow;
use std::ops::Range;

/// The offsets of those in a file, in order.
#[derive(Clone, Debug, Default)]
pub(super) struct LoneReturns(Vec<usize>);

/// `text` with each lone `\r` replaced, and their offsets. `is_before_newline` tells what follows it.
fn replaced(text: &str, is_before_newline: bool) -> (Cow<'_, str>, Vec<usize>) {
    let is_lone =
        |&at: &usize| text.as_bytes().get(at + 1).map_or(!is_before_newline, |&it| it != b'\n');
    let lone: Vec<_> = memchr::memchr_iter(b'\r', text.as_bytes()).filter(is_lone).collect();
    let mut text = Cow::from(text);
    lone.iter().for_each(|&at| text.to_mut().replace_range(at..=at, "\n"));
    (text, lone)
}

impl LoneReturns {
    /// Takes a whole new text, and gives it as the segments have it.
    pub(super) fn set<'a>(&mut self, text: &'a str) -> Cow<'a, str> {
        let plain;
        (plain, self.0) = replaced(text, false);
        plain
    }

    /// Takes an edit, and gives the one to make to the segments, whose bytes `byte_at` tells.
    pub(super) fn edit(
        &mut self,
        mut range: Range<usize>,
        replacement: &str,
        byte_at: impl Fn(usize) -> Option<u8>,
    ) -> (Range<usize>, String) {
        // The edit may part a `\r` from its `\n`, or give it one.
        let before =
            range.start.checked_sub(1).filter(|&at| self.has(at) || byte_at(at) == Some(b'\r'));
        range.start = before.unwrap_or(range.start);
        let text = [before.map_or("", |_| "\r"), replacement].concat();
        let (text, lone) =
            replaced(&text, byte_at(range.end) == Some(b'\n') && !self.has(range.end));
        let [first, last] =
            [range.start, range.end].map(|end| self.0.partition_point(|&at| at < end));
        self.0[last..].iter_mut().for_each(|at| *at = *at - range.len() + text.len());
        self.0.splice(first..last, lone.into_iter().map(|at| range.start + at));
        (range, text.into_owned())
    }

    pub(super) fn has(&self, offset: usize) -> bool {
        self.0.binary_search(&offset).is_ok()
    }

    /// Puts them back into the whole text.
    pub(super) fn restore(&self, text: &mut String) {
        self.0.iter().for_each(|&at| text.replace_range(at..=at, "\r"));
    }
}
