#include "code/symbol_names.h"

#include <ctype.h>

#include "base/naming/short_names.h"
#include "base/text.h"
#include "binary/symbols/demangle.h"
#include "binary/symbols/source_names.h"
#include "debuginfo/types/type.h"

/* Compares the forms of a name with a list, or with one name. */
struct matcher {
	const struct name_list *list;
	const char *typed; /* if there is no list */
	name_match_visitor *visit; /* may be NULL */
	void *context;
	enum name_match best;

	/* Of the forms that are being tried. */
	enum name_match match;
	bool ignores_case;
};

const char *symbol_shown_name(struct image *image, const struct symbol *symbol)
{
	return binary_symbol_title(image->binary, symbol);
}

static void note_match(struct matcher *matcher, size_t index)
{
	matcher->best = MAX(matcher->best, matcher->match);
	if (matcher->visit)
		matcher->visit(matcher->context, index, matcher->match);
}

static void try_form(void *context, const char *form, size_t length)
{
	struct matcher *matcher = context;

	if (matcher->typed) {
		if ((matcher->ignores_case ? strncasecmp : strncmp)(matcher->typed, form, length) == 0 &&
		    !matcher->typed[length])
			note_match(matcher, 0);
		return;
	}
	for (size_t found = 0;
	     (found = name_list_find(matcher->list, form, length, matcher->ignores_case, found));)
		note_match(matcher, found - 1);
}

static void try_forms(struct matcher *matcher, const char *name, enum name_style style, enum name_match match)
{
	matcher->match = match;
	matcher->ignores_case = style == NAME_STYLE_ANY_CASE;
	name_visit_forms(name, style, try_form, matcher);
}

/* With and without its version. */
static void try_exact(struct matcher *matcher, const char *name, const struct symbol *symbol)
{
	const char *version = symbol->is_plt ? NULL : strchr(symbol->raw_name, '@');

	matcher->match = MATCH_EXACT;
	matcher->ignores_case = false;
	try_form(matcher, name, strlen(name));
	if (version && text_ends_with(name, version))
		try_form(matcher, name, strlen(name) - strlen(version));
}

/* The languages whose symbols are not demangled. */
static void try_source_names(struct matcher *matcher, const char *raw_name)
{
	struct buffer name = { 0 };

	if (fortran_module_procedure(raw_name, &name))
		try_forms(matcher, buffer_string(&name), NAME_STYLE_ANY_CASE, MATCH_SHORT);
	if (fortran_external_procedure(raw_name, &name))
		try_forms(matcher, buffer_string(&name), NAME_STYLE_ANY_CASE, MATCH_GUESSED);
	if (ada_subprogram(raw_name, &name))
		try_forms(matcher, buffer_string(&name), NAME_STYLE_ANY_CASE, MATCH_GUESSED);
	buffer_deinit(&name);
}

/* Beside Go, C has dots too, before the suffixes of GCC's copies. */
static bool is_go_function(const struct image *image, const char *name)
{
	static const char *const suffixes[] = { ".isra.", ".part.", ".constprop.", ".cold", ".lto_priv." };
	const char *dot = strchr(name, '.');

	if (!dot || !binary_has_go(image->binary))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (text_starts_with(dot, suffixes[i]) && !isalpha((unsigned char)dot[strlen(suffixes[i])]))
			return false;
	return true;
}

/* The main function is "D main", and a function template "f!(int).f" has its name twice. */
static void try_d_names(struct matcher *matcher, const char *name)
{
	struct buffer bare = { 0 };
	const char *last = strrchr(name_without_arguments(name, &bare), '.');
	size_t length = last ? strlen(last) : 0;

	if (text_equal(name, "D main"))
		try_form(matcher, "main", strlen("main"));
	if (last && bare.size >= 2 * length && memcmp(last - length, last, length) == 0) {
		bare.size -= length;
		name_visit_tails(buffer_string(&bare), NAME_STYLE_DOTS, try_form, matcher);
	}
	buffer_deinit(&bare);
}

