/* From a call's types and operator to the kernels that serve it. */
#include "internal.h"

/* The lowest bytes of a number, in the host's order. */
static void write_bits(uint64_t bits, size_t bytes, char *item) {
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the kernels take the lowest first");
    memcpy(item, &bits, bytes);
}

static uint64_t sign_bit(size_t bytes) {
    return UINT64_C(1) << (8 * bytes - 1);
}

static uint64_t mantissa_mask(const sb_type_info *type) {
    return (uint64_t)(0.5 / type->roundoff) - 1;
}

void write_one(uint32_t type, char *item) {
    const sb_type_info *info = sb_type_of(type);
    const bool is_float = info->kind == SB_KIND_FLOAT;
    write_bits(is_float ? (sign_bit(info->bytes) / 2 - 1) & ~mantissa_mask(info) : 1, info->bytes,
               item);
}

static uint64_t extreme(const sb_type_info *type, bool largest) {
    const uint64_t sign = sign_bit(type->bytes);
    if (type->kind == SB_KIND_FLOAT)
        return ((sign - 1) & ~mantissa_mask(type)) | (largest ? 0 : sign);
    if (type->kind == SB_KIND_SIGNED) return largest ? sign - 1 : sign;
    return largest ? UINT64_MAX : 0;
}

void write_identity(uint32_t op, uint32_t type, bool keeps_negative_zero, char *item) {
    const sb_type_info *info = sb_type_of(type);
    uint64_t bits = 0;
    if (op & (SB_MIN | SB_MAX | SB_LOGSUMEXP)) bits = extreme(info, op == SB_MIN);
    if (op == SB_SUM && keeps_negative_zero && info->kind == SB_KIND_FLOAT)
        bits = sign_bit(info->bytes);
    write_bits(bits, info->bytes, item + (op == SB_AFFINE ? info->bytes : 0));
    if (op & (SB_PRODUCT | SB_AFFINE)) write_one(type, item);
}

static family family_of(uint32_t op, bool is_float) {
    switch (op) {
    case SB_SUM: return is_float ? FLOAT_SUM : INTEGER_SUM;
    case SB_PRODUCT: return is_float ? FLOAT_PRODUCT : INTEGER_PRODUCT;
    case SB_AFFINE:
    case SB_RECURRENCE: return is_float ? FLOAT_AFFINE : INTEGER_AFFINE;
    case SB_LOGSUMEXP: return LOGSUMEXP;
    default: return LEAST_RANK;
    }
}

static conversion conversion_of(uint32_t op, uint32_t type, size_t scalar_bytes) {
    if (op == SB_AFFINE) return AS_PAIRS;
    if (sb_type_of(type)->bytes == scalar_bytes) return AS_IS;
    switch (type) {
    case SB_I8: return AS_I8;
    case SB_U8: return AS_U8;
    case SB_I16: return AS_I16;
    case SB_U16: return AS_U16;
    case SB_I32: return AS_I32;
    case SB_U32: return AS_U32;
    case SB_F16: return AS_F16;
    case SB_BF16: return AS_BF16;
    default: return AS_F32;
    }
}

static ranking ranking_of(uint32_t op, const sb_type_info *type) {
    static const uint64_t repeated_one[] = {
        [1] = 0x0101010101010101, [2] = 0x0001000100010001, [4] = 0x0000000100000001, [8] = 1};
    const uint64_t sign = sign_bit(type->bytes), ones = repeated_one[type->bytes];
    if (type->kind == SB_KIND_FLOAT)
        return (ranking){op == SB_MAX ? ones * sign : 0, ones * mantissa_mask(type)};
    const uint64_t to_signed = type->kind == SB_KIND_UNSIGNED ? ones * sign : 0;
    return (ranking){op == SB_MAX ? ~to_signed : to_signed, 0};
}

