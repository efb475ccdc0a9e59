//! One case for each rule and each finding.

use std::fmt::Write;

use expect_test::{Expect, expect};

use super::{counted_loop, parse};
use crate::deadness::{Deadness, Length};

/// Shows the predicates of the values named in `shown`, and then every finding.
fn check(nodes: &str, shown: &str, expected: Expect) {
    let body = parse(nodes);
    let deadness = Deadness::of(&body);
    let mut text = String::new();
    for name in shown.split_whitespace() {
        let value = body.walk().flat_map(|op| op.results()).find(|it| it.name() == name).unwrap();
        let predicate = deadness.live_when(value.id(), Length::Full);
        writeln!(text, "{name}: {}", predicate.as_deref().unwrap_or("nothing")).unwrap();
    }
    for finding in &deadness.findings {
        writeln!(text, "{}: {}", finding.code.name(), finding.message).unwrap();
        for line in finding.labels.iter().map(|(_, label)| label).chain(&finding.notes) {
            writeln!(text, "  {line}").unwrap();
        }
    }
    expected.assert_eq(&text);
}

#[test]
fn common_factors_and_complements_close_nested_conditionals() {
    check(
        "a b = Switch x p
        c d = Switch b q
        inner = Merge c d
        partly = Merge a c
        outer = Merge a inner
        _any = ControlTrigger
        fetch _any",
        "c inner partly outer",
        expect![[r#"
            c: (*%p & ~*%q)
            inner: *%p
            partly: (~*%p | (*%p & ~*%q))
            outer: #true
        "#]],
    );
}

#[test]
fn the_last_output_of_a_switch_n_is_its_default() {
    check(
        "a b c _s = _SwitchN x k\n m = Merge b c\n fetch",
        "a b c _s m",
        expect![[r#"
        a: %k=0
        b: (~%k=0 & %k=1)
        c: (~%k=0 & ~%k=1)
        _s: #true
        m: ~%k=0
    "#]],
    );
}

#[test]
fn control_edges_carry_deadness_except_into_a_merge_or_a_trigger() {
    check(
        "a b = Switch x p
        got _got = _Recv b
        gated = Neg x _got
        m = Merge a _got
        _t = ControlTrigger _got
        fetch",
        "gated m _t",
        expect![[r#"
            gated: (*%p & %got)
            m: ~*%p
            _t: #true
        "#]],
    );
}

#[test]
fn an_exit_gets_back_the_predicate_of_its_entry() {
    let inner = counted_loop("j", "i.body", "j.next = Neg j.body");
    let outer = counted_loop("i", "b", &format!("{inner}\ni.next = Neg i.body"));
    check(
        &format!("a b = Switch x p\n{outer}\nfetch"),
        "i i.back j j.out i.out",
        expect![[r#"
        i: {*%p,&,*%i.go}<i>
        i.back: (*%i.go & {*%p,&,*%i.go}<i>)
        j: {(*%i.go & {*%p,&,*%i.go}<i>),&,*%j.go}<j;i>
        j.out: (*%i.go & {*%p,&,*%i.go}<i>)
        i.out: *%p
    "#]],
    );
}

#[test]
fn loop_variables_that_start_differently_keep_their_own_symbols() {
    let body = "v.in = Enter i b
        v.back token.v = Source
        v = Merge v.in v.back
        v.done v.body = Switch v i.go
        v.out = Exit v.done
        Sink token.v v.body
        i.next = Neg i.body";
    let nodes = format!("a b = Switch x p\n{}\nfetch v.out", counted_loop("i", "x", body));
    check(
        &nodes,
        "i v v.out",
        expect![[r#"
        i: {#true,&,*%i.go}<i>
        v: {*%p,&,(%i & *%i.go)}<i>
        v.out: {*%p,&,(%i & *%i.go)}<i>
    "#]],
    );
}

#[test]
fn a_graph_whose_frames_clash_is_left_out() {
    check(
        "a b = Switch x p\n e = Enter f a\n both = AddV2 e b\n fetch b",
        "b",
        expect![[r#"
        b: nothing
    "#]],
    );
    check(
        "out = Exit x\n fetch",
        "out",
        expect![[r#"
        out: nothing
    "#]],
    );
    let reentered =
        counted_loop("i", "x", "i.next = Neg i.body") + "n = Neg i.out\n e = Enter i n\n fetch";
    check(
        &reentered,
        "i",
        expect![[r#"
        i: nothing
    "#]],
    );
}

#[test]
fn deadness_is_reported_where_it_starts() {
    check(
        "on = true
        a b = Switch x on
        follows = Neg a
        c d = Switch x p
        e f = Switch d p
        unused g = Switch d p
        fetch follows e",
        "",
        expect![[r#"
            never-live: `%a` is never live: its Switch tests `%on`, which is a constant
              the constant
            never-live: `%e` is never live: its Switch tests `%p`, which an earlier Switch has decided
              this Switch gives `%d` only when `%p` is true
            dead-fetch: `%follows` is fetched, but is never live
              it is dead from here on
            dead-fetch: `%e` is fetched, but is never live
              it is dead from here on
        "#]],
    );
}

#[test]
fn a_clash_names_only_the_switches_that_disagree() {
    check(
        "a b = Switch x p
        c d = Switch b q
        n = Neg d
        sum = AddV2 a n
        later = Neg sum
        fetch",
        "",
        expect![[r#"
            never-live-together: this never runs: its inputs are never all live
              this Switch gives `%a` only when `%p` is false
              this Switch gives `%b` only when `%p` is true
              `%a` is live when `~*%p`
              `%n` is live when `(*%p & *%q)`
        "#]],
    );
}

#[test]
fn a_merge_races_only_if_one_input_implies_another() {
    check(
        "a b = Switch x p
        c d = Switch b q
        e f = Switch x r
        racy = Merge b d
        unrelated = Merge b f
        fetch",
        "",
        expect![[r#"
            merge-race: this Merge races: whenever `%d` is live, so is `%b`
              this Switch gives `%d` only when `%q` is true
              this Switch gives `%b` only when `%p` is true
              `%d` is live when `(*%p & *%q)`
              `%b` is live when `*%p`
        "#]],
    );
}

#[test]
fn a_fetch_may_be_dead_only_in_a_run_that_can_happen() {
    check(
        "copy = Identity p
        opposite = LogicalNot p
        a b = Switch x copy
        c d = Switch x opposite
        whole = Merge b d
        e f g = _SwitchN x k
        all = Merge e f g
        some = Merge e g
        fetch whole all some",
        "whole",
        expect![[r#"
            whole: (*%copy | *%opposite)
            dead-fetch: `%some` is fetched, but may be dead
              this Switch gives `%e` only when `%k` is 0
              this Switch gives `%g` only when `%k` is none of the other cases
              `%some` is live when `(%k=0 | (~%k=0 & ~%k=1))`
              it is dead when `~%k=0 & %k=1`
        "#]],
    );
}
