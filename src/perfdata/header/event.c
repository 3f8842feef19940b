#include "perfdata/header/event.h"

#include <time.h>

enum attr_offset {
	ATTR_CONFIG = 8,
	ATTR_PERIOD = 16,
	ATTR_SAMPLE_TYPE = 24,
	ATTR_READ_FORMAT = 32,
	ATTR_FLAGS = 40,
	ATTR_BREAKPOINT_TYPE = 52,
	ATTR_BREAKPOINT_ADDRESS = 56,
	ATTR_BRANCH_FILTER = 72,
	ATTR_USER_REGISTERS = 80,
	ATTR_CLOCK_ID = 92,
	ATTR_INTERRUPT_REGISTERS = 96,
	ATTR_MAX_STACK = 108,
};

enum attr_flag {
	FLAG_INHERIT = 1,
	FLAG_EXCLUDE_USER = 4,
	FLAG_EXCLUDE_KERNEL = 5,
	FLAG_FREQUENCY = 10,
	FLAG_PRECISE_IP = 15,
	FLAG_SAMPLE_ID_ALL = 18,
	FLAG_USE_CLOCK_ID = 25,
	FLAG_CONTEXT_SWITCH = 26,
	FLAG_WRITE_BACKWARD = 27,
	FLAG_DEFER_CALLCHAIN = 38,
};

/* Zero where an old attr ends before the field. */
static uint64_t attr_word(struct span attr, enum attr_offset offset, bool swap)
{
	return attr.size >= offset + sizeof(uint64_t) ? load_u64(attr.data + offset, swap) : 0;
}

static uint8_t size_of_fields(const struct event *event, uint64_t fields)
{
	return sizeof(uint64_t) * __builtin_popcountll(event->sample_type & fields);
}

/* Returns where the field lies, or 0 if the event lacks it. Fields are placed in their order. */
static uint8_t place_field(struct event *event, enum sample_field field)
{
	uint8_t size = size_of_fields(event, field);

	event->fixed_size += size;
	return size ? event->fixed_size - size : 0;
}

static void locate_fields(struct event *event)
{
	const uint64_t from_id = SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER;

	event->fixed_size = RECORD_HEADER_SIZE;
	uint8_t identifier_at = place_field(event, SAMPLE_IDENTIFIER);
	event->ip_at = place_field(event, SAMPLE_IP);
	event->tid_at = place_field(event, SAMPLE_TID);
	event->time_at = place_field(event, SAMPLE_TIME);
	event->address_at = place_field(event, SAMPLE_ADDR);
	uint8_t id_at = place_field(event, SAMPLE_ID);
	event->id_at = identifier_at ? identifier_at : id_at;
	place_field(event, SAMPLE_STREAM_ID);
	event->cpu_at = place_field(event, SAMPLE_CPU);
	event->period_at = place_field(event, SAMPLE_PERIOD);
	if (!event->stamps_all_records)
		return;
	event->time_from_end = event->time_at ? size_of_fields(event, SAMPLE_TIME | from_id) : 0;
	event->id_from_end = identifier_at ? sizeof(uint64_t) : id_at ? size_of_fields(event, from_id) : 0;
	event->trailer_size = size_of_fields(event, SAMPLE_TID | SAMPLE_TIME | from_id);
}

