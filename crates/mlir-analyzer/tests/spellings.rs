//! Tests of the spellings that LLVM 22 does not read, and of formats that no bundled op has.

use mlir_analyzer_ir::Attr;
use mlir_analyzer_ir::{Code, Diagnostic};
use mlir_analyzer_syntax::{PrintOptions, TextRange, parse_module, print_ops};

fn parse(text: &str) -> (String, Vec<Diagnostic<TextRange>>) {
    let (body, diagnostics) = parse_module(text, &**mlir_analyzer::bundled().registry());
    let options = PrintOptions { keep_names: true, ..PrintOptions::default() };
    (
        print_ops(&body, &**mlir_analyzer::bundled().registry(), options).text.trim_end().into(),
        diagnostics,
    )
}

#[test]
fn the_fix_of_an_old_spelling_gives_the_new_one() {
    let pairs = [
        ("arith.maxf %a, %a : f32", "arith.maximumf %a, %a : f32"),
        (
            "vector.extract %a[1] : vector<2x3xf32>",
            "vector.extract %a[1] : vector<3xf32> from vector<2x3xf32>",
        ),
        (
            "tensor.expand_shape %a [[0, 1]] : tensor<6xf32> into tensor<2x3xf32>",
            "tensor.expand_shape %a [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>",
        ),
        (
            "bufferization.to_tensor %a restrict : memref<2xf32>",
            "bufferization.to_tensor %a restrict : memref<2xf32> to tensor<2xf32>",
        ),
        (
            "\"tosa.const\"() <{value = dense<1> : tensor<i8>}> : () -> tensor<i8>",
            "\"tosa.const\"() <{values = dense<1> : tensor<i8>}> : () -> tensor<i8>",
        ),
    ];
    for (old, new) in pairs {
        let mut text = format!("%r = {old}");
        let [Diagnostic { code: Code::OldSpelling, fix: Some(fix), .. }] = &parse(&text).1[..]
        else {
            panic!("`{old}` has no lone hint with a fix");
        };
        text.replace_range(std::ops::Range::<usize>::from(fix.at), &fix.replacement);
        assert_eq!(parse(&text), (format!("%r = {new}"), Vec::new()));
    }
}

#[test]
fn an_op_of_an_earlier_tosa_is_kept_as_it_is_written() {
    for text in [
        "%r = tosa.reshape %a {new_shape = array<i64: 2>} : (tensor<1x2xi8>) -> tensor<2xi8>",
        "%r = \"tosa.negate\"(%a) : (tensor<2xi8>) -> tensor<2xi8>",
    ] {
        let (printed, diagnostics) = parse(text);
        assert_eq!(printed, text);
        assert_eq!(diagnostics.iter().map(|it| it.code).collect::<Vec<_>>(), [Code::OldSpelling]);
    }
}

#[test]
fn an_attribute_may_stand_outside_the_dictionary() {
    let printed = "%r = memref.alloc() {alignment = 64 : i64} : memref<2xf32>";
    assert_eq!(
        parse("%r = memref.alloc() alignment = 64 : memref<2xf32>"),
        (printed.into(), Vec::new())
    );
}

#[test]
fn an_optional_list_does_not_take_the_brace_of_a_region() {
    let mut registry = mlir_analyzer::bundled().new_registry();
    let op = "op box\n  attr tags?: list\n  region body\n  format ($tags^)? $body attr-dict";
    registry.add(format!("version 1\ndialect toy\n{op}")).unwrap();
    let (body, diagnostics) = parse_module("toy.box {\n  \"toy.end\"() : () -> ()\n}", &registry);
    assert_eq!(diagnostics, []);
    assert!(body.top().first().is_some_and(|op| op.is_exact() && op.attrs().is_empty()));
}

#[test]
fn a_dense_list_is_read_as_an_array_and_gets_a_fix() {
    let text = r#"%x = stablehlo.constant dense<0> : tensor<2x2xi8>
            "stablehlo.transpose"(%x) {permutation = dense<[1, 0]> : tensor<2xi64>}
                : (tensor<2x2xi8>) -> tensor<2x2xi8>"#;
    let (body, hints) =
        mlir_analyzer_syntax::parse_module(text, &**mlir_analyzer::bundled().registry());
    let permutation = body.top().last().unwrap().attr("permutation");
    assert_eq!(permutation, Some(&Attr::i64_array([1, 0])));
    assert_eq!(hints.iter().map(|hint| hint.code).collect::<Vec<_>>(), [Code::OldSpelling]);
    let fix = hints[0].fix.as_ref().unwrap();
    assert_eq!(&text[fix.at], "permutation = dense<[1, 0]> : tensor<2xi64>");
    assert_eq!(fix.replacement, "permutation = array<i64: 1, 0>");
}
