#include "debuginfo/types/reader.h"

#include "base/sort.h"
#include "base/text.h"
#include "debuginfo/dwarf/templates.h"
#include "debuginfo/types/btf.h"
#include "debuginfo/types/classes.h"
#include "debuginfo/types/die_function.h"
#include "debuginfo/types/die_index.h"
#include "debuginfo/unwind/tables.h"

/* What was made from a DIE, a symbol or a type, by its address in memory. */
struct cached_type {
	const void *key;
	const void *value;
};

struct type_reader {
	struct binary *binary;
	struct debuginfo *debuginfo; /* NULL unless it has DWARF */
	struct arena arena;
	struct die_types types;
	struct die_index *program; /* NULL without DWARF */
	struct frame_tables frames;
	struct table prototypes, definitions;
	/* Walking all of a kernel's units would take seconds, and its BTF tells much the same. */
	bool is_kernel;
	bool btf_tried;
	struct btf_types *btf;
};

static const struct type *define(void *reader, const struct type *declaration)
{
	return type_reader_definition(reader, declaration);
}

struct type_reader *type_reader_create(struct binary *binary, struct debuginfo *debuginfo)
{
	struct type_reader *reader = xcalloc(1, sizeof *reader);
	struct binary_format format = binary_format(binary);

	reader->binary = binary;
	reader->debuginfo = debuginfo && debuginfo_has_dwarf(debuginfo) ? debuginfo : NULL;
	reader->frames.binary = binary;
	reader->prototypes = reader->definitions = TABLE_OF(struct cached_type, key);
	reader->is_kernel = format.is_kernel;
	die_types_init(&reader->types, format, define, reader, &reader->arena);
	if (reader->debuginfo)
		reader->program = die_index_of(debuginfo, NULL);
	return reader;
}

void type_reader_destroy(struct type_reader *reader)
{
	table_deinit(&reader->prototypes);
	table_deinit(&reader->definitions);
	frame_tables_deinit(&reader->frames);
	die_types_deinit(&reader->types);
	btf_types_destroy(reader->btf);
	arena_deinit(&reader->arena);
	free(reader);
}

static struct btf_types *btf_of(struct type_reader *reader)
{
	if (!reader->btf_tried)
		reader->btf = btf_types_create(binary_btf(reader->binary), binary_format(reader->binary),
					       &reader->arena);
	reader->btf_tried = true;
	return reader->btf;
}

bool type_reader_has_types(struct type_reader *reader)
{
	return reader->debuginfo || btf_of(reader);
}

bool type_reader_has_btf_alone(struct type_reader *reader)
{
	return !reader->debuginfo && btf_of(reader);
}

/* gcc changes the parameters of the clones that it names "f.isra.0", "f.constprop.0" and "f.part.0". */
static bool is_clone(const char *name)
{
	const char *dot = strchr(name, '.');

	return dot && !text_starts_with(dot, ".lto_priv.") && !text_starts_with(dot, ".llvm.");
}

/*
 * Where gcc finds two functions alike and still emits both, it describes the second without an address. This
 * gives the index of the unit that has such a description, or NULL.
 */
static struct die_index *find_without_address(struct type_reader *reader, const struct symbol *symbol,
					      struct die *die)
{
	struct dwarf_unit *unit = reader->debuginfo && !reader->is_kernel
					  ? debuginfo_unit_covering(reader->debuginfo, symbol->start)
					  : NULL;
	struct die_index *index = unit ? die_index_of(reader->debuginfo, unit) : NULL;

	return index && die_index_named(index, symbol->raw_name, DW_TAG_subprogram, die) ? index : NULL;
}

