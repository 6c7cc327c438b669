//! Every limit of the protocol. Past one, the answer is a typed refusal.

/// The largest hello, and so all that a peer without a token can make the server hold.
pub const HELLO_BYTES: usize = 1 << 10;

/// The largest frame that carries an edit: [`EDIT_OPS`] operations at their longest.
pub const EDIT_FRAME_BYTES: usize = 6 << 20;

/// The largest of a client's other frames. Decoding repeated fields can take 32 times their bytes.
pub const CLIENT_FRAME_BYTES: usize = 32 << 10;

/// The least that a client may state as its largest frame.
pub const MIN_SERVER_FRAME_BYTES: usize = 1 << 10;

/// The largest frame that a server sends, and the default.
pub const SERVER_FRAME_BYTES: usize = 128 << 10;

/// The largest terrain batch once its parts are joined: a chunk of noise on many wide channels.
pub const BATCH_BYTES: usize = 16 << 20;

/// Operations in an edit.
pub const EDIT_OPS: usize = 1 << 16;

/// Bytes in an edit's retry id.
pub const EDIT_ID_BYTES: usize = 64;

/// Unanswered requests of one client.
pub const REQUESTS_IN_FLIGHT: usize = 256;

/// Bytes of packed operations in one client's unanswered edits: two of the largest.
pub const EDIT_BYTES_IN_FLIGHT: usize = 2 * EDIT_FRAME_BYTES;

/// Voxels in a copy, and in all the pastes of one edit. They unpack to four bytes each.
pub const CLIP_VOXELS: usize = 1 << 22;

/// Palette entries in a copy, and in all the pastes of one edit.
pub const CLIP_VALUES: usize = 1 << 20;

/// The largest answer to a query once its parts are joined. Deltas wait behind it.
pub const ANSWER_BYTES: usize = 1 << 20;

/// Areas in a view.
pub const VIEW_AREAS: usize = 16;

/// Regions that a view's areas span, added up. That is half a million chunks.
pub const VIEW_REGIONS: usize = 8192;

/// Definitions in one materials message.
pub const MATERIALS_PER_MESSAGE: usize = 4096;

/// Bytes in a material's name.
pub const MATERIAL_NAME_BYTES: usize = 512;

/// What a chunk counts against a client's memory on top of its snapshot's bytes.
pub const CHUNK_OVERHEAD_BYTES: usize = 32;

/// More than any message's fields take around its packed payload.
pub const ENVELOPE_BYTES: usize = 96;
