/* Joins a world over QUIC, finds the ground near the spawn point and builds a glass pillar on it.
 * The invite is in VOXHOLD_INVITE. */
#define _POSIX_C_SOURCE 200809L
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "voxhold.h"

static void check(VoxholdStatus status) {
    if (status == VOXHOLD_STATUS_OK) return;
    char why[512];
    voxhold_last_error(why, sizeof why);
    fprintf(stderr, "error %d: %s\n", status, why);
    exit(1);
}

/* A game would poll once a frame, and remesh the chunks that events name. */
static VoxholdEvent wait_for(VoxholdClient *client, VoxholdEventKind kind) {
    for (;; nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL)) {
        for (VoxholdEvent event; voxhold_client_poll(client, &event);) {
            if (event.kind == kind || event.kind == VOXHOLD_EVENT_KIND_STOPPED) {
                check(event.status);
                return event;
            }
        }
    }
}

int main(void) {
    VoxholdClient *client;
    VoxholdPos spawn;
    check(voxhold_client_connect(getenv("VOXHOLD_INVITE"), &client));
    check(voxhold_client_spawn(client, &spawn));
    check(voxhold_client_view_around(client, 0, spawn, 64));
    wait_for(client, VOXHOLD_EVENT_KIND_READY);

    VoxholdHit ground;
    VoxholdRay down = {{spawn.x + 0.5, spawn.y + 8.0, spawn.z + 0.5}, {0, -1, 0}, 40};
    check(voxhold_client_cast(client, down, &ground));

    check(voxhold_client_lookup(client, "glass", NULL));
    uint32_t glass = (uint32_t)wait_for(client, VOXHOLD_EVENT_KIND_ANSWERED).value;
    VoxholdPos at = ground.at;
    VoxholdFill pillar = {{{at.x, at.y + 1, at.z}, {at.x + 1, at.y + 4, at.z + 1}}, glass};
    check(voxhold_client_edit(client, &pillar, 1, NULL));
    wait_for(client, VOXHOLD_EVENT_KIND_ANSWERED);

    uint32_t column[4];
    check(voxhold_client_read(client, (VoxholdBox){at, pillar.area.max}, column, 4));
    for (int up = 0; up < 4; up++) {
        char name[513];
        check(voxhold_client_material(client, column[up], NULL, name, sizeof name));
        printf("%" PRId64 ",%" PRId64 ",%" PRId64 " %s\n", at.x, at.y + up, at.z, name);
    }
    voxhold_client_close(client);
    return 0;
}
