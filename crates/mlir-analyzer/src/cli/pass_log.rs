//! The dumps that `opt` writes between passes.

use std::path::PathBuf;

use anyhow::{Context, Result};
use mlir_analyzer_db::Document;
use mlir_analyzer_driver::{Stage, dump_text};
use mlir_analyzer_rewrite::Step;
use mlir_analyzer_syntax::PrintOptions;

use super::output;

#[derive(clap::Args)]
#[group(id = "dumps")]
pub(super) struct Arguments {
    /// Print the module to standard error before each pass
    #[arg(long)]
    mlir_print_ir_before_all: bool,
    /// Print the module to standard error after each pass
    #[arg(long)]
    mlir_print_ir_after_all: bool,
    /// Print it before these passes
    #[arg(long, value_delimiter = ',', value_name = "PASS,...")]
    mlir_print_ir_before: Vec<String>,
    /// Print it after these passes
    #[arg(long, value_delimiter = ',', value_name = "PASS,...")]
    mlir_print_ir_after: Vec<String>,
    /// Of the dumps after passes, leave out those that show no change
    #[arg(long)]
    mlir_print_ir_after_change: bool,
    /// Print it after a pass only if that fails
    #[arg(long)]
    mlir_print_ir_after_failure: bool,
    /// Does nothing: a dump always has the whole module
    #[arg(long)]
    mlir_print_ir_module_scope: bool,
    /// Write each dump to a file of its own, in this folder
    #[arg(long, value_name = "FOLDER")]
    mlir_print_ir_tree_dir: Option<PathBuf>,
}

impl Arguments {
    pub(super) fn asks_for_any(&self) -> bool {
        self.mlir_print_ir_before_all
            || self.mlir_print_ir_after_all
            || self.mlir_print_ir_after_failure
            || self.named_passes().next().is_some()
    }

    pub(super) fn named_passes(&self) -> impl Iterator<Item = &String> {
        self.mlir_print_ir_before.iter().chain(&self.mlir_print_ir_after)
    }
}

pub(super) struct PassLog<'a> {
    asked: &'a Arguments,
    document: &'a Document,
    options: PrintOptions,
    /// The text before the running pass, if a change is looked for.
    before: Option<String>,
    written: usize,
}

impl<'a> PassLog<'a> {
    pub(super) fn new(asked: &'a Arguments, document: &'a Document, options: PrintOptions) -> Self {
        PassLog { asked, document, options, before: None, written: 0 }
    }

    pub(super) fn note(&mut self, stage: Stage<'_>) -> Result<()> {
        let PassLog { asked, document, options, .. } = *self;
        let is_in = |names: &[String], step: &Step| names.iter().any(|it| it == step.info().name);
        match stage {
            Stage::Waiting { step, body } => {
                let text = || dump_text(document, body, false, options);
                self.before = asked.mlir_print_ir_after_change.then(text);
                if asked.mlir_print_ir_before_all || is_in(&asked.mlir_print_ir_before, step) {
                    self.write("Before", step, "", &text())?;
                }
            }
            Stage::Pass { step, body, has_failed } => {
                let is_wanted = match asked.mlir_print_ir_after_failure {
                    true => has_failed,
                    false => {
                        asked.mlir_print_ir_after_all || is_in(&asked.mlir_print_ir_after, step)
                    }
                };
                let text = is_wanted.then(|| dump_text(document, body, has_failed, options));
                if let Some(text) = text.filter(|it| has_failed || self.before.as_ref() != Some(it))
                {
                    self.write("After", step, if has_failed { " Failed" } else { "" }, &text)?;
                }
            }
            Stage::Loading | Stage::Printing => {}
        }
        Ok(())
    }

    fn write(&mut self, when: &str, step: &Step, failure: &str, text: &str) -> Result<()> {
        let name = step.info().name;
        let dump =
            format!("// -----// IR Dump {when} {name}{failure} ({name}) //----- //\n{text}\n");
        let Some(tree) = &self.asked.mlir_print_ir_tree_dir else { return output::log(&dump) };
        let folder = tree.join("builtin_module_no-symbol-name");
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot make `{}`", folder.display()))?;
        self.written += 1;
        output::write(&folder.join(format!("{}_{name}.mlir", self.written - 1)), &dump)
    }
}
