use expect_test::expect;
use itertools::Itertools;
use mlir_analyzer_ide::{self as ide, Document, Edit, InlayKind, TextRange, TextSize};

use crate::{MODEL, PROGRAM, at, check};

fn hover(document: &Document, offset: TextSize) -> String {
    let section = |it: ide::HoverSection| {
        let facts = it.facts.iter().map(|(words, code)| format!("{words}: {code}"));
        [it.heading].into_iter().chain(it.summary).chain(facts).join("\n")
    };
    ide::hover(document, offset).unwrap().sections.into_iter().map(section).join("\n---\n")
}

#[test]
fn a_value_shows_what_is_inferred_and_what_it_folds_to() {
    check(
        &at(MODEL, "%product)"),
        hover,
        expect![[r#"
        %product: tensor<*xf32>
        Inferred: tensor<?x5xf32>
        Known: dim 0 = dim(%x, 0)
        Uses: 1, by tf.Relu"#]],
    );
    check(
        &at(MODEL, "%four"),
        hover,
        expect![[r#"
        %four: tensor<3xf32>
        Elements: [4.0, 2.25, 0.0625]
        Min, max: 0.0625, 4.0
        Size: 12 B, 3 elements
        Uses: none"#]],
    );
}

#[test]
fn a_hex_constant_shows_its_elements_and_a_quantized_type_its_range() {
    let text = r#"%w = "tfl.pseudo_qconst"() {qtype = tensor<4x!quant.uniform<i8:f32, 0.5:-28>>,
        value = dense<"0x05FB7F00"> : tensor<4xi8>} : () -> tensor<4x!quant.uniform<i8:f32, 0.5:-28>>"#;
    check(
        &at(text, "%w"),
        hover,
        expect![[r#"
        %w: tensor<4x!quant.uniform<i8:f32, 5.000000e-01:-28>>
        Size: 4 B, 4 elements
        Real range: [-50.0, 77.5] in steps of 0.5
        Uses: none"#]],
    );
    check(
        &at(text, "05FB"),
        hover,
        expect![[r#"
        value = dense<[5, -5, 127, 0]> : tensor<4xi8>
        Must be a constant tensor.
        Elements: [5, -5, 127, 0]
        Min, max: -5, 127
        Size: 4 B, 4 elements"#]],
    );
}

#[test]
fn a_huge_splat_is_described_without_being_expanded() {
    check(
        "$0%z = arith.constant dense<0.0> : tensor<1000000x1000000xf32>",
        hover,
        expect![[r#"
        %z: tensor<1000000x1000000xf32>
        Every element: 0.0
        Size: 3.6 TiB, 1000000000000 elements
        Uses: none"#]],
    );
}

#[test]
fn ops_blocks_and_aliases_have_hovers() {
    check(
        &at(MODEL, "tf.MatMul"),
        hover,
        expect![[r#"
        tf.MatMul(a, b) -> (product)
        Multiplies two matrices.
        By default: transpose_a = false
        By default: transpose_b = false
        By default: grad_a = false
        By default: grad_b = false"#]],
    );
    check(
        &at(PROGRAM, "my.entry"),
        hover,
        expect![[r#"
        my.entry
        This op has no definition here, so it is not checked.
        From: model.py:12:4"#]],
    );
    check(
        &at(PROGRAM, "^done"),
        hover,
        expect![[r#"
        ^done(%result: tensor<4xf32>)
        Reached from: entry"#]],
    );
    check(
        &at(PROGRAM, "!row, %p"),
        hover,
        expect![[r#"
        !row = tensor<4xf32>
        Size: 16 B, 4 elements"#]],
    );
}

fn with_hints(document: &Document, _: TextSize) -> String {
    let kinds = [InlayKind::Shape, InlayKind::OperandName];
    let hints = ide::inlay_hints(document, document.range(), &kinds).into_iter();
    let edits = hints
        .map(|it| Edit { range: TextRange::empty(it.offset), text: format!("«{}»", it.label) });
    let text = ide::apply_edits(&document.text(), &edits.collect_vec());
    text.lines()
        .filter(|line| line.contains('«'))
        .map(|line| line.split(" : ").next().unwrap())
        .join("\n")
}

#[test]
fn hints_say_only_what_the_text_does_not() {
    let text = r#"func.func @main(%x: tensor<4x6xf32>, %i: tensor<2xi32>) {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %halves:2 = "tf.Split"(%axis, %x) : (tensor<i32>, tensor<4x6xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  %part = "tf.StridedSlice"(%x, %i, %i, %i) : (tensor<4x6xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<?x?xf32>
  call @inner(%halves#0) : (tensor<*xf32>) -> ()
  return
}
func.func private @inner(%y: tensor<*xf32>) {
  return
}"#;
    check(
        text,
        with_hints,
        expect![[r#"
          %halves:2«: (tensor<2x6xf32>, tensor<2x6xf32>)» = "tf.Split"(%axis, %x)
          %part = "tf.StridedSlice"(«input:»%x, «begin:»%i, «end:»%i, «strides:»%i)
        func.func private @inner(%y: tensor<*xf32>« → tensor<2x6xf32>») {"#]],
    );
}

#[test]
fn tokens_tell_arguments_results_and_constants_apart() {
    let tokens = |document: &Document, offset| {
        let all =
            ide::semantic_tokens(document, TextRange::new(offset, document.len())).into_iter();
        all.map(|it| format!("{}={:?}", document.slice(it.range), it.kind)).join(" ")
    };
    let text = "func.func @f(%x: i32) {\n  %c = arith.constant 1 : i32\n  $0%y = arith.addi %x, %c {k = @f} : i32\n  return\n}";
    check(
        text,
        tokens,
        expect![
            "%y=Result arith.addi=Op %x=Argument %c=Constant k=AttributeName @f=Symbol i32=Type return=Op"
        ],
    );
}

#[test]
fn signature_help_follows_the_cursor_in_a_broken_op() {
    let help = |document: &Document, offset| {
        let it = ide::signature_help(document, offset).unwrap();
        format!("{} {}", it.name, it.parameters[it.active.unwrap()].0)
    };
    let function = |line| format!("func.func @f(%x: f32, %y: i8) {{\n  {line}\n  return\n}}");
    check(&function("%c = \"tf.Conv2D\"(%x, $0)"), help, expect!["tf.Conv2D filter"]);
    check(&function("%c = \"tf.Conv2D\"(%x$0)"), help, expect!["tf.Conv2D input"]);
    check(&function("call @f(%x, $0)"), help, expect!["@f %y: i8"]);
}

#[test]
fn a_sharded_value_shows_its_part_on_each_device() {
    let text = r#"sdy.mesh @mesh = <["a"=2, "b"=4]>
func.func @f(%x: tensor<8x6xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"a"}, {"b"}]>}) {
  return
}"#;
    check(
        &at(text, "%x"),
        hover,
        expect![[r#"
        %x: tensor<8x6xf32>
        Size: 192 B, 48 elements
        Sharding: <@mesh, [{"a"}, {"b"}]> over 8 devices
        On each device: tensor<4x2xf32>, 32 B, 8 elements
        Uses: none"#]],
    );
}
