//! Dialects that a project defines, that nobody does, and the rules of MLIR's lower ones.
#![cfg(unix)]

mod common;

use common::{folder, shell};
use mlir_analyzer::{File, Severity};
use tempfile::TempDir;

const BASE: &str = include_str!("../../../testdata/project/include/toy/Base.td");
const OPS: &str = include_str!("../../../testdata/project/include/toy/Ops.td");
const KERNEL: &str = include_str!("../../../testdata/project/test/kernel.mlir");

fn project(kernel: &str) -> TempDir {
    folder(&[
        (".git/HEAD", ""),
        ("include/toy/Base.td", BASE),
        ("include/toy/Ops.td", OPS),
        ("test/a.mlir", kernel),
    ])
}

fn check(project: &TempDir) -> String {
    shell(project, "XDG_CACHE_HOME=$PWD/.cache mlir-analyzer check test --format github").out
}

#[test]
fn a_projects_dialect_is_found_and_followed() {
    assert_eq!(check(&project(KERNEL)), "");
    assert!(check(&project(&KERNEL.replace("%x : f32\n", "%x : f64\n"))).contains("type-mismatch"));
    let misspelt = project(&KERNEL.replace("toy.probe", "toy.probee"));
    assert!(check(&misspelt).contains("unknown-op"));
    std::fs::write(
        misspelt.path().join("include/toy/Ops.td"),
        OPS.replace("\"probe\"", "\"probee\""),
    )
    .unwrap();
    assert_eq!(check(&misspelt), "");
}

#[test]
fn the_search_can_be_turned_off() {
    let project = project(&KERNEL.replace("toy.probe", "toy.probee"));
    std::fs::write(project.path().join("mlir-analyzer.toml"), "find-dialects = false").unwrap();
    assert_eq!(check(&project), "");
}

fn faults(body: &str) -> Vec<&'static str> {
    let text = format!(
        "func.func @f(%m: memref<9xf32>, %n: index, %a: i32, %v: f32) {{\n{body}\nreturn\n}}"
    );
    let all = File::new(&text).unwrap().diagnostics().into_iter();
    all.filter(|it| it.severity != Severity::Hint).map(|it| it.code).collect()
}

/// In each text, `«right|wrong»` stands for a choice.
#[test]
fn a_slip_is_found_and_the_right_text_is_clean() {
    let choice = regex::Regex::new("«(.*?)\\|(.*?)»").unwrap();
    for (text, code) in [
        ("%0 = my.op «%a|%b» : i32\nmy.use %0", "undefined-value"),
        ("%0 = gpu.all_reduce add «%a|%b» {} : (i32) -> (i32)", "undefined-value"),
        ("%0 = async.call @g(%a) : («i32|i64») -> !async.token", "type-mismatch"),
        ("%0 = spirv.IAdd %a, %a : «i32|i64»", "type-mismatch"),
        ("%0 = spirv.SLessThan %a, %a : «i32|i64»", "type-mismatch"),
        ("%0 = llvm.add %a, %a overflow<nsw> : «i32|i64»", "type-mismatch"),
        (
            "%t = gpu.wait async\n%u = gpu.dealloc async [%t] %m : memref<9x«f32|f64»>",
            "type-mismatch",
        ),
        (
            "affine.for %i = 0 to 3 {\n%j = arith.muli «%n|%i», %n : index\naffine.store %v, %m[%j] : memref<9xf32>\n}",
            "invalid-op",
        ),
        ("affine.for %i = 0 to 3 {\naffine.for %j = 0 to «%n|%i» {\n}\n}", "invalid-op"),
        (
            "%0 = my.new : () -> memref<2x3xf32, strided<[«3|4», 1]>>\n%1 = memref.collapse_shape %0 [[0, 1]] : memref<2x3xf32, strided<[«3|4», 1]>> into memref<6xf32, strided<[1]>>",
            "type-mismatch",
        ),
    ] {
        assert_eq!(
            ["$1", "$2"].map(|side| faults(&choice.replace_all(text, side))),
            [vec![], vec![code]],
            "{text}"
        );
    }
    let launch = "gpu.launch blocks(%x, %y, %z) in (%p = %n, %q = %n, %r = %n) threads(%s, %t, %u) in (%b = %n, %c = %n, %d = %n) workgroup(%w: memref<1xf32, 3>) {\nmy.use %x\ngpu.terminator\n}";
    let later = "gpu.barrier memfence [#gpu.address_space<workgroup>]\nrocdl.sched.barrier none";
    let tied = "%0 = my.fill %a : i32 -> %old as !my.buffer{%n}\nmy.func private @g(%p[%q for %r]: i32) -> %p";
    assert_eq!([launch, later, tied].map(faults), [[""; 0]; 3]);
}

#[test]
fn printing_keeps_what_the_text_says() {
    for kept in [
        "scf.if %c {\n      scf.yield {my.mark}\n    }",
        "%0 = llvm.add %a, %a overflow<nsw, nuw> : i32",
        "%0 = llvm.icmp \"slt\" %a, %a : i32",
        "%0 = llvm.alloca inalloca %a x f32 {alignment = 8 : i64} : (i32) -> !llvm.ptr",
        "%0 = llvm.call @g(%a) {my.mark} : (i32) -> i32",
        "%0 = gpu.wait async\n    gpu.wait [%0]",
    ] {
        let text = format!(
            "func.func @f(%a: i32, %c: i1) {{\n{kept}\nreturn\n}}\nllvm.func @g(i32) -> i32"
        );
        let printed = File::new(&text).unwrap().run_passes("").unwrap();
        assert!(printed.replace("%arg0", "%a").replace("%arg1", "%c").contains(kept), "{printed}");
    }
    let parts =
        File::new("//--- a.mlir\nmy.op\n//--- b.mlir\nmy.op\n").unwrap().run_passes("").unwrap();
    assert!(parts.starts_with("//--- a.mlir\n") && parts.contains("\n//--- b.mlir\n"), "{parts}");
}

#[test]
fn a_format_holds_beside_a_parser_and_its_sizes_are_printed() {
    let more = r#"def Sized : Trait<"AttrSizedResultSegments">;
      def Toy_Both : Toy_Op<"both", [Sized]> {
        let results = (outs Variadic<F32>:$first, Variadic<F32>:$second);
        let assemblyFormat = "attr-dict `:` type(results)";
        let hasCustomAssemblyFormat = 1;
      }"#;
    let project = project(
        "%0 = toy.both {resultSegmentSizes = array<i32: 0, 1>} : f32\n// -----\n%0 = toy.both {resultSegmentSizes = array<i32: 0, 1>} : f64",
    );
    let write = |text: &str| {
        std::fs::write(project.path().join("include/toy/Ops.td"), [OPS, text].concat()).unwrap()
    };
    write(more);
    let printed = shell(
        &project,
        "XDG_CACHE_HOME=$PWD/.cache mlir-analyzer opt --split-input-file test/a.mlir",
    );
    assert!(
        printed.out.contains("array<i32: 0, 1>} : f32") && printed.err.contains("is `f64`"),
        "{printed:?}"
    );
    write(&more.replace("Both :", "Both : :"));
    assert!(check(&project).contains("`toy` is not checked in full: "));
}
