//! After any edits, the answers are those for the same text opened afresh.
#![no_main]

use mlir_analyzer_driver::{diagnostics, shapes};
use mlir_analyzer_fuzz::{TINY, choices, edit, mutate, open};
use mlir_analyzer_ide::{Document, TextRange, TextSize};

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, most: usize, seed: u32| {
    mutate(data, size, most, seed)
});

fn answers(document: &Document) -> String {
    let types: Vec<_> = shapes(document).into_iter().map(|it| (it.range, it.ty)).collect();
    format!("{:?}\n{types:?}", diagnostics(document))
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (mut rng, mut text) = (choices(text), text.to_owned());
    let mut document = open(&text, TINY);
    answers(&document);
    let mut undo = None;
    for _ in 0..4 {
        let (range, new) = undo.take().filter(|_| rng.bool()).unwrap_or_else(|| {
            let (range, new) = edit(&mut rng, &text);
            undo = Some((range.start..range.start + new.len(), text[range.clone()].to_owned()));
            (range, new)
        });
        let [start, end] = [range.start, range.end].map(|offset| TextSize::new(offset as u32));
        document.edit(TextRange::new(start, end), &new);
        text.replace_range(range, &new);
        assert_eq!(document.text(), text);
        assert_eq!(answers(&document), answers(&open(&text, TINY)), "for\n{text}");
    }
});
