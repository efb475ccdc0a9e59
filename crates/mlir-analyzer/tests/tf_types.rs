//! When TensorFlow counts two types as the same.

use itertools::{Itertools, iproduct};
use mlir_analyzer_ir::Type;
use mlir_analyzer_schema::Literals;
use mlir_analyzer_semantics::types::{broadcast_compatible, cast_compatible, referent};

fn parse(text: &str) -> Type {
    mlir_analyzer::bundled().registry().ty(text).unwrap()
}

#[test]
fn every_reference_refers_to_a_type_of_its_own() {
    let names = mlir_analyzer::bundled()
        .registry()
        .type_names("tf_type")
        .filter(|&it| it != "resource_handle")
        .unique();
    let mut seen = Vec::new();
    for name in names {
        let target = referent(parse(&format!("!tf_type.{name}")));
        assert_eq!(target.is_some(), name.ends_with("ref"), "{name}");
        if let Some(target) = target {
            assert!(parse(&target.to_string()) == target && !seen.contains(&target), "{name}");
            seen.push(target);
        }
    }
}

#[test]
fn compatibility_is_symmetric_and_casting_implies_broadcasting() {
    let shapes = ["", "*x", "?x", "1x", "2x", "2x?x"];
    let elements = [
        "f32", "!tf_type.f32ref", "!tf_type.variant", "!tf_type.resource",
        "!tf_type.resource<tensor<?xf32>>", "!tf_type.resource<tensor<2xf32>>",
        "!tf_type.resource<tensor<2xi32>>",
    ];
    let types: Vec<Type> = iproduct!(shapes, elements)
        .map(|(shape, element)| parse(&format!("tensor<{shape}{element}>")))
        .collect();
    for (&a, &b) in iproduct!(&types, &types) {
        assert_eq!(cast_compatible(a, b), cast_compatible(b, a), "{a} {b}");
        assert_eq!(broadcast_compatible(a, b), broadcast_compatible(b, a), "{a} {b}");
        assert!(broadcast_compatible(a, b) || !cast_compatible(a, b), "{a} {b}");
    }
}
