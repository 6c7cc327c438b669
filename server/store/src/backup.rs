//! The backup file: a store's entries, whatever their tables, in a chain of checksummed blocks.
//!
//! `docs/backup.md` gives every byte. Nothing is handed out before its block has been checked.
//!
//! ```
//! use voxhold_store::backup::{Reader, Writer};
//! use voxhold_store::{Entry, FORMAT_VERSION, Key};
//!
//! let entry = Entry::wrap(Key::progress(1), FORMAT_VERSION, &[7]);
//! let mut writer = Writer::new(Vec::new(), FORMAT_VERSION, 0)?;
//! writer.add(&entry)?;
//! let file = writer.finish()?;
//! assert_eq!(Reader::new(&file[..])?.collect::<Result<Vec<_>, _>>()?, [entry]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::io::{self, Read, Write};

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Entry, FORMAT_VERSION, Key};

/// What every backup starts with.
pub const MAGIC: &[u8; 8] = b"VXHBKP\r\n";
/// The layout of the file itself, apart from the format of the records in it.
const LAYOUT: u8 = 1;
const BLOCK_BYTES: usize = 256 << 10;

/// Why a backup can't be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// It doesn't begin as one.
    #[error("it isn't a Voxhold backup")]
    NotABackup,
    /// A later release wrote it.
    #[error("it is from a later release. Upgrade Voxhold to read it")]
    Newer,
    /// It stops before its last block.
    #[error("it is cut short")]
    Truncated,
    /// The block that starts at this byte fails its checksum, or makes no sense.
    #[error("it is damaged in the block at byte {0}")]
    Damaged(u64),
    /// The system refused.
    #[error("{0}")]
    Io(io::Error),
}

/// Writes a backup. It is of no use until [`Writer::finish`].
pub struct Writer<W> {
    out: W,
    block: Vec<u8>,
    checksum: u64,
}

/// Reads a backup's entries. It ends without an error only if the whole file is sound.
pub struct Reader<R> {
    /// The format of the records.
    pub format: u8,
    /// When the backup was taken, in milliseconds since 1970.
    pub time_ms: u64,
    input: R,
    block: Vec<u8>,
    taken: usize,
    /// Where `block` starts in the file, and where the next one does.
    offsets: (u64, u64),
    checksum: u64,
    is_over: bool,
}

impl<W: Write> Writer<W> {
    /// Starts a backup of records in `format`.
    pub fn new(mut out: W, format: u8, time_ms: u64) -> io::Result<Self> {
        out.write_all(MAGIC)?;
        let mut writer = Self { out, block: Vec::with_capacity(BLOCK_BYTES), checksum: 0 };
        writer.append(&[LAYOUT, format])?;
        writer.append(&time_ms.to_le_bytes())?;
        Ok(writer)
    }

    /// Adds an entry as it is, sound or not.
    pub fn add(&mut self, entry: &Entry) -> io::Result<()> {
        [entry.key.as_bytes(), &entry.bytes].into_iter().try_for_each(|bytes| {
            self.append(&u32::try_from(bytes.len()).map_err(io::Error::other)?.to_le_bytes())?;
            self.append(bytes)
        })
    }

    /// Ends the backup with an empty block.
    pub fn finish(mut self) -> io::Result<W> {
        if !self.block.is_empty() {
            self.end_block()?;
        }
        self.end_block()?;
        self.out.flush().map(|()| self.out)
    }

    fn append(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while let Some(part) = bytes.split_off(..BLOCK_BYTES - self.block.len()) {
            self.block.extend_from_slice(part);
            self.end_block()?;
        }
        self.block.extend_from_slice(bytes);
        Ok(())
    }

    fn end_block(&mut self) -> io::Result<()> {
        self.checksum = xxh3_64_with_seed(&self.block, self.checksum);
        let length = (self.block.len() as u32).to_le_bytes();
        self.out.write_all(&[&length[..], &self.checksum.to_le_bytes()].concat())?;
        self.out.write_all(&self.block)?;
        self.block.clear();
        Ok(())
    }
}

impl<R: Read> Reader<R> {
    /// Reads the start of a backup.
    pub fn new(mut input: R) -> Result<Self, ReadError> {
        match read_array(&mut input) {
            Ok(magic) if magic == *MAGIC => {}
            Err(error @ ReadError::Io(_)) => return Err(error),
            _ => return Err(ReadError::NotABackup),
        }
        let (format, time_ms, block, taken, checksum, is_over) = Default::default();
        let offsets = (0, MAGIC.len() as u64);
        let mut reader = Self { format, time_ms, input, block, taken, offsets, checksum, is_over };
        let [layout, format] = reader.take_array()?;
        if layout > LAYOUT || format > FORMAT_VERSION {
            return Err(ReadError::Newer);
        }
        Ok(Self { format, time_ms: u64::from_le_bytes(reader.take_array()?), ..reader })
    }

    /// How many bytes of the file have been read.
    pub fn offset(&self) -> u64 {
        self.offsets.1
    }

    /// The checksum of all that has been read.
    pub fn checksum(&self) -> u64 {
        self.checksum
    }

    fn read_entry(&mut self) -> Result<Option<Entry>, ReadError> {
        if self.taken == self.block.len() && !self.read_block()? {
            let trailing = self.input.read(&mut [0]).map_err(ReadError::Io)?;
            return if trailing == 0 { Ok(None) } else { Err(ReadError::Damaged(self.offset())) };
        }
        let mut field = || {
            let length = u32::from_le_bytes(self.take_array()?);
            self.take_bytes(length as usize)
        };
        Ok(Some(Entry { key: Key::from_bytes(field()?), bytes: field()? }))
    }

    fn take_array<const N: usize>(&mut self) -> Result<[u8; N], ReadError> {
        read_array(&mut &self.take_bytes(N)?[..])
    }

    /// Grows with what is really there, so a false length costs nothing.
    fn take_bytes(&mut self, length: usize) -> Result<Vec<u8>, ReadError> {
        let mut bytes = Vec::new();
        while bytes.len() < length {
            if self.taken == self.block.len() && !self.read_block()? {
                return Err(ReadError::Damaged(self.offsets.0));
            }
            let count = (length - bytes.len()).min(self.block.len() - self.taken);
            bytes.extend_from_slice(&self.block[self.taken..][..count]);
            self.taken += count;
        }
        Ok(bytes)
    }

    /// False at the empty block that ends the file.
    fn read_block(&mut self) -> Result<bool, ReadError> {
        let length = u32::from_le_bytes(read_array(&mut self.input)?) as usize;
        let stated = u64::from_le_bytes(read_array(&mut self.input)?);
        self.offsets = (self.offsets.1, self.offsets.1 + 12 + length as u64);
        if length > BLOCK_BYTES {
            return Err(ReadError::Damaged(self.offsets.0));
        }
        self.block.resize(length, 0);
        self.input.read_exact(&mut self.block)?;
        (self.checksum, self.taken) = (xxh3_64_with_seed(&self.block, self.checksum), 0);
        if self.checksum == stated {
            Ok(length > 0)
        } else {
            Err(ReadError::Damaged(self.offsets.0))
        }
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<Entry, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = if self.is_over { None } else { self.read_entry().transpose() };
        self.is_over = !matches!(next, Some(Ok(_)));
        next
    }
}

impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        if error.kind() == io::ErrorKind::UnexpectedEof { Self::Truncated } else { Self::Io(error) }
    }
}

fn read_array<const N: usize>(input: &mut impl Read) -> Result<[u8; N], ReadError> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes)?;
    Ok(bytes)
}
