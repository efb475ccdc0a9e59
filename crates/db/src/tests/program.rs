//! Random programs, and random edits to them.

use fastrand::Rng;
use mlir_analyzer_syntax::{TextRange, TextSize};

const TENSOR: &str = "tensor<4x8xf32>";
const VAGUE: &str = "tensor<*xf32>";

/// Ops that use earlier values at random, some with regions. Returns the last value.
fn arithmetic(
    rng: &mut Rng,
    out: &mut String,
    stem: &str,
    mut values: Vec<String>,
    indent: &str,
) -> String {
    for index in 0..rng.usize(3..9) {
        let name = format!("%{stem}{index}");
        let [a, b] = [(); 2].map(|()| values[rng.usize(..values.len())].clone());
        let op = match rng.u32(..7) {
            0 if stem.len() < 6 => {
                *out += &format!("{indent}{name} = scf.execute_region -> {TENSOR} {{\n");
                let last = arithmetic(
                    rng,
                    out,
                    &format!("{stem}_in"),
                    values.clone(),
                    &format!("{indent}  "),
                );
                format!("{indent}  scf.yield {last} : {TENSOR}\n{indent}}}\n")
            }
            1 => format!("{indent}{name} = func.call @leaf({a}) : (!t) -> !t\n"),
            2 => format!("{indent}{name} = toy.mix {a}, {b} {{gain = #gain}} : {TENSOR}\n"),
            3 => {
                format!("{indent}{name} = arith.constant dense<{index}.0> : {TENSOR} loc(#here)\n")
            }
            _ => format!("{indent}{name} = arith.addf {a}, {b} : {TENSOR}\n"),
        };
        *out += &op;
        values.push(name);
    }
    values.pop().unwrap()
}

/// A valid program with a bit of everything that is linked across segments.
pub(super) fn program(rng: &mut Rng) -> String {
    let mut out = format!("!t = {TENSOR}\n#gain = 2.0 : f32\nmodule {{\n");
    for name in ["leaf", "main"] {
        out += &format!("  func.func @{name}(%x: {TENSOR}) -> {TENSOR} {{\n");
        let last = arithmetic(rng, &mut out, "v", vec!["%x".into()], "    ");
        out += &format!("    cf.br ^exit({last} : !t)\n  ^exit(%y: !t):\n");
        let last = arithmetic(rng, &mut out, "w", vec!["%y".into(), "%v0".into()], "    ");
        out += &format!("    return {last} : {TENSOR}\n  }}\n");
    }
    out += &format!(
        r#"  func.func private @flip(%x: {VAGUE}) -> {VAGUE} {{
    %order = "tf.Const"() {{value = dense<[1, 0]> : tensor<2xi32>}} : () -> tensor<2xi32>
    %wide = "tf.Relu"(%x) : ({VAGUE}) -> {VAGUE}
    %tall = "tf.Transpose"(%wide, %order) : ({VAGUE}, tensor<2xi32>) -> {VAGUE}
    return %tall : {VAGUE}
  }}
  func.func @dense(%x: {TENSOR}, %bias: tensor<4xf32>) -> {VAGUE} {{
    %vague = "tf.Identity"(%x) : ({TENSOR}) -> {VAGUE}
    %tall = call @flip(%vague) : ({VAGUE}) -> {VAGUE}
    %product = "tf.MatMul"(%x, %tall) : ({TENSOR}, {VAGUE}) -> {VAGUE}
    %sum = "tf.BiasAdd"(%product, %bias) : ({VAGUE}, tensor<4xf32>) -> {VAGUE}
    return %sum : {VAGUE}
  }}
  func.func @branch(%x: {TENSOR}, %p: tensor<i1>) -> {VAGUE} {{
    %out = tf_executor.graph {{
      %no, %yes, %c0 = tf_executor.Switch %x, %p : {TENSOR}
      %neg, %c1 = tf_executor.island wraps "tf.Neg"(%no) : ({TENSOR}) -> {VAGUE}
      %abs, %c2 = tf_executor.island wraps "tf.Abs"(%yes) : ({TENSOR}) -> {VAGUE}
      %out, %which, %c3 = tf_executor.Merge %neg, %abs : {VAGUE}
      tf_executor.fetch %out : {VAGUE}
    }}
    return %out : {VAGUE}
  }}
}}
#here = loc("model.py":3:1)
"#
    );
    out
}

const SCRAPS: [&str; 18] = [
    "{", "}", "\"", "(", ")", "\n", "%", "%v1", " : ", "f64", "é", "// note", "^bb", "@", "<", "0",
    "\n// -----\n", "\n  func.func private @extra()\n",
];

/// A slip of the fingers, or a change to whole lines.
pub(super) fn edit(rng: &mut Rng, text: &str) -> (TextRange, String) {
    let at = text.floor_char_boundary(rng.usize(..=text.len()));
    let line_around = |at: usize| {
        let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        start..text[at..].find('\n').map_or(text.len(), |length| at + length + 1)
    };
    let (line, other) =
        (line_around(at), line_around(text.floor_char_boundary(rng.usize(..=text.len()))));
    let (range, replacement) = match rng.u32(..6) {
        0 => (at..text.floor_char_boundary(at + rng.usize(1..4)), ""),
        1 => (line, ""),
        2 => (line.start..line.start, &text[other]),
        3 => (line, &text[other]),
        _ => (at..at, rng.choice(SCRAPS).unwrap()),
    };
    (
        TextRange::new(TextSize::new(range.start as u32), TextSize::new(range.end as u32)),
        replacement.into(),
    )
}
