//! Defines a pass, runs it, and runs it again after an edit: `cargo run --example own_pass`.

use mlir_analyzer::{Error, File, Miss, Op, Pass, Settings};

const TEXT: &str = r#"
func.func @energy(%x: tensor<4xf32>) -> tensor<4xf32> {
  %size = "tf.Abs"(%x) : (tensor<4xf32>) -> tensor<4xf32>
  %y = "tf.Square"(%size) : (tensor<4xf32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}"#;

/// `|x|²` is `x²`.
fn drop_abs(square: Op<'_>) -> Result<(), Miss> {
    let size = square.operand(0)?;
    let input = size.made_by("tf.Abs")?.operand(0)?;
    if size.use_count() > 1 {
        return Err(Miss::because("something else uses the Abs"));
    }
    square.replace(&square.build("tf.Square", &[input], &[], &[&size.ty()])?)
}

fn main() -> Result<(), Error> {
    let mut settings = Settings::default();
    settings.add_pass(
        Pass::new("drop-abs", "Drops an Abs that is squared.").pattern("tf.Square", drop_abs),
    );

    let mut file = File::with_settings(TEXT, &settings)?;
    print!("{}", file.run_passes("drop-abs,cse")?);

    // Only the new function is rewritten now: the other's result is remembered.
    file.edit(0..0, &TEXT.replace("@energy", "@power"))?;
    print!("{}", file.run_passes("drop-abs,cse")?);
    Ok(())
}
