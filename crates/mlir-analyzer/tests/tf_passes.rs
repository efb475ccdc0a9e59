//! TensorFlow's passes on generated programs, which are run before and after, and on files.

use std::io::Write;

use mlir_analyzer::bundled;
use mlir_analyzer_db::{Document, Options};
use mlir_analyzer_driver::Optimization;
use mlir_analyzer_driver::Optimized;
use mlir_analyzer_driver::optimize;
use mlir_analyzer_interpreter::Verdict;

fn run(text: &str, pipeline: &str) -> Optimized {
    let document =
        Document::new(text, mlir_analyzer::bundled().registry().clone(), Options::default());
    let steps = &bundled().parse_pipeline(pipeline).unwrap();
    optimize(&document, Optimization { steps, validates: true, ..Optimization::default() })
}

/// Asserts that `pipeline` leaves no `gone` in `text`, whose first function computes what it did.
#[track_caller]
fn assert_rewrites(text: &str, pipeline: &str, gone: &str) {
    let result = run(text, pipeline);
    assert!(result.diagnostics.is_empty() && !result.text.contains(gone), "{text}\n{result:#?}");
    let verdicts = result.verdicts;
    assert!(matches!(verdicts[0].verdict, Verdict::Same { .. }), "{text}\n{}", verdicts[0]);
}

fn tensor(sizes: impl IntoIterator<Item = impl ToString>) -> String {
    format!("tensor<{}f32>", sizes.into_iter().map(|it| it.to_string() + "x").collect::<String>())
}

#[test]
fn random_einsums_keep_their_values() {
    let mut rng = fastrand::Rng::with_seed(11);
    for _ in 0..60 {
        // Each label is in two or three of the terms. The first is in the result.
        let mut terms = [const { Vec::new() }; 3];
        for (index, label) in ('a'..='e').take(rng.usize(2..6)).enumerate() {
            let (absent, size) = (rng.usize(..if index == 0 { 2 } else { 4 }), rng.u32(1..4));
            let terms = terms.iter_mut().enumerate().filter(|(term, _)| *term != absent);
            terms.for_each(|(_, term)| term.push((label, size, rng.bool())));
        }
        terms.iter_mut().for_each(|term| rng.shuffle(term));
        let [a, b, c] = terms.each_ref().map(|it| it.iter().map(|it| it.0).collect::<String>());
        let [x, y, _] = terms.each_ref().map(|term| tensor(term.iter().map(|it| it.1)));
        let hide = |&(_, size, is_hidden): &(char, u32, bool)| match is_hidden {
            true => "?".to_owned(),
            false => size.to_string(),
        };
        let [p, q, r] = terms.each_ref().map(|term| tensor(term.iter().map(hide)));
        let text = format!(
            r#"func.func @f(%x: {x}, %y: {y}) -> {r} {{
              %p = "tf.Identity"(%x) : ({x}) -> {p}
              %q = "tf.Identity"(%y) : ({y}) -> {q}
              %r = "tf.Einsum"(%p, %q) {{equation = "{a},{b}->{c}"}} : ({p}, {q}) -> {r}
              return %r : {r}
            }}"#
        );
        assert_rewrites(&text, "tf-einsum", "tf.Einsum");
    }
}

#[test]
fn folding_blocks_keeps_a_convolution_and_its_gradient() {
    let mut rng = fastrand::Rng::with_seed(5);
    for _ in 0..12 {
        let (stride, channels) = (rng.usize(2..4), rng.usize(1..3));
        let [rows, columns, high, wide] = [(); 4].map(|()| rng.usize(1..4));
        let x = tensor([1, rows * stride, columns * stride, channels]);
        let (w, y) = (tensor([high + 1, wide * 2, channels, 2]), tensor([1, rows, columns, 2]));
        let attrs = format!(r#"{{strides = [1, {stride}, {stride}, 1], padding = "SAME"}}"#);
        let text = format!(
            r#"func.func @f(%x: {x}, %w: {w}) -> ({y}, {w}) {{
              %r:2 = "tf_device.cluster_func"(%x, %w) {{func = @g}} : ({x}, {w}) -> ({y}, {w})
              return %r#0, %r#1 : {y}, {w}
            }}
            func.func private @g(%x: {x}, %w: {w}) -> ({y}, {w}) {{
              %s = "tf.Shape"(%w) : ({w}) -> tensor<4xi32>
              %y = "tf.Conv2D"(%x, %w) {attrs} : ({x}, {w}) -> {y}
              %d = "tf.Conv2DBackpropFilter"(%x, %s, %y) {attrs} : ({x}, tensor<4xi32>, {y}) -> {w}
              return %y, %d : {y}, {w}
            }}"#
        );
        assert_rewrites(&text, "tf-tpu-space-to-depth-pass", "SAME");
    }
}

