//! Running the user's command on a text.

use std::ffi::OsStr;
use std::io::{Read, Seek, SeekFrom};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

/// Of the end of what a command says.
const KEPT_BYTES: u64 = 1 << 20;

pub(super) struct Trials<'a> {
    pub(super) command: &'a str,
    /// That of each file, which has a folder of its own.
    pub(super) name: &'a OsStr,
    pub(super) limit: Option<Duration>,
    pub(super) is_interrupted: &'a (dyn Fn() -> bool + Sync),
}

pub(super) struct Ended {
    pub(super) status: ExitStatus,
    /// Its output and its errors, without the folder's path.
    pub(super) said: String,
}

impl std::fmt::Display for Ended {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "it ends with {}", self.status)?;
        self.said.lines().take(5).try_for_each(|line| write!(f, "\n  {line:.300}"))
    }
}

#[cfg(unix)]
fn shell(command: &str, path: &str) -> Result<Command> {
    use std::os::unix::process::CommandExt;
    let mut shell = Command::new("sh");
    // In a group of its own, all that it starts can be ended with it.
    shell.arg("-c").arg(command.replace("{}", &shlex::try_quote(path)?)).process_group(0);
    Ok(shell)
}

#[cfg(windows)]
fn shell(command: &str, path: &str) -> Result<Command> {
    use std::os::windows::process::CommandExt;
    let mut shell = Command::new("cmd");
    shell.arg("/C").raw_arg(command.replace("{}", &format!("\"{path}\"")));
    Ok(shell)
}

impl Trials<'_> {
    /// `None` if it was stopped.
    pub(super) fn run(&self, text: &str, is_needless: &dyn Fn() -> bool) -> Result<Option<Ended>> {
        let folder = tempfile::TempDir::with_prefix("reduce-").context("cannot make a folder")?;
        let path = folder.path().join(self.name);
        std::fs::write(&path, text)
            .with_context(|| format!("cannot write `{}`", path.display()))?;
        let mut log = tempfile::tempfile_in(&folder)?;
        let mut command = shell(self.command, &path.to_string_lossy())?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log.try_clone()?);
        let (mut child, start) = (command.spawn().context("cannot start a shell")?, Instant::now());
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            let is_late = self.limit.is_some_and(|limit| start.elapsed() > limit);
            if is_late || is_needless() || (self.is_interrupted)() {
                mlir_analyzer_ide::end_process_group(&mut child);
                return Ok(None);
            }
            let pause = start.elapsed() / 10;
            std::thread::sleep(pause.clamp(Duration::from_millis(1), Duration::from_millis(50)));
        };
        let mut said = Vec::new();
        log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(KEPT_BYTES)))?;
        log.take(KEPT_BYTES).read_to_end(&mut said)?;
        let own = format!("{}{}", folder.path().display(), std::path::MAIN_SEPARATOR);
        Ok(Some(Ended { status, said: String::from_utf8_lossy(&said).replace(&own, "") }))
    }

    /// Runs it on all `texts` at once, and gives the index of the first whose end is wanted.
    pub(super) fn first(
        &self,
        texts: &[&str],
        is_wanted: &(dyn Fn(&Ended) -> bool + Sync),
    ) -> Result<Option<usize>> {
        let first = AtomicUsize::new(usize::MAX);
        let judge = |index: usize| -> Result<()> {
            let ended = self.run(texts[index], &|| first.load(Ordering::SeqCst) < index)?;
            if ended.as_ref().is_some_and(is_wanted) {
                first.fetch_min(index, Ordering::SeqCst);
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                (0..texts.len()).map(|it| scope.spawn(move || judge(it))).collect();
            threads.into_iter().try_for_each(|it| {
                it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })?;
        Ok(Some(first.into_inner()).filter(|it| *it < texts.len()))
    }
}
