//! The dataflow graph, with what the server knows beyond the text.

use mlir_analyzer_driver::tflite_report;
use mlir_analyzer_ide::{self as ide, Graph, GraphScope, PlacedNode};
use tower_lsp::jsonrpc::Result;
use tower_lsp::lsp_types::Range;

use super::views::{ViewParams, previewed};
use super::{Context, refusal};
use crate::convert::OpenFile;

const MOST_NEIGHBOURS: usize = 400;

fn dataflow<'a>(context: &'a Context<'_>, params: &ViewParams) -> Result<(&'a OpenFile, Graph)> {
    let (file, offset) = params.place(context)?;
    let document = &file.document;
    let _progress = context.state.progress("Drawing a graph", document.len().into());
    let graph = match (&params.pipeline, params.neighbourhood) {
        (Some(_), _) => ide::preview_graph(document, offset, &previewed(context, params)?.0),
        (_, Some(true)) => ide::graph(
            document,
            offset,
            GraphScope::Neighbourhood,
            MOST_NEIGHBOURS,
            file.diagnostics(),
        ),
        _ => ide::graph(document, offset, GraphScope::Program, ide::MOST_NODES, file.diagnostics()),
    };
    let mut graph = graph.map_err(refusal)?;
    if let Some(run) = context.state.runs.ranges(file) {
        graph.mark_run(&run);
    }
    if params.tflite == Some(true) {
        let target = context.state.config.tflite.target().or(file.settings.tflite.clone());
        graph.mark_tflite(&tflite_report(
            document,
            &context.state.catalog,
            &target.unwrap_or_default(),
        ));
    }
    Ok((file, graph))
}

pub(crate) fn graph(context: &Context<'_>, params: ViewParams) -> Result<Graph<PlacedNode<Range>>> {
    let (file, graph) = dataflow(context, &params)?;
    Ok(graph.placed(|range| file.range(range)))
}

#[derive(serde::Serialize)]
pub(crate) struct Packed {
    title: String,
    symbol: Option<String>,
    packed: String,
}

/// For the extension's page alone.
pub(crate) fn packed(context: &Context<'_>, params: ViewParams) -> Result<Packed> {
    let (file, graph) = dataflow(context, &params)?;
    let place = |offset| {
        let at = file.position(offset);
        [at.line as usize, at.character as usize]
    };
    Ok(Packed {
        title: graph.title.clone(),
        symbol: graph.symbol.clone(),
        packed: graph.packed(place),
    })
}

pub(crate) fn page(context: &Context<'_>, params: &ViewParams) -> Result<String> {
    let (file, graph) = dataflow(context, params)?;
    Ok(graph.into_html(&file.document))
}
