//! Random StableHLO ops, with every choice of axes, compute the same after a pass as before it.

mod common;

use std::fmt::Write;

use fastrand::Rng;

use self::common::{folder, run};

const CASES: usize = 40;

/// A function's argument types, its result type and its ops, the last of which gives `%r`.
struct Case(Vec<String>, String, String);

fn tensor(shape: &[usize], element: &str) -> String {
    format!("tensor<{}{element}>", shape.iter().map(|size| format!("{size}x")).collect::<String>())
}

fn floats(shape: &[usize]) -> String {
    tensor(shape, "f32")
}

fn sizes(rng: &mut Rng, rank: usize) -> Vec<usize> {
    (0..rank).map(|_| rng.usize(1..4)).collect()
}

fn shuffled(rng: &mut Rng, count: usize) -> Vec<usize> {
    let mut axes: Vec<_> = (0..count).collect();
    rng.shuffle(&mut axes);
    axes
}

fn sorted(axes: &[usize]) -> Vec<usize> {
    (0..8).filter(|axis| axes.contains(axis)).collect()
}

fn pick(sizes: &[usize], axes: &[usize]) -> Vec<usize> {
    axes.iter().map(|&axis| sizes[axis]).collect()
}

fn array(values: &[usize]) -> String {
    format!("array<i64: {}>", format!("{values:?}").trim_matches(['[', ']']))
}

/// Checks that `pass` keeps what each case computes. Gives the output.
fn validate(pass: &str, case: fn(&mut Rng) -> Case) -> String {
    let (mut rng, mut text) = (Rng::with_seed(11), String::new());
    for index in 0..CASES {
        let Case(arguments, result, ops) = case(&mut rng);
        let arguments: Vec<_> =
            (0..).zip(arguments).map(|(at, ty)| format!("%a{at}: {ty}")).collect();
        let arguments = arguments.join(", ");
        writeln!(
            text,
            "func.func @f{index}({arguments}) -> {result} {{\n{ops}\nreturn %r : {result}\n}}"
        )
        .unwrap();
    }
    let done = run(folder(&[("a.mlir", &text)]), &format!("opt a.mlir --{pass} --validate"));
    let same = done.err.lines().filter(|line| line.starts_with("same ")).count();
    assert_eq!((done.status, same), (0, CASES), "{}", done.err);
    done.out
}

fn is_legalized(case: fn(&mut Rng) -> Case) -> bool {
    !validate("tfl-legalize-hlo", case).contains("stablehlo.")
}

fn product(rng: &mut Rng) -> Case {
    let (batch, shared) = (rng.usize(..2), rng.usize(2..4));
    let shared_sizes = sizes(rng, shared);
    let [(left, left_axes), (right, right_axes)] = [(); 2].map(|()| {
        let rank = shared + rng.usize(..3);
        let (mut shape, axes) = (sizes(rng, rank), shuffled(rng, rank));
        axes.iter().zip(&shared_sizes).for_each(|(&axis, &size)| shape[axis] = size);
        (shape, axes)
    });
    let kept =
        [pick(&left, &sorted(&left_axes[shared..])), pick(&right, &sorted(&right_axes[shared..]))];
    let result = floats(&[&shared_sizes[..batch], &kept.concat()].concat());
    let [left, right] = [floats(&left), floats(&right)];
    let ops = format!(
        "%r = stablehlo.dot_general %a0, %a1, batching_dims = {:?} x {:?}, contracting_dims = {:?} x {:?} \
         : ({left}, {right}) -> {result}",
        &left_axes[..batch],
        &right_axes[..batch],
        &left_axes[batch..shared],
        &right_axes[batch..shared],
    );
    Case(vec![left, right], result, ops)
}

