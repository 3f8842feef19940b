#include "view/dimensions/written.h"

#include <inttypes.h>

#include "base/naming/short_names.h"
#include "base/naming/syntax.h"
#include "base/text.h"
#include "binary/symbols/demangle.h"
#include "code/flow/function.h"
#include "code/symbol_names.h"
#include "view/labels.h"

struct function_of_code {
	const void *code; /* a frame or a symbol */
	struct written_function *function;
};

struct defined_function {
	struct definition_key {
		const char *stem, *path, *mark; /* interned */
		const void
			*within; /* the symbol if that is all there is; the binary if the path is relative */
		uint64_t line;
	} key;
	struct written_function *function;
};

void written_functions_init(struct written_functions *functions)
{
	*functions = (struct written_functions){ .by_code = TABLE_OF(struct function_of_code, code),
						 .by_definition = TABLE_OF(struct defined_function, key) };
}

void written_functions_deinit(struct written_functions *functions)
{
	vec_deinit(&functions->all);
	table_deinit(&functions->by_code);
	table_deinit(&functions->by_definition);
	names_deinit(&functions->texts);
	arena_deinit(&functions->arena);
}

/* Whether the bracket at `name[at]` opens what differs from one instance to the next. */
static bool opens_arguments(const char *name, size_t at, enum name_style style)
{
	if (!at)
		return false;
	if (style == NAME_STYLE_DOTS)
		return name[at] == '[' || name[at - 1] == '!';
	if (name[at] == '<')
		return !text_starts_with(name + at, "<impl ");
	/* A lambda's name holds the parameters of the function around it. */
	return name[at] == '(' && strchr(name, '<') && !text_starts_with(name + at, "(anonymous namespace)");
}

static const char *without_instance(struct written_functions *functions, const char *name,
				    enum name_style style)
{
	struct buffer stem = { 0 };
	unsigned depth = 0;

	for (size_t at = 0; name[at];) {
		struct name_token token = name_token_at(name, at);

		depth -= depth && token.kind == NAME_CLOSING;
		if (!depth)
			buffer_add(&stem, name + at, token.length);
		if (token.kind == NAME_OPENING && (depth || opens_arguments(name, at, style)) && !depth++)
			buffer_text(&stem, "...");
		at += token.length;
	}
	name = names_intern(&functions->texts, buffer_string(&stem));
	buffer_deinit(&stem);
	return name;
}

static const char *signature_of(struct written_functions *functions, const struct frame *frame)
{
	char *bare =
		frame->linkage_name ? xstrndup(frame->linkage_name, strcspn(frame->linkage_name, ".")) : NULL;
	char *text = bare && mangling_of(bare) == MANGLING_ITANIUM ? demangle(bare, true) : NULL;
	const char *signature =
		text && text_starts_with(text, frame->name) && text[strlen(frame->name)] == '('
			? names_intern(&functions->texts, text)
			: NULL;

	free(text);
	free(bare);
	return signature;
}

/* Only a column tells GCC's lambdas of one line apart, and only a number Rust's closures. */
static const char *mark_of(struct written_functions *functions, const char *stem,
			   struct frame_definition defined)
{
	if (defined.column && strstr(stem, "{unnamed}"))
		return names_intern(&functions->texts,
				    arena_printf(&functions->arena, "column %u", defined.column));
	return defined.plain_name && *defined.plain_name == '{'
		       ? names_intern_sized(&functions->texts, defined.plain_name,
					    strcspn(defined.plain_name, "<"))
		       : NULL;
}

static struct written_function *define(struct written_functions *functions, struct written_function found,
				       const void *within)
{
	const char *path =
		found.definition.file ? names_intern(&functions->texts, found.definition.file->path) : NULL;
	struct definition_key key = { found.stem, path, found.mark,
				      within		     ? within
				      : path && *path == '/' ? NULL
							     : found.image,
				      found.definition.line };
	struct defined_function *known = table_insert(&functions->by_definition, &key, NULL);

	if (!known->function) {
		known->function = arena_copy(&functions->arena, &found, sizeof found);
		vec_push(&functions->all, known->function);
	} else if (found.stem && !text_equal(known->function->name, found.name)) {
		known->function->name = found.stem;
		known->function->label = NULL;
	}
	return known->function;
}

static bool keeps_mangled(const struct image *image)
{
	return binary_search_of(image->binary)->keep_mangled;
}

/* With line tables alone nothing is declared, and the file of the code stands in. */
static struct written_function *define_frame(struct written_functions *functions,
					     const struct code_location *location,
					     struct frame_definition defined)
{
	const struct frame *frame = location->frame;
	struct written_function found = { keeps_mangled(location->resolved.image) ? frame->linkage_name
										  : NULL,
					  frame->name, without_instance(functions, frame->name, frame->style),
					  defined.place, .image = location->resolved.image };

	if (!found.definition.file)
		found.definition = (struct source_location){ location->line.file, 0 };
	if (text_equal(found.stem, frame->name) && (found.signature = signature_of(functions, frame)))
		found.stem = found.signature;
	found.mark = mark_of(functions, found.stem, defined);
	return define(functions, found, NULL);
}

static struct written_function *define_symbol(struct written_functions *functions, struct resolved_address at)
{
	const struct symbol *symbol = function_key_of(at.image, at.symbol).symbol;
	struct written_function found = { .name = symbol_shown_name(at.image, symbol),
					  .image = at.image,
					  .address = symbol->start };

