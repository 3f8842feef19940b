/* What lies at a fixed place: in the frame, in the binary's data, in thread-local or per-cpu storage. */
#include "code/types/typing.h"

#include "base/sort.h"
#include "base/text.h"

enum { LOWEST_ADDRESS = 1 << 16, MAX_VARIABLES_TRIED = 2048 };

static uint64_t as_address(const struct typing *typing, int64_t constant)
{
	return typing->subject.isa->pointer_size == 4 ? (uint32_t)constant : (uint64_t)constant;
}

bool spaces_is_address(const struct typing *typing, int64_t constant)
{
	return typing->constants_are_addresses && magnitude(constant) >= LOWEST_ADDRESS &&
	       binary_section_at(typing->subject.binary, as_address(typing, constant));
}

/* The frame offset of a known pointer's base plus its offset, or NOT_IN_FRAME. */
int64_t spaces_frame_offset(const struct typing *typing, const struct frame_pointers *frame,
			    const struct known_pointer *pointer)
{
	const struct typed_function *subject = &typing->subject;
	int64_t base = pointer->base == BASE_FRAME ? typing->frame_base : NOT_IN_FRAME;

	if (pointer->base == BASE_REGISTER && pointer->range_count) {
		uint8_t reg = subject->isa->register_from_dwarf(pointer->reg);
		bool is_frame_register =
			reg == subject->isa->stack_pointer || reg == subject->isa->frame_pointer;
		uint32_t at = is_frame_register ? function_insn_at(subject->function, pointer->ranges->start)
						: NO_INDEX;

		/* A location for the whole function is meant for after its prologue. */
		if (at == 0 && pointer->ranges->end > insn_end(subject->function->insns))
			at = subject->function->parts[0].count / 2;
		if (at != NO_INDEX)
			base = frame_offset_in(subject->isa, &frame[at], reg);
	}
	return base == NOT_IN_FRAME ? base : base + pointer->offset;
}

void spaces_find_frame_variables(struct typing *typing, const struct frame_pointers *frame)
{
	const struct function_debug *debug = &typing->subject.debug;
	uint64_t reach = 0;

	typing->frame_base = frame_base_offset(&typing->subject, frame);
	typing->variables = arena_array(typing->subject.arena, struct frame_variable, debug->pointer_count);
	array_for_each (pointer, debug->pointers, debug->pointer_count) {
		int64_t offset =
			pointer->is_loaded ? NOT_IN_FRAME : spaces_frame_offset(typing, frame, pointer);

		if (offset == NOT_IN_FRAME)
			continue;
		uint64_t size =
			pointer->piece_size
				? pointer->piece_size
				: type_reader_definition(typing->subject.reader, pointer->target->bare)->size;
		typing->variables[typing->variable_count++] =
			(struct frame_variable){ SLOT_BIAS + offset, SLOT_BIAS + offset + size, 0,
						 offset - pointer->piece_offset, pointer };
	}
	sort_by_key(typing->variables, typing->variable_count, sizeof *typing->variables);
	for (size_t i = 0; i < typing->variable_count; i++)
		typing->variables[i].reach = reach = MAX(reach, typing->variables[i].end);
}

/* Whole structs and arrays in the frame, which callees and pointers may change unseen. */
size_t spaces_shared_frame(const struct typing *typing, struct range **shared)
{
	size_t count = 0;

	*shared = arena_array(typing->subject.arena, struct range, typing->variable_count);
	array_for_each (variable, typing->variables, typing->variable_count) {
		const struct type *type = variable->pointer->target->bare;

		if (variable->pointer->is_address && !variable->pointer->piece_size &&
		    (type_is_aggregate(type) || type->kind == TYPE_ARRAY) &&
		    type->size > typing->subject.isa->pointer_size)
			(*shared)[count++] = (struct range){ variable->start, variable->end };
	}
	return count;
}

/* A store comes just before the range in which the variable is there. */
static bool holds_at(const struct known_pointer *pointer, const struct insn *insn, bool is_store)
{
	for (uint32_t i = 0; i < pointer->range_count; i++)
		if (range_contains(pointer->ranges[i], is_store ? insn_end(insn) : insn->address))
			return true;
	return false;
}

static bool suits_stride(const struct type *variable, int64_t offset, uint32_t stride)
{
	const struct type *element = type_element(variable);

	if (!stride || !element->size)
		return element->size;
	if (element != variable->bare && (stride % element->size == 0 || element->size % stride == 0))
		return true;
	return fit_array(element, &offset, stride);
}

