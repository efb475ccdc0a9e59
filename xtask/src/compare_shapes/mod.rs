//! Compares inferred shapes with those of the real tools, on seeded random ops.

mod case;
mod hlo;
mod tf;
mod tools;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use case::{Case, Draw, Family, Shape};
use tools::Ours;

#[derive(clap::Args)]
pub(crate) struct Options {
    /// The program that runs TensorFlow and jaxlib on MLIR (see docs/shapes.md)
    #[arg(long, value_name = "PATH")]
    oracle: PathBuf,
    /// The mlir-analyzer to test [default: a release build of this checkout]
    #[arg(long, value_name = "PATH")]
    tool: Option<PathBuf>,
    /// The same seed gives the same cases
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// How many cases to make of each op
    #[arg(long, value_name = "N", default_value_t = 100)]
    cases: usize,
}

/// A real tool's shape for each case, or `None` where it refuses the case.
type Ask = fn(&Options, &[Case]) -> Result<Vec<Option<Shape>>>;

pub(crate) fn run(options: &Options) -> Result<ExitCode> {
    println!("{:<28}{:>8}{:>9}{:>11}", "op", "agreed", "refused", "disagreed");
    let mut failures = compare(options, tf::FAMILIES, tools::ask_tensorflow)?;
    failures.extend(compare(options, hlo::FAMILIES, tools::ask_jaxlib)?);
    failures.iter().for_each(|failure| println!("\n{failure}"));
    Ok(ExitCode::from(u8::from(!failures.is_empty())))
}

/// Prints a row for each family, and describes each failure.
fn compare(options: &Options, families: &[Family], ask: Ask) -> Result<Vec<String>> {
    let mut seeds = fastrand::Rng::with_seed(options.seed);
    let mut cases = Vec::new();
    for &(op, make) in families {
        cases.extend((0..options.cases).map(|_| make(&mut Draw::new(seeds.u64(..)), op)));
    }
    let (ours, theirs) = (tools::ask_analyzer(options, &cases)?, ask(options, &cases)?);
    let mut answers = cases.iter().zip(ours).zip(theirs);
    let mut failures = Vec::new();
    for (op, _) in families {
        let (mut agreed, mut refused, mut disagreed) = (0, 0, 0);
        for ((case, ours), theirs) in answers.by_ref().take(options.cases) {
            match theirs.map(|theirs| disagreement(&ours, &theirs)) {
                None => refused += 1,
                Some(None) => agreed += 1,
                Some(Some(_)) if ours.complaint.is_none() && ours.conflict.is_some() => {
                    refused += 1;
                    println!("// {op}: we warn that {}", ours.conflict.unwrap_or_default());
                }
                Some(Some(why)) => {
                    disagreed += 1;
                    failures.push(format!("// {op}: {why}\n{}", case.module(&case.result)));
                }
            }
        }
        println!("{op:<28}{agreed:>8}{refused:>9}{disagreed:>11}");
        if agreed + disagreed == 0 {
            failures.push(format!("// {op}: the real tool answered no case"));
        }
    }
    Ok(failures)
}

/// Why our answer is worse than the real tool's. It may be more exact.
fn disagreement(ours: &Ours, theirs: &Shape) -> Option<String> {
    let fault = match (&ours.complaint, &ours.shape) {
        (Some(complaint), _) => format!("we report \"{complaint}\""),
        (None, None) => "we infer no rank".to_owned(),
        (None, Some(shape)) if shape.refines(theirs) => return None,
        (None, Some(shape)) => format!("we infer {}", shape.of("f32")),
    };
    Some(format!("the real tool infers {}, but {fault}", theirs.of("f32")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_equal_or_more_exact_shape_agrees() {
        let theirs = Shape::parse("tensor<2x?xf32>").unwrap();
        let agrees = |ty, complaint: Option<&str>| {
            let ours = Ours {
                shape: Shape::parse(ty),
                complaint: complaint.map(Into::into),
                conflict: None,
            };
            disagreement(&ours, &theirs).is_none()
        };
        assert!(agrees("tensor<2x?xf32>", None) && agrees("tensor<2x5xf32>", None));
        assert!(!agrees("tensor<2x?xf32>", Some("the sizes differ")));
        for worse in ["tensor<3x?xf32>", "tensor<?x5xf32>", "tensor<2xf32>", "tensor<*xf32>"] {
            assert!(!agrees(worse, None), "{worse}");
        }
    }
}
