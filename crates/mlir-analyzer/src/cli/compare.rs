//! `mlir-analyzer compare`.

use std::fmt::Write as _;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use mlir_analyzer_driver::debug::{Compared, compare};
use mlir_analyzer_interpreter::debug::{Distance, Summary};

use super::files::Input;
use super::run::Given;
use super::watching::described;
use super::{Status, output, report};

/// Of the results that differ.
const MOST_LISTED: usize = 10;

/// The tolerance of narrow floats lets an error of this size pass, which may still be a mistake.
const NOTABLE_ERROR: f64 = 1e-3;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The program that is taken to be right
    first: PathBuf,
    /// The program that is held against it
    second: PathBuf,
    #[command(flatten)]
    given: Given,
    /// By what share of its size a float may differ [default: by the narrowest type; 1e-4 for f32]
    #[arg(long, value_name = "SHARE")]
    tolerance: Option<f64>,
    /// How many layers of a quantized model to list
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,
}

pub(super) fn run(arguments: &Arguments) -> Result<Status> {
    ensure!(arguments.tolerance.is_none_or(|it| it >= 0.0), "the tolerance must be 0 or more");
    let inputs =
        [arguments.given.open(&arguments.first)?, arguments.given.open(&arguments.second)?];
    let documents = inputs.each_ref().map(|it| &it.file.document);
    let compared = compare(documents, &arguments.given.options(&inputs[0])?, arguments.tolerance)?;
    inputs
        .iter()
        .zip(&compared.diagnostics)
        .try_for_each(|(input, found)| report::show(input, found))?;
    let outcome = &compared.outcome;
    report::note_names(
        "the results rest on invented values",
        outcome.invented.iter().map(String::as_str).collect(),
    );
    if compared.diagnostics.iter().any(|it| !it.is_empty()) {
        return Ok(Status::InputAtFault);
    }
    ensure!(
        !outcome.results.is_empty(),
        "there is nothing to compare: the functions give no result and write no variable"
    );
    let differing: Vec<_> =
        outcome.results.iter().filter(|it| it.1.as_ref().is_none_or(Distance::differs)).collect();
    let (all, tolerance) = (
        mlir_analyzer_ide::count(outcome.results.len(), "result"),
        Summary::brief(outcome.tolerance),
    );
    let worst =
        outcome.results.iter().filter_map(|it| Some(it.1.as_ref()?.error)).fold(0.0, f64::max);
    let mut text = match differing.len() {
        0 if worst > NOTABLE_ERROR => format!(
            "same: {all}, within {tolerance}; the greatest error is {:.2} %\n",
            worst * 100.0
        ),
        0 => format!("same: {all}, within {tolerance}\n"),
        count => format!("different: {count} of {all}, by more than {tolerance}\n"),
    };
    for (name, distance) in differing.iter().take(MOST_LISTED) {
        writeln!(
            text,
            "  {name}: {}",
            distance.as_ref().map_or("only one program has it".into(), gap)
        )?;
    }
    first_place(&mut text, &inputs, &compared)?;
    if !outcome.layers.is_empty() && arguments.top > 0 {
        writeln!(text, "layers, by the error that each adds:\n    added    error")?;
        for (layer, places) in outcome.layers.iter().zip(&compared.layers).take(arguments.top) {
            let [added, error] = [layer.added_error, layer.pair.distance.error].map(percent);
            let source = places[1].source.clone().or(places[0].source.clone());
            let place = mlir_analyzer_driver::debug::ValuePlace { source, ..places[1].clone() };
            writeln!(text, " {added:>8} {error:>8}  {}", described(&inputs[1], &place))?;
        }
    }
    output::print(&text)?;
    Ok(Status::faulty_if(!differing.is_empty()))
}

fn first_place(text: &mut String, inputs: &[Input; 2], compared: &Compared) -> Result<()> {
    let Some((pair, places)) = compared.outcome.first.as_ref().zip(compared.first.as_ref()) else {
        return Ok(());
    };
    writeln!(text, "they part first at:")?;
    for ((input, (place, frames)), moment) in inputs.iter().zip(places).zip(&pair.moments) {
        writeln!(text, "  {}\n    {}", described(input, place), moment.tensor)?;
        for (range, words) in frames {
            writeln!(text, "    line {}: {words}", input.file.document.position(range.start()).0)?;
        }
    }
    Ok(writeln!(text, "  {}", gap(&pair.distance))?)
}

fn percent(share: f64) -> String {
    match share.abs() {
        ..100.0 => format!("{:.2}%", 100.0 * share),
        f64::INFINITY => "infinite".into(),
        _ => ">9999%".into(),
    }
}

fn gap(distance: &Distance) -> String {
    let Some((index, values)) = &distance.worst else {
        return "the shapes or the elements differ".into();
    };
    let spelt = values.map(|it| format!("{:?}", it as f32));
    let [ours, theirs] =
        if spelt[0] == spelt[1] { values.map(|it| format!("{it:?}")) } else { spelt };
    match index.is_empty() {
        true => format!("{ours} against {theirs}"),
        false => format!(
            "{ours} against {theirs} at {index:?}, the worst of {}; error {}",
            mlir_analyzer_ide::count(distance.count, "element"),
            percent(distance.error)
        ),
    }
}
