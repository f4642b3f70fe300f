// since: 19
#include <stdio.h>
#include <string.h>

static unsigned bits(_Float16 x) {
    unsigned short result;
    memcpy(&result, &x, 2);
    return x != x ? 0x7e00 : result;
}

__attribute__((noinline)) _Float16 product(_Float16 a, _Float16 b) { return a * b; }

int main(void) {
    unsigned long hash = 0;
    for (unsigned n = 0; n < 65536; n += 3) {
        _Float16 a, b;
        memcpy(&a, &n, 2), memcpy(&b, &(unsigned){n * 40503}, 2);
        double nudged = (double)a * (1 + 0x1p-11 + (n % 3 - 1.0) * 0x1p-40 * (n & 1));
        unsigned results[] = {bits(a + b), bits(product(a, b)), bits(a / b), bits(-a), bits(nudged), a < b,
                              bits((float)a * 1.7f), bits((int)n - 999), a > -99 && a < 99 ? (int)a : 0};
        for (int i = 0; i < 9; i++) hash = hash * 31 + results[i];
    }
    printf("%lx\n", hash);
}
