//! Tests of the import.

use expect_test::expect;
use serde_json::{Value, json};

use super::{ImportError, import_tablegen};

fn toy() -> Value {
    serde_json::from_str(include_str!("toy.json")).unwrap()
}

#[test]
fn imports_a_dialect() {
    let [dialect] = &import_tablegen(&toy(), None).unwrap()[..] else { panic!("one dialect") };
    expect![[r#"
        version 1
        dialect toy

        type token

        constraint Operand = tensor(f32 | i8) & ranked & unchecked

        enum Padding #toy.padding<> { same, valid = 2 }

        base BinaryOp(lhs: Operand, rhs: Operand) -> (result: Operand)
          same type lhs, rhs, result
          traits Pure
          format $lhs `,` $rhs attr-dict `:` type($lhs)
        op add: BinaryOp "Adds \"tiled\" tensors"
          traits Commutative
        op sub: BinaryOp

        op pool(after: !toy.token...)
          attr padding: Padding = valid
          attr stride?: i64 = 1
          traits HasVerifier
          syntax custom

        op rank -> (result: Operand)
          // format attr-dict
          syntax custom
    "#]]
    .assert_eq(&dialect.text);
}

#[test]
fn says_what_is_wrong_with_the_records() {
    assert_eq!(import_tablegen(&json!([1]), None), Err(ImportError::NotTableGen));
    assert_eq!(import_tablegen(&json!({"!instanceof": {}}), None), Err(ImportError::NoOps));
    let error = import_tablegen(&toy(), Some("toys")).unwrap_err();
    assert_eq!(error.to_string(), "there is no op of a dialect `toys`, only of toy");
}

#[test]
fn a_predicate_that_contains_itself_is_unchecked() {
    let mut json = toy();
    json["isNumber"]["children"] = json!([{"def": "isNumber"}, {"def": "isNumber"}]);
    let text = &import_tablegen(&json, None).unwrap()[0].text;
    assert!(text.contains("tensor & ranked & unchecked"), "{text}");
}
