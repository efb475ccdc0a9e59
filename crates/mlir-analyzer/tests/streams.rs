//! Files and streams that misbehave, and text that tries to act on whatever shows it.
#![cfg(target_os = "linux")]

mod common;

use std::process::{Command, Stdio};

use serde_json::Value;

use self::common::{PROGRAM, folder, run, shell};

const MODULE: &str = "func.func @f(%x: f32) {\n  return\n}\n";
const WRITERS: &[&str] = &[
    "opt a.mlir", "check --format sarif a.mlir", "shapes a.mlir", "deadness --format json a.mlir",
    "explain", "completions bash",
];

#[test]
fn a_replaced_file_keeps_its_links_and_permissions() {
    let script = "set -e; chmod 640 a.mlir; ln -s a.mlir link; ln -s new.mlir dangling
        mlir-analyzer opt link -o link; mlir-analyzer opt link -o dangling
        test -L link -a -L dangling; cmp a.mlir new.mlir; stat -c %a a.mlir; head -1 a.mlir; ls -A";
    let done = shell(folder(&[("a.mlir", MODULE)]), script);
    assert_eq!(done.out, "640\nmodule {\na.mlir\ndangling\nlink\nnew.mlir\n", "{done:?}");
}

#[test]
fn a_write_that_fails_halfway_changes_nothing() {
    let text = format!("\"a.b\"() {{long = \"{}\"}} : () -> ()", "x".repeat(9000));
    let folder = folder(&[("a.mlir", &text)]);
    let failed = shell(&folder, "trap '' XFSZ; ulimit -f 4; mlir-analyzer opt a.mlir -o a.mlir");
    assert!(failed.status == 2 && failed.err.contains("cannot write `a.mlir`"), "{failed:?}");
    assert_eq!(shell(&folder, "ls -A; cat a.mlir").out, format!("a.mlir\n{text}"));
}

#[test]
fn an_open_stream_is_written_and_not_replaced() {
    let script = "echo first >log; mlir-analyzer opt a.mlir -o /dev/stdout >>log; head -2 log";
    assert_eq!(shell(folder(&[("a.mlir", MODULE)]), script).out, "first\nmodule {\n");
}

#[test]
fn a_full_disk_is_told_of_and_a_closed_pipe_is_not() {
    let folder = folder(&[("a.mlir", MODULE)]);
    for arguments in WRITERS {
        let full = shell(&folder, &format!("mlir-analyzer {arguments} >/dev/full"));
        assert!(full.status == 2 && full.err.contains("cannot write"), "{arguments}: {full:?}");
        let (_, closed) = std::io::pipe().map(|(reader, writer)| (drop(reader), writer)).unwrap();
        let mut command = Command::new(PROGRAM);
        command.current_dir(&folder).args(arguments.split(' ')).stdin(Stdio::null());
        let output = command.stdout(closed).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            said.lines().all(|it| it.starts_with("note:")) && output.status.code().is_some(),
            "{output:?}"
        );
    }
    assert_eq!(shell(&folder, "mlir-analyzer check absent 2>/dev/full").status, 2);
}

#[test]
fn a_search_gets_past_loops_and_pipes() {
    let folder = folder(&[("z.mlir", "}")]);
    let script = "ln -s . self; ln -s loop.mlir loop.mlir; mkfifo pipe.mlir; mlir-analyzer check .";
    let checked = shell(&folder, script);
    assert!(checked.status == 2 && checked.err.contains("cannot read `./loop.mlir`"));
    assert!(checked.err.contains("checked 1 file: 1 error"), "{checked:?}");
    assert!(run(&folder, "opt - -o loop.mlir").err.contains("cannot write `loop.mlir`"));
}

#[test]
fn endless_and_huge_inputs_are_refused_unread() {
    let folder = folder(&[]);
    assert!(run(&folder, "check /dev/zero").err.contains("binary file"));
    let huge = shell(
        &folder,
        "yes // | head -c 99999 > a.mlir; truncate -s 5G a.mlir; mlir-analyzer check a.mlir",
    );
    assert!(huge.status == 1 && huge.err.contains("4 GiB"), "{huge:?}");
}

#[test]
fn no_format_passes_on_a_control_character() {
    let trick = "\u{1B}[2J\u{9B}1m\u{7F}\u{202E}\r::stop-commands::[a](b)";
    let escaped: String = trick.bytes().map(|byte| format!("\\{byte:02X}")).collect();
    let text = format!(
        "func.func @\"{escaped}\"(%x: !toy.t<\"{0}\">) {{ // {trick}\n  \
         call @\"{escaped}!\"() : () -> ()\n  %y = arith.negf %x : f32 \u{1B}\n  return\n}}\n",
        trick.replace('\r', "")
    );
    let (name, settings) = (format!("{trick}.mlir"), format!("{trick} = 1"));
    let folder = folder(&[(&name, &text), ("in/mlir-analyzer.toml", &settings)]);
    let formats = ["human", "json", "sarif", "github"].map(|it| format!("check --format {it}"));
    let others =
        ["shapes", "shapes --format json", "shapes --summary", "deadness", "graph", "check in"];
    for command in formats.iter().map(String::as_str).chain(others) {
        let shown = run(&folder, &format!("{command} {name}"));
        let all = shown.out + &shown.err;
        let acts = |c: char| c.is_control() && c != '\n' || c == '\u{202E}';
        assert!(!all.is_empty() && !all.contains(acts), "{command}: {all:?}");
        assert!(!all.contains("\n::stop") && (!command.ends_with("sarif") || !all.contains("](")));
    }
    let json = run(&folder, &format!("check --format json {name}")).out;
    assert_eq!(serde_json::from_str::<Value>(&json).unwrap()[0]["file"], name);
}
