//! What the text under the cursor stands for, found through the segment's syntax tree.

use itertools::Itertools;
use mlir_analyzer_db::{Document, Function, Segment};
use mlir_analyzer_ir::{Attr, AttrKind, Block, Form, Op, Region, Value, unescape};
use mlir_analyzer_syntax::{Parsed, SyntaxKind, SyntaxNode, SyntaxToken, TextRange, TextSize};

use crate::text::{chunk_at, parent_kind, previous_token, size, tokens};

/// An op, and the segment whose body has it.
pub(crate) type SegmentOp<'a> = (Segment, Op<'a>);
pub(crate) type SegmentValue<'a> = (Segment, Value<'a>);

pub(crate) struct Target<'a> {
    pub(crate) segment: Segment,
    /// In the file.
    pub(crate) range: TextRange,
    pub(crate) kind: Kind<'a>,
}

pub(crate) enum Kind<'a> {
    /// One value, or all those that a name such as `%r:3` defines. A use may be an import.
    Values(Vec<Value<'a>>),
    Op(Op<'a>),
    Block(Block<'a>),
    Symbol(Symbol<'a>),
    Alias(String),
}

/// A mention of a symbol.
pub(crate) struct Symbol<'a> {
    pub(crate) name: String,
    /// The op that mentions it, be that through an alias.
    pub(crate) from: SegmentOp<'a>,
    pub(crate) definition: Option<SegmentOp<'a>>,
}

/// The token at `offset`; between two, the one that is a name.
pub(crate) fn token_at(document: &Document, offset: TextSize) -> Option<(Segment, SyntaxToken)> {
    let (segment, offset) = document.segment_at(offset);
    let rank = |token: &SyntaxToken| match token.kind() {
        SyntaxKind::Whitespace => 0,
        SyntaxKind::Punctuation => 1,
        _ => 2,
    };
    let tree = document.tree(segment, TextRange::empty(offset));
    Some((segment, tree.token_at_offset(offset).max_by_key(rank)?))
}

pub(crate) fn op_of_node<'a>(parsed: &'a Parsed, node: &SyntaxNode) -> Option<Op<'a>> {
    Some(parsed.body.op(parsed.map.op_at(node.text_range())?))
}

pub(crate) fn op_around<'a>(parsed: &'a Parsed, token: &SyntaxToken) -> Option<Op<'a>> {
    op_of_node(parsed, &token.parent_ancestors().find(|node| node.kind() == SyntaxKind::Op)?)
}

/// Whether the text has `op`, rather than implies it.
pub(crate) fn is_written(parsed: &Parsed, op: Op<'_>) -> bool {
    let is_implied = |parent: Op<'_>| parsed.map.op_name(parent.id()) == parsed.map.op(op.id());
    op.as_hole().is_none() && !op.parent().is_some_and(is_implied)
}

/// The innermost op whose text has `offset`, or ends before it with only blanks between.
pub(crate) fn op_at(document: &Document, offset: TextSize) -> Option<SegmentOp<'_>> {
    let (segment, offset) = document.segment_at(offset);
    let (parsed, text) = (document.parsed(segment), document.segment_text(segment));
    let (before, after) = text.split_at_checked(offset.into())?;
    let blanks = [' ', '\t'];
    let reach = TextRange::new(
        size(before.trim_end_matches(blanks).len()),
        size(text.len() - after.trim_start_matches(blanks).len()),
    );
    let range = |op: &Op<'_>| parsed.map.op(op.id());
    let around = parsed.body.walk().filter(|op| range(op).intersect(reach).is_some());
    match around.filter(|&op| is_written(parsed, op)).min_by_key(|op| range(op).len()) {
        Some(op) => Some((segment, op)),
        None => {
            let (owner, hole) = document.hole_around(segment)?;
            document.ancestors(owner, hole).nth(1)
        }
    }
}

/// The whole text of an op.
pub(crate) fn op_range(document: &Document, (segment, op): SegmentOp<'_>) -> TextRange {
    document.absolute(segment, document.parsed(segment).map.op(op.id()))
}

pub(crate) fn op_name_range(document: &Document, (segment, op): SegmentOp<'_>) -> TextRange {
    document.absolute(segment, document.parsed(segment).map.op_name(op.id()))
}

/// Where the name of a value is defined, if the text has it.
pub(crate) fn value_range(
    document: &Document,
    (segment, value): SegmentValue<'_>,
) -> Option<TextRange> {
    Some(document.absolute(segment, document.parsed(segment).map.value(value.id())?))
}

/// `@name` where a symbol is defined; in the generic form, the string.
pub(crate) fn symbol_range(document: &Document, (segment, op): SegmentOp<'_>) -> Option<TextRange> {
    let entry = document.parsed(segment).map.attr(op.id(), "sym_name".into())?;
    let text = &document.segment_text(segment)[entry];
    let value = text.split_once('=').filter(|_| !text.starts_with('@'));
    let name = value.map_or(text, |(_, value)| value.trim_start());
    let range = TextRange::new(entry.end() - TextSize::of(name), entry.end());
    Some(document.absolute(segment, range))
}

