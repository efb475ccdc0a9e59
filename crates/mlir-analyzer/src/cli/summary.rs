//! `mlir-analyzer shapes --summary`.

use std::cmp::Reverse;

use anyhow::Result;
use mlir_analyzer_driver::{Cost, Grouping, breakdown};
use serde_json::{Value, json};

use super::listing::{Format, print_json, print_lines};
use crate::{File, Function, Summary, Total};

#[derive(Clone, Copy, clap::ValueEnum)]
pub(super) enum By {
    Op,
    Line,
    Scope,
}

struct Entry<'a> {
    name: &'a str,
    summary: Summary,
    /// The dearest first.
    groups: Option<Vec<(String, Cost)>>,
    /// The lines of loops and calls that go on for an unknown time.
    open_ends: Vec<usize>,
}

pub(super) fn print(file: &File, by: Option<By>, format: Format) -> Result<()> {
    let grouping = by.map(|by| match by {
        By::Op => Grouping::Op,
        By::Line => Grouping::Line,
        By::Scope => Grouping::Scope,
    });
    let entries = file.functions().into_iter().filter_map(|it| Entry::new(file, it, grouping));
    match format {
        Format::Human => print_lines(entries.flat_map(Entry::lines)),
        Format::Json => print_json(entries.map(Entry::object)),
    }
}

impl<'a> Entry<'a> {
    fn new(
        File { document, .. }: &File,
        function: Function<'a>,
        grouping: Option<Grouping>,
    ) -> Option<Entry<'a>> {
        let (summary, found) =
            (function.summary()?, breakdown(document, function.0.in_file()?.function()?, grouping));
        let mut groups: Vec<_> = found.groups.into_iter().collect();
        groups.sort_by_key(|(_, cost)| Reverse((cost.flops.rough(), cost.runs.rough())));
        let open_ends = found.open_ends.iter().map(|it| document.position(it.start()).0).collect();
        Some(Entry { name: function.name(), summary, groups: grouping.map(|_| groups), open_ends })
    }

    fn object(self) -> Value {
        let total = |it: Total| json!({"known": it.known, "partial": it.is_partial});
        let ops: Value = self.summary.ops.iter().map(|(op, &count)| (*op, count)).collect();
        let [parameters, mut flops, peak] =
            [self.summary.parameters, self.summary.flops, self.summary.peak_bytes].map(total);
        flops["symbolic"] = self.summary.symbolic_flops.into();
        let mut object = json!({"function": self.name, "ops": ops, "parameters": parameters, "flops": flops, "peak_bytes": peak, "unknown_lengths": self.open_ends});
        let group = |(name, cost): (String, Cost)| {
            let [flops, runs] = [cost.flops, cost.runs].map(|it| {
                json!({"known": it.constant(), "partial": it.is_partial || it.is_symbolic(), "symbolic": it.is_symbolic().then(|| it.to_string())})
            });
            json!({"name": name, "flops": flops, "runs": runs})
        };
        if let Some(groups) = self.groups {
            object["groups"] = groups.into_iter().map(group).collect();
        }
        object
    }

    fn lines(self) -> Vec<String> {
        let total = |Total { known, is_partial }| {
            format!("{}{known}", if is_partial { "at least " } else { "" })
        };
        let Summary { ops, parameters, flops, symbolic_flops, peak_bytes } = self.summary;
        let mut lines = vec![
            format!("@{}", self.name.escape_debug()),
            format!("  parameters: {}", total(parameters)),
            format!("  FLOPs: {}", symbolic_flops.unwrap_or_else(|| total(flops))),
        ];
        lines.extend(
            self.open_ends.iter().map(|line| {
                format!("    how often line {line} repeats is not known; it counts once")
            }),
        );
        lines.extend([
            format!("  peak live bytes: {}", total(peak_bytes)),
            format!("  ops: {}", ops.values().sum::<usize>()),
        ]);
        let Some(groups) = self.groups else {
            let mut ops: Vec<_> = ops.into_iter().collect();
            ops.sort_by_key(|&(_, count)| Reverse(count));
            lines.extend(
                ops.iter().map(|(op, count)| format!("  {count:>8} {}", op.escape_debug())),
            );
            return lines;
        };
        let all = groups.iter().map(|it| it.1.flops.rough() as f64).sum::<f64>().max(1.0);
        lines.push(format!("  {:>16} {:>6} {:>10}", "FLOPs", "share", "ops run"));
        lines.extend(groups.iter().map(|(name, Cost { flops, runs })| {
            let (share, name) = (
                100.0 * flops.rough() as f64 / all,
                if name.is_empty() { "(not said)" } else { name },
            );
            format!(
                "  {:>16} {share:>5.1}% {:>10}  {}",
                flops.to_string(),
                runs.to_string(),
                super::report::printable(name)
            )
        }));
        lines
    }
}
