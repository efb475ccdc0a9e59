//! The observer that keeps values, or their ranges, and watches for a NaN.

use indexmap::IndexMap;
use mlir_analyzer_ir::{Op, ValueId};
use mlir_analyzer_semantics::Registry;
use rustc_hash::FxHashSet;

use super::nan::{Class, FirstNan, worst};
use super::summary::{Summary, tensors};
use super::suspects::{SourceOf, Suspects};
use super::trace::{Event, Observer};
use crate::fault::{Fault, FaultKind, Result};
use crate::tensor::Tensor;

/// Of a value that is [chosen](Recorder::chosen), this many are kept: the first ones and the last.
const MOST_KEPT: usize = 10;

/// What is kept of every value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Keep {
    #[default]
    Nothing,
    Ranges,
    Tensors,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    /// How often the value was computed.
    pub times: u64,
    pub summary: Summary,
    /// Each with the time at which it was computed, from 0. A tuple has several for one time.
    pub tensors: Vec<(u64, Tensor)>,
}

pub struct Recorder<'a> {
    registry: &'a Registry,
    source_of: SourceOf<'a>,
    keep: Keep,
    /// For each function that has run.
    suspects: Vec<Suspects>,
    /// The values whose tensors are kept in any case.
    pub chosen: FxHashSet<ValueId>,
    pub stops_at_nan: bool,
    /// For each function that has run, in the order in which the values were first computed.
    pub records: Vec<IndexMap<ValueId, Record>>,
    /// For each function too.
    pub first_nans: Vec<Option<FirstNan>>,
    /// The first value of the last function that has a NaN, whether or not its op has made that.
    pub first_with_nan: Option<ValueId>,
    last_started: Option<mlir_analyzer_ir::OpId>,
}

impl<'a> Recorder<'a> {
    pub fn new(registry: &'a Registry, source_of: SourceOf<'a>, keep: Keep) -> Recorder<'a> {
        let (chosen, stops_at_nan, records, first_nans, first_with_nan, last_started) =
            Default::default();
        Recorder {
            registry,
            source_of,
            keep,
            suspects: Vec::new(),
            chosen,
            stops_at_nan,
            records,
            first_nans,
            first_with_nan,
            last_started,
        }
    }

    /// The first NaN of the function of that index, which has ended with `results`.
    pub fn settle(&mut self, index: usize, results: &[Tensor]) -> Option<&FirstNan> {
        let first = self.first_nans.get_mut(index)?;
        *first = first.take().or_else(|| self.suspects[index].left(results));
        first.as_ref()
    }
}

impl Observer for Recorder<'_> {
    fn start(&mut self, function: Op<'_>) {
        if self.last_started.replace(function.id()) == Some(function.id()) {
            self.records.pop();
            self.first_nans.pop();
            self.suspects.pop();
        }
        self.records.push(IndexMap::new());
        self.first_nans.push(None);
        self.suspects.push(Suspects::default());
        self.first_with_nan = None;
    }

    fn see(&mut self, event: &Event<'_>) -> Result<()> {
        let (Some(records), Some(first_nan)) =
            (self.records.last_mut(), self.first_nans.last_mut())
        else {
            return Ok(());
        };
        for (&name, value) in event.names.iter().zip(event.values) {
            let is_chosen = self.chosen.contains(&name);
            let all = if is_chosen {
                value.leaves("").into_iter().map(|it| it.1).collect()
            } else {
                tensors(value)
            };
            if self.stops_at_nan
                && self.first_with_nan.is_none()
                && all.iter().any(|it| worst(it) == Class::Nan)
            {
                self.first_with_nan = Some(name);
            }
            if !is_chosen && (self.keep == Keep::Nothing || all.is_empty()) {
                continue;
            }
            let record = records.entry(name).or_default();
            all.iter().for_each(|it| record.summary.add(it));
            if self.keep != Keep::Tensors {
                record.tensors.retain(|it| it.0 + 1 < MOST_KEPT as u64);
            }
            if is_chosen || self.keep == Keep::Tensors {
                record.tensors.extend(all.into_iter().map(|it| (record.times, it)));
            }
            record.times += 1;
        }
        if first_nan.is_none() {
            *first_nan = self
                .suspects
                .last_mut()
                .and_then(|it| it.see(event, self.registry, self.source_of));
        }
        match first_nan.is_some() && self.stops_at_nan {
            true => Err(Fault::new(FaultKind::Mismatch, "it makes a NaN or an infinity")),
            false => Ok(()),
        }
    }
}
