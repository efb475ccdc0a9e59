//! The list of passes.

use std::any::Any;
use std::sync::Arc;

use mlir_analyzer_semantics::{Bundle, Registry};

use crate::passes::GENERAL;
use crate::pipeline::unknown;
use crate::{Fallible, OptionInfo, Options, Patterns, Run, Step};

#[derive(Debug)]
pub struct PassInfo {
    /// The flag of `opt`, without dashes.
    pub name: &'static str,
    pub summary: &'static str,
    pub scope: Scope,
    /// Whether every result stays as it is, with NaN, infinities and -0. Any other pass may round
    /// differently, and promises nothing for what is not finite.
    pub is_exact: bool,
    /// It is meant only for code that has an op of these dialects. Empty if it is for any.
    pub dialects: &'static [&'static str],
    pub options: &'static [OptionInfo],
    pub run: fn(&mut Run<'_>) -> Fallible,
}

/// How much of a file a pass sees at once.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    /// One function, and the attributes of its module.
    Function,
    Module,
}

/// A name for several passes in a row.
#[derive(Debug)]
pub struct PipelineInfo {
    pub name: &'static str,
    pub summary: &'static str,
    /// As `--pass-pipeline` spells them.
    pub passes: &'static str,
}

/// Some dialects, and their passes.
pub struct Family {
    pub dialects: &'static [Bundle],
    pub passes: &'static [PassInfo],
    /// Passes that run by name, but are in no list: other names, and aids to testing.
    pub unlisted: &'static [PassInfo],
    pub pipelines: &'static [PipelineInfo],
    /// Folds that are in no row, since passes use them too.
    pub folds: &'static [&'static Patterns],
    /// The further simplifications that `canonicalize` makes.
    pub canonical: &'static [&'static Patterns],
}

impl Family {
    pub const EMPTY: Family = Family {
        dialects: &[],
        passes: &[],
        unlisted: &[],
        pipelines: &[],
        folds: &[],
        canonical: &[],
    };
}

/// The dialects that are bundled, and the passes that can be named. A clone shares them.
#[derive(Clone)]
pub struct Catalog {
    families: &'static [Family],
    registry: Arc<Registry>,
    contents: Arc<Contents>,
    fast_math: bool,
}

#[derive(Clone, Default)]
struct Contents {
    passes: Vec<&'static PassInfo>,
    unlisted: Vec<&'static PassInfo>,
    pipelines: Vec<&'static PipelineInfo>,
    folds: Vec<&'static Patterns>,
    canonical: Vec<&'static Patterns>,
    extensions: Vec<Arc<dyn Any + Send + Sync>>,
}

fn registry_of(families: &'static [Family]) -> Registry {
    Registry::new(families.iter().flat_map(|family| family.dialects))
}

impl Catalog {
    /// The general passes, and those of these families.
    pub fn new(families: &'static [Family]) -> Catalog {
        let mut contents = Contents::default();
        for set in families.iter().chain([&GENERAL]) {
            contents.passes.extend(set.passes);
            contents.unlisted.extend(set.unlisted);
            contents.pipelines.extend(set.pipelines);
            contents.folds.extend(set.folds);
            contents.canonical.extend(set.canonical);
        }
        contents.passes.sort_by_key(|pass| pass.name);
        let registry = Arc::new(registry_of(families));
        Catalog { families, registry, contents: Arc::new(contents), fast_math: false }
    }

    /// The bundled dialects and no others.
    pub fn registry(&self) -> &Arc<Registry> {
        &self.registry
    }

    /// The same, to which more can be added.
    pub fn new_registry(&self) -> Registry {
        registry_of(self.families)
    }

    /// The same passes, which may or may not make the rewrites that change some results.
    #[must_use]
    pub fn with_fast_math(&self, fast_math: bool) -> Catalog {
        Catalog { fast_math, ..self.clone() }
    }

    pub fn has_fast_math(&self) -> bool {
        self.fast_math
    }

    /// Adds a pass, in place of any other of its name.
    pub fn add(&mut self, pass: &'static PassInfo) {
        let passes = &mut Arc::make_mut(&mut self.contents).passes;
        passes.retain(|other| other.name != pass.name);
        passes.insert(passes.partition_point(|other| other.name < pass.name), pass);
    }

    /// Adds something that a pass asks for by its type, such as a hardware target.
    pub fn extend_with(&mut self, extension: impl Any + Send + Sync) {
        Arc::make_mut(&mut self.contents).extensions.push(Arc::new(extension));
    }

    pub fn extensions<T: Any>(&self) -> impl DoubleEndedIterator<Item = &T> {
        self.contents.extensions.iter().filter_map(|extension| extension.downcast_ref())
    }

    /// In the order of their names.
    pub fn passes(&self) -> &[&'static PassInfo] {
        &self.contents.passes
    }

    pub fn pipelines(&self) -> &[&'static PipelineInfo] {
        &self.contents.pipelines
    }

    pub fn folds(&self) -> &[&'static Patterns] {
        &self.contents.folds
    }

    pub fn canonical(&self) -> &[&'static Patterns] {
        &self.contents.canonical
    }

    /// `options` is spelled `a=1 b=x,y`.
    pub fn step(&self, name: &str, options: &str) -> Result<Step, String> {
        let pass = self
            .contents
            .passes
            .iter()
            .chain(&self.contents.unlisted)
            .find(|pass| pass.name == name);
        let pass = pass.ok_or_else(|| {
            let pipelines = self.pipelines().iter().map(|pipeline| pipeline.name);
            unknown(name, "pass", self.passes().iter().map(|pass| pass.name).chain(pipelines))
        })?;
        Ok(Step::new(pass, Options::parse(pass, options)?, self.clone()))
    }

    pub(crate) fn is_same(&self, other: &Catalog) -> bool {
        Arc::ptr_eq(&self.contents, &other.contents) && self.fast_math == other.fast_math
    }
}
