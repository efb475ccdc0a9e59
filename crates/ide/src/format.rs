//! Formatting. Only blanks change, so comments, names, aliases and each op's form stay as written.

use mlir_analyzer_db::{Document, FileOp, SILENCING_MARK, Stretch, Trees};
use mlir_analyzer_syntax::{SyntaxKind, SyntaxNode, SyntaxToken, TextRange, TextSize};
use rustc_hash::FxHashSet;

use crate::text::{Edit, indentation, parent_kind, with_line_ends};

const INDENT: usize = 2;

/// The edits that touch `range`. The ops near a syntax error are left alone.
pub fn format(document: &Document, range: TextRange) -> Vec<Edit> {
    // Blanks depend on what comes before them, so each stretch is formatted whole.
    let (mut edits, mut trees) = (Vec::new(), Trees::new(document.range()));
    for stretch in document.stretches(range) {
        if !stretch.has_syntax_error() {
            let tokens = trees.tokens(stretch);
            Formatter::new(document, stretch).run(tokens, &mut edits);
        }
    }
    let counted = counted_lines(document);
    edits.retain(|edit| {
        let last = counted[..counted.partition_point(|it| it.start() <= edit.range.end())].last();
        let moves_lines =
            || document.slice(edit.range).matches('\n').count() != edit.text.matches('\n').count();
        let is_counted = last.is_some_and(|it| edit.range.start() < it.end())
            && edit.range.end() < document.len();
        edit.range.intersect(range).is_some() && !(is_counted && moves_lines())
    });
    with_line_ends(document, edits)
}

/// Where comments go by lines, so that none may be added or taken away; in order. A lit test's
/// comments may count any lines of their chunk, and a silencing one covers its own or the next.
fn counted_lines(document: &Document) -> Vec<TextRange> {
    let (chunks, mut all) = (document.chunks(), Vec::<TextRange>::new());
    for (line, text) in document.directive_lines() {
        let start_of = |line| document.line(line).map_or(document.len(), |(start, _)| start);
        let mut range = match text.contains(SILENCING_MARK) {
            true => TextRange::new(start_of(line), start_of(line + 2)),
            false => {
                chunks[chunks.partition_point(|it| it.range.start() <= start_of(line)) - 1].range
            }
        };
        while let Some(earlier) = all.pop_if(|it| it.end() >= range.start()) {
            range = range.cover(earlier);
        }
        all.push(range);
    }
    all
}

struct Formatter<'a> {
    stretch: Stretch<'a>,
    /// That of its whole tree.
    text: &'a str,
    /// The number of braces around the tree.
    depth: usize,
    /// Where the ops start whose syntax is not known, and whose layout may tell where they end.
    loose: FxHashSet<TextSize>,
    in_loose_op: bool,
    is_last: bool,
    /// As the stretch's first line ends.
    newline: &'static str,
    /// How many `<` are open. What is in them may be compared by its spelling.
    angles: usize,
}

fn is_region_end(token: &SyntaxToken) -> bool {
    token.text() == "}" && parent_kind(token) == SyntaxKind::Region
}

/// The op, label or alias that has `token`; an op after `wraps` is a part of the outer one.
fn statement(token: &SyntaxToken) -> Option<SyntaxNode> {
    let holds_statements =
        |it: SyntaxNode| matches!(it.kind(), SyntaxKind::Region | SyntaxKind::Root);
    token.parent_ancestors().find(|node| node.parent().is_some_and(holds_statements))
}

fn starts_statement(token: &SyntaxToken) -> bool {
    token.kind() != SyntaxKind::Comment
        && statement(token).is_some_and(|it| it.text_range().start() == token.text_range().start())
}

