#include "analysis/diff/kin.h"

#include <ctype.h>

#include "base/text.h"

/* The functions of one binary that have one stem. */
struct stem {
	struct stem_key {
		uint64_t image, hash;
	} key;
	VEC(const struct symbol *) symbols;
};

void kin_init(struct kin *kin)
{
	*kin = (struct kin){ .images = TABLE_OF_KEYS(uint64_t), .stems = TABLE_OF(struct stem, key) };
}

void kin_deinit(struct kin *kin)
{
	table_for_each (struct stem, stem, &kin->stems)
		vec_deinit(&stem->symbols);
	table_deinit(&kin->stems);
	table_deinit(&kin->images);
	buffer_deinit(&kin->scratch);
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

static struct stem_key key_of(struct kin *kin, struct image *image, const struct symbol *symbol,
			      const struct image *in)
{
	kin->scratch.size = 0;
	symbol_stem(&kin->scratch, image, symbol);
	return (struct stem_key){ (uintptr_t)in, hash_bytes(kin->scratch.data, kin->scratch.size) };
}

static void index_image(struct kin *kin, struct image *image)
{
	uint64_t id = (uintptr_t)image;
	size_t count;
	bool is_new;

	table_insert(&kin->images, &id, &is_new);
	const struct symbol *symbols = binary_symbols(image->binary, &count);
	for (size_t i = 0; is_new && i < count; i++) {
		if (symbols[i].is_nameless)
			continue;
		struct stem_key key = key_of(kin, image, &symbols[i], image);
		struct stem *stem = table_insert(&kin->stems, &key, NULL);
		vec_push(&stem->symbols, &symbols[i]);
	}
}

/* The functions of `in` with the stem of `symbol`, good until another image is indexed. May be NULL. */
static const struct stem *stem_in(struct kin *kin, struct image *image, const struct symbol *symbol,
				  struct image *in)
{
	index_image(kin, image);
	index_image(kin, in);
	struct stem_key key = key_of(kin, image, symbol, in);
	return symbol->is_nameless ? NULL : table_find(&kin->stems, &key);
}

static const char *origin_of(struct image *image, const struct symbol *symbol)
{
	struct debuginfo *debuginfo = image_debuginfo(image);
	const struct frame *frame = debuginfo ? debuginfo_frame_at(debuginfo, 0, symbol->start) : NULL;

	while (frame && frame->caller)
		frame = frame->caller;
	const struct source_file *file = frame ? debuginfo_frame_declaration(debuginfo, frame).file : NULL;
	const char *path = file ? file->path : binary_symbol_file(image->binary, symbol);
	return path ? path : "";
}

const char *kin_distinction(struct kin *kin, struct image *image, const struct symbol *symbol)
{
	const struct stem *stem = stem_in(kin, image, symbol, image);

	if (!stem || stem->symbols.count < 2)
		return "";
	const char *own = origin_of(image, symbol);
	vec_for_each (other, &stem->symbols)
		if (!text_equal(origin_of(image, *other), own))
			return own;
	return "";
}

static size_t common_ending(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b), common = 0;

	while (common < MIN(a_length, b_length) && a[a_length - 1 - common] == b[b_length - 1 - common])
		common++;
	return common;
}

static const struct symbol *nearest(struct kin *kin, struct image *from, const struct symbol *symbol,
				    struct image *to)
{
	const struct stem *stem = stem_in(kin, from, symbol, to);
	const struct symbol *best = NULL;
	size_t best_score = 0;

	if (!stem || stem->symbols.count == 1)
		return stem ? stem->symbols.items[0] : NULL;
	const char *origin = origin_of(from, symbol);
	vec_for_each (entry, &stem->symbols) {
		const struct symbol *other = *entry;
		size_t score = 2 * common_ending(origin, origin_of(to, other)) +
			       text_equal(symbol->raw_name, other->raw_name);

		if (!best || score > best_score ||
		    (score == best_score && other->end - other->start > best->end - best->start)) {
			best = other;
			best_score = score;
		}
	}
	return best;
}

const struct symbol *kin_counterpart(struct kin *kin, struct image *from, const struct symbol *symbol,
				     struct image *to)
{
	const struct symbol *found = nearest(kin, from, symbol, to);
	const struct symbol *back = found ? nearest(kin, to, found, from) : NULL;

	/* If the way back leads to a namesake from another file, it is that one's counterpart. */
	return back && (back == symbol || text_equal(origin_of(from, back), origin_of(from, symbol))) ? found
												      : NULL;
}

double kin_likeness(struct kin *kin, struct image *a, struct image *b)
{
	size_t a_count, b_count, shared = 0;
	const struct symbol *symbols = binary_symbols(a->binary, &a_count);

	binary_symbols(b->binary, &b_count);
	for (size_t i = 0; i < a_count; i++)
		shared += stem_in(kin, a, &symbols[i], b) != NULL;
	return shared ? (double)shared / (double)MAX(a_count, b_count) : 0;
}
