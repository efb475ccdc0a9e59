//! The modules, symbols and aliases of a file, as a tree.

use mlir_analyzer_db::{Document, FileOp};
use mlir_analyzer_ir::Attr;
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::TextRange;

use crate::dumps::dumps;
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

pub(super) fn symbol_item(op: FileOp<'_>) -> OutlineItem {
    let has = |wanted| op.def().is_some_and(|it| it.traits.has(wanted));
    let kind = match op.name().mnemonic() {
        _ if has(Trait::SymbolTable) => OutlineKind::Module,
        mnemonic if has(Trait::Function) || mnemonic == "func" => OutlineKind::Function,
        _ => OutlineKind::Global,
    };
    let ty = op.attr("function_type").or_else(|| op.attr("type"));
    let name_range = op.symbol_range();
    OutlineItem {
        name: op.symbol_name().map_or("module".into(), |name| Attr::symbol(name).to_string()),
        detail: shortened(ty.map_or(String::new(), Attr::to_string), LONGEST_DETAIL),
        kind,
        range: op.range(),
        name_range: name_range.unwrap_or_else(|| op.name_range()),
        children: Vec::new(),
    }
}

/// Leaves out locations, of which an export has thousands, and loose ops that only mention a name.
fn items<'a>(
    document: &'a Document,
    is_wanted: &'a dyn Fn(&str) -> bool,
) -> impl Iterator<Item = OutlineItem> {
    let defines = |op: &FileOp<'_>| {
        let is_in_table =
            || op.parent().and_then(FileOp::def).is_none_or(|it| it.traits.has(Trait::SymbolTable));
        op.is_exact() || op.regions().len() > 0 || is_in_table()
    };
    let ops = document
        .symbols_in(document.range())
        .filter(|op| is_wanted(op.symbol_name().unwrap_or("")));
    let aliases = document.aliases_in(document.range());
    let aliases = aliases.filter(|(it, _)| it.location.is_none() && is_wanted(&it.name));
    ops.filter(defines).map(symbol_item).chain(aliases.map(|(alias, range)| {
        let range = range();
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
    let symbols = items(document, &|_| true);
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
    let all = items(document, &is_wanted);
    all.take(MOST_MATCHES).collect()
}
