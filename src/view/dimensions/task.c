/* Who took the sample, and when. */
#include "profile/fields.h"
#include "view/dimensions/dimension.h"

static void comm_text(KEY_INPUTS, struct buffer *out)
{
	char room[COMM_TEXT_SIZE];

	buffer_text(out, profile_comm(context->profile, item->context, room));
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
	const struct machine *machine = context->profile->machine;
	struct range stamps = { 0, UINT64_MAX };
	char room[COMM_TEXT_SIZE];

	buffer_printf(out, "%7d:%s", (int)id,
		      machine_comm(machine, machine_comm_at(machine, id, UINT64_MAX, &stamps), id, room));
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

const struct dimension task_dimensions[] = {
	{ "pid", "    Pid:Command", thread_value, thread_text, KEY_IS_NUMBER, .field = &field_task },
	{ "comm", "Command", field_value, comm_text, .field = &field_comm },
	{ "cpu", "CPU", field_value, cpu_text, KEY_IS_NUMBER, .field = &field_cpu },
	{ "tid", "    Tid:Command", thread_value, thread_text, KEY_IS_NUMBER, .field = &field_task },
	{ "tgid", "   Tgid:Command", process_value, process_text, KEY_IS_NUMBER, .field = &field_task },
	{ 0 },
};
