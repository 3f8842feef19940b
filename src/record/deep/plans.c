#include "record/deep/plans.h"

enum { MOST_PLANS = 1 << 18 };

struct plan_entry {
	uint64_t address;
	struct planned_insn *insn;
};

void plans_init(struct plans *plans)
{
	*plans = (struct plans){ .by_address = TABLE_OF(struct plan_entry, address) };
}

void plans_deinit(struct plans *plans)
{
	x86_stubs_deinit(&plans->stubs);
	table_deinit(&plans->by_address);
	arena_deinit(&plans->arena);
}

void plans_make_room(struct plans *plans)
{
	if (plans->by_address.count < MOST_PLANS && !x86_stubs_are_full(&plans->stubs))
		return;
	x86_stubs_clear(&plans->stubs);
	table_clear(&plans->by_address);
	arena_deinit(&plans->arena);
	plans->arena = (struct arena){ 0 };
}

static bool is_current(const struct planned_insn *insn, struct shadow *memory)
{
	uint8_t bytes[LONGEST_X86_INSN];
	size_t length = insn->plan.length;

	return insn->checked == memory->code_version ||
	       (insn->plan.action != PLAN_FAULT &&
		shadow_fetch(memory, insn->address, bytes, length) == length &&
		memcmp(bytes, insn->bytes, length) == 0);
}

static struct planned_insn *insn_at(struct plans *plans, uint64_t address)
{
	struct plan_entry *entry = table_insert(&plans->by_address, &address, NULL);

	if (!entry->insn) {
		entry->insn = arena_new(&plans->arena, struct planned_insn);
		*entry->insn = (struct planned_insn){ address, .plan.action = PLAN_FAULT };
	}
	return entry->insn;
}

struct planned_insn *plans_find(struct plans *plans, struct shadow *memory, struct planned_insn *guess,
				uint64_t address)
{
	struct planned_insn *insn = guess && guess->address == address ? guess : insn_at(plans, address);

	if (!is_current(insn, memory)) {
		if (x86_stubs_are_full(&plans->stubs)) {
			memory->refusal = BURST_FULL;
			return NULL;
		}
		size_t size = shadow_fetch(memory, address, insn->bytes, sizeof insn->bytes);
		x86_plan(&plans->stubs, (struct span){ insn->bytes, size }, address, &insn->plan);
		if (insn->plan.action == PLAN_FAULT && size < sizeof insn->bytes)
			return NULL;
	}
	insn->checked = memory->code_version;
	return insn;
}