/// Two broadcasts in a row.
fn broadcasts(rng: &mut Rng) -> Case {
    let rank = rng.usize(1..5);
    let (mut shape, mut ops) = (sizes(rng, rank), String::new());
    let result = floats(&shape);
    for (output, input) in [("r", "b"), ("b", "a0")] {
        let axes = &shuffled(rng, shape.len())[rng.usize(..=shape.len().min(1))..];
        let source: Vec<_> =
            axes.iter().map(|&it| if rng.u8(..4) == 0 { 1 } else { shape[it] }).collect();
        let types = format!("({}) -> {}", floats(&source), floats(&shape));
        ops = format!(
            "%{output} = stablehlo.broadcast_in_dim %{input}, dims = {axes:?} : {types}\n{ops}"
        );
        shape = source;
    }
    Case(vec![floats(&shape)], result, ops)
}

/// Its indices are often out of range.
fn gather(rng: &mut Rng) -> Case {
    let (shape, axes) = (sizes(rng, 4), shuffled(rng, 4));
    let (batching, rest) = axes.split_at(rng.usize(..2));
    let indexed = &rest[..rng.usize(1..3)];
    let mut box_sizes = shape.clone();
    batching.iter().for_each(|&axis| box_sizes[axis] = 1);
    indexed.iter().for_each(|&axis| box_sizes[axis] = rng.usize(1..=shape[axis]));
    let collapsed: Vec<_> =
        sorted(indexed).into_iter().filter(|&it| box_sizes[it] == 1 && rng.bool()).collect();
    let kept: Vec<_> = sorted(rest).into_iter().filter(|axis| !collapsed.contains(axis)).collect();

    let (mut batch, paired, vector) = (sizes(rng, 2), rng.usize(..2), rng.usize(..3));
    batching.iter().for_each(|&axis| batch[paired] = shape[axis]);
    let paired = vec![paired + usize::from(paired >= vector); batching.len()];
    let offsets = sorted(&shuffled(rng, 2 + kept.len())[2..]);
    let (mut indices, mut result) = (batch.clone(), batch);
    indices.insert(vector, indexed.len());
    offsets.iter().zip(&kept).for_each(|(&at, &axis)| result.insert(at, box_sizes[axis]));
    let [input, indices, result] = [floats(&shape), tensor(&indices, "i32"), floats(&result)];
    let ops = format!(
        "%r = \"stablehlo.gather\"(%a0, %a1) <{{dimension_numbers = #stablehlo.gather<offset_dims = {offsets:?}, \
         collapsed_slice_dims = {collapsed:?}, operand_batching_dims = {batching:?}, \
         start_indices_batching_dims = {paired:?}, start_index_map = {indexed:?}, index_vector_dim = {vector}>, \
         slice_sizes = {}}}> : ({input}, {indices}) -> {result}",
        array(&box_sizes),
    );
    Case(vec![input, indices], result, ops)
}

fn max_pool(rng: &mut Rng) -> Case {
    let [(height, window, stride, low, high), (width, across, step, left, right)] =
        [(); 2].map(|()| {
            (rng.usize(3..6), rng.usize(1..4), rng.usize(1..3), rng.usize(..2), rng.usize(..2))
        });
    let rows = (height + low + high - window) / stride + 1;
    let columns = (width + left + right - across) / step + 1;
    let (input, result) = (floats(&[1, height, width, 2]), floats(&[1, rows, columns, 2]));
    let ops = format!(
        "%least = stablehlo.constant dense<0xFF800000> : tensor<f32>
         %r = \"stablehlo.reduce_window\"(%a0, %least) <{{window_dimensions = {}, window_strides = {},
           padding = dense<[[0, 0], [{low}, {high}], [{left}, {right}], [0, 0]]> : tensor<4x2xi64>}}> ({{
         ^bb0(%x: tensor<f32>, %y: tensor<f32>):
           %z = stablehlo.maximum %x, %y : tensor<f32>
           stablehlo.return %z : tensor<f32>
         }}) : ({input}, tensor<f32>) -> {result}",
        array(&[1, window, across, 1]),
        array(&[1, stride, step, 1]),
    );
    Case(vec![input], result, ops)
}

