/* Instructions at their edges, with the results that the PTX manual gives. */
#include <inttypes.h>

#include "base/session.h"
#include "exec/launch.h"
#include "support.h"

/* The code leaves its result in one of p, h, r and d, of 1, 16, 32 and 64 bits. It may use q, g, s,
 * e and w (128 bits) on the way, and 16 bytes of zeros at [m]. */
typedef struct edge {
    const char *code;
    uint64_t result;
} edge;

#define KERNEL                                                                                     \
    ".version 9.0\n.target sm_90\n.address_size 64\n"                                              \
    ".entry k(.param .u64 out) {\n"                                                                \
    ".reg .pred p, q; .reg .b16 h, g; .reg .b32 r, s; .reg .b64 d, e, m; .reg .b128 w;\n"          \
    "ld.param.u64 m, [out]; mov.pred p, 0; mov.b16 h, 0; mov.b32 r, 0; mov.b64 d, 0;\n"            \
    "%s;\n"                                                                                        \
    "cvt.u64.u16 e, h; or.b64 d, d, e; cvt.u64.u32 e, r; or.b64 d, d, e;\n"                        \
    "selp.b64 e, 1, 0, p; or.b64 d, d, e; st.global.b64 [m+16], d;\n}"

static uint64_t result_of(const char *code) {
    g_autofree char *error = NULL;
    module *m = module_load(g_strdup_printf(KERNEL, code), &error);
    const program *p = m ? module_kernel(m, "k", &error) : NULL;
    if (!p) fail_msg("%s: %s", code, error);
    allocation *buffer = memory_allocate(3 * sizeof(uint64_t), MEMORY_MANAGED);
    uint64_t *words = (uint64_t *)buffer->storage.bytes;
    const launch_config config = {p, {1, 1, 1}, {1, 1, 1}, .parameters = (uint8_t *)&words};
    if (launch_kernel(&config) != LAUNCH_DONE) fail_msg("%s did not run", code);
    const uint64_t result = words[2];
    memory_free(buffer);
    module_free(m);
    return result;
}

static void check_edges(void **state) {
    int wrong = 0;
    for (const edge *e = *state; e->code; e++) {
        const uint64_t result = result_of(e->code);
        if (result == e->result) continue;
        print_error("%s gives 0x%" PRIx64 ", not 0x%" PRIx64 "\n", e->code, result, e->result);
        wrong++;
    }
    assert_int_equal(wrong, 0);
}

static const edge integers[] = {
    {"add.sat.s32 r, 2147483647, 1", 0x7fffffff},
    {"sub.sat.s32 r, -2147483647, 5", 0x80000000},
    {"mul.hi.s32 r, -1, 1", 0xffffffff},
    {"mul.hi.u64 d, -1, -1", 0xfffffffffffffffe},
    {"mul.wide.s16 r, -2, 3", 0xfffffffa},
    {"mad.hi.sat.s32 r, 2147483647, 2147483647, 2147483647", 0x7fffffff},
    {"mul24.lo.s32 r, 0x1ffffff, 2", 0xfffffffe},
    {"mul24.hi.u32 r, 0xffffff, 0x10000", 0xffffff},
    {"div.s32 r, -7, 2", 0xfffffffd},
    {"rem.s32 r, -7, 2", 0xffffffff},
    {"div.s64 d, 0x8000000000000000, -1", 0x8000000000000000},
    {"abs.s32 r, 0x80000000", 0x80000000},
    {"min.u32 r, -1, 1", 1},
    {"min.relu.s32 r, -1, 1", 0},
    {"sad.s32 r, -3, 4, 10", 17},
    {"sad.u32 r, -3, 4, 0", 0xfffffff9},
    {"add.cc.u32 s, -1, 1; addc.cc.u32 s, -1, 0; addc.u32 r, 5, 0", 6},
    {"add.cc.u64 e, -1, 0; addc.u64 d, 5, 0", 5},
    {"sub.cc.u32 s, 0, 1; subc.cc.u32 s, 0, 0; subc.u32 r, 5, 0", 4},
    {"sub.cc.u32 s, 1, 1; subc.u32 r, 5, 0", 5},
    {"sub.cc.u32 s, 1, 1; addc.u32 r, 0, 0", 1}, /* as nvcc needs it; see isa/decode.c */
    {"mad.lo.cc.u32 s, -1, -1, -1; madc.hi.u32 r, -1, -1, 0", 0xffffffff},
    {"dp4a.s32.u32 r, 0xff020304, 0xff010101, 300", 54},
    {"dp2a.hi.u32.s32 r, 0x0002ffff, 0xff010000, 0", 0xfffd},
    {"mov.b32 s, 0x0001ffff; add.u16x2 r, s, s", 0x0002fffe},
    {"mov.b32 s, 0x8000ffff; mov.b32 r, 0x0002fffe; max.relu.s16x2 r, r, s", 0x00020000},
    {"mov.b32 s, 0x01ff0005; mov.b32 r, 0x03000001; vabsdiff4.u32.u32.u32 r, r, s, r", 0x02ff0004},
    {"mov.b32 s, 0x00010005; vabsdiff2.u32.u32.u32.add r, r, s, s", 0x1000b},
    {0},
};