/* By the function's own DIE, which tells where each parameter really arrives. */
static const struct prototype *prototype_of_code(struct type_reader *reader, const struct symbol *symbol)
{
	bool is_new;
	struct cached_type *cached = table_insert(&reader->prototypes, &symbol, &is_new);
	struct die die;

	if (!is_new)
		return cached->value;
	if (reader->debuginfo && debuginfo_function_die(reader->debuginfo, symbol->start, &die)) {
		struct prototype *prototype = die_read_prototype(&reader->types, &die, symbol->start);

		prototype->follows_abi &= !is_clone(symbol->raw_name);
		cached->value = prototype;
	} else if (find_without_address(reader, symbol, &die)) {
		cached->value = die_read_prototype(&reader->types, &die, 0);
	} else if (btf_of(reader)) {
		cached->value = btf_types_function(reader->btf, symbol->raw_name, symbol->is_local);
	}
	return cached->value;
}

static const struct prototype *prototype_of_declaration(struct type_reader *reader, struct die *die)
{
	struct cached_type *cached = table_insert(&reader->prototypes, &die->at, NULL);

	if (!cached->value)
		cached->value = die_read_prototype(&reader->types, die, 0);
	return cached->value;
}

const struct prototype *prototype_of_type(const struct type *function, const char *name, struct arena *arena)
{
	const struct member *members = type_members(function);
	struct parameter *parameters = arena_array(arena, struct parameter, function->member_count);
	struct prototype prototype = { name,
				       function->target,
				       parameters,
				       function->member_count,
				       function->language != LANGUAGE_RUST,
				       function->language };

	for (uint32_t i = 0; i < function->member_count; i++)
		parameters[i].type = members[i].type;
	return arena_copy(arena, &prototype, sizeof prototype);
}

void type_reader_function(struct type_reader *reader, const struct symbol *symbol, struct arena *arena,
			  struct function_debug *function)
{
	struct die die, origin;

	*function = (struct function_debug){ .prototype = prototype_of_code(reader, symbol),
					     .frame_base_is_cfa = true };
	if (!reader->debuginfo || !debuginfo_function_die(reader->debuginfo, symbol->start, &die)) {
		function->unit = function->source_unit = find_without_address(reader, symbol, &die);
		return;
	}
	die_read_function(&reader->types, &die, arena, function);
	function->unit = die_index_of(reader->debuginfo, die.unit);
	/* Link-time optimisation leaves a function's declarations in the unit that it was compiled from. */
	function->source_unit = die_follow(&die, AT_ORIGIN, &origin)
					? die_index_of(reader->debuginfo, origin.unit)
					: function->unit;
}

void type_reader_variable_function(struct type_reader *reader, const struct known_pointer *variable,
				   struct buffer *out)
{
	enum { MOST_ORIGINS = 16 };
	struct die declaration = *variable->function, next;
	const char *name = die_name(&declaration);

	for (unsigned i = 0; i < MOST_ORIGINS && die_follow(&declaration, AT_ORIGIN, &next); i++)
		declaration = next;
	if (declaration.unit->family != UNIT_C)
		template_add_scopes(out, &reader->types.scopes, &declaration);
	buffer_text(out, name ? name : "[unknown]");
}

const void *variable_function_key(const struct known_pointer *variable)
{
	return variable->function->at;
}

const struct prototype *type_reader_callee(struct type_reader *reader, const struct function_debug *function,
					   struct range call, const struct symbol *callee, const char *name)
{
	size_t site = count_below(function->calls, function->call_count, sizeof *function->calls, call.end);
	bool has_code = callee && !callee->is_plt;
	struct die die;

	if (has_code && (callee->is_local || !reader->debuginfo))
		return prototype_of_code(reader, callee);
	if (site < function->call_count && function->calls[site].return_address == call.end) {
		const struct prototype *declared =
			prototype_of_declaration(reader, &function->calls[site].callee);

		/* gcc describes its built-in functions, and some others, by name alone. */
		if (declared->follows_abi && (declared->parameter_count || declared->result != &type_void) &&
		    !(name && is_clone(name)))
			return declared;
	}
	if (has_code && !reader->is_kernel)
		return prototype_of_code(reader, callee);
	if (name && reader->is_kernel && btf_of(reader))
		return btf_types_function(reader->btf, name, false);
	if (name && function->unit && die_index_named(function->source_unit, name, DW_TAG_subprogram, &die))
		return prototype_of_declaration(reader, &die);
	return NULL;
}

