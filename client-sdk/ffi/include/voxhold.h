/* Voxhold's C interface. docs/c-abi.md is its manual.
 * Generated from client-sdk/ffi by `VOXHOLD_BLESS=1 cargo test -p voxhold-ffi`.
 *
 * A pointer must be valid for what its function does with it. One that is written to may be NULL if
 * the result isn't wanted, and a NULL handle gives VOXHOLD_STATUS_INVALID. Strings are UTF-8. */

#ifndef VOXHOLD_H
#define VOXHOLD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Stands for the material of a voxel whose chunk isn't held.
#define VOXHOLD_UNKNOWN 4294967295

// How many areas a client's view may have.
#define VOXHOLD_VIEW_SLOTS 16

// How a call or a request went. Those from 1 to 13 are the protocol's error codes.
typedef enum {
  // It worked.
  VOXHOLD_STATUS_OK = 0,
  // The bytes break the protocol.
  VOXHOLD_STATUS_MALFORMED = 1,
  // The server doesn't know this version or message.
  VOXHOLD_STATUS_UNSUPPORTED = 2,
  // The token is wrong.
  VOXHOLD_STATUS_UNAUTHORIZED = 3,
  // The token doesn't allow this.
  VOXHOLD_STATUS_FORBIDDEN = 4,
  // There is no such world or material, or the ray met nothing.
  VOXHOLD_STATUS_NOT_FOUND = 5,
  // An argument can't be.
  VOXHOLD_STATUS_INVALID = 6,
  // It is past a limit of size.
  VOXHOLD_STATUS_TOO_LARGE = 7,
  // A voxel didn't hold the expected value.
  VOXHOLD_STATUS_CONFLICT = 8,
  // Too much is under way. Try again later.
  VOXHOLD_STATUS_BUSY = 9,
  // The server can't do this now.
  VOXHOLD_STATUS_UNAVAILABLE = 10,
  // A chunk is damaged.
  VOXHOLD_STATUS_CORRUPT = 11,
  // The edit may or may not have been applied.
  VOXHOLD_STATUS_OUTCOME_UNKNOWN = 12,
  // The server failed, or gave a code that this release doesn't know.
  VOXHOLD_STATUS_INTERNAL = 13,
  // The answer depends on a chunk that isn't held.
  VOXHOLD_STATUS_NOT_LOADED = 100,
  // No server answered.
  VOXHOLD_STATUS_UNREACHABLE = 101,
  // The server doesn't have the key that the invite pins.
  VOXHOLD_STATUS_WRONG_PIN = 102,
} VoxholdStatus;

// How a material meets light and bodies.
typedef enum {
  // Nothing there.
  VOXHOLD_CLASS_AIR,
  // Water or lava.
  VOXHOLD_CLASS_LIQUID,
  // Glass, leaves or plants.
  VOXHOLD_CLASS_SEE_THROUGH,
  // A full, opaque cube.
  VOXHOLD_CLASS_SOLID,
} VoxholdClass;

// What happened. Ignore the kinds that you don't know.
typedef enum {
  // The server accepted the session. `value` is 0 if all that was held is gone, ids too.
  VOXHOLD_EVENT_KIND_CONNECTED,
  // The connection ended. Chunks stay readable, and edits wait for the next one.
  VOXHOLD_EVENT_KIND_DISCONNECTED,
  // `chunk` arrived, perhaps in place of an older copy.
  VOXHOLD_EVENT_KIND_LOADED,
  // `chunk` left the view.
  VOXHOLD_EVENT_KIND_UNLOADED,
  // `chunk` can't be had, for the reason in `status`.
  VOXHOLD_EVENT_KIND_FAILED,
  // Voxels of `chunk` changed, by the server's word or by a prediction.
  VOXHOLD_EVENT_KIND_CHANGED,
  // All of the view is here. `value` is 1 if it was cut to fit the memory.
  VOXHOLD_EVENT_KIND_READY,
  // `request` has its `status`. `value` is an edit's version, or a lookup's id.
  VOXHOLD_EVENT_KIND_ANSWERED,
  // Events were dropped. Read again whatever you keep a copy of.
  VOXHOLD_EVENT_KIND_LAGGED,
  // The client has stopped for good, for the reason in `status`.
  VOXHOLD_EVENT_KIND_STOPPED,
} VoxholdEventKind;

// A connection to one world, with a replica of what is in view. It reconnects by itself. Any
// number of threads may use a `const` one together; otherwise it is for one at a time.
typedef struct VoxholdClient VoxholdClient;

// A session that keeps its chunks in an arena and does no I/O. One thread may use it at a time.
typedef struct VoxholdDevice VoxholdDevice;

// A voxel, or a chunk, whose coordinates are a voxel's divided by 32 and rounded down. Y is up.
typedef struct {
  int64_t x;
  int64_t y;
  int64_t z;
} VoxholdPos;