static const edge bits[] = {
    {"shl.b32 r, 1, 32", 0},
    {"shr.s32 r, -8, 99", 0xffffffff},
    {"shr.u16 h, 0x8000, 15", 1},
    {"shf.l.wrap.b32 r, 0x80000000, 1, 33", 3},
    {"shf.r.clamp.b32 r, 1, 2, 33", 2},
    {"bfe.s32 r, 0x00000f00, 8, 4", 0xffffffff},
    {"bfe.s32 r, 0x80000000, 28, 9", 0xfffffff8},
    {"bfe.s32 r, 0x80000000, 40, 1", 0xffffffff},
    {"bfe.u32 r, -1, 28, 9", 15},
    {"bfe.s32 r, -1, 4, 0", 0},
    {"bfi.b32 r, 0xff, 1, 28, 8", 0xf0000001},
    {"bfi.b64 d, -1, 5, 64, 8", 5},
    {"bfind.u32 r, 0", 0xffffffff},
    {"bfind.s32 r, -2", 0},
    {"bfind.shiftamt.u64 r, 1", 63},
    {"clz.b64 r, 0", 64},
    {"popc.b32 r, -1", 32},
    {"brev.b32 r, 6", 0x60000000},
    {"cnot.b16 h, 0", 1},
    {"prmt.b32 r, 0x33221180, 0x77665544, 0x8074", 0xff807744},
    {"prmt.b32.f4e r, 0x33221100, 0x77665544, 3", 0x66554433},
    {"prmt.b32.b4e r, 0x33221100, 0x77665544, 1", 0x66770011},
    {"prmt.b32.ecl r, 0x33221100, 0, 2", 0x33222222},
    {"prmt.b32.ecr r, 0x33221100, 0, 1", 0x11111100},
    {"prmt.b32.rc8 r, 0x33221100, 0, 6", 0x22222222},
    {"prmt.b32.rc16 r, 0x33221100, 0, 1", 0x33223322},
    {"lop3.b32 r, 0xf0, 0xcc, 0xaa, 0x1a", 0x1a},
    {"fns.b32 r, 0xaaaaaaaa, 3, 1", 3},
    {"fns.b32 r, 0xaaaaaaaa, 2, -1", 1},
    {"fns.b32 r, 0xaaaaaaaa, 2, 0", 0xffffffff},
    {"fns.b32 r, 0xaaaaaaaa, 0, 17", 0xffffffff},
    {"bmsk.clamp.b32 r, 28, 40", 0xf0000000},
    {"bmsk.wrap.b32 r, 33, 34", 6},
    {"szext.wrap.s32 r, 0x18, 36", 0xfffffff8},
    {"szext.clamp.u32 r, -1, 36", 0xffffffff},
    {"mov.b64 {_, r}, 0x1122334455667788", 0x11223344},
    {"mov.b64 e, 7; mov.b128 w, {d, e}; st.b128 [m], w; ld.u64 d, [m+8]", 7},
    {"st.u64 [m+8], 9; ld.b128 w, [m]; mov.b128 {e, d}, w", 9},
    {"st.u8 [m], 0x80; ld.s8 r, [m]", 0xffffff80},
    {0},
};

