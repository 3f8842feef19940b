#include "record/deep/elements.h"

/* A copy or a fill of more is not made. Its destination becomes unknown, and the burst goes on. */
enum { LARGEST_COPY = 32 << 10 };

/* A string operation under way. */
struct string_progress {
	uint64_t source, destination, accumulator, flags;
	uint64_t done; /* elements */
};

static uint64_t flags_of_comparison(uint64_t left, uint64_t right, unsigned size)
{
	uint64_t difference = left - right, sign = BIT(8 * size - 1);

	return (left < right ? FLAG_CARRY : 0) | (__builtin_parity(difference & 0xff) ? 0 : FLAG_PARITY) |
	       ((left ^ right ^ difference) & FLAG_ADJUST) | (left == right ? FLAG_ZERO : 0) |
	       (difference & sign ? FLAG_SIGN : 0) |
	       ((left ^ right) & (left ^ difference) & sign ? FLAG_OVERFLOW : 0);
}

static bool has_source(const struct x86_plan *plan)
{
	return plan->action != PLAN_STORE_STRING && plan->action != PLAN_SCAN_STRING;
}

static bool has_destination(const struct x86_plan *plan)
{
	return plan->action != PLAN_LOAD_STRING;
}

static bool writes(const struct x86_plan *plan)
{
	return plan->action == PLAN_MOVE_STRING || plan->action == PLAN_STORE_STRING;
}

static bool run_element(const struct x86_plan *plan, struct string_progress *progress, struct shadow *memory,
			uint64_t offset)
{
	uint64_t value = 0, other = 0;

	if (!has_source(plan))
		plan_write_integer(&value, plan->size, progress->accumulator);
	else if (!shadow_read(memory, progress->source + offset, &value, plan->size))
		return false;
	if (writes(plan))
		return shadow_write(memory, progress->destination + offset, &value, plan->size);
	if (!has_destination(plan)) {
		plan_write_integer(&progress->accumulator, plan->size, value);
		return true;
	}
	if (!shadow_read(memory, progress->destination + offset, &other, plan->size))
		return false;
	progress->flags = flags_of_comparison(value, other, plan->size);
	return true;
}

static bool run_elements(const struct x86_plan *plan, struct string_progress *progress, struct shadow *memory,
			 uint64_t count, uint64_t step)
{
	bool compares = has_destination(plan) && !writes(plan);

	while (progress->done < count) {
		if (progress->done * plan->size >= LARGEST_COPY) {
			memory->refusal = BURST_FULL;
			return false;
		}
		if (!run_element(plan, progress, memory, progress->done++ * step))
			return false;
		if (compares && !(progress->flags & FLAG_ZERO) == (plan->repeat == REPEAT_WHILE_EQUAL))
			break;
	}
	return true;
}

/* An upward copy or fill that does not read what it has just written. */
static bool write_in_bulk(const struct x86_plan *plan, const struct string_progress *progress,
			  struct shadow *memory, uint64_t size)
{
	uint8_t bytes[SHADOW_BLOCK_SIZE];

	if (size > LARGEST_COPY)
		return shadow_forget(memory,
				     (struct range){ progress->destination, progress->destination + size });
	for (size_t i = 0; !has_source(plan) && i < MIN(size, sizeof bytes); i++)
		bytes[i] = progress->accumulator >> 8 * (i & (plan->size - 1));
	for (uint64_t done = 0, part; done < size; done += part) {
		part = MIN(size - done, sizeof bytes);
		if ((has_source(plan) && !shadow_read(memory, progress->source + done, bytes, part)) ||
		    !shadow_write(memory, progress->destination + done, bytes, part))
			return false;
	}
	return true;
}

bool elements_run_string(const struct x86_plan *plan, struct x86_registers *registers, struct shadow *memory,
			 struct element_access *access)
{
	enum { MOST_ELEMENTS_BITS = 44 }; /* more would run into a fault */
	uint64_t *integers = registers->integers;
	struct string_progress progress = { integers[STATE_SI], integers[STATE_DI], integers[STATE_AX],
					    registers->flags, 0 };
	uint64_t count = plan->repeat ? integers[STATE_CX] : 1, size = count * plan->size;
	uint64_t step = registers->is_downward ? -(uint64_t)plan->size : plan->size;

	if (writes(plan) && !registers->is_downward && count < BIT(MOST_ELEMENTS_BITS) &&
	    (!has_source(plan) || progress.destination - progress.source >= size)) {
		if (!write_in_bulk(plan, &progress, memory, size))
			return false;
		progress.done = count;
	} else if (!run_elements(plan, &progress, memory, count, step)) {
		return false;
	}
	*access = (struct element_access){ .bytes = progress.done * plan->size };
	if (has_destination(plan)) {
		access->addresses[access->count++] = progress.destination;
		integers[STATE_DI] += progress.done * step;
	}
	if (has_source(plan)) {
		access->addresses[access->count++] = progress.source;
		integers[STATE_SI] += progress.done * step;
	}
	integers[STATE_CX] -= plan->repeat ? progress.done : 0;
	integers[STATE_AX] = progress.accumulator;
	registers->flags = progress.flags;
	return true;
}

static uint64_t lane_address(const struct x86_plan *plan, const struct x86_registers *registers, size_t lane)
{
	size_t size = plan->gather.index_size;
	uint64_t index = 0;

	memcpy(&index, registers->vectors[plan->address.index] + lane * size, size);
	return plan_address_with(&plan->address, registers->integers, (uint64_t)sign_extend(index, 8 * size));
}

static bool is_wanted(const struct x86_plan *plan, const struct x86_registers *registers, size_t lane)
{
	return plan->gather.has_mask_register
		       ? registers->masks[plan->gather.mask] & BIT(lane)
		       : registers->vectors[plan->gather.mask][(lane + 1) * plan->size - 1] & 0x80;
}

/* Its address is that of the first lane that it reads. */
bool elements_run_gather(const struct x86_plan *plan, struct x86_registers *registers, struct shadow *memory,
			 struct element_access *access)
{
	uint8_t gathered[ZMM_SIZE] = { 0 };

	*access = (struct element_access){ { lane_address(plan, registers, 0) }, .count = 1 };
	memcpy(gathered, registers->vectors[plan->reg], (size_t)plan->gather.lanes * plan->size);
	for (size_t lane = plan->gather.lanes; lane--;) {
		if (!is_wanted(plan, registers, lane))
			continue;
		access->addresses[0] = lane_address(plan, registers, lane);
		if (!shadow_read(memory, access->addresses[0], gathered + lane * plan->size, plan->size))
			return false;
	}
	memcpy(registers->vectors[plan->reg], gathered, ZMM_SIZE);
	if (plan->gather.has_mask_register)
		registers->masks[plan->gather.mask] = 0;
	else
		memset(registers->vectors[plan->gather.mask], 0, ZMM_SIZE);
	return true;
}
