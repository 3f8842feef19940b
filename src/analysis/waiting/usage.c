#include "analysis/waiting/usage.h"

void wait_usage_init(struct wait_usage *usage)
{
	*usage = (struct wait_usage){ TABLE_OF(struct thread_usage, key), TABLE_OF(struct site_usage, key) };
}

void wait_usage_deinit(struct wait_usage *usage)
{
	table_deinit(&usage->threads);
	table_deinit(&usage->sites);
}

static void add_thread(struct wait_usage *usage, const struct thread_usage *more)
{
	uint32_t number = table_number(&usage->threads, &more->key);
	struct thread_usage *thread = table_at(&usage->threads, number);

	thread->parent = MAX(thread->parent, more->parent);
	thread->life.start = thread->life.end ? MIN(thread->life.start, more->life.start) : more->life.start;
	thread->life.end = MAX(thread->life.end, more->life.end);
}

/* Ties are broken so that the order of adding does not matter. */
void site_usage_add(struct site_usage *to, const struct site_usage *from)
{
	to->time += from->time;
	to->count += from->count;
	if ((COMPARE(range_length(from->longest), range_length(to->longest))
		     ?: COMPARE(from->longest.start, to->longest.start)) > 0)
		to->longest = from->longest;
	if ((COMPARE(from->last.end, to->last.end) ?: COMPARE(from->last.start, to->last.start)) > 0)
		to->last = from->last;
}

void wait_usage_add(struct wait_usage *usage, const struct located_sample *located,
		    const struct wait_evidence *evidence)
{
	struct recorded_thread thread = { located->recording, located->sample.pid, located->sample.tid };
	struct range whole = { evidence->wait_start, evidence->time.end };

	add_thread(usage, &(struct thread_usage){ thread, evidence->parent, evidence->time });
	if (!located->stretch.wait)
		return;
	struct site_usage wait = { { located->stretch.wait, thread, 0 },
				   range_length(evidence->time),
				   whole.start == evidence->time.start,
				   whole,
				   whole };

	if (located->stretch.is_untimed)
		wait.longest = wait.last = (struct range){ 0 };
	site_usage_add(table_insert(&usage->sites, &wait.key, NULL), &wait);
}

void wait_usage_merge(struct wait_usage *into, const struct wait_usage *from)
{
	table_for_each (const struct thread_usage, thread, &from->threads)
		add_thread(into, thread);
	table_for_each (const struct site_usage, site, &from->sites)
		site_usage_add(table_insert(&into->sites, &site->key, NULL), site);
}
