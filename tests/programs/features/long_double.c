#include <complex.h>
#include <fenv.h>
#include <float.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#ifdef __x86_64__
typedef __float128 quad;
#else
typedef long double quad;
#endif

volatile long double inputs[] = {0.0L, -0.0L, 1.0L / 3, -2.5L, 0x1.fffffffffffffffep63L, LDBL_MAX,
                                 LDBL_TRUE_MIN, INFINITY, NAN};
enum { COUNT = sizeof inputs / sizeof *inputs };

static void show(long double x) { isnan(x) ? printf("nan ") : printf("%La ", x); }

static long double sum(int count, ...) {
    va_list args;
    long double total = 0;
    va_start(args, count);
    while (count--) total += va_arg(args, long double);
    va_end(args);
    return total;
}

__attribute__((noinline)) static long double complex turn(long double complex z) { return z * z / (z + 1); }
__attribute__((noinline)) long double ignored(long double x) { return inputs[0] = x; }

int main(void) {
    for (int i = 0; i < COUNT; i++) {
        long double a = inputs[i], b = inputs[(i + 2) % COUNT], whole;
        quad p = a, q = b;
        int exponent = 0;
        show(a + b), show(a - b), show(a * b), show(a / b), show(-a), show(fabsl(a)), show(sqrtl(a));
        show(floorl(a)), show(copysignl(b, a)), show(fmaxl(a, b + 1)), show(fmodl(a, b)), show(ldexpl(a, 3));
        show((double)a), show((float)a), show(frexpl(a, &exponent)), show(modfl(a, &whole));
        show(p + q), show(p * q), show(p / q - 1), show(-p), show((double)p), show((float)p);
        printf("%d%d%d%d%d%d%d ", a < b, a <= b, a > b, a >= b, a == b, a != a, !!islessgreater(a, b));
        printf("%d%d%d%d%d%d ", p < q, p <= q, p > q, p >= q, p == p, p != q);
        printf("%d%d%d%d%d\n", !!isinf(a), !!isfinite(a), !!isnormal(a), !!signbit(a), fpclassify(a));
    }
    for (volatile long n = -3; n < 3; n++) {
        unsigned long big = n * 0x123456789abcdef1ul;
        long double x = n * 1000.75L;
        show(n), show(big), show((unsigned)big), show((__int128)big * n), show((quad)big), show((quad)(int)n);
        printf("%d %ld %lu %u ", (short)x, (long)x, (unsigned long)(long double)big, (unsigned)fabsl(x));
        printf("%ld %ld %lu\n", lrintl(x), (long)(__int128)(x * 1e15L), (unsigned long)(quad)big);
    }
    long double complex z = turn(inputs[2] + inputs[3] * I);
    printf("%.15Lg %.15Lg\n", creall(z), cimagl(z));
    for (int i = 0; i < 20; i++) ignored(i);  // Eight results left behind would fill the x87's stack.
    show(sum(10, 1.L, 2.L, 3.L, 4.L, 5.L, 6.L, 7.L, 8.L, 9.L, inputs[2]));

    long double previous = 0, current = 1;
    for (int i = 0; i < 100; i++) {
        long double next = previous + current * 1.01L;
        previous = current, current = next;
    }
    show(previous);
    fesetround(FE_UPWARD);
    printf("%ld\n", (long)inputs[2]);
}
