//! An open file, and conversion between the protocol's positions and diagnostics and ours.

use std::sync::{Arc, Mutex, OnceLock};

use mlir_analyzer_driver::{Settings, unwrapped};
use mlir_analyzer_ide::{self as ide, Document, LineColumn, Severity, TextRange, TextSize};
use tower_lsp::lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag, Location,
    NumberOrString, Position, Range, SemanticTokens, TextDocumentContentChangeEvent, TextEdit, Url,
    WorkspaceEdit,
};

/// What the client counts columns in.
#[derive(Clone, Copy, Default)]
pub(crate) enum Encoding {
    Utf8,
    #[default]
    Utf16,
}

/// The diagnostics of one version that come later than the others.
#[derive(Default)]
pub(crate) struct Late {
    pub(crate) tflite: Vec<ide::Diagnostic>,
    /// What the user's programs have said, by the start of the chunk that they ran on.
    pub(crate) marks: std::collections::BTreeMap<TextSize, Vec<Diagnostic>>,
}

pub(crate) struct OpenFile {
    pub(crate) uri: Url,
    pub(crate) version: i32,
    encoding: Encoding,
    pub(crate) document: Document,
    /// The editor's text, if it is a log of which the document has only the MLIR.
    pub(crate) wrapped: Option<Arc<String>>,
    pub(crate) settings: Settings,
    /// Those of this version, which code actions ask for at each move of the cursor.
    diagnostics: Arc<OnceLock<Vec<ide::Diagnostic>>>,
    pub(crate) late: Arc<Mutex<Late>>,
    /// The last that were sent for the whole file, against which a delta is made.
    pub(crate) tokens: Arc<Mutex<SemanticTokens>>,
    /// Whether it has had no diagnostics yet.
    pub(crate) is_new: bool,
}

impl OpenFile {
    pub(crate) fn new(
        uri: Url,
        version: i32,
        encoding: Encoding,
        document: Document,
        settings: Settings,
    ) -> OpenFile {
        let (diagnostics, late, tokens) = Default::default();
        OpenFile {
            uri,
            version,
            encoding,
            document,
            wrapped: None,
            settings,
            diagnostics,
            late,
            tokens,
            is_new: true,
        }
    }

    pub(crate) fn snapshot(&self) -> OpenFile {
        OpenFile {
            uri: self.uri.clone(),
            document: self.document.snapshot(),
            wrapped: self.wrapped.clone(),
            settings: self.settings.clone(),
            diagnostics: self.diagnostics.clone(),
            late: self.late.clone(),
            tokens: self.tokens.clone(),
            ..*self
        }
    }

    pub(crate) fn detached(self) -> OpenFile {
        OpenFile { document: self.document.detached(), ..self }
    }

    pub(crate) fn change(&mut self, version: i32, changes: Vec<TextDocumentContentChangeEvent>) {
        self.version = version;
        (self.diagnostics, self.late) = Default::default();
        for change in changes {
            let is_paste = change.text.trim().contains('\n');
            if self.wrapped.is_some() || is_paste && unwrapped(&change.text).is_some() {
                self.change_wrapped(change);
                continue;
            }
            match change.range {
                Some(range) => self.document.edit(self.text_range(range), &change.text),
                None => self.document.set_text(&change.text),
            }
        }
    }

    /// As the editor has it.
    pub(crate) fn text(&self) -> String {
        self.wrapped.as_deref().cloned().unwrap_or_else(|| self.document.text())
    }

    /// Any line of a log may bear on which of the others are MLIR.
    fn change_wrapped(&mut self, change: TextDocumentContentChangeEvent) {
        let mut text = self.text();
        let offset = |position: Position| {
            let mut lines = text.split_inclusive('\n');
            let start: usize = lines.by_ref().take(position.line as usize).map(str::len).sum();
            start + self.column(lines.next().unwrap_or_default().trim_end_matches('\n'), position)
        };
        let [start, end] =
            change.range.map_or([0, text.len()], |it| [it.start, it.end].map(offset));
        text.replace_range(start.min(end)..end.max(start), &change.text);
        let inner = unwrapped(&text);
        self.document.set_text(inner.as_ref().unwrap_or(&text));
        self.wrapped = inner.map(|_| Arc::new(text));
    }

    pub(crate) fn reconsider_dialects(&mut self) {
        if self.settings.reconsider(&mut self.document, self.is_new) {
            self.diagnostics = Arc::default();
        }
    }

    pub(crate) fn diagnostics(&self) -> &[ide::Diagnostic] {
        self.diagnostics.get_or_init(|| mlir_analyzer_driver::diagnostics(&self.document))
    }

    /// A position beyond its line or the file stands for that one's end.
    pub(crate) fn offset(&self, position: Position) -> TextSize {
        let Some((start, line)) = self.document.line(position.line as usize) else {
            return self.document.len();
        };
        start + TextSize::new(self.column(line, position) as u32)
    }

