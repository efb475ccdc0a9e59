//! The licences of what the extension bundles: the server's crates and the npm packages.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

struct Package {
    /// Its name, version and licence.
    heading: String,
    folder: PathBuf,
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(String::from_utf8(output.stdout)?)
}

fn package(manifest: &Value, folder: &Path) -> Package {
    let [name, version, licence] =
        ["name", "version", "license"].map(|it| manifest[it].as_str().unwrap_or("?"));
    Package { heading: format!("{name} {version} ({licence})"), folder: folder.into() }
}

/// Those that the program is built from, on any platform.
fn crates() -> Result<Vec<Package>> {
    let cargo = |arguments: &str| {
        output(Command::new(env!("CARGO")).current_dir(crate::root()).args(arguments.split(' ')))
    };
    let tree = cargo(
        "tree --locked --package mlir-analyzer --edges normal,no-proc-macro --target all --prefix none",
    )?;
    let used: BTreeSet<_> = tree
        .lines()
        .filter_map(|line| line.split_once(" v"))
        .map(|(name, rest)| (name, rest.split(' ').next()))
        .collect();
    let metadata: Value = serde_json::from_str(&cargo("metadata --locked --format-version 1")?)?;
    let all = metadata["packages"].as_array().into_iter().flatten();
    let others = all.filter(|it| {
        !it["source"].is_null()
            && used.contains(&(it["name"].as_str().unwrap_or_default(), it["version"].as_str()))
    });
    Ok(others
        .filter_map(|it| Some(package(it, Path::new(it["manifest_path"].as_str()?).parent()?)))
        .collect())
}

/// `npm` runs in the extension's folder.
pub(crate) fn notices(mut npm: Command) -> Result<String> {
    let mut packages = crates()?;
    for folder in output(npm.args(["ls", "--omit=dev", "--all", "--parseable"]))?
        .lines()
        .skip(1)
        .map(Path::new)
    {
        packages.push(package(
            &serde_json::from_slice(&std::fs::read(folder.join("package.json"))?)?,
            folder,
        ));
    }
    let mut by_text = BTreeMap::<String, Vec<String>>::new();
    for Package { heading, folder } in packages {
        let mut texts = BTreeSet::new();
        for entry in folder.read_dir()? {
            let (entry, starts) = (entry?, ["LICEN", "COPYING", "NOTICE"]);
            let name = entry.file_name().to_string_lossy().to_uppercase();
            if starts.iter().any(|it| name.starts_with(it)) && entry.path().is_file() {
                texts.insert(
                    String::from_utf8_lossy(&std::fs::read(entry.path())?).trim().to_owned(),
                );
            }
        }
        if texts.is_empty() {
            texts.insert("These name their licences, and come with no text of them.".into());
        }
        texts.into_iter().for_each(|text| by_text.entry(text).or_default().push(heading.clone()));
    }
    let rule = "=".repeat(78);
    let sections =
        by_text.iter().map(|(text, names)| format!("\n{rule}\n{}\n\n{text}\n", names.join("\n")));
    Ok(format!("mlir-analyzer includes these packages.\n{}", sections.collect::<String>()))
}
