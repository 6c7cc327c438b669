//! Sets up an ESP32-C3 and hands it to the application. `docs/esp32.md` has the wiring.
#![no_std]
#![no_main]

extern crate alloc;

mod panel;
mod wifi;

use alloc::boxed::Box;
use core::ops::Range;

use esp_hal::clock::CpuClock;
use esp_hal::gpio::{Input, InputConfig, Level, Output, OutputConfig, Pin, Pull};
use esp_hal::rng::{Trng, TrngSource};
use esp_hal::spi::master::{self, Spi};
use esp_hal::time::Rate;
use esp_hal::timer::timg::TimerGroup;
use esp_storage::FlashStorage;
use static_cell::ConstStaticCell;
use voxhold_client_core::{FlashPager, Pager};
use voxhold_esp32_app::{Invite, Memory};

esp_bootloader_esp_idf::esp_app_desc!();

const INVITE: &str = env!("VOXHOLD_INVITE", "set VOXHOLD_INVITE to an invite for the device");
/// The partition `chunks` of `partitions.csv`.
const PAGES: Range<u32> = 0x20_0000..0x22_0000;

static MEMORY: ConstStaticCell<Memory> = ConstStaticCell::new(Memory::new());

#[esp_rtos::main]
async fn main(spawner: embassy_executor::Spawner) -> ! {
    let chip = esp_hal::init(esp_hal::Config::default().with_cpu_clock(CpuClock::max()));
    // The bootloader's RAM is the radio's, and the rest makes room for the SDK's heap.
    esp_alloc::heap_allocator!(#[esp_hal::ram(reclaimed)] size: 64 << 10);
    esp_alloc::heap_allocator!(size: 8 << 10);
    esp_rtos::start(TimerGroup::new(chip.TIMG0).timer0, chip.FROM_CPU_INTR0);

    let invite: Invite = INVITE.parse().unwrap_or_else(|error| panic!("{error}"));
    let _entropy = TrngSource::new(chip.RNG, chip.ADC1);
    let random = Trng::try_new().expect("the source of entropy is on");

    let spi = Spi::new(chip.SPI2, master::Config::default().with_frequency(Rate::from_mhz(26)));
    let spi = spi.expect("the rate is in range").with_sck(chip.GPIO6).with_mosi(chip.GPIO7);
    let outputs = [chip.GPIO10.degrade(), chip.GPIO5.degrade(), chip.GPIO8.degrade()];
    let outputs = outputs.map(|pin| Output::new(pin, Level::High, OutputConfig::default()));
    let buttons = [
        chip.GPIO9.degrade(),
        chip.GPIO0.degrade(),
        chip.GPIO1.degrade(),
        chip.GPIO3.degrade(),
        chip.GPIO4.degrade(),
    ];
    let buttons = buttons.map(|pin| Input::new(pin, InputConfig::default().with_pull(Pull::Up)));
    let panel = panel::Panel::new(spi, outputs, buttons);

    let network = wifi::Wifi::new(chip.WIFI, spawner, random.random().into());
    let pager = FlashPager::new(FlashStorage::new(chip.FLASH), PAGES);
    let pager = pager.map(|pager| Box::new(pager) as Box<dyn Pager>);
    voxhold_esp32_app::run(&invite, MEMORY.take(), pager, network, panel, random).await
}

#[panic_handler]
fn restart(panic: &core::panic::PanicInfo<'_>) -> ! {
    esp_println::println!("{panic}");
    esp_hal::delay::Delay::new().delay_millis(5000);
    esp_hal::system::software_reset()
}
