#include <stdio.h>
#include <string.h>

#define VECTOR(name, type, size) typedef type name __attribute__((vector_size(size)))
VECTOR(ints, int, 16);
VECTOR(floats, float, 16);
VECTOR(doubles, double, 32);
VECTOR(longs, long, 16);
VECTOR(bytes, unsigned char, 16);
VECTOR(shorts, short, 8);
VECTOR(pair, float, 2 * 4);

#define SHOW(x) do { __typeof__(x) shown = (x); dump(&shown, sizeof shown); } while (0)

static void dump(const void *data, size_t size) {
    for (size_t i = 0; i < size; i++) printf("%02x", ((const unsigned char *)data)[i]);
    puts("");
}

ints a = {1, -2, 300, 40000}, b = {7, 7, -9, 2};
floats f = {1.5f, -2.25f, 1e10f, 0};
struct { char tag; shorts s; pair p; } record = {1, {1, -2, 3, -4}, {0.5f, 8}};
volatile int lane = 2;

__attribute__((noinline)) static ints larger(ints x, ints y) { return (x > y & x) | (x <= y & y); }

// LLVM's vectorisers make reductions, masks, shuffles and tables of these.
int data[67], out[67];
__attribute__((noinline)) int loops(int n) {
    int sum = 0, least = 99, any = 0;
    for (int i = 0; i < n; i++) data[i] = i * i % 37 - 11;
    for (int i = 0; i < n; i++) sum += data[i] * 3, least = data[i] < least ? data[i] : least;
    for (int i = 0; i < n; i++) any |= data[i] == 14;
    for (int i = 0; i < n; i++) if (data[i] & 1) out[i] = data[n - 1 - i];
    for (int i = 0; i < n / 2; i++) sum += out[2 * i] - (short)out[2 * i + 1];
    return sum * 100 + least + any;
}

__attribute__((noinline)) const char *name(int n) {
    switch (n) {
    case 0: return "zero";
    case 1: return "one";
    case 2: return "two";
    case 3: return "three";
    default: return "many";
    }
}

int main(void) {
    SHOW(a + b * 3); SHOW(a / b); SHOW(a % b); SHOW(a << 2); SHOW(a >> (b & 3)); SHOW(~a ^ -b);
    SHOW(larger(a, b)); SHOW(f * f - 1); SHOW(-f); SHOW(f < 1); SHOW((longs)a + 1); SHOW((bytes)f + (bytes)a);
    SHOW(__builtin_convertvector(a, doubles) / 3); SHOW(__builtin_convertvector(a, shorts) * record.s);
    SHOW(__builtin_shufflevector(a, b, 7, 0, 5, 2)); SHOW(__builtin_shufflevector(f, f, 1, 0) + record.p);
    SHOW((long)record.s); SHOW((__int128)a); SHOW((pair)record.s);
    a[lane] = b[lane - 1];
    SHOW(a);
    printf("%d %s %s\n", loops(65 + lane), name(lane), name(lane + 1));
}
