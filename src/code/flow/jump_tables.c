#include "code/flow/jump_tables.h"

#include "base/reader.h"
#include "base/sort.h"
#include "code/flow/callees.h"

enum {
	MAX_DEPTH = 12,
	MAX_ENTRIES = 1 << 16,
	MAX_GUARD_DISTANCE = 32, /* in instructions */
	SMALL_CONSTANT = 1 << 16, /* less than any address */
	STEPS_PER_INSN = 64,
	SHORT_SEARCH = 256, /* in instructions: what each search may take once the spare steps are used up */
	SPARE_STEPS = 1 << 22,
};

/* A table as the code reads it. */
struct table_shape {
	uint64_t address, stride;
	uint32_t load; /* the instruction */
	uint32_t index_origin, limit; /* as in the index's term */
	uint8_t entry_size; /* 0 if this is no table */
	bool is_signed;
};

/* constant + scale * x, where x is an entry of `table` or some other unknown. */
struct term {
	uint64_t constant, scale;
	uint32_t origin; /* the instruction that made x, or NO_INDEX */
	uint32_t limit; /* x is below this, unless it is 0 */
	struct table_shape table;
};

/* A register, or the memory at an offset from one. */
struct place {
	uint8_t reg;
	bool is_memory;
	int64_t offset;
};

struct tracer {
	const struct function *function;
	const struct graph *graph;
	uint32_t *seen_in, *queue; /* for each block */
	uint32_t search;
	int64_t budget;
	int64_t reserve; /* kept for short searches, so that a few long ones cost no table */
};

static struct term constant_term(uint64_t value)
{
	return (struct term){ .constant = value, .origin = NO_INDEX };
}

static struct term unknown_term(uint32_t origin)
{
	return (struct term){ .scale = 1, .origin = origin };
}

static struct term term_scaled(struct term term, uint64_t factor)
{
	term.constant *= factor;
	term.scale *= factor;
	return term;
}

static struct term term_sum(struct term a, struct term b, uint32_t at)
{
	if (a.scale && b.scale)
		return unknown_term(at);
	struct term sum = a.scale ? a : b;
	sum.constant = a.constant + b.constant;
	return sum;
}

static const struct effect *effect_on(const struct insn *insn, struct place place)
{
	array_for_each (effect, insn->effects, insn->effect_count) {
		if (effect_is_comparison(effect))
			continue;
		if (!place.is_memory && effect->to == place.reg)
			return effect;
		if (place.is_memory && effect->to == REG_MEMORY && insn->accesses[0].base == place.reg &&
		    insn->accesses[0].displacement == place.offset)
			return effect;
	}
	return NULL;
}

static bool defines(const struct tracer *tracer, const struct insn *insn, struct place place)
{
	const struct image *image = tracer->function->image;

	if (place.is_memory)
		return effect_on(insn, place);
	return insn->writes & BIT(place.reg) ||
	       (insn->flow == FLOW_CALL && callee_address_register(image, insn) == place.reg);
}

/* The nearest instruction before `at` that sets `place`. Any path will do: all agree on a table's address. */
static uint32_t find_definition(struct tracer *tracer, uint32_t at, struct place place)
{
	const struct block *block = graph_block_at(tracer->graph, at);
	uint32_t taken = 0, queued = 0;
	int64_t least = tracer->budget > tracer->reserve ? tracer->reserve - SHORT_SEARCH
							 : tracer->budget - SHORT_SEARCH;

	tracer->search++;
	for (;;) {
		tracer->budget -= at - block->first + block->predecessor_count + 1;
		if (tracer->budget < MAX(least, 0))
			return NO_INDEX;
		while (at > block->first)
			if (defines(tracer, &tracer->function->insns[--at], place))
				return at;
		for (uint32_t i = 0; i < block->predecessor_count; i++) {
			uint32_t from = block->predecessors[i];

			if (tracer->seen_in[from] != tracer->search)
				tracer->queue[queued++] = from;
			tracer->seen_in[from] = tracer->search;
		}
		if (taken == queued)
			return NO_INDEX;
		block = &tracer->graph->blocks[tracer->queue[taken++]];
		at = block->first + block->count;
	}
}

static struct term trace(struct tracer *tracer, uint32_t at, uint8_t operand, unsigned depth);

/* A copy may cut an index short or extend an entry by its sign. */
static struct term term_copied(struct term term, const struct effect *effect)
{
	if (term.table.entry_size == effect->width && term.scale == 1 && !term.constant && effect->is_signed)
		term.table.is_signed = true;
	if (term.scale == 1 && !term.limit && effect->width == 1)
		term.limit = UINT8_MAX + 1;
	return term;
}

