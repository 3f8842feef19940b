#include "code/types/typer.h"

#include "base/naming/short_names.h"
#include "base/threads/parallel.h"
#include "code/flow/factor.h"
#include "code/types/typing.h"

struct image_reader {
	const struct image *image;
	struct type_reader *reader;
};

struct interned_type {
	const struct type *type;
	const struct data_type *data_type;
};

struct shared_type {
	uint64_t identity;
	struct data_type *data_type;
};

struct typer_worker {
	struct table readers, interned;
	struct names paths;
	struct buffer text;
};

struct typer {
	struct typer_worker workers[MAX_THREADS];
	pthread_mutex_t lock; /* for these two */
	struct table shared_types;
	struct arena arena;
};

struct typer *typer_create(void)
{
	struct typer *typer = xcalloc(1, sizeof *typer);

	for (unsigned i = 0; i < MAX_THREADS; i++) {
		typer->workers[i].readers = TABLE_OF(struct image_reader, image);
		typer->workers[i].interned = TABLE_OF(struct interned_type, type);
	}
	pthread_mutex_init(&typer->lock, NULL);
	typer->shared_types = TABLE_OF(struct shared_type, identity);
	return typer;
}

void typer_destroy(struct typer *typer)
{
	array_for_each (worker, typer->workers, MAX_THREADS) {
		table_for_each (struct image_reader, entry, &worker->readers)
			type_reader_destroy(entry->reader);
		table_deinit(&worker->readers);
		table_deinit(&worker->interned);
		names_deinit(&worker->paths);
		buffer_deinit(&worker->text);
	}
	pthread_mutex_destroy(&typer->lock);
	table_deinit(&typer->shared_types);
	arena_deinit(&typer->arena);
	free(typer);
}

struct type_reader *typer_reader(struct typer *typer, struct image *image, unsigned worker)
{
	assert(worker < MAX_THREADS);
	struct image_reader *entry = table_insert(&typer->workers[worker].readers, &image, NULL);

	if (!entry->reader)
		entry->reader = type_reader_create(image->binary, image_debuginfo(image));
	return entry->reader;
}

bool typer_has_types(struct typer *typer, struct image *image, unsigned worker)
{
	return type_reader_has_types(typer_reader(typer, image, worker));
}

/*
 * A hash of the type names of a type's members. Units may spell those differently, and the least hash is
 * shown, so that the output does not depend on which thread came first.
 */
static uint64_t spelling_of(const struct type *type)
{
	uint64_t hash = text_hash(type->name);

	for (uint32_t i = 0; type_is_aggregate(type) && i < type->member_count; i++)
		hash = hash_mix(hash, text_hash(type->members[i].type->name));
	return hash_mix(hash, type->language);
}

static const struct data_type *intern_type(struct typer *typer, struct typer_worker *worker,
					   const struct type *type)
{
	struct interned_type *interned = table_insert(&worker->interned, &type, NULL);

	if (interned->data_type)
		return interned->data_type;
	worker->text.size = 0;
	type_declare(&worker->text, type, NULL);
	const char *name = buffer_string(&worker->text);
	struct data_type own = { hash_mix(type_identity(type), text_hash(name)), .size = type->size,
				 .described = type, .spelling = spelling_of(type) };

	pthread_mutex_lock(&typer->lock);
	struct shared_type *entry = table_insert(&typer->shared_types, &own.identity, NULL);
	if (!entry->data_type) {
		own.full_name = arena_strdup(&typer->arena, name);
		own.name = name_shorten_in(&typer->arena, own.full_name);
		entry->data_type = arena_copy(&typer->arena, &own, sizeof own);
	} else if (own.spelling < entry->data_type->spelling) {
		entry->data_type->spelling = own.spelling;
		entry->data_type->described = type;
	}
	interned->data_type = entry->data_type;
	pthread_mutex_unlock(&typer->lock);
	return interned->data_type;
}

const struct type *typer_layout(const struct data_type *type)
{
	type_complete(type->described);
	return type->described;
}

struct source_location typer_declared_at(struct typer *typer, const struct type *type,
					 struct debuginfo **debuginfo)
{
	struct source_location place = { 0 };

