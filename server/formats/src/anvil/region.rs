//! A region file: a table of 32 by 32 slots, each pointing to one compressed column.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::column::{self, Record};
use super::unpack::{Unpacked, Unpacker};
use crate::Fault;
use crate::limits::COLUMN_BYTES;

/// Columns along a region's edge.
pub const SIDE: usize = 32;
const SECTOR_BYTES: usize = 4096;
/// The table of slots, and one of timestamps.
const HEADER_SECTORS: u64 = 2;
/// Set in a column's compression byte when its data is in a `.mcc` file.
const EXTERNAL: u8 = 0x80;

/// A slot that holds some other slot's column.
pub const MISPLACED: Fault = Fault::Malformed("its coordinates belong to another column");

/// A column's x and z within its region.
pub type Slot = [usize; 2];

/// A region file that may not have been opened yet.
pub struct Region {
    path: PathBuf,
    /// The first slot's column, worked out only for `.mcc` files and reports of damage.
    origin: OnceLock<[i64; 2]>,
}

/// An open region file.
pub struct RegionFile<'a> {
    region: &'a Region,
    file: File,
    table: Vec<u8>,
    packed: Vec<u8>,
    unpacker: Unpacker,
}

impl Region {
    pub fn new(path: PathBuf) -> Self {
        Self { path, origin: OnceLock::new() }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Where a world keeps this region's entities, since 1.17.
    pub fn entities(&self) -> Option<Self> {
        let folder = self.path.parent().filter(|folder| folder.ends_with("region"))?;
        Some(Self::new(folder.with_file_name("entities").join(self.path.file_name()?)))
    }

    pub fn open(&self) -> Result<RegionFile<'_>, Fault> {
        let mut file = File::open(&self.path)?;
        let mut table = vec![0; SECTOR_BYTES];
        // Minecraft leaves empty files for regions that it has only looked at.
        if file.metadata()?.len() > 0 {
            file.read_exact(&mut table)?;
        }
        // No region file nears 4 GB, so each slot's first byte is small. In other files most aren't.
        if table.iter().step_by(4).filter(|&&byte| byte >= 0x10).count() > SIDE * SIDE / 2 {
            return Err(Fault::Malformed("it doesn't start as a region file does"));
        }
        let (packed, unpacker) = Default::default();
        Ok(RegionFile { region: self, file, table, packed, unpacker })
    }

    /// Fails if the file has columns and not one can be read, as with a file of another kind.
    pub fn check(&self) -> Result<(), Fault> {
        let mut file = self.open()?;
        let mut first_fault = None;
        for slot in slots() {
            match file.read(slot) {
                Ok(Record::Absent) => {}
                Ok(_) => return Ok(()),
                Err(fault) => first_fault = first_fault.or(Some((slot, fault))),
            }
        }
        let Some((slot, fault)) = first_fault else { return Ok(()) };
        Err(Fault::NoSoundColumn(self.column_at(slot), Box::new(fault)))
    }

    /// The coordinates of a slot's column, going by the other columns or else by the file's name.
    pub fn column_at(&self, slot: Slot) -> [i64; 2] {
        let find = || self.origin_by_columns().or_else(|| self.origin_by_name()).unwrap_or([0, 0]);
        let origin = self.origin.get_or_init(find);
        [0, 1].map(|axis| origin[axis] + slot[axis] as i64)
    }

    fn origin_by_columns(&self) -> Option<[i64; 2]> {
        let mut file = self.open().ok()?;
        slots().find_map(|slot| {
            let kind = file.load(slot).ok()?.filter(|kind| kind & EXTERNAL == 0)?;
            let Unpacked::Whole(nbt) = file.unpacker.unpack(kind, &file.packed, |_| false).ok()?
            else {
                return None;
            };
            Some(column::position(nbt)?.map(|axis| i64::from(axis) & -(SIDE as i64)))
        })
    }

    fn origin_by_name(&self) -> Option<[i64; 2]> {
        let mut parts = self.path.file_stem()?.to_str()?.rsplit('.');
        let mut next = || Some(i64::from(parts.next()?.parse::<i32>().ok()?) * SIDE as i64);
        let z = next()?;
        Some([next()?, z])
    }
}

impl RegionFile<'_> {
    /// The column in a slot.
    pub fn read(&mut self, slot: Slot) -> Result<Record<'_>, Fault> {
        let Some(kind) = self.load(slot)? else { return Ok(Record::Absent) };
        if kind & EXTERNAL != 0 {
            self.load_external(slot)?;
        }
        let record = match self.unpacker.unpack(
            kind & !EXTERNAL,
            &self.packed,
            column::starts_unfinished,
        )? {
            Unpacked::Whole(nbt) => column::parse(nbt)?,
            Unpacked::Declined => Record::Unfinished,
        };
        // After a crash, a slot can point at sectors that were since given to another column.
        if let Record::Finished(column) = &record
            && let home = column.position.map(|axis| axis as usize % SIDE)
            && home != slot
            && entry(&self.table, home) != 0
        {
            return Err(MISPLACED);
        }
        Ok(record)
    }

    /// Reads a slot's compressed bytes into `packed`, and gives their compression byte.
    fn load(&mut self, slot: Slot) -> Result<Option<u8>, Fault> {
        let entry = entry(&self.table, slot);
        let sector = u64::from(entry >> 8);
        if entry == 0 {
            return Ok(None);
        } else if sector < HEADER_SECTORS {
            return Err(Fault::Malformed("its place in the file overlaps the header"));
        }
        self.file.seek(SeekFrom::Start(sector * SECTOR_BYTES as u64))?;
        let mut head = [0; 5];
        self.file.read_exact(&mut head)?;
        let [length @ .., kind] = head;
        // The length should count the compression byte, but some writers leave it out. So one byte
        // more is read, which every compression ignores.
        let length = u32::from_be_bytes(length) as usize;
        if length == 0 && kind & EXTERNAL == 0 {
            return Err(Fault::Malformed("its data has been wiped"));
        } else if length > COLUMN_BYTES {
            return Err(Fault::Malformed("its length field is corrupt"));
        }
        self.packed.clear();
        self.packed.reserve(length.min(u8::MAX as usize * SECTOR_BYTES));
        self.file.by_ref().take(length as u64).read_to_end(&mut self.packed)?;
        Ok(Some(kind))
    }

    fn load_external(&mut self, slot: Slot) -> Result<(), Fault> {
        let [x, z] = self.region.column_at(slot);
        let name = format!("c.{x}.{z}.mcc");
        let file = File::open(self.region.path.with_file_name(&name)).map_err(|error| {
            Fault::Io(error.kind(), format!("its data is in {name}, which won't open: {error}"))
        })?;
        if file.metadata()?.len() > COLUMN_BYTES as u64 {
            return Err(Fault::TooLarge(COLUMN_BYTES));
        }
        self.packed.clear();
        file.take(COLUMN_BYTES as u64).read_to_end(&mut self.packed)?;
        Ok(())
    }
}

/// Three bytes for a slot's first sector, and one for how many it has. Zero if it is empty.
fn entry(table: &[u8], [x, z]: Slot) -> u32 {
    u32::from_be_bytes(table.as_chunks().0[z * SIDE + x])
}

fn slots() -> impl Iterator<Item = Slot> {
    (0..SIDE).flat_map(|z| (0..SIDE).map(move |x| [x, z]))
}
