use itertools::Itertools;
use mlir_analyzer_interpreter as interpreter;

use crate::parse;

/// Folds `name`. An operand is a constant, or a type if it is not known.
fn fold(name: &str, operands: &[&str], result: &str, most_bytes: usize) -> Option<String> {
    let ty = |operand: &&str| operand.rsplit(" : ").next().unwrap().to_owned();
    let define = |(at, operand): (usize, &&str)| match operand.contains(" : ") {
        true => {
            format!("%{at} = \"test.source\"() {{value = {operand}}} : () -> {}\n", ty(operand))
        }
        false => format!("%{at} = \"test.source\"() : () -> {operand}\n"),
    };
    let (sources, types) =
        (operands.iter().enumerate().map(define).join(""), operands.iter().map(ty).join(", "));
    let uses = (0..operands.len()).map(|at| format!("%{at}")).join(", ");
    let body = parse(&format!("{sources}%r = \"{name}\"({uses}) : ({types}) -> {result}"));
    let op = body.walk().last().unwrap();
    let constants = op.operands().map(|it| it.producer().unwrap().attr("value")).collect_vec();
    Some(
        interpreter::fold(op, &constants, mlir_analyzer::bundled().registry(), most_bytes)?
            .iter()
            .join(", "),
    )
}

const HUGE: &str = "tensor<1000000x1000000xf32>";

#[test]
fn a_result_has_the_shape_that_was_computed() {
    let sum = fold(
        "tf.AddV2",
        &["dense<[[1], [2]]> : tensor<2x1xi8>", "dense<[126, 0]> : tensor<2xi8>"],
        "tensor<*xi8>",
        4,
    );
    assert_eq!(sum.unwrap(), "dense<[[127, 1], [-128, 2]]> : tensor<2x2xi8>");
}

#[test]
fn scalars_give_scalars() {
    assert_eq!(fold("arith.divui", &["-2 : i8", "2 : i8"], "i8", 0).unwrap(), "127 : i8");
    assert_eq!(
        fold("arith.addf", &["256.0 : bf16", "1.0 : bf16"], "bf16", 0).unwrap(),
        "2.560000e+02 : bf16"
    );
}

#[test]
fn a_splat_counts_as_one_element() {
    let twos = format!("dense<2.0> : {HUGE}");
    assert_eq!(
        fold("tf.Mul", &[&twos, &twos], HUGE, 4).unwrap(),
        format!("dense<4.000000e+00> : {HUGE}")
    );
    assert_eq!(
        fold("tf.MatMul", &[&twos, &twos], HUGE, 4).unwrap(),
        format!("dense<4.000000e+06> : {HUGE}")
    );
    let total = fold("tf.Max", &[&twos, "dense<[0, 1]> : tensor<2xi32>"], "tensor<f32>", 4);
    assert_eq!(total.unwrap(), "dense<2.000000e+00> : tensor<f32>");
}

#[test]
fn a_result_that_is_too_large_is_not_made() {
    let tile = |times: u64, most_bytes| {
        let multiples = format!("dense<{times}> : tensor<1xi64>");
        fold("tf.Tile", &["dense<[1, 2]> : tensor<2xi32>", &multiples], "tensor<?xi32>", most_bytes)
    };
    assert!(tile(2, 16).is_some());
    assert_eq!(
        [tile(2, 15), tile(1 << 40, 1 << 20), tile(1 << 62, usize::MAX)],
        [None, None, None]
    );
}

#[test]
fn a_shape_needs_only_the_type() {
    assert_eq!(
        fold("tf.Shape", &["tensor<2x3xf32>"], "tensor<2xi32>", 8).unwrap(),
        "dense<[2, 3]> : tensor<2xi32>"
    );
    assert_eq!(fold("tf.Shape", &["tensor<2x?xf32>"], "tensor<2xi32>", 8), None);
    assert_eq!(fold("tf.Neg", &["tensor<2xf32>"], "tensor<2xf32>", 8), None);
}

#[test]
fn traps_and_random_numbers_stay() {
    let list = "dense<[2, 0]> : tensor<2xi32>";
    assert_eq!(fold("tf.Div", &[list, list], "tensor<2xi32>", 99), None);
    assert_eq!(fold("tf.Gather", &[list, list], "tensor<2xi32>", 99), None);
    assert_eq!(
        fold("tf.StatelessRandomUniform", &["dense<2> : tensor<1xi32>", list], "tensor<2xf32>", 99),
        None
    );
}
