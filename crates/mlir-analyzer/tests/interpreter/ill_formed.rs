//! Every op, on operands and attributes that no verifier has seen. It may trap, but not panic.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use itertools::Itertools;
use mlir_analyzer_interpreter::{self as interpreter, Fault, Limits, RunOptions};
use mlir_analyzer_ir::Attr;
use mlir_analyzer_schema::{Arity, OpDef, Presence};

use crate::parse;

const CASES_OF_EACH_OP: u64 = 20;
const LIMITS: Limits = Limits { steps: 2_000, iterations: 100, bytes: 1 << 20 };
const NUMBERS: &[i64] = &[0, 0, 1, 1, 1, 1, 2, 2, 2, 3, 4, -1, -1, -2, 1 << 31, i64::MAX, i64::MIN];
const WORDS: &str = r#"true; false; 0.5 : f32; "SAME"; "VALID"; "EXPLICIT"; "NHWC"; "NCHW"; "NONE";
    "DEFAULT"; "REFLECT"; "SCALED"; "aa,ab->b"; "...a,a"; "a->aa"; ["BiasAdd"]; [1.0 : f32];
    #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>;
    #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>;
    #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>; #stablehlo<fft_type IRFFT>; #stablehlo<transpose ADJOINT>"#;

fn number(rng: &mut Rng) -> i64 {
    rng.choice(NUMBERS).copied().unwrap()
}

/// Values to try for attributes, each with its text.
fn attributes(rng: &mut Rng) -> Vec<(String, Attr)> {
    let mut texts = WORDS.split(';').map(|it| it.trim().to_owned()).collect_vec();
    for _ in 0..100 {
        // Half of the lists are fit to be strides.
        let (length, is_tame) = (rng.usize(1..6), rng.bool());
        let list =
            (0..length).map(|_| if is_tame { rng.i64(1..3) } else { number(rng) }).join(", ");
        texts.extend([format!("[{list}]"), format!("array<i64: {list}>")]);
        texts.push(format!("dense<[{list}]> : tensor<{length}xi64>"));
        texts.extend([number(rng).to_string(), format!("{} : i32", number(rng) as i32)]);
    }
    let with_value = |text: String| {
        let body = parse(&format!("\"test.op\"() {{a = {text}}} : () -> ()"));
        let value = body.walk().find_map(|op| op.attr("a").cloned()).unwrap();
        (text, value)
    };
    texts.into_iter().map(with_value).collect()
}

/// The value and the type of a constant. Most have the shape `common`, or are short lists.
fn operand(rng: &mut Rng, common: &[i64]) -> (String, String) {
    let (element, shape) = match rng.u8(..8) {
        0..3 => ("f32", common.to_vec()),
        3 => (["f32", "i64", "i1"][rng.usize(..3)], shape(rng)),
        4 => ("i64", Vec::new()),
        5 => ("i64", vec![rng.i64(0..5), 2]),
        _ => ("i64", vec![if rng.bool() { common.len() as i64 } else { rng.i64(0..4) }]),
    };
    let ty = format!("tensor<{}{element}>", shape.iter().map(|size| format!("{size}x")).join(""));
    (elements(rng, element, &shape), ty)
}

fn shape(rng: &mut Rng) -> Vec<i64> {
    (0..rng.usize(..6)).map(|_| [0, 1, 1, 2, 2, 2, 2, 3, 1 << 31][rng.usize(..9)]).collect()
}

fn elements(rng: &mut Rng, element: &str, shape: &[i64]) -> String {
    match (shape, element) {
        ([size, rest @ ..], _) if shape.iter().all(|size| (1..9).contains(size)) => {
            format!("[{}]", (0..*size).map(|_| elements(rng, element, rest)).join(", "))
        }
        (_, "i64") => number(rng).to_string(),
        (_, "i1") => rng.bool().to_string(),
        _ => format!("{}.5", rng.i32(-3..4)),
    }
}

fn case(rng: &mut Rng, def: &OpDef, attributes: &[Vec<&str>]) -> String {
    let count =
        |arity: &Arity, rng: &mut Rng| if *arity == Arity::One { 1 } else { rng.usize(..3) };
    let common = shape(rng);
    let operands: usize = def.operands.iter().map(|it| count(&it.arity, rng)).sum();
    let operands = (0..operands).map(|_| operand(rng, &common)).collect_vec();
    let define = |(at, (value, ty)): (usize, &(String, String))| {
        format!("%{at} = arith.constant dense<{value}> : {ty}\n")
    };
    let attrs = def.attrs.iter().zip(attributes).filter_map(|(attr, values)| {
        let value =
            rng.choice(values).filter(|_| attr.presence == Presence::Required || rng.bool());
        Some(format!("{} = {}", attr.name, value?))
    });
    let attrs = attrs.collect_vec().join(", ");
    let result = if rng.bool() { "tensor<*xf32>".into() } else { operand(rng, &common).1 };
    format!(
        "func.func @main() {{\n{}\"{}\"({}) {{{attrs}}} : ({}) -> ({})\nreturn\n}}",
        operands.iter().enumerate().map(define).join(""),
        def.name,
        (0..operands.len()).map(|at| format!("%{at}")).join(", "),
        operands.iter().map(|(_, ty)| ty).join(", "),
        vec![result; def.results.len()].join(", "),
    )
}

/// `None` if it panics.
fn run(text: &str) -> Option<Result<(), Fault>> {
    let (body, _) =
        mlir_analyzer_syntax::parse_module(text, &**mlir_analyzer::bundled().registry());
    let options = RunOptions { limits: LIMITS, ..RunOptions::default() };
    let run = || {
        interpreter::run(&body, mlir_analyzer::bundled().registry(), &options)
            .unwrap()
            .remove(0)
            .results
    };
    catch_unwind(AssertUnwindSafe(run)).ok().map(|results| results.map(drop))
}

#[test]
fn no_op_panics() {
    let (registry, rng) = (mlir_analyzer::bundled().registry(), &mut Rng::with_seed(1));
    let (pool, lacking) = (attributes(rng), Fault::unsupported("this op").message);
    let (mut panics, mut successes) = (Vec::new(), 0);
    for dialect in ["tf", "tfl", "stablehlo", "chlo", "arith", "tensor", "shape", "quantfork"] {
        for name in registry.op_names(dialect).sorted() {
            let def = registry.info(format!("{dialect}.{name}").as_str().into()).unwrap().def();
            let fitting = def.attrs.iter().map(|attr| {
                let fits = pool.iter().filter(|it| attr.constraint.check(&it.1) != Some(false));
                fits.map(|it| it.0.as_str()).collect()
            });
            let fitting = fitting.collect_vec();
            for _ in 0..CASES_OF_EACH_OP {
                let text = case(rng, def, &fitting);
                match run(&text) {
                    None => panics.push(text),
                    Some(Ok(())) => successes += 1,
                    Some(Err(fault)) if fault.message == lacking => break,
                    Some(Err(_)) => {}
                }
            }
        }
    }
    assert!(panics.is_empty(), "{}", panics.join("\n\n"));
    assert!(successes > 500, "only {successes} cases get through their kernels");
}