static struct term trace_effect(struct tracer *tracer, uint32_t at, const struct effect *effect,
				unsigned depth)
{
	struct term result = unknown_term(at), a, b;

	if (effect->kind == EFFECT_AND && effect->b == REG_NONE) {
		if (effect->constant == UINT8_MAX || effect->constant == UINT16_MAX ||
		    effect->constant == UINT32_MAX)
			result = trace(tracer, at, effect->a, depth);
		if (effect->constant > 0 && effect->constant < MAX_ENTRIES)
			result.limit = effect->constant + 1;
		return result;
	}
	if (effect->kind == EFFECT_ROTATE_AND)
		return term_scaled(result, effect->constant & -(uint64_t)effect->constant);
	/* A shift to the left and a shorter one back is how RISC-V extends and scales an index. */
	if (effect->kind == EFFECT_SHIFT_RIGHT) {
		a = trace(tracer, at, effect->a, depth);
		if (!a.scale || a.constant || a.scale % BIT(effect->constant))
			return result;
		a.scale >>= effect->constant;
		return a;
	}
	if (effect->kind != EFFECT_SUM && effect->kind != EFFECT_MULTIPLY)
		return result;
	a = trace(tracer, at, effect->a, depth);
	b = trace(tracer, at, effect->b, depth);
	if (effect->b_is_signed && b.table.entry_size == effect->b_width)
		b.table.is_signed = true;
	if (effect->kind == EFFECT_MULTIPLY)
		return term_sum(term_scaled(a, effect->constant), b, at);
	if (effect->b == REG_NONE && !effect->constant)
		return term_copied(a, effect);
	/* Taking the lowest case's value off makes the index; it does not move the table. */
	if (effect->b == REG_NONE && a.scale == 1 && !a.constant && effect->constant < SMALL_CONSTANT)
		return result;
	result = term_sum(a, term_scaled(b, effect->scale), at);
	result.constant += effect->constant;
	return result;
}

static struct term trace_place(struct tracer *tracer, uint32_t at, struct place place, unsigned depth)
{
	uint32_t origin = find_definition(tracer, at, place);

	if (origin == NO_INDEX)
		return unknown_term(NO_INDEX);
	const struct insn *insn = &tracer->function->insns[origin];
	const struct effect *effect = effect_on(insn, place);
	if (insn->flow == FLOW_CALL && !place.is_memory)
		return constant_term(insn_end(insn));
	return effect ? trace_effect(tracer, origin, effect, depth) : unknown_term(origin);
}

/* A word of the GOT, or of a literal pool, that holds a table's address. */
static struct term trace_fixed_load(const struct tracer *tracer, uint32_t at, uint64_t address)
{
	const struct image *image = tracer->function->image;
	const struct binary_section *section = binary_section_at(image->binary, address);
	struct binary_slot slot;

	if (!section || (section->is_writable && strcmp(section->name, ".got") != 0))
		return unknown_term(at);
	if (binary_slot_at(image->binary, address, &slot))
		return constant_term(slot.address);
	struct reader in = reader_of(binary_bytes(image->binary, address), image->isa->big_endian);
	return constant_term(reader_uint(&in, image->isa->pointer_size));
}

static struct term trace_load(struct tracer *tracer, uint32_t at, const struct memory_access *access,
			      unsigned depth)
{
	const struct isa *isa = tracer->function->image->isa;
	const struct insn *insn = &tracer->function->insns[at];
	struct term entry = unknown_term(at);

	if (access->flags & ACCESS_STACK) /* code finds its own address by pushing and popping it */
		return at && insn[-1].effects[0].pc_relative ? constant_term(insn[-1].effects[0].constant)
							     : entry;
	if (access->index == REG_NONE &&
	    (access->base == isa->stack_pointer || access->base == isa->frame_pointer)) {
		struct term spilled = trace_place(
			tracer, at, (struct place){ access->base, true, access->displacement }, depth);

		if (spilled.origin != NO_INDEX || !spilled.scale)
			return spilled;
	}
	struct term address =
		term_sum(trace(tracer, at, access->base, depth),
			 term_scaled(trace(tracer, at, access->index, depth), access->scale), at);
	address.constant += access->displacement;
	if (isa->pointer_size == 4)
		address.constant &= UINT32_MAX;
	if (!address.scale && access->size == isa->pointer_size)
		return trace_fixed_load(tracer, at, address.constant);
	if (address.scale >= access->size && access->size <= sizeof(uint64_t))
		entry.table = (struct table_shape){ address.constant, address.scale, at,   address.origin,
						    address.limit,    access->size,  false };
	return entry;
}

