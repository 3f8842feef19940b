#include "perfdata/header/features.h"

#include "base/text.h"

enum { USUAL_CACHE_LINE = 64, LARGEST_CACHE_LINE = 1024 };

struct reader feature_reader(const struct header *header, enum feature feature)
{
	return reader_of(header->features[feature], header->swap != HOST_IS_BIG_ENDIAN);
}

const char *feature_read_string(struct reader *in)
{
	struct reader text = reader_part(in, reader_u32(in));

	return reader_string(&text);
}

const char *feature_string(const struct header *header, enum feature feature)
{
	struct reader in = feature_reader(header, feature);
	const char *text = feature_read_string(&in);

	return *text ? text : NULL;
}

bool feature_sample_times(const struct header *header, uint64_t *first, uint64_t *last)
{
	struct reader in = feature_reader(header, FEATURE_SAMPLE_TIMES);

	*first = reader_u64(&in);
	*last = reader_u64(&in);
	return *last && *first <= *last;
}

static const char *read_capabilities(struct reader *in, const char *wanted)
{
	const char *found = NULL;

	for (uint32_t left = reader_u32(in); left && !in->failed; left--) {
		const char *name = feature_read_string(in), *value = feature_read_string(in);

		if (text_equal(name, wanted))
			found = value;
	}
	return found;
}

const char *feature_pmu_capability(const struct header *header, const struct event *event, const char *name)
{
	struct reader core = feature_reader(header, FEATURE_CPU_PMU_CAPS);
	struct reader in = feature_reader(header, FEATURE_PMU_CAPS);
	const char *any = read_capabilities(&core, name);

	for (uint32_t left = reader_u32(&in); left && !in.failed; left--) {
		const char *value = read_capabilities(&in, name), *pmu = feature_read_string(&in);

		if (value && event->pmu && text_equal(pmu, event->pmu))
			return value;
		if (!any)
			any = value;
	}
	return any;
}

unsigned feature_cache_line(const struct header *header)
{
	struct reader stated = feature_reader(header, FEATURE_CACHE_LINE);
	struct reader caches = feature_reader(header, FEATURE_CACHES);
	uint32_t size = reader_u32(&stated);

	/* A version, a count and the first cache's level come before its line size. */
	if (!size && reader_skip(&caches, 3 * sizeof(uint32_t)))
		size = reader_u32(&caches);
	return size >= 16 && size <= LARGEST_CACHE_LINE && !(size & (size - 1)) ? size : USUAL_CACHE_LINE;
}