	/* In C the name and the file are enough to meet the copies that were inlined. */
	if (!symbol->is_plt && text_equal(found.name, symbol->raw_name))
		found.definition.file = symbol_source(at.image, symbol).file;
	if (found.definition.file)
		found.stem = names_intern(&functions->texts, found.name);
	return define(functions, found, found.stem ? NULL : symbol);
}

static struct written_function *function_of(struct written_functions *functions,
					    const struct code_location *location)
{
	struct resolved_address at = location->resolved;

	if (!location->frame)
		return define_symbol(functions, at);
	struct frame_definition defined =
		debuginfo_frame_definition(image_debuginfo(at.image), location->frame);

	/* The debug data of code that a linker has folded is that of any one of its functions. */
	if (!location->frame->caller && at.symbol &&
	    (!defined.place.file || binary_symbol_is_folded(at.image->binary, at.symbol)))
		return define_symbol(functions, at);
	return define_frame(functions, location, defined);
}

static const void *code_of(const struct code_location *location)
{
	return location->frame ? (const void *)location->frame : location->resolved.symbol;
}

void written_functions_add(struct written_functions *functions, const struct code_location *location)
{
	array_for_each (frame, location->frames, location->frame_count) {
		const void *code = code_of(frame);
		struct function_of_code *known = code ? table_insert(&functions->by_code, &code, NULL) : NULL;

		if (!known || known->function)
			return; /* and so are the frames around it */
		known->function = function_of(functions, frame);
	}
}

static int by_label(const void *left, const void *right)
{
	return strcmp((*(struct written_function *const *)left)->label,
		      (*(struct written_function *const *)right)->label);
}

/* Each gives a function a longer label, or the one that it has. `files` has those of the namesakes. */
typedef const char *label_lengthener(const struct written_function *function, const struct labels *files,
				     struct arena *arena);

static const char *with_parameters(const struct written_function *function, UNUSED const struct labels *files,
				   UNUSED struct arena *arena)
{
	return function->signature ? function->signature : function->label;
}

static const char *with_place(const struct written_function *function, const struct labels *files,
			      struct arena *arena)
{
	struct source_location place = function->definition;

	if (!place.file)
		return function->label;
	return place.line ? arena_printf(arena, "%s (%s:%u)", function->label,
					 labels_path(files, place.file->path), place.line)
			  : arena_printf(arena, "%s (%s)", function->label,
					 labels_path(files, place.file->path));
}

static const char *with_mark(const struct written_function *function, UNUSED const struct labels *files,
			     struct arena *arena)
{
	return arena_printf(arena, "%s (%s)", function->label,
			    function->mark ? function->mark : function->image->name);
}

static const char *with_address(const struct written_function *function, UNUSED const struct labels *files,
				struct arena *arena)
{
	return function->address
		       ? arena_printf(arena, "%s (%#" PRIx64 ")", function->label, function->address)
		       : function->label;
}

/* Takes the steps from `step` on, each only where it helps, until no labels are alike. */
static void tell_apart(struct written_function **list, size_t count, size_t step, struct arena *arena)
{
	static label_lengthener *const steps[] = { with_parameters, with_place, with_mark, with_address };

	qsort(list, count, sizeof *list, by_label);
	for (size_t first = 0, end; step < ARRAY_SIZE(steps) && first < count; first = end) {
		const char *shared = list[first]->label;
		bool helps = false;
		struct labels files;

		for (end = first + 1; end < count && text_equal(list[end]->label, shared);)
			end++;
		if (end - first == 1)
			continue;
		labels_init(&files);
		for (size_t i = first; i < end; i++)
			if (list[i]->definition.file)
				labels_add_path(&files, list[i]->definition.file->path);
		labels_settle(&files);
		for (size_t i = first; i < end; i++) {
			list[i]->label = steps[step](list[i], &files, arena);
			helps |= !text_equal(list[i]->label, list[first]->label);
		}
		for (size_t i = first; !helps && i < end; i++)
			list[i]->label = shared;
		labels_deinit(&files);
		tell_apart(list + first, end - first, step + 1, arena);
	}
}

/* The arguments of a template's one instance are worth showing, unless they bury its name. */
static const char *short_label(const struct written_function *function, struct arena *arena)
{
	enum { LONGEST_WITH_ARGUMENTS = 60 };
	const char *label = name_shorten_in(arena, function->name);

	return strlen(label) > LONGEST_WITH_ARGUMENTS && function->stem && !function->signature
		       ? name_shorten_in(arena, function->stem)
		       : label;
}

void written_functions_settle(struct written_functions *functions, bool full_names)
{
	vec_for_each (each, &functions->all) {
		struct written_function *function = *each;

		if (!function->label)
			function->label =
				full_names ? function->name : short_label(function, &functions->arena);
		if (function->signature && !full_names)
			function->signature = name_shorten_in(&functions->arena, function->signature);
	}
	if (functions->all.count)
		tell_apart(functions->all.items, functions->all.count, 0, &functions->arena);
}

const struct written_function *written_function_at(const struct written_functions *functions,
						   const struct code_location *location)
{
	const void *code = code_of(location);
	const struct function_of_code *known = table_find(&functions->by_code, &code);

	return known ? known->function : NULL;
}
