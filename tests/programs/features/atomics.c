#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#define TRY(type, order) do { \
    static type cell[3] = {1, 100, 1}; \
    type expected = 3, *p = cell + 1; \
    printf("%ld ", (long)__atomic_fetch_add(p, 77, order)); \
    printf("%ld ", (long)__atomic_sub_fetch(p, 5, order)); \
    printf("%ld ", (long)__atomic_fetch_and(p, -3, order)); \
    printf("%ld ", (long)__atomic_fetch_or(p, 0x41, order)); \
    printf("%ld ", (long)__atomic_xor_fetch(p, -9, order)); \
    printf("%ld ", (long)__atomic_fetch_nand(p, 0x7e, order)); \
    __atomic_fetch_or(p, 2, order), __atomic_fetch_add(p, 1, order), __atomic_fetch_xor(p, 8, order); \
    printf("%ld ", (long)__atomic_exchange_n(p, -2, order)); \
    printf("%d ", __atomic_compare_exchange_n(p, &expected, 9, 0, order, __ATOMIC_RELAXED)); \
    printf("%d ", __atomic_compare_exchange_n(p, &expected, 9, 0, order, __ATOMIC_RELAXED)); \
    __atomic_store_n(p, __atomic_load_n(p, __ATOMIC_ACQUIRE) + 1, __ATOMIC_RELEASE); \
    __atomic_store_n(p, __atomic_load_n(p, __ATOMIC_RELAXED) + 1, __ATOMIC_SEQ_CST); \
    printf("%ld %ld %ld\n", (long)cell[0], (long)cell[1], (long)cell[2]); \
} while (0)

enum { THREADS = 3, TRIPS = 20000 };
static atomic_long counter;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static atomic_int ready;
static _Atomic double total;
static long guarded;
static int message;

static void *work(void *unused) {
    while (!atomic_load_explicit(&ready, memory_order_acquire)) {}
    for (int i = 0; i < TRIPS; i++) {
        atomic_fetch_add_explicit(&counter, message, memory_order_relaxed);
        total += 0.5;
        while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) {}
        guarded++;
        atomic_flag_clear_explicit(&lock, memory_order_release);
    }
    return unused;
}

int main(void) {
    TRY(signed char, __ATOMIC_RELAXED);
    TRY(unsigned short, __ATOMIC_ACQUIRE);
    TRY(int, __ATOMIC_RELEASE);
    TRY(long, __ATOMIC_SEQ_CST);
    TRY(__int128, __ATOMIC_ACQ_REL);

    static _Atomic struct triple { long a, b, c; } triple;
    triple = (struct triple){1, 2, 3};
    struct triple old = atomic_exchange(&triple, ((struct triple){4, 5, 6})), new = triple;
    static int numbers[4], *_Atomic cursor = numbers;
    cursor++;
    printf("%ld %ld %td\n", old.b, new.c, cursor - numbers);
    printf("%d\n", __sync_bool_compare_and_swap(numbers, 0, 5) + __sync_lock_test_and_set(numbers + 1, 6));
    __sync_synchronize(), atomic_signal_fence(memory_order_seq_cst), atomic_thread_fence(memory_order_acquire);

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) pthread_create(threads + i, 0, work, 0);
    message = 2;
    atomic_store_explicit(&ready, 1, memory_order_release);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], 0);
    printf("%ld %ld %g\n", counter, guarded, total);
}
