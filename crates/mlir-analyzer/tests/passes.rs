//! Runs each chunk of `testdata/passes/*.mlir` through the pipeline of its `// PASSES:` line, or of
//! the last one before it, and compares what is said and printed with the `.out` file.
//!
//! The line may end in `--fast-math`. `UPDATE_EXPECT=1` writes those files, and `ONLY=text` picks the files whose names have that text.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use expect_test::expect_file;
use mlir_analyzer::bundled;
use mlir_analyzer_db::{Document, Options};
use mlir_analyzer_driver::Optimization;
use mlir_analyzer_driver::optimize;
use mlir_analyzer_rewrite::Step;
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_syntax::TextRange;

const SEPARATOR: &str = "// -----\n";

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/passes")
}

fn outcome(text: &str, steps: &[Step], registry: &Arc<Registry>) -> String {
    let document = Document::new(text, registry.clone(), Options::default());
    let result = optimize(&document, Optimization { steps, ..Optimization::default() });
    let line = |at: TextRange| document.position(at.start()).0;
    let mut shown = String::new();
    for it in &result.diagnostics {
        writeln!(shown, "// line {}: {:?}: {}", line(it.at), it.severity, it.message).unwrap();
    }
    let mut rewrite = document.start_rewrite(document.chunks()[0]);
    rewrite.apply(steps);
    for (origin, reason) in &rewrite.misses {
        let at = document.origin_range(*origin).unwrap();
        writeln!(shown, "// line {}: not rewritten: {reason}", line(at)).unwrap();
    }
    shown + &result.text
}

#[test]
fn every_file_gives_its_output() {
    let only = std::env::var("ONLY").unwrap_or_default();
    let mut paths: Vec<_> = root().read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "mlir"));
    paths.retain(|path| path.file_name().unwrap().to_string_lossy().contains(&only));
    assert!(!paths.is_empty());
    let registry = mlir_analyzer::bundled().registry();
    for path in paths {
        let (text, mut steps) = (std::fs::read_to_string(&path).unwrap(), Vec::new());
        let chunks = text.split(SEPARATOR).map(|chunk| {
            if let Some(pipeline) = chunk.lines().find_map(|line| line.strip_prefix("// PASSES:")) {
                let exact = pipeline.strip_suffix("--fast-math");
                let catalog = bundled().with_fast_math(exact.is_some());
                steps = catalog.parse_pipeline(exact.unwrap_or(pipeline)).unwrap();
            }
            outcome(chunk, &steps, registry)
        });
        expect_file![path.with_extension("out")]
            .assert_eq(&chunks.collect::<Vec<_>>().join(SEPARATOR));
    }
}

#[test]
fn every_pass_has_a_file() {
    let passes = bundled().passes().iter().map(|pass| pass.name);
    let untested: Vec<_> =
        passes.filter(|name| !root().join(format!("{name}.mlir")).exists()).collect();
    assert_eq!(untested, [""; 0]);
}
