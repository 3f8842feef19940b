#include "code/types/values/calls.h"

#include "base/text.h"
#include "code/flow/callees.h"
#include "debuginfo/types/classes.h"

/* A call may skip the instructions that set up a table pointer. */
enum { MAX_ENTRY_OFFSET = 16 };

struct placer {
	const struct isa *isa;
	const uint8_t *next_integer, *next_float;
	uint32_t next_stack;
};

static uint32_t take_stack(struct placer *placer, uint64_t size)
{
	uint32_t place = PLACE_STACK + placer->next_stack;

	placer->next_stack += align_up(size, placer->isa->pointer_size);
	return place;
}

static uint32_t take_word(struct placer *placer)
{
	return *placer->next_integer == REG_NONE ? take_stack(placer, placer->isa->pointer_size)
						 : *placer->next_integer++;
}

/* Whether every part of a small struct is an integer or a pointer, which all conventions pass alike. */
static bool is_plain_words(const struct type *type, unsigned depth)
{
	type = type_element(type);
	if (!type_is_aggregate(type))
		return type->kind != TYPE_FLOAT;
	for (uint32_t i = 0; type_members(type) && i < type->member_count; i++)
		if (depth == 3 || i == 16 || !is_plain_words(type->members[i].type, depth + 1))
			return false;
	return true;
}

/* Steps over a parameter that is no pointer. False if the places of those after it are then in doubt. */
static bool skip_parameter(struct placer *placer, const struct type *type)
{
	const struct isa *isa = placer->isa;
	bool all_on_stack = isa->abi.integer_arguments[0] == REG_NONE;

	/* Conventions differ on whether an empty class takes a place. */
	if (!type->size || type->size > INT16_MAX || type->is_vector ||
	    (type_is_aggregate(type) && type->language == LANGUAGE_CXX && type->size == 1))
		return false;
	if (all_on_stack) {
		take_stack(placer, type->size);
	} else if (type->kind == TYPE_FLOAT) {
		if (type->size > sizeof(double) || *placer->next_float++ == REG_NONE)
			return false;
		if (isa->abi.floats_shadow_integers)
			take_word(placer);
	} else {
		bool is_pair = type_is_aggregate(type) && type->size <= isa->abi.largest_register_result &&
			       placer->next_integer[0] != REG_NONE && placer->next_integer[1] != REG_NONE;

		if ((type->size > isa->pointer_size && !is_pair) || !is_plain_words(type, 0))
			return false;
		if (type->size > isa->pointer_size)
			take_word(placer);
		take_word(placer);
	}
	return true;
}

static const struct type *pointer_target(const struct type *type)
{
	const struct type *target = type->bare->kind == TYPE_POINTER ? type_target(type->bare) : &type_void;

	return target->bare->kind == TYPE_VOID ? NULL : target;
}

static uint32_t stated_place(const struct isa *isa, const struct parameter *parameter)
{
	if (parameter->passed == PASSED_ON_STACK)
		return PLACE_STACK + parameter->where;
	return parameter->passed == PASSED_IN_REGISTER ? isa->register_from_dwarf(parameter->where)
						       : REG_NONE;
}

static bool returns_in_memory(const struct isa *isa, const struct type *result)
{
	return type_is_aggregate(result) &&
	       (result->size > isa->abi.largest_register_result || class_is_passed_by_address(result));
}

/* Rust keeps to the convention for a result of more than two words, unless it finds that nobody uses that. */
static bool is_large_rust_result(const struct isa *isa, const struct prototype *prototype, uint32_t place)
{
	if (prototype->language != LANGUAGE_RUST || prototype->result->size <= 2U * isa->pointer_size ||
	    isa->pointer_size < sizeof(uint64_t))
		return false;
	for (uint32_t i = 0; i < prototype->parameter_count; i++)
		if (stated_place(isa, &prototype->parameters[i]) == place)
			return false;
	return true;
}

/* Fills `places` as the convention has it, and returns for how many parameters that is certain. */
static uint32_t place_by_abi(const struct isa *isa, const struct prototype *prototype, uint32_t count,
			     uint32_t *places, uint32_t *result_place)
{
	struct placer placer = { isa, isa->abi.integer_arguments, isa->abi.float_arguments,
				 isa->abi.stack_arguments };
	const struct type *result = prototype->result->bare;

	uint32_t in_memory = REG_NONE;

	if (returns_in_memory(isa, result))
		in_memory =
			isa->abi.result_address == REG_NONE ? take_word(&placer) : isa->abi.result_address;
	if (prototype->follows_abi || is_large_rust_result(isa, prototype, in_memory))
		*result_place = in_memory;
	if (!prototype->follows_abi || result->is_declaration)
		return 0;
	for (uint32_t i = 0; i < count; i++) {
		const struct parameter *parameter = &prototype->parameters[i];

		if (parameter->type->bare->kind != TYPE_POINTER &&
		    !class_is_passed_by_address(parameter->type->bare)) {
			if (!skip_parameter(&placer, parameter->type->bare))
				return i;
			continue;
		}
		places[i] = take_word(&placer);
		/* Compilers choose their own convention for a function that no other unit can call. */
		if (parameter->passed == PASSED_IN_REGISTER && places[i] != stated_place(isa, parameter)) {
			*result_place = REG_NONE;
			return 0;
		}
	}
	return count;
}

