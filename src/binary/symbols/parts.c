/* Ties "name.cold" to "name", where a binary may have several of each, and the body may go by an alias. */
#include "binary/symbols/table.h"

#include "base/names.h"
#include "base/sort.h"
#include "base/table.h"

/* The functions of one name that a part may belong to: global ones, local ones, or those of a file. */
struct body_candidates {
	struct candidates_key {
		const char *name;
		uint64_t file; /* or one of those below */
	} key;
	const struct symbol *body;
	bool is_ambiguous; /* there are several */
};

#define ANY_GLOBAL UINT64_MAX
#define ANY_LOCAL (UINT64_MAX - 1)

struct part_matching {
	struct names stems;
	struct table candidates;
};

struct cold_part {
	const struct symbol *part;
	const char *stem;
};

/* The length of the body's name within a part's, or 0. */
static size_t stem_length(const char *name)
{
	for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
		bool is_cold = strncmp(dot, ".cold", 5) == 0 && (dot[5] == '\0' || dot[5] == '.');

		if (is_cold || strncmp(dot, ".__part.", 8) == 0)
			return (size_t)(dot - name);
	}
	return 0;
}

static void offer_as(struct part_matching *matching, struct candidates_key key, const struct symbol *body)
{
	struct body_candidates *candidates = table_insert(&matching->candidates, &key, NULL);

	if (!candidates->body)
		candidates->body = body;
	candidates->is_ambiguous |= candidates->body->start != body->start;
}

static void offer_body(struct part_matching *matching, const struct symbol *body)
{
	if (body->is_plt || !names_contain(&matching->stems, body->raw_name))
		return;
	const char *name = names_intern(&matching->stems, body->raw_name);
	offer_as(matching, (struct candidates_key){ name, body->is_local ? ANY_LOCAL : ANY_GLOBAL }, body);
	if (body->is_local)
		offer_as(matching, (struct candidates_key){ name, body->file }, body);
}

/* A static function of the part's own file, else a global one, else one that the linker made local. */
static const struct symbol *closest_body(const struct part_matching *matching, const struct cold_part *cold)
{
	const uint64_t files[] = { cold->part->file, ANY_GLOBAL, ANY_LOCAL };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct candidates_key key = { cold->stem, files[i] };
		const struct body_candidates *candidates = table_find(&matching->candidates, &key);

		if (candidates)
			return candidates->is_ambiguous ? NULL : candidates->body;
	}
	return NULL;
}

static void find_parts(struct symbol_table *table)
{
	struct part_matching matching = { .candidates = TABLE_OF(struct body_candidates, key) };
	VEC(struct cold_part) cold_parts = { 0 };

	vec_for_each (symbol, &table->symbols) {
		size_t length = stem_length(symbol->raw_name);

		if (length)
			vec_push(&cold_parts,
				 (struct cold_part){ symbol, names_intern_sized(&matching.stems,
										symbol->raw_name, length) });
	}
	if (cold_parts.count) {
		vec_for_each (symbol, &table->symbols)
			offer_body(&matching, symbol);
		vec_for_each (alias, &table->aliases)
			offer_body(&matching, alias);
	}
	vec_for_each (cold, &cold_parts) {
		const struct symbol *body = closest_body(&matching, cold);

		if (!body || body->start == cold->part->start)
			continue;
		vec_push(&table->parts, (struct part_link){ body->start, cold->part });
		vec_push(&table->bodies, (struct part_body){ cold->part->start, body->start });
	}
	vec_sort_by_key(&table->parts);
	vec_deinit(&cold_parts);
	names_deinit(&matching.stems);
	table_deinit(&matching.candidates);
}

static const struct symbol *body_of(const struct symbol_table *table, const struct symbol *symbol)
{
	const struct part_body *link = vec_first_with_key(&table->bodies, symbol->start);
	const struct symbol *body = link ? symbol_table_at(table, link->body) : NULL;

	return body ? body : symbol;
}

size_t symbol_table_parts(struct symbol_table *table, const struct symbol *symbol,
			  const struct symbol **parts, size_t room)
{
	size_t count = 0;

	assert(room);
	if (once_begin(&table->parts_found)) {
		find_parts(table);
		once_end(&table->parts_found);
	}
	const struct symbol *body = parts[count++] = body_of(table, symbol);
	const struct part_link *links = table->parts.items;
	for (size_t at = count_below(links, table->parts.count, sizeof *links, body->start);
	     at < table->parts.count && links[at].body == body->start && count < room; at++)
		parts[count++] = links[at].part;
	return count;
}
