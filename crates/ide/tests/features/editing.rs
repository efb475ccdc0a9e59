use expect_test::expect;
use itertools::Itertools;
use mlir_analyzer_driver as driver;
use mlir_analyzer_ide::{self as ide, AssistKind, Document, TextSize};
use mlir_analyzer_syntax::Grain;

use crate::{MODEL, answer, at, check, open};

fn formatted(document: &Document, _: TextSize) -> String {
    ide::apply_edits(&document.text(), &ide::format(document, document.range()))
}

#[test]
fn formatting_changes_blanks_alone() {
    let text = "\n#set = affine_set<(d0) : (d0 - 1 >= 0)>\nfunc.func @f( %x :f32,%p:i1 )->f32{\n// Why.   \n\n\n\n%a=arith.addf   %x ,%x:f32 // sum\n\
        %b = \"my.op\"(%a)<{k=[1,2],s=\"a ,b\"}>\n    {t=!my.t<1,2>}:(f32)->f32\nscf.if %p { my.raw  [ 1 ,2 ] \n}\n      cf.br ^end\n   ^end:\nreturn %b:f32 }";
    check(
        text,
        formatted,
        expect![[r##"
        #set = affine_set<(d0) : (d0 - 1 >= 0)>
        func.func @f(%x: f32, %p: i1) -> f32 {
          // Why.

          %a = arith.addf %x, %x : f32 // sum
          %b = "my.op"(%a)<{k = [1, 2], s = "a ,b"}>
              {t = !my.t<1,2>} : (f32) -> f32
          scf.if %p { my.raw  [ 1 ,2 ]
          }
          cf.br ^end
        ^end:
          return %b : f32
        }
    "##]],
    );
    let once = answer(text, formatted);
    assert_eq!(answer(&once, formatted), once);
    assert_eq!(answer(&text.replace('\n', "\r\n"), formatted), once.replace('\n', "\r\n"));
}

#[test]
fn formatting_keeps_the_meaning_of_every_test_file() {
    let printed = |it: &Document| driver::optimize(it, driver::Optimization::default()).text;
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata");
    let files =
        ["dialects", "upstream", "syntax"].iter().flat_map(|it| root.join(it).read_dir().unwrap());
    for path in files.map(|entry| entry.unwrap().path()) {
        let text =
            std::fs::read_to_string(&path).unwrap().replace(", %", " ,%").replace("\n  %", "\n%");
        let before = open(&text, Grain::default());
        let after = open(&formatted(&before, 0.into()), Grain::default());
        assert_eq!(printed(&after), printed(&before), "{}", path.display());
        assert_eq!(formatted(&after, 0.into()), after.text(), "{}", path.display());
    }
}

fn assist(kind: AssistKind) -> impl Fn(&Document, TextSize) -> String {
    move |document, offset| {
        let offers = ide::assists(document, offset, &driver::diagnostics(document));
        let Some(offer) = offers.iter().find(|it| it.kind == kind) else {
            return "not offered".into();
        };
        let edits = ide::assist_edits(document, kind, offer.offset);
        edits.map_or_else(|why| why, |edits| ide::apply_edits(&document.text(), &edits))
    }
}

#[test]
fn an_inferred_type_is_taken_wherever_the_value_is_named() {
    check(
        &at(MODEL, "%product"),
        assist(AssistKind::TakeInferredType),
        expect![[r#"
        func.func @main(%x: tensor<?x3xf32>, %w: tensor<3x5xf32>) -> tensor<*xf32> {
          // The first layer.
          %product = "tf.MatMul"(%x, %w) : (tensor<?x3xf32>, tensor<3x5xf32>) -> tensor<?x5xf32>  // wide
          %two = "tf.Const"() {value = dense<[2.0, -1.5, 0.25]> : tensor<3xf32>} : () -> tensor<3xf32>
          %four = "tf.Mul"(%two, %two) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
          %out = "tf.Relu"(%product) : (tensor<?x5xf32>) -> tensor<*xf32>
          return %out : tensor<*xf32>
        }
    "#]],
    );
    let taken = answer(&at(MODEL, "%out"), assist(AssistKind::TakeInferredType));
    assert_eq!(taken.lines().filter(|line| line.contains("tensor<?x5xf32>")).count(), 3);
    assert_eq!(answer(&at(MODEL, "%two"), assist(AssistKind::TakeInferredType)), "not offered");
}

#[test]
fn a_type_that_would_break_a_caller_is_refused() {
    let caller = "func.func @g(%x: tensor<?x3xf32>, %w: tensor<3x5xf32>) {\n  %0 = call @main(%x, %w) : (tensor<?x3xf32>, tensor<3x5xf32>) -> tensor<*xf32>\n  return\n}\n";
    let refusal = answer(&(at(MODEL, "%out") + caller), assist(AssistKind::TakeInferredType));
    assert!(refusal.starts_with("after this edit, the callee gives"), "{refusal}");
}

#[test]
fn dead_code_goes_with_what_only_it_used() {
    let rest = MODEL
        .lines()
        .filter(|line| !line.contains("%two"))
        .map(|line| format!("{line}\n"))
        .join("");
    assert_eq!(answer(&at(MODEL, "tf.Mul"), assist(AssistKind::RemoveDeadCode)), rest);
    let text = "func.func @f() {\n  return\n$0^lost:\n  return\n}\n";
    assert_eq!(answer(text, assist(AssistKind::RemoveDeadCode)), "func.func @f() {\n  return\n}\n");
}

#[test]
fn an_op_goes_to_the_generic_form_and_back_with_its_comments() {
    let text = "func.func @f(%n: index, %x: f32) {
  // Outside.
  scf.for %i = %n to %n step %n {
    // Inside.
    %y = arith.negf %x : f32 loc(\"a.py\":1:2)  // Beside.
  }
  return
}
";
    let generic = answer(&at(text, "scf.for"), assist(AssistKind::ToGenericForm));
    expect![[r#"
        func.func @f(%n: index, %x: f32) {
          // Outside.
          "scf.for"(%n, %n, %n) ({
          ^bb0(%i: index):
            // Inside.
            %y = "arith.negf"(%x) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32 loc("a.py":1:2)  // Beside.
            "scf.yield"() : () -> ()
          }) : (index, index, index) -> ()
          return
        }
    "#]].assert_eq(&generic);
    assert_eq!(answer(&at(&generic, "scf.for"), assist(AssistKind::ToCustomForm)), text);
    let whole = answer(&at(text, "func.func"), assist(AssistKind::ToGenericForm));
    assert_eq!(answer(&at(&whole, "func.func"), assist(AssistKind::ToCustomForm)), text);
    let windows =
        answer(&at(&text.replace('\n', "\r\n"), "scf.for"), assist(AssistKind::ToGenericForm));
    assert_eq!(windows, generic.replace('\n', "\r\n"));
}