pub(crate) fn target_at(document: &Document, offset: TextSize) -> Option<Target<'_>> {
    let (segment, token) = token_at(document, offset)?;
    let parsed = document.parsed(segment);
    let (parent, op) = (token.parent()?, op_around(parsed, &token));
    let mut range = token.text_range();
    let kind = match (token.kind(), parent.kind()) {
        (_, SyntaxKind::OpName) => Kind::Op(op?),
        (SyntaxKind::ValueName, _) | (_, SyntaxKind::ValueUse) => {
            if parent.kind() == SyntaxKind::ValueUse {
                range = parent.text_range();
            }
            Kind::Values(values_at(document, segment, op, range)?)
        }
        (SyntaxKind::BlockName, SyntaxKind::BlockHeader) => {
            let mut blocks = op?.regions().flat_map(Region::blocks);
            Kind::Block(blocks.find(|block| parsed.map.label(block.id()) == Some(range))?)
        }
        (SyntaxKind::BlockName, _) => {
            Kind::Block(op?.successors().find(|block| block.label() == &token.text()[1..])?)
        }
        (SyntaxKind::HashName | SyntaxKind::BangName, _) => Kind::Alias(token.text().into()),
        _ => Kind::Symbol(symbol_of(document, segment, &token)?),
    };
    Some(Target { segment, range: document.absolute(segment, range), kind })
}

fn values_at<'a>(
    document: &'a Document,
    segment: Segment,
    op: Option<Op<'a>>,
    range: TextRange,
) -> Option<Vec<Value<'a>>> {
    let parsed = document.parsed(segment);
    let used = op.and_then(|op| {
        op.operand(parsed.map.operands(op.id()).iter().position(|&it| it == range)?)
    });
    let defined: Vec<_> = values_defined_at(parsed, range).collect();
    // A loose op's mention of a name is a use if anything else defines it.
    match used.filter(|&it| defined.is_empty() || document.definition(segment, it).is_some()) {
        Some(value) => Some(vec![value]),
        None => (!defined.is_empty()).then_some(defined),
    }
}

/// The values that the name at `range` defines: a group, or an argument of each of some regions.
pub(crate) fn values_defined_at(
    parsed: &Parsed,
    range: TextRange,
) -> impl Iterator<Item = Value<'_>> {
    parsed.body.defined_values().filter(move |value| parsed.map.value(value.id()) == Some(range))
}

/// The definition of a value, looking through the names that loose ops only seem to bind.
pub(crate) fn resolve<'a>(
    document: &'a Document,
    mut segment: Segment,
    mut value: Value<'a>,
) -> Option<SegmentValue<'a>> {
    (segment, value) = document.definition(segment, value)?;
    while let Some(outer) = mentioned_value(document, segment, value) {
        (segment, value) = outer;
    }
    Some((segment, value))
}

fn mentioned_value<'a>(
    document: &'a Document,
    segment: Segment,
    value: Value<'a>,
) -> Option<SegmentValue<'a>> {
    let loose = value.producer().filter(|op| *op.form() == Form::Binder)?.parent()?;
    let mention = loose.operands().find(|operand| operand.key() == value.key())?;
    document.definition(segment, mention)
}

/// Without its `@` and its quotes.
fn symbol_name(token: &SyntaxToken) -> String {
    let name = token.text().strip_prefix('@').unwrap_or(token.text());
    unescape(name).map_or_else(|| name.into(), |bytes| String::from_utf8_lossy(&bytes).into())
}

/// The symbol that a token refers to or defines.
pub(crate) fn symbol_of<'a>(
    document: &'a Document,
    segment: Segment,
    token: &SyntaxToken,
) -> Option<Symbol<'a>> {
    if !matches!(token.kind(), SyntaxKind::SymbolName | SyntaxKind::String) {
        return None;
    }
    let at = document.absolute(segment, token.text_range());
    let written_in = op_around(document.parsed(segment), token).map(|op| (segment, op));
    let is_name = token.kind() == SyntaxKind::SymbolName;
    let (segment, from) =
        written_in.or_else(|| is_name.then(|| alias_user(document, at, token))?)?;
    let is_own = symbol_range(document, (segment, from)) == Some(at);
    if !is_name && !is_own {
        return None;
    }
    let lookup = |(segment, from): SegmentOp<'a>, name: &str| {
        let site = document.symbol_definition(segment, from, name)?;
        Some((site.segment, document.parsed(site.segment).body.op(site.anchor.op()?)))
    };
    let mut path: Vec<_> = std::iter::successors(Some(token.clone()), outer_symbol).collect();
    let name = symbol_name(token);
    let definition = match is_own {
        true if from.is_exact() => Some((segment, from)),
        // The first symbol that a loose op mentions may be its own, or another's.
        true => lookup((segment, from), &name).or(Some((segment, from))),
        false => path.pop().and_then(|outermost| {
            let first = lookup((segment, from), &symbol_name(&outermost))?;
            path.iter().rev().try_fold(first, |(segment, table), token| {
                document.symbol_in(segment, table, &symbol_name(token))
            })
        }),
    };
    Some(Symbol { name, from: (segment, from), definition })
}

