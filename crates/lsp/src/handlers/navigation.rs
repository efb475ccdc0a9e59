//! Definitions, references, symbols, calls, folds, selections and links.

use std::collections::HashMap;

use mlir_analyzer_ide::{self as ide, FoldKind, OutlineItem, OutlineKind, SourceLine};
use tower_lsp::lsp_types::*;

use super::Context;
use crate::convert::OpenFile;

/// The file that a location names, relative to the MLIR file's folder or to one above it.
fn source_file(file: &OpenFile, path: &str) -> Option<Url> {
    // Merely looking for a file on a network share would contact its host.
    if path.bytes().take(2).all(|byte| b"/\\".contains(&byte)) {
        return None;
    }
    let own = file.uri.to_file_path().unwrap_or_default();
    let mut candidates =
        own.ancestors().skip(1).map(|folder| folder.join(path)).chain([path.into()]);
    Url::from_file_path(candidates.find(|it| it.is_absolute() && it.is_file())?).ok()
}

pub(crate) fn definition(
    context: &Context<'_>,
    params: GotoDefinitionParams,
) -> Option<GotoDefinitionResponse> {
    let (file, offset) = context.place(&params.text_document_position_params)?;
    if let Some(range) = ide::definition(&file.document, offset) {
        return Some(file.location(range).into());
    }
    let (uri, line, column) = match ide::source_at(&file.document, offset) {
        Some(source) => (Url::from_file_path(source.path).ok()?, source.line, source.column),
        None => {
            let SourceLine { path, line, column, .. } =
                ide::source_line_at(&file.document, offset)?;
            (source_file(file, &path)?, line, column)
        }
    };
    let position = Position::new(line.saturating_sub(1), column.saturating_sub(1));
    Some(Location::new(uri, Range::new(position, position)).into())
}

pub(crate) fn links(context: &Context<'_>, _: DocumentLinkParams) -> Option<Vec<DocumentLink>> {
    let (file, mut found) = (context.file?, HashMap::new());
    let link = |(range, SourceLine { path, line, column, .. })| {
        let mut target: Url =
            found.entry(path).or_insert_with_key(|path| source_file(file, path)).clone()?;
        target.set_fragment(Some(&format!("L{line},{column}")));
        Some(DocumentLink {
            range: file.range(range),
            target: Some(target),
            tooltip: None,
            data: None,
        })
    };
    Some(ide::source_links(&file.document).into_iter().filter_map(link).collect())
}

pub(crate) fn references(context: &Context<'_>, params: ReferenceParams) -> Option<Vec<Location>> {
    let (file, offset) = context.place(&params.text_document_position)?;
    let all = ide::references(&file.document, offset).into_iter();
    let wanted = all.filter(|it| params.context.include_declaration || !it.is_definition);
    Some(wanted.map(|it| file.location(it.range)).collect())
}

pub(crate) fn highlights(
    context: &Context<'_>,
    params: DocumentHighlightParams,
) -> Option<Vec<DocumentHighlight>> {
    let (file, offset) = context.place(&params.text_document_position_params)?;
    let highlight = |it: ide::Reference| DocumentHighlight {
        range: file.range(it.range),
        kind: Some(if it.is_definition {
            DocumentHighlightKind::WRITE
        } else {
            DocumentHighlightKind::READ
        }),
    };
    Some(ide::highlights(&file.document, offset).into_iter().map(highlight).collect())
}

/// The name of the op at a place, as a pattern.
pub(crate) fn op_pattern(context: &Context<'_>, params: ReferenceParams) -> Option<ide::Pattern> {
    let (file, offset) = context.place(&params.text_document_position)?;
    let (_, name) = ide::defined_name_at(&file.document, offset)?;
    (!name.starts_with(['!', '#'])).then(|| ide::Pattern::named(&name))
}

pub(crate) fn symbol_kind(kind: OutlineKind) -> SymbolKind {
    match kind {
        OutlineKind::Module => SymbolKind::MODULE,
        OutlineKind::Function => SymbolKind::FUNCTION,
        OutlineKind::Global => SymbolKind::VARIABLE,
        OutlineKind::TypeAlias => SymbolKind::CLASS,
        OutlineKind::AttributeAlias => SymbolKind::CONSTANT,
        OutlineKind::Dump => SymbolKind::EVENT,
    }
}

#[expect(deprecated, reason = "the protocol's type has a deprecated field")]
fn nested_symbol(file: &OpenFile, item: OutlineItem) -> DocumentSymbol {
    DocumentSymbol {
        name: item.name,
        detail: Some(item.detail),
        kind: symbol_kind(item.kind),
        tags: None,
        deprecated: None,
        range: file.range(item.range),
        selection_range: file.range(item.name_range),
        children: Some(item.children.into_iter().map(|it| nested_symbol(file, it)).collect()),
    }
}