    /// In bytes.
    fn column(&self, line: &str, position: Position) -> usize {
        let (line, wanted) = (line.strip_suffix('\r').unwrap_or(line), position.character as usize);
        match self.encoding {
            Encoding::Utf8 => line.floor_char_boundary(wanted),
            Encoding::Utf16 => {
                let mut units = 0;
                let passes = |&(_, character): &(usize, char)| {
                    units += character.len_utf16();
                    units > wanted
                };
                line.char_indices().find(passes).map_or(line.len(), |(column, _)| column)
            }
        }
    }

    pub(crate) fn text_range(&self, range: Range) -> TextRange {
        TextRange::empty(self.offset(range.start)).cover_offset(self.offset(range.end))
    }

    pub(crate) fn position(&self, offset: TextSize) -> Position {
        let LineColumn { line, column } = self.document.line_column(offset);
        // Counting characters is quick on any line, and nearly always tells that all are ASCII.
        let is_ascii = || self.document.position(offset).1 == column + 1;
        let character = match self.encoding {
            Encoding::Utf16 if !is_ascii() => {
                let before = self.document.line(line).and_then(|(_, text)| text.get(..column));
                before.map_or(column, |text| text.encode_utf16().count())
            }
            _ => column,
        };
        Position::new(line as u32, character as u32)
    }

    /// [`OpenFile::position`] for many offsets from `range` on, in order. It reads the text once.
    pub(crate) fn sweep(&self, range: TextRange) -> impl FnMut(TextSize) -> Position {
        let mut stretches = self.document.stretches(range).peekable();
        let (mut rest, mut done, mut position) = ("", TextSize::default(), Position::default());
        move |offset| {
            while let Some(next) = stretches.next_if(|it| it.start <= offset) {
                (rest, done, position) =
                    (next.text, next.start, Position::new(next.line as u32, 0));
            }
            let passed;
            (passed, rest) = rest.split_at(rest.floor_char_boundary((offset - done).into()));
            done += TextSize::of(passed);
            for character in passed.chars() {
                match (character, self.encoding) {
                    ('\n', _) => position = Position::new(position.line + 1, 0),
                    (_, Encoding::Utf8) => position.character += character.len_utf8() as u32,
                    (_, Encoding::Utf16) => position.character += character.len_utf16() as u32,
                }
            }
            position
        }
    }

    pub(crate) fn range(&self, range: TextRange) -> Range {
        Range::new(self.position(range.start()), self.position(range.end()))
    }

    pub(crate) fn location(&self, range: TextRange) -> Location {
        Location::new(self.uri.clone(), self.range(range))
    }

    /// None at all, if any would overwrite what a log has besides its MLIR.
    pub(crate) fn edits(&self, edits: Vec<ide::Edit>) -> Vec<TextEdit> {
        if let Some(text) = self.wrapped.as_ref().filter(|_| !edits.is_empty()) {
            let lines: Vec<_> = text.split('\n').collect();
            let is_as_written = |edit: &ide::Edit| {
                let [start, end] =
                    [edit.range.start(), edit.range.end()].map(|it| self.document.line_column(it));
                let written = lines.get(start.line).and_then(|it| it.get(start.column..end.column));
                start.line == end.line && written == Some(&self.document.slice(edit.range))
            };
            if !edits.iter().all(is_as_written) {
                return Vec::new();
            }
        }
        edits.into_iter().map(|edit| TextEdit::new(self.range(edit.range), edit.text)).collect()
    }

    pub(crate) fn workspace_edit(&self, edits: Vec<ide::Edit>) -> WorkspaceEdit {
        WorkspaceEdit::new([(self.uri.clone(), self.edits(edits))].into())
    }

    pub(crate) fn diagnostic(&self, diagnostic: &ide::Diagnostic) -> Diagnostic {
        let related = |(range, message): &(TextRange, String)| DiagnosticRelatedInformation {
            location: self.location(*range),
            message: message.clone(),
        };
        Diagnostic {
            range: self.range(diagnostic.at),
            severity: Some(match diagnostic.severity {
                Severity::Error => DiagnosticSeverity::ERROR,
                Severity::Warning => DiagnosticSeverity::WARNING,
                Severity::Hint => DiagnosticSeverity::HINT,
            }),
            code: Some(NumberOrString::String(diagnostic.code_name().into())),
            source: Some("mlir-analyzer".into()),
            message: diagnostic.message_with_notes(),
            related_information: Some(diagnostic.labels.iter().map(related).collect()),
            tags: diagnostic.code.marks_dead_code().then(|| vec![DiagnosticTag::UNNECESSARY]),
            ..Diagnostic::default()
        }
    }
}
