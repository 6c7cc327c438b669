//! The handle that applications use.

use std::sync::Arc;
use std::time::Duration;

use ring::rand::{self, SystemRandom};
use tokio::sync::oneshot;
use tokio::task::AbortHandle;
use voxhold_client_core::{Config, Reply, RequestId};
use voxhold_voxel::{Answer, Query};

use crate::cache::DiskCache;
use crate::driver::Driver;
use crate::shared::Shared;
use crate::{
    Area, Bulk, CacheOptions, Capabilities, Chunk, ChunkPos, Coverage, Edited, Error, Events,
    Invite, LodPos, Material, MaterialId, MemoryReplica, Op, Pos, ReadError, Refusal, Session,
    Subscription, VoxelBox, WorldInfo,
};

/// A connection to one world, and a replica of the part of it in view.
///
/// Clones share both. The connection closes when the last clone is dropped. Reads and
/// subscriptions never wait, and may be used from any thread.
#[derive(Clone)]
pub struct Client {
    pub(crate) shared: Arc<Shared>,
    task: Arc<Task>,
    querying: Arc<tokio::sync::Mutex<()>>,
}

/// How a [`Client`] behaves.
#[derive(Clone, Debug)]
pub struct Options {
    /// What the client can take.
    pub capabilities: Capabilities,
    /// How long a server may take to answer. 5 seconds by default.
    pub connect_timeout: Duration,
    /// Whether to connect again after losing the server. On by default.
    pub reconnect: bool,
    /// How long requests wait for a lost server. A minute by default, and at most half an hour.
    pub request_patience: Duration,
    /// Where to keep chunks between sessions. Nowhere by default.
    pub cache: Option<CacheOptions>,
}

/// UDP payload bytes over all of a client's connections, handshakes included.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traffic {
    /// From the server.
    pub received_bytes: u64,
    /// To the server.
    pub sent_bytes: u64,
}

/// Stops the client when its last handle goes.
struct Task {
    shared: Arc<Shared>,
    handle: AbortHandle,
    cache: Option<Arc<DiskCache>>,
}

impl Client {
    /// Joins the world that `invite` names, with the default options.
    pub async fn connect(invite: &str) -> Result<Self, Error> {
        Self::connect_with(invite.parse()?, Options::default()).await
    }

    /// Joins the world that `invite` names. If this first attempt fails, it isn't repeated.
    pub async fn connect_with(invite: Invite, options: Options) -> Result<Self, Error> {
        let random = rand::generate::<[u8; 16]>(&SystemRandom::new());
        let [jitter, _, _, _, nonce @ ..] = random.expect("the system has randomness").expose();
        let mut config = Config::new(&invite.world, &invite.token, nonce);
        config.capabilities = options.capabilities;
        let cache = options.cache.clone().map(DiskCache::open).transpose()?;
        let replica = cache.clone().map(|cache| MemoryReplica::with_cache(cache));
        let shared = Arc::new(Shared::new(Session::new(config, replica.unwrap_or_default())));
        let jitter = f32::from(jitter) / 255.0;
        let driver = Driver { shared: shared.clone(), invite, options, jitter };
        let task = Task {
            shared: shared.clone(),
            handle: tokio::spawn(driver.run()).abort_handle(),
            cache,
        };
        shared.wait(|state| state.session.world().map(drop)).await?;
        Ok(Self { shared, task: Arc::new(task), querying: Arc::default() })
    }

    /// The world's channels, spawn point and identity.
    pub fn world(&self) -> WorldInfo {
        self.read(|session| session.world().cloned()).expect("a client starts out connected")
    }

    /// Adds an area to the view. Its chunks arrive nearest first, and are then kept current.
    pub fn subscribe(&self, area: impl Into<Area>) -> Result<Subscription, Error> {
        Ok(self.shared.update(|state| state.session.subscribe(area.into()))?)
    }

    /// Moves an area. Call it every frame: it sends nothing unless other chunks are covered.
    pub fn resubscribe(&self, which: Subscription, area: impl Into<Area>) -> Result<(), Error> {
        Ok(self.shared.update(|state| state.session.resubscribe(which, area.into()))?)
    }

    /// Takes an area out of the view.
    pub fn unsubscribe(&self, which: Subscription) {
        self.shared.update(|state| state.session.unsubscribe(which));
    }

    /// Says which way the player looks, so that what lies ahead arrives first. Call it every frame.
    pub fn face(&self, direction: [f32; 3]) {
        self.shared.update(|state| state.session.face(direction));
    }

    /// Asks for a fresh snapshot of a chunk in the view, such as one that failed.
    pub fn resync(&self, pos: ChunkPos) {
        self.shared.update(|state| state.session.resync(pos));
    }

    /// Waits until every chunk of the view has arrived, failed or been trimmed. Cancel-safe.
    pub async fn ready(&self) -> Result<Coverage, Error> {
        self.shared.wait(|state| state.session.ready()).await
    }

    /// The material at `at`, predictions included.
    pub fn block(&self, at: Pos) -> Result<MaterialId, ReadError> {
        let value = self.read(|session| session.get(0, at))?;
        value.try_into().map_err(|_| ReadError::Damaged(at.chunk()))
    }

    /// A cheap copy of a chunk, predictions included.
    pub fn chunk(&self, pos: ChunkPos) -> Result<Chunk, ReadError> {
        self.read(|session| session.chunk(pos))
    }

    /// The chunks to draw, of every level, with no overlap and no hole. See [`Session::drawn`].
    pub fn drawn(&self) -> Vec<LodPos> {
        self.read(Session::drawn)
    }

    /// [`Client::chunk`] at any level of detail.
    pub fn lod(&self, pos: LodPos) -> Result<Chunk, ReadError> {
        self.read(|session| session.lod(pos))
    }

