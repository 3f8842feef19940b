/* The fields that analyses ask for by name, and how to read them from a profile. */
#pragma once

#include "profile/profile.h"

extern const struct profile_field field_comm, field_task, field_data_source, field_data_distance,
	field_recording, field_parallelism, field_state, field_wait, field_other;

/* Numbers, for spec_value(): the second and the third weight, and a signed socket_of_cpu(). */
extern const struct profile_field field_weight2, field_weight3, field_socket;

struct task_ids {
	uint32_t pid, tid;
};

static inline int task_ids_compare(struct task_ids a, struct task_ids b)
{
	return COMPARE(a.pid, b.pid) ?: COMPARE(a.tid, b.tid);
}

/* As much of a data address as it takes to find a global variable, and to check a type's alignment. */
struct data_distance {
	int32_t from_code; /* the address less the sample's, if it `is_near_code` */
	uint16_t is_near_code;
	uint8_t has_remainder, remainder; /* of the address, by DATA_ALIGNMENT */
};

struct data_distance data_distance_of(const struct sample *sample);

/* Each gives what a sample of zeros would, unless the profile was counted with its field. */
const char *profile_comm(const struct profile *profile, const struct sample_context *context,
			 char room[COMM_TEXT_SIZE]);
struct task_ids profile_task(const struct profile *profile, const struct sample_context *context);
enum thread_state_kind profile_state(const struct profile *profile, const struct sample_context *context);
uint64_t profile_wait(const struct profile *profile, const struct sample_context *context);
uint32_t profile_recording(const struct profile *profile, const struct sample_context *context);
uint32_t profile_parallelism(const struct profile *profile, const struct sample_context *context);
uint64_t profile_data_source(const struct profile *profile, const struct hit *hit); /* a perf_mem_data_src */
struct data_distance profile_data_distance(const struct profile *profile, const struct hit *hit);

/* Adds a field to the spec if the recording has it. */
static inline void spec_add_if_recorded(struct profile_spec *spec, const struct profile_field *field,
					const struct header *header)
{
	if (header_sample_type(header) & field->recorded_as)
		spec_add_field(spec, field);
}
