//! Definition files: those that users have stored, and the manual's.

mod common;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use common::{folder, run};
use expect_test::expect_file;
use mlir_analyzer_schema::Trait;

fn stored() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/version-1")
}

fn manual() -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/definition-files.md");
    std::fs::read_to_string(path).unwrap()
}

/// The words that start with a letter.
fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_ascii_alphanumeric() && !"_-".contains(it))
        .filter(|word| word.starts_with(char::is_alphabetic))
}

#[test]
fn a_stored_file_of_version_1_keeps_its_meaning() {
    for (flags, expected) in [("", "printed.out"), ("--mlir-print-op-generic ", "generic.out")] {
        let printed = run(stored(), &format!("opt {flags}valid.mlir"));
        assert_eq!((printed.status, &*printed.err), (0, ""));
        expect_file![stored().join(expected)].assert_eq(&printed.out);
    }
    let refused = run(stored(), "opt --verify-diagnostics invalid.mlir");
    assert_eq!(refused.status, 0, "{}", refused.err);
}

#[test]
fn the_stored_file_has_all_that_the_manual_lists_and_the_manual_every_trait() {
    let (manual, file) = (manual(), std::fs::read_to_string(stored().join("toy.dialect")).unwrap());
    let (reference, _) = manual.split_once("## What an import keeps").unwrap();
    let first_cells =
        reference.lines().filter_map(|row| row.strip_prefix("| `")?.split(" | ").next());
    let quoted = first_cells.flat_map(|cell| cell.split('`').step_by(2));
    // Words in capitals stand for what the user writes.
    let listed: BTreeSet<_> =
        quoted.flat_map(words).filter(|word| word.contains(char::is_lowercase)).collect();
    let used: BTreeSet<_> = words(&file).collect();
    assert_eq!(listed.difference(&used).collect::<Vec<_>>(), [&""; 0]);
    for each in Trait::ALL {
        assert!(listed.contains(each.name()), "the manual lacks {each:?}");
    }
}

#[test]
fn the_example_of_the_manual_defines_its_ops() {
    let manual = manual();
    let example = manual.split("```").nth(1).unwrap().strip_prefix("text").unwrap();
    let program = r#"func.func @f(%x: tensor<2xf32>, %b: tensor<2xi1>) {
          %0 = toy.add %x, %x : tensor<2xf32>
          %1 = toy.add %b, %b : tensor<2xi1> // expected-error {{a tensor of numbers}}
          %2 = "toy.pool"(%x) {padding = "SAME"} : (tensor<2xf32>) -> tensor<1xf32>
          %3 = "toy.pool"(%x) : (tensor<2xf32>) -> tensor<1xf32> // expected-error {{`padding`}}
          return
        }"#;
    let settings = ("mlir-analyzer.toml", "dialects = [\"toy.dialect\"]");
    let folder = folder(&[settings, ("toy.dialect", example), ("a.mlir", program)]);
    let checked = run(&folder, "opt --verify-diagnostics a.mlir");
    assert_eq!(checked.status, 0, "{}", checked.err);
}
