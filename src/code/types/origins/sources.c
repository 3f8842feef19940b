/* Tells, in one pass, which of a function's values are pointers, and what each is an offset from. */
#include "base/text.h"
#include "code/types/origins/tracing.h"

enum { NEARBY_INSNS = 8 };

/* The C library has these in assembly, with no word on their parameters. */
#define ROUTINES_OF_TWO_POINTERS \
	"memcpy memmove mempcpy memcmp memcmpeq bcmp strcmp strncmp strcasecmp strncasecmp strcpy stpcpy " \
	"strncpy stpncpy strcat strncat strstr strspn strcspn strpbrk"
#define ROUTINES_OF_ONE_POINTER "memset memchr memrchr rawmemchr strlen strnlen strchr strrchr strchrnul"

#define ROUTINES_THAT_RETURN_ARGUMENT \
	"memcpy memmove mempcpy memset memchr memrchr rawmemchr memmem strcpy stpcpy strncpy strcat strchr " \
	"strrchr strchrnul strstr strpbrk realloc"

/* "__memcmp_avx2_movbe" and "memcmp@plt" are memcmp. */
static bool routine_is_one_of(const char *name, const char *routines)
{
	bool is_variant = text_starts_with(name, "__");

	name += is_variant ? 2 : 0;
	return text_word_number(routines, name, strcspn(name, is_variant ? "_@" : "@")) >= 0;
}

bool routine_works_on_bytes(const char *name)
{
	return routine_is_one_of(name, ROUTINES_OF_ONE_POINTER " " ROUTINES_OF_TWO_POINTERS);
}

bool routine_returns_argument(const char *name)
{
	return routine_is_one_of(name, ROUTINES_THAT_RETURN_ARGUMENT) ||
	       text_starts_with(name, "_ZSt18_Rb_tree_increment") ||
	       text_starts_with(name, "_ZSt18_Rb_tree_decrement");
}

static bool arrives_as_pointer(const struct typed_function *subject, uint8_t reg)
{
	const struct prototype *prototype = subject->debug.prototype;
	const uint8_t *arguments = subject->isa->abi.integer_arguments;
	const char *name = subject->function->parts[0].symbol->raw_name;

	for (uint32_t i = 0; prototype && i < prototype->parameter_count; i++) {
		const struct parameter *parameter = &prototype->parameters[i];

		if (parameter->passed == PASSED_IN_REGISTER &&
		    subject->isa->register_from_dwarf(parameter->where) == reg)
			return parameter->type->bare->kind == TYPE_POINTER;
	}
	if (arguments[0] == REG_NONE)
		return false;
	return (reg == arguments[0] && routine_is_one_of(name, ROUTINES_OF_ONE_POINTER)) ||
	       ((reg == arguments[0] || reg == arguments[1]) &&
		routine_is_one_of(name, ROUTINES_OF_TWO_POINTERS));
}

/* Facts tell of every pointer but a `void *`. */
static bool is_known_pointer(struct typing *typing, uint32_t root)
{
	const struct ssa_value *value = &typing->values.list[root];

	if (typing->known[root].given || typing->known[root].derived_count)
		return true;
	if (value->kind == VALUE_ENTRY)
		return value->a < typing->values.register_count &&
		       arrives_as_pointer(&typing->subject, typing->values.registers[value->a]);
	if (value->kind != VALUE_LOAD)
		return false;
	const struct access_answer *answer = resolve_access(typing, value->a);
	return answer->class == CLASS_TYPED &&
	       type_pointer_at(answer->fact.type, answer->fact.offset + value->constant);
}

static struct pointer_source source_of_term(const struct traced_function *function, struct linear term)
{
	struct pointer_source source = function->sources[term.root];

	if (term.factor == -1 && source.is_sure)
		return (struct pointer_source){ source.less, source.pointer, .is_sure = true };
	return term.factor == 1 ? source : (struct pointer_source){ 0 };
}

/* A location list may still claim a register for a pointer where it holds an index. */
static struct pointer_source source_at(const struct traced_function *function, struct linear term,
				       uint32_t insn)
{
	struct pointer_source source = source_of_term(function, term);
	struct facts facts;
	bool is_remote = true;

	facts_gather(function->typing, (struct linear){ term.root, 1, 0 }, insn, &facts);
	array_for_each (fact, facts.list, facts.count)
		is_remote &= fact->trust == TRUST_REMOTE ||
			     (fact->trust == TRUST_LATER && fact->source == SOURCE_VARIABLE);
	source.is_sure &= !facts.count || !is_remote;
	return source;
}

