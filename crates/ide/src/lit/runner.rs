//! Running the commands of `RUN:` lines on a copy of one test, in a temporary folder.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use mlir_analyzer_driver::lit::{Command, Redirect, RunLine, directives};
use mlir_analyzer_ir::Severity;
use mlir_analyzer_syntax::TextRange;
use regex::{Captures, Regex};
use tempfile::TempDir;

use super::LitFile;
use super::verdict::add_nearest_output;
use crate::text::shortened;
use crate::tools::{Ending, Finished, Invocation, Mark, Refusal, Tools, failure_mark, marks_in};

const MOST_LOGGED: usize = 16 << 10;

static SUBSTITUTION: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"%(%|\{[\w:-]+\}|/?[A-Za-z]\w*)").expect("the pattern is valid"));

/// Why a line cannot run.
#[derive(Clone, Debug)]
pub(crate) enum Obstacle {
    Unnamed(String),
    NeedsLit(String),
}

/// The letter of `%s`, `%S`, `%p`, `%t` or `%T`, and what follows it, as in `%t1`.
fn built_in(substitution: &str) -> Option<(&str, &str)> {
    let (letter, rest) = substitution[1..].trim_start_matches('/').split_at(1);
    let is_whole = rest.is_empty() || letter == "t" || rest.starts_with('_');
    ("sSptT%".contains(letter) && is_whole).then_some((letter, rest))
}

/// The commands of a line that make what FileCheck reads.
pub(super) fn before_checks(run: &RunLine) -> &[Command] {
    let all = run.commands.as_deref().unwrap_or_default();
    &all[..all.iter().position(Command::is_file_check).unwrap_or(all.len())]
}

pub(super) fn obstacle(tools: &Tools, run: &RunLine, only_output: bool) -> Option<Obstacle> {
    let commands = match &run.commands {
        Err(why) => return Some(Obstacle::NeedsLit(why.clone())),
        Ok(_) if run.text.contains("%if") => {
            return Some(Obstacle::NeedsLit("it has `%if`".into()));
        }
        Ok(_) if only_output => before_checks(run),
        Ok(all) => all,
    };
    commands.iter().find_map(|command| {
        if ["cd", "export", "env"].contains(&command.name.as_str()) {
            return Some(Obstacle::NeedsLit(format!("`{}` needs a shell", command.name)));
        }
        if command.name.contains('=') {
            return Some(Obstacle::NeedsLit(format!("`{}` sets a variable", command.name)));
        }
        // FileCheck's patterns name values, as in `%arg0`.
        let words = command.arguments.iter().filter(|_| !command.is_file_check());
        let used = words.flat_map(|it| SUBSTITUTION.find_iter(it)).map(|it| it.as_str());
        let needed =
            [command.name.as_str()].into_iter().chain(used.filter(|it| built_in(it).is_none()));
        needed.into_iter().find(|it| tools.get(it).is_none()).map(|it| Obstacle::Unnamed(it.into()))
    })
}

pub(super) struct Runner<'a> {
    file: &'a LitFile<'a>,
    range: TextRange,
    folder: TempDir,
    /// What `%s` stands for. Blank lines before the test keep its lines' numbers.
    copy: PathBuf,
    text: String,
    /// Each command, and what it has written to standard error.
    pub(super) log: String,
    pub(super) marks: Vec<Mark>,
}

