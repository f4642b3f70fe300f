#include <stdint.h>
#include <stdio.h>

typedef unsigned __int128 u128;
typedef __int128 s128;

static void show(u128 x) { printf("%016lx%016lx\n", (uint64_t)(x >> 64), (uint64_t)x); }

struct __attribute__((packed)) fields {
    unsigned a : 30, b : 31, c : 29, d : 27;
    signed e : 19, f : 16;
} fields = {1, 2, 3, 4, -5, 6};

static int classify(s128 x) {
    switch (x) {
    case 0: return 1;
    case (s128)1 << 64: return 2;
    case -1: return 3;
    default: return 4;
    }
}

volatile s128 inputs[] = {0, 7, -1, (s128)1 << 64, -((s128)0x123456789abcdef << 57) - 99, ~(u128)0 >> 1};

int main(void) {
    for (int i = 0; i < 6; i++) {
        s128 a = inputs[i], b = inputs[(i + 2) % 6] | 1, r;
        u128 u;
        show(a / b), show(a % b), show((u128)a / b), show((u128)a % b), show((u128)a * b);
        show((u128)a << (i * 23)), show(a >> (i * 25)), show((u128)a >> (i * 25));
        printf("%d %d", classify(a), __builtin_mul_overflow(a, b, &r));
        printf(" %d", __builtin_mul_overflow((u128)a, (u128)b, &u));
        printf(" %d", __builtin_add_overflow(a, b, &r));
        printf(" %d\n", __builtin_sub_overflow((u128)a, (u128)b, &u));
        printf("%a %a %a\n", (double)a, (float)(u128)a, (double)(u128)a);
        show((s128)((double)a / 3)), show((u128)((float)(u128)a / 4));
        fields.c += a, fields.d ^= b, fields.e -= i * 1000, fields.f += fields.e >> 4;
        printf("%u %u %u %u %d %d\n", fields.a, fields.b, fields.c, fields.d, fields.e, fields.f);
    }
}
