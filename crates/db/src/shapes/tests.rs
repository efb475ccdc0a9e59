//! What an edit makes inference recompute, and that its answers do not depend on cuts or edits.

use std::fmt::Write;

use fastrand::Rng;
use itertools::Itertools;
use mlir_analyzer_analysis::shapes::infer_module;
use mlir_analyzer_ir::{Code, Op};
use mlir_analyzer_syntax::{Grain, TextRange, TextSize, parse_module};

use crate::{Document, Options};

const ANY: &str = "tensor<*xf32>";

fn open(text: &str, grain: Grain) -> Document {
    Document::new(
        text,
        mlir_analyzer::bundled().registry().clone(),
        Options { grain, parallel: false, ..Options::default() },
    )
}

fn replace(document: &mut Document, at: usize, length: usize, new: &str) {
    let size = |offset: usize| TextSize::try_from(offset).unwrap();
    document.edit(TextRange::at(size(at), size(length)), new);
}

/// The facts of all results, in the order of the text.
fn facts(document: &Document) -> Vec<String> {
    let mut all = Vec::new();
    for segment in document.segments() {
        let (parsed, facts) =
            (document.parsed(segment), super::shown_facts(document.db(), segment));
        for value in parsed.body.walk().flat_map(Op::results) {
            let start =
                parsed.map.value(value.id()).map(|it| document.absolute(segment, it).start());
            all.push((start, format!("%{} {:?}", value.name(), facts.of(value))));
        }
    }
    all.into_iter().sorted().map(|(_, line)| line).collect()
}

/// How many inferences an edit makes the diagnostics repeat, beyond that of the file's own block.
fn runs_after(text: &str, grain: Grain, old: &str, new: &str) -> usize {
    let mut document = open(text, grain);
    document.diagnostics();
    document.take_executed();
    replace(&mut document, text.find(old).unwrap(), old.len(), new);
    document.diagnostics();
    document.take_executed().iter().filter(|query| *query == "run").count() - 1
}

/// `@caller` passes a static argument to `@callee`, whose result has the type `result`.
fn two_functions(result: &str) -> String {
    format!(
        "func.func @caller(%a: tensor<2x3xf32>) {{
  %r = \"tf.PartitionedCall\"(%a) {{f = @callee}} : (tensor<2x3xf32>) -> {result}
  %s = \"tf.Neg\"(%r) : ({result}) -> {ANY}
  return
}}
func.func @callee(%x: tensor<2x3xf32>) -> {result} {{
  %y = \"tf.AddV2\"(%x, %x) : (tensor<2x3xf32>, tensor<2x3xf32>) -> {ANY} // a comment
  %z = \"tf.Abs\"(%y) : ({ANY}) -> {result}
  return %z : {result}
}}
func.func @bystander(%x: {ANY}) {{
  return
}}
"
    )
}

#[test]
fn a_comment_recomputes_nothing() {
    assert_eq!(runs_after(&two_functions(ANY), Grain::default(), "a comment", "another\n"), 0);
}

#[test]
fn a_caller_is_recomputed_only_when_the_results_that_it_uses_change() {
    let runs = |result, new| runs_after(&two_functions(result), Grain::default(), "tf.AddV2", new);
    // The callee is inferred once to be shown, and that context is the call's too.
    assert_eq!(runs(ANY, "tf.Mul"), 1);
    assert_eq!(runs(ANY, "tf.Pack"), 2);
    assert_eq!(runs("tensor<2x3xf32>", "test.unknown"), 1);
}

#[test]
fn an_edit_in_a_long_function_spreads_only_as_far_as_facts_change() {
    let op =
        |index: usize| format!("  %v{} = \"tf.Neg\"(%v{index}) : ({ANY}) -> {ANY}\n", index + 1);
    let start = format!("  %v0 = \"tf.Abs\"(%x) : (tensor<?x3xf32>) -> {ANY}\n");
    let text = format!(
        "func.func @f(%x: tensor<?x3xf32>) {{\n{start}{}  return\n}}\n",
        (0..400).map(op).join("")
    );
    let grain = Grain::Bytes(512);
    assert!(open(&text, grain).segments().count() > 20);
    // The segment, and the function around it.
    assert_eq!(runs_after(&text, grain, "Neg\"(%v200)", "Exp\"(%v200)"), 2);
    assert!(runs_after(&text, grain, "Neg\"(%v200)", "Pack\"(%v200)") > 5);
}

#[test]
fn a_long_chain_of_calls_needs_no_deep_stack() {
    let link = |index: usize| {
        let next = index + 1;
        format!(
            "func.func private @f{index}(%x: {ANY}) -> {ANY} {{\n  %y = call @f{next}(%x) : ({ANY}) -> {ANY}\n  return %y : {ANY}\n}}\n"
        )
    };
    let first = format!(
        "func.func @main(%x: tensor<7xf32>) {{\n  %y = \"tf.PartitionedCall\"(%x) {{f = @f0}} : (tensor<7xf32>) -> {ANY}\n  return\n}}\n"
    );
    let last = format!(
        "func.func private @f600(%x: {ANY}) -> {ANY} {{\n  %end = \"tf.Neg\"(%x) : ({ANY}) -> {ANY}\n  return %end : {ANY}\n}}\n"
    );
    let text = first + &(0..600).map(link).join("") + &last;
    let mut document = open(&text, Grain::default());
    for size in ["7", "8"] {
        replace(
            &mut document,
            0,
            text.find("return").unwrap(),
            &text[..text.find("return").unwrap()].replace('7', size),
        );
        assert_eq!(document.shape_conflicts(), []);
        assert!(facts(&document).last().unwrap().contains(&format!("[{size}]")));
    }
}

