//! What must hold of any program. `SEEDS=N` tries more of them.

mod programs;

use fastrand::Rng;
use mlir_analyzer::bundled;
use mlir_analyzer_db::{Document, Options};
use mlir_analyzer_driver::Optimization;
use mlir_analyzer_driver::Optimized;
use mlir_analyzer_driver::optimize;
use mlir_analyzer_ide::apply_edits;
use mlir_analyzer_ide::assist_edits;
use mlir_analyzer_ide::assists;
use mlir_analyzer_ide::rename;
use mlir_analyzer_interpreter::Verdict;
use mlir_analyzer_syntax::{PrintOptions, TextSize};

use self::programs::{FAMILIES, Family};

/// Panics unless the text loads.
fn open(text: &str) -> Document {
    let document =
        Document::new(text, mlir_analyzer::bundled().registry().clone(), Options::default());
    let errors: Vec<_> =
        document.load_diagnostics().into_iter().filter(|it| it.is_error()).collect();
    assert_eq!(errors, [], "{text}");
    document
}

fn for_each_seed(count: u64, mut check: impl FnMut(&Family, &mut Rng)) {
    for seed in 0..std::env::var("SEEDS").map_or(count, |it| it.parse().unwrap()) {
        FAMILIES.iter().for_each(|family| check(family, &mut Rng::with_seed(seed)));
    }
}

fn validated(text: &str, pipeline: &str, fast_math: bool) -> Optimized {
    let steps = &bundled().with_fast_math(fast_math).parse_pipeline(pipeline).unwrap();
    optimize(&open(text), Optimization { steps, validates: true, ..Optimization::default() })
}

#[test]
fn passes_keep_results_and_effects() {
    let (mut agreed, mut caught) = (0, 0);
    for_each_seed(12, |family, rng| {
        let (text, pipeline) = (family.program(rng, false), family.pipeline(rng));
        let result = validated(&text, &pipeline, false);
        assert_eq!(result.diagnostics, [], "{pipeline}\n{text}");
        for it in &result.verdicts {
            assert!(!matches!(it.verdict, Verdict::Different(_)), "{pipeline}: {it}\n{text}");
            agreed += usize::from(matches!(it.verdict, Verdict::Same { .. }));
        }
        let inexact = validated(&text, &pipeline, true).verdicts;
        caught += inexact.iter().filter(|it| matches!(it.verdict, Verdict::Different(_))).count();
    });
    assert!(agreed > 100, "only {agreed} functions were compared");
    assert!(caught > 1, "only {caught} inexact rewrites were noticed");
}

#[test]
fn what_unknown_ops_mention_stays() {
    for_each_seed(15, |family, rng| {
        let (text, pipeline) = (family.program(rng, true), family.pipeline(rng) + ",symbol-dce");
        let steps = &bundled().parse_pipeline(&pipeline).unwrap();
        let print = PrintOptions { generic: rng.bool(), ..PrintOptions::default() };
        let result = optimize(&open(&text), Optimization { steps, print, ..Default::default() });
        let printed = &result.text;
        assert_eq!(result.diagnostics, [], "{pipeline}\n{text}");
        open(printed);
        let in_main = text.split("func.func").filter(|it| it.starts_with(" @main"));
        let wanted: usize = in_main.map(|it| it.matches("toy.").count()).sum();
        assert!(printed.matches("toy.").count() >= wanted, "{pipeline}\n{text}\n{printed}");
        let mentions = |what| printed.lines().any(|it| it.contains("toy.") && it.contains(what));
        let has_kept = printed.contains("private @kept") || printed.contains("= \"kept\"");
        assert!(!mentions("@kept") || has_kept, "{printed}");
        assert!(!mentions("<blob>") || printed.contains("0x010000002A"), "{printed}");
        assert!(!mentions("#note") || printed.contains("#note = \"a note\""), "{printed}");
    });
}

#[test]
fn actions_and_renames_leave_a_valid_program() {
    let (mut applied, mut renamed) = (0, 0);
    for_each_seed(5, |family, rng| {
        let text = family.program(rng, true);
        let (document, hints) = (open(&text), open(&text).diagnostics());
        let sigils: Vec<_> = text.match_indices(['%', '@']).map(|it| it.0).collect();
        for at in rng.choose_multiple(sigils, 6) {
            let offset = TextSize::new(at as u32 + 1);
            for assist in assists(&document, offset, &hints) {
                if let Ok(edits) = assist_edits(&document, assist.kind, assist.offset) {
                    open(&apply_edits(&text, &edits));
                    applied += 1;
                }
            }
            if let Ok(edits) = rename(&document, offset, "fresh") {
                let changed = apply_edits(&text, &edits);
                assert!(changed[..at + 7].contains("fresh"), "{changed}");
                open(&changed);
                renamed += 1;
            }
        }
    });
    assert!(applied > 50 && renamed > 50, "only {applied} actions and {renamed} renames applied");
}
