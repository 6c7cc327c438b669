/* Prints one voxel of a `packed` chunk, read where it lies:
 *
 *   curl -H "Authorization: Bearer $TOKEN" "$HTTP/v1/worlds/main/chunks/0/-1/0?encoding=packed" | packed X Y Z
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* The material id at x, y and z, each from 0 to 31. */
static uint32_t packed_get(const uint8_t *chunk, unsigned x, unsigned y, unsigned z) {
    unsigned bits = chunk[1], width = chunk[2], entries = chunk[3] | chunk[4] << 8;
    uint32_t bit = (x + 32 * y + 1024 * z) * bits, id = 0;
    const uint8_t *at = chunk + 5 + entries * width + bit / 8;
    unsigned index = (at[0] | (bit % 8 + bits > 8 ? at[1] << 8 : 0)) >> bit % 8 & ((1u << bits) - 1);
    for (unsigned byte = width; byte--;) id = id << 8 | chunk[5 + index * width + byte];
    return id;
}

int main(int argc, char **argv) {
    /* Room for any chunk of the block channel. */
    static uint8_t chunk[5 + 4 * 32768 + 2 * 32768];
    if (argc != 4 || fread(chunk, 1, sizeof chunk, stdin) < 5 || (chunk[0] & 0x7f) != 1) {
        fputs("usage: packed X Y Z < CHUNK\n", stderr);
        return 2;
    }
    printf("%u\n", (unsigned)packed_get(chunk, atoi(argv[1]) & 31, atoi(argv[2]) & 31, atoi(argv[3]) & 31));
    return 0;
}
