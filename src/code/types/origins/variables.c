/* The names that variables give: to the memory that they are, and to the memory that they point to. */
#include <ctype.h>

#include "base/patterns.h"
#include "base/text.h"
#include "binary/symbols/demangle.h"
#include "code/types/origins/tracing.h"

enum {
	MOST_TERMS = 8, /* of the sums between a variable and an address */
	MOST_USES = 32, /* that are looked at, of one pointer */
	NEAR_START = 16, /* of a variable, in bytes */
};

static void add_dimensions(struct path_texts *texts, const struct type *type, struct data_path *path)
{
	for (type = type->bare; type->kind == TYPE_ARRAY; type = type->target->bare)
		buffer_text(&texts->scratch, "[]");
	path->members = path_texts_take(texts);
}

struct data_path variable_named(struct origin_finder *finder, const char *raw_name, const struct type *type)
{
	char *demangled = demangle(raw_name, false);
	struct data_path path = { names_intern(&finder->texts.names, demangled ? demangled : raw_name),
				  .kind = ROOT_GLOBAL };

	free(demangled);
	add_dimensions(&finder->texts, type, &path);
	return path;
}

static struct declarer declarer_of(struct origin_search *search, const struct known_pointer *variable)
{
	static const char *const libraries[] = { "std::*", "__gnu_cxx::*", "core::*", "alloc::*",
						 "hashbrown::*" };
	struct path_texts *texts = &search->finder->texts;
	bool is_new;
	const void *die = variable_function_key(variable);
	struct declarer *declarer = table_insert(&search->finder->declarers, &die, &is_new);

	if (!is_new)
		return *declarer;
	type_reader_variable_function(search->function->typing->subject.reader, variable, &texts->scratch);
	const char *function = path_texts_take(texts);

	/* To its author it is one variable in all the instances of a template. */
	name_add_in_detail(&texts->scratch, function ? function : "", DETAIL_NAMESPACES);
	declarer->name = path_texts_take(texts);
	declarer->is_of_library = function && text_matches_any(function, libraries, ARRAY_SIZE(libraries));
	return *declarer;
}

/* What a variable's name is worth as a root. One of a library's inlined function tells nothing. */
static enum path_root worth_of(struct origin_search *search, const struct known_pointer *variable)
{
	if (!variable || !variable->name || text_has_word("this self", variable->name))
		return ROOT_NONE;
	struct declarer declarer = declarer_of(search, variable);

	if (!declarer.name)
		return ROOT_NONE;
	if (declarer.is_of_library)
		return variable->depth ? ROOT_NONE : ROOT_LIBRARY_VARIABLE;
	return text_starts_with(variable->name, "__") ? ROOT_NONE : ROOT_VARIABLE;
}

static struct data_path local_named(struct origin_search *search, const struct known_pointer *local)
{
	struct path_texts *texts = &search->finder->texts;
	struct data_path path = { 0 };

	if (!local->is_address || worth_of(search, local) != ROOT_VARIABLE)
		return path;
	path.kind = ROOT_VARIABLE;
	path.function = declarer_of(search, local).name;
	path.root = names_intern(&texts->names, local->name);
	add_dimensions(texts, local->target, &path);
	path.is_loose = !path.members;
	return path;
}

/*
 * Only its symbol has a global's namespaces, and only the debug data has a C function's static unnumbered. A
 * static of C has its file for a namespace.
 */
static const char *global_name(struct path_texts *texts, struct binary *binary, const struct global *global)
{
	const struct symbol *symbol = binary_object_at(binary, global->address);
	const char *file = symbol ? binary_symbol_file(binary, symbol) : NULL;

	if (symbol && (!global->name || text_starts_with(symbol->raw_name, "_Z") ||
		       text_starts_with(symbol->raw_name, "_R")))
		return symbol->raw_name;
	if (!file || !*file)
		return global->name;
	buffer_printf(&texts->scratch, "%s::%s", path_base(file), global->name);
	return path_texts_take(texts);
}

struct data_path variable_of_global(struct origin_finder *finder, struct binary *binary,
				    const struct global *global)
{
	const char *name = global_name(&finder->texts, binary, global);

	return name ? variable_named(finder, name, global->type) : path_of_kind(ROOT_NONE);
}

struct data_path variable_around(struct origin_search *search, struct type_fact *fact, uint32_t insn)
{
	struct typing *typing = search->function->typing;
	enum fact_space space = fact->space;
	struct placed_variable placed;

	if (!spaces_place_variable(typing, fact, insn, &placed))
		return path_of_kind(ROOT_NONE);
	if (space == SPACE_FRAME)
		return placed.local ? local_named(search, placed.local) : path_of_kind(ROOT_NONE);
	const char *name = space == SPACE_THREAD_BLOCK ? placed.global.name
						       : global_name(&search->finder->texts,
								     typing->subject.binary, &placed.global);
	return name ? variable_named(search->finder, name, placed.global.type) : path_of_kind(ROOT_NONE);
}

