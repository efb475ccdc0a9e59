//! Reading one dialect from its TableGen files, or from the cache if they are as they were.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use mlir_analyzer_schema::{ImportedDialect, import_tablegen};
use mlir_analyzer_semantics::Gap;
use mlir_analyzer_tablegen::{self as tablegen, Files, Records};
use serde::{Deserialize, Serialize};

use super::dialects::Defined;
use super::includes::Includes;
use super::{Stamp, cache};
use crate::input::read_small_text;

/// All that an evaluation has asked for, with the answers.
#[derive(Default, Serialize, Deserialize)]
struct Inputs {
    /// The name of an include, a file that has it, and what was found.
    includes: Vec<(String, PathBuf, Option<PathBuf>)>,
    digests: BTreeMap<PathBuf, Option<String>>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Reading {
    pub(super) imported: Option<ImportedDialect>,
    inputs: Inputs,
    first_error: Option<String>,
    #[serde(skip)]
    stamps: Vec<(PathBuf, Stamp)>,
}

struct Recorder<'a>(&'a Includes<'a>, Inputs);

fn digest(text: &Result<String, String>) -> Option<String> {
    text.as_ref().ok().map(|text| cache::digest(text.as_bytes()))
}

impl Files for Recorder<'_> {
    fn find(&mut self, name: &str, from: &Path) -> Option<PathBuf> {
        let is_same =
            |(other, by, _): &&(String, PathBuf, _)| other == name && by.parent() == from.parent();
        if let Some((.., found)) = self.1.includes.iter().find(is_same) {
            return found.clone();
        }
        self.1.includes.push_mut((name.into(), from.into(), self.0.find(name, from))).2.clone()
    }

    fn read(&mut self, path: &Path) -> Result<String, String> {
        let text = read_small_text(path);
        self.1.digests.insert(path.into(), digest(&text));
        text
    }
}

/// The records of a file, whose includes are looked for in `folders` and then as for any project.
pub fn read_tablegen(path: &Path, folders: &[PathBuf]) -> (Records, Vec<tablegen::Error>) {
    let includes = Includes { given: folders, tree: None };
    tablegen::evaluate(&[path.into()], &mut Recorder(&includes, Inputs::default()))
}

impl Reading {
    pub(super) fn new(dialect: &Defined, includes: &Includes<'_>) -> Reading {
        let is_current = |Reading { inputs, .. }: &Reading| {
            inputs.includes.iter().all(|(name, from, found)| includes.find(name, from) == *found)
                && inputs
                    .digests
                    .iter()
                    .all(|(path, known)| digest(&read_small_text(path)) == *known)
        };
        let mut reading = cache::load(dialect).filter(is_current).unwrap_or_else(|| {
            let mut recorder = Recorder(includes, Inputs::default());
            let (records, errors) = tablegen::evaluate(&dialect.roots, &mut recorder);
            // Files that a build reads apart are read together here, so their names may clash.
            let is_own = |it: &tablegen::Error| {
                it.path.starts_with(dialect.home.with_file_name(""))
                    && !it.message.ends_with("is defined twice")
            };
            let imported =
                import_tablegen(&records, Some(&dialect.name)).ok().and_then(|mut it| it.pop());
            let reading = Reading {
                imported,
                inputs: recorder.1,
                first_error: errors.iter().find(|it| is_own(it)).map(ToString::to_string),
                stamps: Vec::new(),
            };
            cache::store(dialect, &reading);
            reading
        });
        reading.stamps =
            reading.inputs.digests.keys().map(|path| (path.clone(), Stamp::of(path))).collect();
        reading
    }

    pub(super) fn is_stale(&self) -> bool {
        self.stamps.iter().any(|(path, stamp)| Stamp::of(path) != *stamp)
    }

    /// A missing include comes first, since errors follow from it.
    pub(super) fn gap(&self) -> Option<Gap> {
        let missing = self.inputs.includes.iter().find(|(.., found)| found.is_none());
        missing
            .map(|(name, from, _)| Gap::Include(from.clone(), name.clone()))
            .or(self.first_error.clone().map(Gap::Error))
    }
}
