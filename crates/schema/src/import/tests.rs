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
    expect![[]].assert_eq(&dialect.text);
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