struct data_path variable_by_symbol(struct origin_finder *finder, struct binary *binary, uint64_t address,
				    bool is_array)
{
	struct path_texts *texts = &finder->texts;
	const struct symbol *symbol = binary_object_at(binary, address);

	/* The constant part of an index can lead from one array to anywhere in the one before it. */
	if (!symbol || (is_array && address - symbol->start >= NEAR_START) ||
	    !isalpha((unsigned char)symbol->raw_name[strspn(symbol->raw_name, "_")]))
		return path_of_kind(ROOT_NONE);
	struct data_path path = variable_named(
		finder, global_name(texts, binary, &(struct global){ symbol->raw_name, symbol->start, NULL }),
		&type_void);

	path.members = is_array ? names_intern(&texts->names, "[]") : NULL;
	return path;
}

struct data_path origin_of_global(struct origin_finder *finder, struct image *image, uint64_t address,
				  unsigned size)
{
	struct type_reader *reader = typer_reader(finder->code->typer, image, finder->worker);
	struct global global;

	if (!type_reader_global_at(reader, NULL, address, &global))
		return variable_by_symbol(finder, image->binary, address, false);
	const struct type *type = type_reader_definition(reader, type_element(global.type));
	struct data_path variable = variable_of_global(finder, image->binary, &global);
	if (!variable.root || !type->size)
		return path_of_kind(ROOT_NONE);
	struct probe probe = { .offset = (address - global.address) % type->size, .size = size };
	struct member_path inside = path_through(&finder->texts, type, probe, -1, NULL);

	return path_append(&finder->texts, variable, &inside.steps);
}

/* Of the variables that hold a root, that of the outermost scope: an inlined helper's says the least. */
static const struct known_pointer *holder_of(struct origin_search *search, uint32_t root,
					     enum path_root worth)
{
	const struct known_pointer *best = NULL;

	for (const struct given_fact *given = search->function->typing->known[root].given; given;
	     given = given->next) {
		for (const struct fact_site *site = given->sites; site; site = site->next) {
			const struct known_pointer *variable = site->variable;

			/* Those that are declared first come first in the list of a function's variables. */
			if (variable &&
			    (!best ||
			     (COMPARE(variable->depth, best->depth) ?: COMPARE(variable, best)) < 0) &&
			    worth_of(search, variable) == worth)
				best = variable;
		}
	}
	return best;
}

/* The same for the root or else for those that it is an offset from. */
static const struct known_pointer *nearest_holder(struct origin_search *search, uint32_t root,
						  enum path_root worth)
{
	const struct known_pointer *holder = NULL;

	for (unsigned i = 0; i < MOST_TERMS && !holder && root >= FIRST_OWN_VALUE; i++) {
		holder = holder_of(search, root, worth);
		root = sources_step_back(search->function, root);
	}
	return holder;
}

/* Whether a pointer leads to one number, as one for a result does: nothing is ever added to it. */
static bool is_only_dereferenced(const struct traced_function *function, uint32_t root)
{
	const struct typing *typing = function->typing;
	uint32_t use = typing->known[root].first_use;
	bool is_used = use;

	for (unsigned i = 0; use && i < MOST_USES; use = typing->answers[use - 1].next_use, i++)
		if (values_address(&typing->values, use - 1).offset)
			return false;
	return is_used && !function->sources[root].step && !function->sources[root].later_step;
}

void variable_stand_in(struct origin_search *search, uint32_t root, struct pointee pointee,
		       struct data_path *path)
{
	struct path_texts *texts = &search->finder->texts;

	if (path->kind > ROOT_ANY || path_has_steps(path))
		return;
	path->kind = ROOT_NONE;
	const struct known_pointer *holder = nearest_holder(search, root, ROOT_VARIABLE);
	if (!holder && !pointee_is_aggregate(pointee))
		holder = nearest_holder(search, root, ROOT_LIBRARY_VARIABLE);
	const struct type *target = holder ? library_unwrap_number(type_element(holder->target)) : NULL;
	bool is_one = holder && (holder->is_single || (type_is_aggregate(target) && !pointee.is_element));

	/* A pointer to a struct does not name the numbers that lie somewhere behind that. */
	if (holder && type_is_aggregate(target) == pointee_is_aggregate(pointee)) {
		bool is_lone = !is_one && !pointee.is_element && target->size > 1 &&
			       is_only_dereferenced(search->function, root);

		buffer_printf(&texts->scratch, "%s%s%s", is_lone ? "*" : "", holder->name,
			      is_one || is_lone ? "" : "[]");
		path->root = path_texts_take(texts);
		path->kind = worth_of(search, holder);
		path->function = declarer_of(search, holder).name;
		path->is_loose = is_one || (!path->parameter && type_is_aggregate(target));
		return;
	}
	path->is_loose = !path->parameter || !pointee.is_element;
	if (pointee_is_aggregate(pointee) && type_is_of_library(pointee.type)) {
		path->root = names_intern(&texts->names, type_name_without_keyword(pointee.type->name));
		path->kind = ROOT_LIBRARY_TYPE;
	}
}