/* Returns the type that items are combined in. */
static const sb_type_info *choose_kernels(request *r) {
    const sb_type_info *type = sb_type_of(sb_out_type(r->call));
    const family kind = family_of(r->call->op, type->kind == SB_KIND_FLOAT);
    const bool sums_halves = kind == FLOAT_SUM && type->bytes == 2 && !r->has_heads;
    if (r->has_heads || !r->table->kernels[kind][__builtin_ctz(type->bytes)])
        type = sb_type_of(type->accumulator);
    const int size = __builtin_ctz(type->bytes);
    r->kernels =
        sums_halves && r->table->half_sums ? r->table->half_sums : r->table->kernels[kind][size];
    r->scalar_bytes = type->bytes;
    r->batch_items =
        r->kernels->tile_items ? r->kernels->tile_items : BATCH * r->table->vector_bytes >> size;
    return type;
}

static size_t block_items(const request *r, size_t block_bytes) {
    const size_t items = block_bytes >> __builtin_ctz(r->scalar_bytes);
    if (r->columns == 1) return items;
    const size_t rows = items / r->columns;
    return r->columns * (rows >= 8 ? rows / 4 * 4 : rows + !rows);
}

/* `init` has the output's type, and becomes an accumulator as any item does. */
static void convert_init(request *r) {
    alignas(LINE_BYTES) char items[2 * LARGEST_BATCH_BYTES] = {0};
    alignas(LINE_BYTES) char converted[2][LARGEST_BATCH_BYTES];
    memcpy(items, r->init, sizeof r->init);
    const source from = {.items = items, .encoding = {r->out.conversion, false, r->out.ranking}};
    r->kernels->read(&from, (values){converted[0], converted[1]}, BATCH * r->table->vector_bytes);
    memcpy(&r->init[0], converted[0], sizeof r->init[0]);
    if (r->has_factors) memcpy(&r->init[1], converted[1], sizeof r->init[1]);
}

/* A recurrence starts with a factor of 0, which never shows. An exclusive sum starts with +0, which
 * does. */
static void read_init(request *r) {
    const sb_call *call = r->call;
    r->init[0] = r->init[1] = 0;
    if (call->init) {
        memcpy(r->init, call->init, r->out_bytes);
    } else if (r->out.conversion != AS_IS) {
        write_identity(call->op, sb_out_type(call), !r->exclusive, (char *)r->init);
    } else {
        const bool from_zero = call->op == SB_RECURRENCE || (call->op == SB_SUM && r->exclusive);
        if (!from_zero) r->init[0] = r->kernels->identity[0];
        return;
    }
    if (r->out.conversion != AS_IS || has_ranks(r)) convert_init(r);
}

/* In place, the lines are in the cache already. And a pair that is aligned only to its scalars
 * never begins on a line's edge. */
static bool can_stream(const request *r) {
    const sb_call *call = r->call;
    const uintptr_t start =
        (uintptr_t)call->out + (r->out.reverse ? call->count * r->out_bytes : 0);
    return call->in != call->out &&
           start % (r->kernels->tile_items ? TILE_ALIGNMENT : r->out_bytes) == 0;
}

void make_request(const sb_cpu_pool *pool, const sb_call *call, request *r) {
    const uint32_t op = call->op;
    r->call = call;
    r->table = pool->kernels;
    r->in_bytes = sb_item_bytes(call);
    r->out_bytes = sb_out_item_bytes(call);
    r->columns = call->features & SB_ROWS ? call->row_stride : 1;
    r->has_factors = op & (SB_AFFINE | SB_RECURRENCE);
    r->has_heads = call->features & (SB_ROWS | SB_SEGMENTS | SB_KEYS);
    r->exclusive = call->mode == SB_EXCLUSIVE;
    const sb_type_info *accumulator = choose_kernels(r);
    r->block_items = block_items(r, pool->tuning.block_bytes);

    const bool reverse = call->features & SB_REVERSE;
    const ranking ranks = has_ranks(r) ? ranking_of(op, accumulator) : (ranking){0};
    r->in = (encoding){conversion_of(op, call->type, r->scalar_bytes), reverse, ranks};
    r->out = (encoding){conversion_of(op, sb_out_type(call), r->scalar_bytes), reverse, ranks};
    r->direct = r->out.conversion == AS_IS && !r->out.reverse && !r->out.ranking.rotation &&
                r->columns == 1;

    r->uncached = call->count * r->out_bytes >= pool->tuning.uncached_bytes;
    r->stream = r->uncached && can_stream(r);
    read_init(r);
}