static void try_short(struct matcher *matcher, const struct image *image, const struct symbol *symbol,
		      const char *name, const char *signature)
{
	enum mangling mangling = mangling_of(symbol->raw_name);
	enum binary_kind kind = image->request.kind;
	enum name_style style = mangling == MANGLING_D || mangling == MANGLING_OCAML ||
						(mangling == MANGLING_NONE && is_go_function(image, name))
					? NAME_STYLE_DOTS
					: NAME_STYLE_COLONS;

	try_forms(matcher, name, style, MATCH_SHORT);
	if (!text_equal(signature, name)) {
		/* A template's has its result in front. */
		const char *start = strstr(signature, name);

		name_visit_tails(start ? start : signature, style, try_form, matcher);
	}
	if (mangling == MANGLING_D)
		try_d_names(matcher, name);
	if (mangling == MANGLING_OCAML) {
		char *stem = xstrndup(name, ocaml_name_length(name));

		name_visit_tails(stem, style, try_form, matcher);
		free(stem);
	}
	if (kind == BINARY_ANONYMOUS || kind == BINARY_JIT)
		try_forms(matcher, name, NAME_STYLE_DOTS, MATCH_GUESSED);
	if (kind == BINARY_FILE && mangling == MANGLING_NONE && style == NAME_STYLE_COLONS && !symbol->is_plt)
		try_source_names(matcher, symbol->raw_name);
}

static void try_names(struct matcher *matcher, const struct image *image, const struct symbol *symbol,
		      const char *name, const char *signature, enum name_match least)
{
	if (!symbol->is_plt && symbol->raw_name != name)
		try_exact(matcher, symbol->raw_name, symbol);
	try_exact(matcher, name, symbol);
	if (signature != name)
		try_exact(matcher, signature, symbol);
	if (least < MATCH_EXACT)
		try_short(matcher, image, symbol, name, signature);
}

/* For a symbol that is not one of the table's, or whatever --no-demangle says. */
static void try_demangled(struct matcher *matcher, const struct image *image, const struct symbol *symbol,
			  enum name_match least)
{
	char *name = demangle(symbol->raw_name, false), *signature = demangle(symbol->raw_name, true);

	try_names(matcher, image, symbol, name ? name : symbol->raw_name,
		  signature ? signature : symbol->raw_name, least);
	free(name);
	free(signature);
}

static enum name_match match_symbol(struct matcher matcher, struct image *image, const struct symbol *symbol,
				    enum name_match least)
{
	const char *name = binary_symbol_name(image->binary, symbol);
	size_t count;
	const struct symbol *aliases = binary_symbol_aliases(image->binary, symbol, &count);

	if (name == symbol->raw_name && mangling_of(name) != MANGLING_NONE)
		try_demangled(&matcher, image, symbol, least);
	else
		try_names(&matcher, image, symbol, name, binary_symbol_signature(image->binary, symbol),
			  least);
	if (count)
		try_exact(&matcher, binary_symbol_title(image->binary, symbol), symbol);
	for (size_t i = 0; i < count && !symbol->is_plt; i++)
		if (!text_equal(aliases[i].raw_name, symbol->raw_name))
			try_demangled(&matcher, image, &aliases[i], least);
	return matcher.best;
}

static enum name_match match_frame(struct matcher matcher, const struct frame *frame)
{
	struct buffer name = { 0 };

	matcher.match = MATCH_EXACT;
	if (frame->linkage_name)
		try_form(&matcher, frame->linkage_name, strlen(frame->linkage_name));
	try_forms(&matcher, frame->name, frame->style, MATCH_SHORT);
	if (frame->linkage_name && mangling_of(frame->linkage_name) == MANGLING_D)
		try_d_names(&matcher, frame->name);
	if (frame->style == NAME_STYLE_ANY_CASE && ada_subprogram(frame->name, &name))
		try_forms(&matcher, buffer_string(&name), frame->style, MATCH_SHORT);
	buffer_deinit(&name);
	return matcher.best;
}

