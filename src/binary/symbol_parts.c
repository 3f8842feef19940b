/* Ties "name.cold" to "name", where a binary may have several of each, and the body may go by an alias. */
#include "binary/symbol_table.h"

#include "base/sort.h"
#include "base/table.h"

/* The parts whose bodies have names of one hash. */
struct namesakes {
	uint64_t hash;
	size_t first; /* in the list of orphans, plus one */
};

struct orphan {
	const struct symbol *part, *body;
	size_t stem_length;
	size_t next; /* among its namesakes, plus one */
	int closeness; /* of `body` */
	bool is_tied; /* with another body that is as close */
};

struct matching {
	VEC(struct orphan) orphans;
	struct table by_hash;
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

static void add_orphan(struct matching *matching, const struct symbol *part)
{
	size_t length = stem_length(part->raw_name);

	if (!length)
		return;
	uint64_t hash = hash_bytes(part->raw_name, length);
	struct namesakes *namesakes = table_insert(&matching->by_hash, &hash, NULL);
	vec_push(&matching->orphans,
		 (struct orphan){ .part = part, .stem_length = length, .next = namesakes->first });
	namesakes->first = matching->orphans.count;
}

/* A static function of the part's own file, else a global one, else one that the linker made local. */
static int closeness(const struct symbol *part, const struct symbol *body)
{
	if (!body->is_local)
		return 2;
	return body->file == part->file ? 3 : 1;
}

static void offer_body(struct matching *matching, const struct symbol *body)
{
	size_t length = strlen(body->raw_name);
	uint64_t hash = hash_bytes(body->raw_name, length);
	const struct namesakes *namesakes = body->is_plt ? NULL : table_find(&matching->by_hash, &hash);

	for (size_t at = namesakes ? namesakes->first : 0; at; at = matching->orphans.items[at - 1].next) {
		struct orphan *orphan = &matching->orphans.items[at - 1];
		int close = closeness(orphan->part, body);

		if (orphan->stem_length != length ||
		    memcmp(orphan->part->raw_name, body->raw_name, length) != 0)
			continue;
		if (close > orphan->closeness) {
			orphan->body = body;
			orphan->closeness = close;
			orphan->is_tied = false;
		} else if (close == orphan->closeness && body->start != orphan->body->start) {
			orphan->is_tied = true;
		}
	}
}

static void find_parts(struct symbol_table *table)
{
	struct matching matching = { .by_hash = TABLE_OF(struct namesakes, hash) };

	vec_for_each (symbol, &table->symbols)
		add_orphan(&matching, symbol);
	if (matching.orphans.count) {
		vec_for_each (symbol, &table->symbols)
			offer_body(&matching, symbol);
		vec_for_each (alias, &table->aliases)
			offer_body(&matching, alias);
	}
	vec_for_each (orphan, &matching.orphans)
		if (orphan->body && !orphan->is_tied && orphan->body->start != orphan->part->start)
			vec_push(&table->parts, (struct function_part){ orphan->body->start, orphan->part });
	sort_by_key(table->parts.items, table->parts.count, sizeof *table->parts.items);
	vec_deinit(&matching.orphans);
	table_deinit(&matching.by_hash);
}

static const struct symbol *body_of(const struct symbol_table *table, const struct symbol *symbol)
{
	const struct symbol *body = NULL;

	if (stem_length(symbol->raw_name))
		vec_for_each (link, &table->parts)
			if (link->part == symbol)
				body = symbol_table_at(table, link->body);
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
	const struct function_part *links = table->parts.items;
	for (size_t at = count_below(links, table->parts.count, sizeof *links, body->start);
	     at < table->parts.count && links[at].body == body->start && count < room; at++)
		parts[count++] = links[at].part;
	return count;
}
