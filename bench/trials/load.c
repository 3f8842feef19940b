/* A neighbour that keeps changing: it sleeps, computes or streams through memory, for 0.1 to 3 s at a time.
 */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { STREAM_SIZE = 64 << 20 };

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void compute(void)
{
	uint64_t a = 1, b = 2, c = 3, d = 4;

	for (int i = 0; i < 1000000; i++) {
		a += a >> 3, b += b >> 5, c += c >> 7, d += d >> 9;
		__asm__ volatile("" : "+r"(a), "+r"(b), "+r"(c), "+r"(d));
	}
}

int main(int count, char **words)
{
	static char stream[STREAM_SIZE];

	srand48(count > 1 ? strtol(words[1], NULL, 10) : 0);
	for (pid_t parent = getppid(); getppid() == parent;) {
		long kind = lrand48() % 4;

		for (double end = now() + 0.1 + 2.9 * drand48(); now() < end;) {
			if (kind == 0)
				compute();
			else if (kind == 1)
				memmove(stream, stream + STREAM_SIZE / 2, STREAM_SIZE / 2);
			else
				usleep(10000);
			__asm__ volatile("" : : "r"(stream) : "memory");
		}
	}
	return 0;
}