void symbol_visit_matches(struct image *image, const struct symbol *symbol, const struct name_list *list,
			  name_match_visitor *visit, void *context)
{
	match_symbol((struct matcher){ list, .visit = visit, .context = context }, image, symbol,
		     MATCH_GUESSED);
}

void frame_visit_matches(const struct frame *frame, const struct name_list *list, name_match_visitor *visit,
			 void *context)
{
	match_frame((struct matcher){ list, .visit = visit, .context = context }, frame);
}

bool symbol_is_called(struct image *image, const struct symbol *symbol, const char *name)
{
	return match_symbol((struct matcher){ .typed = name }, image, symbol, MATCH_EXACT);
}

bool symbol_answers_to(struct image *image, const struct symbol *symbol, const char *typed)
{
	return match_symbol((struct matcher){ .typed = typed }, image, symbol, MATCH_GUESSED);
}

bool frame_answers_to(const struct frame *frame, const char *typed)
{
	return match_frame((struct matcher){ .typed = typed }, frame);
}

static void note_taken(void *context, size_t index, UNUSED enum name_match match)
{
	((bool *)context)[index] = true;
}

/* A name that the binary imports is taken too: it means the function in the library. */
static void find_taken_names(struct image *image, const struct name_list *list, struct listed_symbols *listed)
{
	bool has_scopes = false;

	listed->name_count = list->names.count;
	listed->is_taken = xcalloc(list->names.count, sizeof *listed->is_taken);
	vec_for_each (name, &list->names)
		has_scopes |= strstr(*name, "::") != NULL;
	struct matcher matcher = { list, .visit = note_taken, .context = listed->is_taken };
	array_for_each (symbol, image->symbols, image->symbol_count) {
		/* Nearly all of a large program's names are nested ones, which are slow to demangle. */
		if (symbol->is_plt)
			try_exact(&matcher, symbol->raw_name, symbol);
		else if (has_scopes || !text_starts_with(symbol->raw_name, "_ZN"))
			match_symbol(matcher, image, symbol, MATCH_EXACT);
	}
}

struct admission {
	struct image *image;
	const struct name_list *list;
	bool is_admitted;
};

static void admit_unless_taken(void *context, size_t index, enum name_match match)
{
	struct admission *admission = context;
	struct listed_symbols *listed = &admission->image->listed;

	admission->is_admitted |= match == MATCH_EXACT;
	if (admission->is_admitted)
		return;
	if (once_begin(&listed->names_found)) {
		find_taken_names(admission->image, admission->list, listed);
		once_end(&listed->names_found);
	}
	admission->is_admitted = index < listed->name_count && !listed->is_taken[index];
}

bool symbol_is_listed(struct image *image, const struct symbol *symbol, const struct name_list *list)
{
	size_t count = image->symbol_count, index = (size_t)(symbol - image->symbols);
	struct admission admission = { image, list, false };

	/* Not remembered, since `diff` adds the raw names of clones as it meets them. */
	if (!symbol->is_plt && name_list_has(list, symbol->raw_name))
		return true;
	if (once_begin(&image->listed.answers_made)) {
		image->listed.answers = xcalloc(count, sizeof *image->listed.answers);
		once_end(&image->listed.answers_made);
	}
	if (index < count && image->listed.answers[index] != CHOICE_UNMADE)
		return image->listed.answers[index] == CHOICE_YES;
	symbol_visit_matches(image, symbol, list, admit_unless_taken, &admission);
	if (index < count)
		image->listed.answers[index] = admission.is_admitted ? CHOICE_YES : CHOICE_NO;
	return admission.is_admitted;
}

struct listed_frame {
	const struct frame *frame;
	bool is_listed;
};

