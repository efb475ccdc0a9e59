//! The language, on small files. `cargo xtask compare-tablegen` holds it against LLVM's on real ones.

use std::path::{Path, PathBuf};

use expect_test::{Expect, expect};
use itertools::Itertools;

use crate::{Files, Outline, Records, Value, evaluate};

struct InMemory<'a>(&'a [(&'a str, &'a str)]);

impl Files for InMemory<'_> {
    fn find(&mut self, name: &str, _: &Path) -> Option<PathBuf> {
        self.0.iter().any(|(other, _)| *other == name).then(|| name.into())
    }

    fn read(&mut self, path: &Path) -> Result<String, String> {
        Ok(self.0.iter().find(|(name, _)| Path::new(name) == path).unwrap().1.into())
    }
}

fn spelled(records: &Records, value: &Value) -> String {
    match value {
        Value::Unset => "?".into(),
        Value::Unknown => "unknown".into(),
        Value::Int(number) => number.to_string(),
        Value::Bits(bits) => {
            bits.iter().rev().map(|bit| bit.map_or('?', |it| if it { '1' } else { '0' })).collect()
        }
        Value::String(text) => format!("{text:?}"),
        Value::List(parts) => {
            format!("[{}]", parts.values.iter().map(|it| spelled(records, it)).join(" "))
        }
        Value::Dag(_) => format!(
            "({})",
            value
                .arguments()
                .map(|(it, name)| format!("{}:{name}", spelled(records, it)))
                .join(" ")
        ),
        Value::Def(_) => records.get(value).unwrap().name().into(),
    }
}

fn shown(files: &[(&str, &str)]) -> String {
    let (records, errors) = evaluate(&[files[0].0.into()], &mut InMemory(files));
    let lines = records.iter().filter(|it| !it.is_anonymous()).map(|record| {
        let fields =
            record.fields().map(|(name, value)| format!(" {name}={}", spelled(&records, value)));
        format!(
            "{}@{}{}\n",
            record.name(),
            record.place().unwrap().1.line,
            fields.collect::<String>()
        )
    });
    lines.chain(errors.iter().map(|error| format!("{error}\n"))).collect()
}

fn check(text: &str, expected: Expect) {
    expected.assert_eq(&shown(&[("a.td", text)]));
}

