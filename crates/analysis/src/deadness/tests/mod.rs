//! Graphs are written in a short notation: one node a line, as `results = kind operands`.

mod random;
mod rules;
mod scale;

use std::fmt::Write;

use itertools::Itertools;
use mlir_analyzer_ir::Body;
use mlir_analyzer_syntax::parse_module;

const DATA: &str = "tensor<i1>";
const CONTROL: &str = "!tf_executor.control";

/// The function whose graph `nodes` describes. Every value is a boolean, but for the argument `k`
/// and those whose names start with `_`, which are control tokens.
fn parse(nodes: &str) -> Body {
    let mut text = format!("func.func @f(%x: {DATA}, %p: {DATA}, %q: {DATA}, %r: {DATA}, ");
    text += "%k: tensor<i32>) {\n\"tf_executor.graph\"() ({\n";
    for (index, line) in nodes.lines().map(str::trim).filter(|it| !it.is_empty()).enumerate() {
        writeln!(text, "{}", expand(line, index)).unwrap();
    }
    text += "}) : () -> ()\nreturn\n}";
    let (body, errors) = parse_module(&text, &**mlir_analyzer::bundled().registry());
    assert_eq!(errors, [], "{text}");
    body
}

fn expand(line: &str, index: usize) -> String {
    let (results, node) = line.split_once(" = ").unwrap_or(("", line));
    let (kind, operands) = node.split_once(' ').unwrap_or((node, ""));
    let mut results: Vec<_> = results.split_whitespace().map(str::to_owned).collect();
    let mut operands: Vec<_> = operands.split_whitespace().collect();
    let island = |op: &str, inputs: &[&str]| {
        let (names, types) = (names(inputs), types(inputs));
        let (op, attrs) = op.split_once(' ').unwrap_or((op, ""));
        format!(
            "({{\n%y = \"tf.{op}\"({names}) {attrs} : ({types}) -> {DATA}\n\
             tf_executor.yield %y : {DATA}\n}})"
        )
    };
    let (mut name, mut details) = (kind, String::new());
    match kind {
        "Enter" => details = format!("{{frame_name = \"{}\"}}", operands.remove(0)),
        "_SwitchN" => details = format!("{{num_outs = {}}}", results.len()),
        "Merge" => results.insert(1, format!("k{index}")),
        "Source" => name = "NextIteration.Source",
        "Sink" => name = "NextIteration.Sink",
        "Switch" | "Exit" | "LoopCond" | "ControlTrigger" | "fetch" => {}
        _ => {
            let data = operands.extract_if(.., |it| !it.starts_with('_')).collect_vec();
            let op = match kind {
                "true" | "false" => &format!("Const {{value = dense<{kind}> : {DATA}}}"),
                _ => kind,
            };
            (name, details) = ("island", island(op, &data));
        }
    }
    if results.last().is_some_and(|last| !last.starts_with('_')) {
        results.push(format!("_{index}"));
    }
    let results = results.iter().map(String::as_str).collect_vec();
    let defined = if results.is_empty() { String::new() } else { names(&results) + " = " };
    let (inputs, outputs) = (types(&operands), types(&results));
    format!(
        "{defined}\"tf_executor.{name}\"({}) {details} : ({inputs}) -> ({outputs})",
        names(&operands)
    )
}

fn names(values: &[&str]) -> String {
    values.iter().map(|name| format!("%{name}")).join(", ")
}

fn types(values: &[&str]) -> String {
    let ty = |name: &&str| match name {
        _ if name.starts_with('_') => CONTROL,
        _ if name.starts_with('k') => "tensor<i32>",
        _ if name.starts_with("token") => "!tf_executor.token",
        _ => DATA,
    };
    values.iter().map(ty).join(", ")
}

/// A loop in the frame `name`, which takes `input` to `{name}.out`. `body` takes `{name}.body` to
/// `{name}.next`.
fn counted_loop(name: &str, input: &str, body: &str) -> String {
    let head = "@.in = Enter @ INPUT
        @.back token.@ = Source
        @ = Merge @.in @.back
        @.go = LoopCond @
        @.done @.body = Switch @ @.go
        @.out = Exit @.done";
    let head = head.replace('@', name).replace("INPUT", input);
    format!("{head}\n{body}\nSink token.{name} {name}.next\n")
}
