//! `mlir-analyzer graph`.

use std::path::PathBuf;

use anyhow::{Result, anyhow};
use mlir_analyzer_driver::{diagnostics, tflite_report};
use mlir_analyzer_ide::{
    Catalog, GraphScope, MOST_NODES, Options, Pattern, find_place, graph, preview, preview_graph,
};

use super::check::Target;
use super::files::Input;
use super::{Status, output, report};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// A file, or `-` for standard input
    file: PathBuf,
    /// The function to draw [default: @main, or else the first]
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Draw only the ops within three steps of this value, such as %12
    #[arg(long, value_name = "VALUE")]
    around: Option<String>,
    /// Where to write the graph
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// [default: html for a file that ends in .html, and else dot]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// In HTML, show what this pipeline removes and adds
    #[arg(long, value_name = "PIPELINE", conflicts_with = "around")]
    passes: Option<String>,
    /// In HTML, start with the matches of this pattern in the search box
    #[arg(long, value_name = "PATTERN")]
    query: Option<String>,
    /// In HTML, offer to colour the ops that would not convert to this runtime's own
    #[arg(long, value_enum)]
    target: Option<Target>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// A page with layers and a search, which needs no network
    Html,
    /// For Graphviz
    Dot,
}

pub(super) fn run(arguments: &Arguments, catalog: &Catalog) -> Result<Status> {
    let Arguments { around, passes, query, target, .. } = arguments;
    let extension =
        arguments.output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_html = match (arguments.format, extension.as_str()) {
        (Some(format), _) => format == Format::Html,
        (None, "svg" | "png" | "pdf") => anyhow::bail!(
            "no picture is drawn: write a `.html` file, or pipe the output to `dot -T{extension}`"
        ),
        (None, other) => matches!(other, "html" | "htm"),
    };
    anyhow::ensure!(
        is_html || passes.is_none() && query.is_none() && target.is_none(),
        "`--passes`, `--query` and `--target` are for a page: add `-o FILE.html`"
    );
    let pattern =
        query.as_deref().map(str::parse::<Pattern>).transpose().map_err(|why| anyhow!("{why}"))?;
    let steps = passes
        .as_deref()
        .map(|it| catalog.parse_pipeline(it))
        .transpose()
        .map_err(|why| anyhow!(why))?;

    let input = Input::open_text(&arguments.file, Options::default())?;
    let (document, found) = (&input.file.document, diagnostics(&input.file.document));
    let errors: Vec<_> = found.iter().filter(|it| it.is_error()).cloned().collect();
    report::show(&input, &errors)?;
    let place = find_place(document, arguments.function.as_deref(), around.as_deref())
        .map_err(|why| anyhow!(why))?;
    let (scope, most) = match (around, is_html) {
        (Some(_), _) => (GraphScope::Neighbourhood, if is_html { MOST_NODES } else { usize::MAX }),
        (None, true) => (GraphScope::Program, MOST_NODES),
        (None, false) => (GraphScope::Function, usize::MAX),
    };
    let drawn = match steps {
        Some(steps) => preview(document, place, &steps, 0..steps.len())
            .and_then(|it| preview_graph(document, place, &it)),
        None => graph(document, place, scope, most, &found),
    };
    let mut drawn = drawn.map_err(|why| anyhow!(why))?;
    if let Some((pattern, text)) = pattern.zip(query.as_ref()) {
        drawn.mark_matches(document, &pattern, text);
    }
    if target.is_some() {
        drawn.mark_tflite(&tflite_report(
            document,
            catalog,
            &input.tflite.clone().unwrap_or_default(),
        ));
    }
    let text = if is_html { drawn.into_html(document) } else { drawn.to_dot() };
    output::write(&arguments.output, &report::printable_lines(&text))?;
    Ok(Status::faulty_if(!errors.is_empty()))
}
