//! Holds our TableGen front end against `llvm-tblgen --dump-json`.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use anyhow::{Context, Result};
use mlir_analyzer_tablegen::{Files, Record, Records, Value, evaluate};

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The .td files to compare
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// A folder in which to look for includes, after that of the file
    #[arg(short = 'I', value_name = "DIR")]
    include: Vec<PathBuf>,
    #[arg(long, default_value = "llvm-tblgen-22", value_name = "PROGRAM")]
    tblgen: PathBuf,
}

struct Folders(Vec<PathBuf>);

impl Files for Folders {
    fn find(&mut self, name: &str, _: &Path) -> Option<PathBuf> {
        self.0.iter().map(|folder| folder.join(name)).find(|path| path.is_file())
    }

    fn read(&mut self, path: &Path) -> Result<String, String> {
        std::fs::read_to_string(path).map_err(|error| error.to_string())
    }
}

/// Anonymous records are numbered in another order, so they are compared by what they hold.
#[derive(Default)]
struct Comparison<'a> {
    seen: HashSet<(&'a str, &'a str)>,
}

fn without_numbers(text: &str) -> String {
    let mut parts = text.split("anonymous_");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |all, part| all + part.trim_start_matches(|it: char| it.is_ascii_digit()))
}

impl<'a> Comparison<'a> {
    fn records(&mut self, ours: Record<'a>, theirs: Record<'a>) -> Result<(), String> {
        if !self.seen.insert((ours.name(), theirs.name())) {
            return Ok(());
        }
        let is_alike = without_numbers(ours.name()) == without_numbers(theirs.name())
            && ours.classes().eq(theirs.classes())
            && ours.fields().count() == theirs.fields().count();
        is_alike
            .then_some(())
            .ok_or_else(|| format!("{} is not {}", ours.name(), theirs.name()))?;
        theirs.fields().try_for_each(|(name, value)| {
            let compared =
                self.values((ours.records(), ours.value(name)), (theirs.records(), value));
            compared.map_err(|why| format!("{}.{name}: {why}", theirs.name()))
        })
    }

    fn values(
        &mut self,
        (a, ours): (&'a Records, &Value),
        (b, theirs): (&'a Records, &Value),
    ) -> Result<(), String> {
        let pairs: Vec<_> = match (ours, theirs) {
            (Value::Def(_), Value::Def(_)) => {
                return a.get(ours).zip(b.get(theirs)).map_or(Ok(()), |(a, b)| self.records(a, b));
            }
            // LLVM leaves a mention of an unset field as it is, which its JSON does not make a value.
            (Value::Unset, Value::Unknown) => return Ok(()),
            (Value::String(x), Value::String(y)) if without_numbers(x) == without_numbers(y) => {
                return Ok(());
            }
            (Value::Bits(bits), Value::List(_))
                if bits.iter().map(|bit| bit.map(i64::from)).eq(theirs
                    .as_list()
                    .into_iter()
                    .flatten()
                    .map(Value::as_int)) =>
            {
                return Ok(());
            }
            (Value::Dag(_), Value::Dag(_))
                if ours.arguments().map(|it| it.1).eq(theirs.arguments().map(|it| it.1)) =>
            {
                ours.arguments().zip(theirs.arguments()).map(|(x, y)| (x.0, y.0)).collect()
            }
            _ => match ours.as_list().zip(theirs.as_list()).filter(|(x, y)| x.len() == y.len()) {
                Some((x, y)) => x.iter().zip(y).collect(),
                None if ours == theirs => return Ok(()),
                None => return Err(format!("{ours:?} is not {theirs:?}")),
            },
        };
        pairs.into_iter().try_for_each(|(x, y)| self.values((a, x), (b, y)))
    }
}

/// Gives the number of named records.
fn compare(ours: &Records, theirs: &Records) -> Result<usize, String> {
    let is_named = |it: &Record<'_>| !it.is_anonymous() && !it.name().contains("anonymous_");
    let mut named: HashMap<_, _> = ours.iter().filter(is_named).map(|it| (it.name(), it)).collect();
    let (count, mut comparison) = (named.len(), Comparison::default());
    for record in theirs.iter().filter(is_named) {
        let own =
            named.remove(record.name()).ok_or_else(|| format!("{} is missing", record.name()))?;
        comparison.records(own, record)?;
    }
    named.keys().next().map_or(Ok(count), |name| Err(format!("{name} is one too many")))
}

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    let [mut same, mut different, mut refused, mut records] = [0; 4];
    for file in &options.files {
        let mut folders =
            Folders([vec![file.with_file_name(".")], options.include.clone()].concat());
        let mut command = Command::new(&options.tblgen);
        command.arg("--dump-json").arg(file).stderr(Stdio::null());
        folders.0.iter().for_each(|folder| _ = command.arg("-I").arg(folder));
        let output =
            command.output().with_context(|| format!("cannot run {}", options.tblgen.display()))?;
        let json = serde_json::from_slice(&output.stdout).ok().filter(|_| output.status.success());
        let Some(theirs) = json.as_ref().and_then(Records::from_json) else {
            refused += 1;
            continue;
        };
        let (ours, errors) = evaluate(std::slice::from_ref(file), &mut folders);
        match errors.first().map_or_else(|| compare(&ours, &theirs), |error| Err(error.to_string()))
        {
            Ok(count) => (same, records) = (same + 1, records + count),
            Err(why) => {
                different += 1;
                println!("{}: {}", file.display(), &why[..why.floor_char_boundary(300)]);
            }
        }
    }
    println!(
        "{same} files with {records} named records are the same, {different} differ, and LLVM refuses {refused}"
    );
    Ok(if different == 0 && same > 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