// The voxels from `min` up to but excluding `max`.
typedef struct {
  VoxholdPos min;
  VoxholdPos max;
} VoxholdBox;

// A half-line of limited length.
typedef struct {
  // Where it starts. The voxel at x spans from x to x + 1.
  double origin[3];
  // Of any length but zero.
  double direction[3];
  // In voxels.
  double reach;
} VoxholdRay;

// The first voxel on a ray that isn't air.
typedef struct {
  // The voxel.
  VoxholdPos at;
  // The outward normal of the face that was met, or zero if the ray started inside.
  VoxholdPos normal;
  // In voxels.
  double distance;
  // Its material.
  uint32_t block;
} VoxholdHit;

// How a material looks.
typedef struct {
  // Red, green and blue, in sRGB.
  uint8_t color[3];
  // Its class.
  VoxholdClass kind;
} VoxholdLook;

// A rectangle of faces.
typedef struct {
  // Counter-clockwise from outside, counted from the lowest corner of the meshed cube.
  uint8_t corners[4][3];
  // The ambient occlusion at each corner, from 0 to 3.
  uint8_t occlusion[4];
  // Which way it looks: -x, +x, -y, +y, -z or +z, from 0 to 5.
  uint8_t face;
  // Its material.
  uint32_t block;
} VoxholdQuad;

// NOR flash with sectors of 4,096 bytes. The callbacks give 0 on success, as ESP-IDF's
// `esp_partition_read`, `_write` and `_erase_range` do. Offsets and lengths are multiples of 4.
typedef struct {
  // Passed to each callback.
  void *context;
  // At least 16,384.
  uint32_t bytes;
  // Reads bytes.
  int32_t (*read)(void *context, size_t offset, void *to, size_t length);
  // Writes to bytes that were erased.
  int32_t (*write)(void *context, size_t offset, const void *from, size_t length);
  // Sets whole sectors to 0xff.
  int32_t (*erase)(void *context, size_t offset, size_t length);
} VoxholdFlash;

// What a device is made of.
typedef struct {
  // `voxhold://HOST:PORT/WORLD?pin=PIN#TOKEN`.
  const char *invite;
  // Random, and new at each boot. With a repeated one, new edits would be taken for retries.
  uint8_t nonce[12];
  // The device's own until it is freed.
  uint8_t *arena;
  // About 16 KB is overhead, and a natural chunk takes 1.2 KB.
  size_t arena_bytes;
  // 2, 3, 4 or 8 to cap the bits of a chunk's palette indices, or 0 for 8.
  uint8_t max_bits;
  // Where chunks go when they leave the view, or NULL.
  const VoxholdFlash *flash;
} VoxholdDeviceOptions;

// Where to open TLS 1.3 over TCP, and whom to trust there.
typedef struct {
  // A name or an IP address.
  char host[256];
  // The game port.
  uint16_t port;
  // The SHA-256 of the server's public key, as a DER SubjectPublicKeyInfo. Check it before you
  // send a byte: the first ones hold the token.
  uint8_t pin[32];
} VoxholdAddress;

// Something happened, and reads already show it. Fields that its kind doesn't name are 0.
typedef struct {
  VoxholdEventKind kind;
  VoxholdStatus status;
  VoxholdPos chunk;
  uint64_t request;
  uint64_t value;
} VoxholdEvent;

// One operation of an edit.
typedef struct {
  // Which voxels.
  VoxholdBox area;
  // Their new material. Air is 0.
  uint32_t block;
} VoxholdFill;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Copies a box of material ids, x fastest, then y, then z. `count` must be its volume. What isn't
// held is `VOXHOLD_UNKNOWN`. Each call decodes, so read a box once and not its voxels one by one.
VoxholdStatus voxhold_device_read(const VoxholdDevice *device,
                                  VoxholdBox area,
                                  uint32_t *blocks,
                                  size_t count);

// Whether a box has anything but air and liquid, or reaches what isn't held.
VoxholdStatus voxhold_device_collides(const VoxholdDevice *device, VoxholdBox area, bool *collides);

// Casts a ray. One that meets nothing gives `VOXHOLD_STATUS_NOT_FOUND`.
VoxholdStatus voxhold_device_cast(const VoxholdDevice *device, VoxholdRay ray, VoxholdHit *hit);

// The look of a material that a held chunk has.
VoxholdStatus voxhold_device_look(const VoxholdDevice *device, uint32_t block, VoxholdLook *look);

// Whether a chunk is held with fewer materials than the server's has.
bool voxhold_device_is_reduced(const VoxholdDevice *device, VoxholdPos chunk);

