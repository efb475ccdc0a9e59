//! A search by structure, beside `mlir-query`, and again after an edit.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};

use super::time;

const PATTERN: &str = "arith.addf(linalg.matmul, *)";
/// Simpler than ours, since it does not look at operands.
const PEERS_PATTERN: &str = "match hasOpName(\"arith.addf\")";

pub(super) fn measure(input: &str, file: &Path, tool: &Path, peer: &Path) -> Result<()> {
    // `weights` has no products.
    let pattern = if input == "weights" { "arith.addf(arith.constant, *)" } else { PATTERN };
    let ours = time(Command::new(tool).args(["query", pattern]).arg(file), 3)?;
    let theirs =
        time(Command::new(peer.join("mlir-query")).arg(file).args(["-c", PEERS_PATTERN]), 1);
    let beside =
        theirs.map_or(String::new(), |it| format!("  LLVM {it:8.0}  {:6.1} times", it / ours));
    println!("{input:8} {:38} {ours:8.1}{beside}", "query, ms");

    let output = Command::new(crate::built(&["--example", "query_again"])?)
        .arg(file)
        .arg(pattern)
        .output()?;
    let said = String::from_utf8(output.stdout)?;
    let figure = |line: usize| said.lines().nth(line)?.split(' ').nth(1)?.parse::<f64>().ok();
    let (first, again) = figure(0).zip(figure(1)).context("the search has found nothing")?;
    println!(
        "{input:8} {:38} {again:8.1}  first {first:7.0}  {:6.1} times",
        "the query after an edit, ms",
        first / again
    );
    Ok(())
}
