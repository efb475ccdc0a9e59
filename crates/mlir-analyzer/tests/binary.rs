//! Bytecode and TFLite models that go out and come in again, whole and damaged.
#![cfg(unix)]

mod common;

use common::{folder, run, shell};
use mlir_analyzer::File;

fn weights(count: usize) -> String {
    format!("{:?}", (0..count).map(|it| it as f32 / 4.0).collect::<Vec<_>>())
}

fn module() -> String {
    format!(
        r#"func.func @main(%x: tensor<120xf32> loc("x"), %c: i1) -> tensor<120xf32> attributes {{a = distinct[0]<1 : i8>, b = array<i16: -2>}} {{
          %w = arith.constant dense<{}> : tensor<120xf32> loc(callsite("f"("a.py":1:2 to :9) at fused<"m">["b.py":3:4]))
          %r = arith.constant dense_resource<blob> : tensor<2xi32>
          %s = "toy.op"(%r) <{{p = dense<[true, false]> : tensor<2xi1>}}> ({{ "toy.end"(%x) : (tensor<120xf32>) -> () }}) : (tensor<2xi32>) -> index
          %i = affine.linearize_index disjoint [%s, %s] by (2, 3) : index
          cf.cond_br %c, ^b(%x : tensor<120xf32>), ^a
        ^b(%y: tensor<120xf32>):
          %z = arith.addf %y, %w fastmath<fast> : tensor<120xf32>
          return %z : tensor<120xf32>
        ^a:
          cf.br ^b(%w : tensor<120xf32>)
        }}
        {{-# dialect_resources: {{ builtin: {{ blob: "0x080000000100000002000000" }} }}, external_resources: {{ tool: {{ on: true, how: "so" }} }} #-}}"#,
        weights(120)
    )
}

/// A loop that uses a value from outside, a branch, a composite and a quantized layer.
fn model() -> String {
    format!(
        r#"func.func @main(%x: tensor<120xf32>, %n: tensor<i32>) -> (tensor<120xf32>, tensor<?xi4>) {{
          %w = arith.constant dense<{}> : tensor<120xf32>
          %one = arith.constant dense<1> : tensor<i32>
          %loop:2 = "tfl.while"(%one, %w) ({{
          ^bb0(%i: tensor<i32>, %sum: tensor<120xf32>):
            %more = tfl.less(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
            "tfl.yield"(%more) : (tensor<i1>) -> ()
          }}, {{
          ^bb0(%i: tensor<i32>, %sum: tensor<120xf32>):
            %next = tfl.add %i, %one {{fused_activation_function = "NONE"}} : tensor<i32>
            %added = tfl.add %sum, %x {{fused_activation_function = "RELU"}} : tensor<120xf32>
            "tfl.yield"(%next, %added) : (tensor<i32>, tensor<120xf32>) -> ()
          }}) : (tensor<i32>, tensor<120xf32>) -> (tensor<i32>, tensor<120xf32>)
          %y = stablehlo.composite "a.twice" %loop#1 {{composite_attributes = {{k = [1, 2], t = dense<[3, 4]> : tensor<2xi32>}}, decomposition = @twice}}
            : (tensor<120xf32>) -> tensor<120xf32>
          %small = arith.constant dense<[-8, 7, 1]> : tensor<3xi4>
          %begin = arith.constant dense<0> : tensor<1xi32>
          %size = arith.constant dense<-1> : tensor<1xi32>
          %all = "tfl.slice"(%small, %begin, %size) : (tensor<3xi4>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xi4>
          return %y, %all : tensor<120xf32>, tensor<?xi4>
        }}
        func.func private @twice(%a: tensor<120xf32>) -> tensor<120xf32> {{
          %0 = tfl.add %a, %a {{fused_activation_function = "NONE"}} : tensor<120xf32>
          return %0 : tensor<120xf32>
        }}"#,
        weights(120)
    )
}

