/* A line on standard error, if that is a terminal, that shows the progress of work that takes a second. */
#pragma once

#include <pthread.h>

#include "base/threads/progress.h"

struct meter {
	struct progress progress;

	/* Private. */
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t stopped;
	bool is_running;
};

void meter_start(struct meter *meter);

/* Wipes the line. Does nothing to a meter that is zeroed or already stopped. */
void meter_stop(struct meter *meter);
