/* Who took the sample, when, and in what state. */
#include <ctype.h>
#include <inttypes.h>

#include "base/clock.h"
#include "perfdata/header/features.h"
#include "profile/fields.h"
#include "view/dimensions/dimension.h"
#include "view/dimensions/words.h"

static void comm_text(KEY_INPUTS, struct buffer *out)
{
	char room[COMM_TEXT_SIZE];

	buffer_text(out, profile_comm(context->profile, item->context, room));
}

/* Threads of one pool then share a row. */
static void numberless_comm_text(KEY_INPUTS, struct buffer *out)
{
	char room[COMM_TEXT_SIZE];

	for (const char *at = profile_comm(context->profile, item->context, room); *at; at++)
		if (!isdigit((unsigned char)*at))
			buffer_char(out, *at);
		else if (!isdigit((unsigned char)at[1]))
			buffer_text(out, "<N>");
}

/* perf's `pid` is the thread's id, with the last name that the thread had. */
static struct key_value thread_value(KEY_INPUTS)
{
	return key_value_of(profile_task(context->profile, item->context).tid, 0);
}

static struct key_value process_value(KEY_INPUTS)
{
	return key_value_of(profile_task(context->profile, item->context).pid, 0);
}

static void add_task(struct key_context *context, uint32_t id, struct buffer *out)
{
	char room[COMM_TEXT_SIZE];

	buffer_printf(out, "%7d:%s", (int)id, machine_last_comm(context->profile->machine, id, room));
}

static void thread_text(KEY_INPUTS, struct buffer *out)
{
	add_task(context, profile_task(context->profile, item->context).tid, out);
}

static void process_text(KEY_INPUTS, struct buffer *out)
{
	add_task(context, profile_task(context->profile, item->context).pid, out);
}

static const struct profile_field field_cpu = { FIELD_OF(sample.cpu, SAMPLE_CPU) };

static void cpu_text(KEY_INPUTS, struct buffer *out)
{
	buffer_printf(out, "%.3d", (int)*value);
}

static void socket_text(KEY_INPUTS, struct buffer *out)
{
	buffer_printf(out, "%6.3d", (int)*value);
}

static void parallelism_text(KEY_INPUTS, struct buffer *out)
{
	buffer_decimal(out, *value, sizeof "Parallelism" - 1);
}

static void compute_cgroup(const struct located_sample *located, void *value)
{
	*(uint64_t *)value = machine_cgroup(located->locator->machine, located->sample.cgroup);
}

static const struct profile_field field_cgroup = { SAMPLE_CGROUP, .size = sizeof(uint64_t),
						   .compute = compute_cgroup };

static void cgroup_text(KEY_INPUTS, struct buffer *out)
{
	bool is_recorded = header_sample_type(context->profile->recording.header) & SAMPLE_CGROUP;

	buffer_text(out,
		    *value || is_recorded ? machine_cgroup_path(context->profile->machine, *value) : "N/A");
}

static void compute_namespace(const struct located_sample *located, void *value)
{
	const struct locator *locator = located->locator;

	*(struct namespace_id *)value =
		namespaces_cgroup_at(&locator->machine->namespaces, locator->tid, locator->stamp);
}

static const struct profile_field field_namespace = { SAMPLE_TID | SAMPLE_TIME,
						      .size = sizeof(struct namespace_id),
						      .compute = compute_namespace };

static void namespace_text(KEY_INPUTS, struct buffer *out)
{
	buffer_printf(out, "%" PRIu64 "/0x%" PRIx64, value[0], value[1]);
}

static void print_cgroup(const struct located_sample *located, struct buffer *out)
{
	const struct machine *machine = located->locator->machine;

	buffer_printf(out, " %s",
		      machine_cgroup_path(machine, machine_cgroup(machine, located->sample.cgroup)));
}

static const struct profile_field field_time = { FIELD_OF(sample.time, SAMPLE_TIME), .quantum = SECOND / 10 };