size_t arguments_place(const struct isa *isa, const struct prototype *prototype,
		       struct argument arguments[MAX_ARGUMENTS])
{
	uint32_t places[MAX_ARGUMENTS] = { 0 }, result_place = REG_NONE;
	uint32_t parameters = MIN(prototype->parameter_count, MAX_ARGUMENTS - 1);
	uint32_t certain = place_by_abi(isa, prototype, parameters, places, &result_place);
	size_t count = 0;

	if (result_place != REG_NONE)
		arguments[count++] = (struct argument){ result_place, prototype->result, true, true };
	for (uint32_t i = 0; i < parameters; i++) {
		const struct type *type = prototype->parameters[i].type->bare;
		bool is_object = i < certain && class_is_passed_by_address(type);
		const struct type *target = is_object ? type : pointer_target(type);
		uint32_t place = i < certain ? places[i] : stated_place(isa, &prototype->parameters[i]);

		if (target && (place < REG_COUNT || place >= PLACE_STACK))
			arguments[count++] =
				(struct argument){ place, target,
						   .is_single = is_object || *type->name == '&' ||
								prototype->parameters[i].is_this };
	}
	return count;
}

const struct type *result_target(const struct isa *isa, const struct prototype *prototype, bool is_second)
{
	const struct type *type = prototype->result->bare;
	uint64_t offset = is_second ? isa->pointer_size : 0;

	/* Rust returns the halves of a pair in the order of its own choosing. */
	if (returns_in_memory(isa, type) || (type->size > isa->pointer_size && !prototype->follows_abi))
		return NULL;
	if (type->kind == TYPE_STRUCT && !is_plain_words(type, 0))
		return NULL;
	type = type_pointer_at(type, offset);
	return type && offset < prototype->result->size ? pointer_target(type) : NULL;
}

/* Kernels replace indirect branches with branches to thunks, which are named after the register. */
static uint8_t thunk_register(const struct isa *isa, const char *name)
{
	const char *wanted = strrchr(name, '_') + 1;

	for (unsigned reg = 0; reg < REG_COUNT; reg++) {
		const char *own = isa->integer_registers & BIT(reg) ? isa_register_name(isa, reg) : "";

		if (*wanted && text_equal(own + (*own == '%'), wanted))
			return reg;
	}
	return REG_NONE;
}

/*
 * Code reads a register after a call only if the callee leaves it alone, as gcc knows of its own functions
 * and a kernel of its hooks. So just the registers of the result need to be given up. Rust's may be any.
 */
static uint64_t clobbers_of(const struct typed_function *subject, const struct prototype *prototype)
{
	const struct isa *isa = subject->isa;
	uint64_t clobbers = isa->abi.call_clobbers & ~isa->integer_registers;

	if (!subject->debug.prototype || subject->debug.prototype->language == LANGUAGE_RUST)
		return isa->abi.call_clobbers;
	/* gcc describes its built-in functions by name alone, which reads as void f(). */
	if (!prototype || !prototype->parameter_count || prototype->result->bare->kind != TYPE_VOID ||
	    prototype->language != LANGUAGE_C)
		clobbers |= BIT(isa->abi.integer_result);
	if ((!prototype || prototype->result->size > isa->pointer_size) && isa->abi.second_result < REG_COUNT)
		clobbers |= BIT(isa->abi.second_result);
	return clobbers;
}

struct callee callee_find(const struct typed_function *subject, const struct insn *insn)
{
	const struct symbol *symbol = callee_symbol(subject->function->image, insn);
	struct range call = { insn->address, insn_end(insn) };
	struct callee callee = {
		.name = symbol ? symbol->raw_name : callee_name(subject->function->image, insn),
		.via = REG_NONE,
		.clobbers = clobbers_of(subject, NULL),
	};

	if (!callee.name && !insn_has_target(insn)) {
		callee.via = insn->via;
	} else if (!callee.name) {
		callee.prototype = type_reader_callee(subject->reader, &subject->debug, call, NULL, NULL);
	} else if (text_starts_with(callee.name, "__") && strstr(callee.name, "_thunk")) {
		callee.is_return = strstr(callee.name, "_return_thunk");
		callee.via = thunk_register(subject->isa, callee.name);
	} else if (text_equal(callee.name, "__fentry__") || text_ends_with(callee.name, "mcount")) {
		callee.clobbers = 0;
	} else if (!symbol || !insn_has_target(insn) || insn->target - symbol->start <= MAX_ENTRY_OFFSET) {
		callee.prototype =
			type_reader_callee(subject->reader, &subject->debug, call, symbol, callee.name);
		callee.clobbers = clobbers_of(subject, callee.prototype);
	}
	return callee;
}
