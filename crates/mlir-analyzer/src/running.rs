//! Running a file, and comparing it with another.

use mlir_analyzer_db::Read;
use mlir_analyzer_ide as ide;
use mlir_analyzer_interpreter::RunOptions;

use crate::{Array, Diagnostic, Error, File};

/// Lets one thread stop the work of another. Its clones are one with it.
#[derive(Clone, Default)]
pub struct Cancellation(ide::Cancellation);

impl Cancellation {
    pub fn cancel(&self) {
        self.0.cancel();
    }

    /// What `work` gives, unless it is cancelled while it is in this library. The file stays usable.
    pub fn watch<T>(&self, work: impl FnMut() -> T) -> Option<T> {
        ide::unless_cancelled(&self.0, work)
    }
}

impl File {
    /// The results of a function, without its `@`, for an array for each argument. No value is
    /// made up, so it fails if an argument, a variable or an elided constant has none.
    ///
    /// ```
    /// use mlir_analyzer::{Array, File};
    ///
    /// let file = File::new("
    ///   func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
    ///     %y = stablehlo.multiply %x, %x : tensor<2xf32>
    ///     return %y : tensor<2xf32>
    ///   }")?;
    /// let results = file.run("main", &[Array::from_floats(&[2], vec![3.0, -0.5])?])?;
    /// assert_eq!(results[0].to_floats()?, [9.0, 0.25]);
    /// # Ok::<(), mlir_analyzer::Error>(())
    /// ```
    pub fn run(&self, function: &str, inputs: &[Array]) -> Result<Vec<Array>, Error> {
        Read::Outside.note();
        let wanted = self.function(function).map(|it| it.arguments().len());
        if let Some(wanted) = wanted.filter(|&wanted| wanted > 0 && inputs.is_empty()) {
            return Err(Error::InvalidArgument(format!(
                "`@{function}` takes {}, but is given none",
                ide::count(wanted, "argument")
            )));
        }
        let inputs = inputs.iter().map(|it| it.0.clone()).collect();
        let options = RunOptions { entry: Some(function.into()), inputs, ..RunOptions::default() };
        let executed = mlir_analyzer_driver::execute(&self.document, &options);
        let executed = executed.map_err(|error| Error::InvalidArgument(error.to_string()))?;
        if !executed.diagnostics.is_empty() {
            return Err(Error::Diagnostics(Diagnostic::all(executed.diagnostics)));
        }
        if let Some(first) = executed.invented.first() {
            return Err(Error::InvalidArgument(format!("the file has no value for {first}")));
        }
        match <[_; 1]>::try_from(executed.results) {
            Ok([(_, results)]) => Ok(results.into_iter().map(Array).collect()),
            Err(_) => {
                Err(Error::InvalidArgument(format!("several functions are named `@{function}`")))
            }
        }
    }

    /// A unified diff from this file to a later one, without regard to renumbering. It is empty if
    /// nothing else differs. `names` are for its first two lines.
    pub fn diff(&self, later: &File, names: [&str; 2]) -> String {
        let digested = |file: &File| {
            (!file.document.registry().shared_weights().is_empty())
                .then(|| file.document.alike(&file.text_with_digests()))
        };
        let (old, new) = (digested(self), digested(later));
        let (old, new) =
            (old.as_ref().unwrap_or(&self.document), new.as_ref().unwrap_or(&later.document));
        ide::unified_diff(&old.text(), &ide::renumbered_like(old, new), names)
    }

    /// The text as [`File::diff`] compares it: a binary file's large constants are named by a hash of their bytes.
    pub fn text_with_digests(&self) -> String {
        Read::Outside.note();
        ide::with_digests(&self.document)
    }
}