const struct prototype *type_reader_virtual(struct type_reader *reader, const struct type *type,
					    uint64_t offset, uint64_t slot)
{
	struct die method;

	return class_virtual_method(type, offset, slot, &method) ? prototype_of_declaration(reader, &method)
								 : NULL;
}

static const struct type *variable_named_in(struct type_reader *reader, struct die_index *index,
					    const char *name)
{
	struct attributes attributes;
	struct die die;

	if (!index || !die_index_named(index, name, DW_TAG_variable, &die))
		return NULL;
	attributes_read_inherited(&attributes, &die);
	return die_types_of(&reader->types, &attributes);
}

const struct type *type_reader_global_named(struct type_reader *reader, const struct function_debug *function,
					    const char *name)
{
	const struct type *type = variable_named_in(reader, function ? function->source_unit : NULL, name);

	if (!type && reader->debuginfo && !reader->is_kernel)
		type = variable_named_in(reader, reader->program, name);
	return !type && btf_of(reader) ? btf_types_variable(reader->btf, name) : type;
}

static bool is_function_static(const char *name)
{
	return strchr(name, '.') || text_starts_with(name, "_ZZ");
}

bool type_reader_global_at(struct type_reader *reader, const struct function_debug *function,
			   uint64_t address, struct global *global)
{
	struct die_index *unit = function ? function->unit : NULL;
	const struct symbol *symbol = binary_object_at(reader->binary, address);
	bool is_static = symbol && is_function_static(symbol->raw_name);

	if (symbol && reader->is_kernel && !symbol->is_local && btf_of(reader)) {
		*global = (struct global){ symbol->raw_name, symbol->start,
					   btf_types_variable(reader->btf, symbol->raw_name) };
		if (global->type)
			return true;
	}
	/* A kernel's shared variables are declared in every unit that uses them, and one walk is enough. */
	bool is_by_name = reader->is_kernel && (!symbol || !symbol->is_local);
	if (unit && !is_by_name &&
	    die_index_variable_at(unit, &reader->types, VARIABLE_GLOBAL, address, global))
		return true;
	if (!symbol)
		return false;
	if (unit && is_static &&
	    die_index_variable_at(unit, &reader->types, VARIABLE_IN_FUNCTION, address, global))
		return true;
	if (reader->debuginfo && (!reader->is_kernel || !function)) {
		if (die_index_variable_at(reader->program, &reader->types, VARIABLE_GLOBAL, address, global))
			return true;
		if (is_static && !function &&
		    die_index_variable_at(reader->program, &reader->types, VARIABLE_IN_FUNCTION, address,
					  global))
			return true;
	}
	/* A library's variable that was copied into the program, or one of a kernel's other units. */
	*global = (struct global){ symbol->raw_name, symbol->start, NULL };
	if (!symbol->is_local || !unit)
		global->type = type_reader_global_named(reader, function, symbol->raw_name);
	/* What x86 has at address 0 holds the stack canary, which has a class of its own. */
	if (!global->type && reader->is_kernel && symbol->start && type_reader_has_btf_alone(reader))
		global->type = btf_types_namesake(reader->btf, symbol->raw_name, symbol->end - symbol->start);
	return global->type;
}

static bool thread_local_in(struct type_reader *reader, struct die_index *index, uint64_t offset,
			    struct global *global)
{
	struct thread_block block;

	if (!index || !binary_thread_block(reader->binary, &block) || offset >= block.size)
		return false;
	if (die_index_variable_at(index, &reader->types, VARIABLE_THREAD_LOCAL, offset, global))
		return true;
	/* In split DWARF, gcc gives the variable's address in the file instead of its offset. */
	if (block.address < block.size || !die_index_variable_at(index, &reader->types, VARIABLE_THREAD_LOCAL,
								 block.address + offset, global))
		return false;
	global->address -= block.address;
	return true;
}

