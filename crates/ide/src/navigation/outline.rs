//! The modules, symbols and aliases of a file, as a tree.

use mlir_analyzer_db::Listed;
use mlir_analyzer_db::{Document, FileOp};
use mlir_analyzer_ir::Attr;
use mlir_analyzer_ir::Name;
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
    item(op.document(), op.listed())
}

fn has(document: &Document, op: Name, wanted: Trait) -> Option<bool> {
    Some(document.registry().info(op)?.has(wanted))
}

fn item(document: &Document, symbol: Listed) -> OutlineItem {
    let has = |wanted| has(document, symbol.op, wanted) == Some(true);
    let kind = match symbol.op.mnemonic() {
        _ if symbol.has_code || has(Trait::Function) => OutlineKind::Function,
        _ if has(Trait::SymbolTable) => OutlineKind::Module,
        "func" => OutlineKind::Function,
        _ => OutlineKind::Global,
    };
    OutlineItem {
        name: symbol.name.map_or("module".into(), |name| Attr::symbol(name).to_string()),
        detail: shortened(symbol.ty.map_or(String::new(), |ty| ty.to_string()), LONGEST_DETAIL),
        kind,
        range: symbol.range,
        name_range: symbol.name_range.unwrap_or(symbol.op_range),
        children: Vec::new(),
    }
}

/// Leaves out locations, of which an export has thousands, and loose ops that only mention a name.
fn items<'a>(
    document: &'a Document,
    is_wanted: &'a dyn Fn(&str) -> bool,
) -> impl Iterator<Item = OutlineItem> {
    let defines = |it: &Listed| {
        it.is_definition
            || it.parent.and_then(|op| has(document, op, Trait::SymbolTable)) != Some(false)
    };
    let symbols =
        document.listed_symbols().filter(|it| is_wanted(it.name.as_deref().unwrap_or("")));
    let aliases = document.listed_aliases().filter(|(name, _)| is_wanted(name));
    symbols.filter(defines).map(|it| item(document, it)).chain(aliases.map(|(name, range)| {
        let is_type = name.starts_with('!');
        OutlineItem {
            name: name.into(),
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

/// Those that another file may care about: no alias, and no module without a name.
pub fn named_symbols(document: &Document) -> impl Iterator<Item = OutlineItem> {
    items(document, &|name| !name.is_empty()).filter(|it| it.name.starts_with('@'))
}

/// The symbols and aliases whose names have the letters of `query` in order.
pub fn search_symbols(document: &Document, query: &str) -> Vec<OutlineItem> {
    let query = query.trim_start_matches('@');
    let is_wanted = |name: &str| !name.is_empty() && matches_loosely(name, query);
    let all = items(document, &is_wanted);
    all.take(MOST_MATCHES).collect()
}
