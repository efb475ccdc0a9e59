//! Graphs that are large, deep, or made to blow predicates up.

use std::fmt::Write;

use super::{counted_loop, parse};
use crate::deadness::{Deadness, Length};

fn live_when(nodes: &str, name: &str, length: Length) -> String {
    let body = parse(nodes);
    let value = body.walk().flat_map(|op| op.results()).find(|it| it.name() == name).unwrap();
    Deadness::of(&body).live_when(value.id(), length).unwrap()
}

#[test]
fn conditionals_nested_200_deep_close_again() {
    let mut nodes = "t0 = Neg x\n".to_owned();
    for level in 1..=200 {
        let outer = level - 1;
        writeln!(nodes, "c{level} = Neg x\nf{level} t{level} = Switch t{outer} c{level}").unwrap();
    }
    nodes += "m200 = Neg t200\n";
    for level in (1..=200).rev() {
        writeln!(nodes, "m{} = Merge f{level} m{level}", level - 1).unwrap();
    }
    nodes += "fetch m0";
    assert_eq!(live_when(&nodes, "m0", Length::Full), "#true");
    assert_eq!(live_when(&nodes, "t200", Length::Full).matches('&').count(), 199);
    let cut = live_when(&nodes, "t200", Length::Readable);
    assert!(
        cut.len() < 120 && cut.starts_with("(*%c1 & *%c2 & ") && cut.ends_with(" & …)"),
        "{cut}"
    );
}

#[test]
fn loops_nested_200_deep_are_left_again() {
    let mut nodes = "l200.next = Neg l200.body".to_owned();
    for level in (1..=200).rev() {
        let outer = format!("l{}", level - 1);
        nodes = counted_loop(&format!("l{level}"), &format!("{outer}.body"), &nodes);
        writeln!(nodes, "{outer}.next = Neg {outer}.body").unwrap();
    }
    let nodes = format!("f l0.body = Switch x p\n{nodes}\nfetch");
    assert_eq!(live_when(&nodes, "l1.out", Length::Full), "*%p");
    assert_eq!(live_when(&nodes, "l200.out", Length::Full).matches('{').count(), 199);
}

#[test]
fn a_predicate_of_exponential_length_is_cut() {
    let mut nodes = "f0 v0 = Switch x p\n".to_owned();
    for level in 1..=300 {
        let last = level - 1;
        let step = "c@ = Neg x\nf@ t@ = Switch x c@\nd@ = Neg x\ng@ u@ = Switch x d@
            a@ = AddV2 LAST t@\nm@ = Merge LAST u@\nb@ = AddV2 m@ f@\nv@ = Merge a@ b@\n";
        nodes += &step.replace('@', &level.to_string()).replace("LAST", &format!("v{last}"));
    }
    let text = live_when(&(nodes + "fetch v300"), "v300", Length::Full);
    assert!(text.contains('…') && text.len() < 2 << 20);
}
