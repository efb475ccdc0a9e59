//! The inferred type of each value, and what-if shapes for arguments.

use mlir_analyzer_analysis::shapes::{Summary, summarize};
use mlir_analyzer_db::{Assumption, Document, FileValue};
use mlir_analyzer_ir::{DYNAMIC, Value};
use mlir_analyzer_semantics::shape::Fact;
use mlir_analyzer_syntax::TextRange;
use mlir_analyzer_tensor::Dim;

/// What is inferred for a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ValueShape {
    /// Its name where it is defined.
    pub range: TextRange,
    /// As a use spells it: `%3#1`.
    pub name: String,
    pub ty: String,
    /// Whether that says more than the written type.
    pub is_refined: bool,
    /// The axes whose dynamic sizes have an identity, such as `2 * dim(%x, 0)`.
    pub symbols: Vec<(usize, String)>,
    /// The elements of a small integer tensor, with `?` for each that is not known.
    pub elements: Option<Vec<String>>,
}

impl ValueShape {
    pub fn new(value: FileValue<'_>) -> Option<ValueShape> {
        let (range, fact) = (value.range().filter(|_| !value.name().is_empty())?, value.fact());
        let (ty, shape) = (fact.refined_type(), fact.shape());
        let dims = shape.dims().unwrap_or_default().iter().enumerate();
        let element = |value: &Dim| value.symbol().map_or(value.to_string(), |it| it.to_string());
        (!ty.is_unknown()).then(|| ValueShape {
            range,
            name: format!("%{}", value.name()),
            ty: ty.to_string(),
            is_refined: ty != value.ty(),
            symbols: dims
                .filter_map(|(axis, dim)| Some((axis, dim.symbol()?.to_string())))
                .collect(),
            elements: fact.values().map(|values| values.iter().map(element).collect()),
        })
    }

    /// What the type does not say: `dim 0 = 2 * dim(%x, 0)`, or `value = [4, 8]`.
    pub fn remarks(&self) -> Vec<String> {
        let symbols = self.symbols.iter().map(|(axis, symbol)| format!("dim {axis} = {symbol}"));
        symbols
            .chain(self.elements.iter().map(|all| format!("value = [{}]", all.join(", "))))
            .collect()
    }
}

/// Every named value that has a type, in the order of the text.
pub fn shapes(document: &Document) -> Vec<ValueShape> {
    let mut all: Vec<_> =
        document.values_near(document.range()).filter_map(ValueShape::new).collect();
    all.sort_by_key(|shape| shape.range.start());
    all
}

/// `None` if the function has no body.
pub fn summary(document: &Document, function: mlir_analyzer_db::Function) -> Option<Summary> {
    let op = document.function_body(function).top().first().filter(|op| op.entry(0).is_some())?;
    let fact = |value: Value<'_>| {
        document.source_value(value).map_or(Fact::of(value.ty()), FileValue::fact)
    };
    Some(summarize(op, &fact))
}

/// From now on, infers as if arguments had other shapes. Each is written `main:0=1x?x3`: a function,
/// the position or the `%name` of an argument, and sizes. The error says what is wrong with one.
pub fn assume_shapes(document: &mut Document, shapes: &[impl AsRef<str>]) -> Result<(), String> {
    let read = |text: &str| assumption(document, text).map_err(|why| format!("`{text}`: {why}"));
    let all = shapes.iter().map(|text| read(text.as_ref())).collect::<Result<_, _>>()?;
    document.assume(all);
    Ok(())
}

fn assumption(document: &Document, text: &str) -> Result<Assumption, String> {
    let malformed = || "expected FUNCTION:ARGUMENT=SIZES, such as main:0=1x224x224x3".to_owned();
    let (place, sizes) = text.rsplit_once('=').ok_or_else(malformed)?;
    let (name, which) = place.trim_start_matches('@').rsplit_once(':').ok_or_else(malformed)?;
    let size = |size: &str| {
        if size == "?" { Some(DYNAMIC) } else { size.parse().ok().filter(|&it| it >= 0) }
    };
    let sizes: Vec<_> =
        sizes.split_terminator('x').map(size).collect::<Option<_>>().ok_or_else(malformed)?;

    let mut functions = document.functions().into_iter().filter_map(|it| document.function_op(it));
    let entry = functions.find_map(|op| op.entry(0).filter(|_| op.symbol_name() == Some(name)));
    let entry = entry.ok_or_else(|| format!("no function `@{name}` has a body"))?;
    let is_meant = |(index, value): &(usize, FileValue<'_>)| {
        which.parse() == Ok(*index) || which.strip_prefix('%') == Some(value.name())
    };
    let (argument, value) = entry
        .arguments()
        .enumerate()
        .find(is_meant)
        .ok_or_else(|| format!("`@{name}` has no argument {which}"))?;
    let ty = value.ty().with_shape(sizes);
    if !ty.is_shaped() || Fact::of(value.ty()).meet(&Fact::of(ty), "").is_err() {
        return Err(format!("the argument's type is `{}`", value.ty()));
    }
    Ok(Assumption { function: name.into(), argument, ty })
}
