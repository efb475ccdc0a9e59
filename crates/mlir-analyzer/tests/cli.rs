//! The command line, run as a user runs it.

mod common;

use expect_test::expect;
use serde_json::{Value, json};

use self::common::{Run, folder, run};

const SLIP: &str = "func.func @f(%größe: f32) {\n  return\n}\n";
const MISMATCH: &str =
    "func.func @f(%x: f32) -> f64 {\n  %y = arith.negf %x : f64\n  return %y : f64\n}\n";

fn opt(text: &str, flags: &str) -> Run {
    run(folder(&[("a.mlir", text)]), format!("opt a.mlir {flags}").trim())
}

#[test]
fn check_draws_an_error_with_its_label() {
    let checked = run(folder(&[("a.mlir", MISMATCH)]), "check a.mlir");
    assert_eq!((checked.status, &*checked.out), (1, ""));
    expect![[r#"
        error[type-mismatch]: `%x` has the type `f32`, but is used as `f64`
          ┌─ a.mlir:2:19
          │
        1 │ func.func @f(%x: f32) -> f64 {
          │              -- defined here
        2 │   %y = arith.negf %x : f64
          │                   ^^

        checked 1 file: 1 error, 0 warnings
    "#]]
    .assert_eq(&checked.err);
}

#[test]
fn each_format_gives_the_place_and_the_code() {
    let folder = folder(&[("a,b.mlir", MISMATCH), ("fine.mlir", "module {}"), ("notes.txt", SLIP)]);
    let found: Value = serde_json::from_str(&run(&folder, "check --format json .").out).unwrap();
    let fields = ["severity", "line", "column", "code"].map(|field| &found[0][field]);
    assert_eq!(
        (json!(fields), &found[1]),
        (json!(["error", 2, 19, "type-mismatch"]), &Value::Null)
    );
    let sarif: Value =
        serde_json::from_str(&run(&folder, "check --format sarif a,b.mlir").out).unwrap();
    assert_eq!(
        sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"]["region"]["startLine"],
        2
    );
    assert!(
        run(&folder, "check --format github a,b.mlir")
            .out
            .starts_with("::error file=a%2Cb.mlir,line=2,col=19,")
    );
}

#[test]
fn the_status_tells_whose_fault_it_is() {
    let misspelt = "\"arith.adf\"() : () -> ()";
    let announced = "%x = arith.negf %y : f32 // expected-error {{another tool's words}}\n\
                     \"arith.adf\"() : () -> () // expected-warning {{more of them}}";
    let folder = folder(&[
        ("slip.mlir", SLIP),
        ("warn.mlir", misspelt),
        ("lit.mlir", announced),
        ("code.mlir", "ML\u{0}"),
    ]);
    let expected = [
        ("check slip.mlir", 1),
        ("check warn.mlir", 0),
        ("check warn.mlir --deny warnings", 1),
        ("check lit.mlir --deny warnings", 0),
        ("check code.mlir", 1),
        ("check absent.mlir", 2),
        ("opt warn.mlir", 0),
        ("opt slip.mlir", 1),
        ("opt warn.mlir -no-such-pass", 2),
    ];
    assert_eq!(
        expected.map(|(arguments, _)| (arguments, run(&folder, arguments).status)),
        expected
    );
}

#[test]
fn a_failed_run_leaves_its_output_file_alone() {
    let folder = folder(&[("bad.mlir", SLIP), ("good.mlir", "module   {}")]);
    for (name, expected) in [("bad.mlir", SLIP), ("good.mlir", "module {\n}\n\n")] {
        run(&folder, &format!("opt {name} -o {name}"));
        assert_eq!(std::fs::read_to_string(folder.path().join(name)).unwrap(), expected);
    }
}

#[test]
fn announced_diagnostics_are_verified_chunk_by_chunk() {
    let text = "// expected-error @below {{is not defined}}\n%x = arith.negf %y : f32\n// -----\nmodule {}\n";
    let verified = opt(text, "-split-input-file -verify-diagnostics");
    assert_eq!((verified.status, &*verified.out), (0, "// -----\nmodule {\n}\n\n"));
    let unmet = opt(&text.replace("@below", "@+3"), "--split-input-file --verify-diagnostics");
    assert!(
        unmet.status == 1
            && unmet.err.contains("unexpected error")
            && unmet.err.contains("was not produced")
    );
}

#[test]
fn printing_flags_are_upstreams() {
    let text = "func.func @f(%x: f32) {\n  \"toy.op\"() {w = dense<[1, 2, 3]> : tensor<3xi8>} : () -> () loc(#a)\n  return\n}\n\
                #a = loc(\"layer\"(\"model.py\":3:1))\n";
    expect![[r##"
        #loc2 = loc("a.mlir":1:14)
        module {
          func.func @f(%arg0: f32 loc("a.mlir":1:14)) {
            "toy.op"() {w = dense<[1, 2, 3]> : tensor<3xi8>} : () -> () loc(#loc5)
            return loc(#loc4)
          } loc(#loc1)
        } loc(#loc)
        #loc = loc("a.mlir":0:0)
        #loc1 = loc("a.mlir":1:1)
        #loc3 = loc("model.py":3:1)
        #loc4 = loc("a.mlir":3:3)
        #loc5 = loc("layer"(#loc3))

    "##]]
    .assert_eq(&opt(text, "-mlir-print-debuginfo").out);
    let flags =
        "-mlir-print-debuginfo -mlir-print-local-scope -mlir-elide-elementsattrs-if-larger=2";
    expect![[r#"
        module {
          func.func @f(%arg0: f32 loc("a.mlir":1:14)) {
            "toy.op"() {w = dense_resource<__elided__> : tensor<3xi8>} : () -> () loc("layer"("model.py":3:1))
            return loc("a.mlir":3:3)
          } loc("a.mlir":1:1)
        } loc("a.mlir":0:0)
    "#]].assert_eq(&opt(text, flags).out);
}

#[test]
fn unknown_custom_syntax_keeps_its_text() {
    let text = "module {\n  func.func @f(%x: f32) -> f32 {\n    %y = toy.repeat %i in %x  times(3) {\n      \
                %z = arith.addf %i, %x : f32\n      toy.yield %z : f32\n    } -> f32\n    return %y : f32\n  }\n}\n\n";
    assert_eq!(opt(text, "").out, text);
}

#[test]
fn a_pass_log_is_checked_between_its_stray_lines() {
    let log = "I0101 12:00:00.1 driver.cc:12] it's \"starting\n// -----// IR Dump After CSE (cse) //----- //\n\
               func.func @f() {\n  call @elsewhere() : () -> ()\n  return\n}\nwarning: took 3.5 s (50%)\n\n\
               // -----// IR Dump After Inliner (inline) //----- //\nfunc.func @f() {\n  return %x : f32\n}\n";
    let found: Value =
        serde_json::from_str(&run(folder(&[("a.mlir", log)]), "check --format json a.mlir").out)
            .unwrap();
    assert_eq!((&found[0]["line"], &found[1]), (&json!(11), &Value::Null), "{found}");
}

#[test]
fn a_listed_dialect_is_parsed_and_verified() {
    let definitions = "version 1\ndialect toy\nop neg(x: float) -> (y: any)\n  same type x, y\n  format $x attr-dict `:` type($x)\n";
    let text = "func.func @f(%x: i32) -> i32 {\n  %y = toy.neg %x : i32\n  return %y : i32\n}\n";
    let with = |settings| {
        run(
            folder(&[
                ("toy.dialect", definitions),
                ("a.mlir", text),
                ("mlir-analyzer.toml", settings),
            ]),
            "check a.mlir",
        )
    };
    assert_eq!(with("version = 1").status, 0);
    assert!(with("version = 1\ndialects = [\"toy.dialect\"]").err.contains("error[operand-type]"));
    for (settings, named) in [
        ("dialect = []", "`dialect`"),
        ("version = 2\nnovelty = 1", "version 2"),
        ("dialects = [\"no\"]", "no:"),
    ] {
        let refused = with(settings);
        assert!(refused.status == 2 && refused.err.contains(named), "{}", refused.err);
    }
}

#[test]
fn an_imported_dialect_can_be_listed_at_once() {
    let folder = folder(&[
        ("toy/Base.td", include_str!("../../../testdata/project/include/toy/Base.td")),
        ("toy/Ops.td", include_str!("../../../testdata/project/include/toy/Ops.td")),
        ("mlir-analyzer.toml", "dialects = [\"toy.dialect\"]\nfind-dialects = false"),
        ("junk.json", "[]"),
    ]);
    assert_eq!(run(&folder, "dialect import junk.json").status, 1);
    assert_eq!(run(&folder, "dialect import toy/Ops.td -I .").status, 0);
    let definitions = std::fs::read_to_string(folder.path().join("toy.dialect")).unwrap();
    let op = definitions
        .lines()
        .find_map(|line| line.strip_prefix("op ")?.split([' ', '(', ':']).next())
        .unwrap();
    std::fs::write(
        folder.path().join("a.mlir"),
        format!("\"toy.{op}\"() ({{}}, {{}}, {{}}) : () -> ()"),
    )
    .unwrap();
    assert!(run(&folder, "check a.mlir").err.contains("error[arity]"));
}

const CHAIN: &str = "func.func @main(%x: f32) -> f32 {\n  %0 = arith.negf %x : f32\n  %1 = math.exp %0 : f32\n  return %1 : f32\n}\n";

#[test]
fn fmt_rewrites_a_file_unless_it_only_checks_or_the_file_is_broken() {
    let (messy, broken) = (CHAIN.replace("  %0 = ", "%0="), CHAIN.replace("  %0 = ", "%0 "));
    let folder = folder(&[("a.mlir", &messy), ("broken.txt", &broken)]);
    let read = |name| std::fs::read_to_string(folder.path().join(name)).unwrap();
    let checked = run(&folder, "fmt --check .");
    assert!(checked.out.contains("\n+  %0 = arith.negf"));
    assert_eq!((checked.status, read("a.mlir")), (1, messy));
    assert_eq!((run(&folder, "fmt .").status, read("a.mlir")), (0, CHAIN.into()));
    assert_eq!(run(&folder, "fmt --check .").status, 0);
    assert_eq!((run(&folder, "fmt broken.txt").status, read("broken.txt")), (1, broken));
}

#[test]
fn diff_fails_only_for_a_real_change() {
    let (renamed, changed) = (CHAIN.replace("%0", "%7"), CHAIN.replace("exp", "log"));
    let log = format!(
        "// -----// IR Dump After A (a) //----- //\n{CHAIN}// -----// IR Dump After B (b) //----- //\n{renamed}"
    );
    let folder =
        folder(&[("a", CHAIN), ("renamed", &renamed), ("changed", &changed), ("log", &log)]);
    assert_eq!(
        ["diff a renamed", "diff a changed", "diff a"].map(|it| run(&folder, it).status),
        [0, 1, 2]
    );
    assert_eq!(
        run(&folder, "diff log").out,
        "# 1. After a on @main: first seen\n# 2. After b on @main: no change\n"
    );
}

#[test]
fn slice_and_graph_find_a_value_by_its_name() {
    let folder = folder(&[("a.mlir", CHAIN)]);
    let sliced = run(&folder, "slice a.mlir %0").out;
    assert!(sliced.contains("return %0 : f32") && !sliced.contains("math.exp"));
    assert!(run(&folder, "graph a.mlir --around %0").out.contains("n1 -> n2 [label=\"f32\"]"));
    assert_eq!(run(&folder, "slice a.mlir %9").err, "error: there is no value `%9`\n");
    assert_eq!(
        run(&folder, "graph a.mlir --function g").err,
        "error: no function `@g` has a body\n"
    );
}

const TWO_ZEROS: &str = "func.func @f(%x: i32) -> (i32, i32) {
  %y = arith.subi %x, %x : i32
  %z = arith.subi %x, %x : i32
  return %y, %z : i32, i32
}
";

#[test]
fn opt_logs_the_module_after_each_pass_in_a_form_that_check_reads() {
    let logged = opt(TWO_ZEROS, "-cse -canonicalize -mlir-print-ir-after-all");
    assert_eq!(logged.out, opt(TWO_ZEROS, "-cse -canonicalize").out);
    expect![[r#"
        // -----// IR Dump After cse (cse) //----- //
        module {
          func.func @f(%arg0: i32) -> (i32, i32) {
            %0 = arith.subi %arg0, %arg0 : i32
            return %0, %0 : i32, i32
          }
        }

        // -----// IR Dump After canonicalize (canonicalize) //----- //
        module {
          func.func @f(%arg0: i32) -> (i32, i32) {
            %c0_i32 = arith.constant 0 : i32
            return %c0_i32, %c0_i32 : i32, i32
          }
        }

    "#]]
    .assert_eq(&logged.err);
    assert_eq!(run(folder(&[("log.mlir", &logged.err)]), "check log.mlir").status, 0);
}

#[test]
fn opt_times_each_pass_once_however_often_it_runs() {
    let timed = opt(TWO_ZEROS, "-cse -canonicalize -cse -mlir-timing").err;
    let names: Vec<_> =
        timed.lines().skip(2).filter_map(|line| line.split(' ').next_back()).collect();
    assert_eq!(names, ["Parser", "cse", "canonicalize", "Output", "Total"]);
}
