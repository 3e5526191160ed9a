/* The maths library against the host's, in long double, to within the errors that NVIDIA states. */
#include <cmath>
#include <limits>
#include <random>

#include "scenario.cuh"

enum { COUNT = 4096 };

/* The name, the most ulps in f32 and in f64, and the call. */
#define FUNCTIONS(X)                                                                               \
    X(divide, 0, 0, x / y)                                                                         \
    X(sqrt, 0, 0, sqrt(x))                                                                         \
    X(fma, 0, 0, fma(x, y, x))                                                                     \
    X(fmod, 0, 0, fmod(x, y))                                                                      \
    X(remainder, 0, 0, remainder(x, y))                                                            \
    X(round, 0, 0, round(x))                                                                       \
    X(rint, 0, 0, rint(x))                                                                         \
    X(floor, 0, 0, floor(x))                                                                       \
    X(fmax, 0, 0, fmax(x, y))                                                                      \
    X(copysign, 0, 0, copysign(x, y))                                                              \
    X(cbrt, 1, 1, cbrt(x))                                                                         \
    X(hypot, 3, 2, hypot(x, y))                                                                    \
    X(exp, 2, 1, exp(x))                                                                           \
    X(exp2, 2, 1, exp2(x))                                                                         \
    X(expm1, 1, 1, expm1(x))                                                                       \
    X(log, 1, 1, log(x))                                                                           \
    X(log2, 1, 1, log2(x))                                                                         \
    X(log10, 2, 1, log10(x))                                                                       \
    X(log1p, 1, 1, log1p(x))                                                                       \
    X(pow, 4, 2, pow(x, y))                                                                        \
    X(sin, 2, 2, sin(x))                                                                           \
    X(cos, 2, 2, cos(x))                                                                           \
    X(tan, 4, 2, tan(x))                                                                           \
    X(asin, 2, 2, asin(x))                                                                         \
    X(acos, 2, 2, acos(x))                                                                         \
    X(atan2, 3, 2, atan2(x, y))                                                                    \
    X(sinh, 3, 2, sinh(x))                                                                         \
    X(cosh, 2, 1, cosh(x))                                                                         \
    X(tanh, 2, 1, tanh(x))                                                                         \
    X(asinh, 3, 3, asinh(x))                                                                       \
    X(erf, 2, 2, erf(x))                                                                           \
    X(erfc, 4, 5, erfc(x))                                                                         \
    X(tgamma, 5, 10, tgamma(x))

template <class T>
__host__ __device__ static T evaluate(int which, T x, T y) {
    using namespace std;
#define CALL(name, single_ulps, double_ulps, call)                                                 \
    if (which-- == 0) return call;
    FUNCTIONS(CALL)
    return 0;
}

template <class T>
__global__ void evaluate_all(int which, const T *x, T *out) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = evaluate(which, x[i], x[i / 16 + i % 16 * (COUNT / 16)]);
}

static long double exactly(int which, long double x, long double y) {
    using namespace std;
    FUNCTIONS(CALL)
    return 0;
}

/* Special values, small ones, and ones of every magnitude. */
template <class T>
static T *make_arguments() {
    using limits = std::numeric_limits<T>;
    const T special[] = {0,
                         -T(0),
                         1,
                         -1,
                         T(2.5),
                         limits::infinity(),
                         -limits::infinity(),
                         limits::quiet_NaN(),
                         limits::max(),
                         limits::min(),
                         limits::denorm_min()};
    std::mt19937 random(1);
    std::uniform_real_distribution<T> unit(-1, 1);
    T *x = managed<T>(COUNT);
    for (int i = 0; i < COUNT; i++) {
        const int span = i % 3 ? 7 : limits::max_exponent;
        x[i] = std::ldexp(unit(random), int(random() % (2 * span)) - span);
        if (i % 7 == 0) x[i] = special[random() % std::size(special)];
    }
    return x;
}

template <class T>
static bool is_within(T got, T right, int ulps) {
    if (std::isnan(right) || std::isnan(got)) return std::isnan(right) && std::isnan(got);
    for (int i = 0; i < ulps; i++) got = std::nextafter(got, right);
    return got == right;
}

template <class T>
static void compare_with_host() {
    static const struct {
        const char *name;
        int ulps;
    } functions[] = {
#define ROW(name, single_ulps, double_ulps, call)                                                  \
    {#name, sizeof(T) == 4 ? single_ulps : double_ulps},
        FUNCTIONS(ROW)};
    T *x = make_arguments<T>(), *out = managed<T>(COUNT);
    for (int which = 0; which < int(std::size(functions)); which++) {
        evaluate_all<<<COUNT / 256, 256>>>(which, x, out);
        FINISH();
        const int ulps = functions[which].ulps;
        for (int i = 0; i < COUNT; i++) {
            const T y = x[i / 16 + i % 16 * (COUNT / 16)];
            /* Rounding twice would spoil the exact ones. */
            const T right = ulps ? T(exactly(which, x[i], y)) : evaluate(which, x[i], y);
            if (is_within(out[i], right, ulps)) continue;
            printf("%s(%a, %a) is %a, not %a\n", functions[which].name, x[i], y, out[i], right);
            STOP();
        }
    }
}

SCENARIO(single_precision) {
    compare_with_host<float>();
}

SCENARIO(double_precision) {
    compare_with_host<double>();
}