const FUNCTIONS: usize = 4;

/// A line that defines `%name` from values in `scope`.
fn random_op(rng: &mut Rng, name: &str, scope: &[String]) -> String {
    let [a, b] = [(); 2].map(|()| &scope[rng.usize(scope.len().saturating_sub(4)..scope.len())]);
    let (unary, binary) = (format!(": ({ANY}) -> {ANY}"), format!(": ({ANY}, {ANY}) -> {ANY}"));
    let op = match rng.u8(..9) {
        0 => format!("\"tf.AddV2\"({a}, {b}) {binary}"),
        1 => format!("\"tf.MatMul\"({a}, {b}) {{transpose_b = true}} {binary}"),
        2 => format!("\"tf.ConcatV2\"({a}, {b}, %axis) : ({ANY}, {ANY}, tensor<i32>) -> {ANY}"),
        3 => format!("\"tf.Fill\"(%shape, {a}) : (tensor<*xi32>, {ANY}) -> {ANY}"),
        4 => format!(
            "\"tf.Const\"() {{value = dense<1.0> : tensor<2x{}xf32>}} : () -> {ANY}",
            rng.u8(3..6)
        ),
        5 => format!("\"tf.Cast\"(%seed) : (tensor<?x3xf32>) -> {ANY}"),
        6 => format!(
            "\"tf.PartitionedCall\"(%seed, {a}) {{f = @f{}}} : (tensor<?x3xf32>, {ANY}) -> {ANY}",
            rng.usize(1..FUNCTIONS)
        ),
        _ => format!("\"tf.Neg\"({a}) {unary}"),
    };
    format!("{name} = {op}\n")
}

/// Writes ops, some with regions, and gives the last value.
fn random_block(rng: &mut Rng, text: &mut String, mut scope: Vec<String>, depth: usize) -> String {
    for _ in 0..rng.usize(1..9 - 2 * depth) {
        let (name, last) = (format!("%v{}", text.len()), scope.last().unwrap().clone());
        if depth < 2 && rng.u8(..5) == 0 {
            let carried = format!("%c{}", text.len());
            writeln!(text, "{name} = scf.for %i{} = %n to %n step %n iter_args({carried} = {last}) -> ({ANY}) {{", text.len()).unwrap();
            let next = random_block(rng, text, [&scope[..], &[carried]].concat(), depth + 1);
            writeln!(text, "scf.yield {next} : {ANY}\n}}").unwrap();
        } else {
            text.push_str(&random_op(rng, &name, &scope));
        }
        scope.push(name);
    }
    scope.pop().unwrap()
}

fn random_program(rng: &mut Rng) -> String {
    let mut text = String::new();
    for index in 0..FUNCTIONS {
        let visibility = if index == 0 { "" } else { "private" };
        writeln!(
            text,
            "func.func {visibility} @f{index}(%seed: tensor<?x3xf32>, %x: {ANY}) -> {ANY} {{
%n = index.sizeof
%axis = \"tf.Const\"() {{value = dense<{}> : tensor<i32>}} : () -> tensor<i32>
%shape = \"tf.Shape\"(%seed) : (tensor<?x3xf32>) -> tensor<*xi32>",
            rng.u8(..2)
        )
        .unwrap();
        let last = random_block(rng, &mut text, vec!["%x".into()], 0);
        writeln!(text, "return {last} : {ANY}\n}}").unwrap();
    }
    text
}

#[test]
fn answers_depend_neither_on_cuts_nor_on_edits() {
    let mut conflicts = 0;
    for seed in 0..25 {
        let mut rng = Rng::with_seed(seed);
        let mut text = random_program(&mut rng);
        let mut document = open(&text, Grain::Bytes(rng.u32(30..200)));

        let (whole, _) = parse_module(&text, &**mlir_analyzer::bundled().registry());
        let expected = infer_module(whole.top(), mlir_analyzer::bundled().registry())
            .into_iter()
            .flat_map(|(function, inference)| {
                let values = function.walk().flat_map(Op::results);
                values
                    .map(move |value| format!("%{} {:?}", value.name(), inference.facts.of(value)))
            });
        assert_eq!(facts(&document), expected.collect_vec(), "{text}");

        for _ in 0..8 {
            // The new op may use a value that is defined later, elsewhere or nowhere.
            let lines = text
                .match_indices("\n%v")
                .map(|(at, _)| (at + 1, text[at + 1..].split_inclusive('\n').next().unwrap()));
            let lines = lines.filter(|(_, line)| !line.ends_with("{\n")).collect_vec();
            let name = |index: usize| lines[index].1.split(' ').next().unwrap().to_owned();
            let Some(index) = rng.choice(0..lines.len()) else { break };
            let scope =
                (index.saturating_sub(3)..lines.len().min(index + 2)).map(name).collect_vec();
            let ((at, old), new) = (lines[index], random_op(&mut rng, &name(index), &scope));
            replace(&mut document, at, old.len(), &new);
            text.replace_range(at..at + old.len(), &new);

            let fresh = open(&text, Grain::Uncut);
            assert_eq!(facts(&document), facts(&fresh), "{text}");
            assert_eq!(document.shape_conflicts(), fresh.shape_conflicts(), "{text}");
            conflicts +=
                document.diagnostics().iter().filter(|it| it.code == Code::ShapeConflict).count();
        }
    }
    assert!(conflicts > 20, "only {conflicts} conflicts were compared");
}
