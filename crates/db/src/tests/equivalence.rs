//! Answers depend on the text alone: not on the edits that led to it, nor on where it is cut.

use fastrand::Rng;
use mlir_analyzer_analysis::deadness::Length;
use mlir_analyzer_ir::{Code, Diagnostic};
use mlir_analyzer_syntax::{
    Grain, PrintOptions, SyntaxKind, SyntaxNode, TextRange, TextSize, print_module,
};

use super::open;
use super::program::{edit, program};
use crate::Document;

const TINY: Grain = Grain::Bytes(90);

fn answers(document: &Document) -> Vec<String> {
    let diagnostics = document.diagnostics();
    let mut all: Vec<String> = diagnostics.iter().map(|it| format!("{it:?}")).collect();
    all.extend(document.liveness(Length::Full).iter().map(|it| format!("{it:?}")));
    if diagnostics.iter().all(|it| !it.is_error()) {
        for chunk in document.chunks() {
            let (body, _) = document.rewrite_chunk(chunk, &super::steps("tf-fused-kernel-matcher"));
            all.push(
                print_module(&body, document.registry(), PrintOptions::default(), &|_| None).text,
            );
        }
    }
    all
}

fn assert_same(ours: &Document, theirs: &Document, seed: u64) {
    let (ours, text, theirs) = (answers(ours), ours.text(), answers(theirs));
    let only = |a: &[String], b: &[String]| {
        a.iter().filter(|it| !b.contains(it)).cloned().collect::<Vec<_>>().join("\n")
    };
    assert!(
        ours == theirs,
        "seed {seed}:\n{text}\n{}\nagainst\n{}",
        only(&ours, &theirs),
        only(&theirs, &ours)
    );
}

/// Edits a program at random, taking most edits back, and calls `check` after each change.
fn wander(seed: u64, mut check: impl FnMut(&Document, &str)) {
    let mut rng = Rng::with_seed(seed);
    let mut text = program(&mut rng);
    let mut document = open(&text, TINY);
    assert_eq!(document.load_diagnostics(), [], "{text}");
    let mut undo: Vec<(TextRange, String)> = Vec::new();
    for _ in 0..24 {
        let (range, replacement) = undo.pop_if(|_| rng.u32(..5) < 3).unwrap_or_else(|| {
            let (range, replacement) = edit(&mut rng, &text);
            undo.push((
                TextRange::at(range.start(), TextSize::of(&replacement)),
                text[range].into(),
            ));
            (range, replacement)
        });
        text.replace_range(std::ops::Range::<usize>::from(range), &replacement);
        if seed % 2 == 1 && rng.bool() {
            document.keep_only(rng.usize(1..4));
        }
        document.edit(range, &replacement);
        check(&document, &text);
    }
}

fn seeds() -> std::ops::Range<u64> {
    0..std::env::var("SEEDS").map_or(8, |count| count.parse().unwrap())
}

#[test]
fn after_any_edits_every_answer_is_that_of_a_fresh_database() {
    for seed in seeds() {
        wander(seed, |document, text| {
            assert_eq!(document.text(), text);
            assert_same(document, &open(text, TINY), seed);
        });
    }
}

#[test]
fn tiny_segments_give_the_answers_of_the_uncut_text() {
    for seed in seeds() {
        wander(seed, |document, text| {
            let uncut = open(text, Grain::Uncut);
            // The uses of a name that is defined twice may be bound to either definition.
            let redefined = |document: &Document| -> Vec<_> {
                document
                    .load_diagnostics()
                    .iter()
                    .filter(|it| it.code == Code::Redefinition)
                    .map(|it| it.at)
                    .collect()
            };
            assert_eq!(redefined(document), redefined(&uncut), "seed {seed}:\n{text}");
            if redefined(document).is_empty() {
                assert_same(document, &uncut, seed);
            }
        });
    }
}

#[test]
fn trees_keep_every_byte_and_lines_are_found() {
    for seed in seeds() {
        wander(seed, |document, text| {
            for segment in document.segments() {
                let own = document.segment_text(segment);
                assert_eq!(
                    document.tree(segment, TextRange::up_to(TextSize::of(own))).to_string(),
                    own
                );
            }
            for (number, line) in text.split('\n').enumerate() {
                let (start, found) = document.line(number).unwrap();
                assert_eq!((found, document.line_column(start).line), (line, number));
            }
        });
    }
}

#[test]
fn the_tree_of_a_part_has_what_the_whole_tree_has_there() {
    let path = |tree: &SyntaxNode, offset| {
        let token = tree.token_at_offset(offset).right_biased().unwrap();
        let nodes = token.parent_ancestors().map(|node| (node.kind(), node.text_range()));
        let previous = token.prev_token().map(|it| (it.kind(), it.text_range()));
        (token.kind(), token.text_range(), previous, nodes.collect::<Vec<_>>())
    };
    let (mut rng, mut elisions) = (Rng::with_seed(0), 0);
    for seed in seeds() {
        wander(seed, |_, text| {
            // Without the module, the functions of the uncut text are outermost statements.
            let bare = text.replacen("module {\n", "", 1).replacen("\n}\n#here", "\n#here", 1);
            let (text, grain) =
                rng.choice([(text, Grain::Bytes(200)), (&bare, Grain::Uncut)]).unwrap();
            let document = open(text, grain);
            for _ in 0..2 {
                let (segment, offset) = document.segment_at(rng.u32(..text.len() as u32).into());
                let all = TextRange::up_to(TextSize::of(document.segment_text(segment)));
                let [part, whole] =
                    [TextRange::empty(offset), all].map(|it| document.tree(segment, it));
                assert_eq!(path(&part, offset), path(&whole, offset), "seed {seed}:\n{text}");
                assert_eq!(part.text(), whole.text());
                elisions += part
                    .children_with_tokens()
                    .filter(|it| it.kind() == SyntaxKind::Elided)
                    .count();
            }
        });
    }
    assert!(elisions > 20, "{elisions}");
}

