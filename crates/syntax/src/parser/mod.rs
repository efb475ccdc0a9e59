//! The parser. One pass over a segment yields its IR, its source map, its errors and, on request,
//! its lossless tree, so each piece of syntax is described once.
//!
//! An error ends the op that has it and no more: the op is read again loosely, so that its
//! results and its regions are still there.

mod affine;
mod attr;
mod block;
mod conventions;
mod cursor;
mod dense;
mod dialect_value;
mod format;
mod location;
mod loose;
mod number;
mod op;
mod resources;
mod scope;
mod state;
mod types;

use std::ops::Range;
use std::sync::Arc;

use mlir_analyzer_ir::{Attr, Body, Code, Diagnostic, Dict, Name, RegionId, Type};
use rowan::{TextRange, TextSize};
use rustc_hash::{FxHashMap, FxHashSet};
use smol_str::SmolStr;

use self::cursor::Cursor;
use self::scope::Scopes;
use crate::aliases::Expansion;
use crate::tree::Trace;
use crate::{Alias, AliasTable, AliasValue, Aliases, Grammar, Repair, SourceMap, SyntaxNode};

pub use self::resources::Resource;
pub use self::state::{Argument, OpState, Operand};

/// The deepest nesting of types, attributes and affine expressions.
const DEEPEST_VALUE: usize = 200;
/// The most sizes in a shape.
const HIGHEST_RANK: usize = 1000;
/// The most aliases that those in one alias may use in turn, at any depth.
const MOST_NESTED_ALIASES: usize = 10_000;
/// The deepest nesting of regions.
const DEEPEST_REGION: usize = 2000;
/// The most bytes that the aliases in one alias may expand to.
const HEAVIEST_ALIAS: usize = 1 << 26;

/// Few files have less text to an op, so the arenas seldom have to grow.
const BYTES_PER_OP: usize = 48;

/// Parsing stopped, and the parser has been told why.
#[derive(Clone, Copy, Debug)]
pub struct Stop(());

pub type Parse<T> = Result<T, Stop>;

/// A segment, and all that its parse depends on.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub text: &'a Arc<str>,
    /// The offset of each hole.
    pub holes: &'a [usize],
    pub repairs: &'a [Repair],
    pub context: Context,
    pub grammar: &'a dyn Grammar,
    pub aliases: &'a dyn Aliases,
}

/// How the ops around a run of statements bear on its syntax.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Context {
    /// The number of regions around it.
    pub depth: usize,
    pub default_dialect: Option<Name>,
    /// The op directly around it is a function.
    pub is_in_function: bool,
    /// It is inside an op whose syntax is not known, where any dialect may be the default.
    pub in_loose_op: bool,
    /// Lines at the top level that are not MLIR are passed over.
    pub is_log: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parsed {
    pub body: Arc<Body>,
    pub map: SourceMap,
    pub diagnostics: Vec<Diagnostic<TextRange>>,
    /// The context of each hole.
    pub holes: Vec<Context>,
    pub aliases: Vec<AliasDefinition>,
    /// The aliases that locations use. They may be defined later in the file.
    pub location_aliases: Vec<TextRange>,
    pub resources: Vec<Resource>,
    /// Each `{-# ... #-}`.
    pub resource_sections: Vec<TextRange>,
}

