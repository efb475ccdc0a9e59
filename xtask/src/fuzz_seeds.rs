//! `cargo xtask fuzz-seeds`: a first corpus for each target in fuzz/.

use std::fs;
use std::process::ExitCode;

use anyhow::{Context, Result};

use crate::root;

const SEPARATOR: &str = "// -----\n";

fn texts(folder: &str, extension: &str) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    for entry in ignore::WalkBuilder::new(root().join(folder)).sort_by_file_name(Ord::cmp).build() {
        let path = entry?.into_path();
        if path.extension().is_some_and(|it| it == extension) {
            texts.push(fs::read_to_string(path)?);
        }
    }
    Ok(texts)
}

/// The first block of code in a page of the manual.
fn example(page: &str) -> Result<String> {
    let text = fs::read_to_string(root().join("docs").join(page))?;
    let block = text.split("```").nth(1).and_then(|block| block.split_once('\n'));
    Ok(block.with_context(|| format!("{page} has no example"))?.1.into())
}

/// Each starts with the `// PASSES:` line that applies to it, if any does.
fn chunks(file: &str) -> Vec<String> {
    let mut passes = "";
    let with_passes = |chunk| {
        passes = str::lines(chunk).find(|line| line.starts_with("// PASSES:")).unwrap_or(passes);
        format!("{passes}\n{chunk}")
    };
    file.split(SEPARATOR).map(with_passes).collect()
}

fn save(target: &str, seeds: &[String]) -> Result<()> {
    let folder = root().join("fuzz/corpus").join(target);
    fs::create_dir_all(&folder)?;
    for (index, seed) in seeds.iter().enumerate() {
        fs::write(folder.join(format!("seed-{index}")), seed)?;
    }
    Ok(())
}

pub(crate) fn run() -> Result<ExitCode> {
    let programs: Vec<_> = texts("testdata", "mlir")?.iter().flat_map(|it| chunks(it)).collect();
    for target in ["parse", "reparse", "reprint", "passes"] {
        save(target, &programs)?;
    }
    let mut definitions = texts("crates/dialects", "dialect")?;
    let usage = "%a = \"any.op\"() : () -> tensor<2xf32>\n%b = toy.add %a, %a : tensor<2xf32>\n";
    definitions.push(example("definition-files.md")? + SEPARATOR + usage);
    save("definitions", &definitions)?;
    save("settings", &[example("settings.md")?])?;
    Ok(ExitCode::SUCCESS)
}
