//! Tests of the reader, and of the constraints that it gives.

use expect_test::expect;
use itertools::Itertools;
use mlir_analyzer_ir::{Attr, DialectValue, Type};

use crate::{DialectFile, Element, Literals, OpDef, Presence, Spelling, Syntax, Trait};

/// Reads numbers; anything else is kept as its text.
pub(crate) struct Numbers;

impl Literals for Numbers {
    fn ty(&self, text: &str) -> Option<Type> {
        Some(Type::dialect(DialectValue::opaque("test.type", text)))
    }

    fn attr(&self, text: &str, ty: Option<Type>) -> Option<Attr> {
        let verbatim = mlir_analyzer_ir::AttrKind::Verbatim { text: text.into(), ty };
        let number = text.parse::<i64>().ok().zip(ty.filter(|ty| !ty.is_float()));
        Some(number.map_or_else(|| Attr::new(verbatim), |(number, ty)| Attr::int(number, ty)))
    }
}

fn manual_example() -> String {
    let manual = include_str!("../../../../docs/definition-files.md");
    manual.split("```").nth(1).unwrap().trim_start_matches("text").into()
}

fn op(items: &str) -> OpDef {
    let file = DialectFile::new(format!("version 1\ndialect d\n{items}").into()).unwrap();
    file.op("a", &Numbers).unwrap().unwrap()
}

fn errors(text: &str) -> String {
    match DialectFile::new(text.to_owned().into()) {
        Ok(file) => file.validate(&Numbers).iter().join("\n"),
        Err(error) => error.to_string(),
    }
}

#[test]
fn reads_the_example_of_the_manual() {
    let file = DialectFile::new(manual_example().into()).unwrap();
    assert_eq!(file.validate(&Numbers), []);
    assert_eq!(file.op_names().collect_vec(), ["add", "pool"]);
    assert_eq!(file.enum_stored_as("toy.rounding").unwrap().number("down"), Some(1));

    let add = file.op("add", &Numbers).unwrap().unwrap();
    assert!(add.traits.has(Trait::Pure) && add.traits.has(Trait::Commutative));
    assert!(matches!(&add.syntax, Syntax::Format(format) if format[2] == Element::Operand(1)));
    assert_eq!(add.operands[0].constraint.description(), "a tensor of numbers");

    let pool = file.op("pool", &Numbers).unwrap().unwrap();
    let stride = pool.attr("stride").unwrap();
    assert_eq!((stride.presence, &stride.default), (Presence::Optional, &Some(Attr::i64(1))));
    assert!(matches!(pool.attr("padding").unwrap().spelling, Spelling::Enum(_)));
}

#[test]
fn what_cannot_be_evaluated_never_fails() {
    let def = op("op a(x: tensor(float) & rank(2), y: not(unchecked), z: i1 | unchecked & i8)");
    let check = |index: usize, ty| def.operands[index].constraint.check(ty);
    let foreign = Type::dialect(DialectValue::opaque("x.y", "x.y"));
    assert_eq!(check(0, Type::tensor([1, 2], Type::f32())), Some(true));
    assert_eq!(check(0, Type::tensor([1], Type::f32())), Some(false));
    assert_eq!(check(0, Type::tensor([1, 2], foreign)), None);
    assert_eq!(check(0, Type::unknown()), None);
    assert_eq!(check(1, Type::f32()), None);
    assert_eq!([1, 8, 16].map(|width| check(2, Type::int(width))), [Some(true), None, Some(false)]);
    assert_eq!(def.operands[0].constraint.description(), "a tensor of floats and of rank 2");
}

#[test]
fn flags_are_spelled_with_their_groups_first() {
    let def =
        op("enum F #d.f<> flags \",\" { none, x, y, z = 4, xy = 3 }\nop a\n  attr f: F = z, y, x");
    assert_eq!(def.attrs[0].default.as_ref().unwrap().to_string(), "#d.f<xy,z>");
}

#[test]
fn faults_are_named_with_their_lines() {
    expect!["line 1: this file has version 2, but only version 1 can be read"]
        .assert_eq(&errors("version 2\ndialect d"));
    expect!["line 3: `opp` is not a kind of item"]
        .assert_eq(&errors("version 1\ndialect d\nopp a"));
    let text = "version 1\ndialect d\nconstraint A = tensor(A)\nbase B: B\nop a\n  trait Pure\n\
        op b(x: flaot)\nop c\n  format attr-dict\n  format $x\nop d(\n\n";
    expect![[r#"
        line 3: this refers to itself, or nests too deeply
        line 4: this refers to itself, or nests too deeply
        line 6: `trait` does not start a line of an op
        line 7: `flaot` is not a type constraint
        line 10: `d.c` has no operand, attribute, region or successor `x`
        line 11: expected a name"#]]
    .assert_eq(&errors(text));
}

#[test]
fn a_constraint_of_exponential_size_is_refused() {
    let items = (1..60).map(|n| format!("constraint C{n} = C{0} & C{0}\n", n - 1)).join("");
    assert!(
        errors(&format!("version 1\ndialect d\nconstraint C0 = i1\n{items}")).contains("too large")
    );
}

#[test]
fn a_fault_is_within_the_file_wherever_it_is_cut() {
    let example = manual_example();
    for cut in 0..example.len() {
        let text = format!("{}é{}", &example[..cut], &example[cut + 1..]);
        for text in [&text, &example[..cut]] {
            let faults = DialectFile::new(text.to_owned().into())
                .map_or_else(|error| vec![error], |file| file.validate(&Numbers));
            assert!(
                faults.iter().all(|fault| fault.line <= text.lines().count().max(1)),
                "{faults:?} in {text}"
            );
        }
    }
}