static bool frame_is_named(struct image *image, const struct frame *frame, const struct name_list *list)
{
	char *signature = frame->linkage_name ? demangle(frame->linkage_name, true) : NULL;
	struct admission admission = {
		image, list, name_list_has(list, frame->name) || (signature && name_list_has(list, signature))
	};

	free(signature);
	if (!admission.is_admitted)
		frame_visit_matches(frame, list, admit_unless_taken, &admission);
	return admission.is_admitted;
}

bool frame_is_listed(struct image *image, const struct frame *frame, const struct name_list *list)
{
	struct table *frames = &image->listed.frames;
	bool is_listed = false, is_new;

	pthread_mutex_lock(&image->lock);
	if (!frames->key_size)
		*frames = TABLE_OF(struct listed_frame, frame);
	for (; frame && !is_listed; frame = frame->caller) {
		struct listed_frame *known = table_insert(frames, &frame, &is_new);

		if (is_new)
			known->is_listed = frame_is_named(image, frame, list);
		is_listed = known->is_listed;
	}
	pthread_mutex_unlock(&image->lock);
	return is_listed;
}

struct nearness {
	const char *typed;
	unsigned distance;
};

static void measure_form(void *context, const char *form, UNUSED size_t length)
{
	struct nearness *nearness = context;
	unsigned distance = strcasestr(form, nearness->typed) ? 1 : text_distance(form, nearness->typed);

	nearness->distance = MIN(nearness->distance, distance);
}

unsigned name_distance(const char *name, const char *typed)
{
	struct nearness nearness = { typed, text_distance(name, typed) };
	struct buffer form = { 0 };

	if (fortran_module_procedure(name, &form))
		name_visit_tails(buffer_string(&form), NAME_STYLE_COLONS, measure_form, &nearness);
	name_visit_tails(name_without_arguments(name, &form), NAME_STYLE_DOTS, measure_form, &nearness);
	buffer_deinit(&form);
	return nearness.distance;
}

const char *name_shortened(const char *name, struct buffer *out)
{
	return strchr(name, '<') ? name_without_arguments(name, out) : name;
}

/* With "..." for what stands in angle brackets from that depth on. */
static const char *folded(const char *name, unsigned level, struct buffer *out)
{
	unsigned depth = 0;

	out->size = 0;
	for (const char *at = name; *at;) {
		size_t length = 1;

		if (text_starts_with(at, "operator"))
			length = strlen("operator") + strspn(at + strlen("operator"), "<>=-");
		else if (text_starts_with(at, "->"))
			length = strlen("->");
		depth -= depth && *at == '>';
		if (depth < level)
			buffer_add(out, at, length);
		/* The bracket that opens Rust's `<T as Trait>::f` is no list of arguments. */
		if (*at == '<' && (depth || (at > name && at[-1] != ' ')) && ++depth == level)
			buffer_text(out, "...");
		at += length;
	}
	return buffer_string(out);
}

const char *name_fitted(const char *name, size_t room, struct buffer *out)
{
	enum { DEEPEST_KEPT = 3 };
	const char *fitted = name;

	for (unsigned level = DEEPEST_KEPT; level && strlen(fitted) > room; level--)
		fitted = folded(name, level, out);
	return strlen(fitted) < strlen(name) ? fitted : name;
}

static bool has_form(const char *name, const char *typed)
{
	struct matcher matcher = { .typed = type_name_without_keyword(typed) };

	try_forms(&matcher, type_name_without_keyword(name), NAME_STYLE_COLONS, MATCH_SHORT);
	return matcher.best;
}

bool type_name_answers_to(const char *name, const char *typed)
{
	struct arena arena = { 0 };
	bool answers = has_form(name, typed) ||
		       has_form(name_shorten_in(&arena, name), name_shorten_in(&arena, typed));

	arena_deinit(&arena);
	return answers;
}
