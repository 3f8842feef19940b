/* turns COUNT: four threads hand a turn round on one processor, for about COUNT context switches. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdlib.h>

enum { PLAYERS = 4 };

struct player {
	sem_t turn;
	struct player *next;
	long rounds;
};

static void *play(void *data)
{
	struct player *player = data;

	for (long round = 0; round < player->rounds; round++) {
		sem_wait(&player->turn);
		sem_post(&player->next->turn);
	}
	return NULL;
}

int main(int count, char **words)
{
	struct player players[PLAYERS];
	pthread_t threads[PLAYERS];
	cpu_set_t one;

	if (count != 2)
		return 2;
	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof one, &one);
	for (int i = 0; i < PLAYERS; i++) {
		players[i].next = &players[(i + 1) % PLAYERS];
		players[i].rounds = strtol(words[1], NULL, 10) / PLAYERS;
		sem_init(&players[i].turn, 0, i == 0);
	}
	for (int i = 0; i < PLAYERS; i++)
		pthread_create(&threads[i], NULL, play, &players[i]);
	for (int i = 0; i < PLAYERS; i++)
		pthread_join(threads[i], NULL);
	return 0;
}
