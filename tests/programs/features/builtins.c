#include <limits.h>
#include <stdio.h>

#ifdef __x86_64__
#define RELAX() ({ __asm__ volatile("rep; nop"); __asm__ volatile("pause\n\tmfence" ::: "memory"); \
                  __asm__ volatile("lock; addl $0,(%%rsp)" ::: "memory"); __builtin_ia32_pause(); })
#else
#define RELAX() ({ __asm__ volatile("yield"); __asm__ volatile("dmb ish\n\tisb" ::: "memory"); })
#endif

extern size_t length(const char *) __asm__("strlen");
int renamed __asm__("other_name") = 5;
volatile long integers[] = {0, 1, -77, LONG_MIN, 0x123456789abcdef};
volatile double reals[] = {0.5, -2.5, 1e9 + 0.75, -0.0, 3e-310};

static void clean_up(int *p) { printf("cleaned %d\n", *p); }

int main(void) {
    __attribute__((cleanup(clean_up))) int hidden = renamed, in_memory = 3;
    __asm__("" : "+r"(hidden), "+m"(in_memory));
    __asm__("" : "+g"(in_memory), "+&r"(hidden) : "i"(3), "m"(renamed) : "cc");
    printf("%d\n", in_memory);
    __asm__ volatile("nop /* a mark */");
    RELAX();
    for (int i = 0; i < 5; i++) {
        long n = integers[i];
        double x = reals[i], y = reals[(i + 1) % 5], whole;
        int narrow, exponent;
        __builtin_prefetch(&n);
        printf("%d %d %d %d ", __builtin_ffsl(n), __builtin_parityl(n), __builtin_clrsbl(n), __builtin_popcountl(n));
        printf("%lx %x ", __builtin_bswap64(n), __builtin_bswap16(n));
        printf("%d ", __builtin_mul_overflow(n, (unsigned long)i, &narrow));
        printf("%d %ld\n", narrow, __builtin_expect_with_probability(n, 0, 0.95));
        printf("%a %a %a %a ", __builtin_round(x), __builtin_rint(x), __builtin_trunc(x), __builtin_ceilf(x));
        printf("%a %a %a ", __builtin_fma(x, y, 0.1), __builtin_ldexp(x, i), __builtin_powi(x, 3));
        printf("%ld %lld %a ", __builtin_lrint(x), __builtin_llround(x), __builtin_fmin(x, y + 1));
        printf("%a %a ", __builtin_frexp(x, &exponent), __builtin_modf(x, &whole));
        printf("%d %a %d ", exponent, whole, __builtin_fpclassify(0, 1, 2, 3, 4, x));
        printf("%d %d %d\n", __builtin_isinf_sign(1 / x), !!__builtin_signbit(x), __builtin_isunordered(x, y));
    }
    char text[16] = "builtin";
    __builtin___clear_cache(text, text + 8);
    printf("%zu %d\n", length(__builtin_assume_aligned(text, 1)), __builtin_constant_p(integers[0]));
}
