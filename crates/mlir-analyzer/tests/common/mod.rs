//! Running the program as a user does.

// Each test program uses only some of these.
#![allow(dead_code)]

use std::path::Path;
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_mlir-analyzer");

#[derive(Debug)]
pub(crate) struct Run {
    pub(crate) status: i32,
    pub(crate) out: String,
    pub(crate) err: String,
}

pub(crate) fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    folder
}

fn finish(command: &mut Command) -> Run {
    let output = command.stdin(Stdio::null()).output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().unwrap_or_else(|| panic!("it was killed: {err}")), out, err }
}

pub(crate) fn run(folder: impl AsRef<Path>, arguments: &str) -> Run {
    finish(Command::new(PROGRAM).current_dir(&folder).args(arguments.split(' ')))
}

/// Runs a script of `sh`, with the program on the PATH.
pub(crate) fn shell(folder: impl AsRef<Path>, script: &str) -> Run {
    let programs = Path::new(PROGRAM).parent().unwrap();
    let script = format!("PATH='{}':$PATH\n{script}", programs.display());
    finish(Command::new("sh").current_dir(&folder).args(["-c", &script]))
}
