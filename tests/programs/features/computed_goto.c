#include <stdio.h>

enum { PUSH, ADD, MUL, DUP, LOOP, HALT };

static long run(const unsigned char *pc) {
    static const void *const table[] = {&&push, &&add, &&mul, &&dup, &&loop, &&halt};
    long stack[8], *top = stack, trips = 10;
#define NEXT goto *table[*pc++]
    NEXT;
push: *++top = *pc++; NEXT;
add: top--, *top += top[1]; NEXT;
mul: top--, *top *= top[1]; NEXT;
dup: top++, *top = top[-1]; NEXT;
loop: pc += --trips ? -*pc : 1; NEXT;
halt: return *top;
}

static int by_distance(int which) {
    static const int distances[] = {&&one - &&one, &&two - &&one, &&three - &&one};
    static const long longer[] = {&&three - &&two, 0};
    int sum = 0;
    goto *(which < 3 ? &&one + distances[which] : &&two + longer[which - 3]);
one: sum += 1;
two: sum += 20;
three: return sum + 300;
}

// Direct threading: the labels leave the function, and come back in the program.
__attribute__((noinline)) static int threaded(void **program, void ***labels) {
    static void *own[] = {&&increment, &&twice, &&stop};
    int value = 0;
    if (!program) return *labels = own, 0;
    goto **program++;
increment: value++; goto **program++;
twice: value *= 2; goto **program++;
stop: return value;
}

static int resume(void **state) {
    if (*state) goto **state;
    *state = &&second;
    return 1;
second: *state = &&third;
    return 2;
third: return *state == &&third && *state != &&second;
}

int main(void) {
    unsigned char program[] = {PUSH, 1, DUP, ADD, PUSH, 3, MUL, LOOP, 6, HALT};
    void **labels, *state = 0;
    printf("%ld\n", run(program));
    for (int i = 0; i < 5; i++) printf("%d %d\n", by_distance(i), resume(&state));
    threaded(0, &labels);
    printf("%d\n", threaded((void *[]){labels[0], labels[1], labels[0], labels[1], labels[2]}, 0));
}
