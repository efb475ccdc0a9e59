//! What a file is analysed with.

use std::fmt;
use std::path::Path;

use mlir_analyzer_driver as driver;
use mlir_analyzer_rewrite::Catalog;

use crate::bundled::bundled;
use crate::{Error, Pass, Target};

/// The dialects and the passes that are known, and the severity of each diagnostic. The default has
/// the bundled ones; a clone shares what is loaded.
#[derive(Clone)]
pub struct Settings {
    pub(crate) stored: driver::Settings,
    pub(crate) catalog: Catalog,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { stored: driver::Settings::new(bundled()), catalog: bundled().clone() }
    }
}

impl Settings {
    /// Reads an `mlir-analyzer.toml`, and the definition files that it lists.
    pub fn load(path: impl AsRef<Path>) -> Result<Settings, Error> {
        let stored = driver::Settings::load(path.as_ref(), bundled())
            .map_err(|error| Error::Settings(error.to_string()))?;
        Ok(Settings { stored, ..Settings::default() })
    }

    /// Lets the files that are made from now on run `pass`, in place of any other of its name.
    pub fn add_pass(&mut self, pass: Pass) {
        pass.add_to(&mut self.catalog);
    }

    /// Has the files that are made from now on run `lint`, in place of any other of its name.
    pub fn add_lint(&mut self, lint: crate::Lint) {
        self.stored.lints.push(lint.0.clone());
        self.catalog.extend_with(lint.0);
    }

    /// Reads a file as the command line does: with the `mlir-analyzer.toml` above it and the dialects
    /// of its project. Of these settings, only the passes, lints and targets apply.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<crate::File, Error> {
        let path = path.as_ref();
        let unreadable = |why: &dyn fmt::Display| {
            Error::Unreadable(format!("cannot read `{}`: {why}", path.display()))
        };
        let bytes = std::fs::File::open(path)
            .and_then(|file| driver::read_bytes(&file, file.metadata()?.len()))
            .map_err(|it| unreadable(&it))?;
        let stored = driver::SettingsFinder::new(&self.catalog).settings_for(path);
        let stored = stored.map_err(|error| Error::Settings(error.to_string()))?;
        let contents = stored.read(bytes).map_err(|it| unreadable(&it.0))?;
        let mut document = stored.open_with(
            &contents.text,
            &contents.weights,
            mlir_analyzer_ide::Options::default(),
        );
        stored.reconsider(&mut document, true);
        Ok(crate::File { document, catalog: self.catalog.clone() })
    }

    /// Lets the files that are made from now on use `target`, in place of any other of its name.
    pub fn add_target(&mut self, target: Target) {
        target.add_to(&mut self.catalog);
    }
}

impl fmt::Debug for Settings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Settings").finish_non_exhaustive()
    }
}