static void time_text(KEY_INPUTS, struct buffer *out)
{
	if (context->profile->recording.header->events.items[item->context->event]->time_at)
		buffer_printf(out, "%" PRIu64 ".%0*" PRIu64, *value / SECOND,
			      context->shows_nanoseconds ? 9 : 6,
			      *value % SECOND / (context->shows_nanoseconds ? 1 : 1000));
	else
		buffer_text(out, "N/A");
}

static void compute_time_from_start(const struct located_sample *located, void *value)
{
	uint64_t first = 0, last;

	feature_sample_times(located->locator->machine->header, &first, &last);
	*(uint64_t *)value = located->sample.time - MIN(first, located->sample.time);
}

const struct dimension *dimension_with_slices(const struct dimension *key, struct time_slices slices,
					      struct arena *arena)
{
	if (key->field != &field_time)
		return key;
	struct dimension *copy = arena_copy(arena, key, sizeof *key);
	struct profile_field *field = arena_copy(arena, key->field, sizeof *field);
	field->quantum = slices.quantum ? slices.quantum : field->quantum;
	field->compute = slices.from_start ? compute_time_from_start : NULL;
	copy->field = field;
	return copy;
}

static void print_registers(const struct located_sample *located, const struct registers *registers,
			    struct buffer *out)
{
	enum { NAME_WIDTH = 5 };
	uint64_t held;

	if (registers->present)
		buffer_printf(out, " ABI:%d ", registers->is_32_bit ? 1 : 2);
	for (unsigned number = 0; number < 64; number++) {
		if (!registers_get(registers, number, &held))
			continue;
		struct span name = register_name(located->locator->machine->header, number);

		buffer_repeat(out, ' ', NAME_WIDTH - (ptrdiff_t)name.size);
		buffer_add(out, name.data, name.size);
		buffer_char(out, ':');
		buffer_address(out, held);
		buffer_char(out, ' ');
	}
}

static void print_interrupt_registers(const struct located_sample *located, struct buffer *out)
{
	print_registers(located, &located->sample.interrupt_registers, out);
}

static void print_user_registers(const struct located_sample *located, struct buffer *out)
{
	print_registers(located, &located->sample.user_registers, out);
}

const struct dimension task_dimensions[] = {
	{ "pid", "    Pid:Command", thread_value, thread_text, KEY_IS_NUMBER, .field = &field_task },
	{ "comm", "Command", field_value, comm_text, .field = &field_comm },
	{ "comm_nodigit", "CommandNoDigit", NULL, numberless_comm_text, .field = &field_comm },
	{ "socket", "Socket", field_value, socket_text, KEY_IS_NUMBER, .field = &field_socket },
	{ "cpu", "CPU", field_value, cpu_text, KEY_IS_NUMBER, .field = &field_cpu },
	{ "tid", "    Tid:Command", thread_value, thread_text, KEY_IS_NUMBER, .field = &field_task },
	{ "tgid", "   Tgid:Command", process_value, process_text, KEY_IS_NUMBER, .field = &field_task },
	{ "time", "Time", field_value, time_text, KEY_IS_NUMBER, .field = &field_time },
	{ "parallelism", "Parallelism", field_value, parallelism_text, KEY_IS_NUMBER,
	  .field = &field_parallelism },
	{ "cgroup", "Cgroup", field_value, cgroup_text, .field = &field_cgroup,
	  .script = { "cgroup", print_cgroup, BEFORE_ADDRESS, SAMPLE_CGROUP, "CGROUP", "--all-cgroups" } },
	{ "cgroup_id", "cgroup id (dev/inode)", NULL, namespace_text, .field = &field_namespace },
	{ .script = { "iregs", print_interrupt_registers, AFTER_ADDRESS, SAMPLE_REGS_INTR, "IREGS",
		      "--intr-regs" } },
	{ .script = { "uregs", print_user_registers, AFTER_ADDRESS, SAMPLE_REGS_USER, "UREGS",
		      "--user-regs" } },

	/* Only a guest's samples have these. */
	{ .script = { "machine_pid", .print = NULL } },
	{ .script = { "vcpu", .print = NULL } },
	{ 0 },
};
