//! The integer fields of a serialized protocol buffer, in which XLA's ops keep their dimension
//! numbers. Their schemas are too small to be worth generated code.

use mlir_analyzer_tensor::{ConvDims, DotDims, GatherDims};

/// Each field's number and one of its values, in order.
pub(crate) struct Message(Vec<(u64, i64)>);

impl Message {
    /// A field with a length is read as packed integers.
    pub(crate) fn parse(mut bytes: &[u8]) -> Option<Message> {
        let mut fields = Vec::new();
        while !bytes.is_empty() {
            let key = varint(&mut bytes)?;
            match key & 7 {
                0 => fields.push((key >> 3, varint(&mut bytes)? as i64)),
                2 => {
                    let length = varint(&mut bytes)?.try_into().ok()?;
                    let mut packed = bytes.split_off(..length)?;
                    while !packed.is_empty() {
                        fields.push((key >> 3, varint(&mut packed)? as i64));
                    }
                }
                _ => return None,
            }
        }
        Some(Message(fields))
    }

    pub(super) fn list(&self, field: u64) -> Vec<i64> {
        self.0.iter().filter(|(number, _)| *number == field).map(|&(_, value)| value).collect()
    }

    /// 0 if it is absent.
    pub(super) fn int(&self, field: u64) -> i64 {
        self.list(field).pop().unwrap_or(0)
    }

    /// A layout from the fields that hold its batch, feature and spatial axes.
    pub(super) fn layout(&self, [batch, feature, spatial]: [u64; 3]) -> ConvDims {
        ConvDims { batch: self.int(batch), feature: self.int(feature), spatial: self.list(spatial) }
    }

    /// The layouts of the input, the kernel and the output in XLA's numbers for a convolution.
    pub(crate) fn conv_dims(&self) -> [ConvDims; 3] {
        [[7, 8, 11], [4, 3, 6], [9, 10, 12]].map(|fields| self.layout(fields))
    }

    pub(crate) fn dot_dims(&self) -> DotDims {
        let [lhs_contracting, rhs_contracting, lhs_batch, rhs_batch] =
            [1, 2, 3, 4].map(|field| self.list(field));
        DotDims { lhs_batch, rhs_batch, lhs_contracting, rhs_contracting }
    }

    pub(crate) fn gather_dims(&self) -> GatherDims {
        let [window, collapsed, index_map, operand_batching, indices_batching] =
            [1, 2, 3, 5, 6].map(|field| self.list(field));
        GatherDims {
            window,
            collapsed,
            operand_batching,
            indices_batching,
            index_map,
            index_vector_dim: self.int(4),
        }
    }
}

fn varint(bytes: &mut &[u8]) -> Option<u64> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = bytes.split_off_first()?;
        value |= u64::from(byte & 0x7F) << shift;
        if byte & 0x80 == 0 {
            return Some(value);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_packed_and_plain_fields() {
        let message = Message::parse(b"\x0A\x03\x01\xAC\x02\x18\x07").unwrap();
        assert_eq!((message.list(1), message.int(2), message.int(3)), (vec![1, 300], 0, 7));
        assert!(Message::parse(b"\x0A\x05\x01").is_none());
    }
}
