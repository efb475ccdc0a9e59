//! The algebra on known answers, and against brute force on random sizes.

use fastrand::Rng;

use crate::*;

fn symbol(index: u32) -> Dim {
    Dim::UNKNOWN.with_identity(Some(Axis { value: "x".into(), index }))
}

/// Sizes split by `x`, where `n` is a symbol; `*` is unranked.
fn shape(text: &str) -> Shape {
    let dim = |size: &str| if size == "n" { symbol(0) } else { size.parse().ok().into() };
    if text == "*" { Shape::UNRANKED } else { text.split_terminator('x').map(dim).collect() }
}

fn dims(text: &str) -> Vec<Dim> {
    shape(text).dims().unwrap().to_vec()
}

#[track_caller]
fn check(result: Result<Shape>, expected: &str) {
    assert_eq!(result.map_or_else(|error| error.message, |shape| format!("{shape:?}")), expected);
}

#[test]
fn reshape_resolves_the_rest_through_symbols() {
    check(reshape(&shape("nx4x6"), &dims("-1x12")), "[(2 * dim(%x, 0)), 12]");
    check(reshape(&shape("nx4x6"), &dims("nx-1")), "[(dim(%x, 0)), 24]");
    check(reshape(&shape("nx4x6"), &dims("?x-1")), "[?, ?]");
    check(reshape(&shape("4x6"), &dims("?x8")), "[3, 8]");
    check(
        reshape(&shape("4x6"), &dims("-1x5")),
        "the 24 elements of [4, 6] do not fit the shape [-1, 5]",
    );
}

#[test]
fn a_clash_keeps_the_sources_of_both_sizes() {
    let from =
        |operand, size| Dim::new(size).with_source(Some(Source::Operand { operand, axis: 0 }));
    let (lhs, rhs) = ([Dim::ONE, from(0, 3)].into(), [from(1, 4), Dim::ONE].into());
    assert_eq!(matmul(&lhs, &rhs, false, false).unwrap_err().sizes, [from(0, 3), from(1, 4)]);
}

#[test]
fn products() {
    check(matmul(&shape("5x1x3x2"), &shape("7x3x4"), true, false), "[5, 7, 2, 4]");
    check(einsum("...ab,bc->c...a", &[shape("9x2x?"), shape("3x4")]), "[4, 9, 2]");
    check(einsum("ab,bc", &[shape("*"), shape("3x4")]), "[?, 4]");
    check(einsum("ab,b->a", &[shape("2x3"), shape("4")]), "the sizes of `b` differ: 3 and 4");
    let numbers = DotDims {
        lhs_batch: vec![1],
        rhs_batch: vec![0],
        lhs_contracting: vec![2],
        rhs_contracting: vec![1],
    };
    check(dot_general(&shape("2x?x3"), &shape("8x3x5"), &numbers), "[8, 2, 5]");
}

#[test]
fn convolution_keeps_the_batch_and_checks_features() {
    let window = Window { stride: 2, padding: Padding::Same, ..Window::default() };
    let conv =
        Convolution::new(ConvDims::channels_last(2), ConvDims::spatial_first(2), vec![window; 2]);
    check(conv.apply(&shape("nx7x8x3"), &shape("3x3x3x16")), "[(dim(%x, 0)), 4, 4, 16]");
    check(
        conv.apply(&shape("1x7x8x4"), &shape("3x3x3x16")),
        "the number of input features, 4, is not a multiple of 3",
    );
}

#[test]
fn gathers() {
    let numbers = GatherDims {
        window: vec![0, 2],
        collapsed: vec![0],
        index_map: vec![1, 0],
        index_vector_dim: 1,
        ..GatherDims::default()
    };
    check(gather(&shape("3x4x5"), &shape("7x2"), &dims("1x2x5"), &numbers), "[2, 7, 5]");
    check(
        scatter(&shape("3x4x5"), &shape("7x2"), &shape("2x7x6"), &numbers),
        "a slice of 6 does not fit the size 5",
    );
    check(take(&shape("?x4x5"), &shape("2x7"), -1, 1), "[2, 4, 7]");
    check(gather_nd(&shape("3x4x5"), &shape("7x2")), "[7, 5]");
}

#[test]
fn subscripts() {
    let all = dims("1x1x1x1");
    let subscript =
        StridedSlice::from_masks(&dims("0x0x1x-1"), &all, &all, [0, 4, 2, 1, 8]).unwrap();
    check(subscript.apply(&shape("nx3x4x5")), "[1, (dim(%x, 0)), 3, 3]");
    let reversed = Stride::Range { begin: Some(Dim::new(-2)), end: None, step: Dim::new(-2) };
    assert_eq!(reversed.positions(6), Some((4, -2, 3)));
}

#[test]
fn windows_agree_with_counting() {
    let mut rng = Rng::with_seed(1);
    for _ in 0..2000 {
        let [stride, dilation, input_dilation, size, input] =
            [4, 3, 3, 4, 9].map(|n| rng.i64(1..=n));
        let (low, high) = (rng.i64(-2..3), rng.i64(-2..3));
        let window =
            Window { stride, dilation, input_dilation, padding: Padding::Explicit(low, high) };
        let length = (input - 1) * input_dilation + 1 + low + high;
        let count = (0..99).filter(|at| at * stride + (size - 1) * dilation < length).count();
        assert_eq!(window.output(input.into(), size.into()).unwrap().size(), Some(count as i64));
    }
}

/// Hiding sizes may make an answer vaguer, but never wrong, and never an error.
#[test]
fn knowing_less_is_never_wrong() {
    let rules: [fn(&Shape, &Shape) -> Result<Shape>; 7] = [
        broadcast,
        broadcast_to,
        gather_nd,
        |a, b| matmul(a, b, false, true),
        |a, b| concat(&[a.clone(), b.clone()], -1),
        |a, b| reshape(a, &[b.dim(0), Dim::new(-1)]),
        |a, b| tile(a, &[b.dim(0), b.dim(1)]),
    ];
    let mut rng = Rng::with_seed(2);
    for _ in 0..20_000 {
        let exact: [Shape; 2] =
            [(); 2].map(|()| (0..rng.usize(..4)).map(|_| rng.i64(1..5).into()).collect());
        // Symbol `n` stands for the size `n`.
        let [a, b] = exact.each_ref().map(|shape| {
            shape.map(|_, dim| match rng.u8(..5) {
                0 => Dim::UNKNOWN,
                1 => Dim::bounded(dim.written() + rng.i64(0..3)),
                2 => symbol(dim.written() as u32),
                _ => dim,
            })
        });
        let rule = rules[rng.usize(..rules.len())];
        let Ok(truth) = rule(&exact[0], &exact[1]) else { continue };
        let evaluated = rule(&a, &b).unwrap().map(|_, dim| match dim.symbol() {
            Some(s) => {
                s.factors().iter().fold(s.scale().into(), |n: Dim, f| n * i64::from(f.index))
            }
            None => dim,
        });
        assert!(evaluated.may_equal(&truth), "{a:?} {b:?}: {evaluated:?} is not {truth:?}");
    }
}

#[test]
fn overflow_is_unknown() {
    let huge = Dim::new(i64::MAX);
    assert!([huge + 1, huge * 2, Dim::new(-2) - huge].iter().all(|dim| dim.is_unknown()));
    let window = Window { dilation: i64::MAX, ..Window::default() };
    assert!(window.output(huge, huge).unwrap().is_unknown());
}
