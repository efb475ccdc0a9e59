//! `mlir-analyzer completions`.

use super::catalog;
use anyhow::Result;
use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, CommandFactory};
use clap_complete::Shell;
use mlir_analyzer_ir::Code;

use super::{Cli, Status, output};

#[derive(clap::Args)]
pub(super) struct Arguments {
    shell: Shell,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    // These are left out of the real parser, whose help they would swamp.
    let passes = catalog().passes().iter().map(|pass| {
        Arg::new(pass.name).long(pass.name).help(pass.summary).action(ArgAction::SetTrue)
    });
    let codes = PossibleValuesParser::new(Code::ALL.iter().map(|code| code.name()));
    let mut command = Cli::command()
        .mut_subcommand("opt", |opt| opt.args(passes))
        .mut_subcommand("explain", |it| it.mut_arg("code", |code| code.value_parser(codes)));
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut command, "mlir-analyzer", &mut script);
    // For bash, clap_complete spells a hyphenated name in two ways, so no command would match.
    let script = String::from_utf8(script)?.replace("mlir__subcmd__analyzer", "mlir__analyzer");
    output::print(&script).map(|()| Status::Fine)
}