impl<'a> Runner<'a> {
    pub(super) fn new(file: &'a LitFile<'a>, range: TextRange) -> Result<Runner<'a>, Refusal> {
        let folder = TempDir::with_prefix("mlir-analyzer-")?;
        let copy = folder.path().join(file.path.file_name().unwrap_or("test.mlir".as_ref()));
        let (first, own) =
            (file.document.line_column(range.start()).line, file.document.slice(range));
        // The marker that it starts with would make an empty chunk of those lines.
        let is_marker = |line: &str| range != file.document.range() && line.trim() == "// -----";
        let lines = own.split_inclusive('\n').map(|it| if is_marker(it) { "\n" } else { it });
        let text = "\n".repeat(first) + &lines.collect::<String>();
        std::fs::write(&copy, &text)?;
        std::fs::create_dir(folder.path().join("Output"))?;
        Ok(Runner { file, range, folder, copy, text, log: String::new(), marks: Vec::new() })
    }

    pub(super) fn folder(&self) -> &Path {
        self.folder.path()
    }

    fn substituted(&self, word: &str) -> String {
        let output = self.folder().join("Output");
        let beside = self.file.path.parent().filter(|it| it.is_absolute()).unwrap_or(self.folder());
        let value = |found: &Captures<'_>| match built_in(&found[0]) {
            _ if let Some(own) = self.file.tools.get(&found[0]) => own.to_owned(),
            Some(("%", _)) => "%".into(),
            Some(("s", rest)) => format!("{}{rest}", self.copy.display()),
            Some(("t", rest)) => format!("{}{rest}", output.join("test.tmp").display()),
            Some(("T", rest)) => format!("{}{rest}", output.display()),
            Some((_, rest)) => format!("{}{rest}", beside.display()),
            None => found[0].to_owned(),
        };
        SUBSTITUTION.replace_all(word, value).into_owned()
    }

    fn is_part(&self) -> bool {
        self.range != self.file.document.range()
    }

    /// Gives the last command's output; or `None` if one has failed, and has left a mark.
    pub(super) fn run(
        &mut self,
        line: &RunLine,
        commands: &[Command],
    ) -> Result<Option<String>, Refusal> {
        let (mut output, mut is_piped) = (Vec::new(), false);
        for command in commands {
            let input = if is_piped { output } else { Vec::new() };
            let Some(made) = self.command(line, command, input)? else { return Ok(None) };
            (output, is_piped) = (made, command.is_piped);
        }
        Ok(Some(String::from_utf8_lossy(&output).into_owned()))
    }

    fn command(
        &mut self,
        line: &RunLine,
        command: &Command,
        mut input: Vec<u8>,
    ) -> Result<Option<Vec<u8>>, Refusal> {
        let mut arguments: Vec<_> =
            command.arguments.iter().map(|it| self.substituted(it)).collect();
        if command.is_file_check()
            && self.is_part()
            && command.arguments.iter().any(|it| it == "%s")
        {
            // Another chunk may have the only checks of a prefix, and all of the output.
            if directives(&self.text, &command.prefixes()).is_empty() {
                return Ok(Some(Vec::new()));
            }
            let lenient = ["allow-unused-prefixes", "allow-empty"].into_iter();
            let unset = lenient.filter(|flag| command.flags().all(|(name, ..)| name != *flag));
            arguments.extend(unset.map(|flag| format!("--{flag}")));
        }
        for redirect in &command.redirects {
            if let Redirect::Input(path) = redirect {
                input = self.read(path)?;
            }
        }
        let invocation = Invocation {
            program: self.file.tools.program(&command.name)?,
            arguments,
            merges_errors: command.redirects.contains(&Redirect::ErrorsToOutput),
        };
        let mut finished = self.file.tools.run(&invocation, &input, self.folder())?;
        self.log += &format!("$ {invocation}\n");
        let said = shortened(finished.errors.clone(), MOST_LOGGED);
        self.log.extend(said.lines().flat_map(|line| [line, "\n"]));
        let is_as_wanted = match finished.ending {
            Ending::Exited(code) => !command.must_crash && (code != 0) == command.must_fail,
            Ending::Crashed(_) => command.must_crash,
            Ending::Stopped(_) => false,
        };
        if !is_as_wanted {
            if invocation.merges_errors {
                finished.errors = String::from_utf8_lossy(&finished.output).into_owned();
            }
            self.mark_failure(line, command, &finished, &input);
            return Ok(None);
        }
        if !command.must_fail {
            self.marks.extend(self.marks_of(command, &finished));
        }
        self.write_redirected(command, finished).map(Some)
    }

    fn read(&self, path: &str) -> Result<Vec<u8>, String> {
        let whole = self.folder().join(self.substituted(path));
        // A device may never end.
        let read = whole.is_file().then(|| std::fs::read(whole).ok()).flatten();
        read.or((path == "/dev/null").then(Vec::new))
            .ok_or(format!("cannot read the file `{path}`"))
    }

    /// Gives the output that no file has taken.
    fn write_redirected(&self, command: &Command, finished: Finished) -> Result<Vec<u8>, Refusal> {
        let mut streams = [finished.output, finished.errors.into_bytes()];
        for redirect in &command.redirects {
            let Redirect::Output { stream, path, appends } = redirect else { continue };
            let is_merged_first = command.redirects.first() == Some(&Redirect::ErrorsToOutput);
            if path == "/dev/null" && is_merged_first {
                continue;
            }
            let bytes = std::mem::take(&mut streams[usize::from(*stream) - 1]);
            if path != "/dev/null" {
                let mut options = std::fs::File::options();
                options.create(true).write(true).append(*appends).truncate(!appends);
                let file = options.open(self.folder().join(self.substituted(path)));
                file.and_then(|mut it| it.write_all(&bytes))
                    .map_err(|error| format!("cannot write `{path}`: {error}"))?;
            }
        }
        Ok(std::mem::take(&mut streams[0]))
    }

    fn marks_of(&self, command: &Command, finished: &Finished) -> Vec<Mark> {
        let reads_copy = command.redirects.contains(&Redirect::Input("%s".into()));
        let path = if reads_copy { "<stdin>".into() } else { self.copy.to_string_lossy() };
        marks_in(self.file.document, (&command.name, &finished.errors), &path, Some)
    }

    fn mark_failure(
        &mut self,
        line: &RunLine,
        command: &Command,
        finished: &Finished,
        input: &[u8],
    ) {
        let (document, mut marks) = (self.file.document, self.marks_of(command, finished));
        if command.is_file_check() {
            add_nearest_output(
                document,
                &mut marks,
                &finished.errors,
                &String::from_utf8_lossy(input),
            );
        }
        let is_explained = matches!(finished.ending, Ending::Exited(1..))
            && marks.iter().any(|it| it.severity == Severity::Error);
        if !is_explained {
            let ops = document.ops_near(self.range).map(|it| it.range().start());
            let first = ops.filter(|&it| self.range.contains(it)).min().filter(|_| self.is_part());
            let (said, at) =
                ((&*command.name, &*finished.errors), first.unwrap_or(line.range.start()));
            marks.insert(0, failure_mark(document, said, &finished.ending, at));
        }
        self.marks.extend(marks);
    }
}
