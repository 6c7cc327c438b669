//! Minecraft's NBT, read in place in one pass, and written.
//!
//! `simdnbt` needs a nightly compiler, and `fastnbt` recurses as deep as a file asks. This reader
//! allocates nothing, checks every length against the bytes there, and stops at [`NBT_DEPTH`].

use crate::Fault;
use crate::limits::NBT_DEPTH;

/// The kinds of value, by their numbers in the format.
pub mod tag {
    pub const END: u8 = 0;
    pub const BYTE: u8 = 1;
    pub const SHORT: u8 = 2;
    pub const INT: u8 = 3;
    pub const LONG: u8 = 4;
    pub const FLOAT: u8 = 5;
    pub const DOUBLE: u8 = 6;
    pub const BYTES: u8 = 7;
    pub const STRING: u8 = 8;
    pub const LIST: u8 = 9;
    pub const COMPOUND: u8 = 10;
    pub const INTS: u8 = 11;
    pub const LONGS: u8 = 12;
}

/// The bytes not yet read. After [`Reader::field`], the caller reads or skips that field's value.
#[derive(Clone, Copy)]
pub struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    /// A reader at the start of a value.
    pub fn new(bytes: &'a [u8]) -> Self {
        Self(bytes)
    }

    /// A reader at the first field of a document's outermost compound.
    pub fn root(bytes: &'a [u8]) -> Result<Self, Fault> {
        let mut reader = Self(bytes);
        match reader.field()? {
            Some((tag::COMPOUND, _)) => Ok(reader),
            _ => Err(Fault::Malformed("its data isn't NBT")),
        }
    }

    /// The tag and name of a compound's next field, or `None` at its end.
    #[inline]
    pub fn field(&mut self) -> Result<Option<(u8, &'a [u8])>, Fault> {
        match self.fixed()? {
            [tag::END] => Ok(None),
            [tag] => Ok(Some((tag, self.string()?))),
        }
    }

    /// How many bytes are left.
    pub fn remaining(self) -> usize {
        self.0.len()
    }

    /// A string's bytes.
    #[inline]
    pub fn string(&mut self) -> Result<&'a [u8], Fault> {
        let length = u16::from_be_bytes(self.fixed()?);
        self.take(length.into())
    }

    /// A byte, short or int.
    pub fn integer(&mut self, tag: u8) -> Result<i32, Fault> {
        match tag {
            tag::BYTE => Ok(i8::from_be_bytes(self.fixed()?).into()),
            tag::SHORT => Ok(i16::from_be_bytes(self.fixed()?).into()),
            tag::INT => Ok(i32::from_be_bytes(self.fixed()?)),
            _ => Err(Fault::Malformed("a field that should be a whole number isn't one")),
        }
    }

    /// The elements of an array whose elements take `N` bytes each.
    pub fn array<const N: usize>(&mut self) -> Result<&'a [[u8; N]], Fault> {
        let length = self.length()?;
        Ok(self.take(length.saturating_mul(N))?.as_chunks().0)
    }

    /// The tag and number of a list's elements, which come next.
    pub fn list(&mut self) -> Result<(u8, usize), Fault> {
        let [tag] = self.fixed()?;
        Ok((tag, self.length()?))
    }

    /// The number of compounds in a list of them, which come next.
    pub fn compounds(&mut self) -> Result<usize, Fault> {
        match self.list()? {
            (tag::COMPOUND, count) | (_, count @ 0) => Ok(count),
            _ => Err(Fault::Malformed("a list that should hold compounds holds something else")),
        }
    }

    /// Passes over a list, and gives its length.
    pub fn count(&mut self) -> Result<u64, Fault> {
        let (_, length) = self.clone().list()?;
        self.skip(tag::LIST)?;
        Ok(length as u64)
    }

    /// Passes over a value, and gives its bytes.
    #[inline]
    pub fn skip(&mut self, tag: u8) -> Result<&'a [u8], Fault> {
        let start = self.0;
        self.skip_within(tag, NBT_DEPTH)?;
        Ok(&start[..start.len() - self.0.len()])
    }

    #[inline(always)]
    fn skip_within(&mut self, tag: u8, levels: usize) -> Result<(), Fault> {
        match tag {
            tag::BYTE => self.take(1).map(drop),
            tag::SHORT => self.take(2).map(drop),
            tag::INT | tag::FLOAT => self.take(4).map(drop),
            tag::LONG | tag::DOUBLE => self.take(8).map(drop),
            tag::STRING => self.string().map(drop),
            tag::BYTES => self.array::<1>().map(drop),
            tag::INTS => self.array::<4>().map(drop),
            tag::LONGS => self.array::<8>().map(drop),
            tag::LIST | tag::COMPOUND => self.skip_nested(tag, levels),
            _ => Err(Fault::Malformed("its NBT holds an unknown kind of value")),
        }
    }

    fn skip_nested(&mut self, tag: u8, levels: usize) -> Result<(), Fault> {
        let levels = levels.checked_sub(1).ok_or(Fault::TooDeep)?;
        if tag == tag::LIST {
            let (tag, length) = self.list()?;
            return (0..length).try_for_each(|_| self.skip_within(tag, levels));
        }
        while let Some((tag, _)) = self.field()? {
            self.skip_within(tag, levels)?;
        }
        Ok(())
    }

    fn length(&mut self) -> Result<usize, Fault> {
        let length = i32::from_be_bytes(self.fixed()?);
        length.try_into().map_err(|_| Fault::Malformed("its NBT holds a negative length"))
    }

    #[inline]
    fn fixed<const N: usize>(&mut self) -> Result<[u8; N], Fault> {
        let Some((bytes, rest)) = self.0.split_first_chunk() else { return Err(Fault::Truncated) };
        self.0 = rest;
        Ok(*bytes)
    }

    #[inline]
    fn take(&mut self, length: usize) -> Result<&'a [u8], Fault> {
        let Some(bytes) = self.0.split_off(..length) else { return Err(Fault::Truncated) };
        Ok(bytes)
    }
}

/// NBT in the making. The caller pairs each compound with an end, and keeps strings short ASCII.
#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    /// Starts a field, whose value comes next.
    pub fn field(&mut self, tag: u8, name: &str) -> &mut Self {
        self.raw(&[tag]).text(name)
    }

    /// Starts a compound, whose fields come next.
    pub fn compound(&mut self, name: &str) -> &mut Self {
        self.field(tag::COMPOUND, name)
    }

    /// Starts a list of compounds, each of which is its fields and an end.
    pub fn compounds(&mut self, name: &str, count: usize) -> &mut Self {
        self.field(tag::LIST, name).raw(&[tag::COMPOUND]).length(count)
    }

    /// Ends a compound.
    pub fn end(&mut self) -> &mut Self {
        self.raw(&[tag::END])
    }

    pub fn int(&mut self, name: &str, value: i32) -> &mut Self {
        self.field(tag::INT, name).raw(&value.to_be_bytes())
    }

    pub fn bytes(&mut self, name: &str, bytes: &[u8]) -> &mut Self {
        self.field(tag::BYTES, name).length(bytes.len()).raw(bytes)
    }

    /// A string's value.
    pub fn text(&mut self, text: &str) -> &mut Self {
        self.raw(&(text.len() as u16).to_be_bytes()).raw(text.as_bytes())
    }

    /// The length of an array or list.
    pub fn length(&mut self, length: usize) -> &mut Self {
        self.raw(&(length as u32).to_be_bytes())
    }

    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }
}
