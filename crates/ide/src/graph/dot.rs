//! A graph in the language of Graphviz.

use itertools::Itertools;

use super::{Graph, NodeKind};

const DIMMED: &str = ", color=gray70, fontcolor=gray60";

fn quoted(text: &str) -> String {
    let escaped = text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", escaped.replace('\n', r"\n"))
}

fn only_if(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

impl Graph {
    pub fn to_dot(&self) -> String {
        let mut text = format!("digraph {} {{\n", quoted(&self.title));
        text +=
            "  node [fontname=monospace, fontsize=11]\n  edge [fontname=monospace, fontsize=9]\n";
        for (index, node) in self.nodes.iter().enumerate() {
            let label = quoted(format!("{}\n{}", node.label, node.detail).trim_end());
            let shape = match node.kind {
                NodeKind::Argument => "ellipse",
                NodeKind::Constant => "note",
                NodeKind::Op => "box",
                NodeKind::Terminator => "invhouse",
            };
            let style =
                [only_if(node.is_focus, ", penwidth=3"), only_if(node.is_dead, DIMMED)].concat();
            let tooltip = if node.source.is_empty() {
                String::new()
            } else {
                format!(", tooltip={}", quoted(&node.source))
            };
            text += &format!("  n{index} [label={label}, shape={shape}{style}{tooltip}]\n");
        }
        for edge in &self.edges {
            let style = [only_if(edge.is_control, ", style=dashed"), only_if(edge.is_dead, DIMMED)]
                .concat();
            text += &format!(
                "  n{} -> n{} [label={}{style}]\n",
                edge.from,
                edge.to,
                quoted(
                    &[&edge.branch, &edge.label].into_iter().filter(|it| !it.is_empty()).join(": ")
                )
            );
        }
        text + "}\n"
    }
}