// Meshes the cube of 8×8×8 voxels from `min`. It takes 6.4 KB of heap for the length of the call,
// and `each` must not use the device.
VoxholdStatus voxhold_device_mesh(const VoxholdDevice *device,
                                  VoxholdPos min,
                                  void (*each)(void *context, const VoxholdQuad *quad),
                                  void *context);

// Makes a device that isn't connected yet.
VoxholdStatus voxhold_device_new(const VoxholdDeviceOptions *options,
                                 VoxholdAddress *address,
                                 VoxholdDevice **device);

// Frees a device. Its arena is the caller's again.
void voxhold_device_free(VoxholdDevice *device);

// Starts on a new connection. Chunks are kept, and unanswered edits are sent again.
void voxhold_device_connected(VoxholdDevice *device);

// Takes bytes from the server. Give at most 1,024, then poll every event. After a failure, close
// the connection and open another.
VoxholdStatus voxhold_device_receive(VoxholdDevice *device, const uint8_t *bytes, size_t length);

// Copies out why `voxhold_device_receive` last failed, as `snprintf` would.
size_t voxhold_device_error(const VoxholdDevice *device, char *text, size_t capacity);

// Takes up to `capacity` bytes to send, and gives their number. Call it until that is 0.
size_t voxhold_device_transmit(VoxholdDevice *device, uint8_t *bytes, size_t capacity);

// Takes the oldest event, and says whether there was one.
bool voxhold_device_poll(VoxholdDevice *device, VoxholdEvent *event);

// A good place to start, once the server has accepted a connection.
VoxholdStatus voxhold_device_spawn(const VoxholdDevice *device, VoxholdPos *at);

// Sets the view to the chunks that a box touches. The nearest to its middle that fit will come.
VoxholdStatus voxhold_device_view(VoxholdDevice *device, VoxholdBox area);

// Sends an atomic edit, which reads show at once. An event answers `request`.
VoxholdStatus voxhold_device_edit(VoxholdDevice *device,
                                  const VoxholdFill *fills,
                                  size_t count,
                                  uint64_t *request);

// Asks for the id of a material. An event answers `request`.
VoxholdStatus voxhold_device_lookup(VoxholdDevice *device, const char *name, uint64_t *request);

// Writes the held chunks that flash lacks to it, so that they survive a reboot.
void voxhold_device_save(VoxholdDevice *device);

// Joins the world that an invite names. It blocks for up to 5 seconds.
VoxholdStatus voxhold_client_connect(const char *invite, VoxholdClient **client);

// Says goodbye and frees the client. Unanswered edits may or may not apply.
void voxhold_client_close(VoxholdClient *client);

// Takes the oldest event, and says whether there was one. It never waits. If the event has a
// `status`, `voxhold_last_error` may say more.
bool voxhold_client_poll(VoxholdClient *client, VoxholdEvent *event);

// A good place to start.
VoxholdStatus voxhold_client_spawn(const VoxholdClient *client, VoxholdPos *at);

// Makes one area of the view the chunks that a box touches.
VoxholdStatus voxhold_client_view_box(VoxholdClient *client, size_t slot, VoxholdBox area);

// Makes one area of the view a ball. Call it every frame: it sends nothing unless other chunks
// are covered.
VoxholdStatus voxhold_client_view_around(VoxholdClient *client,
                                         size_t slot,
                                         VoxholdPos centre,
                                         uint32_t radius);

// Takes one area out of the view.
VoxholdStatus voxhold_client_view_none(VoxholdClient *client, size_t slot);

// Sends an atomic edit, which reads show at once. An event answers `request` when the edit is on
// the server's disk, or was refused and undone.
VoxholdStatus voxhold_client_edit(VoxholdClient *client,
                                  const VoxholdFill *fills,
                                  size_t count,
                                  uint64_t *request);

// Asks for the id of a material. An event answers `request`.
VoxholdStatus voxhold_client_lookup(VoxholdClient *client, const char *name, uint64_t *request);

// Copies out why this thread's last `voxhold_client_` call or answer failed, as `snprintf` would.
size_t voxhold_last_error(char *text, size_t capacity);

// Copies a box of material ids, x fastest, then y, then z. `count` must be its volume.
VoxholdStatus voxhold_client_read(const VoxholdClient *client,
                                  VoxholdBox area,
                                  uint32_t *blocks,
                                  size_t count);

// Casts a ray. One that meets nothing gives `VOXHOLD_STATUS_NOT_FOUND`.
VoxholdStatus voxhold_client_cast(const VoxholdClient *client, VoxholdRay ray, VoxholdHit *hit);

// The look and the name of a material that the replica has. A name has at most 512 bytes.
VoxholdStatus voxhold_client_material(const VoxholdClient *client,
                                      uint32_t block,
                                      VoxholdLook *look,
                                      char *name,
                                      size_t capacity);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* VOXHOLD_H */
