//! What the emulator's host stands in for: a keyboard, a flash chip and a source of randomness.

use alloc::boxed::Box;

use embedded_storage::nor_flash::{ErrorType, NorFlash, NorFlashErrorKind, ReadNorFlash};
use rand_core::{CryptoRng, RngCore, impls};
use semihosting::fs::File;
use semihosting::io::{self, Read, Seek, SeekFrom, Write};
use voxhold_client_core::{FlashPager, Pager};

const FLASH_BYTES: u32 = 128 << 10;

/// A line of standard input. It stays off the heap, which is being measured.
pub struct Line([u8; 256], usize);

pub struct Random(File);

/// The file `flash.bin`, which outlasts a reboot.
struct Flash(File);

impl Line {
    /// Ends the program if there is none.
    pub fn read() -> Self {
        let (mut input, mut line) = (io::stdin().expect("there is input"), Self([0; 256], 0));
        loop {
            match input.read(&mut line.0[line.1..=line.1]) {
                Ok(1) if line.0[line.1] == b'\n' => return line,
                Ok(1) => line.1 += 1,
                _ => semihosting::process::exit(0),
            }
        }
    }

    pub fn text(&self) -> &str {
        str::from_utf8(&self.0[..self.1]).expect("the line is text")
    }
}

pub fn pager() -> Option<Box<dyn Pager>> {
    let file =
        File::options().read(true).write(true).open(c"flash.bin").expect("there is a flash.bin");
    Some(Box::new(FlashPager::new(Flash(file), 0..FLASH_BYTES)?))
}

impl Random {
    pub fn new() -> Self {
        Self(File::open(c"/dev/urandom").expect("the host has randomness"))
    }
}

impl CryptoRng for Random {}

impl RngCore for Random {
    fn next_u32(&mut self) -> u32 {
        impls::next_u32_via_fill(self)
    }

    fn next_u64(&mut self) -> u64 {
        impls::next_u64_via_fill(self)
    }

    fn fill_bytes(&mut self, bytes: &mut [u8]) {
        self.0.read_exact(bytes).expect("the host has randomness");
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), rand_core::Error> {
        self.fill_bytes(bytes);
        Ok(())
    }
}

impl Flash {
    fn at(&mut self, offset: u32) -> io::Result<&mut File> {
        self.0.seek(SeekFrom::Start(offset.into()))?;
        Ok(&mut self.0)
    }
}

impl ErrorType for Flash {
    type Error = NorFlashErrorKind;
}

impl ReadNorFlash for Flash {
    const READ_SIZE: usize = 4;

    fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), Self::Error> {
        self.at(offset)
            .and_then(|file| file.read_exact(bytes))
            .map_err(|_| NorFlashErrorKind::Other)
    }

    fn capacity(&self) -> usize {
        FLASH_BYTES as usize
    }
}

impl NorFlash for Flash {
    const WRITE_SIZE: usize = 4;
    const ERASE_SIZE: usize = 4096;

    fn erase(&mut self, from: u32, to: u32) -> Result<(), Self::Error> {
        (from..to).step_by(256).try_for_each(|offset| self.write(offset, &[0xff; 256]))
    }

    fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), Self::Error> {
        self.at(offset).and_then(|file| file.write_all(bytes)).map_err(|_| NorFlashErrorKind::Other)
    }
}