static const edge floats[] = {
    {"add.rn.f32 r, 0f3F800000, 0f33800000", 0x3f800000}, /* a tie */
    {"add.rp.f32 r, 0f3F800000, 0f00000001", 0x3f800001},
    {"sub.rz.f32 r, 0f3F800000, 0f00000001", 0x3f7fffff},
    {"sub.rm.f32 r, 0f3F800000, 0f3F800000", 0x80000000},
    {"mul.rz.f32 r, 0f7F7FFFFF, 2.0", 0x7f7fffff},
    {"add.rp.f64 d, 1.0, 0d0000000000000001", 0x3ff0000000000001},
    {"div.rm.f64 d, -1.0, 3.0", 0xbfd5555555555556},
    {"sqrt.rp.f32 r, 2.0", 0x3fb504f4},
    {"rcp.rz.f32 r, 3.0", 0x3eaaaaaa},
    /* The product is a tie, which the tiny addend breaks. */
    {"fma.rn.f32 r, 0f3F800800, 0f3F800800, 0f00800000", 0x3f801001},
    {"fma.rn.ftz.f32 r, 0f3F800800, 0f3F800800, 0f00800000", 0x3f801001},
    {"add.f32 r, 0f00000001, 0f00000001", 2},
    {"add.ftz.f32 r, 0f80000001, 0f80000001", 0x80000000},
    {"mul.ftz.f32 r, 0f00800000, 0.5", 0},
    {"add.sat.f32 r, 0.75, 0.75", 0x3f800000},
    {"mul.sat.f32 r, 0f7F800000, 0.0", 0},
    {"mul.f32 r, 0f7F800000, 0.0", 0x7fffffff},
    {"min.f32 r, 0f7FC00000, 1.0", 0x3f800000},
    {"max.f64 d, 1.0, 0d7FF8000000000000", 0x3ff0000000000000},
    {"min.NaN.f32 r, 0f7FC00000, 1.0", 0x7fffffff},
    {"min.f32 r, 0f00000000, 0f80000000", 0x80000000},
    {"max.f32 r, 0f80000000, 0f00000000", 0},
    {"max.xorsign.abs.f32 r, 1.0, -2.0", 0xc0000000},
    {"copysign.f32 r, -1.0, 2.0", 0xc0000000},
    {"div.approx.f32 r, 0f7F000000, 0f7F000000", 0},
    {"div.full.f32 r, 0f7F000000, 0f7F000000", 0x3f800000},
    {"rcp.approx.ftz.f64 d, 0d40080000FFFFFFFF", 0x3fd5555500000000},
    {"rsqrt.approx.ftz.f64 d, -1.0", 0x7fffffff00000000},
    {"rsqrt.approx.f32 r, 0f80000000", 0xff800000},
    {"lg2.approx.ftz.f32 r, 0f00000001", 0xff800000},
    {"ex2.approx.f32 r, -149.0", 1},
    {"tanh.approx.f32 r, 0fFF800000", 0xbf800000},
    {"mov.b16 g, 0x7bff; add.f16 h, g, g", 0x7c00},
    {"mov.b32 s, 0x3c00c000; fma.rn.relu.f16x2 r, s, s, s", 0x40004000},
    {"mov.b32 s, 0x3c00b800; fma.rn.relu.f16x2 r, s, s, s", 0x40000000},
    {"mov.b32 s, 0x3f80c000; neg.bf16x2 r, s", 0xbf804000},
    {0},
};

static const edge comparisons[] = {
    {"setp.lt.s16 p, -1, 0", 1},
    {"setp.lo.u32 p, -1, 0", 0},
    {"setp.ne.f32 p, 0f7FC00000, 0.0", 0},
    {"setp.neu.f32 p, 0f7FC00000, 0.0", 1},
    {"setp.eq.ftz.f32 p, 0f00000001, 0f80000000", 1},
    {"setp.eq.or.u32 q|p, 1, 1, !p", 1},
    {"setp.eq.and.u32 q|p, 1, 1, !p", 0},
    {"mov.b32 s, 0x3c00bc00; setp.gt.f16x2 q|p, s, r", 1},
    {"mov.b32 s, 0x3c00bc00; set.gt.f16x2.f16x2 r, s, r", 0x3c000000},
    {"mov.b32 s, 0x3c00bc00; set.lt.u32.f16x2 r, s, r", 0xffff},
    {"set.lt.u32.f64 r, 1.0, 2.0", 0xffffffff},
    {"set.lt.f32.s32 r, 1, 2", 0x3f800000},
    {"slct.u32.f32 r, 1, 2, 0f80000000", 1},
    {"slct.u32.f32 r, 1, 2, 0f7FC00000", 2},
    {"testp.normal.f32 p, 0f00000000", 1},
    {"testp.subnormal.f32 p, 0f00000001", 1},
    {"testp.finite.f64 p, 0dFFF0000000000000", 0},
    {"t: .branchtargets a, b; mov.u32 s, 1; brx.idx s, t; a: add.u32 r, r, 1; b: add.u32 r, r, 2",
     2},
    {"t: .branchtargets b; mov.u32 s, 0; @p brx.idx s, t; add.u32 r, r, 1; b: add.u32 r, r, 2", 3},
    {0},
};