static unsigned scope_rank(const struct frame_variable *variable, const struct insn *insn)
{
	const struct known_pointer *pointer = variable->pointer;
	bool is_store = insn->access_count &&
			(insn->accesses[0].flags & (ACCESS_READ | ACCESS_WRITE)) == ACCESS_WRITE;
	bool is_compound =
		type_is_aggregate(pointer->target->bare) || pointer->target->bare->kind == TYPE_ARRAY;

	if (holds_at(pointer, insn, is_store && (!is_compound || pointer->piece_size)))
		return 2 + is_compound * (UINT8_MAX + 1) + pointer->depth;
	/*
	 * Instructions are moved out of their scopes. A slot that holds a scalar for a while is reused for
	 * spills.
	 */
	return is_compound && !pointer->piece_size;
}

static bool variable_holds(const struct frame_variable *outer, const struct frame_variable *inner)
{
	return fit_holds_in_elements(outer->pointer->target, inner->origin - outer->origin,
				     type_element(inner->pointer->target));
}

/* 0 unless the variable may be what the fact points to, at this offset in the frame. */
static unsigned rank_at(const struct frame_variable *variable, const struct type_fact *fact, uint64_t key,
			const struct insn *insn)
{
	unsigned rank = key < variable->end ? scope_rank(variable, insn) : 0;

	return rank && suits_stride(variable->pointer->target, offset_sum(fact->offset, -variable->origin),
				    fact->stride)
		       ? rank
		       : 0;
}

/*
 * Variables of different scopes share the frame, with each other and with temporaries that only the `this` of
 * an inlined method tells of. So the innermost scope decides, and then the largest variable around its
 * choice.
 */
static const struct frame_variable *frame_variable_at(const struct typing *typing,
						      const struct type_fact *fact, int64_t offset,
						      uint32_t insn, enum trust *trust)
{
	const struct insn *at = &typing->subject.function->insns[insn];
	uint64_t key = SLOT_BIAS + offset;
	size_t end = count_up_to(typing->variables, typing->variable_count, sizeof *typing->variables, key),
	       first = end;
	const struct frame_variable *best = NULL;
	unsigned best_rank = 0;
	size_t first_in_scope = 0, end_in_scope = 0;
	bool is_tied = false;

	while (first && typing->variables[first - 1].reach > key && end - first < MAX_VARIABLES_TRIED)
		first--;
	for (size_t i = end; i-- > first;) {
		const struct frame_variable *variable = &typing->variables[i];
		unsigned rank = rank_at(variable, fact, key, at);

		if (rank > 1) {
			first_in_scope = i;
			end_in_scope = MAX(end_in_scope, i + 1);
		}
		if (!rank || rank < best_rank || (rank == best_rank && variable_holds(best, variable)))
			continue;
		is_tied = rank == best_rank && !variable_holds(variable, best);
		best = variable;
		best_rank = rank;
	}
	for (size_t i = end_in_scope; i-- > first_in_scope;) {
		const struct frame_variable *variable = &typing->variables[i];

		if (variable != best && rank_at(variable, fact, key, at) > 1 &&
		    variable_holds(variable, best) &&
		    (variable->pointer->is_address || !variable_holds(best, variable)))
			best = variable;
	}
	*trust = best_rank > 1 ? TRUST_FIRM : TRUST_LATER;
	return is_tied && best_rank == 1 ? NULL : best;
}

static bool local_at(const struct typing *typing, const struct type_fact *fact, int64_t offset, uint32_t insn,
		     struct placed_variable *placed, enum trust *trust)
{
	const struct frame_variable *variable = frame_variable_at(typing, fact, offset, insn, trust);
	const struct frame_occupant *occupant = occupant_at(typing, offset, insn, variable, *trust);
	int64_t start = occupant ? (int64_t)(occupant->start - SLOT_BIAS) : 0;

	if (occupant && suits_stride(occupant->type, offset_sum(fact->offset, -start), fact->stride)) {
		*placed = (struct placed_variable){ { occupant->site.name, start, occupant->type }, NULL };
		*trust = TRUST_FIRM;
		return true;
	}
	if (variable)
		*placed = (struct placed_variable){ { variable->pointer->name, variable->origin,
						      variable->pointer->target },
						    variable->pointer };
	return variable;
}

static bool passed_global_at(const struct typing *typing, uint64_t address, struct global *found)
{
	array_for_each (global, typing->passed_globals, typing->passed_global_count) {
		if (address - global->address < global->type->size) {
			*found = *global;
			return true;
		}
	}
	return false;
}

/* BTF has no globals. One whose address is used as that of a struct of just its size is such a struct. */
void spaces_note_global(struct typing *typing, int64_t address, const struct type *type)
{
	struct global global = { .address = as_address(typing, address), .type = type }, old;

	if (!type_is_aggregate(type) || typing->passed_global_count == MAX_PASSED_GLOBALS ||
	    !type_reader_has_btf_alone(typing->subject.reader) ||
	    passed_global_at(typing, global.address, &old))
		return;
	const struct symbol *symbol = binary_object_at(typing->subject.binary, global.address);

	if (!symbol || !symbol->start || symbol->start != global.address ||
	    symbol->end - symbol->start != type->size)
		return;
	global.name = symbol->raw_name;
	typing->passed_globals[typing->passed_global_count++] = global;
	typing->known[VALUE_ZERO].changed_at = typing->known[VALUE_IMAGE].changed_at = ++typing->clock;
}