fn transposed_convolution(rng: &mut Rng) -> Case {
    let (size, window, stride) = (rng.usize(2..5), rng.usize(1..5), rng.usize(2..4));
    let (low, high) = (rng.usize(window / 2..window.max(window / 2 + 1)), rng.usize(1..=window));
    let output = (size - 1) * stride + 2 + low + high - window;
    let [input, kernel, result] =
        [[1, size, 1, 2], [3, window, 1, 2], [1, output, 1, 3]].map(|it| floats(&it));
    let ops = format!(
        "%r = stablehlo.convolution(%a0, %a1) dim_numbers = [b, 0, 1, f]x[o, 0, 1, i]->[b, 0, 1, f],
           window = {{pad = [[{low}, {high}], [0, 0]], lhs_dilate = [{stride}, 1]}}
           {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} : ({input}, {kernel}) -> {result}"
    );
    Case(vec![input, kernel], result, ops)
}

fn integer_op(rng: &mut Rng) -> Case {
    let ops = [
        ("remainder", "i32"),
        ("shift_right_arithmetic", "i32"),
        ("shift_right_logical", "i32"),
        ("shift_right_logical", "ui8"),
    ];
    let (op, element) = ops[rng.usize(..ops.len())];
    let ty = tensor(&[6], element);
    let range = if element == "ui8" { 0..8 } else { -40..40 };
    let counts: Vec<_> =
        (0..6).map(|_| rng.i32(range.clone()) | i32::from(op == "remainder")).collect();
    let ops = format!(
        "%n = stablehlo.constant dense<{counts:?}> : {ty}\n%r = stablehlo.{op} %a0, %n : {ty}"
    );
    Case(vec![ty.clone()], ty, ops)
}

#[test]
fn products_are_legalized() {
    assert!(is_legalized(product));
}

#[test]
fn gathers_are_legalized() {
    assert!(is_legalized(gather));
}

#[test]
fn max_pools_are_legalized() {
    assert!(is_legalized(max_pool));
}

#[test]
fn remainders_and_shifts_are_legalized() {
    assert!(is_legalized(integer_op));
}

#[test]
fn a_reversal_becomes_one_for_each_run_of_axes() {
    let output = validate("tfl-legalize-hlo", |rng| {
        let (ty, axes) = (floats(&[2, 3, 2]), ["", "0, 2", "1, 2"][rng.usize(..3)]);
        Case(
            vec![ty.clone()],
            ty.clone(),
            format!("%r = stablehlo.reverse %a0, dims = [{axes}] : {ty}"),
        )
    });
    let apart = ["stablehlo.", "tensor<0xi32>", "dense<[0, 2]>"].map(|it| output.contains(it));
    assert_eq!((apart, output.contains("tfl.reverse_v2")), ([false; 3], true));
}

#[test]
fn no_op_is_made_that_no_kernel_runs() {
    let text = "func.func @f(%a: tensor<6xi8>) -> tensor<6xi8> {
      %r = stablehlo.shift_right_logical %a, %a : tensor<6xi8>
      return %r : tensor<6xi8>
    }";
    let done = run(folder(&[("a.mlir", text)]), "opt a.mlir --tfl-legalize-hlo");
    assert!(done.status == 1 && done.err.contains("no kernel runs this"), "{}", done.err);
}

#[test]
fn some_dilated_convolutions_are_transposed_ones() {
    let output = validate("tfl-legalize-hlo", transposed_convolution);
    assert!(
        ["\"SAME\"", "\"VALID\"", "stablehlo.convolution"].iter().all(|it| output.contains(it))
    );
}

#[test]
fn broadcasts_are_legalized_and_merged() {
    assert!(is_legalized(broadcasts));
    let output = validate("stablehlo-aggressive-simplification", broadcasts);
    assert!(output.matches("broadcast_in_dim").count() <= CASES);
}
