/* Ties "name.cold" to "name", where a binary may have several of each, and the body may go by an alias. */
#include "binary/symbols/table.h"

#include "base/names.h"
#include "base/sort.h"
#include "base/table.h"

/* The functions that a part may belong to: the global ones of a name, the local ones, or those of one file.
 */
struct candidates {
	struct candidates_key {
		const char *name;
		uint64_t file; /* or one of those below */
	} key;
	const struct symbol *body;
	bool is_tied; /* there are several */
};

#define ANY_GLOBAL UINT64_MAX
#define ANY_LOCAL (UINT64_MAX - 1)

struct matching {
	struct names stems;
	struct table candidates;
};

struct orphan {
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

static void offer_as(struct matching *matching, struct candidates_key key, const struct symbol *body)
{
	struct candidates *candidates = table_insert(&matching->candidates, &key, NULL);

	if (!candidates->body)
		candidates->body = body;
	candidates->is_tied |= candidates->body->start != body->start;
}

static void offer_body(struct matching *matching, const struct symbol *body)
{
	if (body->is_plt || !names_contain(&matching->stems, body->raw_name))
		return;
	const char *name = names_intern(&matching->stems, body->raw_name);
	offer_as(matching, (struct candidates_key){ name, body->is_local ? ANY_LOCAL : ANY_GLOBAL }, body);
	if (body->is_local)
		offer_as(matching, (struct candidates_key){ name, body->file }, body);
}

/* A static function of the part's own file, else a global one, else one that the linker made local. */
static const struct symbol *closest_body(const struct matching *matching, const struct orphan *orphan)
{
	const uint64_t files[] = { orphan->part->file, ANY_GLOBAL, ANY_LOCAL };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		struct candidates_key key = { orphan->stem, files[i] };
		const struct candidates *candidates = table_find(&matching->candidates, &key);

		if (candidates)
			return candidates->is_tied ? NULL : candidates->body;
	}
	return NULL;
}

static void find_parts(struct symbol_table *table)
{
	struct matching matching = { .candidates = TABLE_OF(struct candidates, key) };
	VEC(struct orphan) orphans = { 0 };

	vec_for_each (symbol, &table->symbols) {
		size_t length = stem_length(symbol->raw_name);

		if (length)
			vec_push(&orphans,
				 (struct orphan){ symbol, names_intern_sized(&matching.stems,
									     symbol->raw_name, length) });
	}
	if (orphans.count) {
		vec_for_each (symbol, &table->symbols)
			offer_body(&matching, symbol);
		vec_for_each (alias, &table->aliases)
			offer_body(&matching, alias);
	}
	vec_for_each (orphan, &orphans) {
		const struct symbol *body = closest_body(&matching, orphan);

		if (!body || body->start == orphan->part->start)
			continue;
		vec_push(&table->parts, (struct part_link){ body->start, orphan->part });
		vec_push(&table->bodies, (struct part_body){ orphan->part->start, body->start });
	}
	sort_by_key(table->parts.items, table->parts.count, sizeof *table->parts.items);
	vec_deinit(&orphans);
	names_deinit(&matching.stems);
	table_deinit(&matching.candidates);
}

static const struct symbol *body_of(const struct symbol_table *table, const struct symbol *symbol)
{
	const struct part_body *links = table->bodies.items;
	size_t below = count_up_to(links, table->bodies.count, sizeof *links, symbol->start);
	const struct symbol *body = below && links[below - 1].part == symbol->start
					    ? symbol_table_at(table, links[below - 1].body)
					    : NULL;

	return body ? body : symbol;
}

size_t symbol_table_parts(struct symbol_table *table, const struct symbol *symbol,
			  const struct symbol **parts, size_t room)
{
	size_t count = 0;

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