const CLASSES: &str = r#"class Shape<int sides, string label = NAME # "!"> {
  int n = sides; int twice = !mul(n, 2); string text = label; bits<4> low = n; list<int> all = [n];
}
def Square : Shape<4> { let n = 5; let low{3} = 1; let append all = [6]; }
let n = 7 in def Hept : Shape<label = "h", sides = 0>;
multiclass Pair<int base> {
  defvar next = !add(base, 1);
  def _a : Shape<base>;
  if !gt(base, 2) then def b_ # NAME : Shape<next>;
}
class Marked { bit marked = true; }
defset list<Shape> Made = { foreach i = 2...3 in defm P # i : Pair<i>, Marked; }
def Sum { list<Shape> made = Made; int n = Shape<9>.twice; bit same = !eq(Shape<9>, Shape<9>); }
"#;

#[test]
fn a_later_let_reaches_all_that_mentions_the_field() {
    check(
        CLASSES,
        expect![[r#"
        Hept@5 n=7 twice=14 text="h" low=0111 all=[7]
        P2_a@12 n=2 twice=4 text="P2_a!" low=0010 all=[2] marked=1
        P3_a@12 n=3 twice=6 text="P3_a!" low=0011 all=[3] marked=1
        Square@4 n=5 twice=10 text="Square!" low=1101 all=[5 6]
        Sum@13 made=[P2_a P3_a b_P3] n=18 same=1
        b_P3@12 n=4 twice=8 text="b_P3!" low=0100 all=[4] marked=1
    "#]],
    );
}

#[test]
fn operators() {
    for (expression, expected) in [
        (r#"!foldl("", [1, 2], sum, it, sum # it)"#, r#""12""#),
        ("!filter(it, !range(10, 0, -3), !lt(it, 8))", "[7 4 1]"),
        ("!listflatten([[1], [2, 3]])[2...0]", "[3 2 1]"),
        (r#"!interleave(!foreach(it, ["a", "b"], !toupper(it)), ", ")"#, r#""A, B""#),
        (r#"!subst("b", "xy", !substr("abcb", 1))"#, r#""xycxy""#),
        (r#"!cond(!empty("a"): 1, !eq(!find("abc", "c"), 2): 2, true: !head([]<int>))"#, "2"),
        (r#"!con((op 1:$a), !dag(op, [2], ["b"]), (op ?:$c))"#, "(1:a 2:b ?:c)"),
        (r#"!setdagarg((op 1:$a, 2), "a", !size([0, 0, 0]))"#, "(3:a 2:)"),
        (
            r#"[!exists<Marker>("op"), !isa<Marker>(!cast<Marker>("op")), !initialized(?)]"#,
            "[1 1 0]",
        ),
        ("!listremove(!listsplat(1, 2) # [0x10, -3], [1])", "[16 -3]"),
        (r#""a" # op # 1"#, r#""aop1""#),
        ("{0b10, 1, ?}", "101?"),
    ] {
        let text = format!("class Marker; def op : Marker; def x {{ Any v = {expression}; }}");
        assert_eq!(shown(&[("a.td", &text)]), format!("op@1\nx@1 v={expected}\n"), "{expression}");
    }
}

#[test]
fn guards_and_conditions() {
    let guarded =
        "#ifndef B\n#define B\ndef b;\n#ifdef C\ndef c; \"\n#else\ndef d;\n#endif\n#endif";
    let main = "\u{feff}include \"b.td\"\r\n/* /* */ */ include \"b.td\"\r\ndef a;";
    assert_eq!(shown(&[("a.td", main), ("b.td", guarded)]), "a@3\nb@3\nd@7\n");
}

#[test]
fn an_error_costs_only_what_it_is_in() {
    check(
        "include \"gone.td\"\ndef a { list<int> l = [1, Gone<2>] # gone; int n = !add(n, 1); }\ndef b : ;\ndef c : Gone { int k = 1; }",
        expect![[r#"
            a@2 l=[1 unknown unknown] n=unknown
            c@4 k=1
            a.td:1:1: cannot find `gone.td`
            a.td:3:9: expected a name
            a.td:2:27: there is no class `Gone`
            a.td:2:38: `gone` is not defined
            a.td:2:57: `n` is not defined
            a.td:4:9: there is no class `Gone`
        "#]],
    );
}

#[test]
fn what_would_never_end_is_refused() {
    for (text, why) in [
        ("include \"a.td\"\ninclude \"a.td\"", "too much is included"),
        ("class A<int n> { int m = A<!add(n, 1)>.m; } def a : A<0>;", "recurses more than"),
        ("def a { string s = !foldl(\"ab\", !range(99), s, i, s # s); }", "steps"),
        ("def a { list<int> l = !range(9999999999999); }", "steps"),
        ("def op; def a { dag d = !foldl((op), !range(999), d, i, (op d)); }", "nest at most"),
        (&format!("def a {{ int n = {}; }}", "[".repeat(9999)), "levels of nesting"),
    ] {
        assert!(shown(&[("a.td", text)]).contains(why), "{text}");
    }
}

#[test]
fn damaged_text_gives_records_or_errors() {
    let mut rng = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let [start, from] = [(); 2].map(|()| rng.usize(..CLASSES.len() - 9));
        let text = [
            &CLASSES[..start],
            &CLASSES[from..from + rng.usize(..9)],
            &CLASSES[start + rng.usize(..9)..],
        ]
        .concat();
        assert_ne!(shown(&[("a.td", &text)]), "", "{text}");
        assert!(Outline::new(&text).declarations.len() <= 12);
    }
}

#[test]
fn an_outline_tells_who_derives_from_whom() {
    let outline = Outline::new(
        r#"include "x.td" def D : Dialect { let name = "d"; } multiclass M { def a : Op<D>; } defm m : M;"#,
    );
    let each = outline.declarations.iter().map(|it| {
        format!(
            "{} {} {:?} {:?} {:?}\n",
            it.is_class, it.name, it.parents, it.mentions, it.name_field
        )
    });
    assert_eq!(outline.includes, ["x.td"]);
    expect![[r#"
        false D ["Dialect"] [] Some("d")
        true M [] [] None
        true M ["Op"] ["D"] None
        false m ["M"] [] None
    "#]]
    .assert_eq(&each.collect::<String>());
}
