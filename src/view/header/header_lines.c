#include "view/header/header_lines.h"

#include "base/clock.h"
#include "binary/kernel/bpf.h"
#include "perfdata/header/features.h"
#include "view/header/attributes.h"

#define RULE "========"

void header_line(struct header_lines *lines, const char *format, ...)
{
	FORMAT_ARGUMENTS(text, format);

	vec_push(&lines->list, arena_strdup(&lines->arena, text));
	free(text);
}

static void add_made_line(struct header_lines *lines, struct buffer *text)
{
	vec_push(&lines->list, buffer_move_to_arena(text, &lines->arena));
}

static void describe_cpu_count(struct header_lines *lines, UNUSED const struct header *header,
			       struct reader *in)
{
	uint32_t available = reader_u32(in);

	header_line(lines, "nrcpus online : %u", reader_u32(in));
	header_line(lines, "nrcpus avail : %u", available);
}

static void describe_total_memory(struct header_lines *lines, UNUSED const struct header *header,
				  struct reader *in)
{
	header_line(lines, "total memory : %" PRIu64 " kB", reader_u64(in));
}

static void describe_command_line(struct header_lines *lines, UNUSED const struct header *header,
				  struct reader *in)
{
	struct buffer text = { 0 };

	buffer_text(&text, "cmdline : ");
	for_each_listed (in) {
		for (const char *c = feature_read_string(in); *c; c++) {
			buffer_repeat(&text, '\\', *c == '\'');
			buffer_char(&text, *c);
		}
		buffer_char(&text, ' ');
	}
	add_made_line(lines, &text);
}

static void describe_events(struct header_lines *lines, const struct header *header, UNUSED struct reader *in)
{
	for (size_t i = 0; i < header->attrs.count; i++) {
		struct reader ids = reader_of(header->attrs.items[i].ids, header->swap != HOST_IS_BIG_ENDIAN);
		struct buffer text = { 0 };

		buffer_printf(&text, "event : name = %s, ", header->events.items[i]->recorded_name);
		for (const char *before = ", id = { "; reader_left(&ids); before = ", ") {
			buffer_printf(&text, "%s%" PRIu64, before, reader_u64(&ids));
			buffer_text(&text, reader_left(&ids) ? "" : " }");
		}
		buffer_text(&text, ", ");
		attributes_describe(&text, header, i, " = ");
		add_made_line(lines, &text);
	}
}

static void describe_pmus(struct header_lines *lines, UNUSED const struct header *header, struct reader *in)
{
	struct buffer list = { 0 };

	for_each_listed (in) {
		uint32_t type = reader_u32(in);

		buffer_printf(&list, "%s%s = %u", list.size ? ", " : "", feature_read_string(in), type);
	}
	header_line(lines, "pmu mappings: %s", list.size ? buffer_string(&list) : "not available");
	buffer_deinit(&list);
}

static void describe_groups(struct header_lines *lines, const struct header *header, UNUSED struct reader *in)
{
	vec_for_each (event, &header->events) {
		struct buffer text = { 0 };

		if ((*event)->group_size < 2)
			continue;
		buffer_text(&text, "group: ");
		group_describe(&text, header, *event);
		add_made_line(lines, &text);
	}
}

static void describe_times(struct header_lines *lines, UNUSED const struct header *header, struct reader *in)
{
	uint64_t first = reader_u64(in), last = reader_u64(in);

	header_line(lines, "time of first sample : %" PRIu64 ".%06" PRIu64, first / SECOND,
		    first % SECOND / 1000);
	header_line(lines, "time of last sample : %" PRIu64 ".%06" PRIu64, last / SECOND,
		    last % SECOND / 1000);
	header_line(lines, "sample duration : %10.3f ms", (double)(last - MIN(first, last)) / MILLISECOND);
}

static void describe_resolution(struct header_lines *lines, UNUSED const struct header *header,
				struct reader *in)
{
	uint64_t nanoseconds = reader_u64(in);

	header_line(lines, "clockid frequency: %g MHz", nanoseconds ? 1000 / (double)nanoseconds : 0);
}

static void describe_folder(struct header_lines *lines, UNUSED const struct header *header, struct reader *in)
{
	header_line(lines, "directory data version : %" PRIu64, reader_u64(in));
}