static void cancel(uint32_t *added, uint32_t *subtracted)
{
	if (*added && *added == *subtracted)
		*added = *subtracted = VALUE_UNKNOWN;
}

/* Compilers step through two arrays at once by adding the difference of their addresses to one pointer. */
static struct pointer_source source_of_sum(struct pointer_source a, struct pointer_source b)
{
	if (a.is_sure != b.is_sure)
		return a.is_sure ? a : b;
	cancel(&a.pointer, &b.less);
	cancel(&b.pointer, &a.less);
	/* What is left of a pointer plus a difference is the pointer. */
	if (a.pointer && b.pointer)
		return !a.less == !b.less ? (struct pointer_source){ 0 } : a.less ? b : a;
	if (a.less && b.less)
		return (struct pointer_source){ 0 };
	struct pointer_source sum = a.pointer ? a : b;

	sum.less = a.less ? a.less : b.less;
	sum.is_sure &= sum.pointer || sum.less;
	return sum;
}

struct linear sources_pointer_term(const struct traced_function *function, uint32_t sum)
{
	struct linear terms[2];

	terms_of(function->typing, &function->typing->values.list[sum], terms);
	for (unsigned i = 0; i < 2 && function->sources[sum].pointer; i++)
		if (terms[i].factor == 1 &&
		    function->sources[terms[i].root].pointer == function->sources[sum].pointer)
			return terms[i];
	return (struct linear){ VALUE_UNKNOWN, 1, 0 };
}

uint32_t sources_step_back(const struct traced_function *function, uint32_t root)
{
	const struct typing *typing = function->typing;
	const struct ssa_value *value = &typing->values.list[root];
	uint32_t from = VALUE_UNKNOWN;

	if (value->kind == VALUE_SUM)
		return sources_pointer_term(function, root).root;
	array_for_each (input, typing->values.inputs + value->a, value->kind == VALUE_JOIN ? value->b : 0) {
		uint32_t other = form_of(typing, input->value).root;

		if (other == root || other == VALUE_ZERO || input->is_null)
			continue;
		if (from && other != from)
			return VALUE_UNKNOWN;
		from = other;
	}
	return from;
}

/* The ways round a loop are yet to be seen, and are taken to agree. A search checks each of them. */
static struct pointer_source source_of_join(const struct traced_function *function,
					    const struct ssa_value *join)
{
	const struct typing *typing = function->typing;
	struct pointer_source common = { 0 };

	array_for_each (input, typing->values.inputs + join->a, join->b) {
		struct pointer_source source = source_of_term(function, form_of(typing, input->value));

		if (input->is_null || (!source.pointer && !source.less))
			continue;
		if ((common.pointer || common.less) &&
		    (source.pointer != common.pointer || source.less != common.less))
			return (struct pointer_source){ .is_sure = common.is_sure && source.is_sure &&
								   !common.less && !source.less };
		common = source;
	}
	return common;
}

/* Marks the roots of which some instruction keeps less than a pointer's width. */
static bool *find_narrowed(const struct typing *typing)
{
	const struct function *function = typing->subject.function;
	const struct values *values = &typing->values;
	bool *is_narrowed = arena_array(typing->subject.arena, bool, values->count);

	for (uint32_t i = 0; i < function->insn_count; i++) {
		const struct insn *insn = &function->insns[i];

		if (insn->effect_count != 1 || insn->effects[0].width >= typing->subject.isa->pointer_size)
			continue;
		uint32_t location = values_register_location(values, insn->effects[0].to),
			 value = VALUE_UNKNOWN;
		uint32_t first =
			MAX(graph_block_at(typing->subject.graph, i)->first, i - MIN(i, NEARBY_INSNS));

		/* A register that is cut down in place keeps the value that it was given just before. */
		for (uint32_t at = i + 1; !value && at-- > first;)
			value = values_after(values, at, location, VALUE_UNKNOWN);
		is_narrowed[form_of(typing, value).root] = true;
	}
	return is_narrowed;
}

static struct pointer_source source_of(const struct traced_function *function, uint32_t root)
{
	struct typing *typing = function->typing;
	const struct ssa_value *value = &typing->values.list[root];
	struct pointer_source source = { 0 };
	struct linear terms[2];

