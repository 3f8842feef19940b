#include "perfdata/header/pmu.h"

#include <ctype.h>

#include "base/text.h"
#include "perfdata/header/features.h"
#include "perfdata/records/burst.h"
#include "perfdata/records/wait.h"

enum {
	BREAKPOINT_ON_EXECUTION = 4,
	POWER_MARK = 1 << 8, /* in a raw event's code */
	INTEL_MEM_LOADS_AUX = 0x8203,
	ARM64_LINK_REGISTER = 30,
};

/* The architectures whose PMUs or call chains differ from the rest. */
enum family { FAMILY_UNKNOWN, FAMILY_ARM, FAMILY_ARM64, FAMILY_POWER, FAMILY_OTHER };

static enum family family_of(const struct header *header)
{
	static const struct {
		const char *prefix;
		enum family family;
	} machines[] = {
		{ "aarch64", FAMILY_ARM64 }, { "arm64", FAMILY_ARM64 },	  { "arm", FAMILY_ARM },
		{ "ppc", FAMILY_POWER },     { "powerpc", FAMILY_POWER },
	};
	const char *machine = feature_string(header, FEATURE_ARCH);

	for (size_t i = 0; machine && i < ARRAY_SIZE(machines); i++)
		if (text_starts_with(machine, machines[i].prefix))
			return machines[i].family;
	return machine ? FAMILY_OTHER : FAMILY_UNKNOWN;
}

/* Whether the event is called `name`, with or without modifiers. */
static bool is_called(const struct event *event, const char *name)
{
	size_t length = strlen(name);

	return strncmp(event->recorded_name, name, length) == 0 &&
	       (!event->recorded_name[length] || event->recorded_name[length] == ':');
}

static bool is_of_pmu(const struct event *event, const char *prefix)
{
	return text_starts_with(event->pmu ? event->pmu : event->recorded_name, prefix);
}

/* `perf inject --itrace` gives these the type and the config of cycles, so only their names tell. */
static bool has_spe_name(const struct event *event)
{
	static const char *const names[] = { "l1d-miss",      "l1d-access", "llc-miss", "llc-access",
					     "tlb-miss",      "tlb-access", "branch",	"branch-miss",
					     "remote-access", "memory" };

	for (size_t i = 0; event->type == EVENT_HARDWARE && i < ARRAY_SIZE(names); i++)
		if (is_called(event, names[i]))
			return true;
	return false;
}

/*
 * Whether `perf inject` made the event from an SPE trace. One such is called "instructions", as a plain
 * counter is. A counter is inherited or has a frequency, as a rule, and has neither SPE's fields nor other
 * SPE events beside it.
 */
static bool is_from_spe(const struct header *header, const struct event *event)
{
	enum { SPE_EVENTS = 11 };

	if (is_of_pmu(event, "arm_spe") || has_spe_name(event))
		return true;
	if (event->type != EVENT_HARDWARE || event->config > HARDWARE_INSTRUCTIONS ||
	    !is_called(event, "instructions") || event->is_frequency || event->inherits)
		return false;
	if (event->sample_type & SAMPLE_DATA_SRC &&
	    (event->sample_type & SAMPLE_WEIGHT || event->period <= 1))
		return true;
	for (size_t i = event->index - MIN(event->index, SPE_EVENTS);
	     i < MIN(header->events.count, (size_t)event->index + SPE_EVENTS); i++)
		if (has_spe_name(header->events.items[i]) &&
		    header->events.items[i]->sample_type == event->sample_type)
			return true;
	return false;
}

/* POWER follows a marked instruction through the pipeline, and reports its address. */
static bool is_marked(const struct event *event)
{
	const char *name = event->recorded_name;
	bool is_named_by_code =
		(name[0] == 'r' && isxdigit((unsigned char)name[1])) || strstr(name, "event=");

	return strcasestr(name, "pm_mrk_") || strstr(name, "mem-loads") || strstr(name, "mem-stores") ||
	       (event->type == EVENT_RAW && is_named_by_code && event->config & POWER_MARK);
}

bool pmu_counts_cycles(const struct event *event)
{
	uint32_t number = (uint32_t)event->config;

	if (event->type == EVENT_HARDWARE)
		return number == HARDWARE_CYCLES || number == HARDWARE_REFERENCE_CYCLES;
	return strstr(event->recorded_name, "cycles");
}

