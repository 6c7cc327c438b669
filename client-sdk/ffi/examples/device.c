/* The device core as firmware would use it, with OpenSSL and an array standing in for a board's TLS
 * and flash. It puts a brick on the ground, reboots, and finds its chunks in flash.
 * The invite is in VOXHOLD_INVITE. */
#include <inttypes.h>
#include <openssl/rand.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "voxhold.h"

#define NEED(condition) ((condition) ? (void)0 : (fprintf(stderr, "failed: %s\n", #condition), exit(1)))
#define CHECK(call) NEED((call) == VOXHOLD_STATUS_OK)

static uint8_t arena[60000], partition[128 * 1024];
static VoxholdDevice *device;
static SSL *tls;
static int received;

static int32_t flash_read(void *chip, size_t offset, void *to, size_t length) {
    return !memcpy(to, (uint8_t *)chip + offset, length);
}

static int32_t flash_write(void *chip, size_t offset, const void *from, size_t length) {
    return !memcpy((uint8_t *)chip + offset, from, length);
}

static int32_t flash_erase(void *chip, size_t offset, size_t length) {
    return !memset((uint8_t *)chip + offset, 0xff, length);
}

/* The handshake proves that the server has its certificate's key, and the pin that it is the right one. */
static void dial(const VoxholdAddress *address) {
    SSL_CTX *settings = SSL_CTX_new(TLS_client_method());
    NEED(settings && SSL_CTX_set_min_proto_version(settings, TLS1_3_VERSION));
    char port[6];
    snprintf(port, sizeof port, "%u", address->port);
    BIO *socket = BIO_new(BIO_s_connect());
    NEED(socket && BIO_set_conn_hostname(socket, address->host) && BIO_set_conn_port(socket, port));
    NEED(tls = SSL_new(settings));
    SSL_CTX_free(settings);
    SSL_set_bio(tls, socket, socket);
    NEED(SSL_connect(tls) == 1 && SSL_get0_peer_certificate(tls));

    uint8_t *key = NULL, pin[32];
    int length = i2d_PUBKEY(X509_get0_pubkey(SSL_get0_peer_certificate(tls)), &key);
    NEED(length > 0 && SHA256(key, (size_t)length, pin) && memcmp(pin, address->pin, 32) == 0);
    OPENSSL_free(key);
}

/* Carries bytes both ways until there is an event of this kind. */
static VoxholdEvent wait_for(VoxholdEventKind kind) {
    for (uint8_t bytes[1024];;) {
        for (VoxholdEvent event; voxhold_device_poll(device, &event);) {
            CHECK(event.status);
            if (event.kind == kind) return event;
        }
        for (size_t length; (length = voxhold_device_transmit(device, bytes, sizeof bytes));) {
            NEED(SSL_write(tls, bytes, (int)length) > 0);
        }
        int length = SSL_read(tls, bytes, sizeof bytes);
        NEED(length > 0);
        received += length;
        CHECK(voxhold_device_receive(device, bytes, (size_t)length));
    }
}

static VoxholdPos boot(void) {
    VoxholdFlash flash = {partition, sizeof partition, flash_read, flash_write, flash_erase};
    VoxholdDeviceOptions options = {
        .invite = getenv("VOXHOLD_INVITE"), .arena = arena, .arena_bytes = sizeof arena, .flash = &flash};
    NEED(RAND_bytes(options.nonce, sizeof options.nonce) == 1);
    VoxholdAddress address;
    CHECK(voxhold_device_new(&options, &address, &device));
    dial(&address);
    voxhold_device_connected(device);
    received = 0;
    wait_for(VOXHOLD_EVENT_KIND_CONNECTED);

    VoxholdPos at;
    CHECK(voxhold_device_spawn(device, &at));
    CHECK(voxhold_device_view(device, (VoxholdBox){{at.x - 32, at.y - 32, at.z - 32}, {at.x + 32, at.y + 32, at.z + 32}}));
    wait_for(VOXHOLD_EVENT_KIND_READY);
    return at;
}

static void power_off(void) {
    voxhold_device_free(device);
    SSL_free(tls);
}

static void count_tops(void *tops, const VoxholdQuad *quad) {
    *(int *)tops += quad->face == 3;
}

int main(void) {
    VoxholdPos spawn = boot();
    int cold = received, tops = 0;
    VoxholdHit ground;
    CHECK(voxhold_device_cast(device, (VoxholdRay){{spawn.x + 2.5, spawn.y + 20.0, spawn.z + 0.5}, {0, -1, 0}, 50}, &ground));
    VoxholdPos at = {ground.at.x, ground.at.y + 1, ground.at.z};
    CHECK(voxhold_device_lookup(device, "brick", NULL));
    VoxholdFill brick = {{at, {at.x + 1, at.y + 1, at.z + 1}}, (uint32_t)wait_for(VOXHOLD_EVENT_KIND_ANSWERED).value};
    CHECK(voxhold_device_edit(device, &brick, 1, NULL));
    wait_for(VOXHOLD_EVENT_KIND_ANSWERED);
    voxhold_device_save(device);
    power_off();

    boot();
    uint32_t block;
    bool collides;
    VoxholdLook look;
    CHECK(voxhold_device_read(device, brick.area, &block, 1));
    CHECK(voxhold_device_collides(device, brick.area, &collides));
    CHECK(voxhold_device_look(device, block, &look));
    CHECK(voxhold_device_mesh(device, ground.at, count_tops, &tops));
    NEED(block == brick.block && collides && look.kind == VOXHOLD_CLASS_SOLID && tops > 0 && received < cold / 2);
    printf("%" PRId64 ",%" PRId64 ",%" PRId64 " brick\n", at.x, at.y, at.z);
    fprintf(stderr, "the view took %d bytes, and %d after the reboot\n", cold, received);
    power_off();
    return 0;
}
