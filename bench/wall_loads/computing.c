/* computing THREADS: threads share a fixed amount of arithmetic. It prints the nanoseconds that took. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((noinline)) static void *mix(void *turns)
{
	uintptr_t value = 1;

	for (uintptr_t i = 0; i < (uintptr_t)turns; i++)
		value = (value ^ value >> 7) * 0x9e3779b9 + i;
	return (void *)value;
}

int main(int count, char **words)
{
	int thread_count = count > 1 ? atoi(words[1]) : 1;
	pthread_t threads[64];
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (int i = 0; i < thread_count; i++)
		pthread_create(&threads[i], NULL, mix, (void *)(uintptr_t)(400000000 / thread_count));
	for (int i = 0; i < thread_count; i++)
		pthread_join(threads[i], NULL);
	clock_gettime(CLOCK_MONOTONIC, &end);
	printf("%lld\n", (end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec);
	return 0;
}
