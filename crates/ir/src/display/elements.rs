//! The spelling of dense and sparse constants.

use super::{Writer, float_literal};
use crate::Dense;

use crate::dense::LONGEST_LIST;

impl Writer<'_> {
    fn elided(&mut self, dense: &Dense) -> bool {
        let too_long = self.style.elision_limit().is_some_and(|limit| dense.len() > limit);
        let elided = too_long && !dense.is_splat();
        if elided {
            self.text("dense_resource<__elided__>");
        }
        elided
    }

    pub(super) fn dense(&mut self, dense: &Dense) {
        if let Some(key) = dense.key().filter(|_| !self.style.renames()) {
            self.text("dense_resource<");
            self.keyword_or_string(key);
            self.text(">");
        } else if !self.elided(dense) {
            self.text("dense<");
            self.elements(dense, true);
            self.text(">");
        }
    }

    pub(super) fn sparse(&mut self, indices: &Dense, values: &Dense) {
        if self.elided(indices) || self.elided(values) {
            return;
        }
        self.text("sparse<");
        if !indices.is_empty() {
            self.elements(indices, false);
            self.text(", ");
            self.elements(values, true);
        }
        self.text(">");
    }

    fn elements(&mut self, dense: &Dense, allow_hex: bool) {
        if dense.is_splat() {
            return self.element(dense, 0);
        }
        if allow_hex && dense.len() > LONGEST_LIST && dense.strings().is_none() {
            return self.hex(dense);
        }
        let shape = dense.ty().shape().unwrap_or_default();
        // How many lists end before the element at `index`, and so begin again.
        let boundaries = |index: usize| {
            let strides = shape.iter().rev().scan(1, |stride, &size| {
                *stride *= size as usize;
                Some(*stride)
            });
            strides.take_while(|&stride| index.is_multiple_of(stride)).count()
        };
        for index in 0..dense.len() {
            self.text(if index > 0 { ", " } else { "" });
            self.out.extend(std::iter::repeat_n('[', boundaries(index)));
            self.element(dense, index);
            self.out.extend(std::iter::repeat_n(']', boundaries(index + 1)));
        }
    }

    fn element(&mut self, dense: &Dense, index: usize) {
        if let Some(strings) = dense.strings() {
            return self.string(strings.get(index).map_or(&[], |string| string));
        }
        let element = dense.ty().element();
        let scalar_type = element.as_complex().unwrap_or(element);
        let scalar = |writer: &mut Self, index: usize| match scalar_type.as_float() {
            Some(kind) => writer.text(&float_literal(dense.bits(index), kind)),
            None => writer.integer(dense.int(index).unwrap_or(0), scalar_type),
        };
        if element == scalar_type {
            return scalar(self, index);
        }
        self.text("(");
        scalar(self, 2 * index);
        self.text(",");
        scalar(self, 2 * index + 1);
        self.text(")");
    }

    fn hex(&mut self, dense: &Dense) {
        if let Some(digits) = dense.hex_digits().filter(|_| dense.ty().element().width() != Some(1))
        {
            self.text("\"0x");
            let start = self.out.len();
            self.text(digits);
            self.out[start..].make_ascii_uppercase();
            return self.text("\"");
        }
        self.text("\"0x");
        match dense.ty().element().width() {
            Some(1) => crate::encode_hex(&dense.packed_bytes(), self.out),
            _ => crate::encode_hex(dense.bytes(), self.out),
        }
        self.text("\"");
    }
}