static void describe_bpf_programs(struct header_lines *lines, const struct header *header,
				  UNUSED struct reader *in)
{
	struct bpf_function *functions;
	size_t count = bpf_list_functions(feature_reader(header, FEATURE_BPF_PROGRAMS),
					  feature_reader(header, FEATURE_BPF_BTF), &functions, &lines->arena);

	if (!count)
		header_line(lines, "bpf_prog_info empty");
	array_for_each (function, functions, count) {
		const char *place = arena_printf(&lines->arena, "%s addr 0x%" PRIx64 " size %u",
						 function->name, function->address, function->size);

		if (function->is_alone) {
			header_line(lines, "bpf_prog_info %u: %s", function->program, place);
			continue;
		}
		if (!function->index)
			header_line(lines, "bpf_prog_info %u:", function->program);
		header_line(lines, "\tsub_prog %u: %s", function->index, place);
	}
}

static void describe_bpf_types(struct header_lines *lines, UNUSED const struct header *header,
			       struct reader *in)
{
	size_t before = lines->list.count;

	for_each_listed (in) {
		header_line(lines, "btf info of id %u", reader_u32(in));
		reader_skip(in, reader_u32(in));
	}
	if (lines->list.count == before)
		header_line(lines, "btf info empty");
}

static void describe_compression(struct header_lines *lines, UNUSED const struct header *header,
				 struct reader *in)
{
	reader_u32(in); /* a version */
	uint32_t type = reader_u32(in), level = reader_u32(in);

	header_line(lines, "compressed : %s, level = %u, ratio = %u", type == 1 ? "Zstd" : "Unknown", level,
		    reader_u32(in));
}

/* Without a `pmu`, its name follows them. */
static void add_capabilities(struct header_lines *lines, struct reader *in, const char *pmu)
{
	struct buffer list = { 0 };

	for_each_listed (in) {
		buffer_printf(&list, "%s%s=", list.size ? ", " : "", feature_read_string(in));
		buffer_text(&list, feature_read_string(in));
	}
	header_line(lines, "%s pmu capabilities: %s", pmu ?: feature_read_string(in),
		    list.size ? buffer_string(&list) : "not available");
	buffer_deinit(&list);
}

static void describe_cpu_capabilities(struct header_lines *lines, UNUSED const struct header *header,
				      struct reader *in)
{
	add_capabilities(lines, in, "cpu");
}

static void describe_capabilities(struct header_lines *lines, UNUSED const struct header *header,
				  struct reader *in)
{
	for_each_listed (in)
		add_capabilities(lines, in, NULL);
}

/* In local time; "" if that cannot be told. */
static const char *date_text(struct header_lines *lines, time_t seconds, bool is_numeric)
{
	char date[64];
	struct tm time;

	return localtime_r(&seconds, &time) &&
			       (is_numeric ? strftime(date, sizeof date, "%F %T", &time)
					   : strftime(date, sizeof date, "%a %b %e %T %Y", &time))
		       ? arena_strdup(&lines->arena, date)
		       : "";
}

static void describe_clock(struct header_lines *lines, UNUSED const struct header *header, struct reader *in)
{
	static const char *const names[] = { [CLOCK_REALTIME] = "realtime",
					     [CLOCK_MONOTONIC] = "monotonic",
					     [CLOCK_MONOTONIC_RAW] = "monotonic_raw",
					     [CLOCK_BOOTTIME] = "boottime",
					     [CLOCK_TAI] = "tai" };

	reader_u32(in); /* a version */
	uint32_t clock = reader_u32(in);
	uint64_t date = reader_u64(in), time = reader_u64(in), microseconds = date % SECOND / 1000;
	const char *name = clock < ARRAY_SIZE(names) && names[clock] ? names[clock] : "(not found)";

	header_line(lines, "clockid: %s (%u)", name, clock);
	header_line(lines,
		    "reference time: %s.%06" PRIu64 " = %" PRIu64 ".%06" PRIu64 " (TOD) = %" PRIu64
		    ".%09" PRIu64 " (%s)",
		    date_text(lines, (time_t)(date / SECOND), true), microseconds, date / SECOND,
		    microseconds, time / SECOND, time % SECOND, name);
}

static void describe_elf_machine(struct header_lines *lines, UNUSED const struct header *header,
				 struct reader *in)
{
	header_line(lines, "e_machine : %u", reader_u32(in));
	header_line(lines, "  e_flags : %u", reader_u32(in));
}

static void describe_cache_line(struct header_lines *lines, UNUSED const struct header *header,
				struct reader *in)
{
	header_line(lines, "cacheline size: %u", reader_u32(in));
}

