//! When the values of executor graphs are live.

use std::ops::Range;

use mlir_analyzer_analysis::deadness::Length;

use crate::File;

/// The condition under which a value of a `tf_executor.graph` is live.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Liveness {
    /// Where the value is defined.
    pub range: Range<usize>,
    /// As a use spells it: `%t`, or `%s#1` in a group.
    pub name: String,
    /// A predicate such as `(*%p & ~*%q)`, where `*%p` says that `%p` is true.
    pub live_when: String,
}

impl File {
    /// Every named value in an executor graph, in the order of the text.
    ///
    /// ```
    /// let file = mlir_analyzer::File::new(
    ///     "func.func @f(%x: tensor<f32>, %p: tensor<i1>) {
    ///        tf_executor.graph {
    ///          %no, %yes, %done = tf_executor.Switch %x, %p : tensor<f32>
    ///          tf_executor.fetch
    ///        }
    ///        return
    ///      }",
    /// )?;
    /// let predicates: Vec<_> = file.deadness().into_iter().map(|it| it.live_when).collect();
    /// assert_eq!(predicates, ["~*%p", "*%p", "#true"]);
    /// # Ok::<(), mlir_analyzer::Error>(())
    /// ```
    pub fn deadness(&self) -> Vec<Liveness> {
        let all = self.document.liveness(Length::Full).into_iter();
        all.map(|it| Liveness { range: it.range.into(), name: it.name, live_when: it.live_when })
            .collect()
    }
}
