//! Shrinking a file while a judge still wants it.
//!
//! Each kind of cut is tried on all its places at once, then on halves, quarters and so on.

mod cuts;
mod signatures;
mod text;

use std::collections::HashSet;
use std::ops::Range;

use mlir_analyzer_db::Document;
use mlir_analyzer_ir::{Body, Code, Op};
use mlir_analyzer_syntax::PrintOptions;
use xxhash_rust::xxh3::xxh3_128;

use self::cuts::{KINDS, with_cuts};
use crate::opt::print_unchecked;

/// The judge wants no more to be tried.
#[derive(Debug)]
pub struct Stopped;

pub trait Judge {
    /// How many texts it can judge at once.
    fn width(&self) -> usize;
    /// The index of the first text that still has what is looked for.
    fn first_wanted(&mut self, texts: &[&str]) -> Result<Option<usize>, Stopped>;
    /// Told of each text that becomes the best so far.
    fn improved(&mut self, text: &str, ops: usize) -> Result<(), Stopped>;
    /// Asked before the work on each candidate, of which many are never judged.
    fn may_go_on(&self) -> Result<(), Stopped>;
}

struct Reducer<'a> {
    original: &'a Document,
    judge: &'a mut dyn Judge,
    best: String,
    /// The errors of the best text. A candidate may have no others.
    errors: Vec<Code>,
    /// The hashes of the texts that need no second look.
    seen: HashSet<u128>,
}

/// Shrinks `document`, which the judge must want. The results go to [`Judge::improved`].
pub fn reduce(document: &Document, judge: &mut dyn Judge) -> Result<(), Stopped> {
    let best = document.text();
    let seen = HashSet::from([xxh3_128(best.as_bytes())]);
    let mut reducer = Reducer { original: document, judge, best, errors: errors(document), seen };
    loop {
        let before = reducer.best.clone();
        reducer.cut_text(|_, text| text::passes(text))?;
        reducer.cut_text(|document, _| text::chunks(document))?;
        if !reducer.cut_ops()? {
            reducer.cut_text(|_, text| text::statements(text))?;
        }
        if reducer.best == before {
            return Ok(());
        }
    }
}

/// Those that the text spells out.
pub fn count_ops(document: &Document) -> usize {
    document.ops_near(document.range()).filter(|op| op.is_written()).count()
}

fn errors(document: &Document) -> Vec<Code> {
    document.load_diagnostics().iter().filter(|it| it.is_error()).map(|it| it.code).collect()
}

impl Reducer<'_> {
    /// Takes the first of `candidates` that the judge wants, and gives what came with it.
    fn take_first<T>(
        &mut self,
        candidates: impl Iterator<Item = Option<(String, T)>>,
    ) -> Result<Option<T>, Stopped> {
        // Runs after a wanted one are wasted, so more start at once only while none is.
        let (mut candidates, mut width) = (candidates.fuse(), 1);
        loop {
            let mut batch = Vec::new();
            while batch.len() < width {
                self.judge.may_go_on()?;
                let Some(candidate) = candidates.next() else { break };
                let Some((text, extra)) = candidate else { continue };
                let hash = xxh3_128(text.as_bytes());
                if !self.seen.insert(hash) {
                    continue;
                }
                let read = self.original.alike(&text);
                let found = errors(&read);
                if found.len() <= self.errors.len()
                    && found.iter().all(|it| self.errors.contains(it))
                {
                    batch.push((text, extra, hash, found, count_ops(&read)));
                }
            }
            if batch.is_empty() {
                return Ok(None);
            }
            let texts: Vec<&str> = batch.iter().map(|it| it.0.as_str()).collect();
            if let Some(index) = self.judge.first_wanted(&texts)? {
                batch[index + 1..].iter().for_each(|it| _ = self.seen.remove(&it.2));
                let (text, extra, _, found, ops) = batch.swap_remove(index);
                (self.best, self.errors) = (text, found);
                self.judge.improved(&self.best, ops)?;
                return Ok(Some(extra));
            }
            width = (2 * width).min(self.judge.width().max(1));
        }
    }

    /// Makes as many of the cuts that `list` gives as the judge allows. It goes from the last to the
    /// first, so a cut need only stay meaningful when later ones are made.
    fn bisect<State, Cut>(
        &mut self,
        state: &mut State,
        list: impl Fn(&State) -> Vec<Cut>,
        apply: impl Fn(&State, &[Cut]) -> Option<(String, State)>,
    ) -> Result<(), Stopped> {
        let mut size = usize::MAX;
        loop {
            let cuts = list(state);
            size = size.min(cuts.len());
            if size == 0 {
                return Ok(());
            }
            let mut groups = cuts.rchunks(size).enumerate();
            loop {
                let candidates = groups.clone().map(|(index, group)| {
                    apply(state, group).map(|(text, next)| (text, (index, next)))
                });
                let Some((taken, next)) = self.take_first(candidates)? else { break };
                *state = next;
                groups.find(|(index, _)| *index == taken);
            }
            size = if size == 1 { 0 } else { size.div_ceil(2) };
        }
    }

    fn cut_text(&mut self, list: fn(&Document, &str) -> Vec<Range<usize>>) -> Result<(), Stopped> {
        let original = self.original;
        // What is cut is blanked, so that the other cuts keep their places.
        let mut state = self.best.clone();
        let ranges = |text: &String| {
            let blanked = text.replace(text::GAP, " ");
            let mut all = list(&original.alike(&blanked), &blanked);
            all.retain(|it| !text[it.clone()].trim_matches([text::GAP, '\n']).is_empty());
            all
        };
        self.bisect(&mut state, ranges, |text, cuts| {
            let next = text::with_gaps(text, cuts);
            (!text::orphans_a_use(text, &next)).then(|| (text::closed_up(&next), next))
        })
    }

    /// Returns whether that leaves nothing for cuts in the text to find.
    fn cut_ops(&mut self) -> Result<bool, Stopped> {
        let document = self.original.alike(&self.best);
        let [chunk] = document.chunks()[..] else { return Ok(false) };
        if document.has_syntax_errors() {
            return Ok(false);
        }
        let mut body = document.start_rewrite(chunk).body;
        let print = |body: &Body, options| print_unchecked(&document, chunk, body, options).ok();
        let plain = PrintOptions::default();
        let mut forms = vec![plain, PrintOptions { keep_names: true, ..plain }];
        if self.best.contains("loc(") {
            forms.push(PrintOptions { debug_info: true, ..plain });
        }
        forms.extend(forms.clone().into_iter().map(|it| PrintOptions { generic: true, ..it }));
        // The user's tool may have another version of a dialect's syntax.
        if self.best.lines().any(|it| it.trim_start().starts_with("\"func.func\"")) {
            let half = forms.len() / 2;
            forms.rotate_left(half);
        }
        let unchanged = forms.iter().find(|it| print(&body, **it).as_ref() == Some(&self.best));
        let options = match unchanged {
            Some(options) => Some(*options),
            None => self.take_first(forms.iter().map(|it| Some((print(&body, *it)?, *it))))?,
        };
        let Some(options) = options else { return Ok(false) };
        for list in KINDS {
            self.bisect(
                &mut body,
                |body| list(body, document.registry()),
                |body, cuts| {
                    let next = with_cuts(body, cuts, document.registry());
                    Some((print(&next, options)?, next))
                },
            )?;
        }
        Ok(body.walk().all(Op::is_exact))
    }
}
