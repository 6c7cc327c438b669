//! TCP connections over the UART, whose other end the host bridges to the server.
//!
//! The byte 255 starts a signal: 0 for that byte itself, 1 to dial or for an answer, 2 for a hang-up.

use embedded_io_async::{ErrorKind, ErrorType, Read, ReadReady, Write};
use voxhold_esp32_app::Network;

use crate::machine;

const SIGNAL: u8 = 255;
const LITERAL: u8 = 0;
const DIAL: u8 = 1;
const HANG_UP: u8 = 2;

#[derive(Default)]
pub struct Serial {
    next: Option<Item>,
    after_signal: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Item {
    Byte(u8),
    Answer,
    HangUp,
}

impl Serial {
    pub fn hang_up() {
        [SIGNAL, HANG_UP].into_iter().for_each(machine::send);
    }

    fn peek(&mut self) -> Option<Item> {
        while self.next.is_none() {
            self.next = match (core::mem::take(&mut self.after_signal), machine::receive()) {
                (after_signal, None) => {
                    self.after_signal = after_signal;
                    return None;
                }
                (false, Some(SIGNAL)) => {
                    self.after_signal = true;
                    None
                }
                (false, Some(byte)) => Some(Item::Byte(byte)),
                (true, Some(LITERAL)) => Some(Item::Byte(SIGNAL)),
                (true, Some(DIAL)) => Some(Item::Answer),
                (true, Some(_)) => Some(Item::HangUp),
            };
        }
        self.next
    }

    fn wait(&mut self) {
        while self.peek().is_none() {
            machine::doze(10);
        }
    }
}

impl Network for Serial {
    /// The host knows where to.
    async fn dial(&mut self, _: &str, _: u16) -> bool {
        [SIGNAL, DIAL].into_iter().for_each(machine::send);
        while self.next.take() != Some(Item::Answer) {
            self.wait();
        }
        true
    }
}

impl ErrorType for Serial {
    type Error = ErrorKind;
}

impl Read for Serial {
    async fn read(&mut self, bytes: &mut [u8]) -> Result<usize, ErrorKind> {
        self.wait();
        for (count, slot) in bytes.iter_mut().enumerate() {
            let Some(Item::Byte(byte)) = self.peek() else { return Ok(count) };
            (*slot, self.next) = (byte, None);
        }
        Ok(bytes.len())
    }
}

impl ReadReady for Serial {
    fn read_ready(&mut self) -> Result<bool, ErrorKind> {
        Ok(self.peek().is_some())
    }
}

impl Write for Serial {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, ErrorKind> {
        for &byte in bytes {
            machine::send(byte);
            if byte == SIGNAL {
                machine::send(LITERAL);
            }
        }
        Ok(bytes.len())
    }

    async fn flush(&mut self) -> Result<(), ErrorKind> {
        Ok(())
    }
}
