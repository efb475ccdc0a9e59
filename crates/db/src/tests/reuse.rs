//! Which queries an edit runs again.

use std::collections::BTreeMap;

use expect_test::{Expect, expect};
use itertools::Itertools;
use mlir_analyzer_analysis::deadness::Length;
use mlir_analyzer_syntax::{Grain, TextRange, TextSize};

use super::open;
use super::program::program;
use crate::Document;

fn ask_everything(document: &Document) {
    document.diagnostics();
    document.liveness(Length::Full);
    for function in document.functions() {
        document.rewrite_function(function, &super::steps("tf-fused-kernel-matcher"));
    }
}

/// How often each query runs after `change`.
fn executions(
    text: &str,
    grain: Grain,
    change: impl FnOnce(&mut Document),
) -> BTreeMap<String, usize> {
    let mut document = open(text, grain);
    ask_everything(&document);
    document.take_executed();
    change(&mut document);
    ask_everything(&document);
    let mut counts = BTreeMap::new();
    document.take_executed().into_iter().for_each(|query| *counts.entry(query).or_default() += 1);
    counts
}

fn replace(document: &mut Document, old: &str, new: &str) {
    let start = TextSize::new(document.text().find(old).unwrap() as u32);
    document.edit(TextRange::at(start, TextSize::of(old)), new);
}

fn check(counts: &BTreeMap<String, usize>, expected: Expect) {
    // These look only at the log of what has changed.
    let bookkeeping =
        ["affected", "affected_in", "all_sources", "hole_symbols", "name_index", "settled_steps"];
    let work = counts
        .iter()
        .filter(|(query, _)| !bookkeeping.contains(&query.as_str()) && *query != "positions");
    expected.assert_eq(&work.map(|(query, count)| format!("{count} {query}")).join(", "));
}

fn sample() -> String {
    program(&mut fastrand::Rng::with_seed(1))
}

fn giant(ops: usize) -> String {
    let op = |index: usize| format!("  %v{} = arith.addf %v{index}, %v0 : f32\n", index + 1);
    format!(
        "func.func @main(%v0: f32) -> f32 {{\n{}  return %v{ops} : f32\n}}\n",
        (0..ops).map(op).collect::<String>()
    )
}

/// The runs are those of the blocks around the function.
#[test]
fn a_comment_or_a_blank_line_is_parsed_and_no_more() {
    for insertion in ["    // a note\n", "\n"] {
        let edit = |document: &mut Document| {
            replace(document, "      %abs,", &format!("{insertion}      %abs,"))
        };
        check(
            &executions(&sample(), Grain::default(), edit),
            expect!["1 alias_sources, 1 meaning, 1 parse, 2 run"],
        );
    }
}

#[test]
fn a_body_edit_recomputes_that_function_alone() {
    let edit = |document: &mut Document| replace(document, "tf.Abs", "tf.Exp");
    check(
        &executions(&sample(), Grain::default(), edit),
        expect![
            "1 alias_sources, 1 checked, 1 deadness, 1 findings, 1 function_body, 1 headers_around, 1 interface, 1 links, 1 meaning, 1 outline, 1 parse, 2 rewritten, 3 run"
        ],
    );
}

/// Only the tables of the module are gathered again; the runs are those of its own block and the file's.
#[test]
fn moving_a_function_recomputes_no_function() {
    let text = sample();
    let function =
        &text[text.find("  func.func @dense").unwrap()..text.find("  func.func @branch").unwrap()];
    let moved = text.replace(function, "").replace("module {\n", &format!("module {{\n{function}"));
    check(
        &executions(&text, Grain::default(), |document| document.set_text(&moved)),
        expect![
            "1 alias_owners, 1 alias_table, 1 all_arguments, 1 callee, 1 chunk_segments, 1 given_arguments, 1 program, 2 run, 1 symbol_tables"
        ],
    );
}

#[test]
fn a_changed_signature_verifies_the_callers_and_no_others() {
    let callers = (0..6).map(|index| {
        format!(
            "func.func @f{index}(%x: f32) {{\n  call @g{}(%x) : (f32) -> ()\n  return\n}}\n",
            index % 3
        )
    });
    let callees = (0..3).map(|index| format!("func.func private @g{index}(f32)\n"));
    let edit = |document: &mut Document| replace(document, "@g1(f32)", "@g1(f64)");
    // The function, its two callers, and the module for its table.
    assert_eq!(
        executions(&callers.chain(callees).collect::<String>(), Grain::default(), edit)["checked"],
        1 + 2 + 1
    );
}

#[test]
fn an_edit_in_a_giant_function_costs_the_same_however_long_that_is() {
    let edit = |document: &mut Document| replace(document, "addf %v500,", "mulf %v500,");
    let [short, long] = [1000, 4000].map(|ops| executions(&giant(ops), Grain::Bytes(1000), edit));
    assert_eq!(short, long);
    check(
        &long,
        expect![
            "1 alias_sources, 1 checked, 1 function_body, 1 interface, 2 links, 1 meaning, 1 needs, 1 parse, 2 rewritten, 3 run"
        ],
    );
}

