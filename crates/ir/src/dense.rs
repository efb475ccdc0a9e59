//! The elements of a `dense<...>` attribute.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;
use smol_str::SmolStr;

use crate::Blob;
use crate::{Type, TypeKind, wrap_integer};

/// The longest list that [`Dense::to_ints`] and [`Dense::to_floats`] expand a splat into.
const EXPANSION_LIMIT: usize = 1 << 24;

const HASHED_BYTES: usize = 1024;
/// Constants with more elements than this are written in hex.
pub(crate) const LONGEST_LIST: usize = 100;

/// Elements in row-major order. Equal elements are stored once, as a splat.
///
/// A *scalar* is an element, or half of a complex one.
#[derive(Clone, Debug)]
pub struct Dense {
    ty: Type,
    storage: Storage,
}

#[derive(Clone, Debug)]
enum Storage {
    /// Little-endian scalars, each in a whole number of bytes.
    Bytes(Bytes),
    Hex(Arc<Hex>),
    /// Never a splat.
    Outside(Arc<Outside>),
    Strings(Box<[Box<[u8]>]>),
}

/// A splat fits inline.
type Bytes = SmallVec<[u8; 16]>;

/// Digits in the source text, decoded when first asked for: weights are most of a real file.
#[derive(Debug)]
struct Hex {
    source: Arc<str>,
    digits: Range<usize>,
    decoded: OnceLock<Bytes>,
}

/// Elements that stay in the file that has them, and that a text names by a key.
#[derive(Debug)]
struct Outside {
    key: SmolStr,
    blob: Blob,
    unpacked: OnceLock<Bytes>,
}

/// The first `count` elements of a packed blob, each in a byte.
fn unpack(blob: &Blob, element: Type, count: usize) -> Bytes {
    let (bytes, width) = (blob.bytes(), element.width().unwrap_or(1) as usize);
    let unpacked = |index: usize| {
        let bits = bytes[index * width / 8] >> (index * width % 8);
        wrap_integer(bits.into(), element) as u8
    };
    (0..count).map(unpacked).collect()
}

impl Dense {
    /// From the bytes of every element, or of one for a splat. `None` if they are neither.
    pub fn from_bytes(ty: Type, bytes: &[u8]) -> Option<Dense> {
        let (size, count) =
            (Dense::element_bytes(ty.element())?, usize::try_from(ty.element_count()?).ok()?);
        let fits = bytes.len() == size && count > 0 || Some(bytes.len()) == count.checked_mul(size);
        fits.then(|| Dense { ty, storage: Storage::Bytes(compact(ty, bytes.into())) })
    }

    /// The same without a copy, unless they are few or all equal.
    pub fn from_blob(ty: Type, key: SmolStr, blob: Blob) -> Option<Dense> {
        let (element, count) = (ty.element(), usize::try_from(ty.element_count()?).ok()?);
        let (bytes, size) = (blob.bytes(), Dense::element_bytes(element)?);
        let repeats = |period: usize, bytes: &[u8]| {
            bytes.get(period..).is_none_or(|rest| bytes.starts_with(rest))
        };
        if blob.is_packed {
            let width =
                element.as_integer().map(|it| it.0).filter(|width| [1, 2, 4].contains(width))?;
            (count.checked_mul(width as usize)?.div_ceil(8) == bytes.len()).then_some(())?;
            let may_be_splat =
                || repeats(1, &bytes[..bytes.len() - 1]) && repeats(1, &unpack(&blob, element, 8));
            if count <= LONGEST_LIST || may_be_splat() {
                return Dense::from_bytes(ty, &unpack(&blob, element, count));
            }
        } else if count <= LONGEST_LIST || Some(bytes.len()) != count.checked_mul(size) {
            return Dense::from_bytes(ty, bytes);
        } else if repeats(size, bytes) {
            return Dense::from_bytes(ty, &bytes[..size]);
        }
        Some(Dense {
            ty,
            storage: Storage::Outside(Arc::new(Outside { key, blob, unpacked: OnceLock::new() })),
        })
    }

