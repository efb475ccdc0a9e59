//! Command lines of `mlir-opt`, logs as tools leave them, and `reduce`.

#![cfg(unix)]

mod common;

use expect_test::expect;

use self::common::{folder, run, shell};

const TWICE: &str = "func.func @f(%x: i32) -> i32 {
  %a = arith.muli %x, %x : i32 loc(\"square\")
  %b = arith.muli %x, %x : i32
  %c = arith.subi %a, %b : i32
  return %c : i32
}
";

#[test]
fn opt_takes_the_spellings_of_mlir_opt() {
    let folder = folder(&[("a.mlir", TWICE)]);
    let opt = |flags: &str| run(&folder, &format!("opt a.mlir {flags}"));
    let plain = opt("-cse").out;
    for flags in [
        "-p builtin.module(cse)",
        "-cse -verify-each=0 -verify-roundtrip -mlir-timing -mlir-timing",
        "-cse -mlir-print-op-on-diagnostic=false -split-input-file -verify-diagnostics",
    ] {
        assert_eq!(opt(flags).out, plain, "{flags}");
    }
    assert!(opt("-no-implicit-module").out.starts_with("func.func"));
    assert!(opt("-mlir-use-nameloc-as-prefix").out.contains("%square = arith.muli %arg0"));
    opt("-cse -mlir-generate-reproducer=r.mlir");
    assert!(run(&folder, "opt r.mlir -run-reproducer").out.starts_with(&plain));
    let once = opt("-cse -cse -mlir-print-ir-after-all -mlir-print-ir-after-change").err;
    assert_eq!(once.matches("IR Dump").count(), 1);
}

#[test]
fn announced_diagnostics_are_verified_as_upstream_does() {
    let status = |body: &str, flag: &str| {
        let text = format!("func.func @f(%a: i32) {{\n{body}\nreturn\n}}\n");
        run(folder(&[("a.mlir", &text)]), &format!("opt a.mlir -verify-diagnostics{flag}")).status
    };
    let (said, wrong) = ("// expected-error @+1 {{}}\n", "arith.addf %a, %a : i32");
    assert_eq!(status(&format!("{said}{wrong}\n{wrong}"), ""), 0);
    assert_eq!(status(&format!("{wrong}\n{said}{wrong}"), ""), 1);
    assert_eq!(status(&format!("{said}{wrong} loc(\"m.py\":3:1)"), ""), 1);
    assert_eq!([status(wrong, ""), status(wrong, "=only-expected")], [1, 0]);
    assert_eq!(status("// expected-error {{this}} no longer", ""), 0);
}

