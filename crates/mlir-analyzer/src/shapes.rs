//! Inferred shapes, as the library gives them.

use std::ops::Range;

use mlir_analyzer_driver as driver;

use crate::{Error, File};

/// What is inferred for a value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ValueShape {
    /// Its name where it is defined.
    pub range: Range<usize>,
    /// As a use spells it: `%3#1`.
    pub name: String,
    /// The written type, made as exact as inference can.
    pub ty: String,
    /// The axes whose dynamic sizes have an identity, such as `2 * dim(%x, 0)`.
    pub symbols: Vec<(usize, String)>,
}

impl File {
    /// Every named value that has a type, in the order of the text.
    ///
    /// ```
    /// let mut file = mlir_analyzer::File::new(r#"
    ///   func.func @main(%x: tensor<?x3xf32>) {
    ///     %y = "tf.Pack"(%x, %x) {axis = 1} : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<*xf32>
    ///     return
    ///   }"#)?;
    /// let y = file.shapes().remove(1);
    /// assert_eq!((y.ty.as_str(), y.symbols), ("tensor<?x2x3xf32>", vec![(0, "dim(%x, 0)".into())]));
    ///
    /// file.assume_shapes(&["main:0=8x3"])?;
    /// assert_eq!(file.shapes()[1].ty, "tensor<8x2x3xf32>");
    /// # Ok::<(), mlir_analyzer::Error>(())
    /// ```
    pub fn shapes(&self) -> Vec<ValueShape> {
        let convert = |driver::ValueShape { range, name, ty, symbols, .. }| ValueShape {
            range: range.into(),
            name,
            ty,
            symbols,
        };
        driver::shapes(&self.document).into_iter().map(convert).collect()
    }

    /// From now on, infers as if arguments had other shapes, in place of any assumed before. Each is
    /// written `main:0=1x?x3`: a function, the position or the `%name` of an argument, and sizes.
    pub fn assume_shapes(&mut self, shapes: &[&str]) -> Result<(), Error> {
        driver::assume_shapes(&mut self.document, shapes).map_err(Error::InvalidArgument)
    }
}
