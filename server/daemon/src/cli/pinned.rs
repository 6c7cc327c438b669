//! HTTPS for the command line, which trusts the key that the data folder pins and no other.

use std::io::{Read, Write};
use std::sync::Arc;

use quinn::rustls::{self, ClientConfig, ClientConnection, StreamOwned};
use ureq::unversioned::resolver::DefaultResolver;
use ureq::unversioned::transport::{
    Buffers, ConnectionDetails, Connector, Either, LazyBuffers, NextTimeout, TcpConnector,
    Transport, TransportAdapter,
};
use voxhold_client::quic;
use voxhold_proto::Pin;

/// An agent whose `https` requests go only to a server that proves it has the pinned key.
pub(super) fn agent(config: ureq::config::Config, pin: Pin) -> ureq::Agent {
    let mut tls = quic::tls(pin);
    tls.alpn_protocols.clear();
    let connector = TcpConnector::default().chain(Pinned(tls.into()));
    ureq::Agent::with_parts(config, connector, DefaultResolver::default())
}

/// Whether a request failed because the server showed another key.
pub(super) fn is_wrong_key(error: &ureq::Error) -> bool {
    let ureq::Error::Io(error) = error else { return false };
    let cause = error.get_ref().and_then(|cause| cause.downcast_ref());
    matches!(cause, Some(rustls::Error::InvalidCertificate(_)))
}

#[derive(Debug)]
struct Pinned(Arc<ClientConfig>);

struct Tls {
    buffers: LazyBuffers,
    stream: StreamOwned<ClientConnection, TransportAdapter>,
}

impl<In: Transport> Connector<In> for Pinned {
    type Out = Either<In, Tls>;

    fn connect(
        &self,
        details: &ConnectionDetails<'_>,
        tcp: Option<In>,
    ) -> Result<Option<Self::Out>, ureq::Error> {
        let tcp = match tcp {
            Some(tcp) if details.needs_tls() => tcp,
            plain => return Ok(plain.map(Either::A)),
        };
        let name = "voxhold".try_into().expect("it is a well-formed name");
        let mut tls = ClientConnection::new(self.0.clone(), name).map_err(std::io::Error::other)?;
        let mut socket = TransportAdapter::new(tcp.boxed(), details.current_time.clone());
        socket.set_timeout(details.timeout);
        tls.complete_io(&mut socket)?;
        let (input, output) =
            (details.config.input_buffer_size(), details.config.output_buffer_size());
        let (buffers, stream) = (LazyBuffers::new(input, output), StreamOwned::new(tls, socket));
        Ok(Some(Either::B(Tls { buffers, stream })))
    }
}

impl Transport for Tls {
    fn buffers(&mut self) -> &mut dyn Buffers {
        &mut self.buffers
    }

    fn transmit_output(&mut self, amount: usize, timeout: NextTimeout) -> Result<(), ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        self.stream.write_all(&self.buffers.output()[..amount])?;
        Ok(self.stream.flush()?)
    }

    fn await_input(&mut self, timeout: NextTimeout) -> Result<bool, ureq::Error> {
        self.stream.sock.set_timeout(timeout);
        let amount = self.stream.read(self.buffers.input_append_buf())?;
        self.buffers.input_appended(amount);
        Ok(amount > 0)
    }

    fn is_open(&mut self) -> bool {
        self.stream.sock.get_mut().is_open()
    }

    fn is_tls(&self) -> bool {
        true
    }
}

impl std::fmt::Debug for Tls {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Tls")
    }
}
