//! The library's handles, and queries, lints and passes of one's own.

use mlir_analyzer::{Array, Error, File, Finding, Function, Lint, Pass, Query, Settings, Severity};

const TEXT: &str = r#"#weights = dense<[1.5, 2.0]> : tensor<2xf32>
func.func @main(%x: tensor<2xf32>) -> tensor<*xf32> {
  %w = arith.constant #weights
  %sum = arith.addf %x, %w : tensor<2xf32> loc(#layer)
  %any = tensor.cast %sum : tensor<2xf32> to tensor<*xf32>
  %y = call @twice(%any) : (tensor<*xf32>) -> tensor<*xf32>
  return %y : tensor<*xf32>
}
func.func private @twice(%v: tensor<*xf32>) -> tensor<*xf32> {
  %d = "tf.AddV2"(%v, %v) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %d : tensor<*xf32>
}
func.func @branch(%a: i32) {
  %less = arith.cmpi slt, %a, %a : i32
  cf.cond_br %less, ^end, ^end
^end:
  return
}
#layer = loc("dense"("net.py":4:2))
"#;

fn replace(file: &mut File, old: &str, new: &str) {
    file.set_text(&file.text().replace(old, new)).unwrap();
}

#[test]
fn handles_lead_to_each_other() {
    let file = File::new(TEXT).unwrap();
    let [main, twice, branch] = file.functions()[..] else { panic!() };
    let sum = file.op_at(TEXT.find("addf").unwrap()).unwrap();
    assert_eq!((sum.function(), sum.position()), (Some(main), Some((4, 10))));
    assert_eq!(main.arguments()[0].uses(), [(sum, 0)]);
    assert_eq!(sum.operand(1).unwrap().constant().unwrap().to_floats().unwrap(), [1.5, 2.0]);
    assert_eq!(
        (&*sum.source_lines()[0].path, sum.source_names()),
        ("net.py", vec!["dense".into()])
    );
    assert_eq!(twice.callers()[0].callees(), [twice]);
    assert_eq!(twice.ops().next().unwrap().results()[0].shape(), Some(vec![Some(2)]));
    assert_eq!(branch.ops().next().unwrap().attribute("predicate").unwrap().as_text(), Some("slt"));
    assert_eq!(branch.blocks()[0].successors(), [branch.blocks()[1]; 2]);
    assert_eq!((file.ops().count(), main.summary().unwrap().parameters.known), (13, 2));
    assert!(sum.slice().unwrap().contains("arith.addf") && sum.erase().is_err());
}

#[test]
fn an_id_is_of_one_version_of_one_file() {
    let (mut file, other) = (File::new(TEXT).unwrap(), File::new(TEXT).unwrap());
    let id = file.ops().next().unwrap().id().unwrap();
    assert!(file.op(id).is_some() && other.op(id).is_none());
    file.edit(0..0, "\n").unwrap();
    assert!(file.op(id).is_none());
}

#[test]
fn running_makes_nothing_up() {
    let file = File::new(TEXT).unwrap();
    let results = file.run("main", &[Array::from_floats(&[2], vec![1.0, 2.0]).unwrap()]).unwrap();
    assert_eq!(results[0].to_floats().unwrap(), [5.0, 8.0]);
    assert!(matches!(file.run("main", &[]), Err(Error::InvalidArgument(_))));
    assert!(Array::from_ints(&[3], vec![1]).is_err());
}

type Reading = fn(Function<'_>) -> String;

/// Each reads more than the one before.
const READINGS: [Reading; 4] = [
    |it| {
        format!(
            "{:?}",
            it.ops().map(|op| (op.text(), op.attributes(), op.operands())).collect::<Vec<_>>()
        )
    },
    |it| {
        format!(
            "{:?}",
            it.ops().flat_map(|op| op.results()).map(|value| value.shape()).collect::<Vec<_>>()
        )
    },
    |it| format!("{:?}", it.ops().map(|op| (op.position(), op.range())).collect::<Vec<_>>()),
    |it| {
        format!("{:?} {:?}", it.callers(), it.ops().map(|op| op.source_names()).collect::<Vec<_>>())
    },
];

#[test]
fn a_query_runs_again_only_if_what_it_read_has_changed() {
    let (mut file, queries) = (File::new(TEXT).unwrap(), READINGS.map(Query::new));
    let runs = |file: &File| {
        queries.each_ref().map(|query| {
            let before = query.executions();
            file.functions().into_iter().for_each(|it| drop(query.get(it)));
            query.executions() - before
        })
    };
    assert_eq!([runs(&file), runs(&file)], [[3; 4], [0; 4]]);
    replace(&mut file, "slt", "sgt");
    assert_eq!(runs(&file), [1, 1, 1, 3]);
    replace(&mut file, "#weights =", "\n#weights =");
    assert_eq!(runs(&file), [0, 0, 3, 3]);
    replace(&mut file, "1.5", "2.5");
    assert_eq!(runs(&file), [1, 1, 1, 3]);
    // The callee's shapes follow those of its caller.
    replace(&mut file, "<2xf32>", "<1x2xf32>");
    assert_eq!(runs(&file), [1, 2, 3, 3]);
}

#[test]
fn remembered_answers_are_those_of_a_fresh_file() {
    let pairs = [
        ("slt", "sgt"),
        ("1.5", "2.5"),
        ("dense\"", "conv\""),
        ("call @twice", "call @other"),
        ("<2xf32>", "<?xf32>"),
        ("%w = ", "\n\n%w = "),
        ("%v, %v", "%v, %u"),
        ("return %d", "{ return %d"),
    ];
    let patterns =
        ["*(* [rank = 1], ...)", "$r = arith.* [uses = 1]", "* [loc = dense]", "tf.*($x, $x)"];
    let (mut file, queries) = (
        File::new(&TEXT.repeat(2).replacen("))\n#", "))\n// -----\n#", 1)).unwrap(),
        READINGS.map(Query::new),
    );
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..150 {
        let (one, other) = pairs[rng.usize(..pairs.len())];
        let (old, new) = if rng.bool() { (one, other) } else { (other, one) };
        let Some(at) =
            rng.choice(file.text().match_indices(old).map(|it| it.0).collect::<Vec<_>>())
        else {
            continue;
        };
        file.edit(at..at + old.len(), new).unwrap();
        let fresh = File::new(&file.text()).unwrap();
        for (query, read) in queries.iter().zip(READINGS) {
            let remembered: Vec<_> =
                file.functions().into_iter().map(|it| query.get(it).to_string()).collect();
            assert_eq!(
                remembered,
                fresh.functions().into_iter().map(read).collect::<Vec<_>>(),
                "{}",
                file.text()
            );
        }
        for pattern in patterns {
            let [ours, theirs] = [&file, &fresh].map(|it| {
                it.query(pattern).unwrap().iter().map(|op| op.range()).collect::<Vec<_>>()
            });
            assert_eq!(ours, theirs, "{pattern}");
        }
    }
}

#[test]
fn a_finding_and_its_fix_move_with_their_function() {
    let check = |function: Function<'_>| {
        let sums = function.ops().filter(|op| op.name() == "tf.AddV2");
        sums.map(|op| {
            Finding::new(op, "a sum").fix(
                "Multiply",
                op,
                op.text().unwrap().replace("AddV2", "Mul"),
            )
        })
        .collect()
    };
    let mut settings = Settings::default();
    settings.add_lint(Lint::new("no-sums", check).severity(Severity::Error));
    let mut file = File::with_settings(TEXT, &settings).unwrap();
    assert_eq!(file.diagnostics().len(), 1);
    file.edit(0..0, "// moved\n").unwrap();
    let found = file.diagnostics().remove(0);
    assert_eq!(
        (found.code, found.severity, &file.text()[found.range]),
        ("no-sums", Severity::Error, "\"tf.AddV2\"")
    );
    let fix = found.fix.unwrap();
    file.edit(fix.range, &fix.replacement).unwrap();
    assert_eq!(file.text(), format!("// moved\n{}", TEXT.replace("AddV2", "Mul")));
    let silenced = TEXT.replace("  %d =", "  // mlir-analyzer: allow(no-sums)\n  %d =");
    assert_eq!(File::with_settings(&silenced, &settings).unwrap().diagnostics(), []);
}

#[test]
fn a_pass_has_options_and_can_follow_calls() {
    let pass = Pass::new("count-calls", "").option("as", "test.calls", "").module_scope().pattern(
        "func.func",
        |op| {
            op.set_attribute(
                op.option("as").unwrap(),
                &op.as_function().unwrap().callers().len().to_string(),
            )
        },
    );
    let mut settings = Settings::default();
    settings.add_pass(pass);
    let printed =
        File::with_settings(TEXT, &settings).unwrap().run_passes("count-calls{as=my.n}").unwrap();
    let counts: Vec<_> = printed.split("my.n = ").skip(1).map(|rest| &rest[..1]).collect();
    assert_eq!(counts, ["0", "1", "0"], "{printed}");
}
