/* Floats of every format, as doubles and back. A double holds each of them exactly. */
#pragma once

#include <math.h>

#include "isa/isa.h"

#define HALF_TYPES (T(F16) | T(F16X2) | T(BF16) | T(BF16X2))
#define FLOAT_TYPES (HALF_TYPES | T(F32) | T(F64))

/* What every f32 operation gives for a NaN. */
#define CANONICAL_F32_NAN 0x7fffffffU

/* How many floats a register of the type holds, and the type of one. */
unsigned real_count(ptx_type);
ptx_type real_element(ptx_type);

/* Float number `index` of a register, counted from the low end. Of the options, .ftz applies. */
double real_value(ptx_type, uint32_t options, uint64_t bits, unsigned index);
/* The bits for that place, in the host's present rounding mode. Of the options, .ftz, .sat, .relu,
 * .satfinite and .rna apply. */
uint64_t real_bits(ptx_type, uint32_t options, double, unsigned index);

/* Between these two, the host rounds as the instruction says. */
void begin_rounding(const instruction *);
void end_rounding(const instruction *);

/* Applies the function to every float of every lane. For a narrower type it may round to a double
 * first: that never changes the result of one IEEE operation, a fused one excepted. */
typedef double real_function(const instruction *, double x, double y, double z);
void each_real(const instruction *, row *out, const row *a, const row *b, const row *c,
               real_function *);

/* Like EACH_LANE, with the sources as the doubles x, y and z. */
#define EACH_REAL(name, ...)                                                                       \
    static double name##_of(const instruction *in G_GNUC_UNUSED, double x, double y G_GNUC_UNUSED, \
                            double z G_GNUC_UNUSED) {                                              \
        return __VA_ARGS__;                                                                        \
    }                                                                                              \
    static void name(const instruction *in, row *out, const row *a, const row *b, const row *c,    \
                     const row *d G_GNUC_UNUSED) {                                                 \
        each_real(in, out, a, b, c, name##_of);                                                    \
    }
