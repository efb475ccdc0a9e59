//! The bytes and numbers that bytecode is made of.

use std::fmt::Display;
use std::ops::Range;

use super::{PADDING, section};
use crate::Result;

/// What is left to read of a stretch of a file.
#[derive(Clone)]
pub(super) struct Cursor<'a> {
    file: &'a [u8],
    /// Where the bytecode starts, from which alignments count.
    origin: usize,
    pub(super) left: Range<usize>,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(file: &'a [u8], range: Range<usize>) -> Cursor<'a> {
        Cursor { file, origin: range.start, left: range }
    }

    pub(super) fn fault(&self, cause: impl Display) -> String {
        format!("at byte {}, {cause}", self.left.start)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.left.is_empty()
    }

    pub(super) fn rest(&self) -> &'a [u8] {
        &self.file[self.left.clone()]
    }

    pub(super) fn end(&self) -> Result<()> {
        if self.is_empty() { Ok(()) } else { Err(self.fault("an entry goes on past its end")) }
    }

    /// The next `length` bytes.
    pub(super) fn take(&mut self, length: u64) -> Result<Cursor<'a>> {
        if length > self.left.len() as u64 {
            return Err(self.fault("it is cut short or damaged"));
        }
        let start = self.left.start;
        self.left.start += length as usize;
        Ok(Cursor { left: start..self.left.start, ..*self })
    }

    pub(super) fn byte(&mut self) -> Result<u8> {
        Ok(self.take(1)?.rest()[0])
    }

    /// The trailing zeros of the first byte count the bytes that follow.
    pub(super) fn number(&mut self) -> Result<u64> {
        let first = self.byte()?;
        if first & 1 == 1 {
            return Ok((first >> 1).into());
        }
        let more = first.trailing_zeros();
        let high = self
            .take(more.into())?
            .rest()
            .iter()
            .rfold(0, |number, &byte| number << 8 | u64::from(byte));
        Ok(if more == 8 { high } else { (high << 8 | u64::from(first)) >> (more + 1) })
    }

    pub(super) fn signed(&mut self) -> Result<i64> {
        self.number().map(|it| (it >> 1) as i64 ^ -((it & 1) as i64))
    }

    /// A number, and the flag in its lowest bit.
    pub(super) fn flagged(&mut self) -> Result<(u64, bool)> {
        self.number().map(|it| (it >> 1, it & 1 == 1))
    }

    /// A count, and then so many items, of which each takes a byte or more.
    pub(super) fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Cursor<'a>) -> Result<T>,
    ) -> Result<Vec<T>> {
        (0..self.number()?).map(|_| item(self)).collect()
    }

    pub(super) fn blob(&mut self) -> Result<Cursor<'a>> {
        let length = self.number()?;
        self.take(length)
    }

    pub(super) fn entry<'t, T>(&self, table: &'t [T], index: u64, noun: &str) -> Result<&'t T> {
        let found = usize::try_from(index).ok().and_then(|index| table.get(index));
        found.ok_or_else(|| self.fault(format_args!("it names {noun} {index} of {}", table.len())))
    }

    /// An index, as what it names.
    pub(super) fn indexed<'t, T>(&mut self, table: &'t [T], noun: &str) -> Result<&'t T> {
        let index = self.number()?;
        self.entry(table, index, noun)
    }

    pub(super) fn align(&mut self, alignment: u64) -> Result<()> {
        if !alignment.is_power_of_two() {
            return Err(self.fault(format_args!("{alignment} is no alignment")));
        }
        let padding =
            self.take(((self.left.start - self.origin) as u64).wrapping_neg() % alignment)?;
        if padding.rest().iter().all(|&byte| byte == PADDING) {
            Ok(())
        } else {
            Err(self.fault("its padding is damaged"))
        }
    }

    /// Its kind and its contents.
    pub(super) fn section(&mut self) -> Result<(u8, Cursor<'a>)> {
        let (kind, length) = (self.byte()?, self.number()?);
        if kind & section::IS_ALIGNED != 0 {
            let alignment = self.number()?;
            self.align(alignment)?;
        }
        Ok((kind & !section::IS_ALIGNED, self.take(length)?))
    }
}

/// The same, to be written.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Bytes(pub(super) Vec<u8>);

impl Bytes {
    pub(super) fn number(&mut self, number: impl TryInto<u64>) {
        let number = number.try_into().unwrap_or_default();
        match (64 - number.leading_zeros()).div_ceil(7).max(1) {
            length @ ..=8 => {
                self.0.extend(&((number << 1 | 1) << (length - 1)).to_le_bytes()[..length as usize])
            }
            _ => self.0.extend([0].into_iter().chain(number.to_le_bytes())),
        }
    }

    pub(super) fn flagged(&mut self, number: usize, flag: bool) {
        self.number(number << 1 | usize::from(flag));
    }

    /// A count, and so many numbers.
    pub(super) fn list(&mut self, numbers: impl ExactSizeIterator<Item = usize>) {
        self.number(numbers.len());
        numbers.for_each(|it| self.number(it));
    }

    pub(super) fn blob(&mut self, bytes: &[u8]) {
        self.number(bytes.len());
        self.0.extend(bytes);
    }

    pub(super) fn align(&mut self, alignment: usize) {
        self.0.resize(self.0.len().next_multiple_of(alignment), PADDING);
    }

    pub(super) fn section(&mut self, kind: u8, contents: &Bytes) {
        self.0.push(kind);
        self.blob(&contents.0);
    }
}

#[test]
fn numbers_of_every_length_read_back() {
    let numbers: Vec<i64> =
        (0..64).flat_map(|bit| [1 << bit, (1i64 << bit).wrapping_sub(1), -1 << bit]).collect();
    let mut bytes = Bytes::default();
    numbers.iter().for_each(|&it| bytes.number((it << 1 ^ it >> 63) as u64));
    let mut cursor = Cursor::new(&bytes.0, 0..bytes.0.len());
    assert_eq!(numbers.iter().map(|_| cursor.signed().unwrap()).collect::<Vec<_>>(), numbers);
    assert_eq!((&bytes.0[..3], cursor.end()), (&[5, 1, 3][..], Ok(())));
}
