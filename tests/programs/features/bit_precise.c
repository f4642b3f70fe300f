// since: 19
#include <stdio.h>

typedef _BitInt(200) wide;
typedef unsigned _BitInt(321) huge;

static void show(huge x) {
    for (int shift = 320; shift >= 0; shift -= 64) printf("%lx ", (unsigned long)(x >> shift));
    puts("");
}

__attribute__((noinline)) wide mix(wide a, wide b, _BitInt(7) c) { return a * b + (a >> 70) - c; }

volatile double reals[] = {0.75, -1e9, 0x1.fffffffffffffp150, -12345.678e40};
wide table[] = {-1, 803469022129495137770981046170581301261101496891396417650687wb, 77};

int main(void) {
    for (int i = 0; i < 4; i++) {
        wide a = (wide)reals[i] + table[i % 3] / 4, b = (wide)reals[3 - i] | 5;
        show(a / b), show(a % b), show((huge)a / (huge)b), show((huge)a * (huge)b);
        show(mix(a >> 110, b >> 100, i - 2));
        printf("%a %a %d %d\n", (double)a, (double)(huge)b, a < b, (huge)a < (huge)b);
    }
}
