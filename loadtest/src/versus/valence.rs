//! The other side: the server in `loadtest/valence`, and viewers that speak just enough of
//! Minecraft's protocol 763.

use std::io::{BufRead, BufReader, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use anyhow::{Context, bail};
use flate2::{Decompress, FlushDecompress};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::sync::oneshot;
use voxhold_voxel::{VoxelBox, varint};

use super::terrain::Edit;
use super::trial::{Contender, Seen, TICK};
use crate::process::Process;

const PROTOCOL: u32 = 763;
/// Packets from the server: the first two at login, the others in play.
const LOGIN_SUCCESS: u8 = 2;
const SET_COMPRESSION: u8 = 3;
const BLOCK_UPDATE: u8 = 10;
const DISCONNECT: u8 = 26;
const KEEP_ALIVE: u8 = 35;
const COLUMN: u8 = 36;
const TELEPORT: u8 = 60;
const SECTION_UPDATE: u8 = 67;
/// Packets to it.
const CONFIRM_TELEPORT: u8 = 0;
const ANSWER_KEEP_ALIVE: u8 = 18;
/// All of a packet that a viewer looks at, and so all that it inflates.
const HEAD_BYTES: usize = 48;

pub struct Valence {
    process: Process,
    address: SocketAddr,
    columns: usize,
    script: PathBuf,
}

impl Valence {
    pub async fn start(binary: &Path, folder: &Path, view: VoxelBox) -> anyhow::Result<Self> {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?;
        let centre = (view.min + view.max).map(|axis| axis / 2);
        let mut command = Command::new(binary);
        command.arg(address.port().to_string()).arg(folder);
        command.args([centre.x, centre.z].map(|axis| axis.to_string()));
        let mut process = Process::start(command.stdin(Stdio::piped()).stdout(Stdio::piped()))?;
        let output = BufReader::new(process.0.stdout.take().expect("it is piped"));
        let columns = output.lines().next().context("Valence exited as it started")??.parse()?;
        // It listens from its first tick.
        tokio::time::sleep(4 * TICK).await;
        Ok(Self { process, address, columns, script: folder.join("edits") })
    }
}

impl Contender for Valence {
    fn pid(&self) -> u32 {
        self.process.0.id()
    }

    fn view(
        &self,
        seen: Arc<Seen>,
        joined: oneshot::Sender<()>,
    ) -> impl Future<Output = anyhow::Result<()>> + Send + 'static {
        watch(self.address, self.columns, seen, joined)
    }

    async fn play(&mut self, ticks: &[Vec<Edit>]) -> anyhow::Result<()> {
        let numbers = ticks.iter().flatten().flat_map(|&(at, id)| [at.x, at.y, at.z, id as i64]);
        let bytes: Vec<_> = numbers.flat_map(|number| (number as i32).to_le_bytes()).collect();
        std::fs::write(&self.script, bytes)?;
        let input = self.process.0.stdin.as_mut().expect("it is piped");
        Ok(writeln!(input, "{} {}", self.script.display(), ticks[0].len())?)
    }
}

#[derive(Default)]
struct Viewer {
    /// Once the server has turned compression on.
    inflater: Option<Decompress>,
    playing: bool,
    placed: bool,
    columns: usize,
    edits: u64,
    out: Vec<u8>,
}

async fn watch(
    address: SocketAddr,
    columns: usize,
    seen: Arc<Seen>,
    joined: oneshot::Sender<()>,
) -> anyhow::Result<()> {
    let mut stream = TcpStream::connect(address).await?;
    stream.set_nodelay(true)?;
    let (mut viewer, mut joined) = (Viewer::default(), Some(joined));
    let mut handshake = Vec::new();
    varint::write(&mut handshake, PROTOCOL);
    // An empty host, port 0, and on to login.
    handshake.extend([0, 0, 0, 2]);
    viewer.send(0, &handshake);
    // A name, and no UUID.
    viewer.send(0, b"\x03bot\x00");
    let mut buffer = Vec::new();
    loop {
        stream.write_all(&std::mem::take(&mut viewer.out)).await?;
        buffer.reserve(64 << 10);
        match stream.read_buf(&mut buffer).await? {
            0 => bail!("Valence closed the connection"),
            bytes => seen.bytes.fetch_add(bytes as u64, Relaxed),
        };
        let (mut rest, mut taken) = (&buffer[..], 0);
        while let Some(packet) = varint::read_bytes(&mut rest) {
            viewer.handle(packet).context("Valence disconnected a viewer, or sent nonsense")?;
            taken = buffer.len() - rest.len();
        }
        buffer.drain(..taken);
        seen.edits.fetch_add(std::mem::take(&mut viewer.edits), Relaxed);
        if viewer.placed && viewer.columns == columns {
            joined.take().map(|joined| joined.send(()));
        }
    }
}

impl Viewer {
    fn handle(&mut self, packet: &[u8]) -> Option<()> {
        let (mut head, mut packet) = ([0; HEAD_BYTES], packet);
        if let Some(inflater) = &mut self.inflater
            && varint::read::<u32>(&mut packet)? != 0
        {
            inflater.reset(true);
            inflater.decompress(packet, &mut head, FlushDecompress::None).ok()?;
            packet = &head;
        }
        let (&id, body) = packet.split_first()?;
        match (self.playing, id) {
            (false, SET_COMPRESSION) => self.inflater = Some(Decompress::new(true)),
            (false, LOGIN_SUCCESS) => self.playing = true,
            (false, _) | (true, DISCONNECT) => return None,
            (true, KEEP_ALIVE) => self.send(ANSWER_KEEP_ALIVE, body),
            (true, TELEPORT) => {
                // Its number follows a position, two angles and flags.
                self.send(CONFIRM_TELEPORT, body.get(33..)?);
                self.placed = true;
            }
            (true, COLUMN) => self.columns += 1,
            (true, BLOCK_UPDATE) => self.edits += 1,
            // The count follows the section's position.
            (true, SECTION_UPDATE) => self.edits += varint::read::<u64>(&mut body.get(8..)?)?,
            (true, _) => {}
        }
        Some(())
    }

    fn send(&mut self, id: u8, body: &[u8]) {
        let uncompressed: &[u8] = if self.inflater.is_some() { &[0] } else { &[] };
        varint::write_bytes(&mut self.out, &[uncompressed, &[id], body].concat());
    }
}
