//! The order of an image's dimensions: choosing it for each op, and moving the transposes that
//! this leaves so that they cancel.

mod assignment;
mod formats;
mod transposes;

use mlir_analyzer_rewrite::{Fallible, OptionInfo, OptionKind, PassInfo, Run, Scope};

const FORCED: OptionInfo = OptionInfo::new(
    "force-data-format",
    OptionKind::Choice(&["NHWC", "NCHW"]),
    "",
    "The format for every op, whatever the devices.",
);

const DIRECTION: OptionInfo = OptionInfo::new(
    "direction",
    OptionKind::Choice(&["begin", "end"]),
    "begin",
    "The end of the block towards which transposes move.",
);

const FOLD: OptionInfo = OptionInfo::flag(
    "fold-transpose-in-ops",
    true,
    "Also move them down past MaxPool, batch norm, Pad and Mean.",
);

const SKIP_FOLD: OptionInfo = OptionInfo::flag(
    "skip-fold-transpose-in-ops",
    false,
    "Move no transpose past MaxPool, batch norm, Pad or Mean.",
);

pub(crate) const ASSIGNMENT: PassInfo = PassInfo {
    name: "tf-layout-assignment",
    summary: "Gives each image op the data format that suits its device, between transposes.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[FORCED],
    run: |run| assignment::assign(run, run.options.text(&FORCED)),
};

pub(crate) const MOVE_TRANSPOSES: PassInfo = PassInfo {
    name: "tf-move-transposes",
    summary: "Moves transposes past the ops that allow it, and cancels those that meet.",
    options: &[DIRECTION, FOLD],
    run: |run| match run.options.text(&DIRECTION) {
        "begin" => transposes::raise(run),
        _ => transposes::sink(run, run.options.flag(&FOLD)),
    },
    ..ASSIGNMENT
};

pub(crate) const OPTIMIZATION: PassInfo = PassInfo {
    name: "tf-layout-optimization",
    summary: "Assigns data formats, and then moves the transposes up and down to cancel them.",
    options: &[FORCED, SKIP_FOLD],
    run: optimize,
    ..ASSIGNMENT
};

fn optimize(run: &mut Run<'_>) -> Fallible {
    (ASSIGNMENT.run)(run)?;
    transposes::raise(run)?;
    transposes::sink(run, !run.options.flag(&SKIP_FOLD))
}