impl Parsed {
    /// The lines of `text` that hold the outermost statements in `range`, and the one on each side.
    pub fn statements_around(&self, text: &str, range: TextRange) -> TextRange {
        let ops = self.body.top().ops().filter(|op| op.as_hole().is_none());
        let starts = ops.map(|op| self.map.op(op.id()).start());
        let line_start = |start: TextSize| {
            let before = text[..start.into()].trim_end_matches([' ', '\t']);
            before.ends_with('\n').then(|| TextSize::of(before))
        };
        let mut starts = starts.filter_map(line_start).peekable();
        let mut last_two = [TextSize::default(); 2];
        while let Some(start) = starts.next_if(|&start| start <= range.start()) {
            last_two = [last_two[1], start];
        }
        let end = starts.filter(|&start| start > range.end()).nth(1);
        TextRange::new(last_two[0], end.unwrap_or(TextSize::of(text)))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AliasDefinition {
    /// With its `#` or `!`.
    pub name: SmolStr,
    pub range: TextRange,
    /// What it stands for, if that is a location.
    pub location: Option<Attr>,
}

pub struct Parser<'a> {
    source: Source<'a>,
    text: &'a str,
    cursor: Cursor,
    /// The offset of each open `{`, and whether it is inline.
    braces: Vec<(usize, bool)>,
    trace: Option<Trace>,
    body: Body,
    out: Parsed,
    /// Why the op in hand stopped. An op that stops with no reason is read loosely, in silence.
    failure: Option<Diagnostic<TextRange>>,
    context: Context,
    scopes: Scopes<'a>,
    /// The regions and the attribute ranges of the ops in hand, innermost last.
    regions: Vec<RegionId>,
    attr_ranges: Vec<(Name, TextRange)>,
    op: op::OpInHand,
    /// Of the alias that is being defined.
    expansion: Expansion,
    value_depth: usize,
    alias_weight: usize,
    /// Few spellings of types recur, so each is parsed once.
    known_types: FxHashMap<&'a str, Type>,
    /// So do the attributes of ops, which equal ones share.
    known_attrs: FxHashSet<Dict>,
}

impl<'a> Parser<'a> {
    fn new(source: Source<'a>, trace: Option<Trace>) -> Parser<'a> {
        let body = Body::with_capacity(source.text.len().min(1 << 18) / BYTES_PER_OP);
        let mut parser = Parser {
            source,
            text: source.text,
            cursor: Cursor::default(),
            braces: Vec::new(),
            trace,
            scopes: Scopes::new(body.top().id()),
            body,
            out: Parsed::default(),
            failure: None,
            context: source.context,
            regions: Vec::new(),
            attr_ranges: Vec::new(),
            op: op::OpInHand::default(),
            expansion: Expansion::default(),
            value_depth: 0,
            alias_weight: 0,
            known_types: FxHashMap::default(),
            known_attrs: FxHashSet::default(),
        };
        parser.advance(0);
        parser
    }

    /// Runs one level of a recursion through types or attributes.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parse<T>) -> Parse<T> {
        if self.value_depth >= DEEPEST_VALUE {
            let message = format!("types and attributes nest at most {DEEPEST_VALUE} deep");
            return Err(self.fail(Code::LimitExceeded, self.range(), message));
        }
        self.value_depth += 1;
        self.expansion.depth = self.expansion.depth.max(self.value_depth);
        let parsed = if self.value_depth.is_multiple_of(8) {
            mlir_analyzer_ir::with_stack(|| parse(self))
        } else {
            parse(self)
        };
        self.value_depth -= 1;
        parsed
    }
}

impl Source<'_> {
    pub fn parse(self) -> Parsed {
        let mut parser = Parser::new(self, None);
        parser.segment();
        parser.body.shrink_to_fit();
        parser.out.map.finish();
        Parsed { body: Arc::new(parser.body), ..parser.out }
    }

    /// The lossless tree: its text is the segment's, whatever errors that has. Only `part` is
    /// parsed, which must be whole lines of outermost statements.
    pub fn tree(self, part: TextRange) -> SyntaxNode {
        let Range { start, end } = Range::<usize>::from(part);
        let holes = self.holes.iter().filter(|at| (start..=end).contains(at));
        let holes: Vec<_> = holes.map(|at| at - start).collect();
        let repairs = Repair::all_within(self.repairs, &(start..end));
        let text = self.text[part].into();
        let source = Source { text: &text, holes: &holes, repairs: &repairs, ..self };
        let mut parser = Parser::new(source, Some(Trace::default()));
        parser.segment();
        parser.trace.unwrap_or_default().into_tree(self.text, start..end)
    }
}

/// Runs `parse` on a text that is no segment, such as a default value in a definition.
pub fn parse_fragment<T>(
    text: &str,
    grammar: &dyn Grammar,
    parse: impl FnOnce(&mut Parser<'_>) -> Parse<T>,
) -> Option<T> {
    let (text, aliases) = (text.into(), AliasTable::default());
    let mut parser = fragment_parser(&text, grammar, &aliases);
    parse(&mut parser).ok().filter(|_| parser.kind() == crate::SyntaxKind::End)
}

fn fragment_parser<'a>(
    text: &'a Arc<str>,
    grammar: &'a dyn Grammar,
    aliases: &'a dyn Aliases,
) -> Parser<'a> {
    Parser::new(
        Source { text, holes: &[], repairs: &[], context: Context::default(), grammar, aliases },
        None,
    )
}

pub(crate) fn parse_alias_value(
    name: &str,
    text: &Arc<str>,
    grammar: &dyn Grammar,
    aliases: &dyn Aliases,
) -> Alias {
    let mut parser = fragment_parser(text, grammar, aliases);
    let value = parser.alias_value(name).unwrap_or(AliasValue::Broken);
    if value == AliasValue::Broken {
        return Alias { value, weight: 0, expansion: Expansion::default() };
    }
    let (weight, expansion) = (parser.cursor.previous_end + parser.alias_weight, parser.expansion);
    Alias { value, weight, expansion }
}
