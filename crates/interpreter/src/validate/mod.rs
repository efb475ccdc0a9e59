//! Whether a rewritten program computes what the original does, judged by running both.

mod agreement;
mod coverage;
mod excuses;
mod quantized;
mod signature;
mod trial;

use std::fmt;

use mlir_analyzer_ir::{Body, Op, count};
use mlir_analyzer_semantics::Registry;
use rustc_hash::FxHashMap;

use self::trial::{Pair, Trial};
use crate::Tensor;
use crate::budget::Limits;
use crate::draw::Draw;
use crate::program::{Program, path};
use crate::run::{check_inputs, entries};
use crate::validate::trial::NOTHING_TO_COMPARE;

/// After this many runs that hit a limit, no more are tried.
const MOST_OVERRUNS: usize = 2;
/// A function that has taken this many steps is not run again only to confirm an agreement.
const COSTLY_STEPS: u64 = 100_000;
/// The subject of the verdict on inputs that do not suit the entry point.
const INPUTS: &str = "on the given inputs";
/// Edge values are tried until they have taken this many steps.
const EDGE_STEPS: u64 = 400_000;

#[derive(Clone, Debug)]
pub struct ValidationOptions {
    /// Whether NaN, infinities and the signs of zeros must stay too.
    pub is_exact: bool,
    /// The first arguments of the entry point, for one more comparison.
    pub inputs: Vec<Tensor>,
    pub seed: u64,
    /// On how many different inputs each function is compared, unless it is costly.
    pub trials: usize,
    /// For each run.
    pub limits: Limits,
    /// Only functions of this name are compared, though they may call others.
    pub only: Option<String>,
}

