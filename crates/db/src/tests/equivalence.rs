//! Answers depend on the text alone: not on the edits that led to it, nor on where it is cut.

use fastrand::Rng;
use mlir_analyzer_analysis::deadness::Length;
use mlir_analyzer_ir::Code;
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
fn a_long_function_is_cut_the_same_way_however_it_came_about() {
    let line = |index: u32| format!("  %v{index} = arith.negf %x : f32\n");
    let (mut rng, grain) = (Rng::with_seed(0), Grain::Bytes(600));
    // It starts just short of the size from which cuts are made even.
    let ops: String = (0..620).map(line).collect();
    let mut document = open(&format!("func.func @f(%x: f32) {{\n{ops}  return\n}}\n"), grain);
    let texts = |it: &Document| {
        it.segments().map(|segment| it.segment_text(segment).to_owned()).collect::<Vec<_>>()
    };
    let first = grain.spacing(document.len().into());
    for index in 1000..1150 {
        let start = document.line(rng.usize(1..600)).unwrap().0;
        document.edit(TextRange::empty(start), &line(index));
        assert_eq!(texts(&document), texts(&open(&document.text(), grain)));
    }
    assert_ne!(grain.spacing(document.len().into()), first);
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
