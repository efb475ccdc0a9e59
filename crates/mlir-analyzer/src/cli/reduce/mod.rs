//! `mlir-analyzer reduce`.

mod crash;
mod trial;

use std::io::{self, IsTerminal};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, ensure};
use indicatif::ProgressBar;
use mlir_analyzer_driver::{Judge, Stopped, count_ops, reduce};
use mlir_analyzer_ide::{Options, count};

use self::crash::Crash;
use self::trial::{Ended, Trials};
use super::files::{self, Input};
use super::{Status, interrupts, output, report};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("goal").required(true))]
pub(super) struct Arguments {
    /// The file to shrink, which is not changed, or `-` for standard input
    file: PathBuf,
    /// A shell command that must keep exiting with 0; `{}` stands for the file
    #[arg(long, group = "goal", value_name = "COMMAND")]
    test: Option<String>,
    /// A shell command that must keep crashing in the same way
    #[arg(long, group = "goal", value_name = "COMMAND")]
    crash: Option<String>,
    /// Where to write the result; a file always holds the best so far
    #[arg(short, default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// How many commands may run at once [default: the number of cores]
    #[arg(short, long, value_name = "COUNT")]
    jobs: Option<NonZeroUsize>,
    /// A run that takes longer counts as failed [default: 10 times the first, and 10 more]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u32).range(1..))]
    timeout: Option<u32>,
}

struct Session<'a> {
    arguments: &'a Arguments,
    trials: Trials<'a>,
    /// With `--crash`, that of the input.
    crash: Option<Crash>,
    best: String,
    ops: usize,
    runs: usize,
    bar: ProgressBar,
    failure: Option<anyhow::Error>,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    let command = arguments.test.as_ref().or(arguments.crash.as_ref()).context("no command")?;
    ensure!(command.contains("{}"), "the command must have `{{}}` where the file's name goes");
    let [source, target] = [&arguments.file, &arguments.output].map(|it| it.canonicalize().ok());
    ensure!(source.is_none() || source != target, "`-o` names the input, which is never changed");
    let input = Input::open_text(&arguments.file, Options::default())?;
    // A tool may tell a format by its name.
    let name = source.as_ref().filter(|it| mlir_analyzer_driver::is_mlir(it));
    let name = name.and_then(|it| it.file_name()).unwrap_or("input.mlir".as_ref());
    interrupts::noted(|is_interrupted| {
        let limit = arguments.timeout.map(|it| Duration::from_secs(it.into()));
        let session = Session {
            arguments,
            trials: Trials { command, name, limit, is_interrupted },
            crash: None,
            best: input.file.document.text(),
            ops: count_ops(&input.file.document),
            runs: 0,
            bar: match io::stderr().is_terminal() {
                true => ProgressBar::new_spinner(),
                false => ProgressBar::hidden(),
            },
            failure: None,
        };
        session.shrink(&input)
    })
}

impl Session<'_> {
    fn shrink(mut self, input: &Input) -> Result<Status> {
        let (start, ops) = (Instant::now(), self.ops);
        self.bar.enable_steady_tick(Duration::from_millis(100));
        self.bar.set_message("running the command on the input");
        let first = self.trials.run(&self.best, &|| false)?;
        self.runs += 1;
        self.trials.limit.get_or_insert(10 * start.elapsed() + Duration::from_secs(10));
        self.crash = first.as_ref().and_then(Crash::of).filter(|_| self.arguments.crash.is_some());
        if !first.as_ref().is_some_and(|it| self.wants(it)) {
            self.bar.finish_and_clear();
            let goal = if self.arguments.crash.is_some() { "crash" } else { "succeed" };
            let how = first.map_or("it was stopped".into(), |it| it.to_string());
            report::complain(&anyhow!("the command does not {goal} on `{}`: {how}", input.name));
            return Ok(Status::InputAtFault);
        }
        if let Some(crash) = &self.crash {
            self.bar.suspend(|| report::tell(&format!("keeping this crash: {crash}")));
        }
        self.save()?;
        let outcome = reduce(&input.file.document, &mut self);
        self.bar.finish_and_clear();
        if files::is_standard_stream(&self.arguments.output) {
            output::print(&self.best)?;
        }
        report::tell(&format!(
            "{} {} to {} in {}, {:.1} s",
            if outcome.is_ok() { "reduced" } else { "stopped after reducing" },
            count(ops, "op"),
            self.ops,
            count(self.runs, "run"),
            start.elapsed().as_secs_f64()
        ));
        if self.ops <= 1 && ops > 1 && self.best.lines().count() <= 2 {
            report::tell("note: nothing is left, so the command may not depend on the file");
        }
        self.failure.map_or(Ok(Status::Fine), Err)
    }

    fn wants(&self, ended: &Ended) -> bool {
        match self.arguments.crash {
            Some(_) => self.crash.is_some() && Crash::of(ended) == self.crash,
            None => ended.status.success(),
        }
    }

    fn save(&self) -> Result<()> {
        match files::is_standard_stream(&self.arguments.output) {
            true => Ok(()),
            false => output::write(&self.arguments.output, &self.best),
        }
    }

    fn unless_failed<T>(&mut self, result: Result<T>) -> Result<T, Stopped> {
        result.map_err(|error| {
            self.failure = Some(error);
            Stopped
        })
    }
}

impl Judge for Session<'_> {
    fn width(&self) -> usize {
        self.arguments.jobs.or(std::thread::available_parallelism().ok()).map_or(1, usize::from)
    }

    fn first_wanted(&mut self, texts: &[&str]) -> Result<Option<usize>, Stopped> {
        self.runs += texts.len();
        let (ops, runs) = (count(self.ops, "op"), count(self.runs, "run"));
        self.bar.set_message(format!("{ops} and {} bytes left, after {runs}", self.best.len()));
        let found = self.trials.first(texts, &|ended| self.wants(ended));
        self.may_go_on()?;
        self.unless_failed(found)
    }

    fn improved(&mut self, text: &str, ops: usize) -> Result<(), Stopped> {
        (self.best, self.ops) = (text.into(), ops);
        self.unless_failed(self.save())
    }

    fn may_go_on(&self) -> Result<(), Stopped> {
        if (self.trials.is_interrupted)() { Err(Stopped) } else { Ok(()) }
    }
}
