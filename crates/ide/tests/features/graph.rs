use expect_test::expect;
use itertools::Itertools;
use mlir_analyzer_driver as driver;
use mlir_analyzer_ide::{self as ide, Document, Graph, GraphScope, LayerKind, TextSize};
use mlir_analyzer_syntax::Grain;

use crate::views::BRANCHES;
use crate::{MODEL, at, check, open};

fn graph(scope: GraphScope, most: usize) -> impl Fn(&Document, TextSize) -> String {
    move |document, offset| {
        let graph =
            ide::graph(document, offset, scope, most, &driver::diagnostics(document)).unwrap();
        let edge = |it: &ide::GraphEdge| {
            let (from, to) = (&graph.nodes[it.from].label, &graph.nodes[it.to].label);
            format!(
                "{from} -> {to} [{}]{}",
                format!("{} {}", it.branch, it.label).trim(),
                if it.is_dead { " dead" } else { "" }
            )
        };
        let title = format!(
            "{}{}",
            graph.title,
            if graph.notes.is_cut_short { " (cut short)" } else { "" }
        );
        [title].into_iter().chain(graph.edges.iter().map(edge)).join("\n")
    }
}

#[test]
fn a_graph_has_shapes_on_its_edges_and_marks_dead_paths() {
    check(
        MODEL,
        graph(GraphScope::Function, 99),
        expect![[r#"
        @main
        %x -> tf.MatMul [?x3xf32]
        %w -> tf.MatMul [3x5xf32]
        tf.Const -> tf.Mul [3xf32] dead
        tf.MatMul -> tf.Relu [?x5xf32]
        tf.Relu -> func.return [?x5xf32]"#]],
    );
    check(
        BRANCHES,
        graph(GraphScope::Function, 99),
        expect![[r#"
            @main
            %x -> tf_executor.Switch [f32]
            %p -> tf_executor.Switch [i1]
            tf_executor.Switch -> tf.Neg [false f32]
            tf.Neg -> tf.Abs [] dead
            tf_executor.Switch -> tf.Abs [true f32] dead
            tf.Neg -> tf_executor.Merge [f32]
            tf_executor.Switch -> tf_executor.Merge [true f32]
            tf_executor.Merge -> tf_executor.fetch [f32]
            tf_executor.fetch -> tf_executor.graph []
            tf_executor.graph -> func.return [f32]"#]],
    );
    check(
        &at(MODEL, "%out"),
        graph(GraphScope::Neighbourhood, 3),
        expect![[r#"
        @main, around %out (cut short)
        tf.MatMul -> tf.Relu [?x5xf32]
        tf.Relu -> func.return [?x5xf32]"#]],
    );
}

#[test]
fn text_from_the_file_stays_text_in_graphviz() {
    let text = "func.func @\"a\\22b\"() {\n  \"my.<b>&amp;\\22\"() : () -> ()\n  return\n}";
    let dot = |it: &Document, offset| {
        ide::graph(it, offset, GraphScope::Function, 9, &[]).unwrap().to_dot()
    };
    check(
        text,
        dot,
        expect![[r#"
        digraph "@\"a\\22b\"" {
          node [fontname=monospace, fontsize=11]
          edge [fontname=monospace, fontsize=9]
          n0 [label="my.<b>&amp;amp;\"", shape=box]
          n1 [label="func.return", shape=invhouse]
        }
    "#]],
    );
}

fn whole(document: &Document, offset: TextSize) -> Graph {
    ide::graph(document, offset, GraphScope::Program, ide::MOST_NODES, &[]).unwrap()
}

/// What is in a layer, in the order of the text. Folded nodes are in angle brackets.
fn outline(graph: &Graph, layer: Option<usize>) -> (usize, String) {
    let is_own = |index| layer.is_some_and(|it| graph.layers[it].node == Some(index));
    let nodes =
        graph.nodes.iter().enumerate().filter(|(index, it)| it.layer == layer && !is_own(*index));
    let nodes = nodes.map(|(index, it)| {
        let name = if it.detail.is_empty() { &it.label } else { &it.detail };
        let name = it.change.map_or(name.clone(), |change| format!("{name}:{change:?}"));
        if it.host.is_some() { (usize::MAX, format!("<{name}>")) } else { (index, name) }
    });
    let layers =
        graph.layers.iter().enumerate().filter(|(_, it)| it.parent == layer).map(|(index, it)| {
            let (first, inner) = outline(graph, Some(index));
            (
                it.node.unwrap_or(first),
                if it.kind == LayerKind::Weights {
                    inner
                } else {
                    format!("{}({inner})", it.label)
                },
            )
        });
    let all = nodes.chain(layers).sorted_by_key(|it| it.0).collect_vec();
    (all[0].0, all.into_iter().map(|it| it.1).join(" "))
}

fn layers(document: &Document, offset: TextSize) -> String {
    outline(&whole(document, offset), None).1
}

#[test]
fn weights_fold_into_their_user_even_through_a_call() {
    let text = r#"module {
func.func @main(%x: tensor<2x2xf32>, %v: tensor<!tf_type.resource<tensor<2x2xf32>>>) -> tensor<2x2xf32> {
  %w = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<2x2xf32>>>) -> tensor<2x2xf32>
  %y = call @layer(%x, %w) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
func.func @layer(%in: tensor<2x2xf32>, %kernel: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %half = "tf.Sqrt"(%kernel) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %out = "tf.MatMul"(%in, %half) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %again = call @layer(%out, %out) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %again : tensor<2x2xf32>
}
}"#;
    // The cursor is on `module`.
    check(
        text,
        layers,
        expect![
            "%x func.call @layer(%in %out <%v> <%w> <%kernel> <%half> %again func.return) func.return"
        ],
    );
}

#[test]
fn scopes_regions_and_blocks_are_layers_and_flops_count_each_turn() {
    let text = r#"func.func @main(%x: tensor<2x2xf32>, %p: i1) -> tensor<2x2xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %r = scf.for %i = %c0 to %c5 step %c1 iter_args(%h = %x) -> tensor<2x2xf32> {
    %a = stablehlo.dot %h, %h : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32> loc("jit(f)/net/cell/dense/dot")
    %b = stablehlo.tanh %a : tensor<2x2xf32> loc("jit(f)/net/cell/dense/tanh")
    %c = stablehlo.add %b, %h : tensor<2x2xf32> loc("jit(f)/net/add")
    scf.yield %c : tensor<2x2xf32>
  }
  cf.cond_br %p, ^yes, ^no(%r : tensor<2x2xf32>)
^yes:
  return %x : tensor<2x2xf32>
^no(%z: tensor<2x2xf32>):
  return %z : tensor<2x2xf32>
}"#;
    check(
        text,
        layers,
        expect![
            "@main(%x %p scf.for(%i %h cell/dense(%a %b) %c scf.yield) cf.cond_br <%c0> <%c1> <%c5>) ^yes(func.return) ^no(%z func.return)"
        ],
    );
    let graph = whole(&open(text, Grain::default()), 0.into());
    assert_eq!(graph.nodes.iter().map(|it| it.flops).sum::<u64>(), 5 * 16);
    assert_eq!(
        graph.edges.iter().map(|it| &it.branch).filter(|it| !it.is_empty()).collect_vec(),
        ["true", "false"]
    );
}

#[test]
fn without_names_residual_blocks_are_found_and_counted() {
    let block = |n: usize| {
        let m = n + 1;
        format!(
            "%a{n} = stablehlo.dot %x{n}, %x{n} : (!t, !t) -> !t\n%b{n} = stablehlo.tanh %a{n} : !t\n%c{n} = stablehlo.sine %b{n} : !t\n%d{n} = stablehlo.add %c{n}, %x{n} : !t\n%x{m} = stablehlo.abs %d{n} : !t\n"
        )
    };
    let text = format!(
        "!t = tensor<2x2xf32>\nfunc.func @main(%x0: !t) -> !t {{\n{}return %x3 : !t\n}}",
        (0..3).map(block).join("")
    );
    check(
        &text,
        layers,
        expect![
            "%x0 3 × dot block(dot block(%a0 %b0 %c0 %d0 %x1) dot block(%a1 %b1 %c1 %d1 %x2) dot block(%a2 %b2 %c2 %d2 %x3)) func.return"
        ],
    );
}

#[test]
fn a_preview_shows_what_is_removed_and_added() {
    let text = r#"func.func @main(%x: tensor<2x2xf32>, %b: tensor<2xf32>) -> tensor<2x2xf32> {
  %p = "tf.MatMul"(%x, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %s = "tf.BiasAdd"(%p, %b) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %t = "tf.Sin"(%s) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %t : tensor<2x2xf32>
}"#;
    let changes = |document: &Document, offset| {
        let steps = mlir_analyzer::bundled().parse_pipeline("tf-fused-kernel-matcher").unwrap();
        let preview = ide::preview(document, offset, &steps, 0..1).unwrap();
        outline(&ide::preview_graph(document, offset, &preview).unwrap(), None).1
    };
    check(text, changes, expect!["%x %b %s:Added %p:Removed %s:Removed %t func.return"]);
}

#[test]
fn text_from_the_file_stays_text_in_a_page() {
    let document = open(
        "func.func @\"</title><b>\"() {\n  \"my.</script><!--\"() : () -> ()\n  return\n}",
        Grain::default(),
    );
    let page = whole(&document, 0.into()).into_html(&document);
    assert_eq!(
        ["</script", "</title", "<b>", "<!--"].map(|it| page.matches(it).count()),
        [2, 1, 0, 0]
    );
    assert!(page.contains(r"my.\u003c/script>\u003c!--"));
}

#[test]
fn in_any_graph_every_op_and_edge_is_kept_and_no_layer_is_too_full() {
    for seed in 0..40 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (ops, reach, scopes) = (rng.usize(1..700), 1 << rng.usize(..9), rng.usize(..3) * 40);
        let (mut text, mut uses) = ("func.func @main(%v0: f32) {\n".to_owned(), 0);
        for index in 1..=ops {
            let inputs = (0..rng.usize(..3))
                .map(|_| rng.usize(index.saturating_sub(reach)..index))
                .unique()
                .collect_vec();
            let (names, types) = (
                inputs.iter().map(|it| format!("%v{it}")).join(", "),
                vec!["f32"; inputs.len()].join(", "),
            );
            text += &match inputs.len() {
                0 => format!("%v{index} = arith.constant 1.0 : f32"),
                _ => format!("%v{index} = \"my.op{}\"({names}) : ({types}) -> f32", rng.usize(..2)),
            };
            text += &format!(
                " loc(\"{}op\")\n",
                (0..rng.usize(..3).min(scopes))
                    .map(|_| format!("s{}/", rng.usize(..scopes)))
                    .join("")
            );
            uses += inputs.len();
        }
        let graph = whole(&open(&(text + "return\n}"), Grain::default()), 0.into());
        assert_eq!((graph.nodes.len(), graph.edges.len()), (ops + 2, uses), "seed {seed}");
        let sizes = graph
            .nodes
            .iter()
            .map(|it| it.layer)
            .chain(graph.layers.iter().map(|it| it.parent))
            .counts();
        assert_eq!(sizes.len(), graph.layers.len() + 1, "seed {seed}: a layer is empty");
        assert!(sizes.values().all(|&it| it <= 64), "seed {seed}: {sizes:?}");
        assert!(
            graph
                .layers
                .iter()
                .enumerate()
                .all(|(index, it)| it.parent.is_none_or(|it| it > index)),
            "seed {seed}"
        );
        assert!(
            graph.nodes.iter().filter_map(|it| it.host).all(|it| graph.nodes[it].host.is_none()),
            "seed {seed}"
        );
    }
}

#[test]
fn a_small_region_hides_no_call_and_an_implied_one_is_no_layer() {
    let text = r#"!t = tensor<2x2xf32>
func.func @main(%p: i1, %x: !t) -> !t {
  %r = scf.if %p -> !t {
    %c = func.call @square(%x) : (!t) -> !t
    scf.yield %c : !t
  } else {
    scf.yield %x : !t
  }
  return %r : !t
}
func.func private @square(%a: !t) -> !t {
  %m = linalg.matmul ins(%a, %a : !t, !t) outs(%a : !t) -> !t
  return %m : !t
}"#;
    check(
        text,
        layers,
        expect![
            "%p %x scf.if(thenRegion(func.call @square(%a %m func.return) scf.yield) elseRegion(scf.yield)) func.return"
        ],
    );
    let graph = whole(&open(text, Grain::default()), 0.into());
    assert_eq!(graph.nodes.iter().map(|it| it.flops).sum::<u64>(), 16);
}

#[test]
fn arguments_and_lone_ops_keep_their_names() {
    let text = r#"func.func @main(%x: f32 loc("tokens")) -> f32 {
  %a = math.exp %x : f32 loc("net/first/exp")
  %b = math.sin %a : f32 loc("sin_2")
  %c = math.cos %b : f32 loc("logits")
  return %c : f32
}"#;
    let names = whole(&open(text, Grain::default()), 0.into()).nodes.into_iter().map(|it| it.name);
    assert_eq!(names.collect_vec(), ["tokens", "net/first", "", "logits", ""]);
}

#[test]
fn operands_lead_to_their_regions_arguments_and_a_loop_has_its_back_edge() {
    let text = r#"func.func @main(%x: tensor<f32>, %y: tensor<f32>) {
  "my.map"(%y, %x) ({
  ^bb0(%first: tensor<f32>, %second: tensor<f32>):
    tf_executor.graph {
      %last, %token, %done = tf_executor.NextIteration.Source : tensor<f32>
      tf_executor.NextIteration.Sink [%token] %last : tensor<f32>
      tf_executor.fetch
    }
  }) : (tensor<f32>, tensor<f32>) -> ()
  return
}"#;
    check(
        text,
        graph(GraphScope::Function, 99),
        expect![[r#"
        @main
        %y -> %first [f32]
        %x -> %second [f32]
        tf_executor.NextIteration.Sink -> tf_executor.NextIteration.Source []
        tf_executor.NextIteration.Source -> tf_executor.NextIteration.Sink [f32]
        tf_executor.fetch -> tf_executor.graph []"#]],
    );
}
