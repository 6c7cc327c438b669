//! Runs the RISC-V build under QEMU, with its UART bridged to the invite's TCP port.
//!
//! `client-sdk/esp32/emulated` says what the lines and the UART's signals mean.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::{env, fs, thread};

use voxhold_client::Invite;

use crate::harness::PATIENCE;

const SIGNAL: u8 = 255;
const LITERAL: u8 = 0;
const DIAL: u8 = 1;
const HANG_UP: u8 = 2;

pub struct Machine {
    qemu: Child,
    lines: mpsc::Receiver<String>,
}

impl Machine {
    /// Boots in `folder`, where the flash chip's file stays from one boot to the next.
    pub fn boot(folder: &Path, mode: &str, invite: &Invite) -> Self {
        if !folder.join("flash.bin").exists() {
            fs::write(folder.join("flash.bin"), vec![0xff; 128 << 10]).unwrap();
        }
        let (uart, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), invite.address());
        let setting = |name| env::var_os(name).expect("run this through .ci/steps/device");
        let mut qemu = Command::new(setting("VOXHOLD_QEMU"))
            .args(
                "-M virt -bios none -nodefaults -nic none -display none -icount shift=0".split(' '),
            )
            .args(
                "-cpu rv32,a=off,f=off,d=off -rtc base=1970-01-01 -semihosting -serial".split(' '),
            )
            .arg(format!("tcp:{},nodelay=on", uart.local_addr().unwrap()))
            .arg("-kernel")
            .arg(setting("VOXHOLD_DEVICE"))
            .current_dir(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        thread::spawn(move || bridge(uart.accept().unwrap().0, &target));
        let (output, (sender, lines)) =
            (BufReader::new(qemu.stdout.take().unwrap()), mpsc::channel());
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut machine = Self { qemu, lines };
        machine.say(mode);
        machine.say(&invite.reveal());
        machine
    }

    pub fn say(&mut self, line: &str) {
        writeln!(self.qemu.stdin.as_ref().unwrap(), "{line}").unwrap();
    }

    #[track_caller]
    pub fn hear(&self) -> String {
        self.lines.recv_timeout(PATIENCE).expect("the device answers")
    }

    #[track_caller]
    pub fn ask(&mut self, line: &str) -> String {
        self.say(line);
        self.hear()
    }

    #[track_caller]
    pub fn numbers(&mut self, line: &str) -> Vec<i64> {
        self.ask(line).split_whitespace().map(|word| word.parse().unwrap()).collect()
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        _ = self.qemu.kill();
        _ = self.qemu.wait();
    }
}

fn bridge(mut uart: TcpStream, target: &str) {
    uart.set_nodelay(true).unwrap();
    let mut bytes = BufReader::new(uart.try_clone().unwrap()).bytes().map_while(Result::ok);
    let mut call: Option<(TcpStream, thread::JoinHandle<()>)> = None;
    while let Some(byte) = bytes.next() {
        let signal = if byte == SIGNAL { bytes.next() } else { Some(LITERAL) };
        if signal == Some(LITERAL) {
            _ = call.as_mut().map(|(server, _)| server.write_all(&[byte]));
            continue;
        }
        if let Some((server, carrier)) = call.take() {
            _ = server.shutdown(Shutdown::Both);
            carrier.join().unwrap();
        }
        if signal != Some(DIAL) {
            continue;
        }
        _ = uart.write_all(&[SIGNAL, DIAL]);
        let Ok(server) = TcpStream::connect(target) else {
            _ = uart.write_all(&[SIGNAL, HANG_UP]);
            continue;
        };
        server.set_nodelay(true).unwrap();
        let (from, to) = (server.try_clone().unwrap(), uart.try_clone().unwrap());
        call = Some((server, thread::spawn(|| carry(from, to))));
    }
    _ = call.map(|(server, _)| server.shutdown(Shutdown::Both));
}

fn carry(mut server: TcpStream, mut uart: TcpStream) {
    let mut bytes = [0; 4096];
    while let Ok(count @ 1..) = server.read(&mut bytes) {
        let escape = |&byte: &u8| [byte, LITERAL].into_iter().take(1 + usize::from(byte == SIGNAL));
        _ = uart.write_all(&bytes[..count].iter().flat_map(escape).collect::<Vec<_>>());
    }
    _ = uart.write_all(&[SIGNAL, HANG_UP]);
}
