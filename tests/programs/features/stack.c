#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static jmp_buf point;
static sigjmp_buf signal_point;
static void *light_point[5];
volatile int seed = 3;

APART static void leave(int depth, int code) { depth ? leave(depth - 1, code) : longjmp(point, code); }
#ifdef __aarch64__  // clang has these builtins only for x86-64.
#define __builtin_setjmp(buffer) setjmp(point)
#define __builtin_longjmp(buffer, code) longjmp(point, code)
#endif

APART static void leave_lightly(void) { __builtin_longjmp(light_point, 1); }
static void on_signal(int number) { siglongjmp(signal_point, number); }

static int jumps(int a, double x) {
    long kept = a * 7L, more = a ^ 99;
    volatile int trips = 0;
    if (setjmp(point) < 3) {
        long spoiler[] = {seed, seed * 2L, seed * 3L};
        printf("%ld %ld\n", spoiler[trips], kept);
        leave(2, ++trips);
    }
    return kept + more + trips + (int)(x * 2);
}

static long arrays(int n) {
    long total = 0;
    for (int trip = 0; trip < 3000; trip++) {  // Without its space coming back, the stack would run out.
        long row[n * 1000 + trip % 3];
        _Alignas(64) char aligned[n];
        memset(aligned, trip, n), row[n] = trip;
        __asm__ volatile("" : : "r"(row), "r"(aligned) : "memory");
        total += row[n] + (aligned[n - 1] & 7) + (uintptr_t)aligned % 64;
    }
    _Alignas(256) volatile char fixed[3];
    char *text = strcpy(alloca(n + 9), "alloca");
    volatile uintptr_t where = (uintptr_t)fixed;
    return total + strlen(text) + where % 256;
}

static double twice(int count, ...) {
    va_list args, again;
    double total = 0;
    va_start(args, count), va_copy(again, args);
    for (int i = 0; i < count; i++) total += va_arg(args, int), total += va_arg(args, double);
    total *= va_arg(again, int);
    va_end(args), va_end(again);
    return total;
}

#ifdef __clang__
#define TAIL __attribute__((musttail))
#define STEPS 3000000
#else
#define TAIL
#define STEPS 3000
#endif
typedef struct { long a, b; } two;
#define PARAMS long n, long a, long b, long c, long d, long e, long f, long g, long h, long i
APART static two odd(PARAMS);
APART static two even(PARAMS) {
    volatile char local[64] = {0};
    if (n == local[9]) return (two){a + h * 10, i};
    TAIL return odd(n - 1, b, a, c, d, e, f, g, i, h);
}
static two odd(PARAMS) { TAIL return even(n - 1, a, b, c, d, e, f, g, h, i); }

APART static void *caller(void) { return __builtin_return_address(0); }
APART static int is_below(char *frame) { return (char *)__builtin_frame_address(0) < frame; }

int main(void) {
    printf("%d %ld\n", jumps(seed, 1.5), arrays(seed));
    signal(SIGUSR1, on_signal);
    for (volatile int i = 0; i < 2; i++) {
        if (sigsetjmp(signal_point, 1)) puts("caught");
        else raise(SIGUSR1);
    }
    if (__builtin_setjmp(light_point)) puts("back");
    else leave_lightly();

    int status, before = seed * 5;
    pid_t child = vfork();
    if (child == 0) _exit(before + 1);
    waitpid(child, &status, 0);
    printf("%d %d\n", WEXITSTATUS(status), before);

    printf("%g\n", twice(9, 2, .5, 2, 1., 3, 2., 4, 3., 5, 4., 6, 5., 7, 6., 8, 7., 9, 8.));
    two result = even(STEPS + 2, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    printf("%ld %ld\n", result.a, result.b);
    printf("%d %d\n", (uintptr_t)caller() - (uintptr_t)main < 20000, is_below(__builtin_frame_address(0)));
}
