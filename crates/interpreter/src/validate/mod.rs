//! Whether a rewritten program computes what the original does, judged by running both.

mod agreement;
mod excuses;
mod signature;
mod trial;

use std::fmt;

use mlir_analyzer_dialects::Registry;
use mlir_analyzer_ir::{Body, Op, count};
use rustc_hash::FxHashMap;

use self::trial::{Pair, Trial};
use crate::budget::Limits;
use crate::draw::Draw;
use crate::program::{Program, path};

/// After this many runs that hit a limit, no more are tried.
const MOST_OVERRUNS: usize = 2;

/// A function that has taken this many steps is not run again only to confirm an agreement.
const COSTLY_STEPS: u64 = 100_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValidationOptions {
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
        ValidationOptions { seed: 0, trials: 3, limits, only: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionVerdict {
    /// Such as `@main`.
    pub function: String,
    pub verdict: Verdict,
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
        self.verdict.describe(f, &format!(" {}", self.function))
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
            .and_then(|&it| Pair::new(&programs, [*original, it]));
        let verdict = pair.map_or_else(Verdict::NotChecked, |pair| judge(&pair, options));
        FunctionVerdict { function: function.clone(), verdict }
    };
    let is_wanted =
        |op: Op<'_>| options.only.is_none() || op.symbol_name() == options.only.as_deref();
    originals.iter().filter(|(_, op)| is_wanted(*op)).map(judge_one).collect()
}

fn judge(pair: &Pair<'_>, options: &ValidationOptions) -> Verdict {
    let (mut trials, mut overruns, mut spent) = (0, 0, 0u64);
    let (mut excuse, mut doubt) = (None, None);
    for draw in Draw::attempts(pair.functions[0], options.seed) {
        let (trial, steps) = pair.run(&draw, options.limits);
        spent = spent.saturating_add(steps.unwrap_or(u64::MAX));
        match trial {
            Trial::Agreed => trials += 1,
            Trial::Differed(difference) => return Verdict::Different(difference),
            Trial::Impossible(reason) => return Verdict::NotChecked(reason),
            Trial::Useless(reason) => excuse = excuse.or(Some(reason)),
            Trial::Saturated(reason) => doubt = Some(reason),
            Trial::Overran(reason) => (overruns, excuse) = (overruns + 1, Some(reason)),
        }
        let is_enough = trials >= options.trials || trials > 0 && spent > COSTLY_STEPS;
        if is_enough || overruns == MOST_OVERRUNS || spent >= options.limits.steps {
            break;
        }
    }
    match trials {
        0 => Verdict::NotChecked(doubt.or(excuse).unwrap_or_default()),
        _ => Verdict::Same { trials },
    }
}
