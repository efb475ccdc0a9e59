//! The editor features that need no passes. `$0` marks the cursor.

mod completion;
mod editing;
mod graph;
mod navigation;
mod reading;
mod views;

use expect_test::Expect;
use mlir_analyzer_db::{Document, Options};
use mlir_analyzer_syntax::{Grain, TextRange, TextSize};

fn open(text: &str, grain: Grain) -> Document {
    Document::new(
        text,
        mlir_analyzer::bundled().registry().clone(),
        Options { grain, parallel: false, ..Options::default() },
    )
}

/// The answer must be the same however the text is cut.
fn answer(fixture: &str, ask: impl Fn(&Document, TextSize) -> String) -> String {
    let (text, offset) = (fixture.replace("$0", ""), fixture.find("$0").unwrap_or(0) as u32);
    let uncut = ask(&open(&text, Grain::Uncut), offset.into());
    for grain in [Grain::default(), Grain::Bytes(1), Grain::Bytes(90)] {
        assert_eq!(ask(&open(&text, grain), offset.into()), uncut, "with {grain:?}");
    }
    uncut
}

fn check(fixture: &str, ask: impl Fn(&Document, TextSize) -> String, expected: Expect) {
    expected.assert_eq(&answer(fixture, ask));
}

/// `text` with the cursor before the first `needle`.
fn at(text: &str, needle: &str) -> String {
    assert!(text.contains(needle), "there is no {needle}");
    text.replacen(needle, &format!("$0{needle}"), 1)
}

/// The text of a range after its line's number.
fn show(document: &Document, range: TextRange) -> String {
    format!("{}:{}", document.line_column(range.start()).line + 1, document.slice(range))
}

const PROGRAM: &str = r#"#map = affine_map<(d0) -> (d0)>
!row = tensor<4xf32>
module @outer {
  func.func @main(%x: !row, %p: i1) -> !row {
    %a = arith.addf %x, %x : !row
    %pair:2 = "my.split"(%a) {order = #map} : (!row) -> (!row, !row)
    %b = func.call @helper(%pair#1) : (!row) -> !row
    my.loop %a {
      "my.use"(%a, %pair#0) : (!row, !row) -> ()
    }
    cf.cond_br %p, ^done(%a : !row), ^done(%b : !row)
  ^done(%result: !row):
    return %result : !row
  }
  "func.func"() <{sym_name = "helper", function_type = (!row) -> !row}> ({
  ^bb0(%a: !row):
    "func.return"(%a) : (!row) -> ()
  }) : () -> ()
}
"my.entry"() {target = @outer::@helper} : () -> () loc(#here)
#here = loc("net"("model.py":12:4))
"#;

const MODEL: &str = r#"func.func @main(%x: tensor<?x3xf32>, %w: tensor<3x5xf32>) -> tensor<*xf32> {
  // The first layer.
  %product = "tf.MatMul"(%x, %w) : (tensor<?x3xf32>, tensor<3x5xf32>) -> tensor<*xf32>  // wide
  %two = "tf.Const"() {value = dense<[2.0, -1.5, 0.25]> : tensor<3xf32>} : () -> tensor<3xf32>
  %four = "tf.Mul"(%two, %two) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %out = "tf.Relu"(%product) : (tensor<*xf32>) -> tensor<*xf32>
  return %out : tensor<*xf32>
}
"#;
