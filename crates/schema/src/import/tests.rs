//! Tests of the import.

use std::path::{Path, PathBuf};

use expect_test::expect;
use mlir_analyzer_tablegen::{Files, Records, evaluate};

use super::import_tablegen;

struct Toy(String);

impl Files for Toy {
    fn find(&mut self, name: &str, _: &Path) -> Option<PathBuf> {
        Some(
            Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/project/include").join(name),
        )
    }

    fn read(&mut self, path: &Path) -> Result<String, String> {
        Ok(std::fs::read_to_string(path).unwrap_or_else(|_| self.0.clone()))
    }
}

/// With more text after it.
fn toy(more: &str) -> Records {
    evaluate(&["more.td".into()], &mut Toy(format!("include \"toy/Ops.td\"\n{more}"))).0
}

#[test]
fn imports_a_dialect() {
    let [dialect] = &import_tablegen(&toy(""), None).unwrap()[..] else { panic!("one dialect") };
    expect![[r#"
        version 1
        dialect toy

        type token

        base BinaryOp(lhs: f32 | f64, rhs: f32 | f64) -> (result: f32 | f64)
          same type lhs, rhs, result
          traits Pure
          format $lhs `,` $rhs attr-dict `:` type($lhs)
        op add: BinaryOp "Adds \"real\" numbers"
        op subtract: BinaryOp

        op done
          traits Terminator
          format attr-dict

        op kernel
          attr sym_name: string
          region body
          default-dialect toy
          syntax custom

        op pack(items: any...) -> (packed: any)
          syntax custom

        op probe(wire: stripped(!toy))
          traits UncertainFormat
          format $wire attr-dict `:` type($wire)

        op unbox(box: stripped(!toy.box)) -> (content: any)
          traits Pure
          format $box attr-dict `:` type($box)
    "#]]
    .assert_eq(&dialect.text);
    let add = dialect.sources.iter().find(|it| it.name == "toy.add").unwrap();
    assert_eq!(add.description, "Both operands have one type.\n\n    %sum = toy.add %a, %b : f32");
    assert!(add.path.ends_with("toy/Ops.td") && add.line > 1);
}

#[test]
fn says_what_is_wrong_with_the_records() {
    let error = import_tablegen(&toy(""), Some("toys")).unwrap_err();
    assert_eq!(error.to_string(), "there is no op of a dialect `toys`, only of toy");
}

#[test]
fn what_an_error_has_hidden_is_not_checked() {
    let more = r#"def Odd : Toy_Op<"odd", [Pure, Gone]> { let arguments = (ins Type<Or<[F32.predicate, gone]>>:$x); }
        def Open : Toy_Op<"open"> { let arguments = (ins Gone:$x); let assemblyFormat = "$x attr-dict"; }"#;
    let text = &import_tablegen(&toy(more), None).unwrap()[0].text;
    assert!(
        text.contains("op odd(x: unchecked)\n\n")
            && text.contains("op open(operands: unchecked...)"),
        "{text}"
    );
}

#[test]
fn a_predicate_that_contains_itself_is_unchecked() {
    let more = r#"def Loop : Or<[Loop, Loop]>; def Odd : Toy_Op<"odd"> { let arguments = (ins Type<Loop>:$x); }"#;
    assert!(import_tablegen(&toy(more), None).unwrap()[0].text.contains("op odd(x: unchecked)"));
}
