// Compiled twice, once by each compiler. Each half calls the other's functions.
#include <complex.h>
#include <stdarg.h>
#include <stdio.h>

#define JOIN(a, b) a##_##b
#define NAMED(half, name) JOIN(half, name)
#define BOTH(result, name, ...) result NAMED(THERE, name)(__VA_ARGS__); result NAMED(HERE, name)(__VA_ARGS__)
#define CALL(name) NAMED(THERE, name)

#ifdef __x86_64__
typedef __float128 quad;
#else
typedef long double quad;
#endif
typedef int ints __attribute__((vector_size(16)));
typedef short shorts __attribute__((vector_size(8)));
typedef struct { long double x; } boxed;
typedef struct { ints a, b; } vectors;
typedef struct { quad a, b, c; } quads;
typedef struct { _Float16 a, b, c, d; } halves;

BOTH(long double, mixed, int a, long double b, double c, long double d, char e) { return a + b * c - d / e; }
BOTH(long double complex, swapped, long double complex z) { return CMPLXL(cimagl(z), creall(z)); }
BOTH(boxed, doubled, int unused, boxed b) { return (boxed){b.x * 2}; }
BOTH(quad, many, quad a, quad b, quad c, quad d, double e, quad f, quad g, quad h, float i, quad j) {
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + j / 3;
}
BOTH(quads, rotated, quads p, quads q, quads r) { return (quads){p.b + q.a, q.c, r.a - r.c}; }
BOTH(ints, lanes, ints a, shorts s, vectors v, vectors w, vectors x, ints b, ints c) {
    return a + s[3] * v.b - w.a + x.b * b + c * 100;
}
BOTH(shorts, negated, shorts s) { return -s; }
BOTH(vectors, exchanged, vectors v) { return (vectors){v.b, v.a}; }
BOTH(_Float16, halved, int unused, _Float16 a, _Float16 b) { return a / b; }
BOTH(halves, reversed, quads p, quads q, halves g, halves h, halves i) {
    return (halves){g.d + h.d + i.d, h.c - i.c, h.b * i.b, i.a};
}
BOTH(long double, listed, int count, ...) {
    va_list args;
    long double total = 0;
    va_start(args, count);
    while (count--) {
        total += va_arg(args, long double);
        total *= va_arg(args, ints)[2];
    }
    va_end(args);
    return total;
}

BOTH(void, report, void) {
    ints u = {1, 2, 3, 4}, v = {50, 60, 70, 80};
    shorts s = {5, 6, 7, 8};
    long double complex z = CALL(swapped)(CMPLXL(0.1L, 7));
    printf("%La %La %La\n", CALL(mixed)(1, 0.1L, 3, 5, 7), creall(z), cimagl(z));
    printf("%La %La\n", CALL(doubled)(0, (boxed){0.3L}).x, (long double)CALL(many)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10));
    quads q = CALL(rotated)((quads){1, 2, 3}, (quads){4, 5, 6}, (quads){7, 8, 19});
    ints r = CALL(lanes)(u, s, (vectors){u, v}, (vectors){v, u}, (vectors){u, -u}, v, u);
    printf("%g %g %g %d %d\n", (double)q.a, (double)q.b, (double)q.c, r[0], r[3]);
    printf("%d %d %a\n", CALL(negated)(s)[2], CALL(exchanged)((vectors){u, v}).a[1], (double)CALL(halved)(0, 1, 3));
    halves h = CALL(reversed)(q, q, (halves){1, 2, 3, 4}, (halves){5, 6, 7, 8}, (halves){9, 10, 12, 14});
    printf("%g %g %g %g\n", (double)h.a, (double)h.b, (double)h.c, (double)h.d);
    printf("%La\n", CALL(listed)(5, .1L, u, .2L, v, .3L, u, .4L, v, .5L, u));
}

#ifdef MAIN
int main(void) { NAMED(HERE, report)(), CALL(report)(); }
#endif