/* The value of an instruction's operand. */
static struct term trace(struct tracer *tracer, uint32_t at, uint8_t operand, unsigned depth)
{
	const struct image *image = tracer->function->image;

	if (operand == REG_NONE)
		return constant_term(0);
	if (operand == image->isa->table_pointer && image->isa->table_address)
		return constant_term(image->isa->table_address(image->binary));
	if (operand == REG_OTHER || depth == MAX_DEPTH)
		return unknown_term(NO_INDEX);
	if (operand >= REG_MEMORY)
		return trace_load(tracer, at, &tracer->function->insns[at].accesses[operand - REG_MEMORY],
				  depth + 1);
	return trace_place(tracer, at, (struct place){ .reg = operand }, depth + 1);
}

/* Whether `operand` of the instruction `at` is the table's index, or the memory that it is read from. */
static bool is_index(struct tracer *tracer, uint32_t at, uint8_t operand, const struct table_shape *table)
{
	const struct insn *insns = tracer->function->insns;
	struct term term = trace(tracer, at, operand, 0);

	if (term.scale != 1)
		return false;
	if (term.origin == table->index_origin)
		return true;
	return operand == REG_MEMORY && table->index_origin != NO_INDEX &&
	       insns[table->index_origin].access_count &&
	       insns[table->index_origin].accesses[0].base == insns[at].accesses[0].base &&
	       insns[table->index_origin].accesses[0].displacement == insns[at].accesses[0].displacement;
}

/* How many values pass the comparison at `at`, given the condition that holds on the way to the table. */
static uint64_t passing_values(struct tracer *tracer, uint32_t at, const struct effect *compare,
			       enum insn_condition holds, const struct table_shape *table)
{
	bool index_is_first = holds == CONDITION_BELOW || holds == CONDITION_BELOW_OR_EQUAL;
	uint8_t index = index_is_first ? compare->a : compare->b,
		other = index_is_first ? compare->b : compare->a;
	struct term bound =
		other == REG_NONE ? constant_term(compare->constant) : trace(tracer, at, other, 0);

	if (bound.scale || !is_index(tracer, at, index, table))
		return 0;
	if (compare->width == 1)
		bound.constant &= UINT8_MAX;
	return bound.constant + (holds == CONDITION_BELOW_OR_EQUAL || holds == CONDITION_ABOVE_OR_EQUAL);
}

/* The table's length by the unsigned comparison that leads to it, or 0. */
static uint64_t guarded_length(struct tracer *tracer, const struct table_shape *table)
{
	static const uint8_t opposite[] = {
		[CONDITION_ABOVE] = CONDITION_BELOW_OR_EQUAL,
		[CONDITION_ABOVE_OR_EQUAL] = CONDITION_BELOW,
		[CONDITION_BELOW] = CONDITION_ABOVE_OR_EQUAL,
		[CONDITION_BELOW_OR_EQUAL] = CONDITION_ABOVE,
	};
	const struct graph *graph = tracer->graph;
	enum insn_condition holds = CONDITION_OTHER;
	uint32_t at = table->load;

	for (unsigned step = 0; step < MAX_GUARD_DISTANCE; step++) {
		const struct block *block = graph_block_at(graph, at);
		uint32_t next = at;

		if (at == block->first && !block->predecessor_count)
			break;
		at = at > block->first ? at - 1 : block_last(&graph->blocks[block->predecessors[0]]);
		const struct insn *insn = &tracer->function->insns[at];
		if (!holds && insn->flow != FLOW_NEXT && insn->condition >= CONDITION_ABOVE)
			holds = next == at + 1 ? opposite[insn->condition] : insn->condition;
		for (unsigned i = 0; holds && i < insn->effect_count; i++)
			if (insn->effects[i].kind == EFFECT_COMPARE)
				return passing_values(tracer, at, &insn->effects[i], holds, table);
	}
	return 0;
}

/* A jump whose target has the right form, before its table is read. */
struct table_candidate {
	uint64_t address; /* of the table; the key for sorting */
	uint32_t slot; /* in the graph's list */
	struct term target;
	uint64_t length; /* 0 if no guard tells */
};

static bool read_target(const struct image *image, const struct term *target, uint64_t index,
			uint64_t *address)
{
	const struct table_shape *table = &target->table;
	uint64_t at = table->address + index * table->stride;
	struct reader in = reader_of(binary_bytes(image->binary, at), image->isa->big_endian);
	uint64_t entry = reader_uint(&in, table->entry_size);
	struct binary_slot slot;

	if (!entry && table->entry_size == image->isa->pointer_size &&
	    binary_slot_at(image->binary, at, &slot))
		entry = slot.address;
	if (in.failed)
		return false;
	if (table->is_signed)
		entry = sign_extend(entry, 8 * table->entry_size);
	*address = target->constant + entry * target->scale;
	if (image->isa->pointer_size == 4)
		*address &= UINT32_MAX;
	return true;
}