/// The op from which the symbols in the definition of an alias are looked up: the first that uses
/// the alias, be that through others, or else the first of its chunk.
fn alias_user<'a>(
    document: &'a Document,
    at: TextRange,
    token: &SyntaxToken,
) -> Option<SegmentOp<'a>> {
    let defined_by = |token: &SyntaxToken| {
        let definition =
            token.parent_ancestors().find(|it| it.kind() == SyntaxKind::AliasDefinition);
        Some(definition?.first_token()?.text().to_owned())
    };
    let chunk = chunk_at(document, at.start())?.range;
    let (mut names, mut next) = (vec![defined_by(token)?], 0);
    while let Some(name) = names.get(next).cloned() {
        for it in tokens(document, chunk, &name).filter(|it| it.syntax.text() == name) {
            match op_around(document.parsed(it.segment), &it.syntax) {
                Some(op) => return Some((it.segment, op)),
                None => names.extend(defined_by(&it.syntax).filter(|it| !names.contains(it))),
            }
        }
        next += 1;
    }
    let mut segments = document.stretches(chunk).map(|it| it.segment);
    segments.find_map(|it| Some((it, document.symbol_ops(it).next()?)))
}

/// The `@a` of `@a::@b`.
fn outer_symbol(token: &SyntaxToken) -> Option<SyntaxToken> {
    let colon = |token: &SyntaxToken| previous_token(token).filter(|it| it.text() == ":");
    previous_token(&colon(&colon(token)?)?).filter(|it| it.kind() == SyntaxKind::SymbolName)
}

/// Whether a token is the `#name` or `!name` of an alias, or could be.
pub(crate) fn may_be_alias(token: &SyntaxToken) -> bool {
    matches!(token.kind(), SyntaxKind::HashName | SyntaxKind::BangName)
        && parent_kind(token) != SyntaxKind::ValueUse
        && !token.text().contains('.')
}

/// The start of the name of a function, and in it of a value, as the command line names them.
/// Without a function's name, the first that has the value is meant, or else `@main` or the first.
pub fn find_place(
    document: &Document,
    function: Option<&str>,
    value: Option<&str>,
) -> Result<TextSize, String> {
    let function = function.map(|name| name.trim_start_matches('@'));
    let all = document.functions().into_iter();
    let all = all.filter_map(|it| Some((it, document.function_op(it)?)));
    let mut all: Vec<_> = all
        .filter(|(_, op)| op.entry(0).is_some())
        .filter(|(_, op)| function.is_none_or(|name| op.symbol_name() == Some(name)))
        .collect();
    all.sort_by_key(|(_, op)| op.symbol_name() != Some("main"));
    let Some(&(first, op)) = all.first() else {
        let name = function.map_or(String::new(), |name| format!(" `@{name}`"));
        return Err(format!("no function{name} has a body"));
    };
    let Some(name) = value.map(|name| name.trim_start_matches('%')) else {
        return Ok(op_name_range(document, (first.segment, op)).start());
    };
    let place = |&(function, _): &_| {
        let body = document.function_body(function);
        let value = body.defined_values().find(|it| it.name() == name || it.key() == name)?;
        document.range_of(document.source_site(body, value.into())?)
    };
    let range = all.iter().find_map(place).ok_or_else(|| format!("there is no value `%{name}`"))?;
    Ok(range.start())
}

/// `@f`, or `@inner::@f` within a named module, for the function at `offset`.
pub fn function_path(document: &Document, offset: TextSize) -> Option<String> {
    let (segment, op) = op_at(document, offset)?;
    path_of(document, document.function_around(segment, op)?)
}

fn path_of(document: &Document, function: Function) -> Option<String> {
    let around = document.ancestors(function.segment, document.function_op(function)?);
    let mut names: Vec<_> = around.filter_map(|(_, op)| op.symbol_name()).map(Into::into).collect();
    names.reverse();
    (!names.is_empty()).then(|| Attr::new(AttrKind::Symbol(names)).to_string())
}

/// `offset` if it is still in the function of that path, and else where that function starts now.
pub fn place_in_function(
    document: &Document,
    offset: TextSize,
    path: &str,
) -> Result<TextSize, String> {
    if function_path(document, offset).as_deref() == Some(path) {
        return Ok(offset);
    }
    let all = document.functions().into_iter();
    match all.filter(|&it| path_of(document, it).as_deref() == Some(path)).at_most_one() {
        Ok(only) => only
            .and_then(|it| {
                Some(op_name_range(document, (it.segment, document.function_op(it)?)).start())
            })
            .ok_or_else(|| format!("the file no longer has `{path}`")),
        Err(_) => {
            Err(format!("`{path}` has moved, and the file has several functions of that name"))
        }
    }
}
