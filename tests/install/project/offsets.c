/* A user's program: sizes to offsets, through the installed CPU library. */
#include <scanbench/cpu_scan.h>
#include <string.h>

int main(void) {
    const uint32_t sizes[] = {10, 100, 23, 45}, expected[] = {0, 10, 110, 133};
    uint32_t offsets[4];
    const sb_call call = {.struct_size = sizeof call,
                          .type = SB_U32,
                          .op = SB_SUM,
                          .mode = SB_EXCLUSIVE,
                          .count = 4,
                          .in = sizes,
                          .out = offsets};
    sb_cpu_pool *pool;
    if (sb_cpu_create(0, &pool) != 0) return 1;
    const int error = sb_cpu_scan(pool, &call);
    sb_cpu_destroy(pool);
    return error != 0 || memcmp(offsets, expected, sizeof expected) != 0;
}
