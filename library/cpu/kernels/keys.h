/* Where the runs of keys begin in a batch. A part of template.h.
 *
 * The scan's own loop compares the keys. In a pass of their own, memory would stand idle. */

/* Bit i says whether key i differs from key i + 1, so this reads one key more than `count`. */
INLINE uint64_t key_changes(const char *keys, size_t count, size_t key_bytes, ptrdiff_t ahead) {
    UNROLLED_FOR (size_t at = 0; at < count * key_bytes; at += LINE_BYTES)
        prefetch(keys + at, ahead);
    uint64_t same = 0;
    UNROLLED_FOR (size_t at = 0; at < count * key_bytes; at += VECTOR_BYTES)
        same |= (uint64_t)equal_items(load(keys + at), load(keys + at + key_bytes), key_bytes)
                << at / key_bytes;
    return same ^ UINT64_MAX >> (64 - count);
}

INLINE uint64_t mirror_bits(uint64_t x) {
    x = __builtin_bswap64(x);
    x = (x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f);
    x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
    return (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
}

/* For the batch of `count` items that begins at item `first` of a task. */
INLINE uint64_t heads_of_keys(key_source keys, size_t first, size_t count, bool reverse) {
    const ptrdiff_t lowest = (ptrdiff_t)(reverse ? -first - count : first);
    const uint64_t changes = keys.bytes == 4
                                 ? key_changes(keys.before + 4 * lowest, count, 4, keys.ahead)
                                 : key_changes(keys.before + 8 * lowest, count, 8, keys.ahead);
    return reverse ? mirror_bits(changes) >> (64 - count) : changes;
}