/* On AMD, a request for precision is served by IBS. */
static bool is_ibs(const struct header *header, const struct event *event)
{
	const char *processor = feature_string(header, FEATURE_CPU_ID);

	return is_of_pmu(event, "ibs_") ||
	       (event->precise_ip && event->may_interrupt_late && processor &&
		(text_starts_with(processor, "AuthenticAMD") || text_starts_with(processor, "HygonGenuine")));
}

static enum precision precision_of(const struct header *header, const struct event *event, enum family family)
{
	bool is_arm = family == FAMILY_ARM || family == FAMILY_ARM64;

	if (event_is_clock(event))
		return PRECISION_NEXT;
	if (event->type == EVENT_SOFTWARE || event->type == EVENT_TRACEPOINT)
		return PRECISION_EXACT;
	/* Arm stops before a watched access, and the others after it. */
	if (event->type == EVENT_BREAKPOINT)
		return event->breakpoint_type & BREAKPOINT_ON_EXECUTION || is_arm ? PRECISION_EXACT
										  : PRECISION_NEXT;
	if (event->is_from_spe || (family == FAMILY_POWER && is_marked(event)))
		return PRECISION_EXACT;
	/* A PEBS sample that is not flagged as exact is one instruction late. */
	bool is_pebs = event->precise_ip && !is_arm && family != FAMILY_POWER && !is_ibs(header, event);
	return is_pebs || pmu_counts_cycles(event) ? PRECISION_NEXT : PRECISION_ROUGH;
}

static uint16_t call_stack_size(const struct header *header, const struct event *event)
{
	enum { USUAL_SIZE = 32 };
	uint64_t size;

	if (!(event->sample_type & SAMPLE_BRANCH_STACK) || !(event->branch_filter & BRANCH_CALL_STACK))
		return 0;
	const char *stated = feature_pmu_capability(header, event, "branches");
	return stated && text_to_u64(stated, 10, &size) && size <= UINT16_MAX ? size : USUAL_SIZE;
}

/* Our own sampler raises the limit of a chain only where it unwinds, and always unwinds beside bursts. */
static bool has_unwound_chains(const struct header *header, const struct event *event)
{
	const char *writer = feature_string(header, FEATURE_VERSION);

	if (!event_is_clock(event) && !text_equal(event->recorded_name, PTRACE_WAITS_NAME))
		return false;
	return (writer && text_starts_with(writer, "hotlens ") && event->max_stack > USUAL_MAX_STACK) ||
	       (event->index + 1 < header->events.count &&
		text_equal(header->events.items[event->index + 1]->recorded_name, BURST_EVENT_NAME));
}

void pmu_interpret_event(const struct header *header, struct event *event)
{
	enum family family = family_of(header);
	bool is_hardware = event->type != EVENT_SOFTWARE && event->type != EVENT_TRACEPOINT &&
			   event->type != EVENT_BREAKPOINT;

	event->may_interrupt_late = is_hardware;
	event->has_late_registers = is_ibs(header, event) || (family == FAMILY_POWER && is_marked(event));
	event->is_from_spe = family != FAMILY_POWER && family != FAMILY_OTHER && is_from_spe(header, event);
	event->precision = precision_of(header, event, family);
	event->is_off_cpu = event_is_software(event, SOFTWARE_BPF_OUTPUT) && is_called(event, "offcpu-time");
	event->is_traced = event->type == EVENT_SOFTWARE &&
			   text_equal(event->recorded_name, BURST_EVENT_NAME) &&
			   event->sample_type & SAMPLE_RAW && event->sample_type & SAMPLE_BRANCH_STACK;
	event->has_unwound_chains = has_unwound_chains(header, event);
	event->is_auxiliary = strstr(event->recorded_name, "mem-loads-aux") ||
			      (family == FAMILY_OTHER && event->type == EVENT_RAW && event->group_size > 1 &&
			       event->config == INTEL_MEM_LOADS_AUX);
	event->call_stack_size = call_stack_size(header, event);
	event->signs_return_addresses = family == FAMILY_ARM64;
	event->has_link_in_chains = family == FAMILY_POWER;
	event->link_register = family == FAMILY_ARM64 && event->user_registers & BIT(ARM64_LINK_REGISTER)
				       ? ARM64_LINK_REGISTER
				       : 0;
}

