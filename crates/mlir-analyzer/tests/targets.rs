//! Targets that a library user adds, and the subgraphs of random graphs.

use itertools::Itertools;
use mlir_analyzer_ir::{Attr, Body, Op};
use mlir_analyzer_rewrite::{Catalog, Patterns, pattern};
use mlir_analyzer_syntax::parse_module;
use mlir_analyzer_tflite::passes::targets::Target;

fn rewritten(text: &str, catalog: &Catalog, pipeline: &str) -> Body {
    let registry = &**mlir_analyzer::bundled().registry();
    let (mut body, errors) = parse_module(text, registry);
    assert_eq!(errors, []);
    for step in catalog.parse_pipeline(pipeline).unwrap() {
        assert_eq!(step.run(&mut body, registry, &[]).diagnostics, []);
        assert_eq!(step.verify(&body, registry, &[]), [], "{text}");
    }
    body
}

fn callee(call: Op<'_>) -> Option<&str> {
    call.attr("callee").and_then(Attr::as_symbol)
}

static SQUARE_AS_PRODUCT: Patterns =
    Patterns::new(&[&[pattern!("square_as_product", &["tfl.square"], |m| {
        let [x] = m.operands()?;
        m.build("tfl.mul", [x, x])
            .attr("fused_activation_function", Attr::string("NONE"))
            .replacing(m)
    })]]);

/// The functions that `@main` calls, with a device that can only multiply.
fn picked_with_switching_cost(cost: f32) -> Vec<String> {
    let text = r#"!t = tensor<8xf32>
        func.func @main(%x: !t) -> !t {
          %a = tfl.mul %x, %x {fused_activation_function = "NONE"} : !t
          %b = "tfl.square"(%a) : (!t) -> !t
          return %b : !t
        }"#;
    let mut catalog = mlir_analyzer::bundled().clone();
    catalog.extend_with(Target {
        switching_cost: Box::new(move |from, bytes| {
            assert_eq!((from, bytes), ("CPU", 32));
            cost
        }),
        transformations: vec![&SQUARE_AS_PRODUCT],
        ..Target::new("dsp", |op| op.is("tfl.mul"), |_| 20.0)
    });
    let body = rewritten(
        text,
        &catalog,
        "tfl-target-annotation{device-specs=DSP},tfl-raise-target-subgraphs,
         tfl-get-alternative-subgraph{device-specs=DSP},tfl-compute-cost,tfl-pick-subgraphs",
    );
    let placement = |name: &str| name.splitn(3, '_').last().unwrap().to_owned();
    body.walk().filter_map(callee).map(placement).collect()
}

#[test]
fn an_added_target_decides_by_its_support_costs_and_transformations() {
    // The product costs 8 on the CPU and 20 on the DSP, which alone has a model of the square.
    assert_eq!(picked_with_switching_cost(11.0), ["CPU_FLOAT", "DSP_FLOAT"]);
    assert_eq!(picked_with_switching_cost(13.0), ["DSP_FLOAT", "DSP_FLOAT"]);
}

#[test]
fn an_added_target_takes_the_place_of_a_built_in_one() {
    let text = r#"func.func @f(%x: tensor<f32>) {
          %y = "tfl.sin"(%x) {tac.device = "GPU"} : (tensor<f32>) -> tensor<f32>
          return
        }"#;
    let mut catalog = mlir_analyzer::bundled().clone();
    catalog.extend_with(Target::new("GPU", |_| true, |_| 7.0));
    let body = rewritten(text, &catalog, "tfl-get-op-cost");
    assert_eq!(body.walk().find_map(|op| op.attr("tac.cost")?.as_float()), Some(7.0));
}

/// Ops on up to three devices or none, some with effects, each with its number.
fn random_graph(rng: &mut fastrand::Rng) -> String {
    let count = rng.usize(1..25);
    let op = |index: usize| {
        let [a, b] = [(); 2].map(|()| index.saturating_sub(rng.usize(..6)));
        let device = ["CPU", "GPU", "NNAPI", ""][rng.usize(..4)];
        let name = if rng.usize(..5) == 0 { "my.effect" } else { "tfl.maximum" };
        let attrs =
            format!(r#"tac.device = "{device}", tac.inference_type = "FLOAT", number = {index}"#);
        format!(r#"%{} = "{name}"(%{a}, %{b}) {{{attrs}}} : (!t, !t) -> !t"#, index + 1)
    };
    let ops = (0..count).map(op).join("\n");
    format!("!t = tensor<f32>\nfunc.func @main(%0: !t) -> !t {{\n{ops}\nreturn %{count} : !t\n}}")
}

/// The numbers of the ops of that name, in the order in which they run.
fn trace(body: &Body, function: &str, name: &str) -> Vec<i64> {
    let function = body.top().ops().find(|op| op.symbol_name() == Some(function)).unwrap();
    let numbers = |op: Op<'_>| match callee(op) {
        Some(callee) => trace(body, callee, name),
        None => {
            op.attr("number").filter(|_| op.is(name)).and_then(Attr::as_int).into_iter().collect()
        }
    };
    function.walk().flat_map(numbers).collect()
}

#[test]
fn raising_keeps_every_op_after_its_inputs_and_the_effects_in_order() {
    let (catalog, mut rng) = (mlir_analyzer::bundled().clone(), fastrand::Rng::with_seed(5));
    for _ in 0..300 {
        let text = random_graph(&mut rng);
        let [before, after] =
            ["", "tfl-raise-target-subgraphs"].map(|it| rewritten(&text, &catalog, it));
        assert_eq!(
            trace(&after, "main", "my.effect"),
            trace(&before, "main", "my.effect"),
            "{text}"
        );
        let pure = trace(&after, "main", "tfl.maximum").into_iter().sorted().collect_vec();
        assert_eq!(pure, trace(&before, "main", "tfl.maximum"), "{text}");
    }
}