impl<'a> Formatter<'a> {
    fn new(document: &'a Document, stretch: Stretch<'a>) -> Formatter<'a> {
        let has_braces = |op: &FileOp<'_>| op.regions().any(|region| region.range().is_some());
        let first_line = stretch.text.split('\n').next().unwrap_or_default();
        Formatter {
            stretch,
            text: stretch.source(),
            depth: stretch.surroundings().filter(has_braces).count(),
            loose: stretch.loose_op_starts().collect(),
            in_loose_op: stretch.surroundings().any(|op| !op.is_exact()),
            is_last: stretch.start + stretch.own.len() == document.len(),
            newline: if first_line.ends_with('\r') { "\r\n" } else { "\n" },
            angles: 0,
        }
    }

    fn run(mut self, tokens: impl Iterator<Item = SyntaxToken>, edits: &mut Vec<Edit>) {
        let own = self.stretch.own;
        let (mut previous, mut end) = (None, own.start());
        for token in tokens.filter(|token| token.kind() != SyntaxKind::Whitespace) {
            let gap = TextRange::new(end, token.text_range().start());
            let wanted = self.gap(previous.as_ref(), &self.text[gap], &token);
            self.replace(gap, wanted, edits);
            self.angles = match token.text() {
                _ if starts_statement(&token) => 0,
                "<" | ">" if self.is_comparison(&token) => self.angles,
                "<" if !self.opens_properties(&token) => self.angles + 1,
                ">" => self.angles.saturating_sub(1),
                _ => self.angles,
            };
            end = token.text_range().start()
                + TextSize::of(token.text().trim_end_matches([' ', '\t', '\r']));
            previous = Some(token);
        }
        let gap = TextRange::new(end, own.end());
        let lines = match (previous, self.is_last) {
            (Some(_), true) => 1,
            (Some(_), false) => self.text[gap].matches('\n').count().min(2),
            (None, _) => 0,
        };
        self.replace(gap, Some(self.newline.repeat(lines)), edits);
    }

    /// The `>=` or `<=` of an integer set.
    fn is_comparison(&self, token: &SyntaxToken) -> bool {
        let is_set = |node: &SyntaxNode| self.text[node.text_range()].starts_with("affine_set");
        self.text[token.text_range().end().into()..].trim_start().starts_with('=')
            && token
                .parent()
                .is_some_and(|it| is_set(&it) && it.last_token().as_ref() != Some(token))
    }

    /// Whether custom syntax has joined this `=` or `->` to both its sides, as in `dimension=0`.
    fn is_joint(&self, token: &SyntaxToken) -> bool {
        let is_custom = match (token.text(), token.prev_token()) {
            ("=", Some(key)) => {
                key.kind() == SyntaxKind::Ident && parent_kind(token) == SyntaxKind::Op
            }
            ("->", Some(list)) => list.text() == "]",
            _ => false,
        };
        is_custom && !self.text[token.text_range().end().into()..].starts_with(char::is_whitespace)
    }

    fn opens_properties(&self, token: &SyntaxToken) -> bool {
        let (before, after) = self.text.split_at(token.text_range().start().into());
        after.starts_with("<{") && before.trim_end().ends_with([')', ']'])
    }

    fn replace(&self, gap: TextRange, wanted: Option<String>, edits: &mut Vec<Edit>) {
        if let Some(text) = wanted.filter(|wanted| *wanted != self.text[gap]) {
            edits.push(Edit {
                range: TextRange::at(self.stretch.absolute(gap.start()), gap.len()),
                text,
            });
        }
    }

    /// What should stand before `token`; `None` for whatever does.
    fn gap(
        &self,
        previous: Option<&SyntaxToken>,
        gap: &str,
        token: &SyntaxToken,
    ) -> Option<String> {
        let lines = match (previous, gap.matches('\n').count()) {
            (None, _) => 0,
            (Some(previous), 0) if !self.needs_own_line(previous, token) => {
                return self.spacing(previous, gap, token).map(Into::into);
            }
            (Some(_), lines) => lines.clamp(1, 2),
        };
        let written = gap.rsplit('\n').next().unwrap_or_default();
        let indent = self.indent(token, written.len()).map_or(written.into(), |it| " ".repeat(it));
        Some(self.newline.repeat(lines) + &indent)
    }

    fn is_loose(&self, node: &SyntaxNode) -> bool {
        node.kind() == SyntaxKind::Op && self.loose.contains(&node.text_range().start())
    }

    fn needs_own_line(&self, previous: &SyntaxToken, token: &SyntaxToken) -> bool {
        let closes_full_region = is_region_end(token) && previous.parent() != token.parent();
        (starts_statement(token) || closes_full_region)
            && !self.in_loose_op
            && !token
                .parent_ancestors()
                .chain(previous.parent_ancestors())
                .any(|it| self.is_loose(&it))
    }

    /// The column of a token that starts its line, and stands in column `written`.
    fn indent(&self, token: &SyntaxToken, written: usize) -> Option<usize> {
        let regions = |node: &SyntaxNode| {
            node.ancestors().filter(|it| it.kind() == SyntaxKind::Region).count()
        };
        let parent = token.parent()?;
        let column = |node: &SyntaxNode| INDENT * (self.depth + regions(node));
        match (token.kind(), parent.kind()) {
            (SyntaxKind::LogLine, _) => None,
            _ if is_region_end(token) => Some(column(&parent) - INDENT),
            (SyntaxKind::Comment, SyntaxKind::Region | SyntaxKind::Root) => Some(column(&parent)),
            (SyntaxKind::BlockName, SyntaxKind::BlockHeader) => {
                Some(column(&parent).saturating_sub(INDENT))
            }
            _ if starts_statement(token) => Some(column(&parent)),
            // A line that continues a statement moves with that one's first.
            _ => {
                let statement = statement(token)?;
                let before = &self.text[..statement.text_range().start().into()];
                let old = indentation(before.rsplit('\n').next()?).len();
                let outdent = if statement.kind() == SyntaxKind::BlockHeader { INDENT } else { 0 };
                Some((column(&statement) + written).saturating_sub(old + outdent))
            }
        }
    }

    /// What stands between two tokens of one line.
    fn spacing(
        &self,
        previous: &SyntaxToken,
        gap: &str,
        token: &SyntaxToken,
    ) -> Option<&'static str> {
        let mut inner = token.parent_ancestors().take_while(|it| it.kind() != SyntaxKind::Region);
        let is_opaque =
            |node: SyntaxNode| self.is_loose(&node) || node.kind() == SyntaxKind::Resources;
        if token.kind() == SyntaxKind::Comment || self.angles > 0 || inner.any(is_opaque) {
            return None;
        }
        let types_follow = |colon: &SyntaxToken| {
            let rest = self.text[colon.text_range().end().into()..].trim_start();
            rest.starts_with(|it: char| it.is_ascii_alphabetic() || it == '(' || it == '!')
        };
        let in_argument = |colon| parent_kind(colon) == SyntaxKind::Argument;
        let opens_region = token.text() == "{" && parent_kind(token) == SyntaxKind::Region;
        Some(match (previous.text(), token.text()) {
            ("(" | "[", _) | (_, "," | ")" | "]") => "",
            (_, ":") if in_argument(token) || parent_kind(token) == SyntaxKind::BlockHeader => "",
            (_, ":")
                if types_follow(token)
                    && parent_kind(token) != SyntaxKind::ResultList
                    && !self.is_label(previous) =>
            {
                " "
            }
            (":", _) if types_follow(previous) => " ",
            _ if self.is_joint(previous) || self.is_joint(token) => "",
            ("," | "=" | "->", _) | (_, "=" | "->") => " ",
            _ if opens_region => " ",
            _ if gap.is_empty() => "",
            _ => " ",
        })
    }

    /// Whether a colon after `token` is one of custom syntax's own, as in `default: ^bb1`.
    fn is_label(&self, token: &SyntaxToken) -> bool {
        let is_tight = self.text[token.text_range().end().into()..].starts_with(':');
        is_tight && token.kind() == SyntaxKind::Ident && parent_kind(token) == SyntaxKind::Op
    }
}
