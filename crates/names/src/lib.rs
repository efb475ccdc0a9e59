//! Turns the ops of a crate's definition files into constants, so that a misspelt name does not
//! build. For build scripts: it reads `definitions/`, and writes `names.rs` to `OUT_DIR`.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::Path;
use std::{fs, io};

const FOLDER: &str = "definitions";

/// The constants of each module.
#[derive(Default)]
pub struct Names(BTreeMap<String, BTreeMap<String, String>>);

impl Names {
    /// A module for each `.dialect` file.
    pub fn read() -> io::Result<Names> {
        println!("cargo::rerun-if-changed={FOLDER}");
        let mut names = Names::default();
        for entry in fs::read_dir(FOLDER)? {
            let file = entry?.file_name().to_string_lossy().into_owned();
            if let Some(dialect) = file.strip_suffix(".dialect") {
                names.add(dialect, &format!("{dialect}."), &file)?;
            }
        }
        Ok(names)
    }

    /// Adds the ops of `file` to a module, each with `prefix` before its mnemonic.
    pub fn add(&mut self, module: &str, prefix: &str, file: &str) -> io::Result<()> {
        let text = fs::read_to_string(Path::new(FOLDER).join(file))?;
        let constants = self.0.entry(module.into()).or_default();
        constants.insert("EVERY_OP".into(), format!("{prefix}*"));
        for rest in text.lines().filter_map(|line| line.strip_prefix("op ")) {
            let mnemonic = rest.split([' ', '(', ':']).next().unwrap_or_default();
            constants.insert(constant_name(mnemonic), format!("{prefix}{mnemonic}"));
        }
        Ok(())
    }

    pub fn write(self) -> io::Result<()> {
        let mut code = String::new();
        for (module, constants) in self.0 {
            _ = writeln!(code, "pub mod r#{module} {{");
            for (constant, name) in constants {
                _ = writeln!(code, "    pub const {constant}: &str = {name:?};");
            }
            code += "}\n";
        }
        let folder = std::env::var_os("OUT_DIR").ok_or(io::ErrorKind::NotFound)?;
        fs::write(Path::new(&folder).join("names.rs"), code)
    }
}

/// `CONV2D_BACKPROP_INPUT` for `Conv2DBackpropInput`, and `ADD_V2` for `AddV2`.
fn constant_name(mnemonic: &str) -> String {
    let padded = format!(" {mnemonic} ");
    let mut name = String::from(if mnemonic.starts_with(char::is_numeric) { "_" } else { "" });
    for &[before, own, after] in padded.as_bytes().array_windows() {
        let ends_word = after.is_ascii_lowercase() || own == b'V' && after.is_ascii_digit();
        let follows_word =
            before.is_ascii_lowercase() || before.is_ascii_alphanumeric() && ends_word;
        name.extend((own.is_ascii_uppercase() && follows_word).then_some('_'));
        name.push(if own.is_ascii_alphanumeric() { own.to_ascii_uppercase().into() } else { '_' });
    }
    name
}

#[test]
fn words_are_set_apart() {
    let mnemonics =
        ["Conv2DBackpropInput", "TopKV2", "_TPUCompileMlir", "NextIteration.Sink", "conv_2d"];
    let constants = [
        "CONV2D_BACKPROP_INPUT", "TOP_K_V2", "_TPU_COMPILE_MLIR", "NEXT_ITERATION_SINK", "CONV_2D",
    ];
    assert_eq!(mnemonics.map(constant_name), constants);
}