fn succeeds(text: &str, script: &str) -> String {
    let done = shell(
        folder(&[("a.mlir", text)]),
        &format!("set -e\nm() {{ mlir-analyzer \"$@\"; }}\n{script}"),
    );
    assert_eq!(done.status, 0, "{}{}", done.out, done.err);
    done.out
}

#[test]
fn bytecode_holds_all_that_the_text_does() {
    succeeds(
        &module(),
        "m opt a.mlir --emit-bytecode -o b; m opt a.mlir --mlir-print-debuginfo > want; m opt - --mlir-print-debuginfo < b | diff want -",
    );
}

#[test]
fn a_model_computes_the_same_and_is_written_again_as_it_was() {
    let script = "m opt a.mlir --emit-tflite -o b; m run a.mlir --seed 3 > want; m run b --seed 3 | diff want -
        m opt b > text; m opt b --emit-tflite | m opt - | diff text -; cat text";
    let text = succeeds(&model(), script);
    assert!(
        text.contains(r#"exported_names = ["serving_default"]"#)
            && text.contains("t = dense<[3, 4]> : tensor<2xi32>"),
        "{text}"
    );
}

#[test]
fn weights_stay_out_of_the_text_and_go_to_an_archive_and_back() {
    let files = folder(&[("a.mlir", &model())]);
    assert_eq!(run(&files, "opt a.mlir --emit-tflite -o b").status, 0);
    let file = File::open(files.path().join("b")).unwrap();
    assert!(
        file.text().contains("dense_resource<buffer_")
            && file.run_passes("cse").unwrap().contains("dense<\"0x000000000000803E")
    );
    succeeds(
        &model(),
        "m opt a.mlir --extract-weights w.npz -o b; grep -q 'dense_resource<array_0>' b; m opt a.mlir > want; m opt b --weights w.npz | diff want -",
    );
}

#[test]
fn weights_must_have_their_constants_type_and_a_diff_sees_their_bytes() {
    let constant = |first: u32| {
        let rows = [first, 7].map(|it| format!("[{}{it}.0]", "1.0, ".repeat(59))).join(", ");
        format!(
            "func.func @main() -> tensor<2x60xf32> {{\n%0 = arith.constant dense<[{rows}]> : tensor<2x60xf32>\nreturn %0 : tensor<2x60xf32>\n}}"
        )
    };
    succeeds(
        &constant(5),
        "m opt a.mlir --extract-weights w.npz -o b; for other in s/2x60/60x2/g s/f32/i32/g; do sed $other b > c; if m opt c --weights w.npz 2> said; then exit 1; fi; grep -q 'they are a `tensor<2x60xf32>`' said; done",
    );
    succeeds(
        &constant(5),
        "m opt a.mlir --emit-tflite -o a; sed s/5.0/6.0/ a.mlir | m opt - --emit-tflite -o b; m diff a a; if m diff a b; then exit 1; fi",
    );
}

#[test]
fn integer_division_by_zero_and_ties_convert_to_what_hlo_computes() {
    let text = "func.func @main(%x: tensor<4xi32>, %f: tensor<4xf32>) -> (tensor<4xi32>, tensor<4xi32>, tensor<4xf32>) {
      %some = stablehlo.constant dense<[0, 0, -3, 2]> : tensor<4xi32>
      %q = stablehlo.divide %x, %some : tensor<4xi32>
      %r = stablehlo.remainder %x, %some : tensor<4xi32>
      %ties = stablehlo.constant dense<[0.5, -2.5, 1.5, 0.49999997]> : tensor<4xf32>
      %zero = stablehlo.subtract %f, %f : tensor<4xf32>
      %sum = stablehlo.add %zero, %ties : tensor<4xf32>
      %n = stablehlo.round_nearest_afz %sum : tensor<4xf32>
      return %q, %r, %n : tensor<4xi32>, tensor<4xi32>, tensor<4xf32>
    }";
    succeeds(
        text,
        "m opt a.mlir -hlo-to-tfl --emit-tflite -o b; for seed in 1 2 3; do m compare a.mlir b --seed $seed; done",
    );
}