static const edge conversions[] = {
    {"cvt.s32.s8 r, 0x180", 0xffffff80},
    {"cvt.u64.s32 d, -1", 0xffffffffffffffff},
    {"cvt.sat.u8.s32 r, -5", 0},
    {"cvt.sat.s16.u64 h, -1", 0x7fff},
    {"cvt.pack.sat.u8.s32.b32 r, 300, -1, 0x1234", 0x1234ff00},
    {"cvt.rni.s32.f32 r, 2.5", 2},
    {"cvt.rmi.s32.f32 r, -0.5", 0xffffffff},
    {"cvt.rpi.ftz.s32.f32 r, 0f00000001", 0},
    {"cvt.rzi.s32.f32 r, 3e9", 0x7fffffff},
    {"cvt.rzi.u32.f32 r, -3.0", 0},
    {"cvt.rzi.u64.f64 d, 0d43EFFFFFFFFFFFFF", 0xfffffffffffff800},
    {"cvt.rzi.s64.f32 d, 0fFF800000", 0x8000000000000000},
    {"cvt.rzi.s32.f32 r, 0f7FC00000", 0},
    {"cvt.rzi.s32.f64 r, 0d7FF8000000000000", 0x80000000},
    {"cvt.rzi.u64.f32 d, 0f7FC00000", 0x8000000000000000},
    {"cvt.rn.f32.u64 r, 0x8000008000000001", 0x5f000001},
    {"cvt.rn.bf16.u64 h, 0x8080000000000001", 0x5f01},
    {"cvt.rz.f32.s32 r, 2147483647", 0x4effffff},
    {"cvt.rm.f32.s64 r, 0xbfffffffffffffff", 0xde800001},
    {"cvt.rp.f64.u64 d, 0x8000000000000001", 0x43e0000000000001},
    {"cvt.rz.f32.f64 r, 1e300", 0x7f7fffff},
    {"cvt.rn.ftz.f32.f64 r, 1e-40", 0},
    {"cvt.rpi.f32.f32 r, -0.5", 0x80000000},
    {"cvt.sat.f32.f32 r, 0f7FC00000", 0},
    {"cvt.rn.f16.f32 h, 65520.0", 0x7c00},
    {"cvt.rz.f16.f32 h, 1e9", 0x7bff},
    {"cvt.rn.satfinite.f16.f32 h, 0fFF800000", 0xfbff},
    {"cvt.rn.f16.f32 h, 0f33000000", 0},
    {"cvt.rp.f16.f32 h, 0f00000001", 1},
    {"cvt.rn.f16.f32 h, 0fFFC00000", 0x7fff},
    {"cvt.rn.relu.bf16x2.f32 r, 1.0, -1.0", 0x3f800000},
    {"cvt.rna.tf32.f32 r, 0f3F801000", 0x3f802000},
    {"cvt.rn.satfinite.e4m3x2.f32 h, 1000.0, 0f7FC00000", 0x7e7f},
    {0},
};

static const edge atomics[] = {
    {"st.u32 [m], 5; red.inc.u32 [m], 5; ld.u32 r, [m]", 0},
    {"red.dec.u32 [m], 7; ld.u32 r, [m]", 7},
    {"st.u32 [m], 9; red.dec.u32 [m], 7; ld.u32 r, [m]", 7},
    {"red.min.s64 [m], -1; atom.max.u64 d, [m], 3", 0xffffffffffffffff},
    {"atom.cas.b32 s, [m], 1, 2; ld.u32 r, [m]", 0},
    {"red.global.add.f32 [m], 0f00000001; ld.b32 r, [m]", 0},
    {".shared .b32 x; st.shared.b32 [x], 0; red.shared.add.f32 [x], 0f00000001; ld.shared.b32 r, "
     "[x]",
     1},
    {"mov.b64 e, 7; mov.b128 w, {d, e}; atom.exch.b128 w, [m], w; ld.u64 d, [m+8]", 7},
    {0},
};

#define EDGES(table)                                                                               \
    { .name = #table, .test_func = check_edges, .initial_state = (void *)(table) }

int main(void) {
    session.detect = false;
    const struct CMUnitTest tests[] = {EDGES(integers),    EDGES(bits),        EDGES(floats),
                                       EDGES(comparisons), EDGES(conversions), EDGES(atomics)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
