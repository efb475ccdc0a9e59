//! Gathering a file's diagnostics, and giving them their spans.

use itertools::Itertools;
use mlir_analyzer_ir::{Anchor, Code, Diagnostic, Op};
use mlir_analyzer_schema::Trait;
use mlir_analyzer_syntax::TextRange;
use rustc_hash::FxHashSet;

use crate::Document;
use crate::aliases::alias_owners;
use crate::checks::{Checked, checked};
use crate::database::Db;
use crate::inputs::Segment;
use crate::link::{Finder, names_around};
use crate::log::Kept;
use crate::parse::{body, parse};
use crate::point::{Point, Site};
use crate::sites::op_of;
use crate::watchlist::Watchlist;

/// How many undefined names get a search for what was meant.
const MOST_SUGGESTIONS: usize = 20;
/// For how many names that are defined twice the errors at their uses are left out.
const MOST_DOUBTED: usize = 100;

/// The syntax errors of a segment, with ranges in its text.
fn syntax_errors(db: &dyn Db, segment: Segment) -> impl Iterator<Item = &Diagnostic<TextRange>> {
    let parsed = parse(db, segment);
    let has_aliases = !parsed.aliases.is_empty() || !parsed.location_aliases.is_empty();
    parsed.diagnostics.iter().chain(if has_aliases { alias_errors(db, segment) } else { &[] })
}

#[salsa::tracked(no_eq)]
fn watchlist(_db: &dyn Db) -> Kept<Watchlist> {
    Kept::default()
}

impl Document {
    /// The segments that have something to report but for shapes and unused values, or may have
    /// after any edit.
    pub(crate) fn suspects(&self) -> Vec<Segment> {
        self.watched(watchlist(self.db()), |db, segment, _| {
            let Checked { uses, scopes, verifier, dead_code, looks_far } = checked(db, segment);
            let has_errors = [uses, scopes, verifier].iter().any(|all| !all.is_empty());
            let has_findings = !dead_code.unreachable.is_empty() || !dead_code.graphs.is_empty();
            syntax_errors(db, segment).next().is_some() || has_errors || has_findings || *looks_far
        })
    }
    /// What the real tool would find in loading the file: syntax, names and verification. In the
    /// order of the text.
    pub fn load_diagnostics(&self) -> Vec<Diagnostic<TextRange>> {
        let db = self.db();
        let (mut all, mut uses) = (Vec::new(), Vec::new());
        for segment in self.suspects() {
            let found = checked(db, segment);
            let absolute = |range: &TextRange| self.absolute(segment, *range);
            all.extend(
                syntax_errors(db, segment)
                    .map(|it| it.locate(absolute(&it.at), |range| Some(absolute(range)))),
            );
            all.extend(found.scopes.iter().chain(&found.verifier).filter_map(|it| self.show(it)));
            uses.extend(found.uses.iter().filter_map(|it| Some((self.range_of(it.at)?, it))));
        }
        uses.sort_by_key(|(range, _)| range.start());
        let mut seen = FxHashSet::default();
        uses.retain(|(_, error)| seen.insert((function_around(db, error.at), &error.message)));
        // One slip in an op's signature mistypes all its operands.
        uses.dedup_by(|(_, later), (_, first)| {
            let op =
                |error: &Diagnostic<Site>| (error.at.segment, error.at.anchor.op(), error.code);
            later.code == Code::TypeMismatch && op(later) == op(first)
        });
        for (index, (range, error)) in uses.into_iter().enumerate() {
            let shown = error.locate(range, |&site| self.range_of(site));
            let wants_suggestion = index < MOST_SUGGESTIONS && error.code == Code::UndefinedValue;
            all.push(match wants_suggestion.then(|| similar_value(db, error.at)).flatten() {
                Some(name) => shown.suggest(range, format!("%{name}")),
                None => shown,
            });
        }
        self.drop_doubtful(&mut all);
        sorted(all)
    }

    /// Drops the errors at the uses of a name that is defined twice, which may mean either value.
    fn drop_doubtful(&self, all: &mut Vec<Diagnostic<TextRange>>) {
        let name =
            |at: TextRange| Some(self.slice(at).strip_prefix('%')?.split('#').next()?.to_owned());
        let scope = |at: TextRange| {
            (self.op_at(at.start()).and_then(|op| op.function()), self.chunk_at(at.start()).root)
        };
        let twice = all.iter().filter(|it| it.code == Code::Redefinition).take(MOST_DOUBTED);
        let twice = twice.filter_map(|it| Some((name(it.at)?, scope(it.at)))).into_group_map();
        all.retain(|it| {
            let is_of_use =
                !twice.is_empty() && matches!(it.code, Code::Dominance | Code::TypeMismatch);
            let scopes = is_of_use.then(|| twice.get(&name(it.at)?)).flatten();
            scopes.is_none_or(|scopes| !scopes.contains(&scope(it.at)))
        });
    }

    /// It needs no more than the parser.
    pub fn has_syntax_errors(&self) -> bool {
        self.segments()
            .any(|segment| self.parsed(segment).diagnostics.iter().any(Diagnostic::is_error))
    }