/* By their numbers, from 1. */
static const struct shown_feature {
	const char *name;
	feature_describer *describe;
	const char *label; /* of one that is a string */
	const char *sentence; /* of one that only has to be there */
	bool is_topology;
} features[] = {
	{ .name = "TRACING_DATA" },
	{ .name = "BUILD_ID" },
	{ "HOSTNAME", .label = "hostname" },
	{ "OSRELEASE", .label = "os release" },
	{ "VERSION", .label = "perf version" },
	{ "ARCH", .label = "arch" },
	{ "NRCPUS", .describe = describe_cpu_count },
	{ "CPUDESC", .label = "cpudesc" },
	{ "CPUID", .label = "cpuid" },
	{ "TOTAL_MEM", .describe = describe_total_memory },
	{ "CMDLINE", .describe = describe_command_line },
	{ "EVENT_DESC", .describe = describe_events },
	{ "CPU_TOPOLOGY", describe_cpus, .is_topology = true },
	{ "NUMA_TOPOLOGY", describe_nodes, .is_topology = true },
	{ "BRANCH_STACK", .sentence = "contains samples with branch stack" },
	{ "PMU_MAPPINGS", .describe = describe_pmus },
	{ "GROUP_DESC", .describe = describe_groups },
	{ "AUXTRACE", .sentence = "contains AUX area data (e.g. instruction trace)" },
	{ .name = "STAT" },
	{ "CACHE", describe_caches, .is_topology = true },
	{ "SAMPLE_TIME", .describe = describe_times },
	{ "MEM_TOPOLOGY", describe_memory, .is_topology = true },
	{ "CLOCKID", .describe = describe_resolution },
	{ "DIR_FORMAT", .describe = describe_folder },
	{ "BPF_PROG_INFO", .describe = describe_bpf_programs },
	{ "BPF_BTF", .describe = describe_bpf_types },
	{ "COMPRESSED", .describe = describe_compression },
	{ "CPU_PMU_CAPS", .describe = describe_cpu_capabilities },
	{ "CLOCK_DATA", .describe = describe_clock },
	{ "HYBRID_TOPOLOGY", describe_hybrid_cpus, .is_topology = true },
	{ "PMU_CAPS", .describe = describe_capabilities },
	{ "CPU_DOMAIN_INFO", describe_domains, .is_topology = true },
	{ "E_MACHINE", .describe = describe_elf_machine },
	{ "CLN_SIZE", .describe = describe_cache_line },
};

void header_lines_add_feature(struct header_lines *lines, const struct header *header, uint64_t number,
			      bool with_topology)
{
	if (!number || number > ARRAY_SIZE(features))
		return;
	const struct shown_feature *feature = &features[number - 1];
	struct reader in = feature_reader(header, number);

	if (feature->is_topology && !with_topology)
		header_line(lines, "%s info available, use -I to display", feature->name);
	else if (feature->describe)
		feature->describe(lines, header, &in);
	else if (feature->label)
		header_line(lines, "%s : %s", feature->label, feature_read_string(&in));
	else if (feature->sentence)
		header_line(lines, "%s", feature->sentence);
}

/* The events are known without their feature too. */
static void add_features(struct header_lines *lines, const struct header *header, bool with_topology)
{
	for (unsigned number = 1; number <= ARRAY_SIZE(features); number++)
		if (header->features[number].data || number == FEATURE_EVENT_DESCRIPTIONS)
			header_lines_add_feature(lines, header, number, with_topology);
}

static void add_missing_features(struct header_lines *lines, const struct header *header)
{
	struct buffer text = { 0 };

	buffer_text(&text, "missing features: ");
	for (unsigned number = 1; number <= ARRAY_SIZE(features); number++)
		if (!header->features[number].data)
			buffer_printf(&text, "%s ", features[number - 1].name);
	add_made_line(lines, &text);
}

void header_lines_make(struct header_lines *lines, const struct recording_info *recording, bool with_topology)
{
	*lines = (struct header_lines){ 0 };
	header_line(lines, RULE);
	/* What comes through a pipe is captured now. */
	header_line(lines, "captured on    : %s",
		    date_text(lines, recording->modified.tv_sec ?: time(NULL), false));
	header_line(lines, "header version : 1");
	header_line(lines, "data offset    : %" PRIu64, recording->data_offset);
	header_line(lines, "data size      : %" PRIu64, recording->data_size);
	header_line(lines, "feat offset    : %" PRIu64, recording->data_offset + recording->data_size);
	if (!recording->is_pipe) {
		add_features(lines, recording->header, with_topology);
		add_missing_features(lines, recording->header);
	}
	header_line(lines, RULE);
	vec_push(&lines->list, "");
	if (recording->is_pipe)
		add_features(lines, recording->header, with_topology);
}

void header_lines_deinit(struct header_lines *lines)
{
	vec_deinit(&lines->list);
	arena_deinit(&lines->arena);
}
