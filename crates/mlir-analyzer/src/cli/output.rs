//! Writing to standard output, and replacing files so that none is ever half-written.

use std::fs::{File, Metadata};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{files, interrupts, report};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub(super) fn print(text: &str) -> Result<()> {
    send(io::stdout().lock(), text).context("cannot write to standard output")
}

pub(super) fn log(text: &str) -> Result<()> {
    send(io::stderr().lock(), text).context("cannot write to standard error")
}

fn send(mut stream: impl Write + IsTerminal, text: &str) -> io::Result<()> {
    match stream.is_terminal() {
        true => stream.write_all(report::printable_lines(text).as_bytes())?,
        false => stream.write_all(text.as_bytes())?,
    }
    stream.flush()
}

/// `-` is standard output.
pub(super) fn write(path: &Path, text: &str) -> Result<()> {
    if files::is_standard_stream(path) {
        return print(text);
    }
    write_file(path, text.as_bytes())
}

/// The same for what is not text.
pub(super) fn write_binary(path: &Path, bytes: &[u8]) -> Result<()> {
    if !files::is_standard_stream(path) {
        return write_file(path, bytes);
    }
    let mut stream = io::stdout().lock();
    anyhow::ensure!(!stream.is_terminal(), "the result is binary; name a file for it with `-o`");
    stream.write_all(bytes).and_then(|()| stream.flush()).context("cannot write to standard output")
}

pub(super) fn write_file(path: &Path, bytes: &[u8]) -> Result<()> {
    replace(path, bytes, None).with_context(|| format!("cannot write `{}`", path.display()))
}

/// As [`write`], unless the file has been saved since it was read as `old`.
pub(super) fn rewrite(path: &Path, old: &[u8], text: &str) -> Result<()> {
    if files::is_standard_stream(path) {
        return print(text);
    }
    replace(path, text.as_bytes(), Some(old))
        .with_context(|| format!("cannot write `{}`", path.display()))
}

fn replace(path: &Path, bytes: &[u8], expected: Option<&[u8]>) -> io::Result<()> {
    // A new name for the file would get past its permissions, so the system is asked first.
    let existing = match File::options().append(true).open(path) {
        Ok(file) => Some((file.metadata()?, file)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    match (link_target(path), existing) {
        (Some(target), None) => swap_in(&target, bytes, None, expected),
        (Some(target), Some((old, file))) if old.is_file() => {
            drop(file);
            swap_in(&target, bytes, Some(old), expected)
        }
        (_, Some((_, mut stream))) => stream.write_all(bytes),
        (None, None) => Err(io::ErrorKind::NotFound.into()),
    }
}

/// The path at the end of any links, which need not exist. `/dev/stdout` and the like have none:
/// they name what is already open.
fn link_target(path: &Path) -> Option<PathBuf> {
    let follow = |link: &PathBuf| Some(link.with_file_name("").join(link.read_link().ok()?));
    let chain: Vec<_> = std::iter::successors(std::path::absolute(path).ok(), follow)
        .take(MOST_LINKS + 1)
        .collect();
    let is_descriptor = |it: &PathBuf| it.starts_with("/dev/fd") || it.starts_with("/proc");
    chain.last().filter(|_| !chain.iter().any(is_descriptor)).cloned()
}

fn swap_in(
    target: &Path,
    bytes: &[u8],
    old: Option<Metadata>,
    expected: Option<&[u8]>,
) -> io::Result<()> {
    interrupts::deferred(|| {
        let create = |path: &Path| File::create_new(path);
        let mut new = tempfile::Builder::new().make_in(target.with_file_name(""), create)?;
        let file = new.as_file_mut();
        old.map_or(Ok(()), |old| inherit(file, &old))?;
        file.write_all(bytes)?;
        // Some file systems tell of a full disk only now.
        file.sync_all()?;
        if expected.is_some_and(|expected| !has_content(target, expected)) {
            return Err(io::Error::other("it has changed since it was read, and is left alone"));
        }
        Ok(new.into_temp_path().persist(target)?)
    })
}

/// Reading a long file takes a while, so its times are compared afterwards.
fn has_content(path: &Path, expected: &[u8]) -> bool {
    let stamp = || path.metadata().ok().map(|it| (it.len(), it.modified().ok()));
    let before = stamp();
    std::fs::read(path).is_ok_and(|now| now == expected) && stamp() == before
}

fn inherit(file: &File, old: &Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only root may give a file away, and only a member may give it to a group.
        let _ = (fchown(file, Some(old.uid()), None), fchown(file, None, Some(old.gid())));
    }
    file.set_permissions(old.permissions())
}
