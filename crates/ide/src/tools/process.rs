//! Running one program: with no shell, for a limited time, and no longer than its request lasts.

use std::fs::File;
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::{Arc, PoisonError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use itertools::Itertools;
use mlir_analyzer_ir::checkpoint;
use xxhash_rust::xxh3::Xxh3;

use super::{Refusal, Tools};

const POLL: Duration = Duration::from_millis(3);
const MOST_OUTPUT: u64 = 256 << 20;
const MOST_MEMOIZED: usize = 32 << 20;

pub(crate) struct Invocation {
    pub(crate) program: PathBuf,
    pub(crate) arguments: Vec<String>,
    pub(crate) merges_errors: bool,
}

impl std::fmt::Display for Invocation {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let quote = |word: &str| match word.contains(|it: char| " '\"(){}|<>&;$*".contains(it)) {
            true => format!("'{}'", word.replace('\'', r"'\''")),
            false => word.to_owned(),
        };
        let program = self.program.to_string_lossy();
        let words = std::iter::once(&*program).chain(self.arguments.iter().map(String::as_str));
        write!(f, "{}", words.map(quote).format(" "))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Exited(i32),
    /// With the system's words for it.
    Crashed(String),
    /// We have ended it, for this reason.
    Stopped(String),
}

impl From<ExitStatus> for Ending {
    fn from(status: ExitStatus) -> Ending {
        // Windows gives an exception as a negative code, and a shell script a signal as 128 more.
        match status.code() {
            Some(code @ 0..=128) => Ending::Exited(code),
            _ => Ending::Crashed(status.to_string()),
        }
    }
}

pub(crate) struct Finished {
    pub(crate) ending: Ending,
    pub(crate) output: Vec<u8>,
    pub(crate) errors: String,
}

/// The oldest comes first.
pub(super) type Memos = IndexMap<u128, Arc<Finished>>;

/// Ends a program that was started in a group of its own, with all that it has started.
pub fn end_process_group(child: &mut Child) {
    #[cfg(unix)]
    {
        use rustix::process::{Pid, Signal, kill_process_group};
        let _ = kill_process_group(Pid::from_child(child), Signal::KILL);
    }
    // These fail only if it has ended.
    let _ = (child.kill(), child.wait());
}

/// Ends the program and its children, also when cancellation unwinds.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            end_process_group(&mut self.0);
        }
    }
}

fn contents(mut file: File) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MOST_OUTPUT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

impl Tools {
    /// Its streams are files, so that no pipe can fill up or be held open.
    pub(crate) fn run(
        &self,
        invocation: &Invocation,
        input: &[u8],
        folder: &Path,
    ) -> Result<Finished, Refusal> {
        let (mut stdin, stdout) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let stderr = tempfile::tempfile()?;
        stdin.write_all(input)?;
        stdin.rewind()?;
        let mut command = Command::new(&invocation.program);
        command.args(&invocation.arguments).current_dir(folder).stdin(stdin);
        command.stdout(stdout.try_clone()?);
        command.stderr(if invocation.merges_errors { &stdout } else { &stderr }.try_clone()?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);
        checkpoint();
        let mut child =
            Running(command.spawn().map_err(|error| {
                format!("cannot run {}: {error}", invocation.program.display())
            })?);
        let start = Instant::now();
        let ending = loop {
            if let Some(status) = child.0.try_wait()? {
                break status.into();
            }
            if start.elapsed() > self.time_limit {
                let seconds = self.time_limit.as_secs_f64();
                break Ending::Stopped(format!("ran for over {seconds} s (`toolTimeLimit`)"));
            }
            if stdout.metadata()?.len() + stderr.metadata()?.len() > MOST_OUTPUT {
                break Ending::Stopped(format!("wrote over {} MB", MOST_OUTPUT >> 20));
            }
            checkpoint();
            std::thread::sleep(POLL);
        };
        drop(child);
        let errors = String::from_utf8_lossy(&contents(stderr)?).into_owned();
        Ok(Finished { ending, output: contents(stdout)?, errors })
    }

    /// For a program that reads nothing but `input`. One that has been rebuilt runs again.
    pub(super) fn run_memoized(
        &self,
        invocation: &Invocation,
        input: &str,
    ) -> Result<Arc<Finished>, Refusal> {
        let stamp = invocation.program.metadata().ok().map(|it| (it.len(), it.modified().ok()));
        let mut hasher = Xxh3::new();
        hasher.update(
            format!("{:?}", (&invocation.program, &invocation.arguments, stamp)).as_bytes(),
        );
        hasher.update(input.as_bytes());
        let key = hasher.digest128();
        let memos = || self.memos.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = memos().get(&key) {
            return Ok(known.clone());
        }
        let folder = tempfile::TempDir::with_prefix("mlir-analyzer-")?;
        let finished = Arc::new(self.run(invocation, input.as_bytes(), folder.path())?);
        if !matches!(finished.ending, Ending::Stopped(_)) {
            let mut memos = memos();
            memos.insert(key, finished.clone());
            let size =
                |it: &Arc<Finished>| it.output.len() + it.errors.len() + size_of::<Finished>();
            let mut bytes: usize = memos.values().map(size).sum();
            while bytes > MOST_MEMOIZED {
                bytes -= memos.shift_remove_index(0).map_or(bytes, |(_, it)| size(&it));
            }
        }
        Ok(finished)
    }
}
