use expect_test::expect;
use itertools::Itertools;
use mlir_analyzer_ide as ide;
use mlir_analyzer_syntax::Grain;

use crate::{answer, open};

fn in_function(line: &str) -> String {
    format!(
        "#map = affine_map<(d0) -> (d0)>
func.func @f(%t: tensor<4xf32>, %n: i32) -> i32 {{
  %real = arith.constant 1.0 : f32
  %flag = arith.constant true
  scf.if %flag {{
    %hidden = arith.addi %n, %n : i32
  }}
  {line}
  %later = arith.addi %n, %n : i32
  return %later : i32
^next:
  return %n : i32
}}
func.func private @g(f32)
"
    )
}

/// What the first few items would insert.
fn first(count: usize, line: &str) -> String {
    answer(&in_function(line), |document, offset| {
        let items = ide::completions(document, offset).map_or(Vec::new(), |it| it.items);
        items.into_iter().take(count).map(|it| it.snippet.unwrap_or(it.label)).join(" | ")
    })
}

#[test]
fn values_in_scope_come_with_those_of_a_fitting_type_first() {
    assert_eq!(first(9, "%y = arith.addf %$0"), "%real | %t | %flag | %n");
    assert_eq!(first(1, "%y = arith.addi %n, %$0"), "%n");
    assert_eq!(first(1, "%y = arith.negf %a$0 : i1"), "%flag");
    assert_eq!(first(1, "%y = \"tf.Relu\"(%$0)"), "%t");
    assert_eq!(first(1, "call @g(%$0)"), "%real");
    assert_eq!(first(9, "scf.if %flag { \"my.op\"(%re$0) }"), "%real");
}

#[test]
fn ops_come_as_snippets_in_their_own_syntax() {
    let lines = [
        "%y = arith.addf$0", "%y = arith.cmpi$0", "%y = stablehlo.add$0", "%y = tf.MaxPool$0",
        "%y = \"arith.addf$0\"", "%y = tensor.extract$0", "retu$0", "scf.for$0",
        "%y = arith.mulf$0 %real, %real : f32", "stableh$0",
    ];
    expect![[r#"
        arith.addf %${1:lhs}, %${2:rhs} : ${3:type}
        arith.cmpi ${1|eq,ne,slt,sle,sgt,sge,ult,ule,ugt,uge|}, %${2:lhs}, %${3:rhs} : ${4:type}
        stablehlo.add %${1:lhs}, %${2:rhs} : ${3:type}
        "tf.MaxPool"(%${1:input}) {ksize = ${2:value}, strides = ${3:value}, padding = ${4|"SAME","VALID","EXPLICIT"|}} : (${5:type}) -> ${6:type}
        "arith.addf"(%${1:lhs}, %${2:rhs}) : (${3:type}, ${4:type}) -> ${5:type}
        tensor.extract %${1:tensor}[%${2:indices}] : ${3:type}
        return %${1:operands} : ${2:type}
        scf.for %${1:i} = %${2:start} to %${3:end} step %${4:step} {
        	$0
        }
        arith.mulf
        stablehlo"#]].assert_eq(&lines.map(|line| first(1, line)).join("\n"));
}

#[test]
fn every_op_has_a_snippet_that_starts_with_its_name() {
    let registry = mlir_analyzer::bundled().registry();
    for dialect in registry.dialect_names() {
        let text = format!("{dialect}.");
        let items =
            ide::completions(&open(&text, Grain::Uncut), (text.len() as u32).into()).unwrap().items;
        assert_eq!(items.len(), registry.op_names(dialect).count().min(300), "{dialect}");
        for item in items {
            assert!(item.snippet.unwrap().trim_start_matches('"').starts_with(&item.label));
        }
    }
}

#[test]
fn attributes_and_their_cases_come_from_the_definition() {
    let conv = |rest: &str| format!("%y = \"tf.Conv2D\"(%t, %t) {rest}");
    let lines = [
        conv("{$0}"),
        conv("{strides = [1, 1], $0}"),
        conv("{padding = $0}"),
        conv("{padding = \"V$0\"}"),
        conv("{use_cudnn_on_gpu = f$0}"),
        conv("{order = #$0}"),
        "%y = arith.cmpi sl$0".into(),
    ];
    expect![[r#"
        strides = ${1:value} | padding = ${1|"SAME","VALID","EXPLICIT"|}
        padding = ${1|"SAME","VALID","EXPLICIT"|} | use_cudnn_on_gpu = ${1:true}
        "SAME" | "VALID"
        "VALID"
        false
        #map
        slt | sle"#]]
    .assert_eq(&lines.map(|line| first(2, &line)).join("\n"));
}

#[test]
fn types_symbols_and_blocks_are_offered_in_their_places() {
    assert_eq!(
        first(2, "%y = \"tf.AddV2\"(%t, %t) : $0"),
        "(tensor<4xf32>, tensor<4xf32>) ->  | tensor<4xf32>"
    );
    assert_eq!(first(1, "%y = arith.negf %real : $0"), "f32");
    assert_eq!(first(1, "%y = tensor.empty() : tensor<4xbf$0>"), "bf16");
    assert_eq!(first(1, "%y = \"my.op\"() : () -> !quant.un$0"), "!quant.uniform");
    assert_eq!(first(9, "call @$0"), "@f | @g");
    assert_eq!(first(9, "cf.br ^$0"), "^next");
    assert_eq!(first(9, "// see %$0"), "");
}
