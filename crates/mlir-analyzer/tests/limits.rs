//! Extreme inputs. Each is small, but would take too much stack, memory or time without its limit.

mod common;

use std::fmt::Write;

use serde_json::Value;

use self::common::{Run, folder, run};

fn on(text: &str, command: &str) -> Run {
    run(folder(&[("a.mlir", text)]), &format!("{command} a.mlir"))
}

#[track_caller]
fn assert_refused(text: &str, command: &str, words: &str) {
    let Run { status, err, .. } = on(text, command);
    let first = err.lines().next().unwrap_or("");
    assert!(status == 1 && first.contains("limit-exceeded") && first.contains(words), "{first}");
}

fn nest(open: &str, middle: &str, close: &str, depth: usize) -> String {
    [&open.repeat(depth), middle, &close.repeat(depth)].concat()
}

fn op_with(attribute: &str) -> String {
    format!("\"a.b\"() {{a = {attribute}}} : () -> ()\n")
}

/// Aliases `a0` to `a{count}`, each `step` with the one before it in place of `_`.
fn aliases(sigil: char, first: &str, step: &str, count: usize) -> String {
    let mut text = format!("{sigil}a0 = {first}\n");
    for index in 1..=count {
        let value = step.replace('_', &format!("{sigil}a{}", index - 1));
        writeln!(text, "{sigil}a{index} = {value}").unwrap();
    }
    text
}

#[test]
fn deep_nests_are_refused() {
    assert_refused(&nest("module {\n", "", "}\n", 2100), "check", "2000 deep");
    for (open, middle, close) in [("tuple<", "f32", ">"), ("[", "1", "]"), ("{a = ", "1", "}")] {
        assert_refused(&op_with(&nest(open, middle, close, 20_000)), "check", "200 deep");
        assert_eq!(on(&op_with(&nest(open, middle, close, 190)), "opt").status, 0);
    }
    assert_refused(&op_with(&format!("tensor<{}f32>", "1x".repeat(1001))), "check", "1000 sizes");
}

#[test]
fn aliases_that_double_or_chain_are_refused() {
    let kinds = [
        ('!', "f32", "tuple<_>", "tuple<_, _>"),
        ('#', "1", "[_]", "[_, _]"),
        ('#', "1", "#a.b<_>", "#a.b<_, _>"),
    ];
    for (sigil, first, _, double) in kinds {
        assert_refused(&aliases(sigil, first, double, 40), "check", "10000 others");
    }
    for (sigil, first, single, _) in kinds {
        assert_refused(&aliases(sigil, first, single, 300), "check", "expands to more than");
    }
}

#[test]
fn locations_that_double_or_chain_are_refused_only_when_printed() {
    for (step, count) in [("loc(callsite(_ at _))", 40), ("loc(\"name\"(_))", 1100)] {
        let text = aliases('#', "loc(\"a.py\":1:1)", step, count)
            + &format!("\"a.b\"() : () -> () loc(#a{count})");
        assert_refused(&text, "opt -mlir-print-debuginfo", "a location has at most");
        assert_eq!(on(&text, "opt").status, 0);
    }
}

#[test]
fn errors_in_a_long_stretch_keep_their_places_and_are_counted() {
    let text =
        format!("// {}\n{}", "é".repeat(70_000), "\"é.b\"(%x) : (f32) -> (f32 f32)\n".repeat(1200));
    assert!(on(&text, "check").err.contains("more in a.mlir are not shown"));
    let found: Vec<Value> = serde_json::from_str(&on(&text, "check --format json").out).unwrap();
    let last = found.last().unwrap();
    assert_eq!((&last["line"], &last["column"]), (&1201.into(), &27.into()));
}

#[test]
fn a_slip_at_either_end_of_a_name_is_found_among_many_symbols() {
    let declared = (0..3000).map(|index| format!("func.func private @layer_{index}_forward()\n"));
    let declared: String = declared.collect();
    for slip in ["layer_1234_forwrad", "alyer_1234_forward"] {
        let text = format!("{declared}func.func @main() {{\ncall @{slip}() : () -> ()\nreturn\n}}");
        let found = on(&text, "check").err;
        assert!(found.contains("@layer_1234_forward"), "{found}");
    }
}

#[test]
fn a_long_chain_of_blocks_becomes_one() {
    let link =
        |index: usize| format!("cf.br ^b{index}\n^dead{index}:\ncf.br ^b{index}\n^b{index}:\n");
    let text =
        format!("func.func @main() {{\n{}return\n}}", (0..5000).map(link).collect::<String>());
    let printed = on(&text, "opt -canonicalize").out;
    assert_eq!(printed.trim_end(), "module {\n  func.func @main() {\n    return\n  }\n}");
}