/* Compilers point the cases that cannot happen at the end of a part. */
static bool is_end_of_part(const struct function *function, uint64_t address)
{
	for (uint32_t i = 0; i < function->part_count; i++)
		if (address == function->parts[i].symbol->end)
			return true;
	return false;
}

/* `end` is where the next table starts. Leaves `table` empty if no entry leads into the function. */
static void read_table(struct tracer *tracer, const struct table_candidate *candidate, uint64_t end,
		       struct jump_table *table, struct arena *arena)
{
	const struct function *function = tracer->function;
	const struct table_shape *shape = &candidate->target.table;
	uint64_t most = candidate->length ? candidate->length
			: shape->limit	  ? shape->limit
					  : MAX_ENTRIES,
		 address;
	VEC(uint32_t) targets = { 0 };
	bool leads_inside = false;

	most = MIN(MIN(most, MAX_ENTRIES), (end - shape->address) / shape->stride);
	while (targets.count < most && tracer->budget-- > 0 &&
	       read_target(function->image, &candidate->target, targets.count, &address)) {
		uint32_t to = function_insn_at(function, address);

		if (to != NO_INDEX && function->insns[to].address != address)
			break;
		if (to == NO_INDEX && !candidate->length && !is_end_of_part(function, address))
			break;
		/* A pointer to the function itself belongs to a table of functions. */
		leads_inside |= to != NO_INDEX && to != 0;
		vec_push(&targets, to);
	}
	if (leads_inside) {
		table->addresses =
			(struct range){ shape->address, shape->address + targets.count * shape->stride };
		table->targets = arena_copy(arena, targets.items, targets.count * sizeof *targets.items);
		table->count = targets.count;
	}
	vec_deinit(&targets);
}

static bool same_table(const struct table_candidate *a, const struct table_candidate *b)
{
	return a->address == b->address && a->length == b->length && a->target.constant == b->target.constant;
}

static void read_tables(struct tracer *tracer, struct table_candidate *candidates, size_t count,
			struct jump_table *tables, struct arena *arena)
{
	sort_by_key(candidates, count, sizeof *candidates);
	for (size_t i = 0; i < count; i++) {
		struct jump_table *table = &tables[candidates[i].slot];
		size_t next = count_up_to(candidates, count, sizeof *candidates, candidates[i].address);
		uint64_t jump = table->jump;

		if (i && same_table(&candidates[i], &candidates[i - 1]))
			*table = tables[candidates[i - 1].slot];
		else
			read_table(tracer, &candidates[i],
				   next < count ? candidates[next].address : UINT64_MAX, table, arena);
		table->jump = jump;
	}
}

void jump_tables_find(struct graph *graph, const struct function *function, struct arena *arena)
{
	struct tracer tracer = {
		.function = function,
		.graph = graph,
		.seen_in = arena_array(arena, uint32_t, graph->block_count),
		.queue = arena_array(arena, uint32_t, graph->block_count),
		.budget = (int64_t)function->insn_count * STEPS_PER_INSN + SPARE_STEPS,
		.reserve = (int64_t)function->insn_count * STEPS_PER_INSN,
	};
	VEC(struct table_candidate) candidates = { 0 };
	VEC(struct jump_table) tables = { 0 };

	for (uint32_t i = 0; i < graph->block_count; i++) {
		uint32_t jump = block_last(&graph->blocks[i]);
		const struct insn *insn = &function->insns[jump];

		if (insn->flow != FLOW_JUMP || insn_has_target(insn))
			continue;
		const struct effect *sum = effect_on(insn, (struct place){ .reg = insn->via });
		struct term target =
			sum ? trace_effect(&tracer, jump, sum, 0) : trace(&tracer, jump, insn->via, 0);
		if (!target.table.entry_size || !target.scale)
			continue;
		vec_push(&candidates, (struct table_candidate){ target.table.address, tables.count, target,
								guarded_length(&tracer, &target.table) });
		vec_add(&tables)->jump = jump;
	}
	read_tables(&tracer, candidates.items, candidates.count, tables.items, arena);

	graph->table_count = 0;
	vec_for_each (table, &tables)
		if (table->count)
			tables.items[graph->table_count++] = *table;
	graph->tables = vec_move_to_arena(&tables, arena);
	vec_deinit(&candidates);
}
