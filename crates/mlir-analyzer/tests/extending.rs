//! Passes and targets that a user of the library defines.

use mlir_analyzer::{File, Miss, Op, Pass, Settings, Target, Verdict};

const SUBTRACTION: &str = r#"
func.func @main(%x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %minus = "tf.Neg"(%y) : (tensor<4xf32>) -> tensor<4xf32>
  %sum = "tf.AddV2"(%x, %minus) : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %sum : tensor<4xf32>
}"#;

/// The verdict on a pass that makes `x + -y` a subtraction with its operands in that order.
fn verdict(text: &str, order: [usize; 2]) -> Verdict {
    let subtract = move |add: Op<'_>| {
        let operands = [add.operand(0)?, add.operand(1)?.made_by("tf.Neg")?.operand(0)?];
        let chosen = order.map(|index| operands[index]);
        add.replace(&add.build("tf.Sub", &chosen, &[], &[&operands[0].ty()])?)
    };
    let mut settings = Settings::default();
    settings.add_pass(Pass::new("subtract", "").pattern("tf.AddV2", subtract));
    let file = File::with_settings(text, &settings).unwrap();
    assert!(file.run_passes("subtract").unwrap().contains("tf.Sub"));
    file.validate_passes("subtract").unwrap().remove(0).verdict
}

#[test]
fn validation_accepts_a_right_pattern() {
    assert_eq!(verdict(SUBTRACTION, [0, 1]), Verdict::Same);
}

#[test]
fn validation_catches_a_wrong_pattern() {
    let Verdict::Different(how) = verdict(SUBTRACTION, [1, 0]) else { panic!("not caught") };
    assert!(how.starts_with("result 0 at [") && how.contains("argument 1 = ["), "{how}");
}

#[test]
fn validation_does_not_vouch_for_what_it_cannot_run() {
    let text = SUBTRACTION.replace(
        "  return %sum",
        "  %z = \"own.op\"(%sum) : (tensor<4xf32>) -> tensor<4xf32>\n  return %z",
    );
    let Verdict::NotChecked(reason) = verdict(&text, [1, 0]) else { panic!("it was judged") };
    assert!(reason.contains("own.op"), "{reason}");
}

#[test]
fn a_target_gets_a_subgraph_that_its_own_rewrite_makes_cheaper() {
    fn multiply(square: Op<'_>) -> Result<(), Miss> {
        let (x, plain) = (square.operand(0)?, [("fused_activation_function", "\"NONE\"")]);
        square.replace(&square.build("tfl.mul", &[x, x], &plain, &[&x.ty()])?)
    }
    let dsp = Target::new("DSP", |op| (op.name() == "tfl.mul").then_some(1.0));
    let mut settings = Settings::default();
    settings.add_target(dsp.switching_cost(|_, _| 0.0).pattern("tfl.square", multiply));
    let text = r#"
      func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
        %y = "tfl.square"(%x) : (tensor<4xf32>) -> tensor<4xf32>
        return %y : tensor<4xf32>
      }"#;
    let pipeline = "tfl-target-annotation{device-specs=DSP},tfl-raise-target-subgraphs,\
        tfl-get-alternative-subgraph{device-specs=DSP},tfl-compute-cost,tfl-pick-subgraphs,symbol-dce";
    let placed = File::with_settings(text, &settings).unwrap().run_passes(pipeline).unwrap();
    assert!(placed.contains("call @func_0_DSP_FLOAT") && placed.contains("tfl.mul"), "{placed}");
    assert!(!placed.contains("tfl.square"), "{placed}");
}
