//! Which files must be evaluated for which dialect, told without evaluating any.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use mlir_analyzer_tablegen::Outline;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::nearness;
use crate::input::read_small_text;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Defined {
    pub(super) name: String,
    /// The file that has the dialect's own record.
    pub(super) home: PathBuf,
    /// Between them, they include all its ops, types and attributes.
    pub(super) roots: Vec<PathBuf>,
}

struct Sources<'a> {
    paths: &'a [&'a Path],
    outlines: Vec<Outline>,
    /// For each file, those that include it.
    includers: Vec<Vec<usize>>,
}

pub(super) fn defined_in(paths: &[&Path]) -> Vec<Defined> {
    let outlines: Vec<_> =
        paths.iter().map(|path| Outline::new(&read_small_text(path).unwrap_or_default())).collect();
    let by_name = (0..paths.len()).into_group_map_by(|&file| paths[file].file_name());
    let mut includers = vec![Vec::new(); paths.len()];
    for (file, outline) in outlines.iter().enumerate() {
        for name in &outline.includes {
            let alike = by_name.get(&Path::new(name).file_name()).into_iter().flatten();
            let tail = name.trim_start_matches(['.', '/']);
            let included = alike
                .filter(|&&it| paths[it].ends_with(tail))
                .max_by_key(|&&it| nearness(paths[it], paths[file]));
            included.into_iter().for_each(|&it| includers[it].push(file));
        }
    }
    let (sources, mut all) = (Sources { paths, outlines, includers }, Vec::new());
    for (home, outline) in sources.outlines.iter().enumerate() {
        let is_dialect = |it: &&mlir_analyzer_tablegen::Declaration| {
            !it.is_class && it.parents.iter().any(|it| it.contains("Dialect"))
        };
        for dialect in outline.declarations.iter().filter(is_dialect) {
            let roots = || sources.roots(home, &dialect.name);
            all.extend(dialect.name_field.clone().map(|name| Defined {
                name,
                home: paths[home].into(),
                roots: roots(),
            }));
        }
    }
    all
}

impl Sources<'_> {
    /// The file, and all that include it at any depth.
    fn above(&self, file: usize) -> FxHashSet<usize> {
        let (mut all, mut pending) = (FxHashSet::default(), vec![file]);
        while let Some(next) = pending.pop() {
            if all.insert(next) {
                pending.extend(&self.includers[next]);
            }
        }
        all
    }

    fn roots(&self, home: usize, dialect: &str) -> Vec<PathBuf> {
        let above = self.above(home);
        // A file that includes nothing rests on whoever includes it.
        let is_in_reach = |file: &usize| {
            above.contains(file) || self.includers[*file].iter().any(|it| above.contains(it))
        };
        let files = (0..self.paths.len()).filter(is_in_reach);
        let mut children = FxHashMap::<&str, Vec<_>>::default();
        for (file, declared) in
            files.flat_map(|file| self.outlines[file].declarations.iter().map(move |it| (file, it)))
        {
            let named =
                declared.parents.iter().chain(declared.mentions.iter().filter(|it| *it == dialect));
            named.for_each(|name| children.entry(name).or_default().push((file, declared)));
        }
        let (mut pending, mut wanted) = (vec![dialect], vec![home]);
        while let Some(name) = pending.pop() {
            for (file, declared) in children.remove(name).into_iter().flatten() {
                if declared.is_class { pending.push(&declared.name) } else { wanted.push(file) }
            }
        }
        // A dialect is often one file that includes its parts, which need not stand alone.
        let with_umbrellas = wanted.into_iter().unique().flat_map(|file| {
            let is_umbrella =
                move |&it: &usize| self.paths[it].parent() == self.paths[file].parent();
            self.includers[file].iter().copied().filter(is_umbrella).chain([file])
        });
        let candidates = with_umbrellas.filter(|file| {
            above.contains(file)
                || !above.iter().any(|&it| {
                    self.includers[*file].contains(&it)
                        && self.paths[it].parent() == self.paths[*file].parent()
                })
        });
        let roots = candidates.unique().sorted_by_cached_key(|&file| {
            // Where another dialect's file gives a record the same name, the first stays.
            let nearness = nearness(self.paths[file], &self.paths[home].with_file_name(""));
            (
                std::cmp::Reverse(nearness),
                self.above(file).len(),
                std::cmp::Reverse(self.outlines[file].includes.len()),
                file,
            )
        });
        roots.map(|file| self.paths[file].into()).collect()
    }
}