#[test]
fn a_cycle_through_a_cluster_is_a_chain_of_labels() {
    let mark = r#"{_replication_info = "c", _xla_compile_device_type = "TPU"}"#;
    let text = format!(
        r#"func.func @f() {{
          "tf.TPUReplicateMetadata"() {{_replication_info = "c", num_replicas = 1}} : () -> ()
          "tf.First"() {mark} : () -> ()
          %0 = "tf.Second"() : () -> tensor<f32>
          %1 = "tf.Neg"(%0) : (tensor<f32>) -> tensor<f32>
          %2 = "tf.Exp"(%1) {mark} : (tensor<f32>) -> tensor<f32>
          return
        }}"#
    );
    let result = run(&text, "tf-tpu-cluster-formation");
    let [warning] = &result.diagnostics[..] else { panic!("{result:#?}") };
    assert_eq!(
        warning.labels.iter().map(|(_, text)| text).collect::<Vec<_>>(),
        [
            "1. `tf.Second` must follow the effects of this, which is in the cluster",
            "2. this is outside it, and uses the result of `tf.Second`",
            "3. this is in the cluster, and uses the result of `tf.Neg`",
        ]
    );
}

/// A `.npz` file of vectors of `f32`.
fn archive(arrays: &[(&str, &[f32])]) -> tempfile::NamedTempFile {
    let mut writer = zip::ZipWriter::new(tempfile::NamedTempFile::new().unwrap());
    for (name, values) in arrays {
        let header =
            format!("{{'descr': '<f4', 'fortran_order': False, 'shape': ({},)}}\n", values.len());
        let data: Vec<_> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
        let parts = [&b"\x93NUMPY\x01\x00"[..], &[header.len() as u8, 0], header.as_bytes(), &data];
        writer.start_file(format!("{name}.npy"), zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(&parts.concat()).unwrap();
    }
    writer.finish().unwrap()
}

#[test]
fn variables_take_their_values_from_a_file() {
    let text = r#"!var = tensor<!tf_type.resource<tensor<2xf32>>>
        func.func @f(%given: !var) -> (tensor<2xf32>, tensor<2xf32>) {
          %named = "tf.VarHandleOp"() {shared_name = "dense/bias"} : () -> !var
          %0 = "tf.ReadVariableOp"(%given) : (!var) -> tensor<2xf32>
          %1 = "tf.ReadVariableOp"(%named) : (!var) -> tensor<2xf32>
          return %0, %1 : tensor<2xf32>, tensor<2xf32>
        }"#;
    let outcome = |file: tempfile::NamedTempFile, more: &str| {
        let path = file.path().display();
        let result = run(text, &format!("tf-saved-model-freeze-variables{{file='{path}' {more}}}"));
        result
            .diagnostics
            .iter()
            .find(|it| it.is_error())
            .map_or(result.text, |error| error.message.clone())
    };
    let bias = ("dense/bias:0", &[3.0, 4.0][..]);
    let both = outcome(archive(&[("arg0", &[1.0, 2.0]), bias]), "");
    assert!(both.contains("@f()") && both.contains("[1.000000e+00, 2.000000e+00]"), "{both}");
    let mixed = outcome(archive(&[bias]), "seed=0");
    assert!(mixed.contains("invented_weights = [\"arg0\"]"), "{mixed}");
    assert!(mixed.contains("@f()") && mixed.contains("[3.000000e+00, 4.000000e+00]"), "{mixed}");

    assert_eq!(
        outcome(archive(&[bias]), ""),
        "cannot freeze `arg0`: the file has no array of that name"
    );
    assert_eq!(
        outcome(archive(&[("arg0", &[1.0]), bias]), ""),
        "cannot freeze `arg0`: it is a tensor<2xf32>, but the file has a tensor<1xf32>"
    );
    assert!(outcome(tempfile::NamedTempFile::new().unwrap(), "").contains("is no `.npz` file"));
}