impl Default for ValidationOptions {
    fn default() -> ValidationOptions {
        let limits = Limits { steps: 20_000_000, iterations: 2_000, ..Limits::default() };
        ValidationOptions {
            is_exact: false,
            inputs: Vec::new(),
            seed: 0,
            trials: 3,
            limits,
            only: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionVerdict {
    /// Such as `@main`.
    pub function: String,
    pub verdict: Verdict,
    /// Whether it went unchecked although it has changed, and no checked caller covers it.
    pub is_gap: bool,
}

impl FunctionVerdict {
    pub fn is_failure(&self) -> bool {
        self.is_gap || matches!(self.verdict, Verdict::Different(_))
    }

    fn gap(subject: &str, reason: impl ToString) -> FunctionVerdict {
        let verdict = Verdict::NotChecked(reason.to_string());
        FunctionVerdict { function: subject.into(), verdict, is_gap: true }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Both ran and agreed on this many inputs, and there was something to compare.
    Same {
        trials: usize,
    },
    Different(Difference),
    /// With the reason.
    NotChecked(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Difference {
    /// Each with its name, its first elements and its type.
    pub inputs: Vec<String>,
    /// Such as `result 0 at [1, 2]`.
    pub place: String,
    pub before: String,
    pub after: String,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 6;
        write!(f, "{} was {}, but is now {}", self.place, self.before, self.after)?;
        for (index, input) in self.inputs.iter().take(SHOWN).enumerate() {
            write!(f, "{} {input}", if index == 0 { ", for" } else { ";" })?;
        }
        match self.inputs.len().saturating_sub(SHOWN) {
            0 => Ok(()),
            more => write!(f, "; and {more} more"),
        }
    }
}

impl Verdict {
    fn describe(&self, f: &mut fmt::Formatter<'_>, subject: &str) -> fmt::Result {
        match self {
            Verdict::Same { trials } => write!(f, "same{subject}: on {}", count(*trials, "input")),
            Verdict::Different(difference) => write!(f, "different{subject}: {difference}"),
            Verdict::NotChecked(reason) => write!(f, "not checked{subject}: {reason}"),
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.describe(f, "")
    }
}

impl fmt::Display for FunctionVerdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let change =
            if self.is_gap && self.function != INPUTS { ", which has changed" } else { "" };
        self.verdict.describe(f, &format!(" {}{change}", self.function))
    }
}

/// A verdict for each function of `before` that has a body. Each body holds a module or functions.
pub fn validate(
    before: &Body,
    after: &Body,
    registry: &Registry,
    options: &ValidationOptions,
) -> Vec<FunctionVerdict> {
    let programs = [before, after].map(|body| Program::new(body, registry));
    let rewritten: FxHashMap<_, _> =
        programs[1].functions.iter().map(|&it| (path(it), it)).collect();
    let by_origin: FxHashMap<_, _> =
        programs[1].functions.iter().rev().map(|&it| (it.origin(), it)).collect();
    let originals: Vec<_> = programs[0].functions.iter().map(|&it| (path(it), it)).collect();
    let entry = match options.inputs.is_empty() {
        true => Ok(Vec::new()),
        false => entries(&programs[0], None).and_then(|found| {
            let fits = |&it| check_inputs(&programs[0], it, &options.inputs);
            found.iter().try_for_each(fits).map(|()| found)
        }),
    };
    let entry = match entry {
        Ok(entry) => entry,
        Err(misfit) => return vec![FunctionVerdict::gap(INPUTS, misfit)],
    };
    let judge_one = |(function, original): &(String, Op<'_>)| {
        // A pass may rename a function, and give its name to a new one.
        let is_renamed = |it: &&Op<'_>| !originals.iter().any(|known| known.0 == path(**it));
        let namesake = rewritten.get(function);
        let counterpart = match namesake {
            Some(it) if it.origin() == original.origin() => namesake,
            _ => by_origin
                .get(&original.origin())
                .filter(is_renamed)
                .filter(|_| namesake.is_some())
                .or(namesake),
        };
        let pair = counterpart
            .ok_or("the function is gone".into())
            .and_then(|&it| Pair::new(&programs, [*original, it], options.is_exact));
        let given = if entry.contains(original) { &options.inputs[..] } else { &[] };
        let verdict = pair.map_or_else(Verdict::NotChecked, |pair| judge(&pair, given, options));
        let is_changed = counterpart.is_none_or(|it| !it.is_equivalent(*original));
        let is_gap = is_changed && matches!(verdict, Verdict::NotChecked(_));
        FunctionVerdict { function: function.clone(), verdict, is_gap }
    };
    if let Some(only) = options.only.as_deref() {
        return originals
            .iter()
            .filter(|it| it.1.symbol_name() == Some(only))
            .map(judge_one)
            .collect();
    }
    let mut verdicts: Vec<_> = originals.iter().map(judge_one).collect();
    coverage::excuse_callees(&programs[0], &mut verdicts, |it| rewritten.contains_key(it));
    if coverage::differ_outside_functions([before, after], registry) {
        verdicts.push(FunctionVerdict::gap("the code outside functions", "it cannot be run"));
    }
    verdicts
}

fn judge(pair: &Pair<'_>, given: &[Tensor], options: &ValidationOptions) -> Verdict {
    let (mut trials, mut overruns, mut spent) = (0, 0, 0u64);
    let (mut excuse, mut doubt, mut fitting, mut idle) = (None, None, None, None);
    for draw in Draw::attempts(pair.functions[0], options.seed).take(usize::from(!given.is_empty()))
    {
        match pair.run(&draw, given, Limits::default()).0 {
            // A model is quantized for its real inputs, so drawn ones have nothing to add.
            Trial::Agreed if quantized::is_made_by(pair.functions) => {
                return Verdict::Same { trials: 1 };
            }
            Trial::Agreed => trials += 1,
            Trial::Differed(difference) => return Verdict::Different(difference),
            Trial::Impossible(reason)
            | Trial::Useless(reason)
            | Trial::Saturated(reason)
            | Trial::Overran(reason) => {
                return Verdict::NotChecked(format!("on the given inputs, {reason}"));
            }
        }
    }
    for draw in Draw::attempts(pair.functions[0], options.seed) {
        let (trial, steps) = pair.run(&draw, &[], options.limits);
        spent = spent.saturating_add(steps.unwrap_or(u64::MAX));
        match trial {
            Trial::Agreed => (trials, fitting) = (trials + 1, fitting.or(steps.map(|_| draw))),
            Trial::Differed(difference) => return Verdict::Different(difference),
            Trial::Impossible(reason) => return Verdict::NotChecked(reason),
            Trial::Useless(reason) => {
                // What overflows on ordinary inputs may not on tiny ones.
                idle = idle.or(steps.filter(|_| reason == NOTHING_TO_COMPARE).map(|_| draw));
                excuse = excuse.or(Some(reason));
            }
            Trial::Saturated(reason) => doubt = Some(reason),
            Trial::Overran(reason) => (overruns, excuse) = (overruns + 1, Some(reason)),
        }
        let is_enough = trials >= options.trials || trials > 0 && spent > COSTLY_STEPS;
        if is_enough || overruns == MOST_OVERRUNS || spent >= options.limits.steps {
            break;
        }
    }
    // A function that is as it was, and calls nothing, cannot differ.
    let [before, after] = pair.functions;
    let may_differ = !before.is_equivalent(after) || coverage::names_symbols(before);
    let mut left = EDGE_STEPS.min(options.limits.steps / 4);
    for draw in fitting
        .or(idle)
        .iter()
        .filter(|_| may_differ)
        .flat_map(|it| it.edges(before, pair.is_exact))
    {
        let (trial, steps) =
            pair.run(&draw, &[], Limits { steps: left.max(spent), ..options.limits });
        match trial {
            Trial::Differed(difference) => return Verdict::Different(difference),
            Trial::Agreed => trials = trials.max(1),
            _ => {}
        }
        left = left.saturating_sub(steps.unwrap_or(u64::MAX));
        if left == 0 {
            break;
        }
    }
    match trials {
        0 => Verdict::NotChecked(doubt.or(excuse).unwrap_or_default()),
        _ => Verdict::Same { trials },
    }
}
