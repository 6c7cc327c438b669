//! Pages in NOR flash, through `sequential-storage`, which checksums them and survives a power cut.
//!
//! The flash is cut into banks, and a key picks one, so finding a chunk needs no index in RAM. Each
//! bank is a ring that overwrites its oldest sector, which wears all of its sectors alike.

use core::ops::Range;
use core::pin::pin;
use core::task::{Context, Poll, Waker};

use embedded_storage::nor_flash::{ErrorType, NorFlash};
use embedded_storage_async::nor_flash as asynchronous;
use sequential_storage::Error;
use sequential_storage::cache::{Cache, Uncached};
use sequential_storage::queue::{QueueConfig, QueueStorage};

use super::Pager;

/// Fewer would lose more at each erase, and more would take longer to search.
const SECTORS_PER_BANK: u32 = 4;

/// A [`Pager`] over a range of NOR flash. Whatever the range held before is overwritten.
pub struct FlashPager<F> {
    flash: F,
    start: u32,
    banks: u32,
}

type Bank<'a, F> = QueueStorage<Blocking<'a, F>, Cache<Uncached, Uncached, Uncached>>;

impl<F: NorFlash> FlashPager<F> {
    const BANK_BYTES: u32 = SECTORS_PER_BANK * F::ERASE_SIZE as u32;

    /// A pager over `range`, if that starts at a sector, has at least four and is inside the flash.
    pub fn new(flash: F, range: Range<u32>) -> Option<Self> {
        let banks = range.len() as u32 / Self::BANK_BYTES;
        let sound = banks > 0 && range.end as usize <= flash.capacity();
        let mut pager = Self { flash, start: range.start, banks };
        (sound && pager.bank(0).is_some()).then_some(pager)
    }

    fn bank(&mut self, key: u32) -> Option<Bank<'_, F>> {
        let start = self.start + key.checked_rem(self.banks)? * Self::BANK_BYTES;
        let config = QueueConfig::try_new(start..start + Self::BANK_BYTES).ok()?;
        Some(QueueStorage::new(Blocking(&mut self.flash), config, Cache::new_uncached()))
    }
}

impl<F: NorFlash> Pager for FlashPager<F> {
    fn write(&mut self, key: u32, page: &[u8]) {
        // The queue's own check forgets the two words that mark a sector's state.
        let overhead =
            Bank::<F>::item_overhead_size() as usize + 2 * F::WRITE_SIZE.max(F::READ_SIZE);
        let Some(mut bank) = self.bank(key) else { return };
        if page.len() + overhead <= F::ERASE_SIZE {
            let pushed = finish(bank.push(page, true));
            repair(&mut bank, pushed);
        }
    }

    fn read(&mut self, key: Option<u32>, buffer: &mut [u8], visit: &mut dyn FnMut(&[u8])) {
        for index in key.map_or(0..self.banks, |key| key % self.banks..key % self.banks + 1) {
            let Some(mut bank) = self.bank(index) else { return };
            let read = read_bank(&mut bank, buffer, visit);
            repair(&mut bank, read);
        }
    }

    fn erase(&mut self) {
        _ = self.flash.erase(self.start, self.start + self.banks * Self::BANK_BYTES);
    }
}

fn read_bank<F: NorFlash>(
    bank: &mut Bank<'_, F>,
    buffer: &mut [u8],
    visit: &mut dyn FnMut(&[u8]),
) -> Result<(), Error<F::Error>> {
    let mut pages = finish(bank.iter())?;
    while let Some(page) = finish(pages.next(buffer))? {
        visit(&page);
    }
    Ok(())
}

/// Erases a bank that makes no sense, as one does that was last used for something else.
fn repair<F: NorFlash>(bank: &mut Bank<'_, F>, outcome: Result<(), Error<F::Error>>) {
    if !matches!(outcome, Ok(()) | Err(Error::Storage { .. })) {
        _ = finish(bank.erase_all());
    }
}

/// Runs a future that waits for nothing but a [`Blocking`] flash.
fn finish<T>(future: impl Future<Output = T>) -> T {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(output) = future.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            return output;
        }
    }
}

/// A blocking flash behind the asynchronous traits, which are all that `sequential-storage` takes.
struct Blocking<'a, F>(&'a mut F);

impl<F: NorFlash> ErrorType for Blocking<'_, F> {
    type Error = F::Error;
}

impl<F: NorFlash> asynchronous::ReadNorFlash for Blocking<'_, F> {
    const READ_SIZE: usize = F::READ_SIZE;

    async fn read(&mut self, offset: u32, bytes: &mut [u8]) -> Result<(), F::Error> {
        self.0.read(offset, bytes)
    }

    fn capacity(&self) -> usize {
        self.0.capacity()
    }
}

impl<F: NorFlash> asynchronous::NorFlash for Blocking<'_, F> {
    const WRITE_SIZE: usize = F::WRITE_SIZE;
    const ERASE_SIZE: usize = F::ERASE_SIZE;

    async fn erase(&mut self, from: u32, to: u32) -> Result<(), F::Error> {
        self.0.erase(from, to)
    }

    async fn write(&mut self, offset: u32, bytes: &[u8]) -> Result<(), F::Error> {
        self.0.write(offset, bytes)
    }
}
