/* Two threads count in different members of one cache line. `hotlens layout` gives each a line of its own. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { MESSAGES = 30000000, PAGE = 4096 };

struct traffic {
	atomic_long sent;
	atomic_long received;
};

static void *send_all(void *shared)
{
	struct traffic *traffic = shared;

	for (int i = 0; i < MESSAGES; i++)
		traffic->sent++;
	return NULL;
}

static void *receive_all(void *shared)
{
	struct traffic *traffic = shared;

	for (int i = 0; i < MESSAGES; i++)
		traffic->received++;
	return NULL;
}

int main(void)
{
	struct traffic *traffic = aligned_alloc(PAGE, PAGE);
	pthread_t sender;

	if (!traffic)
		return 1;
	traffic->sent = traffic->received = 0;
	if (pthread_create(&sender, NULL, send_all, traffic) != 0) {
		free(traffic);
		return 1;
	}
	receive_all(traffic);
	pthread_join(sender, NULL);
	printf("%ld %ld\n", traffic->sent, traffic->received);
	free(traffic);
	return 0;
}