	if (value->kind == VALUE_SUM) {
		terms_of(typing, value, terms);
		source = source_of_sum(source_at(function, terms[0], value->insn),
				       source_at(function, terms[1], value->insn));
	} else if (value->kind == VALUE_JOIN) {
		source = source_of_join(function, value);
		source.has_join = true;
	} else if (value->kind == VALUE_OR || (value->kind == VALUE_AND && value->constant < 0)) {
		source = source_of_term(function, form_of(typing, value->a));
	}
	source.is_sure |= is_known_pointer(typing, root);
	bool may_point = value->kind == VALUE_JOIN || value->kind == VALUE_ENTRY ||
			 value->kind == VALUE_LOAD || value->kind == VALUE_RESULT;
	if (!source.pointer && !source.less && (source.is_sure || may_point))
		source.pointer = root;
	return source;
}

static uint32_t step_of_sum(const struct traced_function *function, uint32_t root)
{
	const struct typing *typing = function->typing;
	struct linear terms[2];

	terms_of(typing, &typing->values.list[root], terms);
	struct linear index = terms[terms[0].root == sources_pointer_term(function, root).root];

	/* The difference of two pointers is one of whole elements, whatever they are. */
	if (function->sources[terms[0].root].less || function->sources[terms[1].root].less)
		return ANY_STEP;
	return as_stride(magnitude(index.factor) * MAX(typing->values.list[index.root].stride, 1));
}

static uint32_t step_of_join(const struct traced_function *function, uint32_t root)
{
	const struct typing *typing = function->typing;
	const struct ssa_value *join = &typing->values.list[root];
	const uint32_t *block_of = typing->subject.graph->block_of;
	uint64_t step = 0;

	array_for_each (input, typing->values.inputs + join->a, join->scale ? 0 : join->b) {
		struct linear form = form_of(typing, input->value);

		if (form.root == root)
			step = common_divisor(step, magnitude(form.offset));
		else if (block_dominates(&typing->subject.order, block_of[join->insn],
					 block_of[input->insn]) &&
			 function->sources[form.root].pointer == function->sources[root].pointer)
			return ANY_STEP;
	}
	return step ? as_stride(step) : 0;
}

static void find_steps(struct traced_function *function)
{
	const struct values *values = &function->typing->values;

	for (uint32_t root = FIRST_OWN_VALUE; root < values->count; root++) {
		if (values->list[root].form.root != root)
			continue;
		if (values->list[root].kind == VALUE_SUM)
			function->sources[root].step = step_of_sum(function, root);
		else if (values->list[root].kind == VALUE_JOIN)
			function->sources[root].step = step_of_join(function, root);
		if (function->sources[root].step)
			function->sources[sources_step_back(function, root)].later_step =
				function->sources[root].step;
	}
}

/* Only a store of the pointer itself names its block, and a member does that better than a local. */
static void find_stores(struct traced_function *function)
{
	struct typing *typing = function->typing;

	for (uint32_t i = 0; i < typing->values.access_count; i++) {
		struct linear stored = form_of(typing, typing->values.accesses[i].stored);
		const struct pointer_source *source = &function->sources[stored.root];

		if (source->pointer < FIRST_OWN_VALUE || stored.offset || stored.factor != 1 ||
		    source->step ||
		    (stored.root != source->pointer &&
		     sources_step_back(function, stored.root) != source->pointer) ||
		    resolve_access(typing, i)->class != CLASS_TYPED)
			continue;
		uint32_t *store = &function->sources[source->pointer].store;

		if (!*store || values_address(&typing->values, *store - 1).root == VALUE_FRAME)
			*store = i + 1;
	}
}

struct traced_function *origins_prepare(struct typing *typing)
{
	struct arena *arena = typing->subject.arena;
	struct traced_function *function = arena_new(arena, struct traced_function);
	const struct values *values = &typing->values;

	typing_finish(typing);
	*function =
		(struct traced_function){ typing, arena_array(arena, struct pointer_source, values->count),
					  arena_array(arena, const struct call_values *,
						      typing->subject.function->insn_count),
					  arena_array(arena, uint32_t, values->count),
					  arena_array(arena, uint32_t, typing->subject.graph->block_count) };
	array_for_each (call, values->calls, values->call_count)
		function->calls[call->insn] = call;
	for (uint32_t root = VALUE_IMAGE; root < FIRST_OWN_VALUE; root++)
		function->sources[root] = (struct pointer_source){ root, .is_sure = true };
	const bool *is_narrowed = find_narrowed(typing);
	array_for_each (root, values->order, values->order_count) {
		if (form_of(typing, *root).root != *root)
			continue;
		struct pointer_source source = source_of(function, *root);

		/* A difference that fits fewer bytes is an offset or a length. */
		if (!source.less || !is_narrowed[*root])
			function->sources[*root] = source;
	}
	find_steps(function);
	find_stores(function);
	return function;
}
