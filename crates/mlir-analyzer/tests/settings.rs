//! `mlir-analyzer.toml`, and comments that silence diagnostics.

mod common;

use mlir_analyzer::{File, Settings, Severity};
use serde_json::Value;

use self::common::{folder, run};

const SLIPS: &str = "func.func @f(%x: f32) {\n  %y = arith.negf %x : f32\n  \"arith.adf\"() : () -> ()\n  return\n}\n";
const BROKEN: &str = "}";

/// One field of each diagnostic.
fn checked(folder: impl AsRef<std::path::Path>, paths: &str, field: &str) -> Vec<String> {
    let out = run(folder, &format!("check --format json {paths}")).out;
    let found: Vec<Value> = serde_json::from_str(&out).unwrap();
    found.iter().map(|it| it[field].as_str().unwrap().replace('\\', "/")).collect()
}

#[test]
fn severities_apply_to_check_and_the_library_but_not_to_opt() {
    let settings = "[severity]\nunused-value = 'error'\nmisspelt-op = 'off'";
    let folder = folder(&[("a.mlir", SLIPS), ("mlir-analyzer.toml", settings)]);
    assert_eq!(checked(&folder, "a.mlir", "severity"), ["error"]);
    let statuses =
        ["check", "opt", "shapes"].map(|it| run(&folder, &format!("{it} a.mlir")).status);
    assert_eq!(statuses, [1, 0, 0]);
    let settings = Settings::load(folder.path().join("mlir-analyzer.toml")).unwrap();
    let found = File::with_settings(SLIPS, &settings).unwrap().diagnostics();
    let found: Vec<_> = found.iter().map(|it| (it.code, it.severity)).collect();
    assert_eq!(found, [("unused-value", Severity::Error)]);
}

#[test]
fn excluded_files_are_checked_only_when_named() {
    let folder = folder(&[
        ("mlir-analyzer.toml", "exclude = ['/old/', '*.gen.mlir', '!kept.gen.mlir']"),
        ("old/a.mlir", BROKEN),
        ("src/old/b.mlir", BROKEN),
        ("src/c.gen.mlir", BROKEN),
        ("src/kept.gen.mlir", BROKEN),
    ]);
    assert_eq!(checked(&folder, ".", "file"), ["./src/kept.gen.mlir", "./src/old/b.mlir"]);
    assert_eq!(checked(folder.path().join("src"), "..", "file").len(), 2);
    assert_eq!(checked(&folder, "old src/c.gen.mlir", "file"), ["old/a.mlir", "src/c.gen.mlir"]);
}

#[test]
fn settings_are_those_above_the_file_and_not_above_the_caller() {
    let settings = "severity.syntax = 'off'";
    let folder = folder(&[("a/mlir-analyzer.toml", settings), ("b/x.mlir", BROKEN)]);
    assert_eq!(checked(folder.path().join("a"), "../b/x.mlir", "code"), ["syntax"]);
}

#[test]
fn a_slip_in_the_settings_is_named() {
    for (settings, named) in [
        ("excludes = []", "`excludes`"),
        ("[severity]\nunused-valeu = 'off'", "did you mean `unused-value`?"),
        ("[severity]\nsyntax = 'warn'", "`warn`"),
        ("exclude = ['{a']", "{a"),
        ("dialects = ['.']", "not a file"),
    ] {
        let refused = run(folder(&[("mlir-analyzer.toml", settings)]), "check .");
        assert!(refused.status == 2 && refused.err.contains(named), "{refused:?}");
    }
}

fn lines_and_codes(file: &File) -> Vec<(usize, &'static str)> {
    let line = |offset| file.position(offset).unwrap().0;
    file.diagnostics().iter().map(|it| (line(it.range.start), it.code)).collect()
}

#[test]
fn a_comment_silences_one_code_on_one_op() {
    let text = r#"// mlir-analyzer: allow(unused-function, unused-value)
func.func private @f(%x: f32) {
  %a = arith.negf %x : f32  // mlir-analyzer: allow(unused-value) for the debugger
  %b = arith.negf %x : f32  // mlir-analyzer: allow(misspelt-op)
  // mlir-analyzer: allow(unused-value)

  // Other comments may come between.
  %c = arith.negf %x : f32
  %d = arith.negf %x
     : f32  // mlir-analyzer: allow(unused-value)
  %e = arith.negf %x {note = "\"// mlir-analyzer: allow(unused-value)"} : f32
  return
}"#;
    assert_eq!(
        lines_and_codes(&File::new(text).unwrap()),
        [(4, "unused-value"), (11, "unused-value")]
    );
}

#[test]
fn a_comment_follows_edits_and_its_slips_are_mended() {
    let mut file = File::new("%x = arith.constant 1 : i32\n").unwrap();
    assert_eq!(lines_and_codes(&file), [(1, "unused-value")]);
    file.edit(27..27, " // mlir-analyzer: allow(syntax,  unused-valeu )").unwrap();
    assert_eq!(lines_and_codes(&file), [(1, "unused-value"), (1, "invalid-comment")]);
    file.edit(file.diagnostics().remove(1).range, "unused-value").unwrap();
    assert_eq!(lines_and_codes(&file), []);
    file.set_text("// mlir-analyzer: disable").unwrap();
    assert_eq!(lines_and_codes(&file), [(1, "invalid-comment")]);
}