    /// What the source calls the elements, if it does not hold them.
    pub fn key(&self) -> Option<&str> {
        match &self.storage {
            Storage::Outside(outside) => Some(&outside.key),
            _ => None,
        }
    }

    /// The elements of 1, 2 or 4 bits, several to a byte. A splat has one.
    pub fn packed_bytes(&self) -> Vec<u8> {
        let width = self.ty.element().width().unwrap_or(1).clamp(1, 4);
        let pack = |elements: &[u8]| {
            elements.iter().rfold(0, |byte, it| byte << width | it & ((1 << width) - 1))
        };
        self.bytes().chunks(8 / width as usize).map(pack).collect()
    }

    /// The bytes that one element takes, if `element` is a number of at most 128 bits a scalar.
    pub fn element_bytes(element: Type) -> Option<usize> {
        match element.kind() {
            TypeKind::Complex(part) => Some(2 * Dense::element_bytes(*part)?),
            _ => element.width().filter(|&w| w <= 128).map(|w| w.max(1).div_ceil(8) as usize),
        }
    }

    /// From the bits of every scalar, or of one element for a splat.
    pub fn from_bits(ty: Type, scalars: impl IntoIterator<Item = u128>) -> Dense {
        let scalar = scalar_type(ty);
        let size = Dense::element_bytes(scalar).unwrap_or(1);
        let mask = u128::MAX.checked_shr(128 - scalar.width().unwrap_or(8).min(128)).unwrap_or(0);
        let mut bytes = Bytes::new();
        for bits in scalars {
            bytes.extend_from_slice(&(bits & mask).to_le_bytes()[..size]);
        }
        Dense { ty, storage: Storage::Bytes(compact(ty, bytes)) }
    }

    pub fn from_ints(ty: Type, scalars: impl IntoIterator<Item = i64>) -> Dense {
        Dense::from_bits(ty, scalars.into_iter().map(|value| i128::from(value) as u128))
    }

    /// From real numbers, each rounded to the type of the scalars, which may be integers too.
    pub fn from_floats(ty: Type, scalars: impl IntoIterator<Item = f64>) -> Dense {
        let kind = scalar_type(ty).as_float();
        let encode = |value| kind.map_or(value as i128 as u128, |kind| kind.encode(value));
        Dense::from_bits(ty, scalars.into_iter().map(encode))
    }

    /// `value` everywhere, as the real part if the elements are complex.
    pub fn splat(ty: Type, value: f64) -> Dense {
        let imaginary = ty.element().as_complex().map(|_| 0.0);
        Dense::from_floats(ty, std::iter::once(value).chain(imaginary))
    }

    /// A tensor of rank 0.
    pub fn scalar(element: Type, value: f64) -> Dense {
        Dense::splat(Type::tensor([], element), value)
    }

    /// A tensor of rank 1 of signless integers of that width.
    pub fn list(width: u32, values: impl IntoIterator<Item = i64>) -> Dense {
        let values: Vec<i64> = values.into_iter().collect();
        Dense::from_ints(Type::tensor([values.len() as i64], Type::int(width)), values)
    }

    pub fn from_strings(ty: Type, mut strings: Vec<Box<[u8]>>) -> Dense {
        if strings.iter().all(|string| *string == strings[0]) {
            strings.truncate(1);
        }
        Dense { ty, storage: Storage::Strings(strings.into()) }
    }

