//! The report of `opt --mlir-timing`.

use std::time::{Duration, Instant};

use mlir_analyzer_driver::Stage;

/// The time spent on each stage, over all chunks and all uses of a pass.
pub(super) struct Timing {
    since: Instant,
    spent: Vec<(&'static str, Duration)>,
}

const PRINTING: &str = "Output";

impl Timing {
    pub(super) fn start() -> Timing {
        Timing { since: Instant::now(), spent: Vec::new() }
    }

    pub(super) fn finished(&mut self, stage: Stage<'_>) {
        let name = match stage {
            Stage::Loading => "Parser",
            Stage::Pass { step, .. } => step.info().name,
            Stage::Waiting { .. } | Stage::Printing => PRINTING,
        };
        let time = std::mem::replace(&mut self.since, Instant::now()).elapsed();
        match self.spent.iter_mut().find(|(known, _)| *known == name) {
            Some((_, sum)) => *sum += time,
            None => self.spent.push((name, time)),
        }
    }

    pub(super) fn report(&self) -> String {
        let total: Duration = self.spent.iter().map(|&(_, time)| time).sum();
        let mut rows = self.spent.clone();
        rows.sort_by_key(|&(name, _)| name == PRINTING);
        let lines = rows.into_iter().chain([("Total", total)]).map(|(name, time)| {
            let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
            format!("{:10.4} ({share:5.1}%)  {name}\n", time.as_secs_f64())
        });
        format!(
            "Execution time report\n{:>19}  Name\n{}",
            "Wall time (s)",
            String::from_iter(lines)
        )
    }
}
