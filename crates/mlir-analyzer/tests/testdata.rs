//! Runs every file under `testdata/`; `docs/contributing.md` says what each must do.

use std::path::Path;
use std::sync::Arc;

use mlir_analyzer_db::{Document, Options};
use mlir_analyzer_driver::Optimization;
use mlir_analyzer_driver::optimize;
use mlir_analyzer_driver::unmet_expectations;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_syntax::PrintOptions;

fn open(text: &str, registry: &Arc<Registry>) -> Document {
    Document::new(text, registry.clone(), Options::default())
}

fn unmet(document: &Document) -> Vec<String> {
    let found =
        [document.diagnostics(), mlir_analyzer_driver::lit::ignored_checks(document)].concat();
    let unmet = unmet_expectations(document, &found).into_iter();
    // A hint needs no announcing, but may have one.
    let unmet = unmet.filter(|it| !it.message.starts_with("unexpected remark"));
    unmet.map(|it| format!("line {}: {}", document.position(it.at.start()).0, it.message)).collect()
}

fn code_lines(text: &str) -> Vec<&str> {
    text.lines().filter(|line| !line.trim().is_empty() && !line.trim().starts_with("//")).collect()
}

fn misprints(text: &str, registry: &Arc<Registry>) -> Vec<String> {
    let print = |text: &str, generic| {
        let print = PrintOptions { generic, ..PrintOptions::default() };
        optimize(&open(text, registry), Optimization { print, ..Optimization::default() }).text
    };
    let ways = [
        ("printed", print(text, false)),
        ("printed from the generic form", print(&print(text, true), false)),
    ];
    let difference = |(how, printed): &(&str, String)| {
        let (written, printed) = (code_lines(text), code_lines(printed));
        let at =
            (0..written.len().max(printed.len())).find(|&at| written.get(at) != printed.get(at))?;
        Some(format!("{:?}\nis {how} as\n{:?}", written.get(at), printed.get(at)))
    };
    ways.iter().filter_map(difference).collect()
}

#[test]
fn every_file_gives_what_it_announces() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata");
    let paths = ignore::Walk::new(&root).map(|entry| entry.unwrap().into_path());
    let paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|it| it == "mlir")).collect();
    assert!(!paths.is_empty());
    let (registry, mut faults) = (mlir_analyzer::bundled().registry(), Vec::new());
    for path in paths {
        let text = std::fs::read_to_string(&path).unwrap();
        let mut found = unmet(&open(&text, registry));
        if path.file_name().unwrap().to_string_lossy().starts_with("print") {
            found.extend(text.split("// -----\n").flat_map(|chunk| misprints(chunk, registry)));
        }
        faults.extend(
            found
                .iter()
                .map(|fault| format!("{}: {fault}", path.strip_prefix(&root).unwrap().display())),
        );
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