    /// The first of the errors that [`Document::load_diagnostics`] has in `range`.
    pub fn first_error(&self, range: TextRange) -> Option<Diagnostic<TextRange>> {
        let mut all = self.load_diagnostics().into_iter();
        all.find(|it| it.is_error() && range.contains_inclusive(it.at.start()))
    }

    /// Those of [`Document::load_diagnostics`], and the findings of the analyses.
    pub fn diagnostics(&self) -> Vec<Diagnostic<TextRange>> {
        let _span = tracing::info_span!("diagnostics").entered();
        let (mut all, suspects) = (self.load_diagnostics(), self.suspects());
        // An error may hide a use.
        if !all.iter().any(Diagnostic::is_error) {
            all.extend(self.dead_code_hints(&suspects));
        }
        all.extend(self.deadness_findings(suspects.into_iter()));
        all.extend(self.shape_conflicts());
        all.extend(self.lint_findings());
        sorted(all)
    }
}

/// In the order of the text, and each once.
fn sorted(mut all: Vec<Diagnostic<TextRange>>) -> Vec<Diagnostic<TextRange>> {
    let key = |it: &Diagnostic<TextRange>| (it.at.start(), it.at.end(), it.code);
    let first_label =
        |it: &Diagnostic<TextRange>| it.labels.first().map(|(range, _)| range.start());
    all.sort_by(|a, b| {
        (key(a), &a.message, first_label(a)).cmp(&(key(b), &b.message, first_label(b)))
    });
    all.dedup_by(|a, b| key(a) == key(b) && a.message == b.message && a.lint == b.lint);
    all
}

/// The nearest op that has names of its own, or else the chunk.
fn function_around(db: &dyn Db, site: Site) -> Site {
    let mut around = op_of(db, site)
        .into_iter()
        .flat_map(|op| Point { segment: site.segment, op }.ancestors(db).skip(1));
    let is_isolated = |op: Op<'_>| {
        db.registry().info(op.name()).is_none_or(|it| it.has(Trait::IsolatedFromAbove))
    };
    match around.find(|point| is_isolated(point.op)) {
        Some(Point { segment, op }) => Site { segment, anchor: op.into() },
        None => Site {
            segment: site.segment.root(db),
            anchor: Anchor::Block(body(db, site.segment).top().id()),
        },
    }
}

/// A name in scope that is one slip away from the operand at `site`. Trying each slip takes the
/// same time however many names there are.
fn similar_value(db: &dyn Db, site: Site) -> Option<String> {
    let (op, Anchor::Operand(_, index)) = (op_of(db, site)?, site.anchor) else { return None };
    let name = op.operand(index)?.name();
    if !(2..=40).contains(&name.len()) || name.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let splits = || (0..=name.len()).map(|at| name.split_at(at));
    let letters = || ('a'..='z').chain('A'..='Z').chain('0'..='9').chain(['_']);
    let swaps = splits()
        .filter_map(|(head, tail)| Some([head, tail.get(1..2)?, &tail[..1], &tail[2..]].concat()));
    let deletions = splits().filter_map(|(head, tail)| Some([head, tail.get(1..)?].concat()));
    let others = splits().flat_map(|(head, tail)| {
        letters().flat_map(move |letter| {
            [Some(tail), tail.get(1..)]
                .into_iter()
                .flatten()
                .map(move |it| [head, letter.encode_utf8(&mut [0; 4]), it].concat())
        })
    });
    let (block, mut finder) = (op.block()?, Finder::new(db, site.segment));
    let may_exist = names_around(db, site.segment);
    // Any two short names are a slip apart.
    let mut slips = swaps
        .chain(deletions)
        .chain(others)
        .filter(|slip| slip.len().max(name.len()) > 2 && may_exist(slip));
    slips.find(|slip| finder.find(block, slip).is_some_and(|it| it.value.producer() != Some(op)))
}

/// The aliases that a segment defines again, and those of locations that nothing defines.
#[salsa::tracked(returns(deref))]
fn alias_errors(db: &dyn Db, segment: Segment) -> Vec<Diagnostic<TextRange>> {
    let parsed = parse(db, segment);
    let (owners, text) = (alias_owners(db, segment.root(db)), &segment.content(db).text);
    let mut seen = FxHashSet::default();
    let mut is_repeated =
        |name| !seen.insert(name) || owners.get(name).is_some_and(|&owner| owner != segment);
    let repeated = parsed.aliases.iter().filter(|alias| is_repeated(&alias.name));
    let repeated = repeated.map(|it| {
        Diagnostic::new(Code::Redefinition, it.range, format!("`{}` is defined twice", it.name))
    });
    let undefined =
        parsed.location_aliases.iter().filter(|&&range| !owners.contains_key(&text[range]));
    let error = |&range| {
        Diagnostic::new(
            Code::UndefinedAlias,
            range,
            format!("the alias `{}` is not defined", &text[range]),
        )
    };
    repeated.chain(undefined.map(error)).collect()
}
