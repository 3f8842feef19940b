#include "analysis/diff/symbol_matcher.h"

#include <ctype.h>

#include "base/sort.h"
#include "base/text.h"
#include "binary/symbols/demangle.h"
#include "binary/symbols/source_names.h"

/* One of several functions of a stem. Each is listed twice: under its raw name, and under "". */
struct namesake {
	const char *name, *origin;
	const struct symbol *symbol;
};

/* The functions of one binary that have one stem. */
struct stem {
	struct stem_key {
		uint64_t image, hash;
	} key;
	VEC(const struct symbol *) symbols; /* in address order */
	struct namesake *sorted; /* made on first use, if there are several; see compare_namesakes() */
	bool has_several_origins;
};

void symbol_matcher_init(struct symbol_matcher *matcher)
{
	*matcher = (struct symbol_matcher){ .images = TABLE_OF_KEYS(struct image *),
					    .stems = TABLE_OF(struct stem, key) };
}

void symbol_matcher_deinit(struct symbol_matcher *matcher)
{
	table_for_each (struct stem, stem, &matcher->stems)
		vec_deinit(&stem->symbols);
	table_deinit(&matcher->stems);
	table_deinit(&matcher->images);
	buffer_deinit(&matcher->scratch);
	arena_deinit(&matcher->memory);
}

/* The length of the clone's suffix that `text` starts with, or 0. */
static size_t suffix_length(const char *text)
{
	static const char *const suffixes[] = { ".isra",     ".constprop", ".part",	  ".llvm",
						".lto_priv", ".__uniq",	   ".localalias", ".specialized",
						".argprom",  ".clone" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		size_t length = strlen(suffixes[i]);

		if (text_starts_with(text, suffixes[i]) && (!text[length] || text[length] == '.'))
			return length;
	}
	size_t digits = isdigit((unsigned char)text[1]) ? strspn(text + 1, "0123456789ABCDEF") : 0;
	return digits && (!text[1 + digits] || text[1 + digits] == '.') ? 1 + digits : 0;
}

static bool is_rust(const char *name)
{
	enum { HASH_DIGITS = 16 };
	const char *hash = text_starts_with(name, "_ZN") ? strstr(name, "17h") : NULL;

	while (hash && strspn(hash + strlen("17h"), "0123456789abcdef") != HASH_DIGITS)
		hash = strstr(hash + 1, "17h");
	return hash || text_starts_with(name, "_R");
}

void symbol_stem(struct buffer *out, struct image *image, const struct symbol *symbol)
{
	const char *name =
		is_rust(symbol->raw_name) ? binary_symbol_name(image->binary, symbol) : symbol->raw_name;

	if (mangling_of(name) == MANGLING_OCAML) {
		buffer_add(out, name, ocaml_name_length(name));
		name = "";
	}
	for (const char *at = name; *at;) {
		size_t skipped = at > name && *at == '.' ? suffix_length(at) : 0;
		size_t length = skipped ? skipped : 1 + strcspn(at + 1, ".");

		if (!skipped)
			buffer_add(out, at, length);
		at += length;
	}
	if (symbol->is_plt)
		buffer_text(out, "@plt");
}

static struct stem_key key_of(struct symbol_matcher *matcher, struct image *image,
			      const struct symbol *symbol, const struct image *in)
{
	matcher->scratch.size = 0;
	symbol_stem(&matcher->scratch, image, symbol);
	return (struct stem_key){ (uintptr_t)in, hash_bytes(matcher->scratch.data, matcher->scratch.size) };
}

static void index_image(struct symbol_matcher *matcher, struct image *image)
{
	const struct symbol *symbols = image->symbols;
	bool is_new = table_add(&matcher->images, &image);

	for (size_t i = 0; is_new && i < image->symbol_count; i++) {
		if (symbols[i].is_nameless)
			continue;
		struct stem_key key = key_of(matcher, image, &symbols[i], image);
		struct stem *stem = table_insert(&matcher->stems, &key, NULL);
		vec_push(&stem->symbols, &symbols[i]);
	}
}

/* The functions of `in` with the stem of `symbol`, good until another image is indexed. May be NULL. */
static struct stem *stem_in(struct symbol_matcher *matcher, struct image *image, const struct symbol *symbol,
			    struct image *in)
{
	index_image(matcher, image);
	index_image(matcher, in);
	struct stem_key key = key_of(matcher, image, symbol, in);
	return symbol->is_nameless ? NULL : table_find(&matcher->stems, &key);
}

static const char *file_of(struct image *image, const struct symbol *symbol)
{
	const struct source_file *file = symbol_declaration(image, symbol).file;
	const char *path = file ? file->path : binary_symbol_file(image->binary, symbol);

	return path ? path : "";
}

static size_t common_ending(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b), common = 0;

	while (common < MIN(a_length, b_length) && a[a_length - 1 - common] == b[b_length - 1 - common])
		common++;
	return common;
}

static bool is_told_by_order(const struct symbol *symbol)
{
	return mangling_of(symbol->raw_name) == MANGLING_OCAML;
}

static int compare_symbols(const void *left, const void *right)
{
	return COMPARE((*(const struct symbol *const *)left)->start,
		       (*(const struct symbol *const *)right)->start);
}

