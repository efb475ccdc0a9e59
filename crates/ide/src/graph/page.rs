//! A graph as the page that draws it reads it, and with that page as one HTML file that needs no network.

use indexmap::IndexSet;
use itertools::Itertools;
use mlir_analyzer_db::Document;
use mlir_analyzer_syntax::TextSize;
use rustc_hash::FxBuildHasher;
use serde::Serialize;

use super::{Graph, GraphEdge};

// `npm run build:page` makes these from `editors/code/webview`, so that cargo alone builds the program.
const SCRIPT: &str = include_str!("generated/graph.js");
const STYLE: &str = include_str!("generated/graph.css");

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default()
}

impl Graph {
    /// JSON in which nodes and edges are rows that refer to what they have in common, since a large graph
    /// would otherwise spend seconds on its way. `unpack` in the page undoes it. `place` gives a line and a column.
    pub fn packed(mut self, place: impl Fn(TextSize) -> [usize; 2]) -> String {
        let mut common = IndexSet::<String, FxBuildHasher>::default();
        let nodes = std::mem::take(&mut self.nodes).into_iter().map(|mut node| {
            let (detail, layer, host) =
                (std::mem::take(&mut node.detail), node.layer.take(), node.host.take());
            let [start, end] = [node.range.start(), node.range.end()].map(&place);
            (common.insert_full(json(&node)).0, detail, layer, host, start, end)
        });
        let nodes = json(&nodes.collect_vec());
        let edges = std::mem::take(&mut self.edges).into_iter().flat_map(|edge| {
            [edge.from, edge.to, common.insert_full(json(&GraphEdge { from: 0, to: 0, ..edge })).0]
        });
        let edges = json(&edges.collect_vec());
        format!("[{},[{}],{nodes},{edges}]", json(&self), common.iter().join(","))
    }

    pub fn into_html(self, document: &Document) -> String {
        let title = self.title.replace('&', "&amp;").replace('<', "&lt;");
        let place = |offset| {
            let at = document.line_column(offset);
            [at.line, at.column]
        };
        // In JSON a `<` stands only in strings, and without one nothing ends a script.
        let data = self.packed(place).replace('<', "\\u003c");
        format!(
            r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="UTF-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; worker-src blob:">
<title>{title}</title>
<style>{STYLE}</style>
</head>
<body>
<script type="application/json" id="graph">{data}</script>
<script>{SCRIPT}</script>
</body>
</html>
"#
        )
    }
}