#[test]
fn a_lone_return_ends_a_line_as_a_line_feed_does() {
    for seed in 0..10 {
        wander(seed, |document, text| {
            let returns = open(&text.replace('\n', "\r"), TINY);
            assert_same(&returns, document, seed);
            let end = TextSize::of(text);
            assert_eq!(returns.position(end), document.position(end));
        });
    }
}

#[test]
fn a_long_function_is_cut_again_as_it_grows() {
    let line = |index: u32| format!("  %v{index} = arith.negf %x : f32\n");
    let ops: String = (0..700).map(line).collect();
    let mut document =
        open(&format!("func.func @f(%x: f32) {{\n{ops}  return\n}}\n"), Grain::Bytes(600));
    for index in 1000..1400 {
        document.edit(TextRange::empty(document.line(300).unwrap().0), &line(index));
        assert!(document.segments().all(|it| document.segment_text(it).len() < 8 * 600));
    }
}

/// Long functions whose ops use values, constants and shapes from far away.
fn long_functions(rng: &mut Rng) -> String {
    let mut text = String::from("module {\n");
    for name in ["f", "g"] {
        text += &format!("  func.func @{name}(%x: tensor<?xf32>, %p: i1) -> tensor<?xf32> {{\n");
        text += "    %n0 = arith.constant 3 : index\n    %v0 = tensor.empty(%n0) : tensor<?xf32>\n";
        for index in 1..25 {
            let [a, b] = [(); 2].map(|()| rng.usize(..index));
            text += &format!("    %n{index} = arith.addi %n{a}, %n{b} : index\n");
            text += &match rng.u32(..5) {
                0 => format!("    %v{index} = tensor.empty(%n{a}) : tensor<?xf32>\n"),
                1 if name == "g" => format!(
                    "    %v{index} = call @f(%v{a}, %p) : (tensor<?xf32>, i1) -> tensor<?xf32>\n"
                ),
                2 => format!(
                    "    %v{index} = scf.if %p -> tensor<?xf32> {{\n      %in = arith.negf %v{a} : tensor<?xf32>\n      \
                     %on = arith.negf %in : tensor<?xf32>\n      scf.yield %on : tensor<?xf32>\n    }} else {{\n      \
                     scf.yield %v{a} : tensor<?xf32>\n    }}\n"
                ),
                _ => format!("    %v{index} = arith.addf %v{a}, %v{b} : tensor<?xf32>\n"),
            };
        }
        text += "    return %v24 : tensor<?xf32>\n  }\n";
    }
    text + "}\n"
}

#[test]
fn an_edit_reaches_all_that_it_bears_on_and_braces_are_repaired_as_in_a_fresh_file() {
    const CHANGES: [(&str, &str); 16] = [
        ("constant 3", "constant 5"),
        ("addi", "muli"),
        ("%n1", "%n2"),
        ("%v1", "%v2"),
        ("%v2", "%x"),
        ("%p: i1", "%p: i8"),
        ("%x: tensor<?", "%x: tensor<4"),
        ("@f", "@h"),
        ("func @f", "func private @f"),
        ("\n    %v", "\n    scf.if %p {\n    %v"),
        ("\n    %n", "\n  scf.if %p {\n    %n"),
        ("\n    %n", "\n    }\n    %n"),
        ("    }\n", ""),
        (" {\n", "\n"),
        ("\n    ", "\n"),
        ("    }", "  }"),
    ];
    let seen = |document: &Document| {
        let facts = document
            .values_near(document.range())
            .map(|it| (it.range().map(|it| it.start()), it.fact()));
        let mut facts: Vec<_> = facts.collect();
        facts.sort_by_key(|(start, _)| *start);
        (document.diagnostics(), facts)
    };
    for seed in seeds() {
        let mut rng = Rng::with_seed(seed);
        let (mut text, grain) = (long_functions(&mut rng), Grain::Bytes(rng.u32(60..400)));
        let (mut document, mut undo) = (open(&text, grain), Vec::new());
        for _ in 0..30 {
            let Some((at, old, new)) = undo.pop_if(|_| rng.bool()).or_else(|| {
                let (old, new) = rng.choice(CHANGES)?;
                let at =
                    rng.choice(text.match_indices(old).map(|(at, _)| at).collect::<Vec<_>>())?;
                undo.push((at, new, old));
                Some((at, old, new))
            }) else {
                continue;
            };
            text.replace_range(at..at + old.len(), new);
            document.edit(TextRange::at(TextSize::new(at as u32), TextSize::of(old)), new);
            let (ours, fresh) = (seen(&document), seen(&open(&text, grain)));
            let only = |a: &[_], b: &[_]| {
                a.iter().filter(|it| !b.contains(*it)).cloned().collect::<Vec<_>>()
            };
            let differences: [Vec<Diagnostic<TextRange>>; 2] =
                [only(&ours.0, &fresh.0), only(&fresh.0, &ours.0)];
            assert!(
                ours == fresh,
                "seed {seed}, {old:?} to {new:?} at {at}: {differences:?}\n{text}"
            );
        }
    }
}
