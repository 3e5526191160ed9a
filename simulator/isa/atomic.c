/* The operations of atom, red and redux. */
#include "isa/isa.h"

static uint64_t sum(ptx_type type, uint64_t a, uint64_t b) {
    if (type == TYPE_F32) return f32_bits(as_f32(a) + as_f32(b));
    if (type == TYPE_F64) return f64_bits(as_f64(a) + as_f64(b));
    return a + b;
}

uint64_t atomic_result(atomic_mode mode, ptx_type type, uint64_t old, uint64_t b, uint64_t c) {
    const type_info info = type_infos[type];
    old &= info.mask, b &= info.mask;
    switch (mode) {
    case ATOMIC_ADD: return sum(type, old, b);
    case ATOMIC_MIN: return ordinal(info, b) < ordinal(info, old) ? b : old;
    case ATOMIC_MAX: return ordinal(info, b) > ordinal(info, old) ? b : old;
    case ATOMIC_AND: return old & b;
    case ATOMIC_OR: return old | b;
    case ATOMIC_XOR: return old ^ b;
    case ATOMIC_INC: return old >= b ? 0 : old + 1;
    case ATOMIC_DEC: return old == 0 || old > b ? b : old - 1;
    case ATOMIC_EXCH: return b;
    case ATOMIC_CAS: return old == b ? c : old;
    }
    return old;
}