    /// A material's definition. Every id in the replica has one.
    pub fn material(&self, id: MaterialId) -> Option<Material> {
        self.read(|session| session.replica().material(id).cloned())
    }

    /// Many reads at one moment. Nothing arrives while `read` runs, so keep it short, and don't
    /// call the client from inside it.
    pub fn read<T>(&self, read: impl FnOnce(&Session<MemoryReplica>) -> T) -> T {
        read(&self.shared.state.lock().session)
    }

    /// The id of the material with this name. The server is asked at most once for each name.
    pub async fn material_id(&self, name: &str) -> Result<MaterialId, Error> {
        let known = self.read(|session| session.replica().material_id(name));
        if let Some(id) = known.or_else(|| self.shared.state.lock().names.get(name).copied()) {
            return Ok(id);
        }
        let Reply::Found(id) = self.request(|session| session.lookup(name)).reply().await? else {
            return Err(Refusal::malformed("reply").into());
        };
        self.shared.state.lock().names.insert(name.into(), id);
        Ok(id)
    }

    /// Sets one block. See [`Client::edit`].
    pub fn set(
        &self,
        at: Pos,
        block: MaterialId,
    ) -> impl Future<Output = Result<Edited, Error>> + use<> {
        self.edit(&[Op::set(at, block)])
    }

    /// Fills a box with one block. See [`Client::edit`].
    pub fn fill(
        &self,
        area: VoxelBox,
        block: MaterialId,
    ) -> impl Future<Output = Result<Edited, Error>> + use<> {
        self.edit(&[Op::fill(area, block)])
    }

    /// Applies operations in order, all or none, and resolves once they are on the server's disk.
    ///
    /// The edit is sent and predicted by this call, so dropping the future doesn't cancel it. A
    /// refusal undoes the prediction. Edits apply in the order of their calls, and once, however
    /// often the connection breaks.
    pub fn edit(&self, ops: &[Op]) -> impl Future<Output = Result<Edited, Error>> + use<> {
        self.request(|session| session.edit(ops)).edited()
    }

    /// Like [`Client::edit`], for replacing, spheres, copies and pastes. It isn't predicted.
    pub fn edit_bulk(&self, ops: &[Bulk]) -> impl Future<Output = Result<Edited, Error>> + use<> {
        self.request(|session| session.edit_bulk(ops)).edited()
    }

    /// Asks the server about one channel, in or out of view. Gives the answer, and the version of
    /// the world that it holds for. A client's queries take turns. Cancel-safe.
    ///
    /// To ask the replica, with no round trip, use [`Session::voxels`] inside [`Client::read`].
    pub async fn query(&self, channel: u8, query: Query) -> Result<(Answer, u64), Error> {
        let turn = self.querying.clone().lock_owned().await;
        let pending = self.request(|session| session.query(channel, &query));
        // The turn lasts until the server has answered, even if the caller stops waiting.
        let reply = tokio::spawn(async { (pending.reply().await, turn).0 });
        match reply.await.map_err(|_| Error::Closed)?? {
            Reply::Queried(queried) => Ok((queried.answer()?, queried.version)),
            _ => Err(Refusal::malformed("reply").into()),
        }
    }

    /// The events from now on. Each call starts a queue of its own.
    pub fn events(&self) -> Events {
        let mut state = self.shared.state.lock();
        let events = state.readers.add();
        if state.stopped.is_some() {
            state.readers = Default::default();
        }
        events
    }

    /// The bytes sent and received so far.
    pub fn traffic(&self) -> Traffic {
        self.shared.state.lock().traffic()
    }

    /// Waits until the client has stopped for good, and says why. Cancel-safe.
    pub async fn stopped(&self) -> Error {
        let Err(error) = self.shared.wait(|_| None::<std::convert::Infallible>).await;
        error
    }

    /// Stops every clone, tells the server and writes the cache. Unanswered requests fail.
    pub async fn close(&self) {
        self.task.stop();
        if let Some(cache) = self.task.cache.clone() {
            _ = tokio::task::spawn_blocking(move || cache.flush()).await;
        }
        // Lets the goodbye leave before a program that is about to exit drops its runtime.
        tokio::time::sleep(Duration::from_millis(1)).await;
    }

    fn request(
        &self,
        make: impl FnOnce(&mut Session<MemoryReplica>) -> Result<RequestId, Refusal>,
    ) -> Pending {
        Pending(self.shared.update(|state| {
            state.running()?;
            let (sender, receiver) = oneshot::channel();
            state.waiters.insert(make(&mut state.session)?, sender);
            Ok(receiver)
        }))
    }
}

/// A request that was sent, or why it wasn't.
struct Pending(Result<oneshot::Receiver<Result<Reply, Refusal>>, Error>);

impl Pending {
    async fn edited(self) -> Result<Edited, Error> {
        match self.reply().await? {
            Reply::Edited(edited) => Ok(edited),
            _ => Err(Refusal::malformed("reply").into()),
        }
    }

    async fn reply(self) -> Result<Reply, Error> {
        Ok(self.0?.await.map_err(|_| Error::Closed)??)
    }
}

impl std::fmt::Debug for Client {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client").finish_non_exhaustive()
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            capabilities: Capabilities::default(),
            connect_timeout: Duration::from_secs(5),
            reconnect: true,
            request_patience: Duration::from_secs(60),
            cache: None,
        }
    }
}

impl Task {
    fn stop(&self) {
        self.handle.abort();
        self.shared.stop(Error::Closed);
        if self.cache.is_some() {
            self.shared.state.lock().session.replica().save();
        }
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        self.stop();
    }
}
