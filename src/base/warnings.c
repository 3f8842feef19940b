#include "base/warnings.h"

#include "base/text.h"

void warnings_init(struct warnings *warnings)
{
	*warnings = (struct warnings){ 0 };
	pthread_mutex_init(&warnings->lock, NULL);
}

void warnings_deinit(struct warnings *warnings)
{
	pthread_mutex_destroy(&warnings->lock);
	names_deinit(&warnings->texts);
	vec_deinit(&warnings->list);
}

void warnings_add(struct warnings *warnings, const char *format, ...)
{
	FORMAT_ARGUMENTS(text, format);
	pthread_mutex_lock(&warnings->lock);
	const char *kept = names_add_new(&warnings->texts, text);
	if (kept)
		vec_push(&warnings->list, kept);
	pthread_mutex_unlock(&warnings->lock);
	free(text);
}

const char *warnings_take(struct warnings *warnings)
{
	pthread_mutex_lock(&warnings->lock);
	size_t waiting = warnings->list.count - warnings->taken;
	if (waiting && warnings->sorted_count != warnings->list.count)
		qsort(warnings->list.items + warnings->taken, waiting, sizeof *warnings->list.items,
		      text_compare_items);
	warnings->sorted_count = warnings->list.count;
	const char *first = waiting ? warnings->list.items[warnings->taken++] : NULL;
	pthread_mutex_unlock(&warnings->lock);
	return first;
}
