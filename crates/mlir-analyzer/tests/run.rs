//! `run` and `opt --validate`. Each file in `testdata/run/` checks its own results.

mod common;

use std::path::Path;

use expect_test::expect;
use mlir_analyzer_driver::Optimization;
use mlir_analyzer_driver::optimize;
use mlir_analyzer_ide::Document;
use mlir_analyzer_ide::Options;
use mlir_analyzer_rewrite::{Greedy, Match, Matched, PassInfo, Patterns, Scope, pattern};

use self::common::{Run, folder, run};

const DOUBLE: &str = "func.func @main(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
  %y = stablehlo.add %x, %x : tensor<?x2xf32>
  return %y : tensor<?x2xf32>
}";

fn run_text(text: &str, flags: &str) -> Run {
    run(folder(&[("a.mlir", text)]), format!("run a.mlir {flags}").trim())
}

/// The exit status and the first line of the complaint.
fn failure(run: &Run) -> String {
    format!("{} {}\n", run.status, run.err.lines().next().unwrap_or_default())
}

fn npy(header: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{header:<117}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

#[test]
fn every_check_in_the_test_data_holds() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/run");
    let names: Vec<_> = root.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    assert!(!names.is_empty());
    let runs = names.iter().map(|name| run(&root, &format!("run {}", name.display())));
    let complaints: Vec<_> = runs.filter(|run| run.status != 0).map(|run| run.err).collect();
    assert!(complaints.is_empty(), "{}", complaints.concat());
}