/* The variable at `offset`, which is the fact's own offset or near it. */
static bool variable_at(struct typing *typing, const struct type_fact *fact, int64_t offset, uint32_t insn,
			struct placed_variable *placed, enum trust *trust)
{
	struct typed_function *subject = &typing->subject;
	struct global *found = &placed->global;

	placed->local = NULL;
	if (fact->space == SPACE_FRAME)
		return local_at(typing, fact, offset, insn, placed, trust);
	bool exists = fact->space == SPACE_THREAD_BLOCK
			      ? type_reader_thread_local_at(subject->reader, &subject->debug, offset, found)
			      : type_reader_global_at(subject->reader, &subject->debug,
						      as_address(typing, offset), found);
	if (!exists && !passed_global_at(typing, as_address(typing, offset), found))
		return false;
	found->address += offset - as_address(typing, offset);
	return found->type->bare->is_declaration ||
	       suits_stride(found->type, (int64_t)(fact->offset - found->address), fact->stride);
}

/* Fortran counts from 1, so the constant part of an index usually leads one element before its array. */
static bool precedes_fortran_array(struct typing *typing, const struct type_fact *fact, uint32_t insn)
{
	const struct prototype *prototype = typing->subject.debug.prototype;
	enum trust trust;
	struct placed_variable next;

	return fact->stride > 1 && prototype && prototype->language == LANGUAGE_FORTRAN &&
	       fact->space != SPACE_VTABLE &&
	       variable_at(typing, fact, offset_sum(fact->offset, fact->stride), insn, &next, &trust) &&
	       next.global.type->bare->kind == TYPE_ARRAY &&
	       (int64_t)(fact->offset - next.global.address) < 0;
}

/* Turns a fact about a space into one about the variable there, which an index's constant may just miss. */
bool spaces_place_variable(struct typing *typing, struct type_fact *fact, uint32_t insn,
			   struct placed_variable *placed)
{
	static const uint8_t sources[] = { [SPACE_IMAGE] = SOURCE_GLOBAL,
					   [SPACE_FRAME] = SOURCE_LOCAL,
					   [SPACE_THREAD_BLOCK] = SOURCE_THREAD_LOCAL,
					   [SPACE_PER_CPU] = SOURCE_GLOBAL };
	static const int8_t steps[] = { 0, 1, -1 };
	enum trust trust = TRUST_FIRM;

	for (size_t i = precedes_fortran_array(typing, fact, insn);
	     fact->space != SPACE_VTABLE && i < (fact->stride > 1 ? ARRAY_SIZE(steps) : 1); i++) {
		if (!variable_at(typing, fact, offset_sum(fact->offset, steps[i] * (int64_t)fact->stride),
				 insn, placed, &trust))
			continue;
		struct global found = placed->global;

		fact->type = type_element(found.type);
		fact->offset = (int64_t)(fact->offset - found.address);
		if (fact->type != found.type->bare && fact->type->size) {
			fact->offset = offset_in_element(fact->offset, fact->type->size);
			if (fact->stride && fact->type->size % fact->stride == 0 &&
			    !fit_array(fact->type, &(int64_t){ fact->offset }, fact->stride))
				fact->stride = fact->type->size;
		}
		fact->source = fact->space == SPACE_FRAME && !placed->local ? SOURCE_TEMPORARY
									    : sources[fact->space];
		fact->space = SPACE_TYPE;
		fact->trust = MIN(fact->trust, trust);
		fact->name = found.name;
		return true;
	}
	return false;
}

bool spaces_find_variable(struct typing *typing, struct type_fact *fact, uint32_t insn)
{
	struct placed_variable placed;

	return spaces_place_variable(typing, fact, insn, &placed);
}

static bool is_offset_table(const struct binary_section *section)
{
	return text_starts_with(section->name, ".got") || text_equal(section->name, ".toc") ||
	       text_equal(section->name, ".plt");
}

static enum access_class class_in_image(const struct typing *typing, uint64_t address)
{
	const struct graph *graph = typing->subject.graph;
	const struct binary_section *section = binary_section_at(typing->subject.binary, address);
	const struct symbol *object = binary_object_at(typing->subject.binary, address);

