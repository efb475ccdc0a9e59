//! `run`'s flags that look into it, `compare` and `calibrate`, and the commands of docs/debugging.md.
#![cfg(unix)]

mod common;

use std::path::Path;

use self::common::{Run, folder, run, shell};

/// Each line that the page shows must be in the output, in order. `...` stands for what is left out.
#[test]
fn the_commands_of_the_manual_say_what_it_shows() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let page = std::fs::read_to_string(root.join("docs/debugging.md")).unwrap();
    let copy = folder(&[]);
    shell(&copy, &format!("cp '{}'/* .", root.join("testdata/debugging").display()));
    let blocks = page.split("```console").skip(1).map(|it| it.split("```").next().unwrap());
    let commands: Vec<_> = blocks.flat_map(|it| it.split("\n$ ").skip(1)).collect();
    assert!(commands.len() >= 8);
    for text in commands {
        let (command, shown) = text.split_once('\n').unwrap_or((text, ""));
        let said = shell(&copy, &format!("exec 2>&1\n{command}"));
        assert!(said.status < 2, "{command}\n{}", said.out);
        let mut lines = said.out.lines();
        for wanted in shown.lines().filter(|&it| it != "...") {
            let start = wanted.strip_suffix("...").map(str::trim_end);
            assert!(
                lines
                    .any(|it| start.map_or(it.trim_end() == wanted, |start| it.starts_with(start))),
                "{command}\nlacks `{wanted}` in\n{}",
                said.out
            );
        }
    }
}

/// A function of `%x`, whose ops start on line 2. `T` is the type of all its values.
fn main_of(ops: &str) -> String {
    format!("func.func @main(%x: T) -> T {{\n{ops}\nreturn %r : T\n}}")
        .replace('T', "tensor<2xf32>")
}

fn stopped(ops: &str) -> Run {
    run(folder(&[("a.mlir", &main_of(ops))]), "run a.mlir --stop-at-nan")
}

fn compared(first: &str, second: &str) -> Run {
    run(
        folder(&[("a.mlir", &main_of(first)), ("b.mlir", &main_of(second))]),
        "compare a.mlir b.mlir",
    )
}

#[test]
fn a_mask_is_let_through_but_not_the_nan_that_it_makes() {
    let masked =
        "%m = stablehlo.constant dense<[0.0, 0xFF800000]> : T\n%0 = stablehlo.add %x, %m : T";
    assert_eq!(stopped(&format!("{masked}\n%r = stablehlo.exponential %0 : T")).status, 0);
    let found = stopped(&format!("{masked}\n%r = stablehlo.subtract %0, %m : T"));
    assert!(
        found.status == 1 && found.err.contains("`stablehlo.subtract` makes a NaN"),
        "{found:?}"
    );
    assert!(found.err.contains("NaN at [1]"), "{found:?}");
}

#[test]
fn a_nan_that_no_op_makes_is_traced_to_its_constant() {
    let found =
        stopped("%m = stablehlo.constant dense<0x7FC00000> : T\n%r = stablehlo.add %x, %m : T");
    assert!(
        found.status == 0 && found.err.contains("a.mlir:2:1: %m = stablehlo.constant"),
        "{found:?}"
    );
}

#[test]
fn a_bad_name_or_trace_file_is_refused() {
    let files = folder(&[("a.mlir", &main_of("%r = stablehlo.abs %x : T"))]);
    for (flags, words) in [("--print %nope", "no value `%nope`"), ("--trace a.txt", "is neither")] {
        let refused = run(&files, &format!("run a.mlir {flags}"));
        assert!(refused.status == 2 && refused.err.contains(words), "{refused:?}");
    }
}

#[test]
fn a_rewrite_that_keeps_the_values_is_not_blamed() {
    let halved = |op: &str, by: &str, last: &str| {
        format!(
            "%c = stablehlo.constant dense<{by}> : T\n%0 = stablehlo.{op} %x, %c : T\n%1 = stablehlo.{last} %0 : T\n%r = stablehlo.{op} %1, %c : T"
        )
    };
    let first = halved("divide", "2.0", "sine");
    assert_eq!(compared(&first, &halved("multiply", "0.5", "sine")).status, 0);
    let parted = compared(&first, &halved("multiply", "0.5", "cosine"));
    assert!(
        parted.status == 1 && parted.out.contains("b.mlir:4:1: %1 = stablehlo.cosine"),
        "{parted:?}"
    );
    let parted = compared(&first, &halved("divide", "3.0", "sine"));
    assert!(parted.out.contains("b.mlir:2:1: %c = stablehlo.constant"), "{parted:?}");
}