/* What tells `symbol` from the others of its stem. */
static const char *origin_of(struct symbol_matcher *matcher, struct image *image, const struct symbol *symbol)
{
	const struct stem *stem = is_told_by_order(symbol) ? stem_in(matcher, image, symbol, image) : NULL;
	const struct symbol **found = stem ? bsearch(&symbol, stem->symbols.items, stem->symbols.count,
						     sizeof *stem->symbols.items, compare_symbols)
					   : NULL;

	return found ? arena_printf(&matcher->memory, "%td of %zu", found - stem->symbols.items,
				    stem->symbols.count)
		     : file_of(image, symbol);
}

/* By name, then by origin read from its end, then the largest first. One without a symbol goes before all. */
static int compare_namesakes(const void *left, const void *right)
{
	const struct namesake *a = left, *b = right;
	size_t common = common_ending(a->origin, b->origin), a_rest = strlen(a->origin) - common,
	       b_rest = strlen(b->origin) - common;
	int by_name = strcmp(a->name, b->name);

	if (by_name)
		return by_name;
	if (a_rest || b_rest)
		return COMPARE(a_rest ? (unsigned char)a->origin[a_rest - 1] : 0,
			       b_rest ? (unsigned char)b->origin[b_rest - 1] : 0);
	if (!a->symbol || !b->symbol)
		return COMPARE(!b->symbol, !a->symbol);
	uint64_t a_size = a->symbol->end - a->symbol->start, b_size = b->symbol->end - b->symbol->start;
	return COMPARE(b_size, a_size) ?: COMPARE(a->symbol->start, b->symbol->start);
}

static void sort_stem(struct symbol_matcher *matcher, struct image *image, struct stem *stem)
{
	if (stem->sorted)
		return;
	struct namesake *next = stem->sorted =
		arena_array(&matcher->memory, struct namesake, 2 * stem->symbols.count);
	vec_for_each (symbol, &stem->symbols) {
		const char *origin = origin_of(matcher, image, *symbol);

		*next++ = (struct namesake){ "", origin, *symbol };
		*next++ = (struct namesake){ (*symbol)->raw_name, origin, *symbol };
		stem->has_several_origins |= !text_equal(origin, stem->sorted->origin);
	}
	qsort(stem->sorted, 2 * stem->symbols.count, sizeof *stem->sorted, compare_namesakes);
}

const char *symbol_matcher_source_file(struct symbol_matcher *matcher, struct image *image,
				       const struct symbol *symbol)
{
	struct stem *stem = stem_in(matcher, image, symbol, image);

	if (!stem || stem->symbols.count < 2)
		return "";
	sort_stem(matcher, image, stem);
	return stem->has_several_origins ? origin_of(matcher, image, symbol) : "";
}

/* The place of the first that does not go before those of that name and origin. */
static size_t place_of(const struct stem *stem, const char *name, const char *origin)
{
	struct namesake key = { name, origin, NULL };

	return count_while(i, 2 * stem->symbols.count, compare_namesakes(&stem->sorted[i], &key) < 0);
}

/* Of those listed under `name`, the largest whose origin ends most like `origin`; NULL if there is none. */
static const struct namesake *most_alike(const struct stem *stem, const char *name, const char *origin)
{
	size_t place = place_of(stem, name, origin);
	const struct namesake *before = place ? &stem->sorted[place - 1] : NULL,
			      *after = place < 2 * stem->symbols.count ? &stem->sorted[place] : NULL;

	if (after && !text_equal(after->name, name))
		after = NULL;
	if (!before || !text_equal(before->name, name) ||
	    (after && (text_equal(after->origin, origin) ||
		       common_ending(after->origin, origin) > common_ending(before->origin, origin))))
		return after;
	return &stem->sorted[place_of(stem, name, before->origin)];
}

static const struct symbol *nearest(struct symbol_matcher *matcher, struct image *from,
				    const struct symbol *symbol, struct image *to)
{
	struct stem *stem = stem_in(matcher, from, symbol, to);

	if (!stem || stem->symbols.count == 1)
		return stem ? stem->symbols.items[0] : NULL;
	sort_stem(matcher, to, stem);
	const char *origin = origin_of(matcher, from, symbol);
	const struct namesake *any = most_alike(stem, "", origin),
			      *same = most_alike(stem, symbol->raw_name, origin);
	if (!any || (is_told_by_order(symbol) && !text_equal(any->origin, origin)))
		return NULL;
	return same && common_ending(same->origin, origin) == common_ending(any->origin, origin)
		       ? same->symbol
		       : any->symbol;
}

const struct symbol *symbol_matcher_find(struct symbol_matcher *matcher, struct image *from,
					 const struct symbol *symbol, struct image *to)
{
	const struct symbol *found = nearest(matcher, from, symbol, to);
	const struct symbol *back = found ? nearest(matcher, to, found, from) : NULL;

	/* If the way back leads to a namesake from another file, it is that one's counterpart. */
	return back && (back == symbol ||
			text_equal(origin_of(matcher, from, back), origin_of(matcher, from, symbol)))
		       ? found
		       : NULL;
}

double symbol_matcher_similarity(struct symbol_matcher *matcher, struct image *a, struct image *b)
{
	size_t shared = 0;

	for (size_t i = 0; i < a->symbol_count; i++)
		shared += stem_in(matcher, a, &a->symbols[i], b) != NULL;
	return shared ? (double)shared / (double)MAX(a->symbol_count, b->symbol_count) : 0;
}
