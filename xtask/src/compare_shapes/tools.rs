//! Asks mlir-analyzer and the real tools about many cases at once.

use std::io::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde_json::Value;

use super::Options;
use super::case::{Case, Shape};

const SEPARATOR: &str = "\n// -----\n";

/// What mlir-analyzer says of a case.
#[derive(Clone, Default)]
pub(super) struct Ours {
    pub(super) shape: Option<Shape>,
    /// An error.
    pub(super) complaint: Option<String>,
    /// The warning that the op fails when it is run, which the real tools need not notice.
    pub(super) conflict: Option<String>,
}

/// What `command` prints for a file of `modules`. Some are invalid, so it may exit with 1.
fn output(command: &mut Command, modules: &[String]) -> Result<String> {
    let mut file = tempfile::Builder::new().suffix(".mlir").tempfile()?;
    writeln!(file, "{}", modules.join(SEPARATOR))?;
    let output = command.arg(file.path()).output();
    let output = output.with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        matches!(output.status.code(), Some(0 | 1)) && !output.stdout.is_empty(),
        "{command:?} failed ({}):\n{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

fn modules(cases: &[Case]) -> Vec<String> {
    cases.iter().map(|case| case.module(&case.result)).collect()
}

pub(super) fn ask_analyzer(options: &Options, cases: &[Case]) -> Result<Vec<Ours>> {
    let mut answers = vec![Ours::default(); cases.len()];
    for subcommand in ["shapes", "check"] {
        let mut tool = options.tool.as_ref().map_or_else(crate::analyzer, Command::new);
        let json = output(tool.args([subcommand, "--format", "json"]), &modules(cases))?;
        for entry in serde_json::from_str::<Vec<Value>>(&json)? {
            // A case and its separator take a line each.
            let answer = entry["line"].as_u64().and_then(|line| answers.get_mut(line as usize / 2));
            let answer = answer.with_context(|| format!("no case has the line of {entry}"))?;
            if entry["name"] == "%result" {
                answer.shape = entry["type"].as_str().and_then(Shape::parse);
            } else if entry["severity"] == "error" {
                answer.complaint = entry["message"].as_str().map(str::to_owned);
            } else if entry["code"] == "shape-conflict" {
                answer.conflict = entry["message"].as_str().map(str::to_owned);
            }
        }
    }
    Ok(answers)
}

fn ask_oracle(options: &Options, arguments: &[&str], modules: &[String]) -> Result<Vec<String>> {
    let text = output(Command::new(&options.oracle).args(arguments), modules)?;
    let answers = text.split(SEPARATOR).map(str::to_owned).collect_vec();
    let (asked, answered) = (modules.len(), answers.len());
    ensure!(asked == answered, "the oracle answered {answered} modules of {asked}");
    Ok(answers)
}

fn is_accepted(answer: &str) -> bool {
    !answer.contains("// REFUSED") && !answer.contains("// CRASHED")
}

/// Where a shape function fails, the pass silently leaves the result unranked. That counts as a refusal.
pub(super) fn ask_tensorflow(options: &Options, cases: &[Case]) -> Result<Vec<Option<Shape>>> {
    let answers =
        ask_oracle(options, &["tf", "--pipeline", "tf-shape-inference"], &modules(cases))?;
    let returned = |answer: &String| {
        Shape::parse(answer.rsplit_once("return ").filter(|_| is_accepted(answer))?.1)
    };
    Ok(answers.iter().map(returned).collect())
}

/// jaxlib registers no pass that refines shapes. But given a valid op with an axis too many in its
/// result, the verifier names the shape that it infers. If it accepts that too, it infers nothing.
pub(super) fn ask_jaxlib(options: &Options, cases: &[Case]) -> Result<Vec<Option<Shape>>> {
    let widened = |shape: &Shape| Shape([&shape.0[..], &[Some(1)]].concat());
    let probes = cases.iter().map(|case| case.module(&case.result.as_ref().map(widened)));
    let answers = ask_oracle(options, &["jax"], &[modules(cases), probes.collect()].concat())?;
    let (plain, probed) = answers.split_at(cases.len());
    let shape = |(case, plain, probed): (&Case, &String, &String)| {
        let written = case.result.clone().filter(|shape| !shape.0.contains(&None));
        if !is_accepted(plain) {
            Ok(None)
        } else if written.is_some() || is_accepted(probed) {
            Ok(written)
        } else {
            inferred_in(probed).map(Some).with_context(|| format!("no inferred shape in {probed}"))
        }
    };
    itertools::izip!(cases, plain, probed).map(shape).collect()
}

fn inferred_in(error: &str) -> Option<Shape> {
    match error.split_once("inferred shape '[") {
        Some((_, rest)) => Shape::from_sizes(rest.split_once(']')?.0.split_terminator(", ")),
        None => Shape::parse(error.split_once("inferred type(s)")?.1),
    }
}
