//! Expanding what `tfl-dense-to-sparse` has stored gives the weights back.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Dense, FloatKind, Op, Type};
use mlir_analyzer_syntax::parse_module;

fn list(attr: &Attr, name: &str) -> Vec<usize> {
    attr.param(name).unwrap().as_ints().unwrap().into_iter().map(|it| it as usize).collect()
}

/// The bits of each element, read as TFLite's schema describes the format.
fn densify(constant: Op<'_>) -> Vec<u128> {
    let params = constant.attr("s_param").unwrap();
    let levels = params.param("dim_metadata").unwrap().as_array().unwrap();
    let size = |level: &Attr| level.param("dense_size").unwrap().as_int().unwrap() as usize;
    assert_eq!(list(params, "traversal_order"), (0..levels.len()).collect_vec());
    let mut paths = vec![Vec::new()];
    for level in levels {
        let (segments, indices) = (list(level, "segments"), list(level, "indices"));
        let children = |parent: usize| match level.param("format").unwrap().as_case().unwrap() {
            "DENSE" => (0..size(level)).collect_vec(),
            _ => indices[segments[parent]..segments[parent + 1]].to_vec(),
        };
        let longer = |(parent, path): (usize, Vec<usize>)| {
            children(parent).into_iter().map(move |child| [path.as_slice(), &[child]].concat())
        };
        paths = paths.into_iter().enumerate().flat_map(longer).collect();
    }

    let shape = constant.result(0).unwrap().ty().shape().unwrap();
    let data = constant.attr("compressed_data").unwrap().as_dense().unwrap();
    assert_eq!(data.len(), paths.len());
    let mut elements = vec![0; shape.iter().product::<i64>() as usize];
    for (stored, mut path) in paths.into_iter().enumerate() {
        for (level, axis) in (shape.len()..).zip(list(params, "block_map")) {
            path[axis] = path[axis] * size(&levels[level]) + path[level];
        }
        let index = shape.iter().zip(path).fold(0, |index, (&size, at)| index * size as usize + at);
        elements[index] = data.bits(stored);
    }
    elements
}

/// Zeros come in runs or scattered, and are many or few.
fn random_weights(rng: &mut fastrand::Rng, element: Type) -> Dense {
    let outer = (0..if rng.bool() { 1 } else { 3 }).map(|_| rng.i64(1..4)).collect_vec();
    let length = [3, 8, 16, 32][rng.usize(..4)];
    let ty = Type::tensor([outer, vec![length]].concat(), element);
    let (run, share, mut is_zero) = ([1, 4, 16][rng.usize(..3)], rng.f64(), false);
    let values = (0..ty.element_count().unwrap()).map(|index| {
        is_zero = if index % run == 0 { rng.f64() < share } else { is_zero };
        if is_zero { 0.0 } else { f64::from(rng.i8(..) | 1) }
    });
    Dense::from_floats(ty, values)
}

fn layer(weights: &Dense) -> String {
    let (value, ty) = (Attr::from(weights.clone()), weights.ty());
    let (constant, ty) = match ty.element().is_float() {
        true => (format!(r#""tfl.pseudo_const"() {{value = {value}}}"#), ty.to_string()),
        false => {
            let ty = ty.to_string().replace("i8", "!quant.uniform<i8:f32, 0.5>");
            (format!(r#""tfl.pseudo_qconst"() {{qtype = {ty}, value = {value}}}"#), ty)
        }
    };
    let (name, attrs) = match weights.ty().rank() {
        Some(2) => ("fully_connected", r#"keep_num_dims = false, weights_format = "DEFAULT""#),
        _ => ("transpose_conv", r#"padding = "SAME", stride_h = 1 : i32, stride_w = 1 : i32"#),
    };
    let (more, more_types) = if name == "transpose_conv" { ("%x, ", "!t, ") } else { ("", "") };
    format!(
        r#"!t = tensor<*xf32>
        func.func @f(%x: !t, %none: none) -> !t {{
          %w = {constant} : () -> {ty}
          %y = "tfl.{name}"(%x, %w, {more}%none) {{fused_activation_function = "NONE", {attrs}}}
            : (!t, {ty}, {more_types}none) -> !t
          return %y : !t
        }}"#
    )
}

#[test]
fn densifying_gives_the_weights_back() {
    let registry = &**mlir_analyzer::bundled().registry();
    let step = mlir_analyzer::bundled().step("tfl-dense-to-sparse", "").unwrap();
    let mut rng = fastrand::Rng::with_seed(11);
    let (mut in_blocks, mut scattered, mut dense) = (0, 0, 0);
    for _ in 0..300 {
        let element = [Type::f32(), Type::float(FloatKind::F16), Type::int(8)][rng.usize(..3)];
        let weights = random_weights(&mut rng, element);
        let (mut body, errors) = parse_module(&layer(&weights), registry);
        assert_eq!(errors, []);
        assert_eq!(step.run(&mut body, registry, &[]).diagnostics, []);
        assert_eq!(step.verify(&body, registry, &[]), []);

        let bits = (0..weights.len()).map(|index| weights.bits(index)).collect_vec();
        let is_sparse = 10 * bits.iter().filter(|&&it| it == 0).count() >= 3 * bits.len();
        let constant = body.walk().find(|op| op.attr("s_param").is_some());
        assert_eq!(constant.map(densify), is_sparse.then_some(bits));
        match constant.map(|it| it.next().unwrap().is("tfl.densify")) {
            Some(false) => in_blocks += 1,
            Some(true) => scattered += 1,
            None => dense += 1,
        }
    }
    assert!([in_blocks, scattered, dense].iter().all(|&count| count >= 10));
}
