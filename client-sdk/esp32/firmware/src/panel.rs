//! An ST7735 display of 160×128 on SPI, and five buttons to ground.

use embassy_time::{Duration, Instant, Timer};
use embedded_graphics::image::Image;
use embedded_graphics::prelude::{Drawable, Point};
use embedded_hal_bus::spi::{ExclusiveDevice, NoDelay};
use esp_hal::Blocking;
use esp_hal::delay::Delay;
use esp_hal::gpio::{Input, Output};
use esp_hal::spi::master::Spi;
use mipidsi::interface::SpiInterface;
use mipidsi::models::ST7735s;
use mipidsi::options::{Orientation, Rotation};
use mipidsi::{Builder, Display};
use static_cell::ConstStaticCell;
use voxhold_esp32_app::{Buttons, Console, Frame, Game, HEIGHT, WIDTH};

type Pin = Output<'static>;
type Bus = ExclusiveDevice<Spi<'static, Blocking>, Pin, NoDelay>;

pub struct Panel {
    display: Display<SpiInterface<'static, Bus, Pin>, ST7735s, Pin>,
    buttons: [Input<'static>; 5],
    last_pause: Instant,
}

impl Panel {
    pub fn new(
        spi: Spi<'static, Blocking>,
        [select, command, reset]: [Pin; 3],
        buttons: [Input<'static>; 5],
    ) -> Self {
        static BUFFER: ConstStaticCell<[u8; 256]> = ConstStaticCell::new([0; 256]);
        let Ok(bus) = ExclusiveDevice::new_no_delay(spi, select);
        let display = Builder::new(ST7735s, SpiInterface::new(bus, command, BUFFER.take()))
            .reset_pin(reset)
            .display_size(HEIGHT as u16, WIDTH as u16)
            .orientation(Orientation::new().rotate(Rotation::Deg90))
            .init(&mut Delay::new());
        Self {
            display: display.expect("the size suits the display"),
            buttons,
            last_pause: Instant::now(),
        }
    }
}

impl Console for Panel {
    fn buttons(&mut self, _: &Game) -> Buttons {
        let [forward, left, right, place, dig] = self.buttons.each_ref().map(Input::is_low);
        Buttons { forward, left, right, place, dig }
    }

    fn show(&mut self, frame: &Frame) {
        // The next frame replaces one that the bus lost.
        _ = Image::new(&frame.as_image(), Point::zero()).draw(&mut self.display);
    }

    async fn pause(&mut self, milliseconds: u32) {
        // Even a timer that is due yields once, which lets the network run.
        Timer::at(self.last_pause + Duration::from_millis(milliseconds.into())).await;
        self.last_pause = Instant::now();
    }
}
