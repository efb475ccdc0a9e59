//! The direction of the dependencies between crates, as docs/architecture.md gives it.

use std::process::Command;

use serde_json::Value;

/// A crate may depend only on those before it.
const ORDER: &[&str] = &[
    "lapack", "tablegen", "ir", "schema", "syntax", "tensor", "names", "semantics", "analysis",
    "binary", "interpreter", "rewrite", "upstream", "tf", "hlo", "tflite", "db", "driver", "ide",
    "lsp", "mlir-analyzer", "python", "xtask",
];

/// Crates, and what they must not know even though it comes before them.
const STRANGERS: &[(&[&str], &[&str])] = &[
    (&["db", "driver", "ide", "lsp"], &["upstream", "tf", "hlo", "tflite"]),
    (&["hlo"], &["tf"]),
    (&["tensor"], &["schema", "syntax"]),
    (&["lsp"], &["db"]),
];

/// Libraries that one crate keeps from all the others.
const KEEPERS: &[(&str, &str)] = &[("salsa", "db"), ("tower-lsp", "lsp"), ("pyo3", "python")];

fn rank(name: &str) -> Option<usize> {
    ORDER.iter().position(|&other| other == name)
}

fn is_allowed(user: &str, used: &str) -> bool {
    let is_kept = KEEPERS.iter().any(|&(library, keeper)| used == library && user != keeper);
    let is_stranger = STRANGERS.iter().any(|it| it.0.contains(&user) && it.1.contains(&used));
    rank(used) <= rank(user) && !is_kept && !is_stranger
}

fn short_name(package: &Value) -> &str {
    let name = package["name"].as_str().unwrap();
    name.strip_prefix("mlir-analyzer-").unwrap_or(name)
}

#[test]
fn each_crate_depends_only_on_what_it_may_know() {
    let arguments = ["metadata", "--no-deps", "--format-version=1"];
    let output = Command::new(env!("CARGO")).args(arguments).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let mut faults = Vec::new();
    for package in metadata["packages"].as_array().unwrap() {
        let user = short_name(package);
        assert!(rank(user).is_some(), "`{user}` has no place in ORDER");
        let needed = package["dependencies"].as_array().unwrap().iter();
        let needed = needed.filter(|it| it["kind"] != "dev").map(short_name);
        faults.extend(needed.filter(|used| !is_allowed(user, used)).map(|used| (user, used)));
    }
    assert_eq!(faults, []);
}

#[test]
fn each_kind_of_wrong_dependency_is_refused() {
    for (user, used) in [
        ("ir", "syntax"),
        ("ide", "tf"),
        ("rewrite", "hlo"),
        ("tf", "tflite"),
        ("analysis", "salsa"),
    ] {
        assert!(!is_allowed(user, used), "{user} on {used}");
    }
}
