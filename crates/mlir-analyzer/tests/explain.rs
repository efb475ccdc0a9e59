//! The example of each code gives that code, and docs/reference/diagnostics.md says what `explain` does.
//! `UPDATE_EXPECT=1` writes that page.
#![cfg(unix)]

mod common;

use std::path::Path;

use expect_test::expect_file;
use mlir_analyzer_ide::Code;

use self::common::{folder, run, shell};

const INTRODUCTION: &str = "\
<!-- Generated from crates/mlir-analyzer/src/cli/explanations.md: UPDATE_EXPECT=1 cargo test --test explain -->

# Diagnostics

Each diagnostic has a code that never changes. `mlir-analyzer explain CODE` prints its section of this
page, and [settings](../settings.md) change its severity or silence it. Each example is tested to give
its code, under `check --hints` unless it comes with a command.

| Code | Severity | Meaning |
|---|---|---|
";

fn explanation(code: Code) -> String {
    run(".", &format!("explain {}", code.name())).out
}

fn block<'a>(text: &'a str, language: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("```{language}\n"))?.1.split_once("```")?.0)
}

#[test]
fn each_example_gives_its_code_and_no_other_error() {
    let fault = |&code: &Code| {
        let text = explanation(code);
        let example = folder(&[("example.mlir", block(&text, "mlir").unwrap_or(""))]);
        let command = block(&text, "sh").unwrap_or("mlir-analyzer check --hints example.mlir");
        let (said, tag) = (shell(example, command).err, format!("[{}]: ", code.name()));
        let is_other = |line: &str| line.starts_with("error") && !line.contains(&tag);
        (!said.contains(&tag) || said.lines().any(is_other)).then(|| format!("{tag}\n{said}"))
    };
    let faults: String = Code::ALL.iter().filter_map(fault).collect();
    assert!(faults.is_empty(), "see src/cli/explanations.md for\n{faults}");
}

#[test]
fn the_page_of_diagnostics_is_fresh() {
    let (mut table, mut sections) = (String::new(), String::new());
    for &code in Code::ALL {
        let (name, text) = (code.name(), explanation(code));
        let (heading, text) = text.split_once('\n').unwrap();
        let severity = heading[name.len()..].trim_matches([' ', '(', ')']);
        table += &format!("| [`{name}`](#{name}) | {severity} | {} |\n", code.summary());
        sections += &format!("\n## {name}\n{text}");
    }
    expect_file![Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/reference/diagnostics.md")]
        .assert_eq(&format!("{INTRODUCTION}{table}{sections}"));
}

#[test]
fn a_misspelt_code_is_refused_with_the_one_that_was_meant() {
    let refused = run(".", "explain dominence");
    assert!(refused.status == 2 && refused.err.contains("did you mean `dominance`?"));
    assert_eq!(run(".", "explain").out.lines().count(), Code::ALL.len());
}

#[test]
fn bash_completes_a_code() {
    let script = r#"bash -c 'eval "$(mlir-analyzer completions bash)"
        COMP_WORDS=(mlir-analyzer explain domi) COMP_CWORD=2
        _mlir__analyzer mlir-analyzer domi explain; echo $COMPREPLY'"#;
    assert_eq!(shell(".", script).out, "dominance\n");
}
