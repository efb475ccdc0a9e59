//! A graph as one HTML file that needs no network.

use mlir_analyzer_db::Document;
use serde::Serialize;

use super::Graph;

// `npm run build:page` makes these from `editors/code/webview`, so that cargo alone builds the program.
const SCRIPT: &str = include_str!("generated/graph.js");
const STYLE: &str = include_str!("generated/graph.css");

#[derive(Serialize)]
struct Position {
    line: usize,
    character: usize,
}

#[derive(Serialize)]
struct Range {
    start: Position,
    end: Position,
}

impl Graph {
    pub fn into_html(self, document: &Document) -> String {
        let position = |offset| {
            let at = document.line_column(offset);
            Position { line: at.line, character: at.column }
        };
        let title = self.title.replace('&', "&amp;").replace('<', "&lt;");
        let placed =
            self.placed(|it| Range { start: position(it.start()), end: position(it.end()) });
        // In JSON a `<` stands only in strings, and without one nothing ends a script.
        let data = serde_json::to_string(&placed).unwrap_or_default().replace('<', "\\u003c");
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
