//! The modules, symbols and aliases of a file, as a tree.

use mlir_analyzer_db::{Document, Segment};
use mlir_analyzer_ir::{Attr, Op};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::TextRange;

use crate::dumps::dumps;
use crate::target::{SegmentOp, op_name_range, op_range, symbol_range};
use crate::text::{matches_loosely, shortened};

const MOST_ITEMS: usize = 10_000;
const MOST_MATCHES: usize = 256;
const LONGEST_DETAIL: usize = 120;
/// What is nested deeper is left out, since clients read the tree by recursion.
const DEEPEST: usize = 32;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutlineItem {
    pub name: String,
    pub detail: String,
    pub kind: OutlineKind,
    pub range: TextRange,
    /// Within `range`.
    pub name_range: TextRange,
    pub children: Vec<OutlineItem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OutlineKind {
    Module,
    Function,
    /// Any other symbol.
    Global,
    TypeAlias,
    AttributeAlias,
    /// The IR before or after one pass, in a log.
    Dump,
}

pub(super) fn symbol_item(document: &Document, (segment, op): SegmentOp<'_>) -> OutlineItem {
    let has = |wanted| document.registry().info(op.name()).is_some_and(|it| it.has(wanted));
    let kind = match op.name().mnemonic() {
        _ if has(Trait::SymbolTable) => OutlineKind::Module,
        mnemonic if has(Trait::Function) || mnemonic == "func" => OutlineKind::Function,
        _ => OutlineKind::Global,
    };
    let ty = op.attr("function_type").or_else(|| op.attr("type"));
    let name_range = symbol_range(document, (segment, op));
    OutlineItem {
        name: op.symbol_name().map_or("module".into(), |name| Attr::symbol(name).to_string()),
        detail: shortened(ty.map_or(String::new(), Attr::to_string), LONGEST_DETAIL),
        kind,
        range: op_range(document, (segment, op)),
        name_range: name_range.unwrap_or_else(|| op_name_range(document, (segment, op))),
        children: Vec::new(),
    }
}

/// Leaves out locations, of which an export has thousands, and loose ops that only mention a name.
fn items<'a>(
    document: &'a Document,
    segment: Segment,
    is_wanted: &'a dyn Fn(&str) -> bool,
) -> impl Iterator<Item = OutlineItem> {
    let defines = move |op: &Op<'_>| {
        let parent = document.ancestors(segment, *op).nth(1).map(|(_, parent)| parent.name());
        let info = parent.and_then(|name| document.registry().info(name));
        op.is_exact() || op.regions().len() > 0 || info.is_none_or(|it| it.has(Trait::SymbolTable))
    };
    let ops = document.symbol_ops(segment).filter(|op| is_wanted(op.symbol_name().unwrap_or("")));
    let symbols = ops.filter(defines).map(move |op| symbol_item(document, (segment, op)));
    let aliases = document.parsed(segment).aliases.iter();
    let aliases = aliases.filter(|it| it.location.is_none() && is_wanted(&it.name));
    symbols.chain(aliases.map(move |alias| {
        let range = document.absolute(segment, alias.range);
        let is_type = alias.name.starts_with('!');
        OutlineItem {
            name: alias.name.to_string(),
            detail: String::new(),
            kind: if is_type { OutlineKind::TypeAlias } else { OutlineKind::AttributeAlias },
            range,
            name_range: range,
            children: Vec::new(),
        }
    }))
}

/// For a log, a timeline of its passes.
pub fn outline(document: &Document) -> Vec<OutlineItem> {
    let passes = dumps(document).into_iter().enumerate().map(|(index, dump)| OutlineItem {
        name: format!("{}. {}", index + 1, dump.title),
        detail: dump.subject.unwrap_or_default(),
        kind: OutlineKind::Dump,
        range: dump.range,
        name_range: dump.header,
        children: Vec::new(),
    });
    let symbols = document.segments().flat_map(|segment| items(document, segment, &|_| true));
    let mut all: Vec<_> = passes.chain(symbols).take(MOST_ITEMS).collect();
    all.sort_by_key(|item| (item.range.start(), std::cmp::Reverse(item.range.end())));
    nest(all)
}

fn nest(sorted: Vec<OutlineItem>) -> Vec<OutlineItem> {
    let mut roots: Vec<OutlineItem> = Vec::new();
    for item in sorted {
        let (mut siblings, mut depth) = (&mut roots, 0);
        while siblings.last().is_some_and(|last| last.range.contains_range(item.range)) {
            let last = siblings.len() - 1;
            (siblings, depth) = (&mut siblings[last].children, depth + 1);
        }
        siblings.extend((depth < DEEPEST).then_some(item));
    }
    roots
}

/// The symbols and aliases whose names have the letters of `query` in order.
pub fn search_symbols(document: &Document, query: &str) -> Vec<OutlineItem> {
    let query = query.trim_start_matches('@');
    let is_wanted = |name: &str| !name.is_empty() && matches_loosely(name, query);
    let all = document.segments().flat_map(|segment| items(document, segment, &is_wanted));
    all.take(MOST_MATCHES).collect()
}
