use mlir_analyzer_ir::id_at;
use mlir_analyzer_rewrite::Catalog;

use super::*;

fn conflict(a: &Access, b: &Access) -> bool {
    let is_vague = |it: &Access| matches!(it.resource, Resource::Unknown | Resource::World);
    (a.writes || b.writes) && (a.resource == b.resource || is_vague(a) || is_vague(b))
}

fn random_access(rng: &mut fastrand::Rng) -> Access {
    let resource = match rng.usize(..12) {
        0 => Resource::Unknown,
        1 => Resource::World,
        number => Resource::Made(id_at(number % 3)),
    };
    Access { resource, writes: rng.u32(..3) == 0 }
}

#[test]
fn ops_that_conflict_are_joined_by_a_path() {
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..300 {
        let op = |_| (0..rng.usize(..3)).map(|_| random_access(&mut rng)).collect();
        let ops: Vec<Vec<Access>> = (0..20).map(op).collect();
        let mut reached: Vec<u32> = Vec::new();
        for (index, direct) in predecessors(ops.clone()).into_iter().enumerate() {
            reached.push(direct.iter().fold(0, |all, &other| all | reached[other] | 1 << other));
            for earlier in 0..index {
                let clash = ops[earlier].iter().any(|a| ops[index].iter().any(|b| conflict(a, b)));
                assert!(!clash || reached[index] >> earlier & 1 == 1, "{earlier} {index} {ops:?}");
            }
        }
    }
}

#[test]
fn reads_and_other_resources_are_free() {
    let access = |number, writes| vec![Access { resource: Resource::Made(id_at(number)), writes }];
    let ops = [access(0, false), access(0, false), access(1, true), Vec::new(), access(0, true)];
    assert_eq!(predecessors(ops), [vec![], vec![], vec![], vec![], vec![0, 1]]);
}

#[test]
fn a_call_in_a_nested_module_is_not_to_the_outer_function_of_that_name() {
    let text = r#"func.func @f() { return }
        func.func @outer() { func.call @f() : () -> ()
          return }
        module {
          func.func @f() { "test.effect"() : () -> ()
            return }
          func.func @inner() { func.call @f() : () -> ()
            return }
        }"#;
    let registry = &Catalog::new(&[mlir_analyzer_upstream::FAMILY, crate::FAMILY]).new_registry();
    let (body, errors) = mlir_analyzer_syntax::parse_module(text, registry);
    assert_eq!(errors, []);
    let resources = Resources::of(&body, registry);
    let calls = body.walk().filter(|op| op.is("func.call"));
    let accesses: Vec<_> = calls.map(|op| resources.accesses(op, registry)).collect();
    assert_eq!(accesses, [vec![], vec![Access { resource: Resource::World, writes: true }]]);
}