    /// `digits` must be hex digits, as many as every element or one element takes.
    pub fn from_hex(ty: Type, source: Arc<str>, digits: Range<usize>) -> Dense {
        Dense {
            ty,
            storage: Storage::Hex(Arc::new(Hex { source, digits, decoded: OnceLock::new() })),
        }
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The same elements under a type with as many of them, such as another shape.
    #[must_use]
    pub fn with_type(&self, ty: Type) -> Dense {
        Dense { ty, storage: self.storage.clone() }
    }

    /// The number of elements; `usize::MAX` if it overflows.
    pub fn len(&self) -> usize {
        self.ty.element_count().and_then(|count| count.try_into().ok()).unwrap_or(usize::MAX)
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_splat(&self) -> bool {
        match &self.storage {
            Storage::Strings(strings) => strings.len() == 1,
            Storage::Outside(_) => false,
            _ if self.starts_with_two_values() => false,
            _ => Some(self.bytes().len()) == Dense::element_bytes(self.ty.element()),
        }
    }

    /// Tells most weights from a splat without decoding them.
    fn starts_with_two_values(&self) -> bool {
        let width = 2 * Dense::element_bytes(self.ty.element()).unwrap_or(1);
        let elements = self.hex_digits().and_then(|digits| digits.get(..2 * width));
        elements.is_some_and(|two| !two[..width].eq_ignore_ascii_case(&two[width..]))
    }

    /// The stored bytes: one element's for a splat, none for strings.
    pub fn bytes(&self) -> &[u8] {
        match &self.storage {
            Storage::Bytes(bytes) => bytes,
            Storage::Hex(hex) => hex.decoded.get_or_init(|| {
                compact(self.ty, decode_hex(&hex.source[hex.digits.clone()]).into())
            }),
            Storage::Outside(it) if it.blob.is_packed => {
                it.unpacked.get_or_init(|| unpack(&it.blob, self.ty.element(), self.len()))
            }
            Storage::Outside(it) => it.blob.bytes(),
            Storage::Strings(_) => &[],
        }
    }

    /// The stored strings: one for a splat.
    pub fn strings(&self) -> Option<&[Box<[u8]>]> {
        match &self.storage {
            Storage::Strings(strings) => Some(strings),
            _ => None,
        }
    }

    /// The bits of the scalar at `index`, or 0 if there are no numbers.
    pub fn bits(&self, index: usize) -> u128 {
        let (bytes, size) = (self.bytes(), Dense::element_bytes(scalar_type(self.ty)).unwrap_or(1));
        let mut word = [0; 16];
        if let Some(at) = index.checked_rem(bytes.len() / size) {
            word[..size].copy_from_slice(&bytes[at * size..][..size]);
        }
        u128::from_le_bytes(word)
    }

    /// The scalar at `index`, if the scalars are integers.
    pub fn int(&self, index: usize) -> Option<i128> {
        let scalar = scalar_type(self.ty);
        (scalar.is_integer() || scalar.is_index())
            .then(|| wrap_integer(self.bits(index) as i128, scalar))
    }

    /// The scalar at `index`, if the scalars are floats.
    pub fn float(&self, index: usize) -> Option<f64> {
        Some(scalar_type(self.ty).as_float()?.decode(self.bits(index)))
    }

    /// The one number that all elements are, be they integers, floats or complex and real.
    pub fn splat_value(&self) -> Option<f64> {
        let number = |index| self.float(index).or_else(|| Some(self.int(index)? as f64));
        let is_real = self.ty.element().as_complex().is_none() || number(1) == Some(0.0);
        number(0).filter(|_| self.is_splat() && !self.is_empty() && is_real)
    }

    /// Every element, if they are integers and not too many to list. `ui64` wraps around.
    pub fn to_ints(&self) -> Option<Vec<i64>> {
        let element = self.ty.element();
        if !element.is_integer() && !element.is_index() || self.len() > EXPANSION_LIMIT {
            return None;
        }
        (0..self.len()).map(|index| Some(self.int(index)? as i64)).collect()
    }

    /// Every element, if they are real floats and not too many to list.
    pub fn to_floats(&self) -> Option<Vec<f64>> {
        if !self.ty.element().is_float() || self.len() > EXPANSION_LIMIT {
            return None;
        }
        (0..self.len()).map(|index| self.float(index)).collect()
    }

    /// The digits that spell the elements in the source, if they are written in hex.
    pub fn hex_digits(&self) -> Option<&str> {
        match &self.storage {
            Storage::Hex(hex) => Some(&hex.source[hex.digits.clone()]),
            _ => None,
        }
    }
}

fn scalar_type(ty: Type) -> Type {
    let element = ty.element();
    element.as_complex().unwrap_or(element)
}

/// Keeps one element of `bytes` if all are equal.
fn compact(ty: Type, mut bytes: Bytes) -> Bytes {
    let size = Dense::element_bytes(ty.element()).unwrap_or(1);
    if bytes.len() > size && bytes[size..] == bytes[..bytes.len() - size] {
        bytes.truncate(size);
    }
    bytes.shrink_to_fit();
    bytes
}

/// The bytes that pairs of hex digits spell.
pub fn decode_hex(digits: &str) -> Vec<u8> {
    let nibble = |digit: u8| ((digit & 0xF) + 9 * (digit >> 6)) & 0xF;
    digits.as_bytes().chunks_exact(2).map(|pair| nibble(pair[0]) << 4 | nibble(pair[1])).collect()
}

/// Two capital hex digits for each byte.
pub fn encode_hex(bytes: &[u8], out: &mut String) {
    let digit = |nibble: u8| if nibble < 10 { b'0' + nibble } else { b'A' - 10 + nibble };
    out.reserve(2 * bytes.len());
    for chunk in bytes.chunks(1 << 16) {
        let digits: Vec<u8> =
            chunk.iter().flat_map(|it| [digit(it >> 4), digit(it & 0xF)]).collect();
        out.push_str(&String::from_utf8_lossy(&digits));
    }
}

impl PartialEq for Dense {
    fn eq(&self, other: &Dense) -> bool {
        let same_digits = || match (&self.storage, &other.storage) {
            (Storage::Outside(a), Storage::Outside(b)) => {
                Arc::ptr_eq(&a.blob.file, &b.blob.file) && a.blob.range == b.blob.range
            }
            _ => self.hex_digits().is_some_and(|d| Some(d) == other.hex_digits()),
        };
        self.ty == other.ty
            && (same_digits() || self.bytes() == other.bytes() && self.strings() == other.strings())
    }
}

impl Eq for Dense {}

impl Hash for Dense {
    fn hash<H: Hasher>(&self, state: &mut H) {
        // The first elements tell nearly all weights apart, and need no more to be decoded.
        let head = match self.hex_digits().filter(|_| self.starts_with_two_values()) {
            Some(digits) => Cow::from(decode_hex(&digits[..digits.len().min(2 * HASHED_BYTES)])),
            None => match &self.storage {
                Storage::Outside(it) if it.blob.is_packed => {
                    unpack(&it.blob, self.ty.element(), self.len().min(HASHED_BYTES))
                        .into_vec()
                        .into()
                }
                _ => Cow::from(&self.bytes()[..self.bytes().len().min(HASHED_BYTES)]),
            },
        };
        (self.ty, head, self.strings()).hash(state);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_elements_are_a_splat_however_they_are_spelled() {
        let ty = Type::tensor([3], Type::int(16));
        let hex = Dense::from_hex(ty, "feffFEFFfeff".into(), 0..12);
        assert!(hex.is_splat());
        assert_eq!(hex, Dense::from_ints(ty, [-2]));
        assert_eq!(hex.to_ints(), Some(vec![-2, -2, -2]));
        assert!(!Dense::from_ints(ty, [1, 1, 2]).is_splat());
    }

    #[test]
    fn a_huge_splat_is_not_expanded() {
        let dense = Dense::from_ints(Type::tensor([1 << 40, 1 << 40], Type::int(32)), [7]);
        assert_eq!((dense.to_ints(), dense.int(123_456)), (None, Some(7)));
    }
}
