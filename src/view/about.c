#include "view/about.h"

#include <inttypes.h>

#include "perfdata/header/features.h"

PRINTF_LIKE(3, 4) static void add(struct about *about, const char *name, const char *format, ...)
{
	FORMAT_ARGUMENTS(value, format);

	vec_push(&about->facts, (struct fact){ name, arena_strdup(&about->arena, value) });
	free(value);
}

static void add_string(struct about *about, const struct header *header, const char *name,
		       enum feature feature)
{
	const char *value = feature_string(header, feature);

	if (value)
		add(about, name, "%s", value);
}

static void add_machine(struct about *about, const struct header *header)
{
	struct reader cpus = feature_reader(header, FEATURE_CPU_COUNT),
		      memory = feature_reader(header, FEATURE_TOTAL_MEMORY);
	uint32_t available = reader_u32(&cpus), online = reader_u32(&cpus);
	uint64_t kilobytes = reader_u64(&memory);

	add_string(about, header, "hostname", FEATURE_HOSTNAME);
	add_string(about, header, "os release", FEATURE_OS_RELEASE);
	add_string(about, header, "perf version", FEATURE_VERSION);
	add_string(about, header, "arch", FEATURE_ARCH);
	if (!cpus.failed) {
		add(about, "nrcpus online", "%u", online);
		add(about, "nrcpus avail", "%u", available);
	}
	add_string(about, header, "cpudesc", FEATURE_CPU_DESCRIPTION);
	add_string(about, header, "cpuid", FEATURE_CPU_ID);
	if (!memory.failed)
		add(about, "total memory", "%" PRIu64 " kB", kilobytes);
}

static void add_command_line(struct about *about, const struct header *header)
{
	struct reader in = feature_reader(header, FEATURE_COMMAND_LINE);
	struct buffer line = { 0 };

	for (uint32_t left = reader_u32(&in); left && !in.failed; left--)
		buffer_printf(&line, "%s%s", line.size ? " " : "", feature_read_string(&in));
	if (line.size)
		add(about, "cmdline", "%s", buffer_string(&line));
	buffer_deinit(&line);
}

static void add_event(struct about *about, const struct event *event)
{
	static const char *const field_names[] = {
		"IP",
		"TID",
		"TIME",
		"ADDR",
		"READ",
		"CALLCHAIN",
		"ID",
		"CPU",
		"PERIOD",
		"STREAM_ID",
		"RAW",
		"BRANCH_STACK",
		"REGS_USER",
		"STACK_USER",
		"WEIGHT",
		"DATA_SRC",
		"IDENTIFIER",
		"TRANSACTION",
		"REGS_INTR",
		"PHYS_ADDR",
		"AUX",
		"CGROUP",
		"DATA_PAGE_SIZE",
		"CODE_PAGE_SIZE",
		"WEIGHT_STRUCT",
	};
	struct buffer fields = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(field_names); i++)
		if (event->sample_type & BIT(i))
			buffer_printf(&fields, "%s%s", fields.size ? "|" : "", field_names[i]);
	add(about, "event",
	    "name = %s, type = %u, size = %u, config = %#" PRIx64
	    ", { sample_period, sample_freq } = %" PRIu64 ", sample_type = %s, freq = %d, precise_ip = %u",
	    event->recorded_name, event->type, event->attr_size, event->config, event->period,
	    buffer_string(&fields), event->is_frequency, event->precise_ip);
	buffer_deinit(&fields);
}

static void add_times(struct about *about, const struct header *header)
{
	uint64_t first, last;

	if (!feature_sample_times(header, &first, &last))
		return;
	add(about, "time of first sample", "%" PRIu64 ".%06" PRIu64, first / SECOND, first % SECOND / 1000);
	add(about, "time of last sample", "%" PRIu64 ".%06" PRIu64, last / SECOND, last % SECOND / 1000);
	add(about, "sample duration", "%.3f ms", (double)(last - first) / 1e6);
}

void about_init(struct about *about, const struct recording_info *recording)
{
	const struct header *header = recording->header;
	char date[64];
	struct tm time;

	*about = (struct about){ 0 };
	if (recording->modified.tv_sec && localtime_r(&recording->modified.tv_sec, &time) &&
	    strftime(date, sizeof date, "%c", &time))
		add(about, "captured on", "%s", date);
	if (!recording->is_pipe) {
		add(about, "data offset", "%" PRIu64, recording->data_offset);
		add(about, "data size", "%" PRIu64, recording->data_size);
	}
	add_machine(about, header);
	add_command_line(about, header);
	vec_for_each (event, &header->events)
		if (!(*event)->is_wall)
			add_event(about, *event);
	vec_for_each (event, &header->events)
		if ((*event)->group_size > 1)
			add(about, "group", "%s",
			    events_title((const struct event *const *)event, (*event)->group_size,
					 &about->arena));
	add_times(about, header);
}

void about_deinit(struct about *about)
{
	vec_deinit(&about->facts);
	arena_deinit(&about->arena);
}

struct record_stats record_stats_of(const struct record_counts *counts)
{
	struct record_stats stats = { counts->unknown,
				      .types[RECORD_TYPE_COUNT] = { "UNKNOWN", counts->unknown, 0 } };

	for (uint32_t type = 0; type < RECORD_TYPE_COUNT; type++) {
		stats.types[type] = (struct record_share){ record_type_name(type), counts->by_type[type], 0 };
		stats.total += counts->by_type[type];
	}
	for (size_t i = 0; i < ARRAY_SIZE(stats.types); i++)
		stats.types[i].percent = percent_of(stats.types[i].count, stats.total);
	return stats;
}
