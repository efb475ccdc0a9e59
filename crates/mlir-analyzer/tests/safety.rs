//! Commands lose nothing, and claim no more than they have checked.

mod common;

use self::common::{folder, run, shell};

const PLUS_ZERO: &str = "
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.add %x, %zero : tensor<f32>
  return %sum : tensor<f32>
}";

fn npy(descr: &str, count: usize, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({count},), }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data]
        .concat()
}

#[test]
fn validation_tries_edge_values() {
    let folder = folder(&[("a.mlir", PLUS_ZERO)]);
    let exact = run(&folder, "opt a.mlir -stablehlo-aggressive-simplification --validate");
    assert!(exact.status == 0 && exact.out.contains("stablehlo.add"), "{exact:?}");
    let fast =
        run(&folder, "opt a.mlir -stablehlo-aggressive-simplification --validate --fast-math");
    assert!(fast.status == 1 && fast.err.contains("was 0.0, but is now -0.0"), "{fast:?}");
}

#[test]
fn a_change_that_was_not_checked_fails_validation() {
    let changed = "(%x: i32) -> i32 {\n%0 = arith.xori %x, %x : i32\n";
    let unknown = format!("func.func @f{changed}\"toy.op\"() : () -> ()\nreturn %0 : i32\n}}");
    let covered = format!(
        "func.func private @f{changed}return %0 : i32\n}}
        func.func @main(%x: i32) -> i32 {{\n%0 = call @f(%x) : (i32) -> i32\nreturn %0 : i32\n}}"
    );
    let folder = folder(&[("unknown.mlir", &unknown), ("covered.mlir", &covered)]);
    let gap = run(&folder, "opt unknown.mlir -canonicalize --validate");
    assert!(gap.status == 1 && gap.err.contains("not checked @f, which has changed"), "{gap:?}");
    assert_eq!(run(&folder, "opt unknown.mlir -symbol-dce --validate").status, 0);
    assert_eq!(run(&folder, "opt covered.mlir -inline --validate").status, 0);
}

#[test]
fn a_run_invents_nothing_unasked_and_refuses_what_does_not_fit() {
    let sum = "func.func @main(%a: tensor<1xi8>, %b: tensor<1xi8>) -> tensor<1xi8> {
      %0 = arith.addi %a, %b : tensor<1xi8>
      return %0 : tensor<1xi8>\n}";
    let folder = folder(&[("a.mlir", sum)]);
    for (name, byte) in [("small.npy", 5), ("large.npy", 130)] {
        std::fs::write(folder.path().join(name), npy("|u1", 1, &[byte])).unwrap();
    }
    let both = run(&folder, "run a.mlir --input small.npy --input small.npy");
    assert_eq!((&*both.out, &*both.err), ("@main result 0 = [10] : tensor<1xi8>\n", ""));
    let one = run(&folder, "run a.mlir --input small.npy");
    assert!(one.status == 2 && one.err.contains("--seed"), "{one:?}");
    let seeded = run(&folder, "run a.mlir --input small.npy --seed 1");
    assert!(
        seeded.status == 0 && seeded.err.contains("invented values: `argument 1`"),
        "{seeded:?}"
    );
    let wraps = run(&folder, "run a.mlir --input small.npy --input large.npy");
    assert!(wraps.status == 2 && wraps.err.contains("cannot hold the 130"), "{wraps:?}");
    let given = run(&folder, "opt a.mlir -cse --validate --input small.npy --input small.npy");
    assert!(given.status == 0 && given.err.contains("same @main"), "{given:?}");
}

#[test]
fn checking_no_file_is_an_error() {
    let folder = folder(&[("notes/a.txt", "")]);
    assert_eq!(run(&folder, "check notes").status, 2);
}

#[test]
fn a_lone_return_ends_a_comment() {
    let text = "// note\rfunc.func @f() {\r  return %missing : i32\r}\r";
    let checked = run(folder(&[("a.mlir", text)]), "check a.mlir --format json");
    assert!(
        checked.status == 1 && checked.out.replace(' ', "").contains("\"line\":3,"),
        "{checked:?}"
    );
}

#[test]
fn bytes_that_are_no_text_are_kept() {
    let script = r#"printf '"toy.op"() {name = "caf\351"} : () -> ()\n' | mlir-analyzer opt -"#;
    let printed = shell(folder(&[]), script);
    assert!(printed.out.contains(r#""caf\E9""#), "{printed:?}");
}

#[test]
fn a_slice_has_the_writes_through_a_view() {
    let text = "func.func @f(%x: f32) -> f32 {
      %whole = memref.alloc() : memref<2xf32>
      %other = memref.alloc() : memref<2xf32>
      %view = memref.cast %whole : memref<2xf32> to memref<?xf32>
      linalg.fill ins(%x : f32) outs(%view : memref<?xf32>)
      affine.store %x, %other[0] : memref<2xf32>
      %read = affine.load %whole[1] : memref<2xf32>
      return %read : f32\n}";
    let sliced = run(folder(&[("a.mlir", text)]), "slice a.mlir %read").out;
    assert!(sliced.contains("linalg.fill") && !sliced.contains("affine.store"), "{sliced}");
}