#[test]
fn a_failed_check_shows_its_place_and_both_values() {
    let text = "func.func @f() {\n  %x = stablehlo.iota dim = 0 : tensor<3xi8>\n  check.expect_eq_const %x, dense<[0, 1, 3]> : tensor<3xi8>\n  return\n}";
    let failed = run_text(text, "");
    assert_eq!(failed.status, 1);
    expect![[r#"
        error[run-failed]: `check.expect_eq_const`: mismatch at [2]: got 2, but expected 3
          ┌─ a.mlir:3:3
          │
        3 │   check.expect_eq_const %x, dense<[0, 1, 3]> : tensor<3xi8>
          │   ^^^^^^^^^^^^^^^^^^^^^

    "#]]
    .assert_eq(&failed.err);
}

#[test]
fn what_cannot_run_or_never_ends_is_an_error() {
    let main = |ops: &str| format!("func.func @main() {{\n{ops}\n}}");
    let failures = [
        run_text(&main("\"tf.Mystery\"() : () -> ()\nreturn"), ""),
        run_text(&main("%0 = arith.constant 0 : i8\n%1 = arith.remsi %0, %0 : i8\nreturn"), ""),
        run_text(&main("cf.br ^a\n^a: cf.br ^a"), "--max-steps 100"),
        run_text(&main("call @main() : () -> ()\nreturn"), ""),
        run_text(
            &main("%0 = stablehlo.iota dim = 0 : tensor<1000000x1000000xf32>\nreturn"),
            "--max-memory 64",
        ),
        run_text(DOUBLE, "--entry mian"),
    ];
    expect![[r#"
        1 error[run-failed]: `tf.Mystery`: the interpreter does not support this op
        1 error[run-failed]: `arith.remsi`: division by zero
        1 error[run-failed]: `func.func`: the run takes more than 100 steps
        1 error[run-failed]: `func.call`: calls nest more than 1000 deep
        1 error[run-failed]: `stablehlo.iota`: 1000000000000 more elements take the run over 67108864 bytes of memory
        2 error: there is no function `mian` with a body; did you mean `main`?
    "#]].assert_eq(&failures.iter().map(failure).collect::<String>());
}

#[test]
fn the_seed_decides_the_inputs() {
    let [first, again, other] =
        ["", "--seed 0", "--seed 1"].map(|flags| run_text(DOUBLE, flags).out);
    assert!(first.starts_with("@main result 0 = ["), "{first}");
    assert!(first == again && first != other);
}

#[test]
fn arrays_go_in_and_out() {
    let folder = folder(&[("a.mlir", DOUBLE)]);
    let columns = npy(
        "{'descr': '>i2', 'fortran_order': True, 'shape': (2, 2), }",
        &[0, 1, 0, 2, 0, 3, 255, 252],
    );
    std::fs::write(folder.path().join("x.npy"), columns).unwrap();
    let once = run(&folder, "run a.mlir --input x.npy --output out");
    assert_eq!(once.out, "@main result 0 = [2.0, 6.0, 4.0, -8.0] : tensor<2x2xf32>\n");
    let twice = run(&folder, "run a.mlir --input out/main.0.npy");
    assert_eq!(twice.out, "@main result 0 = [4.0, 12.0, 8.0, -16.0] : tensor<2x2xf32>\n");
}

#[test]
fn a_long_array_is_read_to_its_end() {
    let folder = folder(&[("a.mlir", DOUBLE)]);
    let zeros = npy("{'descr': '<f4', 'fortran_order': False, 'shape': (9000, 2), }", &[0; 72000]);
    std::fs::write(folder.path().join("x.npy"), zeros).unwrap();
    assert!(run(&folder, "run a.mlir --input x.npy").out.ends_with("tensor<9000x2xf32>\n"));
}

#[test]
fn an_array_that_does_not_fit_is_the_callers_fault() {
    let folder = folder(&[("a.mlir", DOUBLE)]);
    let refusal = |shape: &&str| {
        let header = format!("{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}, }}");
        std::fs::write(folder.path().join("x.npy"), npy(&header, &[0; 12])).unwrap();
        failure(&run(&folder, "run a.mlir --input x.npy"))
    };
    expect![[r#"
        2 error: argument 0 of `@main` is a `tensor<?x2xf32>`, but its input is a `tensor<1x3xf32>`
        2 error: cannot read `x.npy` as a NumPy array: its 12 bytes of data do not make a `tensor<2x2xf32>`
        2 error: cannot read `x.npy` as a NumPy array: its 12 bytes of data do not make a `tensor<9999999999999x9999999999999xf32>`
    "#]].assert_eq(
        &["(1, 3)", "(2, 2)", "(9999999999999, 9999999999999)"]
            .iter()
            .map(refusal)
            .collect::<String>(),
    );
}

#[test]
fn validate_gives_a_line_for_each_function() {
    let text = "func.func @folded(%x: tensor<2xf32>) -> tensor<2xf32> {
      %y = \"tf.Neg\"(%x) : (tensor<2xf32>) -> tensor<2xf32>
      %z = \"tf.Neg\"(%y) : (tensor<2xf32>) -> tensor<2xf32>
      return %z : tensor<2xf32>
    }
    func.func @opaque() {
      \"tf.Mystery\"() : () -> ()
      return
    }";
    let validated = run(folder(&[("a.mlir", text)]), "opt a.mlir -canonicalize --validate");
    assert!(validated.status == 0 && !validated.out.contains("tf.Neg"), "{validated:?}");
    expect![[r#"
        same @folded: on 3 inputs
        not checked @opaque: `tf.Mystery`: the interpreter does not support this op
    "#]]
    .assert_eq(&validated.err);
}

/// Wrong for every negative number.
fn drop_abs(abs: Match<'_>) -> Matched {
    abs.replace([abs.operand(0)?])
}

#[test]
fn validation_catches_a_wrong_pattern() {
    static PATTERNS: Patterns = Patterns::new(&[&[pattern!(&["tf.Abs"], drop_abs)]]);
    static PASS: PassInfo = PassInfo {
        name: "drop-abs",
        summary: "",
        scope: Scope::Function,
        is_exact: false,
        dialects: &[],
        options: &[],
        run: |run| Greedy::new(&[&PATTERNS]).apply(run),
    };
    let text = "func.func @harmless(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
      %y = \"tf.Abs\"(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
      %z = \"tf.Square\"(%y) : (tensor<2x2xf32>) -> tensor<2x2xf32>
      return %z : tensor<2x2xf32>
    }
    func.func @harmed(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
      %y = \"tf.Abs\"(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32>
      return %y : tensor<2x2xf32>
    }";
    let mut catalog = mlir_analyzer::bundled().clone();
    catalog.add(&PASS);
    let document =
        Document::new(text, mlir_analyzer::bundled().registry().clone(), Options::default());
    let steps = catalog.parse_pipeline("drop-abs").unwrap();
    let asked = Optimization { steps: &steps, validates: true, ..Optimization::default() };
    let verdicts = optimize(&document, asked).verdicts;
    expect![[r#"
        same @harmless: on 3 inputs
        different @harmed: result 0 at [0, 0] was 0.062731594, but is now -0.062731594, for argument 0 = [-0.062731594, 0.6823118, 0.786186, 0.14225477] : tensor<2x2xf32>
    "#]]
        .assert_eq(&verdicts.iter().map(|verdict| format!("{verdict}\n")).collect::<String>());
}

#[test]
fn an_archive_gives_arguments_by_name_and_narrow_floats() {
    let text = r#"func.func @main(%a: tensor<bf16> loc("p['w']"), %b: tensor<f8E4M3FN>) -> (tensor<bf16>, tensor<f8E4M3FN>) {
      return %a, %b : tensor<bf16>, tensor<f8E4M3FN>
    }"#;
    let run_with = |names: [&str; 2]| {
        let root = folder(&[("a.mlir", text)]);
        let mut archive =
            zip::ZipWriter::new(std::fs::File::create(root.path().join("a.npz")).unwrap());
        for (name, data) in names.into_iter().zip([&[0x40][..], &[0xC0, 0x3F]]) {
            let header =
                format!("{{'descr': '<V{}', 'fortran_order': False, 'shape': (), }}", data.len());
            archive
                .start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default())
                .unwrap();
            std::io::Write::write_all(&mut archive, &npy(&header, data)).unwrap();
        }
        archive.finish().unwrap();
        run(root, "run a.mlir --input a.npz")
    };
    expect![[r#"
        @main result 0 = 1.5 : tensor<bf16>
        @main result 1 = 2.0 : tensor<f8E4M3FN>
    "#]]
    .assert_eq(&run_with(["b", "p['w']"]).out);
    expect![[r#"
        2 error: no array is named `p['w']`; no argument is named `w`
    "#]]
    .assert_eq(&failure(&run_with(["b", "w"])));
}
