/* The serial loop for one type. serial.c includes this once for each, having defined:
 *   NAME            the function's name
 *   T               the type
 *   WIDE, MEMBER    what to accumulate in (unsigned for integers, which wrap), and its place
 *   LOWEST, HIGHEST the identities of max and min
 *   MIN, MAX        the operators
 */

/* Continues one scan over `count` items. */
static void NAME(const sb_call *call, running *state, const void *input, void *output,
                 size_t count) {
    const T *in = input;
    T *out = output;
    const bool inclusive = call->mode == SB_INCLUSIVE;
    WIDE a = state->MEMBER[0], b = state->MEMBER[1];

    if (!state->started) {
        const T *init = call->features & SB_INIT ? call->init : NULL;
        const T identity = call->op == SB_MIN   ? HIGHEST
                           : call->op == SB_MAX ? LOWEST
                                                : (T)(call->op == SB_AFFINE);
        a = (WIDE)(init ? init[0] : identity);
        b = (WIDE)(init && call->op == SB_AFFINE ? init[1] : 0);
        state->started = true;
    }

    if (call->op == SB_SUM) {
        for (size_t i = 0; i < count; i++) {
            const WIDE next = a + (WIDE)in[i];
            out[i] = (T)(inclusive ? next : a);
            a = next;
        }
    } else if (call->op == SB_AFFINE) {
        for (size_t i = 0; i < 2 * count; i += 2) {
            const WIDE next_a = a * (WIDE)in[i], next_b = (WIDE)in[i] * b + (WIDE)in[i + 1];
            out[i] = (T)(inclusive ? next_a : a);
            out[i + 1] = (T)(inclusive ? next_b : b);
            a = next_a;
            b = next_b;
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            const T next = call->op == SB_MIN ? MIN((T)a, in[i]) : MAX((T)a, in[i]);
            out[i] = inclusive ? next : (T)a;
            a = (WIDE)next;
        }
    }
    state->MEMBER[0] = a;
    state->MEMBER[1] = b;
}

#undef NAME
#undef T
#undef WIDE
#undef MEMBER
#undef LOWEST
#undef HIGHEST
