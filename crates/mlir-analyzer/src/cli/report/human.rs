//! Diagnostics as source snippets, drawn by codespan-reporting.

use std::io::IsTerminal;
use std::ops::Range;

use codespan_reporting::diagnostic::{self as drawn, Label};
use codespan_reporting::files::{Error, Files};
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Config};
use mlir_analyzer_ide::{Diagnostic, Document, Severity, TextRange, TextSize};

use super::printable;
use crate::cli::files::Input;

/// Of a longer line, only the surroundings of its labels are shown: it may hold megabytes.
const WIDEST_LINE: usize = 200;
const MARGIN: usize = 60;

/// The lines that one diagnostic points at, shortened, standing in for the whole file.
struct Excerpt<'a> {
    name: String,
    document: &'a Document,
    text: String,
    lines: Vec<Line>,
}

struct Line {
    number: usize,
    /// Its range in the excerpt.
    range: Range<usize>,
    /// The stretches of it that are kept: where each starts in the excerpt, and its columns.
    kept: Vec<(usize, Range<usize>)>,
}

impl<'a> Excerpt<'a> {
    fn new(input: &'a Input, ranges: impl Iterator<Item = TextRange>) -> Excerpt<'a> {
        let document = &input.file.document;
        let mut places: Vec<_> = ranges.map(|range| document.line_column(range.start())).collect();
        places.sort();
        let mut excerpt = Excerpt {
            name: printable(&input.name),
            document,
            text: String::new(),
            lines: Vec::new(),
        };
        for group in places.chunk_by(|a, b| a.line == b.line) {
            // A lone line between two others is drawn too.
            if let Some(previous) =
                excerpt.lines.last().filter(|line| line.number + 2 == group[0].line)
            {
                excerpt.add_line(previous.number + 1, std::iter::once(0));
            }
            excerpt.add_line(group[0].line, group.iter().map(|place| place.column));
        }
        excerpt
    }

    fn add_line(&mut self, number: usize, columns: impl Iterator<Item = usize>) {
        let line = self.document.line(number).map_or("", |(_, line)| line.trim_end_matches('\r'));
        let margin = if line.len() > WIDEST_LINE { MARGIN } else { WIDEST_LINE };
        let mut stretches: Vec<Range<usize>> = Vec::new();
        for column in columns {
            let stretch = line.floor_char_boundary(column.saturating_sub(margin))
                ..line.floor_char_boundary(column + margin);
            match stretches.last_mut().filter(|last| last.end >= stretch.start) {
                Some(last) => last.end = stretch.end,
                None => stretches.push(stretch),
            }
        }
        let (start, is_cut_short) =
            (self.text.len(), stretches.last().is_some_and(|last| last.end < line.len()));
        let mut kept = Vec::new();
        for stretch in stretches {
            self.text.push_str(if stretch.start > 0 { "…" } else { "" });
            kept.push((self.text.len(), stretch.clone()));
            self.text.push_str(&printable(&line[stretch]));
        }
        self.text.push_str(if is_cut_short { "…\n" } else { "\n" });
        self.lines.push(Line { number, range: start..self.text.len(), kept });
    }

    /// As much of `range` as the excerpt has on its first line.
    fn range(&self, range: TextRange) -> Range<usize> {
        let place = self.document.line_column(range.start());
        let line = self.lines.iter().find(|line| line.number == place.line);
        let Some((at, columns)) =
            line.and_then(|line| line.kept.iter().rfind(|it| it.1.start <= place.column))
        else {
            return 0..0;
        };
        let offset = |column: usize| at + column.min(columns.end) - columns.start;
        offset(place.column)..offset(place.column + usize::from(range.len()))
    }
}

impl<'a> Files<'a> for Excerpt<'_> {
    type FileId = ();
    type Name = &'a str;
    type Source = &'a str;

    fn name(&'a self, (): ()) -> Result<&'a str, Error> {
        Ok(&self.name)
    }

    fn source(&'a self, (): ()) -> Result<&'a str, Error> {
        Ok(&self.text)
    }

    fn line_index(&'a self, (): (), offset: usize) -> Result<usize, Error> {
        self.lines
            .iter()
            .rfind(|line| line.range.start <= offset)
            .map(|line| line.number)
            .ok_or(Error::FileMissing)
    }

    fn line_range(&'a self, (): (), number: usize) -> Result<Range<usize>, Error> {
        Ok(self
            .lines
            .iter()
            .find(|line| line.number == number)
            .map_or(0..0, |line| line.range.clone()))
    }

    fn column_number(&'a self, (): (), number: usize, offset: usize) -> Result<usize, Error> {
        let kept =
            self.lines.iter().filter(|line| line.number == number).flat_map(|line| &line.kept);
        let column = kept
            .rev()
            .find(|(at, _)| *at <= offset)
            .map_or(0, |(at, columns)| columns.start + offset - at);
        let (start, _) = self.document.line(number).ok_or(Error::FileMissing)?;
        Ok(self.document.position(start + TextSize::new(column as u32)).1)
    }
}

pub(super) fn render(input: &Input, diagnostic: &Diagnostic) -> String {
    let ranges =
        std::iter::once(diagnostic.at).chain(diagnostic.labels.iter().map(|&(range, _)| range));
    let excerpt = Excerpt::new(input, ranges);
    let severity = match diagnostic.severity {
        Severity::Error => drawn::Severity::Error,
        Severity::Warning => drawn::Severity::Warning,
        Severity::Hint => drawn::Severity::Help,
    };
    let label = |(range, text): &(TextRange, String)| {
        Label::secondary((), excerpt.range(*range)).with_message(printable(text))
    };
    let drawing = drawn::Diagnostic::new(severity)
        .with_code(diagnostic.code_name())
        .with_message(printable(&diagnostic.message))
        .with_label(Label::primary((), excerpt.range(diagnostic.at)))
        .with_labels_iter(diagnostic.labels.iter().map(label))
        .with_notes_iter(diagnostic.notes.iter().map(|note| printable(note)));
    let has_color = std::io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
    let mut buffer = if has_color { Buffer::ansi() } else { Buffer::no_color() };
    match term::emit_to_write_style(&mut buffer, &Config::default(), &excerpt, &drawing) {
        Ok(()) => String::from_utf8_lossy(buffer.as_slice()).into(),
        Err(_) => format!("{}: {}\n", excerpt.name, drawing.message),
    }
}
