//! Patterns: in the library, on the command line, and as a project's rules.
#![cfg(unix)]

mod common;

use common::{folder, run, shell};
use mlir_analyzer::{Error, File, Pattern};

const TEXT: &str = r#"func.func @f(%x: tensor<?x4xf32>, %p: tensor<i1>, %n: i32) {
  %w = "tf.Const"() {value = dense<0.1> : tensor<4x4xf32>} : () -> tensor<4x4xf32>
  %m = "tf.MatMul"(%x, %w) {transpose_b = true, sizes = [1, 2]} : (tensor<?x4xf32>, tensor<4x4xf32>) -> tensor<*xf32>
  %r = "tf.Relu"(%m) : (tensor<*xf32>) -> tensor<*xf32> loc("act"("src/net.py":12:3))
  %s = "tf.Mul"(%r, %r) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %c = arith.cmpi slt, %n, %n : i32
  my.loop %c {
    my.use %c
  }
  tf_executor.graph {
    %no, %yes, %c0 = tf_executor.Switch %x, %p : tensor<?x4xf32>
    %never, %c1 = tf_executor.island wraps "tf.AddV2"(%no, %yes) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
    tf_executor.fetch
  }
  return
}"#;

#[test]
fn each_part_of_the_language_selects() {
    let file = File::new(TEXT).unwrap();
    for (pattern, lines) in [
        ("tf.Relu(tf.MatMul(*, tf.Const))", &[4][..]),
        ("tf.MatMul(*)", &[]),
        ("tf.MatMul(*, ...)", &[3]),
        ("tf.M* | *.cmpi", &[3, 5, 6]),
        ("*($a, $a)", &[5, 6]),
        ("*(*, * [constant])", &[3]),
        ("* {transpose_b = true, transpose_a = false, sizes = [1,2]}", &[3]),
        ("tf.Mat* {!transpose_b}", &[]),
        ("my.* {!anything}", &[]),
        ("* {value = 0.1, value < 1}", &[2]),
        ("* {predicate = slt}", &[6]),
        ("* {predicate != slt}", &[]),
        ("tf.Mul [type = tensor<?x4x*>, rank >= 2, element = f32, dynamic]", &[5]),
        ("tf.* [uses > 1]", &[4]),
        ("*(* [loc = *net.py:12], ...)", &[5]),
        ("* [loc = act]", &[4]),
        ("my.use(arith.cmpi)", &[8]),
        ("* [live = \"~*%p\"]", &[11]),
        ("*.island [dead]", &[12]),
    ] {
        let found: Vec<_> =
            file.query(pattern).unwrap().iter().map(|op| op.position().unwrap().0).collect();
        assert_eq!(found, lines, "{pattern}");
    }
}

#[test]
fn a_bad_pattern_is_refused_at_its_place() {
    for (text, at, words) in [
        ("tf.Relu(tf.Add", 15, "`,` or `)`"),
        ("Relu", 1, "`*.Relu`"),
        ("a.b [rnak = 2]", 6, "`rank`?"),
        ("a.b [uses]", 6, "a number"),
        ("a.b {x > y}", 10, "needs a number"),
        ("a.é(..., *)", 10, "after `...`"),
        (&"a.b(".repeat(9999), 261, "nested"),
    ] {
        let Err(Error::InvalidPattern { column, message }) = text.parse::<Pattern>() else {
            panic!("{text}")
        };
        assert!(column == at && message.contains(words), "{column}: {message}");
    }
}

#[test]
fn any_text_is_a_pattern_or_has_a_place_in_it() {
    let (file, mut rng) = (File::new(TEXT).unwrap(), fastrand::Rng::with_seed(3));
    let words = [
        "tf.*", "*", "$x", "=", "(", ")", "{", "}", "[", "]", ",", "...", "é", "\"", "uses", ">",
        "1", "!", "|", " ",
    ];
    for _ in 0..5000 {
        let text: String = (0..rng.usize(..8)).map(|_| words[rng.usize(..words.len())]).collect();
        if let Err(Error::InvalidPattern { column, .. }) = file.query(&text) {
            assert!((1..=text.chars().count() + 1).contains(&column), "{text}");
        }
    }
}

#[test]
fn the_command_prints_as_grep_does_and_its_status_tells_why() {
    let project = folder(&[("a.mlir", TEXT), ("b/c.ttir", TEXT), ("binary", "\0\0\0")]);
    let found = run(&project, "query arith.cmpi .");
    assert_eq!(found.out.lines().next(), Some("./a.mlir:6:8: %c = arith.cmpi slt, %n, %n : i32"));
    assert_eq!(run(&project, "query tf.Relu . --count").out, "2\n");
    let json: serde_json::Value =
        serde_json::from_str(&run(&project, "query tf.Relu($in) a.mlir --format json").out)
            .unwrap();
    assert_eq!(
        json,
        serde_json::json!([{"file": "a.mlir", "line": 4, "column": 8, "op": "tf.Relu", "captures": {"in": "%m"}}])
    );
    let slip = run(&project, "query tf.Matmul .");
    assert!(slip.status == 1 && slip.err.contains("`tf.MatMul`?"), "{slip:?}");
    assert_eq!(
        ["query tf.Relu( .", "query tf.Relu binary", "query tf.Relu . absent"]
            .map(|it| run(&project, it).status),
        [2; 3]
    );
}

#[test]
fn the_rule_and_the_command_of_the_manual_work() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let read = |path: &str| std::fs::read_to_string(root.join(path)).unwrap();
    let manual = read("docs/library.md");
    let block = |language: &str| {
        manual.split_once(&format!("```{language}\n")).unwrap().1.split_once("```").unwrap().0
    };
    assert!(shell(&root, block("sh")).out.contains("classifier.mlir"));

    let project = folder(&[
        ("mlir-analyzer.toml", block("toml")),
        ("a.mlir", &read("testdata/models/classifier.mlir")),
    ]);
    let checked = run(&project, "check .");
    assert!(
        checked.err.contains("warning[unfused-bias]: %conv could take this"),
        "{}",
        checked.err
    );
    std::fs::write(project.path().join("mlir-analyzer.toml"), block("toml").replace("*)", "*"))
        .unwrap();
    let refused = run(&project, "check .");
    assert!(
        refused.status == 2
            && refused.err.contains("line 3")
            && refused.err.contains("of the pattern: expected"),
        "{}",
        refused.err
    );
}
