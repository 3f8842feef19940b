#include "base/warnings.h"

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
	va_list arguments;

	va_start(arguments, format);
	char *text = xvasprintf(format, arguments);
	va_end(arguments);

	pthread_mutex_lock(&warnings->lock);
	size_t known = warnings->texts.by_hash.count;
	const char *kept = names_intern(&warnings->texts, text);
	if (warnings->texts.by_hash.count > known)
		vec_push(&warnings->list, kept);
	pthread_mutex_unlock(&warnings->lock);
	free(text);
}

const char *warnings_take(struct warnings *warnings)
{
	const char *first = NULL;

	pthread_mutex_lock(&warnings->lock);
	const char **list = warnings->list.items;
	for (size_t i = warnings->taken; i < warnings->list.count; i++) {
		if (first && strcmp(list[i], first) > 0)
			continue;
		first = list[i];
		list[i] = list[warnings->taken];
		list[warnings->taken] = first;
	}
	warnings->taken += first != NULL;
	pthread_mutex_unlock(&warnings->lock);
	return first;
}
