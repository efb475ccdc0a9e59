//! Tables of a flatbuffer, by the numbers of their fields. Each field is verified as it is read.

use std::cell::Cell;
use std::ops::Range;

use flatbuffers::{
    Follow, ForwardsUOffset, InvalidFlatbuffer, SimpleToVerifyInSlice, Vector, Verifiable,
    Verifier, VerifierOptions,
};

use crate::Result;

/// A flatbuffer, and how many more bytes may be taken from it. Its parts can be shared, so a
/// small one could else stand for a great deal.
pub(crate) struct Flat<'a> {
    bytes: &'a [u8],
    allowance: Cell<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Table<'a> {
    bytes: &'a [u8],
    allowance: Option<&'a Cell<usize>>,
    at: usize,
}

/// Stands for a table whose fields are verified later.
struct Later;

impl Verifiable for Later {
    fn run_verifier(
        _: &mut Verifier<'_, '_>,
        _: usize,
    ) -> std::result::Result<(), InvalidFlatbuffer> {
        Ok(())
    }
}

pub(crate) const fn slot(field: u16) -> u16 {
    4 + 2 * field
}

impl<'a> Flat<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Flat<'a> {
        Flat { bytes, allowance: Cell::new(bytes.len().saturating_mul(16).clamp(1 << 20, 1 << 30)) }
    }

    pub(crate) fn root(&'a self) -> Result<Table<'a>> {
        let offset = self.bytes.first_chunk().ok_or("it is cut short")?;
        Ok(Table {
            bytes: self.bytes,
            allowance: Some(&self.allowance),
            at: u32::from_le_bytes(*offset) as usize,
        })
    }
}

impl<'a> Table<'a> {
    /// One with no fields.
    pub(crate) fn empty() -> Table<'a> {
        Table { bytes: &[4, 0, 4, 0, 4, 0, 0, 0], allowance: None, at: 4 }
    }

    pub(crate) fn spend(self, bytes: usize) -> Result<()> {
        let Some(allowance) = self.allowance else { return Ok(()) };
        allowance.set(
            allowance
                .get()
                .checked_sub(bytes)
                .ok_or("it repeats its parts far more than a real file does")?,
        );
        Ok(())
    }
    /// `Layout` is laid out as `T` is.
    #[expect(
        unsafe_code,
        reason = "the crate has no safe way to read a table without generated code"
    )]
    fn field<T: Follow<'a> + 'a, Layout: Verifiable>(self, field: u16) -> Result<Option<T::Inner>> {
        let options =
            VerifierOptions { max_apparent_size: usize::MAX, ..VerifierOptions::default() };
        let mut verifier = Verifier::new(&options, self.bytes);
        let verified = verifier
            .visit_table(self.at)
            .and_then(|table| table.visit_field::<Layout>("", slot(field), false));
        verified.map_err(|_| {
            format!("it is damaged or cut short, in field {field} of the table at byte {}", self.at)
        })?;
        // SAFETY: the table, its vtable and this field were just verified.
        Ok(unsafe { flatbuffers::Table::new(self.bytes, self.at).get::<T>(slot(field), None) })
    }

    pub(crate) fn number<T: Follow<'a, Inner = T> + Verifiable + 'a>(
        self,
        field: u16,
        default: T,
    ) -> Result<T> {
        Ok(self.field::<T, T>(field)?.unwrap_or(default))
    }

    pub(crate) fn flag(self, field: u16) -> Result<bool> {
        Ok(self.number(field, 0u8)? != 0)
    }

    /// Empty if it is absent, as are all lists.
    pub(crate) fn numbers<T: Follow<'a, Inner = T> + SimpleToVerifyInSlice + 'a>(
        self,
        field: u16,
    ) -> Result<Vec<T>> {
        let list =
            self.field::<ForwardsUOffset<Vector<'a, T>>, ForwardsUOffset<Vector<'a, T>>>(field)?;
        self.spend(list.as_ref().map_or(0, |it| it.bytes().len()))?;
        Ok(list.iter().flat_map(Vector::iter).collect())
    }

    /// Where a list of bytes lies in the file.
    pub(crate) fn range(self, field: u16) -> Result<Range<usize>> {
        let list =
            self.field::<ForwardsUOffset<Vector<'a, u8>>, ForwardsUOffset<Vector<'a, u8>>>(field)?;
        Ok(list.map_or(0..0, |it| {
            let start = it.bytes().as_ptr().addr() - self.bytes.as_ptr().addr();
            start..start + it.len()
        }))
    }

    /// Of a list of bytes or a string, to be copied.
    pub(crate) fn bytes(self, field: u16) -> Result<&'a [u8]> {
        self.bytes_in(self.range(field)?)
    }

    pub(crate) fn bytes_in(self, range: Range<usize>) -> Result<&'a [u8]> {
        self.spend(range.len())?;
        self.bytes.get(range).ok_or_else(|| "it is cut short".into())
    }

    pub(crate) fn string(self, field: u16) -> Result<String> {
        Ok(String::from_utf8_lossy(self.bytes(field)?).into_owned())
    }

    pub(crate) fn strings(self, field: u16) -> Result<Vec<&'a str>> {
        type Strings<'a> = ForwardsUOffset<Vector<'a, ForwardsUOffset<&'a str>>>;
        self.spend(self.numbers::<u32>(field)?.len().saturating_mul(self.bytes.len()) / 1024)?;
        Ok(self.field::<Strings<'a>, Strings<'a>>(field)?.iter().flat_map(Vector::iter).collect())
    }

    pub(crate) fn table(self, field: u16) -> Result<Option<Table<'a>>> {
        let table =
            self.field::<ForwardsUOffset<flatbuffers::Table<'a>>, ForwardsUOffset<Later>>(field)?;
        Ok(table.map(|it| Table { at: it.loc(), ..self }))
    }

    pub(crate) fn tables(self, field: u16) -> Result<Vec<Table<'a>>> {
        type Tables<'a, T> = ForwardsUOffset<Vector<'a, ForwardsUOffset<T>>>;
        let list = self
            .field::<Tables<'a, flatbuffers::Table<'a>>, ForwardsUOffset<Vector<'a, u32>>>(field)?;
        self.spend(list.as_ref().map_or(0, |it| 16 * it.len()))?;
        Ok(list.iter().flat_map(Vector::iter).map(|it| Table { at: it.loc(), ..self }).collect())
    }
}
