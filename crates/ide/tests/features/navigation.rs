use expect_test::expect;
use itertools::Itertools;
use mlir_analyzer_ide::{self as ide, Document, OutlineItem, TextSize};

use crate::{PROGRAM, answer, at, check, show};

fn references(needle: &str) -> String {
    answer(&at(PROGRAM, needle), |document, offset| {
        let all = ide::references(document, offset);
        assert_eq!(ide::highlights(document, offset), all);
        let definition = all.iter().find(|it| it.is_definition).map(|it| it.range);
        assert_eq!(ide::definition(document, offset), definition);
        all.iter()
            .map(|it| show(document, it.range) + if it.is_definition { "*" } else { "" })
            .join(" ")
    })
}

#[test]
fn a_value_is_found_in_its_own_function_and_in_unknown_ops() {
    assert_eq!(references("%a = "), "5:%a* 6:%a 8:%a 9:%a 11:%a");
    assert_eq!(references("%a, %pair#0"), references("%a = "));
    assert_eq!(references("%a) : (!row) -> ()"), "16:%a* 17:%a");
    assert_eq!(references("%pair#1"), "6:%pair* 7:%pair");
    assert_eq!(references("%pair:2"), "6:%pair* 7:%pair 9:%pair");
}

#[test]
fn blocks_symbols_and_aliases_are_found() {
    assert_eq!(references("^done(%b"), "11:^done 11:^done 12:^done*");
    assert_eq!(references("@helper("), "7:@helper 15:\"helper\"* 20:@helper");
    assert_eq!(references("@helper}"), references("\"helper\""));
    assert_eq!(references("@outer {"), "3:@outer* 20:@outer");
    assert_eq!(references("#map}"), "1:#map* 6:#map");
    assert_eq!(references("#here)"), "20:#here 21:#here*");
}

fn renamed(needle: &str, name: &str) -> String {
    answer(&at(PROGRAM, needle), |document, offset| match ide::rename(document, offset, name) {
        Ok(edits) => ide::apply_edits(&document.text(), &edits),
        Err(why) => why,
    })
}

#[test]
fn a_rename_changes_every_mention_and_refuses_a_clash() {
    assert_eq!(renamed("%pair#1", "halves"), PROGRAM.replace("%pair", "%halves"));
    assert_eq!(renamed("^done", "^exit"), PROGRAM.replace("^done", "^exit"));
    assert_eq!(renamed("!row", "vec"), PROGRAM.replace("!row", "!vec"));
    assert_eq!(
        renamed("@helper", "a b"),
        PROGRAM.replace("@helper", "@\"a b\"").replace("helper", "a b")
    );
    assert_eq!(renamed("%b =", "result"), "`%result` is defined already");
    assert_eq!(renamed("@helper", "main"), "`@main` is defined already");
    assert_eq!(renamed("%b =", "1st"), "`%1st` is not a valid name");
    assert!(renamed("%a: !row", "x").contains("\"func.return\"(%x)"));
}

fn tree(items: &[OutlineItem]) -> String {
    let item = |it: &OutlineItem| match &it.children[..] {
        [] => it.name.clone(),
        children => format!("{}({})", it.name, tree(children)),
    };
    items.iter().map(item).join(" ")
}

#[test]
fn the_outline_nests_and_can_be_searched() {
    check(PROGRAM, |it, _| tree(&ide::outline(it)), expect!["#map !row @outer(@main @helper)"]);
    check(PROGRAM, |it, _| tree(&ide::search_symbols(it, "hlp")), expect!["@helper"]);
}

#[test]
fn calls_are_listed_both_ways() {
    let list = |find: fn(&Document, TextSize) -> Option<Vec<ide::Call>>| {
        move |document: &Document, offset| {
            let call =
                |it: ide::Call| format!("{} at {}", it.function.name, show(document, it.ranges[0]));
            find(document, offset).unwrap().into_iter().map(call).join(", ")
        }
    };
    check(&at(PROGRAM, "\"helper\""), list(ide::incoming_calls), expect!["@main at 7:@helper"]);
    check(&at(PROGRAM, "@main"), list(ide::outgoing_calls), expect!["@helper at 7:@helper"]);
}

#[test]
fn regions_fold_and_selections_grow() {
    let folds =
        |it: &Document, _| ide::folds(it).iter().map(|it| format!("{:?}", it.lines)).join(" ");
    check(PROGRAM, folds, expect!["0..=1 2..=17 3..=12 7..=8 14..=16"]);
    let lengths = |it: &Document, offset| {
        ide::selection_ranges(it, offset).iter().map(|range| u32::from(range.len())).join(" ")
    };
    check(&at(PROGRAM, "%pair#1"), lengths, expect!["5 7 48 337 379 531 545 697"]);
}

#[test]
fn a_location_links_to_its_source_line() {
    let links = |document: &Document, offset| {
        let all = ide::source_links(document);
        assert_eq!(ide::source_line_at(document, offset).as_ref(), Some(&all[0].1));
        all.iter().map(|(range, to)| format!("{} {to:?}", show(document, *range))).join("\n")
    };
    check(
        &at(PROGRAM, "model.py"),
        links,
        expect![[r#"21:"model.py":12:4 SourceLine { path: "model.py", line: 12, column: 4 }"#]],
    );
}
