/*
 * Gives each value its linear form, and each root its stride. Both start from the best case, that a loop
 * changes nothing, and give way pass by pass.
 */
#include "code/types/values/values.h"

enum { MAX_PASSES = 24, LARGEST_STRIDE = 1 << 24 };

#define NOT_YET NO_INDEX

static struct linear own_form(uint32_t id)
{
	return (struct linear){ id, 1, 0 };
}

static bool same_form(struct linear a, struct linear b)
{
	return a.root == b.root && a.factor == b.factor && a.offset == b.offset;
}

/* a + b * scale + constant, for the value `id`. */
static struct linear sum_form(uint32_t id, struct linear a, struct linear b, int64_t scale, int64_t constant)
{
	int64_t offset = (int64_t)((uint64_t)a.offset + (uint64_t)b.offset * scale + constant);
	int64_t factor = b.factor * scale + (a.root == b.root ? a.factor : 0);

	if (b.root == VALUE_ZERO || !scale)
		return (struct linear){ a.root, a.factor, offset };
	if ((a.root != VALUE_ZERO && a.root != b.root) || b.root == VALUE_UNKNOWN ||
	    factor != (int32_t)factor)
		return (struct linear){ id, 1, offset };
	return factor ? (struct linear){ b.root, (int32_t)factor, offset }
		      : (struct linear){ VALUE_ZERO, 1, offset };
}

static struct linear join_form(const struct values *values, uint32_t id)
{
	const struct ssa_value *join = &values->list[id];
	struct linear common = { .root = NOT_YET };

	array_for_each (input, values->inputs + join->a, join->b) {
		struct linear form = values->list[input->value].form;

		if (form.root == NOT_YET || same_form(form, own_form(id)))
			continue;
		if (form.root == VALUE_UNKNOWN || (common.root != NOT_YET && !same_form(form, common)))
			return own_form(id);
		common = form;
	}
	return common.root == NOT_YET || common.root == id ? own_form(id) : common;
}

/* A shift far to the left and part of the way back extends an index and scales it. */
static struct linear shift_form(const struct values *values, uint32_t id, struct linear shifted)
{
	const struct ssa_value *product = &values->list[shifted.root];
	unsigned bits = values->list[id].constant & 63;

	if (product->kind != VALUE_PRODUCT || !same_form(shifted, own_form(shifted.root)))
		return own_form(id);
	struct linear factor = values->list[product->b].form;
	uint64_t scale = (uint64_t)factor.offset >> bits;
	if (factor.root != VALUE_ZERO || scale << bits != (uint64_t)factor.offset || scale > LARGEST_STRIDE)
		return own_form(id);
	return sum_form(id, own_form(VALUE_ZERO), values->list[product->a].form, (int64_t)scale, 0);
}

static bool has_operands(const struct ssa_value *value)
{
	return value->kind >= VALUE_SUM && value->kind != VALUE_LOAD && value->kind != VALUE_RESULT;
}

static struct linear form_of(const struct values *values, uint32_t id)
{
	const struct ssa_value *value = &values->list[id];

	if (!has_operands(value))
		return own_form(id);
	struct linear a = values->list[value->a].form, b = values->list[value->b].form,
		      zero = own_form(VALUE_ZERO);

	switch (value->kind) {
	case VALUE_SUM:
		return a.root == VALUE_UNKNOWN ? own_form(id)
					       : sum_form(id, a, b, value->scale, value->constant);
	case VALUE_PRODUCT:
		if (a.root == VALUE_ZERO && a.offset == (int32_t)a.offset)
			return sum_form(id, zero, b, a.offset, 0);
		return b.root == VALUE_ZERO && b.offset == (int32_t)b.offset
			       ? sum_form(id, zero, a, b.offset, 0)
			       : own_form(id);
	case VALUE_OR:
		return a.root == VALUE_ZERO ? (struct linear){ VALUE_ZERO, 1, a.offset | value->constant }
					    : own_form(id);
	case VALUE_AND:
		return a.root == VALUE_ZERO ? (struct linear){ VALUE_ZERO, 1, a.offset & value->constant }
					    : own_form(id);
	case VALUE_SHIFT:
		return shift_form(values, id, a);
	case VALUE_HIGH_PRODUCT:
		a = shift_form(values, id, a);
		if (a.root == id || b.root != VALUE_ZERO || (uint32_t)b.offset)
			return own_form(id);
		return sum_form(id, zero, a, b.offset >> 32, 0);
	case VALUE_PAIR:
		return a;
	default:
		return own_form(id);
	}
}