#[test]
fn activations_of_16_bits_have_the_zero_point_that_kernels_need() {
    let text = r#"func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
      %0 = "quantfork.stats"(%a) {layerStats = dense<[-1.0, 3.0]> : tensor<2xf32>} : (tensor<2xf32>) -> tensor<2xf32>
      %1 = "tfl.logistic"(%0) : (tensor<2xf32>) -> tensor<2xf32>
      return %1 : tensor<2xf32>
    }"#;
    let quantize = "m opt a.mlir -tfl-prepare-quantize='post-training-quantize=true quantize-signed=true activation-number-of-bits=16' -tfl-quantize";
    succeeds(
        text,
        &format!(
            "{quantize} -o b; grep -q i16 b; m check --target tflite b; {quantize} --fast-math -o b; if m check --target tflite b; then exit 1; fi"
        ),
    );
}

#[test]
fn what_cannot_be_written_is_an_error_at_its_op_and_no_file() {
    let elided = "func.func @main() -> tensor<9xf32> {\n%0 = arith.constant dense_resource<__elided__> : tensor<9xf32>\nreturn %0 : tensor<9xf32>\n}";
    for (text, flag) in [(elided, "tflite"), ("module {\ntoy.op 1, 2\n}", "bytecode")] {
        let files = folder(&[("a.mlir", text)]);
        let done = run(&files, &format!("opt a.mlir --emit-{flag} -o b"));
        assert!(
            done.status == 1
                && done.err.contains("error[unwritable]")
                && done.err.contains("a.mlir:2:"),
            "{}",
            done.err
        );
        assert!(!files.path().join("b").exists());
    }
}

#[test]
fn versioned_text_is_read_as_stablehlo() {
    let text = r#"vhlo.func_v1 @main(%x: !vhlo.tensor_v1<2x!vhlo.f32_v1>) -> (!vhlo.tensor_v1<2x!vhlo.f32_v1>) {
        %0 = "vhlo.reverse_v1"(%x) <{dimensions = #vhlo.tensor_v1<dense<0> : tensor<1xi64>>}> : (!vhlo.tensor_v1<2x!vhlo.f32_v1>) -> !vhlo.tensor_v1<2x!vhlo.f32_v1>
        "vhlo.return_v1"(%0) : (!vhlo.tensor_v1<2x!vhlo.f32_v1>) -> ()
      } {arg_attrs = #vhlo.array_v1<[]>, res_attrs = #vhlo.array_v1<[]>, sym_visibility = #vhlo.string_v1<"">}"#;
    assert!(succeeds(text, "m opt a.mlir").contains("func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32> {\n    %0 = stablehlo.reverse %arg0, dims = [0]"));
}

#[test]
fn a_damaged_file_is_refused_or_read_and_one_cut_short_is_refused() {
    let mut rng = fastrand::Rng::with_seed(7);
    for (text, flag) in [(module(), "bytecode"), (model(), "tflite")] {
        let files = folder(&[("a.mlir", &text)]);
        assert_eq!(run(&files, &format!("opt a.mlir --emit-{flag} -o b")).status, 0);
        let (path, mut refused) = (files.path().join("b"), 0);
        let whole = std::fs::read(&path).unwrap();
        let open = |bytes: &[u8]| {
            std::fs::write(&path, bytes)
                .map(|()| File::open(&path).map(|it| it.diagnostics()))
                .unwrap()
        };
        for _ in 0..600 {
            let mut bytes = whole.clone();
            (0..rng.u8(1..4))
                .for_each(|_| bytes[rng.usize(8..whole.len())] = rng.u8(..) >> rng.u8(..7));
            refused += usize::from(open(&bytes).is_err());
        }
        assert!(refused > 100, "{refused}");
        assert!((8..whole.len() / 2).step_by(7).all(|length| open(&whole[..length]).is_err()));
    }
}
