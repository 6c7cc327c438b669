//! Joins the Wi-Fi network whenever it has to, and carries one TCP connection over it.

use embassy_executor::Spawner;
use embassy_net::dns::DnsQueryType;
use embassy_net::tcp::{Error, TcpSocket};
use embassy_net::{Runner, Stack, StackResources};
use embassy_time::{Duration, WithTimeout};
use embedded_io_async::{ErrorType, Read, ReadReady, Write};
use esp_hal::peripherals::WIFI;
use esp_radio::wifi::sta::StationConfig;
use esp_radio::wifi::{
    AuthenticationMethodConfig, Config, ControllerConfig, Interface, WifiController,
};
use static_cell::{ConstStaticCell, StaticCell};
use voxhold_esp32_app::Network;

const SSID: &str = env!("WIFI_SSID", "set WIFI_SSID to the network's name");
const PASSWORD: &str =
    env!("WIFI_PASSWORD", "set WIFI_PASSWORD; leave it empty for an open network");
const PATIENCE: Duration = Duration::from_secs(15);
const KEEP_ALIVE: Duration = Duration::from_secs(5);

pub struct Wifi {
    controller: WifiController<'static>,
    stack: Stack<'static>,
    socket: TcpSocket<'static>,
}

impl Wifi {
    pub fn new(radio: WIFI<'static>, spawner: Spawner, seed: u64) -> Self {
        static RESOURCES: StaticCell<StackResources<3>> = StaticCell::new();
        static BUFFERS: ConstStaticCell<([u8; 4096], [u8; 1024])> =
            ConstStaticCell::new(([0; 4096], [0; 1024]));

        let password = PASSWORD.try_into().expect("a password has at most 64 bytes");
        let authentication = match PASSWORD.len() {
            0 => AuthenticationMethodConfig::Open,
            _ => AuthenticationMethodConfig::Wpa2Personal(password),
        };
        let ssid = SSID.try_into().expect("a network's name has at most 32 bytes");
        let station = StationConfig::default().with_ssid(ssid).with_authentication(authentication);
        let config = ControllerConfig::default().with_initial_config(Config::Station(station));
        let controller = WifiController::new(radio, config).expect("the radio starts");

        let (dhcp, resources) = (
            embassy_net::Config::dhcpv4(Default::default()),
            RESOURCES.init_with(StackResources::new),
        );
        let (stack, runner) = embassy_net::new(Interface::station(), dhcp, resources, seed);
        spawner.spawn(carry(runner).expect("the task runs once"));
        let (received, sent) = BUFFERS.take();
        let mut socket = TcpSocket::new(stack, received, sent);
        socket.set_timeout(Some(PATIENCE));
        socket.set_keep_alive(Some(KEEP_ALIVE));
        Self { controller, stack, socket }
    }
}

#[embassy_executor::task]
async fn carry(mut runner: Runner<'static, Interface>) {
    runner.run().await
}

impl Network for Wifi {
    async fn dial(&mut self, host: &str, port: u16) -> bool {
        let attempt = async {
            self.socket.abort();
            if !self.stack.is_link_up() {
                self.controller.connect_async().await.ok()?;
            }
            self.stack.wait_config_up().await;
            let address = *self.stack.dns_query(host, DnsQueryType::A).await.ok()?.first()?;
            self.socket.connect((address, port)).await.ok()
        };
        attempt.with_timeout(2 * PATIENCE).await == Ok(Some(()))
    }
}

impl ErrorType for Wifi {
    type Error = Error;
}

impl Read for Wifi {
    async fn read(&mut self, bytes: &mut [u8]) -> Result<usize, Error> {
        self.socket.read(bytes).with_timeout(PATIENCE).await.unwrap_or(Err(Error::ConnectionReset))
    }
}

impl ReadReady for Wifi {
    fn read_ready(&mut self) -> Result<bool, Error> {
        self.socket.read_ready()
    }
}

impl Write for Wifi {
    async fn write(&mut self, bytes: &[u8]) -> Result<usize, Error> {
        self.socket.write(bytes).await
    }

    async fn flush(&mut self) -> Result<(), Error> {
        self.socket.flush().await
    }
}
