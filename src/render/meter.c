#include "render/meter.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

#define WIPE_LINE "\r\033[K"

enum { QUIET_MILLISECONDS = 1000, TICK_MILLISECONDS = 200 };

/* False once the meter is stopped. Called with the lock held. */
static bool pause_for(struct meter *meter, long milliseconds)
{
	uint64_t end = clock_now() + milliseconds * MILLISECOND;
	const struct timespec until = { end / SECOND, end % SECOND };

	while (meter->is_running &&
	       pthread_cond_clockwait(&meter->stopped, &meter->lock, CLOCK_MONOTONIC, &until) == 0)
		continue;
	return meter->is_running;
}

static void *show(void *argument)
{
	struct meter *meter = argument;
	bool has_shown = false;

	pthread_mutex_lock(&meter->lock);
	for (long pause = QUIET_MILLISECONDS; pause_for(meter, pause); pause = TICK_MILLISECONDS) {
		const char *stage = meter->progress.stage;
		uint64_t done = meter->progress.done, total = meter->progress.total;

		if (stage && total)
			fprintf(stderr, WIPE_LINE "hotlens: %s, %.0f%%", stage,
				percent_of(MIN(done, total), total));
		else if (stage)
			fprintf(stderr, WIPE_LINE "hotlens: %s", stage);
		has_shown |= stage != NULL;
	}
	pthread_mutex_unlock(&meter->lock);
	if (has_shown)
		fputs(WIPE_LINE, stderr);
	return NULL;
}

void meter_start(struct meter *meter)
{
	if (!isatty(STDERR_FILENO))
		return;
	pthread_mutex_init(&meter->lock, NULL);
	pthread_cond_init(&meter->stopped, NULL);
	meter->is_running = true;
	if (pthread_create(&meter->thread, NULL, show, meter))
		meter->is_running = false;
}

void meter_stop(struct meter *meter)
{
	if (!meter->is_running)
		return;
	pthread_mutex_lock(&meter->lock);
	meter->is_running = false;
	pthread_cond_signal(&meter->stopped);
	pthread_mutex_unlock(&meter->lock);
	pthread_join(meter->thread, NULL);
}
