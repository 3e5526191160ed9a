#include "worker/buffer.h"

#include <string.h>

/* Not the poison, and not the same on all buffers: a copy that overruns both must still show. */
enum { FIRST_BAND_BYTE = 0xC1 };

bool buffer_allocate(buffer *self, const device *where, size_t capacity, bool banded) {
    static unsigned allocations;
    *self = (buffer){.device = where,
                     .capacity = capacity,
                     .band = banded ? BAND_BYTES : 0,
                     .band_byte = FIRST_BAND_BYTE + (int)(allocations++ % 32)};
    if (capacity == 0) return true;
    self->base = where->allocate(capacity + 2 * self->band);
    return self->base != NULL;
}

void buffer_place(buffer *self, size_t offset, size_t bytes) {
    self->data = bytes ? self->base + self->band + offset : NULL;
    self->bytes = bytes;
    if (!self->data || !self->band) return;
    self->device->fill(self->data - self->band, self->band_byte, self->band);
    self->device->fill(self->data + bytes, self->band_byte, self->band);
}

void buffer_fill(const buffer *self, int byte) {
    if (self->data) self->device->fill(self->data, byte, self->bytes);
}

static bool band_whole(const buffer *self, int64_t start, int64_t *damaged) {
    char band[BAND_BYTES];
    self->device->download(band, self->data + start, sizeof band);
    char whole[BAND_BYTES];
    memset(whole, self->band_byte, sizeof whole);
    const size_t byte = first_difference(band, whole, BAND_BYTES);
    *damaged = start + (int64_t)byte;
    return byte == BAND_BYTES;
}

bool buffer_bands_whole(const buffer *self, int64_t *damaged) {
    if (!self->data || !self->band) return true;
    return band_whole(self, (int64_t)self->bytes, damaged) &&
           band_whole(self, -BAND_BYTES, damaged);
}

size_t first_difference(const char *a, const char *b, size_t bytes) {
    if (memcmp(a, b, bytes) == 0) return bytes;
    size_t byte = 0;
    while (a[byte] == b[byte]) byte++;
    return byte;
}

void buffer_free(buffer *self) {
    if (self->base) self->device->release(self->base, self->capacity + 2 * self->band);
    *self = (buffer){0};
}