void event_parse(struct event *event, struct span attr, bool swap)
{
	uint64_t flags = attr_word(attr, ATTR_FLAGS, swap);

	assert(attr.size >= ATTR_MIN_SIZE);
	*event = (struct event){
		.group_size = 1,
		.type = load_u32(attr.data, swap),
		.attr_size = attr.size,
		.config = attr_word(attr, ATTR_CONFIG, swap),
		.period = attr_word(attr, ATTR_PERIOD, swap),
		.sample_type = attr_word(attr, ATTR_SAMPLE_TYPE, swap),
		.read_format = attr_word(attr, ATTR_READ_FORMAT, swap),
		.branch_filter = attr_word(attr, ATTR_BRANCH_FILTER, swap),
		.user_registers = attr_word(attr, ATTR_USER_REGISTERS, swap),
		.interrupt_registers = attr_word(attr, ATTR_INTERRUPT_REGISTERS, swap),
		.breakpoint_address = attr_word(attr, ATTR_BREAKPOINT_ADDRESS, swap),
		.breakpoint_type = load_u32(attr.data + ATTR_BREAKPOINT_TYPE, swap),
		.overwrites = bit_field(flags, FLAG_WRITE_BACKWARD, 1, swap),
		.records_switches = bit_field(flags, FLAG_CONTEXT_SWITCH, 1, swap),
		.precise_ip = bit_field(flags, FLAG_PRECISE_IP, 2, swap),
		.is_frequency = bit_field(flags, FLAG_FREQUENCY, 1, swap),
		.inherits = bit_field(flags, FLAG_INHERIT, 1, swap),
		.stamps_all_records = bit_field(flags, FLAG_SAMPLE_ID_ALL, 1, swap),
		.defers_call_chains = bit_field(flags, FLAG_DEFER_CALLCHAIN, 1, swap),
		.excludes_user = bit_field(flags, FLAG_EXCLUDE_USER, 1, swap),
		.excludes_kernel = bit_field(flags, FLAG_EXCLUDE_KERNEL, 1, swap),
	};
	if (bit_field(flags, FLAG_USE_CLOCK_ID, 1, swap) && attr.size >= ATTR_CLOCK_ID + sizeof(uint32_t))
		event->uses_monotonic_clock = load_u32(attr.data + ATTR_CLOCK_ID, swap) == CLOCK_MONOTONIC;
	if (attr.size >= ATTR_MAX_STACK + sizeof(uint16_t))
		event->max_stack = load_u16(attr.data + ATTR_MAX_STACK, swap);
	if (!event->max_stack)
		event->max_stack = USUAL_MAX_STACK;
	locate_fields(event);
}

static const char *base_name(const struct event *event, struct arena *arena)
{
	static const char *const hardware[] = {
		"cycles",
		"instructions",
		"cache-references",
		"cache-misses",
		"branches",
		"branch-misses",
		"bus-cycles",
		"stalled-cycles-frontend",
		"stalled-cycles-backend",
		"ref-cycles",
	};
	static const char *const software[] = {
		"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
		"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
		"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
	};
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const uses[][2] = {
		{ "loads", "load-misses" },
		{ "stores", "store-misses" },
		{ "prefetches", "prefetch-misses" },
	};
	/* On a hybrid processor the upper half says which kind of core counts. */
	uint32_t number = (uint32_t)event->config;
	uint8_t cache = number, use = number >> 8, result = number >> 16;
	unsigned long long config = event->config;

	if (event->type == EVENT_HARDWARE && number < ARRAY_SIZE(hardware))
		return hardware[number];
	if (event->type == EVENT_SOFTWARE && config < ARRAY_SIZE(software))
		return software[config];
	if (event->type == EVENT_CACHE && cache < ARRAY_SIZE(caches) && use < ARRAY_SIZE(uses) && result < 2)
		return arena_printf(arena, "%s-%s", caches[cache], uses[use][result]);
	if (event->type == EVENT_BREAKPOINT)
		return arena_printf(arena, "mem:%#llx", (unsigned long long)event->breakpoint_address);
	if (event->type == EVENT_RAW)
		return arena_printf(arena, "raw %#llx", config);
	if (event->type == EVENT_TRACEPOINT)
		return arena_printf(arena, "tracepoint %llu", config);
	if (event->pmu)
		return arena_printf(arena, "%s/config=%#llx/", event->pmu, config);
	return arena_printf(arena, "type %u, config %#llx", event->type, config);
}

const char *event_default_name(const struct event *event, struct arena *arena)
{
	const char *level = event->excludes_kernel ? "u" : event->excludes_user ? "k" : "";

	return arena_printf(arena, "%s%s%s%.*s", base_name(event, arena),
			    *level || event->precise_ip ? ":" : "", level, event->precise_ip, "ppp");
}
