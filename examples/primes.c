/* Counts the primes below a limit.
 *
 *   ophid run examples/primes.c 1000000
 *   ophid-cc -O2 examples/primes.c -o primes && ./primes 1000000
 */
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    long limit = argc > 1 ? atol(argv[1]) : 100;
    char *composite = limit > 0 ? calloc(limit, 1) : NULL;
    if (!composite) {
        fprintf(stderr, "the limit must be a positive number, and fit in memory\n");
        return 1;
    }
    long count = 0;
    for (long n = 2; n < limit; n++) {
        if (composite[n]) continue;
        count++;
        for (long multiple = 2 * n; multiple < limit; multiple += n) composite[multiple] = 1;
    }
    printf("%ld primes below %ld\n", count, limit);
    free(composite);
    return 0;
}
