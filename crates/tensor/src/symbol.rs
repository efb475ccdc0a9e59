//! The identity of a dynamic size: a multiple of a product of arguments' dimensions.

use std::fmt;
use std::sync::{LazyLock, Mutex, PoisonError};

use mlir_analyzer_ir::Name;
use rustc_hash::FxHashSet;

/// Longer products are forgotten, which keeps their number small.
const MAX_FACTORS: usize = 4;

static PRODUCTS: LazyLock<Mutex<FxHashSet<&'static Product>>> = LazyLock::new(Mutex::default);

/// One dimension of a value. It has the value's name, without the `%`, and no position, so it stays
/// the same when other text is edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Axis {
    pub value: Name,
    pub index: u32,
}

/// Sorted, and never empty.
#[derive(Debug, PartialEq, Eq, Hash)]
struct Product(Vec<Axis>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol {
    /// Positive.
    scale: i64,
    product: &'static Product,
}

impl Symbol {
    /// `None` unless `scale` is positive, and there are some factors but not too many.
    pub(crate) fn new(scale: i64, mut factors: Vec<Axis>) -> Option<Symbol> {
        if scale <= 0 || !(1..=MAX_FACTORS).contains(&factors.len()) {
            return None;
        }
        factors.sort_unstable();
        let product = Product(factors);
        let mut products = PRODUCTS.lock().unwrap_or_else(PoisonError::into_inner);
        let product = products.get(&product).copied().unwrap_or_else(|| {
            let product = &*Box::leak(Box::new(product));
            products.insert(product);
            product
        });
        Some(Symbol { scale, product })
    }

    pub fn scale(self) -> i64 {
        self.scale
    }

    pub fn factors(self) -> &'static [Axis] {
        &self.product.0
    }

    pub(crate) fn with_scale(self, scale: i64) -> Option<Symbol> {
        (scale > 0).then_some(Symbol { scale, ..self })
    }
}

impl Axis {
    /// The index of a size that the program names, and which belongs to no one value.
    const NAMED: u32 = u32::MAX;

    pub(crate) fn named(name: &str) -> Axis {
        Axis { value: name.into(), index: Axis::NAMED }
    }

    pub(crate) fn name(self) -> Option<&'static str> {
        (self.index == Axis::NAMED).then(|| self.value.as_str())
    }
}

impl fmt::Display for Axis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.write_str(name),
            None => write!(f, "dim(%{}, {})", self.value, self.index),
        }
    }
}

impl fmt::Display for Symbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (1, [only]) = (self.scale, self.factors()) {
            return f.write_str(crate::polynomial::unbracketed(&only.to_string()));
        }
        if self.scale != 1 {
            write!(f, "{} * ", self.scale)?;
        }
        for (index, factor) in self.factors().iter().enumerate() {
            write!(f, "{}{factor}", if index == 0 { "" } else { " * " })?;
        }
        Ok(())
    }
}
