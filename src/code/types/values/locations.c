/* Chooses the registers and stack slots whose values are followed. */
#include "code/types/values/values.h"

#include "base/sort.h"
#include "base/vec.h"

/* Each block has a state for every location, so a vast function follows fewer slots. */
enum { MOST_STATES = 1 << 20, FEWEST_SLOTS = 32, MOST_SLOTS = 1024 };

typedef VEC(uint64_t) offset_list;

static void choose_registers(struct values *values, const struct typed_function *subject, uint64_t used)
{
	const struct abi *abi = &subject->isa->abi;

	for (const uint8_t *reg = abi->integer_arguments; *reg != REG_NONE; reg++)
		used |= BIT(*reg);
	used |= BIT(abi->integer_result);
	for (unsigned reg = 0; reg < REG_COUNT; reg++) {
		if (!(used & BIT(reg)))
			continue;
		values->registers[values->register_count++] = reg;
		values->register_locations[reg] = values->register_count;
	}
	values->location_count = values->register_count;
}

static void note_frame_uses(const struct isa *isa, const struct insn *insn,
			    const struct frame_pointers *pointers, offset_list *words, offset_list *exposed)
{
	bool passes_on_stack = isa->abi.integer_arguments[0] == REG_NONE;

	array_for_each (access, insn->accesses, insn->access_count) {
		int64_t base = frame_offset_in(isa, pointers, access->base);
		bool is_of_use = access->flags & ACCESS_STACK
					 ? passes_on_stack
					 : passes_on_stack || access->flags & ACCESS_READ;

		if (base != NOT_IN_FRAME && access->index == REG_NONE && access->size == isa->pointer_size &&
		    is_of_use)
			vec_push(words, SLOT_BIAS + base + access->displacement);
	}
	array_for_each (effect, insn->effects, insn->effect_count) {
		int64_t base = frame_offset_in(isa, pointers, effect->a);
		bool moves_frame = effect->to == isa->stack_pointer ||
				   (effect->to == isa->frame_pointer && !effect->constant);

		if (base != NOT_IN_FRAME && effect->kind == EFFECT_SUM && !moves_frame)
			vec_push(exposed, SLOT_BIAS + base + effect->constant);
	}
}

void values_choose_locations(struct values *values, const struct typed_function *subject,
			     const struct range *shared, size_t shared_count)
{
	offset_list words = { 0 }, exposed = { 0 };
	size_t most = MIN(MAX(MOST_STATES / subject->graph->block_count, FEWEST_SLOTS), MOST_SLOTS),
	       count = 0;
	size_t next_shared = 0;
	uint64_t used = 0;

	for (uint32_t i = 0; i < subject->function->insn_count; i++) {
		used |= subject->function->insns[i].reads | subject->function->insns[i].writes;
		note_frame_uses(subject->isa, &subject->function->insns[i], &values->frame[i], &words,
				&exposed);
	}
	choose_registers(values, subject, used);
	vec_sort_by_key(&words);
	vec_sort_by_key(&exposed);
	values->slots = arena_array(subject->arena, uint64_t, MIN(words.count, most));
	for (size_t i = 0; i < words.count && count < most; i++) {
		uint64_t slot = words.items[i];

		while (next_shared < shared_count && shared[next_shared].end <= slot)
			next_shared++;
		if ((i && slot == words.items[i - 1]) || vec_first_with_key(&exposed, slot) ||
		    (next_shared < shared_count && shared[next_shared].start <= slot))
			continue;
		values->slots[count++] = slot;
	}
	values->location_count += count;
	vec_deinit(&words);
	vec_deinit(&exposed);
}

uint32_t values_register_location(const struct values *values, uint8_t reg)
{
	return reg < REG_COUNT ? values->register_locations[reg] - 1U : NO_INDEX;
}

uint32_t values_slot_location(const struct values *values, int64_t offset)
{
	size_t count = values->location_count - values->register_count;
	const uint64_t *slot = first_with_key(values->slots, count, sizeof *slot, SLOT_BIAS + offset);

	return slot ? values->register_count + (slot - values->slots) : NO_INDEX;
}