#[expect(deprecated, reason = "the protocol's type has a deprecated field")]
fn flat_symbols(
    file: &OpenFile,
    items: Vec<OutlineItem>,
    parent: Option<&str>,
) -> Vec<SymbolInformation> {
    let with_children = |item: OutlineItem| {
        let children = flat_symbols(file, item.children, Some(&item.name));
        let own = SymbolInformation {
            name: item.name,
            kind: symbol_kind(item.kind),
            tags: None,
            deprecated: None,
            location: file.location(item.range),
            container_name: parent.map(Into::into),
        };
        [own].into_iter().chain(children)
    };
    items.into_iter().flat_map(with_children).collect()
}

pub(crate) fn outline(
    context: &Context<'_>,
    _: DocumentSymbolParams,
) -> Option<DocumentSymbolResponse> {
    let file = context.file?;
    let items = ide::outline(&file.document);
    Some(match context.state.abilities.nested_symbols {
        true => items.into_iter().map(|it| nested_symbol(file, it)).collect::<Vec<_>>().into(),
        false => flat_symbols(file, items, None).into(),
    })
}

pub(crate) fn search(context: &Context<'_>, query: &str) -> Vec<SymbolInformation> {
    context.file.map_or(Vec::new(), |file| {
        flat_symbols(file, ide::search_symbols(&file.document, query), None)
    })
}

fn call_item(file: &OpenFile, item: OutlineItem) -> CallHierarchyItem {
    CallHierarchyItem {
        name: item.name,
        kind: symbol_kind(item.kind),
        tags: None,
        detail: Some(item.detail),
        uri: file.uri.clone(),
        range: file.range(item.range),
        selection_range: file.range(item.name_range),
        data: None,
    }
}

pub(crate) fn callable(
    context: &Context<'_>,
    params: CallHierarchyPrepareParams,
) -> Option<Vec<CallHierarchyItem>> {
    let (file, offset) = context.place(&params.text_document_position_params)?;
    Some(vec![call_item(file, ide::callable_at(&file.document, offset)?)])
}

fn calls<T>(
    context: &Context<'_>,
    item: &CallHierarchyItem,
    find: fn(&ide::Document, ide::TextSize) -> Option<Vec<ide::Call>>,
    make: fn(CallHierarchyItem, Vec<Range>) -> T,
) -> Option<Vec<T>> {
    let file = context.file?;
    let convert = |call: ide::Call| {
        make(
            call_item(file, call.function),
            call.ranges.into_iter().map(|it| file.range(it)).collect(),
        )
    };
    Some(
        find(&file.document, file.offset(item.selection_range.start))?
            .into_iter()
            .map(convert)
            .collect(),
    )
}

pub(crate) fn incoming(
    context: &Context<'_>,
    params: CallHierarchyIncomingCallsParams,
) -> Option<Vec<CallHierarchyIncomingCall>> {
    calls(context, &params.item, ide::incoming_calls, |from, from_ranges| {
        CallHierarchyIncomingCall { from, from_ranges }
    })
}

pub(crate) fn outgoing(
    context: &Context<'_>,
    params: CallHierarchyOutgoingCallsParams,
) -> Option<Vec<CallHierarchyOutgoingCall>> {
    calls(context, &params.item, ide::outgoing_calls, |to, from_ranges| CallHierarchyOutgoingCall {
        to,
        from_ranges,
    })
}

pub(crate) fn folds(context: &Context<'_>, _: FoldingRangeParams) -> Option<Vec<FoldingRange>> {
    let fold = |fold: ide::Fold| FoldingRange {
        start_line: *fold.lines.start() as u32,
        end_line: *fold.lines.end() as u32,
        kind: match fold.kind {
            FoldKind::Code => None,
            FoldKind::Comments => Some(FoldingRangeKind::Comment),
            FoldKind::Aliases => Some(FoldingRangeKind::Imports),
        },
        ..Default::default()
    };
    Some(ide::folds(&context.file?.document).into_iter().map(fold).collect())
}

pub(crate) fn selections(
    context: &Context<'_>,
    params: SelectionRangeParams,
) -> Option<Vec<SelectionRange>> {
    /// JSON readers limit how deep a message nests.
    const DEEPEST: usize = 64;
    let file = context.file?;
    let at = |position| {
        let ranges = ide::selection_ranges(&file.document, file.offset(position)).into_iter();
        ranges.take(DEEPEST).rfold(None, |parent: Option<_>, range| {
            Some(SelectionRange { range: file.range(range), parent: parent.map(Box::new) })
        })
    };
    params.positions.into_iter().map(at).collect()
}