	if (!section)
		return CLASS_UNKNOWN;
	if (is_offset_table(section))
		return CLASS_GOT;
	for (uint32_t i = 0; i < graph->table_count; i++)
		if (range_contains(graph->tables[i].addresses, address))
			return CLASS_JUMP_TABLE;
	if (object && text_equal(object->raw_name, "__stack_chk_guard"))
		return CLASS_STACK_CANARY;
	if (object && text_starts_with(object->raw_name, "_ZTV"))
		return CLASS_VTABLE;
	bool is_compilers =
		!object || text_starts_with(object->raw_name, "CSWTCH.") || object->raw_name[0] == '.';
	if (!is_compilers && type_reader_has_btf_alone(typing->subject.reader))
		return CLASS_GLOBAL;
	return !section->is_writable && is_compilers ? CLASS_LITERAL : CLASS_UNKNOWN;
}

static bool is_canary(const struct typing *typing, uint32_t access)
{
	struct linear address = values_address(&typing->values, access);
	const struct symbol *object =
		address.root == VALUE_IMAGE ? binary_object_at(typing->subject.binary, address.offset) : NULL;

	if (address.root == VALUE_THREAD || address.root == VALUE_PER_CPU)
		return address.offset && address.offset == typing->subject.isa->canary_offset;
	return object && text_equal(object->raw_name, "__stack_chk_guard");
}

static enum access_class class_in_frame(const struct typing *typing, uint32_t index)
{
	const struct values *values = &typing->values;
	const struct access_values *access = &values->accesses[index];
	const struct ssa_value *moved =
		&values->list[values->list[access->stored ? access->stored : access->loaded].form.root];

	if (moved->kind == VALUE_LOAD && is_canary(typing, moved->a))
		return CLASS_STACK_CANARY;
	if (moved->kind == VALUE_ENTRY && moved->a < values->register_count) {
		uint8_t reg = values->registers[moved->a];

		if (!(typing->subject.isa->abi.call_clobbers & BIT(reg)) ||
		    reg == typing->subject.isa->link_register)
			return CLASS_SAVED_REGISTER;
	}
	if (type_reader_has_btf_alone(typing->subject.reader))
		return CLASS_FRAME;
	return typing->subject.debug.has_variables ? CLASS_SPILL : CLASS_UNKNOWN;
}

/* What an access touches if no variable is there. `fact` may be NULL. */
enum access_class spaces_class_of(const struct typing *typing, const struct type_fact *fact, uint32_t access)
{
	struct linear address = values_address(&typing->values, access);

	if ((address.root == VALUE_THREAD || address.root == VALUE_PER_CPU) && is_canary(typing, access))
		return CLASS_STACK_CANARY;
	if (address.root == VALUE_THREAD && !address.offset &&
	    typing_operand(typing, access)->flags & ACCESS_THREAD)
		return CLASS_THREAD_POINTER;
	switch (fact ? fact->space : SPACE_TYPE) {
	case SPACE_IMAGE:
		return class_in_image(typing, as_address(typing, fact->offset));
	case SPACE_FRAME:
		return fact->stride && !type_reader_has_btf_alone(typing->subject.reader)
			       ? CLASS_UNKNOWN
			       : class_in_frame(typing, access);
	case SPACE_VTABLE:
		return CLASS_VTABLE;
	default:
		return CLASS_UNKNOWN;
	}
}

/* What a word of the GOT, or of a pool of literals, points to. */
bool spaces_read_pointer(struct typing *typing, uint64_t address, struct type_fact *fact)
{
	struct typed_function *subject = &typing->subject;
	struct binary_slot slot = { 0 };

	address = as_address(typing, (int64_t)address);
	if (!binary_slot_at(subject->binary, address, &slot)) {
		slot.address = pointer_in_binary(subject, address);
		if (!spaces_is_address(typing, (int64_t)slot.address))
			return false;
	}
	*fact = (struct type_fact){ .space = slot.is_thread_offset ? SPACE_THREAD_BLOCK : SPACE_IMAGE,
				    .offset = (int64_t)slot.address,
				    .trust = TRUST_FIRM };
	if (slot.address || !slot.symbol)
		return true;
	const struct type *type = type_reader_global_named(subject->reader, &subject->debug, slot.symbol);
	if (type)
		*fact = (struct type_fact){ .type = type_element(type),
					    .trust = TRUST_FIRM,
					    .source = SOURCE_GLOBAL,
					    .name = slot.symbol };
	return type;
}

/* Moves an offset from the thread pointer to one into the program's thread-local block. */
bool spaces_thread_fact(const struct typing *typing, struct type_fact *fact)
{
	const struct isa *isa = typing->subject.isa;
	struct thread_block block;

	if (!binary_thread_block(typing->subject.binary, &block))
		return false;
	if (isa->thread_block_below)
		fact->offset = offset_sum(fact->offset, (int64_t)align_up(block.size, block.alignment));
	else
		fact->offset = offset_sum(
			fact->offset, isa->thread_block_offset > 0
					      ? -(int64_t)align_up(isa->thread_block_offset, block.alignment)
					      : -isa->thread_block_offset);
	return true;
}