#[test]
fn a_new_value_in_a_giant_function_is_parsed_and_verified_in_one_segment() {
    let edit = |document: &mut Document| {
        replace(document, "%v500, %v0 : f32\n", "%v500, %v0 : f32\n  %new = arith.negf %v7 : f32\n")
    };
    let counts = executions(&giant(2000), Grain::Bytes(1000), edit);
    assert_eq!((counts["parse"], counts["checked"]), (1, 1));
}

#[test]
fn a_pass_over_the_module_leaves_the_memos_of_untouched_functions() {
    let steps = super::steps("cse,inline,canonicalize");
    let function = |name: &str, op: &str| {
        format!("func.func @{name}(%x: f32) -> f32 {{\n  %y = {op}\n  return %y : f32\n}}\n")
    };
    let text = [
        function("edited", "math.sin %x : f32"),
        function("untouched", "math.cos %x : f32"),
        function("caller", "call @untouched(%x) : (f32) -> f32"),
    ];
    let mut document = open(&text.concat(), Grain::default());
    let rewrites = |document: &Document| {
        assert!(document.rewrite_chunk(document.chunks()[0], &steps).1.is_empty());
        document.take_executed().iter().filter(|&query| query == "rewritten").count()
    };
    // A memo for the start and for each step, but that `inline` has changed the caller.
    assert_eq!(rewrites(&document), 3 + 3 + 2);
    replace(&mut document, "math.sin", "math.exp");
    assert_eq!(rewrites(&document), 3);
}

#[test]
fn each_kind_of_edit_runs_the_same_queries_however_long_the_function_is() {
    let located = |ops| {
        let text = giant(ops).replace(" : f32\n", " : f32 loc(#loc7)\n");
        text + &(0..ops)
            .map(|it| format!("#loc{it} = loc(\"model.py\":{it}:1)\n"))
            .collect::<String>()
    };
    let calls = |ops| {
        let text = giant(ops)
            .replace("arith.addf ", "call @add(")
            .replace(", %v0 : f32", ", %v0) : (f32, f32) -> f32");
        text + "func.func private @add(f32, f32) -> f32\n"
    };
    let kinds: [&[(&str, &str)]; 6] = [
        &[("@main(", "@main(%extra: tensor<4")],
        &[("%v1 = ", "%first = arith.negf %v0 : f32\n  %v1 = ")],
        &[("@main(", "@main(%extra: i32, ")],
        &[("return %v", "return %w")],
        &[("  %v500 = ", "  scf.execute_region {\n  %v500 = ")],
        &[
            ("  %v500 = ", "  scf.execute_region {\n  %v500 = "),
            ("region {\n", "region {\n    %in = arith.constant 1 : i32\n"),
        ],
    ];
    for (text, edits) in
        [giant as fn(usize) -> String, located, calls].into_iter().cartesian_product(kinds)
    {
        let [short, long] = [600, 1500].map(|ops| {
            let mut document = open(&text(ops), Grain::Bytes(1000));
            document.diagnostics();
            let runs = edits.iter().map(|(old, new)| {
                document.take_executed();
                replace(&mut document, old, new);
                document.diagnostics();
                document.take_executed().into_iter().counts()
            });
            runs.last().unwrap()
        });
        assert_eq!((short["parse"], long["parse"]), (1, 1), "{edits:?}");
        assert!(!long.contains_key("chunk_segments"), "{edits:?} cut the text again");
        assert!(long.values().sum::<usize>() < 45 && long["checked"] <= 4, "{edits:?}: {long:?}");
    }
}

#[test]
fn no_clean_function_is_asked_again_after_an_edit_elsewhere() {
    let function =
        |index| format!("func.func @f{index}() {{\n  call @f0() : () -> ()\n  return\n}}\n");
    let functions: String = (0..40).map(function).collect();
    for text in [format!("module {{\n{functions}}}\n"), functions, giant(300)] {
        assert_eq!(open(&text, Grain::Bytes(200)).suspects(), []);
    }
}

#[test]
fn an_edit_parses_few_of_the_segments_that_were_dropped_and_an_overview_none() {
    let parses = |ops| {
        let mut document = open(&giant(ops), Grain::Bytes(400));
        document.diagnostics();
        document.keep_only(1);
        document.take_executed();
        replace(&mut document, "%v100, %v0", "%v99, %v0");
        assert_eq!((document.diagnostics().len(), document.listed_symbols().count()), (1, 1));
        document.take_executed().iter().filter(|query| *query == "parse").count()
    };
    let (few, many) = (parses(400), parses(4000));
    assert!((2..10).contains(&few) && many == few, "{few} and {many}");
}