	*debuginfo = NULL;
	for (unsigned i = 0; i < MAX_THREADS; i++) {
		table_for_each (struct image_reader, entry, &typer->workers[i].readers)
			if (type_reader_declared_at(entry->reader, type, &place, debuginfo))
				return place;
	}
	return place;
}

static void describe(struct typer *typer, const struct image *image, unsigned worker, const struct type *type,
		     struct probe probe, int bit, struct data_access *access)
{
	struct typer_worker *own = &typer->workers[worker];

	access->class = CLASS_TYPED;
	access->type = intern_type(typer, own, type);
	own->text.size = 0;
	struct path_end end = fit_path(&own->text, type, probe, bit);
	access->offset = end.offset;
	if (own->text.size)
		access->path = names_intern_sized(&own->paths, own->text.data, own->text.size);
	if (end.bit_field) {
		access->bit_size = end.bit_field->bit_size;
		access->bit_offset = end.bit_field->bit_offset;
	}
	if (end.is_too_deep)
		warnings_add(image->warnings,
			     "%s: %s nests structs deeper than the limit of %d, so its members are named "
			     "only that far. The offsets are whole",
			     image->name, access->type->name, TYPE_MAX_DEPTH);
}

struct typing *typer_analyse(struct typer *typer, const struct function *function, const struct graph *graph,
			     unsigned worker, struct arena *arena)
{
	struct image *image = function->image;
	struct binary_format format = binary_format(image->binary);
	struct typing typing = {
		.typer = typer,
		.worker = worker,
		.subject = { .function = function,
			     .graph = graph,
			     .isa = image->isa,
			     .binary = image->binary,
			     .reader = typer_reader(typer, image, worker),
			     .arena = arena },
		.constants_are_addresses = !format.is_position_independent || format.is_kernel,
		.is_kernel = format.is_kernel,
		.clock = 1,
	};

	return arena_copy(arena, &typing, sizeof typing);
}

/* Put off until an answer needs it: a rarely sampled function often has no sample on an access. */
void typing_finish(struct typing *typing)
{
	struct typed_function *subject = &typing->subject;
	struct arena *arena = subject->arena;
	struct range *shared;

	if (typing->known)
		return;
	subject->graph = graph_factor_gotos(subject->graph, subject->function->insn_count, arena);
	block_order_find(&subject->order, subject->graph, arena);
	type_reader_function(subject->reader, subject->function->parts[0].symbol, arena, &subject->debug);

	const struct frame_pointers *frame = frame_follow(subject);
	spaces_find_frame_variables(typing, frame);
	size_t shared_count = spaces_shared_frame(typing, &shared);
	values_number(&typing->values, subject, frame, shared, shared_count);
	typing->known = arena_array(arena, struct root_facts, typing->values.count);
	typing->answers = arena_array(arena, struct access_answer, typing->values.access_count);
	typing->callees = arena_array(arena, const struct prototype *, typing->values.call_count);
	derive_all(typing);
}

/* What the word that an access moves is known, from elsewhere, to point to. */
static const struct type *target_moved(const struct typing *typing, const struct access_values *access)
{
	struct linear form = typing->values.list[access->stored ? access->stored : access->loaded].form;
	const struct root_facts *known = &typing->known[form.root];

	if (known->given)
		return known->given->fact.type;
	if (access->stored)
		return known->derived_count == 1 ? known->derived->type : NULL;
	/* Of a union's pointers, the one whose target the next access goes to. */
	const struct access_answer *use = known->first_use ? &typing->answers[known->first_use - 1] : NULL;

	if (!use || use->class != CLASS_TYPED || use->is_decided)
		return NULL;
	/* The word of an Option<Box<T>> is read for its tag as well. */
	return use->fact.type->language == LANGUAGE_RUST ? NULL : use->fact.type;
}

static enum unknown_reason reason_for(struct typing *typing, enum unknown_reason reason)
{
	if (!type_reader_has_types(typing->subject.reader))
		return UNKNOWN_NO_DEBUG_DATA;
	const struct function_debug *debug = &typing->subject.debug;

	return debug->has_variables || (debug->prototype && !debug->unit) ? reason : UNKNOWN_NO_FUNCTION;
}

