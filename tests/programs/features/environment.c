// since: 19
#include <fenv.h>
#include <math.h>
#include <stdio.h>

#pragma STDC FENV_ACCESS ON

volatile double one = 1, three = 3, great = 0x1.8p63;

int main(void) {
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    double a = one, b = three;
    for (int i = 0; i < 4; i++) {
        fesetround(modes[i]);
        printf("%a %a %La %a %a\n", a / b, (float)(-a / b), a / (long double)b, rint(b / 2), (double)(~0ul - i));
    }
    feclearexcept(FE_ALL_EXCEPT);
    printf("%lx %d\n", (unsigned long)great, a < b);
    printf("%d\n", fetestexcept(FE_ALL_EXCEPT));
    printf("%g\n", b / (a - 1));
    printf("%d\n", fetestexcept(FE_ALL_EXCEPT) == FE_DIVBYZERO);
}