/* A join that has become a root stays one, so each pass has fewer values to go through. */
static void find_forms(struct values *values, uint32_t *unsettled, bool *is_final)
{
	uint32_t count = values->order_count;
	bool changed = true;

	for (uint32_t id = 0; id < values->count; id++) {
		is_final[id] = id < FIRST_OWN_VALUE;
		values->list[id].form = own_form(is_final[id] ? id : NOT_YET);
	}
	for (unsigned pass = 0; changed; pass++) {
		uint32_t kept = 0;

		changed = false;
		for (uint32_t i = 0; i < count; i++) {
			uint32_t id = pass ? unsettled[i] : values->order[i];
			struct ssa_value *value = &values->list[id];

			if (value->kind == VALUE_JOIN) {
				struct linear form = pass < MAX_PASSES ? join_form(values, id) : own_form(id);

				/* Only a join can depend on what comes after it. */
				changed |= !same_form(form, value->form);
				value->form = form;
				is_final[id] = pass && form.root == id;
			} else {
				value->form = form_of(values, id);
				is_final[id] =
					!has_operands(value) || (is_final[value->a] && is_final[value->b]);
			}
			if (!is_final[id])
				unsettled[kept++] = id;
		}
		count = kept;
	}
}

/* A number that is `remainder` plus any multiple of `stride`. */
struct congruence {
	uint64_t stride, remainder;
};

static struct congruence congruence_of(const struct values *values, struct linear form, int64_t scale)
{
	const struct ssa_value *root = &values->list[form.root];
	uint64_t factor = (uint64_t)form.factor * scale, stride;

	if (__builtin_mul_overflow(magnitude((int64_t)factor), (uint64_t)root->stride, &stride))
		stride = 1;
	return (struct congruence){ stride, root->remainder * factor + (uint64_t)form.offset * scale };
}

static struct congruence join_congruence(const struct values *values, const struct ssa_value *join)
{
	struct congruence common = { 0 };
	bool is_first = true;

	for (uint32_t i = 0; i < join->b && common.stride != 1; i++) {
		struct linear form = values->list[values->inputs[join->a + i].value].form;

		if (values->list[form.root].stride < 0)
			continue;
		struct congruence other = congruence_of(values, form, 1);
		if (is_first)
			common = other;
		common.stride = common_divisor(common_divisor(common.stride, other.stride),
					       magnitude((int64_t)(common.remainder - other.remainder)));
		is_first = false;
	}
	return is_first ? (struct congruence){ 1, 0 } : common;
}

static struct congruence root_congruence(const struct values *values, const struct ssa_value *value)
{
	struct congruence any = { 1, 0 }, a, b;

	if (value->kind == VALUE_JOIN)
		return join_congruence(values, value);
	if (value->kind != VALUE_SUM && value->kind != VALUE_AND && value->kind != VALUE_SHIFT)
		return any;
	a = congruence_of(values, values->list[value->a].form, 1);
	if (value->kind == VALUE_AND) {
		uint64_t lowest = value->constant & -(uint64_t)value->constant;

		return (struct congruence){ a.remainder ? lowest : MAX(lowest, a.stride & -a.stride), 0 };
	}
	if (value->kind == VALUE_SHIFT) {
		unsigned bits = value->constant & 63;

		return a.stride % BIT(bits) ? any
					    : (struct congruence){ a.stride >> bits,
								   (uint64_t)((int64_t)a.remainder >> bits) };
	}
	b = congruence_of(values, values->list[value->b].form, value->scale);
	return (struct congruence){ common_divisor(a.stride, b.stride),
				    a.remainder + b.remainder - value->form.offset };
}

/* A stride of 1 is final, so each pass has fewer roots to go through. */
static void find_strides(struct values *values, uint32_t *unsettled)
{
	uint32_t count = 0;
	bool changed = true;

	array_for_each (id, values->order, values->order_count)
		if (values->list[*id].form.root == *id)
			unsettled[count++] = *id;
	for (uint32_t id = 0; id < values->count; id++)
		values->list[id].stride = id >= FIRST_OWN_VALUE ? -1 : id != VALUE_ZERO;
	for (unsigned pass = 0; changed; pass++) {
		uint32_t kept = 0;

		changed = false;
		for (uint32_t i = 0; i < count; i++) {
			struct ssa_value *value = &values->list[unsettled[i]];
			struct congruence found = root_congruence(values, value);

			if (found.stride > LARGEST_STRIDE || pass >= MAX_PASSES)
				found.stride = 1;
			changed |= value->kind == VALUE_JOIN && value->stride != (int32_t)found.stride;
			value->stride = (int32_t)found.stride;
			value->remainder = found.stride == 1 ? 0 : (int64_t)found.remainder;
			if (found.stride != 1)
				unsettled[kept++] = unsettled[i];
		}
		count = kept;
	}
}

void values_simplify(struct values *values, struct arena *arena)
{
	uint32_t *unsettled = arena_array(arena, uint32_t, values->order_count);

	find_forms(values, unsettled, arena_array(arena, bool, values->count));
	find_strides(values, unsettled);
}