/* An event's name in the form "PMU/TERMS/MODIFIERS" or "PMU/TERMS:MODIFIERS/", taken apart. */
struct event_name {
	const char *terms, *modifiers;
	size_t pmu_length, terms_length, modifiers_length;
};

static struct event_name split_name(const char *name)
{
	const char *slash = strchr(name, '/');
	struct event_name parts = { .terms = slash ? slash + 1 : name,
				    .pmu_length = slash ? (size_t)(slash - name) : 0 };

	parts.terms_length = strcspn(parts.terms, ":/");
	parts.modifiers = parts.terms + parts.terms_length;
	parts.modifiers += strspn(parts.modifiers, ":/");
	parts.modifiers_length = strcspn(parts.modifiers, "/");
	return parts;
}

static bool is_core_pmu(const char *name)
{
	static const char *const prefixes[] = { "cpu_core", "cpu_atom", "cpu_lowpower", "armv7_",
						"armv8_",   "armv9_",	"apple_" };

	return name && text_any(text_starts_with, name, prefixes);
}

/* What an event counts, and on which kind of core. The parts of a hybrid event differ in `core` alone. */
struct hybrid_key {
	uint64_t what, core;
	uint32_t levels, repeat; /* the same may have been asked for several times */
};

struct hybrid_entry {
	struct hybrid_key key;
	struct event *first;
	uint32_t count;
};

/* False if the event is not bound to one kind of core. */
static bool hybrid_key_of(const struct event *event, struct hybrid_key *key)
{
	struct event_name parts = split_name(event->recorded_name);
	bool is_generic = event->type == EVENT_HARDWARE || event->type == EVENT_CACHE;
	bool names_core = parts.pmu_length && is_core_pmu(event->recorded_name);

	*key = (struct hybrid_key){ .levels = 2 * event->excludes_user + event->excludes_kernel };
	if (is_generic && event->config >> 32) {
		key->what = hash_mix(event->type, (uint32_t)event->config);
		key->core = event->config >> 32;
		return true;
	}
	key->what = hash_bytes(parts.terms, parts.terms_length);
	key->core = names_core ? hash_bytes(event->recorded_name, parts.pmu_length) : event->type;
	return names_core || is_core_pmu(event->pmu);
}

/* What the user asked for: "cycles:P", or with terms "cpu/mem-loads,ldlat=30/P". */
static const char *joint_name(const struct event *event, struct arena *arena)
{
	struct event_name parts = split_name(event->recorded_name);
	bool has_terms = memchr(parts.terms, '=', parts.terms_length);

	return arena_printf(arena, "%s%.*s%s%.*s", has_terms ? "cpu/" : "", (int)parts.terms_length,
			    parts.terms,
			    has_terms		     ? "/"
			    : parts.modifiers_length ? ":"
						     : "",
			    (int)parts.modifiers_length, parts.modifiers);
}

void pmu_join_hybrid_events(struct header *header)
{
	struct table by_core = TABLE_OF(struct hybrid_entry, key), joint = TABLE_OF(struct hybrid_entry, key);
	struct hybrid_key key;

	vec_for_each (entry, &header->events) {
		struct event *event = *entry;

		if (!hybrid_key_of(event, &key))
			continue;
		key.repeat = ((struct hybrid_entry *)table_insert(&by_core, &key, NULL))->count++;
		key.core = 0;
		struct hybrid_entry *measurement = table_insert(&joint, &key, NULL);
		if (!measurement->count++) {
			measurement->first = event;
			continue;
		}
		if (measurement->count == 2)
			measurement->first->name = joint_name(measurement->first, &header->arena);
		event->name = measurement->first->name;
		event->counted_as = measurement->first->index;
	}
	table_deinit(&by_core);
	table_deinit(&joint);
}

void pmu_part_hybrid_events(struct header *header)
{
	header->keeps_hybrid_parts = true;
	vec_for_each (entry, &header->events) {
		(*entry)->name = (*entry)->recorded_name;
		(*entry)->counted_as = (*entry)->index;
	}
}

bool pmu_is_hybrid_part(const struct header *header, const char *name)
{
	vec_for_each (event, &header->events)
		if (text_equal((*event)->recorded_name, name) && !text_equal((*event)->name, name))
			return true;
	return false;
}
