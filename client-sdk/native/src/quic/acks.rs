//! Fewer acknowledgements from clients, since taking one in costs a server about as much as a send.
//!
//! With QUIC's acknowledgement-frequency extension, a client answers every tenth packet or after
//! [`DELAY`], and at once when it sees a gap. So only the loss of a last packet is mended later.

use std::any::Any;
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn::congestion::{Controller, ControllerFactory, CubicConfig};
use quinn::crypto::rustls::QuicClientConfig;
use quinn::crypto::{ClientConfig, Session};
use quinn::{AckFrequencyConfig, ConnectError, Side, TransportConfig, VarInt};
use quinn_proto::RttEstimator;
use quinn_proto::coding::Codec;
use quinn_proto::transport_parameters::TransportParameters;

/// Long enough for three broadcasts to share an acknowledgement.
const DELAY: Duration = Duration::from_millis(120);
/// Packets that may go unacknowledged for that long.
const PACKETS: u8 = 9;
/// The ids of two transport parameters, in milliseconds and in microseconds.
const MAX_ACK_DELAY: u32 = 0x0b;
const MIN_ACK_DELAY: u32 = 0xff04_de1b;

/// Has a server ask its clients for fewer acknowledgements.
pub fn ask_for_fewer_acks(transport: &mut TransportConfig) {
    let mut frequency = AckFrequencyConfig::default();
    frequency.ack_eliciting_threshold(PACKETS.into()).reordering_threshold(1u8.into());
    transport.ack_frequency_config(Some(frequency));
    transport.congestion_controller_factory(Arc::new(FlooredCubic));
}

/// A client that offers [`DELAY`] as its shortest. Quinn has no setting for that, and by itself
/// never asks for more than 25 ms on a short path.
pub(super) struct Unhurried(pub Arc<QuicClientConfig>);

impl ClientConfig for Unhurried {
    fn start_session(
        self: Arc<Self>,
        version: u32,
        name: &str,
        parameters: &TransportParameters,
    ) -> Result<Box<dyn Session>, ConnectError> {
        let parameters = with_delay(parameters).expect("quinn reads what it wrote");
        self.0.clone().start_session(version, name, &parameters)
    }
}

fn with_delay(parameters: &TransportParameters) -> Option<TransportParameters> {
    let (mut written, mut changed) = (Vec::new(), Vec::new());
    let mut put = |id: VarInt, value: &[u8]| {
        id.encode(&mut changed);
        VarInt::from(value.len() as u32).encode(&mut changed);
        changed.extend_from_slice(value);
    };
    parameters.write(&mut written);
    let mut rest = &written[..];
    while let Ok(id) = VarInt::decode(&mut rest) {
        let length = VarInt::decode(&mut rest).ok()?.into_inner();
        let value = rest.split_off(..length as usize)?;
        if id != MAX_ACK_DELAY.into() && id != MIN_ACK_DELAY.into() {
            put(id, value);
        }
    }
    for (id, delay) in [(MAX_ACK_DELAY, DELAY.as_millis()), (MIN_ACK_DELAY, DELAY.as_micros())] {
        let mut value = Vec::new();
        VarInt::from(delay as u32).encode(&mut value);
        put(id.into(), &value);
    }
    TransportParameters::read(Side::Server, &mut &changed[..]).ok()
}

/// Cubic, with a window that always has room for the packets that draw an acknowledgement. In a
/// smaller one, every round would wait out the delay.
struct FlooredCubic;

struct Floored {
    cubic: Box<dyn Controller>,
    floor_bytes: u64,
}

impl ControllerFactory for FlooredCubic {
    fn build(self: Arc<Self>, now: Instant, mtu: u16) -> Box<dyn Controller> {
        let cubic = Arc::new(CubicConfig::default()).build(now, mtu);
        Box::new(Floored { cubic, floor_bytes: floor_bytes(mtu) })
    }
}

/// Quinn stops one packet short of its window.
fn floor_bytes(mtu: u16) -> u64 {
    u64::from(PACKETS + 2) * u64::from(mtu)
}

impl Controller for Floored {
    fn window(&self) -> u64 {
        self.cubic.window().max(self.floor_bytes)
    }

    fn on_mtu_update(&mut self, mtu: u16) {
        self.floor_bytes = floor_bytes(mtu);
        self.cubic.on_mtu_update(mtu);
    }

    fn on_ack(&mut self, now: Instant, sent: Instant, bytes: u64, idle: bool, rtt: &RttEstimator) {
        self.cubic.on_ack(now, sent, bytes, idle, rtt);
    }

    fn on_congestion_event(&mut self, now: Instant, sent: Instant, lasting: bool, lost: u64) {
        self.cubic.on_congestion_event(now, sent, lasting, lost);
    }

    fn initial_window(&self) -> u64 {
        self.cubic.initial_window().max(self.floor_bytes)
    }

    fn clone_box(&self) -> Box<dyn Controller> {
        Box::new(Self { cubic: self.cubic.clone_box(), ..*self })
    }

    fn into_any(self: Box<Self>) -> Box<dyn Any> {
        self
    }
}
