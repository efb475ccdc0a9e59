//! `Einsum` becomes a sum or a batched product, between transposes and reshapes.

mod equation;

use mlir_analyzer_ir::{Attr, DYNAMIC, Type};
use mlir_analyzer_rewrite::{
    Match, Matched, OrMiss, PassInfo, Pattern, Patterns, Scope, Val, pattern,
};
use mlir_analyzer_tensor::require;
use mlir_analyzer_upstream::names::arith;

use self::equation::{Label, Term, positions};
use super::builders::{TfBuilders, merged_size, permuted_type};
use super::conventions::fitted;
use crate::names::tf;

pub const EINSUM: &[Pattern] = &[pattern!(&[tf::EINSUM], einsum)];

static PATTERNS: Patterns = Patterns::new(&[EINSUM]);

pub(crate) const PASS: PassInfo = PassInfo {
    name: "tf-einsum",
    summary: "Turns an Einsum into a BatchMatMulV2 or a Sum.",
    scope: Scope::Function,
    is_exact: false,
    dialects: &["tf"],
    options: &[],
    run: |run| run.greedily(&[&PATTERNS]),
};

/// A value with a label for each of its dimensions.
#[derive(Clone)]
struct Labelled<'a> {
    value: Val<'a>,
    labels: Term,
}

impl<'a> Labelled<'a> {
    fn sizes(&self, labels: &[Label]) -> Vec<i64> {
        let size = |axis| self.value.ty().dim(axis as usize).unwrap_or(DYNAMIC);
        positions(labels, &self.labels).into_iter().map(size).collect()
    }

    fn select(&self, is_wanted: impl Fn(&Label) -> bool) -> Term {
        self.labels.iter().copied().filter(is_wanted).collect()
    }

