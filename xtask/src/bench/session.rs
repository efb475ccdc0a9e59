//! What is timed in a language server. An edit counts only if its diagnostics are right.

use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::{Value, json};

use super::Figures;
use super::client::Client;

const VISIBLE_LINES: usize = 60;
const PREVIEWED: [&str; 2] = ["cse", "canonicalize"];

/// The line of an addition.
pub(super) struct Place<'a> {
    line: usize,
    text: &'a str,
    /// Of its first operand's name.
    column: usize,
}

impl Place<'_> {
    pub(super) fn all(text: &str) -> Vec<Place<'_>> {
        let places = text.lines().enumerate().filter_map(|(line, text)| {
            let equals = text.find("= arith.addf %").or_else(|| text.find("= stablehlo.add %"))?;
            Some(Place { line, text, column: equals + text[equals..].find('%')? + 1 })
        });
        places.collect()
    }

    fn position(&self) -> Value {
        json!({"line": self.line, "character": self.column})
    }

    fn indent(&self) -> &str {
        &self.text[..self.text.len() - self.text.trim_start().len()]
    }

    /// A line like it, for another value.
    fn twin(&self, number: usize) -> String {
        format!(
            "{}%added{number} {}",
            self.indent(),
            &self.text[self.text.find("= ").unwrap_or(0)..]
        )
    }

    fn with_undefined_operand(&self) -> String {
        [&self.text[..self.column], "missing_", &self.text[self.column..]].concat()
    }
}

/// Replaces a line and puts it back. Gives the slower of the two.
fn there_and_back(
    client: &mut Client,
    (line, old): (usize, &str),
    new: &[&str],
    is_broken: bool,
) -> Result<Duration> {
    Ok(client.replace(line, 1, new, is_broken)?.max(client.replace(
        line,
        new.len(),
        &[old],
        false,
    )?))
}

fn median(times: impl Iterator<Item = Result<Duration>>) -> Result<f64> {
    let mut times = times.collect::<Result<Vec<_>>>()?;
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64() * 1e3)
}

/// Each kind of edit, at so many of the `places`.
pub(super) fn edits(
    client: &mut Client,
    text: &str,
    places: &[Place<'_>],
    count: usize,
) -> Result<Figures> {
    let mut figures = vec![("open, ms", client.open(text)?.as_secs_f64() * 1e3)];
    let spread = || (0..count).map(|at| &places[(2 * at + 1) * places.len() / (2 * count)]);
    let undefine = |client: &mut Client, at: &Place<'_>| {
        there_and_back(client, (at.line, at.text), &[&at.with_undefined_operand()], true)
    };
    figures.push(("an operand, ms", median(spread().map(|at| undefine(client, at)))?));
    for (name, at) in
        [("the first op, ms", &places[0]), ("the last op, ms", &places[places.len() - 1])]
    {
        figures.push((name, median(spread().map(|_| undefine(client, at)))?));
    }
    let add =
        |at: &Place<'_>| there_and_back(client, (at.line, at.text), &[at.text, &at.twin(0)], false);
    figures.push(("a new op, ms", median(spread().map(add))?));
    if let Some(main) = text
        .lines()
        .enumerate()
        .find(|(_, line)| line.contains("func.func") && line.contains("@main("))
    {
        let longer = main.1.replacen('(', "(%added: f32, ", 1);
        figures.push((
            "a new argument, ms",
            median(spread().map(|_| there_and_back(client, main, &[&longer], false)))?,
        ));
    }
    let open_region = |at: &Place<'_>| {
        let opened = client.replace(
            at.line,
            0,
            &[&format!("{}scf.execute_region {{", at.indent())],
            true,
        )?;
        let typed = client.replace(at.line + 1, 0, &[&format!("  {}", at.twin(0))], true)?;
        Ok(opened.max(typed).max(client.replace(at.line, 2, &[], false)?))
    };
    figures.push(("an open region, ms", median(spread().map(open_region))?));
    figures.push(("peak memory, MB", client.megabytes("VmHWM:")?));
    Ok(figures)
}

/// What only our server has, and how it fares over a long time. The file is open.
pub(super) fn long(client: &mut Client, places: &[Place<'_>], edits: usize) -> Result<Figures> {
    let (mut figures, at) = (Figures::new(), &places[places.len() / 2]);
    let edit = |client: &mut Client, at: &Place<'_>, number| {
        there_and_back(client, (at.line, at.text), &[at.text, &at.twin(number)], false)
    };
    let position = json!({"position": at.position()});
    let visible = json!({"range": Client::lines(at.line, at.line + VISIBLE_LINES)});
    for (name, method, params) in [
        ("a completion after an edit, ms", "textDocument/completion", &position),
        ("inlay hints after an edit, ms", "textDocument/inlayHint", &visible),
        ("tokens in sight after an edit, ms", "textDocument/semanticTokens/range", &visible),
    ] {
        let time = |_| edit(client, at, 0).and_then(|_| client.ask(method, params.clone()));
        figures.push((name, median((0..5).map(time))?));
    }

    let preview = |pipeline: &str| json!({"position": at.position(), "pipeline": pipeline});
    let [mut hover, mut diagnostics, mut stop] = [Duration::ZERO; 3];
    for wait in [1, 2, 3, 5, 8, 13].map(|tenths| Duration::from_millis(100 * tenths)) {
        let id = client.send_request("mlirAnalyzer/validate", preview(PREVIEWED[1]))?.0;
        std::thread::sleep(wait);
        hover = hover.max(client.ask("textDocument/hover", position.clone())?);
        let edited = Instant::now();
        diagnostics = diagnostics.max(client.replace(at.line, 1, &[at.text], false)?);
        // The answer comes when the work has stopped, if that had not ended before.
        stop = stop.max(client.answer(id)?.0.saturating_duration_since(edited));
    }
    let names = [
        "worst hover under a validation, ms", "worst edit under it, ms",
        "until that has stopped, ms",
    ];
    figures
        .extend(names.into_iter().zip([hover, diagnostics, stop].map(|it| it.as_secs_f64() * 1e3)));

    let previews =
        (0..10).map(|turn| client.ask("mlirAnalyzer/preview", preview(PREVIEWED[turn % 2])));
    figures.push(("a preview, ms", median(previews)?));
    let mut random = fastrand::Rng::with_seed(0);
    for number in 0..edits / 2 {
        edit(client, &places[random.usize(..places.len())], number)?;
    }
    std::thread::sleep(Duration::from_secs(1));
    figures.push(("memory after previews and edits, MB", client.megabytes("VmRSS:")?));
    Ok(figures)
}
