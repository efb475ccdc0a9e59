//! A case, which is a function of one op, and the random choices that make one.

use std::ops::RangeInclusive;

use itertools::Itertools;

/// An op's name, and what makes a case of it.
pub(super) type Family = (&'static str, fn(&mut Draw, &'static str) -> Case);

/// The sizes of a ranked tensor. A dynamic one is `None`.
#[derive(Clone)]
pub(super) struct Shape(pub(super) Vec<Option<i64>>);

impl Shape {
    pub(super) fn fixed(sizes: &[i64]) -> Shape {
        Shape(sizes.iter().copied().map(Some).collect())
    }

    /// That of the first tensor type in `text`, if it is ranked.
    pub(super) fn parse(text: &str) -> Option<Shape> {
        let (inside, _) = text.split_once("tensor<")?.1.split_once('>')?;
        Shape::from_sizes(inside.split('x').dropping_back(1))
    }

    pub(super) fn from_sizes<'a>(sizes: impl Iterator<Item = &'a str>) -> Option<Shape> {
        let size = |text: &str| if text == "?" { Some(None) } else { text.parse().ok().map(Some) };
        sizes.map(size).collect::<Option<_>>().map(Shape)
    }

    /// The type of a tensor of this shape.
    pub(super) fn of(&self, element: &str) -> String {
        let size = |size: &Option<i64>| size.map_or("?x".to_owned(), |size| format!("{size}x"));
        format!("tensor<{}{element}>", self.0.iter().map(size).join(""))
    }

    pub(super) fn refines(&self, other: &Shape) -> bool {
        self.0.len() == other.0.len()
            && self.0.iter().zip(&other.0).all(|(ours, theirs)| theirs.is_none() || ours == theirs)
    }
}

pub(super) enum Operand {
    /// An argument of that type.
    Argument(String),
    /// A `tf.Const` of that value and type.
    Constant(String, String),
}

pub(super) struct Case {
    pub(super) op: &'static str,
    pub(super) operands: Vec<Operand>,
    /// The regions and attributes, in the generic form.
    pub(super) rest: String,
    /// As much of the result's shape as the dialect requires to be written.
    pub(super) result: Option<Shape>,
}

impl Case {
    /// On one line, with the result named `%result`.
    pub(super) fn module(&self, result: &Option<Shape>) -> String {
        let (mut arguments, mut constants, mut types) = (Vec::new(), String::new(), Vec::new());
        for (index, operand) in self.operands.iter().enumerate() {
            match operand {
                Operand::Argument(ty) => arguments.push(format!("%{index}: {ty}")),
                Operand::Constant(value, ty) => {
                    let value = format!("{{value = dense<{value}> : {ty}}}");
                    constants += &format!("%{index} = \"tf.Const\"() {value} : () -> {ty} ");
                }
            }
            let (Operand::Argument(ty) | Operand::Constant(_, ty)) = operand;
            types.push(ty.as_str());
        }
        let names = (0..types.len()).map(|index| format!("%{index}")).join(", ");
        let (arguments, types) = (arguments.join(", "), types.join(", "));
        let ty = result.as_ref().map_or("tensor<*xf32>".to_owned(), |shape| shape.of("f32"));
        let Case { op, rest, .. } = self;
        // TensorFlow infers nothing in a module that names no producer.
        let versions = "attributes {tf.versions = {producer = 1000 : i32}} ";
        let versions = if op.starts_with("tf.") { versions } else { "" };
        format!(
            "module {versions}{{ func.func @main({arguments}) -> {ty} {{ {constants}\
             %result = \"{op}\"({names}) {rest} : ({types}) -> {ty} return %result : {ty} }} }}"
        )
    }
}

/// The random choices of one case.
pub(super) struct Draw {
    rng: fastrand::Rng,
    /// Whether numbers that should fit each other are sometimes off by one.
    is_flawed: bool,
    has_dynamic_sizes: bool,
}

impl Draw {
    pub(super) fn new(seed: u64) -> Draw {
        let mut rng = fastrand::Rng::with_seed(seed);
        Draw { is_flawed: rng.u8(..4) == 0, has_dynamic_sizes: rng.bool(), rng }
    }

    pub(super) fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub(super) fn int(&mut self, range: RangeInclusive<i64>) -> i64 {
        self.rng.i64(range)
    }

    pub(super) fn count(&mut self, range: RangeInclusive<usize>) -> usize {
        self.int(*range.start() as i64..=*range.end() as i64) as usize
    }

    pub(super) fn ints(&mut self, count: usize, range: RangeInclusive<i64>) -> Vec<i64> {
        (0..count).map(|_| self.int(range.clone())).collect()
    }

    /// The sizes of a tensor with one of those ranks. Now and then it is empty.
    pub(super) fn sizes(&mut self, ranks: RangeInclusive<usize>) -> Vec<i64> {
        let rank = self.count(ranks);
        (0..rank).map(|_| if self.one_in(30) { 0 } else { self.int(1..=7) }).collect()
    }

    /// Sizes that broadcast to `sizes`, with the same rank.
    pub(super) fn squashed(&mut self, sizes: &[i64]) -> Vec<i64> {
        sizes.iter().map(|&size| if self.one_in(3) { 1 } else { size }).collect()
    }

    /// Sizes that broadcast to `sizes` by NumPy's rule.
    pub(super) fn stretchable(&mut self, sizes: &[i64]) -> Vec<i64> {
        let skipped = if self.one_in(2) { 0 } else { self.count(0..=sizes.len()) };
        self.squashed(&sizes[skipped..])
    }

    /// The axes of that rank, in any order.
    pub(super) fn axes(&mut self, rank: usize) -> Vec<usize> {
        let mut axes = (0..rank).collect_vec();
        self.rng.shuffle(&mut axes);
        axes
    }

    /// `values`, unless the case is flawed.
    pub(super) fn spoil(&mut self, values: &[i64]) -> Vec<i64> {
        let mut error = || if self.is_flawed && self.one_in(4) { self.int(-1..=1) } else { 0 };
        values.iter().map(|value| value + error()).collect()
    }

    /// An argument of about these sizes, some of which may be hidden.
    pub(super) fn tensor(&mut self, sizes: &[i64], element: &str) -> Operand {
        let sizes = self.spoil(sizes).into_iter();
        let shown = |size: i64| (!self.has_dynamic_sizes || !self.one_in(3)).then_some(size.max(0));
        Operand::Argument(Shape(sizes.map(shown).collect()).of(element))
    }
}
