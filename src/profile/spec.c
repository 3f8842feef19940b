#include "profile/spec.h"

/* In words; that of the end if the spec lacks the field. */
static size_t position_of(const struct profile_spec *spec, const struct profile_field *field)
{
	size_t position = 0;

	vec_for_each (own, &spec->fields) {
		if (own->offset == field->offset && own->size == field->size &&
		    own->quantum == field->quantum && own->compute == field->compute &&
		    own->append == field->append &&
		    memcmp(own->arguments, field->arguments, sizeof own->arguments) == 0)
			break;
		position += field_words(own);
	}
	return position;
}

bool spec_has_field(const struct profile_spec *spec, const struct profile_field *field)
{
	return position_of(spec, field) < spec->value_words;
}

void spec_add_field(struct profile_spec *spec, const struct profile_field *field)
{
	assert(field->size && field_words(field) <= (field->compute ? MAX_FIELD_WORDS : 1));
	if (spec_has_field(spec, field))
		return;
	vec_push(&spec->fields, *field);
	spec->value_words += field_words(field);
	if (field->append)
		spec->last_appended = spec->value_words;
}

void spec_add(struct profile_spec *spec, const struct profile_spec *more)
{
	spec->keep |= more->keep;
	spec->max_stack = MAX(spec->max_stack, more->max_stack);
	vec_for_each (field, &more->fields)
		spec_add_field(spec, field);
}

void spec_deinit(struct profile_spec *spec)
{
	vec_deinit(&spec->fields);
	*spec = (struct profile_spec){ 0 };
}

bool spec_covers(const struct profile_spec *spec, const struct profile_spec *other)
{
	vec_for_each (field, &other->fields)
		if (!spec_has_field(spec, field))
			return false;
	return !(other->keep & ~spec->keep);
}

const uint64_t *spec_value(const struct profile_spec *spec, const uint64_t *values,
			   const struct profile_field *field)
{
	static const uint64_t zeros[MAX_FIELD_WORDS];
	size_t position = position_of(spec, field);

	return values && position < spec->value_words ? values + position : zeros;
}

struct time_slices spec_time_slices(const struct profile_spec *spec)
{
	vec_for_each (field, &spec->fields)
		if (field->recorded_as & SAMPLE_TIME && field->quantum)
			return (struct time_slices){ field->quantum, field->compute };
	return (struct time_slices){ 0 };
}
