#include "profile/fields.h"

#include "perfdata/header/sockets.h"

enum { SMALLEST_PAGE = 4096 };

struct data_distance data_distance_of(const struct sample *sample)
{
	int64_t distance = (int64_t)(sample->address - sample->ip);
	bool is_near = sample->address && distance == (int32_t)distance;

	/* Some processors give a fault only its page. */
	return (struct data_distance){ is_near ? (int32_t)distance : 0, is_near,
				       sample->address % SMALLEST_PAGE != 0,
				       sample->address % DATA_ALIGNMENT };
}

static void compute_distance(const struct located_sample *located, void *value)
{
	struct data_distance distance = data_distance_of(&located->sample);

	memcpy(value, &distance, sizeof distance);
}

static void compute_socket(const struct located_sample *located, void *value)
{
	*(int64_t *)value = socket_of_cpu(located->locator->machine->header, located->sample.cpu);
}

_Static_assert(offsetof(struct sample, tid) == offsetof(struct sample, pid) + sizeof(uint32_t),
	       "one field holds both");

const struct profile_field field_comm = { FIELD_OF(comm, SAMPLE_TID) };
const struct profile_field field_task = { SAMPLE_TID, offsetof(struct located_sample, sample.pid),
					  .size = sizeof(struct task_ids) };
const struct profile_field field_data_source = { FIELD_OF(sample.data_source, SAMPLE_DATA_SRC),
						 .is_of_access = true };
const struct profile_field field_data_distance = { SAMPLE_ADDR, .size = sizeof(struct data_distance),
						   .is_of_access = true, .compute = compute_distance };
const struct profile_field field_state = { FIELD_OF(stretch.state, 0) };
const struct profile_field field_wait = { FIELD_OF(stretch.wait, 0) };
const struct profile_field field_other = { FIELD_OF(stretch.other, 0) };
const struct profile_field field_recording = { FIELD_OF(recording, 0) };
const struct profile_field field_parallelism = { FIELD_OF(parallelism, SAMPLE_TIME) };
const struct profile_field field_weight2 = { FIELD_OF(sample.instruction_latency, SAMPLE_WEIGHT_STRUCT),
					     .is_of_access = true };
const struct profile_field field_weight3 = { FIELD_OF(sample.retire_latency, SAMPLE_WEIGHT_STRUCT),
					     .is_of_access = true };
const struct profile_field field_socket = { SAMPLE_CPU, .size = sizeof(int64_t), .compute = compute_socket };

static void read_value(void *value, const struct profile *profile, const struct sample_context *context,
		       const struct profile_field *field)
{
	memcpy(value, spec_value(&profile->spec, context->values, field), sizeof(uint64_t));
}

const char *profile_comm(const struct profile *profile, const struct sample_context *context,
			 char room[COMM_TEXT_SIZE])
{
	struct thread_comm name;

	read_value(&name, profile, context, &field_comm);
	return machine_comm(profile->machine, name.comm, name.tid, room);
}

struct task_ids profile_task(const struct profile *profile, const struct sample_context *context)
{
	struct task_ids ids;

	read_value(&ids, profile, context, &field_task);
	return ids;
}

enum thread_state_kind profile_state(const struct profile *profile, const struct sample_context *context)
{
	return (enum thread_state_kind) * spec_value(&profile->spec, context->values, &field_state);
}

uint64_t profile_wait(const struct profile *profile, const struct sample_context *context)
{
	return *spec_value(&profile->spec, context->values, &field_wait);
}

uint32_t profile_recording(const struct profile *profile, const struct sample_context *context)
{
	return *spec_value(&profile->spec, context->values, &field_recording);
}

uint32_t profile_parallelism(const struct profile *profile, const struct sample_context *context)
{
	return *spec_value(&profile->spec, context->values, &field_parallelism);
}

uint64_t profile_data_source(const struct profile *profile, const struct hit *hit)
{
	return *spec_value(&profile->spec, hit->key.context.values, &field_data_source);
}

struct data_distance profile_data_distance(const struct profile *profile, const struct hit *hit)
{
	struct data_distance distance;

	read_value(&distance, profile, &hit->key.context, &field_data_distance);
	return distance;
}
