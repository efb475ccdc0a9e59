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

const EXAMPLE: &str = r#"version 1
dialect toy
constraint Operand = tensor(float | int(8, 16)) "a tensor of numbers"
enum Padding string { SAME, VALID }
enum Rounding #toy.rounding<> { up = 0, down = 1 }
base Binary(lhs: Operand, rhs: Operand) -> (result: Operand)
  traits Pure
  format $lhs `,` $rhs attr-dict `:` type($result)
op add: Binary "Adds." // A comment.
  traits Commutative
op pool(input: Operand, windows: tensor(i32)...) -> (output: Operand)
  attr padding: Padding
  attr stride?: i64 = 1
  same element input, output
"#;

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
fn an_op_has_its_own_lines_and_those_of_its_base() {
    let file = DialectFile::new(EXAMPLE.into()).unwrap();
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
fn no_slip_passes_in_silence() {
    let slips = [
        ("open", "`open` is not a kind of item"),
        ("constraint float = f32", "the name `float` must start with a capital"),
        ("attribute E = i8\nenum E i8 { a }", "`E` is defined twice"),
        ("enum E i8 { a, a }", "`a` is defined twice"),
        ("enum E i8 flag \",\" { a }", "expected `{`, found `flag`"),
        ("enum E i8 flags \"\" { a }", "a separator of flags cannot be blank"),
        ("enum E strng { a }", "an enumeration cannot be stored as `strng`"),
        ("enum E #d.e<> { a }\nenum F #d<e> { a }", "two enumerations are stored as `#d.e`"),
        ("op a: B", "there is no base `B`"),
        ("op a(x: i1, x: i1)", "`x` is defined twice"),
        ("op a(x: rank())", "expected a number, found `))`"),
        ("op a(x: i1... by size)\n  attr sizes: array(i32)", "`d.a` has no attribute `size`"),
        ("op a\n  attr x: i1\n  attr x: i8", "`x` is defined twice"),
        ("op a\n  attr x: strng", "`strng` is not an attribute constraint"),
        ("op a\n  traits Pur", "`Pur` is not a trait"),
        ("op a\n  parent b", "there is no op `b`"),
        ("op a\n  terminator d.b", "there is no op `d.b`"),
        ("op a\n  region r block 1", "`block` does not start a line of an op"),
        ("op a\n  region r blocks 2..1", "the range of blocks of `r` is empty"),
        ("op a\n  region r...\n  region s", "`r` is a list, so it must be the last of its kind"),
        ("op a\n  names declard", "expected `declared` or a string, found `declard`"),
        ("op a\n  syntax costum", "expected `custom`, found `costum`"),
        ("op a\n  format attr-dic", "`attr-dic` is not a directive"),
        ("op a(x: any, y: any)\n  derive x = elem(y)", "`elem` is not a derivation"),
        ("base B\n  same typ x, y", "`typ` cannot follow `same`"),
    ];
    for (items, message) in slips {
        let found = errors(&format!("version 1\ndialect d\n{items}"));
        assert_eq!(found.split_once(": ").map(|(_, found)| found), Some(message), "{items}");
    }
    assert_eq!(errors("  op a\nversion 1\ndialect d"), "line 1: expected `version`, found `op`");
    assert_eq!(
        errors("version 1\ndialect a.b"),
        "line 2: a dialect's name has no dot, but `a.b` has"
    );
}

#[test]
fn names_count_as_nesting_in_any_order() {
    let chain = |length| (1..length).map(|n| format!("constraint C{n} = C{}\n", n - 1));
    for (length, is_refused) in [(64, false), (65, true)] {
        for items in [chain(length).join(""), chain(length).rev().join("")] {
            let found = errors(&format!("version 1\ndialect d\nconstraint C0 = i1\n{items}"));
            assert_eq!(found.contains("nests too deeply"), is_refused, "{found}");
        }
    }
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
    for cut in 0..EXAMPLE.len() {
        let text = format!("{}é{}", &EXAMPLE[..cut], &EXAMPLE[cut + 1..]);
        for text in [&text, &EXAMPLE[..cut]] {
            let faults = DialectFile::new(text.to_owned().into())
                .map_or_else(|error| vec![error], |file| file.validate(&Numbers));
            assert!(
                faults.iter().all(|fault| fault.line <= text.lines().count().max(1)),
                "{faults:?} in {text}"
            );
        }
    }
}