#[test]
fn a_change_is_that_of_the_pass_that_made_it_however_the_log_was_saved() {
    let folder = folder(&[("a.mlir", TWICE)]);
    let passes = "mlir-analyzer opt a.mlir -cse -canonicalize -mlir-print-ir-before-all";
    let script = format!("{passes} > a.log 2>&1; mlir-analyzer diff a.log");
    let clean = shell(&folder, &script).out;
    let titles: Vec<_> = clean.lines().filter(|it| it.starts_with('#')).collect();
    assert_eq!(
        titles,
        ["# 1. Before cse: first seen", "# 2. After cse", "# 3. After canonicalize"]
    );
    for filter in ["gzip", "sed 's/^/#8 1.234 /'", "awk '{print \"[job \" NR \"] \" $0}'"] {
        assert_eq!(shell(&folder, &format!("{filter} < a.log | mlir-analyzer diff -")).out, clean);
    }
    let script = format!("{passes} -mlir-print-ir-tree-dir=tree -o out; mlir-analyzer diff tree");
    assert_eq!(Some(&*shell(&folder, &script).out), clean.split("# 3.").next());
    expect![[r#"
        a.log:6: Before cse: first seen  %2 = arith.subi %0, %1 : i32
        a.log:15: After cse: changed  %1 = arith.subi %0, %0 : i32
        a.log:22: After canonicalize: replaced  %c0_i32 = arith.constant 0 : i32
    "#]]
    .assert_eq(&run(&folder, "diff a.log --history 15").out);
    assert!(run(&folder, "diff a.log --history 5").out.ends_with("After cse: removed\n"));
}

#[test]
fn an_error_in_a_page_has_its_place_there_and_fmt_leaves_the_page_alone() {
    let page = "See:\n```sh\nmake\n```\n```mlir\nfunc.func @f() {\n  return %x : f32\n}\n```\n";
    let folder = folder(&[("a.md", page)]);
    let checked = run(&folder, "check a.md").err;
    assert!(checked.contains("a.md:7:10") && checked.contains(": 1 error"), "{checked}");
    assert_eq!(run(&folder, "fmt a.md").status, 1);
    assert_eq!(std::fs::read_to_string(folder.path().join("a.md")).unwrap(), page);
}

const TANGLE: &str = r#"func.func @main(%c: i1, %x: i32) -> i32 {
  %0 = call @inner(%c, %x) : (i1, i32) -> i32
  return %0 : i32
}
func.func private @inner(%c: i1, %x: i32) -> i32 {
  cf.cond_br %c, ^a(%x : i32), ^b
^a(%y: i32):
  %r = scf.if %c -> i32 {
    %k = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
    %z = "my.bad"(%y, %k) <{p = 1, q = 2}> {z = 3} : (i32, tensor<3xi32>) -> i32
    scf.yield %z : i32
  } else {
    scf.yield %x : i32
  }
  return %r : i32
^b:
  %w = toy.odd %x : i32
  return %w : i32
}
{-#
  external_resources: { mlir_reproducer: { pipeline: "builtin.module(inline,func.func(cse,sccp{a=1,2}))" } }
#-}
"#;

#[test]
fn reduce_leaves_only_what_the_test_asks_for() {
    let test = "grep -q my.bad.*q {} && grep -q arith.constant {} && grep -q sccp {}";
    let script = format!("mlir-analyzer reduce a.mlir --test '{test}'");
    expect![[r#"
        module {
          func.func @inner() {
            %cst = arith.constant dense<1> : tensor<3xi32>
            "my.bad"() <{q = 2 : i64}> : () -> ()
            return
          }
        }

        {-#
          external_resources: {
            mlir_reproducer: {
              pipeline: "builtin.module(func.func(sccp{a=1,2}))"
            }
          }
        #-}
    "#]]
    .assert_eq(&shell(folder(&[("a.mlir", TANGLE)]), &script).out);
}

#[test]
fn reduce_keeps_the_crash_that_it_began_with() {
    let crash = "grep -q toy.odd {} && kill -SEGV $$; kill -ABRT $$";
    let script = format!("ulimit -c 0; mlir-analyzer reduce a.mlir --crash '{crash}'");
    let reduced = shell(folder(&[("a.mlir", TANGLE)]), &script).out;
    assert!(reduced.contains("toy.odd") && !reduced.contains("my.bad"), "{reduced}");
}

#[test]
fn reduce_refuses_what_it_cannot_do_and_keeps_the_best_when_interrupted() {
    let folder = folder(&[("a.mlir", TANGLE)]);
    let reduce = |rest: &str| shell(&folder, &format!("mlir-analyzer reduce a.mlir {rest}"));
    let refused =
        ["--test 'false {}'", "--crash 'false {}'", "--test true", "--test ': {}' -o ./a.mlir"];
    assert_eq!(refused.map(|it| reduce(it).status), [1, 1, 2, 2]);
    let stopping = "echo >> runs; test $(wc -l < runs) -lt 8 || { kill -TERM $PPID; sleep 60; }";
    let stopped =
        reduce(&format!("-j1 --test '{stopping}; grep -q my.bad {{}}' -o best; cat best"));
    assert!(stopped.err.contains("stopped after"), "{stopped:?}");
    assert!(stopped.out.contains("my.bad") && !stopped.out.contains("inline"), "{stopped:?}");
    assert_eq!(std::fs::read_to_string(folder.path().join("a.mlir")).unwrap(), TANGLE);
}