    fn arranged(&self, m: Match<'a>, labels: Term) -> Labelled<'a> {
        if labels == self.labels {
            return self.clone();
        }
        let order = positions(&labels, &self.labels);
        let ty = permuted_type(self.value.ty(), &order);
        let value = m.build(tf::TRANSPOSE, [self.value, list(m, 32, order)]).value(ty);
        Labelled { value, labels }
    }

    /// The value with one dimension for each group of neighbouring labels, which may be empty.
    fn merged(&self, m: Match<'a>, groups: &[&[Label]], units: &[Label]) -> Val<'a> {
        if are_one_to_one(groups, &self.labels, units) {
            return self.value;
        }
        let sizes: Vec<_> = groups.iter().map(|group| merged_size(&self.sizes(group))).collect();
        reshaped(m, self.value, &sizes).unwrap_or_else(|| {
            let (i32, count) = (Type::int(32), groups.len() as i64);
            let shape = m.shape_of(self.value, i32);
            let owners = (0..).zip(groups).flat_map(|(index, group)| vec![index; group.len()]);
            let operands = [shape, list(m, 32, owners), m.int_scalar(32, count)];
            let target = m.build(tf::UNSORTED_SEGMENT_PROD, operands);
            m.reshape_by(self.value, target.value(Type::tensor([count], i32)), &sizes)
        })
    }
}

/// Whether each group has the size of the label at its position. `units` are known to be of size 1.
fn are_one_to_one(groups: &[&[Label]], labels: &[Label], units: &[Label]) -> bool {
    let counts = |label: &&Label| !units.contains(label);
    let is_alike =
        |(a, b): (&&[Label], &[Label])| a.iter().filter(counts).eq(b.iter().filter(counts));
    groups.len() == labels.len() && groups.iter().zip(labels.chunks(1)).all(is_alike)
}

fn list(m: Match<'_>, width: u32, values: impl IntoIterator<Item = i64>) -> Val<'_> {
    m.constant(arith::CONSTANT, m.index_list(width, values))
}

/// A reshape by a constant, if one can say `sizes`.
fn reshaped<'a>(m: Match<'a>, x: Val<'a>, sizes: &[i64]) -> Option<Val<'a>> {
    let unknown = sizes.iter().filter(|&&size| size == DYNAMIC).count();
    (unknown <= usize::from(!sizes.contains(&0)))
        .then(|| m.reshape_by(x, list(m, 64, sizes.iter().map(|&size| size.max(-1))), sizes))
}

fn einsum(m: Match<'_>) -> Matched {
    let operands = m.all_operands();
    let ranks: Matched<Vec<_>> = operands.iter().map(|operand| operand.rank()).collect();
    let ranks = ranks.because("an operand has no known rank")?;
    let (terms, output) = equation::parse(m.text("equation")?, &ranks)?;
    let wanted = Labelled { value: m.result()?, labels: output };
    require!(wanted.value.ty().rank().is_none_or(|rank| rank == wanted.labels.len()));
    let labelled = |(value, labels)| Labelled { value, labels };
    let result = match &operands.into_iter().zip(terms).map(labelled).collect::<Vec<_>>()[..] {
        [x] => sum(m, x, &wanted.labels),
        [x, y] => contract(m, x, y, &wanted)?,
        _ => return None.because("only one or two operands are handled"),
    };
    let result = result.arranged(m, wanted.labels).value;
    m.replace([fitted(m, result, m.ty()?)])
}

fn sum<'a>(m: Match<'a>, x: &Labelled<'a>, output: &[Label]) -> Labelled<'a> {
    let labels = x.select(|label| output.contains(label));
    let axes = positions(&x.select(|label| !output.contains(label)), &x.labels);
    if axes.is_empty() {
        return x.clone();
    }
    let ty = x.value.ty().with_shape(x.sizes(&labels));
    Labelled { value: m.reduction(tf::SUM, x.value, list(m, 32, axes), false).value(ty), labels }
}

/// The labels of a product, by the parts that they play.
struct Roles {
    batch: Term,
    rows: Term,
    summed: Term,
    columns: Term,
}

impl Roles {
    fn of(x: &Labelled<'_>, y: &Labelled<'_>, output: &[Label]) -> Matched<Roles> {
        let roles = Roles {
            batch: x.select(|it| y.labels.contains(it) && output.contains(it)),
            rows: x.select(|it| !y.labels.contains(it)),
            summed: x.select(|it| y.labels.contains(it) && !output.contains(it)),
            columns: y.select(|it| !x.labels.contains(it)),
        };
        require!(
            roles.rows.iter().chain(&roles.columns).all(|label| output.contains(label)),
            "a label is in one operand only, and not in the result"
        );
        Ok(roles)
    }

    /// The groups of labels that are the dimensions of the left and of the right factor.
    fn groups(&self) -> [Vec<&[Label]>; 2] {
        let batch = || self.batch.chunks(1);
        // With no batch, the right factor broadcasts over all rows but the last.
        let rows = match self.batch.is_empty() && !self.rows.is_empty() {
            true => self.rows.chunks(1).collect(),
            false => vec![&self.rows[..]],
        };
        let left = batch().chain(rows).chain([&self.summed[..]]);
        [left.collect(), batch().chain([&self.summed[..], &self.columns]).collect()]
    }
}

fn contract<'a>(
    m: Match<'a>,
    x: &Labelled<'a>,
    y: &Labelled<'a>,
    wanted: &Labelled<'a>,
) -> Matched<Labelled<'a>> {
    let roles = Roles::of(x, y, &wanted.labels)?;
    let [left_groups, right_groups] = roles.groups();
    let (left, right) = (x.arranged(m, left_groups.concat()), y.arranged(m, right_groups.concat()));
    let units = wanted.select(|&label| wanted.sizes(&[label]) == [1]);
    let factors = [left.merged(m, &left_groups, &units), right.merged(m, &right_groups, &units)];
    let product = m
        .build(tf::BATCH_MAT_MUL_V2, factors)
        .attr("adj_x", Attr::bool(false))
        .attr("adj_y", Attr::bool(false))
        .inferred();
    let shape = product.shape().because("the operands' sizes do not agree")?;

    let labels = [&roles.batch[..], &roles.rows, &roles.columns].concat();
    let batch = shape.iter().copied().take(roles.batch.len());
    let inferred = batch.chain(x.sizes(&roles.rows)).chain(y.sizes(&roles.columns));
    // `DYNAMIC` is less than any size.
    let sizes: Vec<_> = inferred.zip(wanted.sizes(&labels)).map(|(a, b)| a.max(b)).collect();
    let groups = [&left_groups[..left_groups.len() - 1], &[&roles.columns[..]]].concat();
    let value = match reshaped(m, product, &sizes) {
        Some(value) => value,
        None if are_one_to_one(&groups, &labels, &units) => product,
        None => m.reshape_by(product, result_shape(m, &roles, [x, y], product), &sizes),
    };
    Ok(Labelled { value, labels })
}

/// The sizes of the batch, the rows and the columns, gathered at run time.
fn result_shape<'a>(
    m: Match<'a>,
    roles: &Roles,
    [x, y]: [&Labelled<'a>; 2],
    product: Val<'a>,
) -> Val<'a> {
    let i32 = Type::int(32);
    let mut sources = vec![(x.value, positions(&roles.batch, &x.labels))];
    let mut pairs = x.sizes(&roles.batch).into_iter().zip(y.sizes(&roles.batch)).zip(&roles.batch);
    // Dimensions under an ellipsis broadcast, so the left factor may lack their sizes.
    if pairs.any(|((left, right), label)| {
        right != 1 && (left == 1 || left == DYNAMIC && matches!(label, Label::Elided(_)))
    }) {
        sources = vec![(product, (0..roles.batch.len() as i64).collect()), (x.value, Vec::new())];
    }
    if let Some((_, axes)) = sources.last_mut() {
        axes.extend(positions(&roles.rows, &x.labels));
    }
    sources.push((y.value, positions(&roles.columns, &y.labels)));

    let shapes: Vec<_> = sources.iter().map(|(value, _)| m.shape_of(*value, i32)).collect();
    let count = sources.iter().map(|(_, axes)| axes.len() as i64).sum::<i64>();
    let gather = |(shape, (_, axes)): (_, (_, Vec<i64>))| {
        let ty = Type::tensor([axes.len() as i64], i32);
        let gather = m.build(tf::GATHER, [shape, list(m, 32, axes)]);
        gather.attr("validate_indices", Attr::bool(true)).value(ty)
    };
    let parts: Vec<_> = shapes.into_iter().zip(sources).map(gather).collect();
    let operands = [m.int_scalar(32, 0)].into_iter().chain(parts);
    m.build(tf::CONCAT, operands).value(Type::tensor([count], i32))
}