struct probe typing_probe(const struct typing *typing, uint32_t access, const struct variant_finder *variants)
{
	const struct memory_access *operand = typing_operand(typing, access);
	const struct access_answer *answer = &typing->answers[access];

	return (struct probe){ answer->fact.offset,
			       operand->flags & ACCESS_PREFETCH ? 0 : operand->size,
			       operand->flags & ACCESS_FLOAT,
			       answer->is_indexed,
			       target_moved(typing, &typing->values.accesses[access]),
			       variants,
			       answer->inner,
			       answer->inner_offset,
			       bits_are_number(&typing->subject, typing->values.accesses[access].insn) };
}

struct data_access typing_access(struct typing *typing, uint32_t insn, unsigned access)
{
	const struct insn *decoded = &typing->subject.function->insns[insn];

	assert(insn < typing->subject.function->insn_count);
	if (!typing->subject.isa->integer_registers)
		return (struct data_access){ .class = CLASS_UNKNOWN, .reason = UNKNOWN_NO_TYPE };
	if (access >= decoded->access_count)
		return (struct data_access){ .class = CLASS_NO_ACCESS };

	const struct memory_access *operand = &decoded->accesses[access];

	struct data_access result = {
		.class = CLASS_STACK_OPERATION,
		.size = operand->size,
		.reads = operand->flags & (ACCESS_READ | ACCESS_PREFETCH),
		.writes = operand->flags & ACCESS_WRITE,
	};

	if (operand->flags & ACCESS_STACK)
		return result;
	typing_finish(typing);

	uint32_t index = typing->values.insns[insn].first_access + access;
	const struct access_answer *answer = resolve_access(typing, index);
	result.class = answer->class;
	if (answer->class == CLASS_UNKNOWN)
		result.reason = reason_for(typing, answer->reason);
	if (answer->class == CLASS_TYPED) {
		struct variant_search variants = variant_search_at(typing, index, 0);

		describe(typing->typer, typing->subject.function->image, typing->worker, answer->fact.type,
			 typing_probe(typing, index, &variants.finder),
			 bits_first_used(&typing->subject, insn, access), &result);
	}
	return result;
}

bool typing_allows_address(struct typing *typing, uint32_t insn, unsigned remainder, unsigned divisor)
{
	assert(typing->known); /* typing_access() has found the access typed */
	const struct insn *decoded = &typing->subject.function->insns[insn];
	const struct access_answer *answer = resolve_access(typing, typing->values.insns[insn].first_access);
	unsigned size = decoded->accesses[0].size;

	if (decoded->access_count > 1 || !size || decoded->accesses[0].flags & ACCESS_PREFETCH ||
	    answer->is_indexed || !type_is_aggregate(answer->fact.type))
		return true;
	type_complete(answer->fact.type);
	unsigned alignment = MIN(MAX(answer->fact.type->alignment, 1), divisor);
	return (remainder - (uint64_t)answer->fact.offset) % alignment < size;
}

struct data_access typer_global_at(struct typer *typer, struct image *image, unsigned worker,
				   uint64_t address, unsigned size, const char **variable)
{
	struct type_reader *reader = typer_reader(typer, image, worker);
	struct data_access result = { .class = CLASS_UNKNOWN, .size = size };
	struct global global;

	if (!type_reader_global_at(reader, NULL, address, &global)) {
		result.reason = type_reader_has_types(reader) ? UNKNOWN_NO_VARIABLE : UNKNOWN_NO_DEBUG_DATA;
		return result;
	}
	const struct type *type = type_reader_definition(reader, type_element(global.type));
	result.reason = UNKNOWN_INCOMPLETE;
	if (variable)
		*variable = global.name;
	if (type->size)
		describe(typer, image, worker, type,
			 (struct probe){ .offset = (address - global.address) % type->size, .size = size },
			 -1, &result);
	return result;
}

struct data_access typer_member_at(struct typer *typer, const struct image *image,
				   const struct data_type *type, uint64_t offset, unsigned size)
{
	struct data_access result = { .size = size };

	describe(typer, image, 0, type->described, (struct probe){ .offset = offset, .size = size }, -1,
		 &result);
	return result;
}