#[test]
fn swapped_operands_are_blamed_on_their_op() {
    let ops = |operands: &str| {
        format!(
            "%0 = stablehlo.sine %x : T\n%1 = stablehlo.cosine %x : T\n%r = stablehlo.subtract {operands} : T"
        )
    };
    let parted = compared(&ops("%0, %1"), &ops("%1, %0"));
    assert!(parted.out.contains("b.mlir:4:1: %r = stablehlo.subtract"), "{parted:?}");
}

#[test]
fn an_f32_takes_four_bytes() {
    let text = "func.func @main() -> tensor<1000x1000xf32> {
      %0 = stablehlo.iota dim = 0 : tensor<1000xf32>
      %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<1000xf32>) -> tensor<1000x1000xf32>
      return %1 : tensor<1000x1000xf32>
    }";
    let status = |mib: u32| {
        run(folder(&[("a.mlir", text)]), &format!("run a.mlir --max-memory {mib}")).status
    };
    assert_eq!([status(3), status(4)], [1, 0]);
}

#[test]
fn a_value_that_equals_another_by_chance_is_not_taken_for_it() {
    let ops = |op: &str| {
        format!(
            "%one = stablehlo.constant dense<1.0> : T\n%0 = stablehlo.subtract %x, %x : T\n%1 = stablehlo.{op} %0 : T\n%2 = stablehlo.add %one, %1 : T\n%r = stablehlo.subtract %one, %2 : T"
        )
    };
    let parted = compared(&ops("exponential"), &ops("sine"));
    assert!(parted.out.contains("b.mlir:4:1: %1 = stablehlo.sine"), "{parted:?}");
}

#[test]
fn weights_are_not_all_live_at_once() {
    let numbers: Vec<_> = (0..1 << 16).map(|it: u32| format!("{}.0", it % 2)).collect();
    let weight = |at| {
        format!(
            "%c{at} = arith.constant dense<[{}]> : T\n%w{at} = stablehlo.negate %c{at} : T\n",
            numbers.join(",")
        )
    };
    let sum = |at| format!("%s{at} = stablehlo.add %s{}, %w{at} : T\n", at - 1);
    let ops: String = (1..=5).map(weight).chain((1..=5).map(sum)).collect();
    let text = format!(
        "func.func @main() -> T {{\n%s0 = arith.constant dense<0.0> : T\n{ops}return %s5 : T\n}}"
    );
    let said = run(
        folder(&[("a.mlir", &text.replace('T', "tensor<65536xf32>"))]),
        "run a.mlir --max-memory 1",
    );
    assert!(said.out.contains("[0.0, -5.0, 0.0"), "{said:?}");
}

#[test]
fn a_nan_that_is_dropped_stops_nothing_and_hides_no_other() {
    let guarded = "%zero = stablehlo.subtract %x, %x : T\n%log = stablehlo.log %zero : T\n%p = stablehlo.compare NE, %zero, %zero : (T, T) -> tensor<2xi1>\n%safe = stablehlo.select %p, %log, %zero : tensor<2xi1>, T\n";
    assert_eq!(stopped(&format!("{guarded}%r = stablehlo.abs %safe : T")).status, 0);
    assert!(
        stopped(&format!("{guarded}%r = stablehlo.divide %safe, %zero : T"))
            .err
            .contains("`stablehlo.divide` makes a NaN")
    );
    assert!(
        stopped(&format!("{guarded}%r = stablehlo.add %safe, %log : T"))
            .err
            .contains("`stablehlo.log` makes an infinity")
    );
    let overflow = |line| {
        format!(
            "%big = stablehlo.constant dense<200.0> : T\n%e = stablehlo.exponential %big : T loc(\"a.py\":1:4)\n%r = stablehlo.divide %x, %e : T loc(\"a.py\":{line}:4)"
        )
    };
    assert_eq!([stopped(&overflow(1)).status, stopped(&overflow(2)).status], [0, 1]);
}

#[test]
fn a_mask_widens_no_tolerance() {
    let masked = |first| format!("%r = stablehlo.constant dense<[{first}, -1.0e9]> : T");
    assert_eq!(compared(&masked("1.0"), &masked("2.0")).status, 1);
}

#[test]
fn a_private_initializer_is_not_taken_for_the_entry() {
    let text = r#"func.func @serve(%x: f32) -> f32 {
      "tfl.call_once"() {session_init_function = "init"} : () -> ()
      return %x : f32
    }
    func.func private @init() { return }"#;
    let said = run(folder(&[("a.mlir", text)]), "run a.mlir");
    assert!(said.out.starts_with("@serve result 0"), "{said:?}");
}