bool type_reader_thread_local_at(struct type_reader *reader, const struct function_debug *function,
				 uint64_t offset, struct global *global)
{
	if (!reader->debuginfo)
		return false;
	if (thread_local_in(reader, function->unit, offset, global) ||
	    thread_local_in(reader, reader->program, offset, global))
		return true;

	/* For some architectures, compilers give a thread-local variable no location. */
	const struct symbol *symbol = binary_thread_object_at(reader->binary, offset);
	if (!symbol)
		return false;
	*global = (struct global){ symbol->raw_name, symbol->start,
				   symbol->is_local
					   ? variable_named_in(reader, function->unit, symbol->raw_name)
					   : type_reader_global_named(reader, function, symbol->raw_name) };
	return global->type;
}

const struct type *type_reader_definition(struct type_reader *reader, const struct type *type)
{
	if (!type->is_declaration || !type->name)
		return type;
	struct cached_type *cached = table_insert(&reader->definitions, &type, NULL);

	if (!cached->value && reader->debuginfo && !reader->is_kernel)
		cached->value = die_index_definition(reader->program, &reader->types, type);
	if (!cached->value && btf_of(reader))
		cached->value = btf_types_definition(reader->btf, type);
	if (!cached->value)
		cached->value = type;
	return cached->value;
}

bool type_reader_may_be_embedded(struct type_reader *reader, const struct function_debug *function,
				 const struct type *type, int64_t offset)
{
	/* A kernel embeds nearly everything in something. */
	return reader->is_kernel || !function->unit ||
	       die_index_embeds(function->source_unit, &reader->types, type, offset);
}

void type_reader_holders(struct type_reader *reader, const struct function_debug *function,
			 const struct type *type, bool by_pointer, type_holders *holders)
{
	if (function->unit && !by_pointer)
		die_index_holders(function->source_unit, &reader->types, type, holders);
	else if (!function->unit && btf_of(reader))
		btf_types_holders(reader->btf, type, by_pointer, holders);
}

void type_reader_structs(struct type_reader *reader, const struct function_debug *function, const char *name,
			 type_holders *structs)
{
	if (function->unit)
		die_index_structs(function->source_unit, &reader->types, structs);
	else if (btf_of(reader))
		btf_types_named_like(reader->btf, name, structs);
}

const struct type *type_reader_header(struct type_reader *reader, const struct function_debug *function,
				      uint64_t distance, uint64_t size)
{
	/* A kernel's units know hundreds of such structs, and one or another would fit anything. */
	return reader->is_kernel || !function->unit
		       ? NULL
		       : die_index_header(function->source_unit, &reader->types, distance, size);
}

bool type_reader_declared_at(struct type_reader *reader, const struct type *type,
			     struct source_location *location, struct debuginfo **debuginfo)
{
	if (type->loader != &reader->types.loader)
		return false;
	struct die die = die_of_type(type);

	*location = debuginfo_declaration(reader->debuginfo, &die);
	*debuginfo = reader->debuginfo;
	return true;
}

bool type_reader_cfa(struct type_reader *reader, uint64_t address, unsigned *reg, int64_t *offset)
{
	Dwarf_Frame *rules = reader->debuginfo ? frame_tables_of_code(&reader->frames, address) : NULL;
	Dwarf_Op *ops;
	size_t count;

	if (!rules)
		rules = frame_tables_of_debug(&reader->frames, reader->debuginfo, address);
	bool found =
		rules && dwarf_frame_cfa(rules, &ops, &count) == 0 && count == 1 && ops->atom == DW_OP_bregx;

	if (found) {
		*reg = ops->number;
		*offset = (int64_t)ops->number2;
	}
	free(rules);
	return found;
}
