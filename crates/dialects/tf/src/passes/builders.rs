//! Short ways for a pattern to build TensorFlow's common ops. Result shapes are inferred.

use mlir_analyzer_ir::{Attr, DYNAMIC, Type};
use mlir_analyzer_rewrite::sizes::{inverse, product};
use mlir_analyzer_rewrite::{Building, Match, Matched, Val};

use crate::names::tf;

pub trait TfBuilders<'a>: Copy {
    fn matched(self) -> Match<'a>;

    fn start(self, name: &str, operands: impl IntoIterator<Item = Val<'a>>) -> Building<'a> {
        self.matched().build(name, operands)
    }

    fn tf_const(self, value: impl Into<Attr>) -> Val<'a> {
        self.matched().constant(tf::CONST, value)
    }

    /// Puts an op with no attributes in place of the matched one.
    fn replace_with(self, name: &str, operands: impl IntoIterator<Item = Val<'a>>) -> Matched {
        self.start(name, operands).replacing(self.matched())
    }

    /// An op with no attributes, whose result has the elements of its first operand.
    fn apply(self, name: &str, operands: impl IntoIterator<Item = Val<'a>>) -> Val<'a> {
        self.start(name, operands).inferred()
    }

    fn scalar(self, element: Type, value: f64) -> Val<'a> {
        self.tf_const(self.matched().number(element, value))
    }

    /// A constant of rank 0 with the elements of `like`.
    fn scalar_like(self, like: Val<'a>, value: f64) -> Val<'a> {
        self.scalar(like.element(), value)
    }

    fn int_scalar(self, width: u32, value: i64) -> Val<'a> {
        self.tf_const(self.matched().indices(Type::tensor([], Type::int(width)), [value]))
    }

    fn int_list(self, width: u32, values: impl IntoIterator<Item = i64>) -> Val<'a> {
        self.tf_const(self.matched().index_list(width, values))
    }

    fn add(self, x: Val<'a>, y: Val<'a>) -> Val<'a> {
        self.apply(tf::ADD_V2, [x, y])
    }

    fn sub(self, x: Val<'a>, y: Val<'a>) -> Val<'a> {
        self.apply(tf::SUB, [x, y])
    }

    fn mul(self, x: Val<'a>, y: Val<'a>) -> Val<'a> {
        self.apply(tf::MUL, [x, y])
    }

    fn div(self, x: Val<'a>, y: Val<'a>) -> Val<'a> {
        self.apply(tf::DIV, [x, y])
    }

    /// An ordering, such as `tf.Less`.
    fn compare(self, name: &str, x: Val<'a>, y: Val<'a>) -> Val<'a> {
        self.start(name, [x, y]).inferred_as(Type::int(1))
    }

    /// Starts a `tf.Equal` or a `tf.NotEqual`.
    fn equality(self, name: &str, x: Val<'a>, y: Val<'a>) -> Building<'a> {
        self.start(name, [x, y]).attr("incompatible_shape_error", Attr::bool(true))
    }

    fn equal(self, x: Val<'a>, y: Val<'a>) -> Val<'a> {
        self.equality(tf::EQUAL, x, y).inferred_as(Type::int(1))
    }

    fn select(self, condition: Val<'a>, yes: Val<'a>, no: Val<'a>) -> Val<'a> {
        self.start(tf::SELECT_V2, [condition, yes, no]).inferred_as(yes.element())
    }

    fn cast_to(self, x: Val<'a>, ty: Type) -> Val<'a> {
        self.start(tf::CAST, [x]).attr("Truncate", Attr::bool(false)).value(ty)
    }

    /// `x` itself if it has these elements already.
    fn cast(self, x: Val<'a>, element: Type) -> Val<'a> {
        if x.element() == element { x } else { self.cast_to(x, x.ty().with_element(element)) }
    }

    /// Starts a reduction, such as `tf.Sum`.
    fn reduction(self, name: &str, x: Val<'a>, axes: Val<'a>, keeps_dims: bool) -> Building<'a> {
        self.start(name, [x, axes]).attr("keep_dims", Attr::bool(keeps_dims))
    }

    fn shape_of(self, x: Val<'a>, element: Type) -> Val<'a> {
        let rank = x.ty().rank().map_or(DYNAMIC, |rank| rank as i64);
        self.start(tf::SHAPE, [x]).value(Type::tensor([rank], element))
    }

    /// To `sizes`, of which at most one is `DYNAMIC`, by a constant of integers of that width.
    fn reshape(self, x: Val<'a>, width: u32, sizes: &[i64]) -> Val<'a> {
        let target = self.int_list(width, sizes.iter().map(|&size| size.max(-1)));
        self.reshape_by(x, target, sizes)
    }

    /// To the value of `target`, which is known to fit `sizes`.
    fn reshape_by(self, x: Val<'a>, target: Val<'a>, sizes: &[i64]) -> Val<'a> {
        self.start(tf::RESHAPE, [x, target]).value(x.ty().with_shape(sizes))
    }

    fn transpose(self, x: Val<'a>, width: u32, order: &[i64]) -> Val<'a> {
        let permutation = self.int_list(width, order.iter().copied());
        self.start(tf::TRANSPOSE, [x, permutation]).value(permuted_type(x.ty(), order))
    }

    fn slice(self, x: Val<'a>, begin: &[i64], sizes: &[i64]) -> Val<'a> {
        let [begin, counts] = [begin, sizes].map(|list| self.int_list(64, list.iter().copied()));
        self.start(tf::SLICE, [x, begin, counts]).value(x.ty().with_shape(sizes))
    }

    fn concat(self, parts: impl IntoIterator<Item = Val<'a>>, axis: Val<'a>) -> Val<'a> {
        self.apply(tf::CONCAT_V2, parts.into_iter().chain([axis]))
    }

    /// Stacks `parts` along a new first axis.
    fn pack(self, parts: impl IntoIterator<Item = Val<'a>>) -> Val<'a> {
        self.start(tf::PACK, parts).attr("axis", Attr::i64(0)).inferred()
    }

    /// The `count` slices of type `part` along `axis`.
    fn unpack(self, x: Val<'a>, axis: i64, count: usize, part: Type) -> Vec<Val<'a>> {
        self.start(tf::UNPACK, [x]).attr("axis", Attr::i64(axis)).values(vec![part; count])
    }
}

impl<'a> TfBuilders<'a> for Match<'a> {
    fn matched(self) -> Match<'a> {
        self
    }
}

/// `items[order[0]]`, `items[order[1]]` and so on, if `order` is a permutation of them.
pub(crate) fn permuted<T: Clone>(items: &[T], order: &[i64]) -> Option<Vec<T>> {
    let is_permutation = order.len() == items.len() && inverse(order).is_some();
    is_permutation.then(|| order.iter().map(|&index| items[index as usize].clone()).collect())
}

/// The type of a transpose of `ty`.
pub(crate) fn permuted_type(ty: Type, order: &[i64]) -> Type {
    let sizes = ty.shape().and_then(|sizes| permuted(sizes, order));
    sizes.map_or(Type::unranked_tensor(ty.element()), |sizes| ty.with_shape(sizes))
}

/// `DYNAMIC` if any of the sizes is, or if there is no such number.
pub(crate) fn merged_size(sizes: &[i64]) -> i64 {
    product(sizes).unwrap_or(DYNAMIC)
}
