//! `check`, `opt` and a language server with a lint and a pass of one's own:
//! `cargo run --example own_tool -- check model.mlir`.

use std::process::ExitCode;

use mlir_analyzer::{Finding, Function, Lint, Miss, Op, Pass, Settings};

fn main() -> ExitCode {
    let mut settings = Settings::default();
    settings.add_lint(Lint::new("self-product", self_products));
    let place = Pass::new("place", "Puts products on a device.").option("on", "CPU", "The device.");
    settings.add_pass(place.pattern("tf.Mul", put_on_device));
    mlir_analyzer::main(&settings)
}

fn self_products(function: Function<'_>) -> Vec<Finding> {
    let finding = |op: Op<'_>| {
        let (input, result) = (op.operand(0).ok()?, *op.results().first()?);
        let (from, to) = (input.ty(), result.ty());
        let square =
            format!("{} = \"tf.Square\"({}) : ({from}) -> {to}", result.name()?, input.name()?);
        let finding =
            Finding::new(op, "this multiplies a value by itself").fix("Use Square", op, square);
        (op.operand(1).ok()? == input).then_some(finding)
    };
    function.ops().filter(|op| op.name() == "tf.Mul").filter_map(finding).collect()
}

fn put_on_device(product: Op<'_>) -> Result<(), Miss> {
    product.set_attribute("device", &format!("{:?}", product.option("on").unwrap_or_default()))
}
