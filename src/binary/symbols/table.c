#include "binary/symbols/table.h"

#include "base/buffer.h"
#include "base/sort.h"

/* How far a last symbol of unknown size reaches where there are no sections. */
enum { LAST_SYMBOL_PAGE = 4096 };

static bool is_sized(const struct symbol *symbol)
{
	return symbol->end > symbol->start;
}

static unsigned preference(const struct symbol *symbol)
{
	return !symbol->is_nameless << 4 | is_sized(symbol) << 3 | !symbol->is_untyped << 2 |
	       !symbol->is_weak << 1 | (!symbol->is_weak && !symbol->is_local);
}

bool symbol_is_preferred(const struct symbol *a, const struct symbol *b)
{
	if (preference(a) != preference(b) || a->is_nameless)
		return preference(a) > preference(b);
	size_t a_underscores = strspn(a->raw_name, "_"), b_underscores = strspn(b->raw_name, "_");
	if (a_underscores != b_underscores)
		return a_underscores < b_underscores;
	return strlen(a->raw_name) > strlen(b->raw_name);
}

static void merge_aliases(struct symbol_table *table)
{
	struct symbol *symbols = table->symbols.items;
	size_t kept = 0;

	for (size_t i = 0; i < table->symbols.count; i++) {
		struct symbol other = symbols[i];

		if (!kept || symbols[kept - 1].start != other.start) {
			symbols[kept++] = other;
			continue;
		}
		struct symbol *best = &symbols[kept - 1];
		if (symbol_is_preferred(&other, best)) {
			other = *best;
			*best = symbols[i];
		}
		/* An unwinding entry says nothing of a function that has a name: it may span several. */
		if (other.is_nameless) {
			best->unwound_size = MIN(other.end - other.start, UINT32_MAX);
			continue;
		}
		best->end = MAX(best->end, other.end);
		best->unwound_size = MAX(best->unwound_size, other.unwound_size);
		best->has_aliases = true;
		vec_push(&table->aliases, other);
	}
	table->symbols.count = kept;
}

/*
 * A label or an unwinding entry inside a function is dropped, so that the function stays whole. A function
 * inside another interrupts it.
 */
static void flatten(struct symbol_table *table)
{
	__typeof__(table->symbols) flat = { 0 };
	struct symbol outer = { 0 }; /* of those met, the one that ends last */

	vec_reserve(&flat, table->symbols.count);
	for (size_t i = 0; i <= table->symbols.count; i++) {
		const struct symbol *next = i < table->symbols.count ? &table->symbols.items[i] : NULL;
		uint64_t start = next ? next->start : UINT64_MAX;

		if (next && start < outer.end && !outer.is_nameless && (!is_sized(next) || next->is_nameless))
			continue;
		if (flat.count && is_sized(vec_last(&flat)) && vec_last(&flat)->end < MIN(outer.end, start)) {
			outer.start = vec_last(&flat)->end;
			vec_push(&flat, outer);
		}
		if (flat.count)
			vec_last(&flat)->end = MIN(vec_last(&flat)->end, start);
		if (!next)
			break;
		vec_push(&flat, *next);
		if (next->end > outer.end || outer.is_nameless)
			outer = *next;
	}
	vec_deinit(&table->symbols);
	table->symbols = flat;
}

static void give_sizes(struct symbol_table *table, const struct binary_section *sections, size_t count)
{
	size_t section = 0;

	vec_for_each (symbol, &table->symbols) {
		if (is_sized(symbol))
			continue;
		while (section < count && sections[section].addresses.end <= symbol->start)
			section++;
		symbol->end = section < count
				      ? sections[section].addresses.end
				      : MIN(symbol->start | (LAST_SYMBOL_PAGE - 1), UINT64_MAX - 1) + 1;
		if (symbol != vec_last(&table->symbols))
			symbol->end = count ? MIN(symbol->end, symbol[1].start) : symbol[1].start;
		if (table->shorten)
			table->shorten(table->shorten_context, symbol);
	}
}

static void name_the_nameless(struct symbol_table *table)
{
	struct buffer name = { 0 };

	vec_for_each (symbol, &table->symbols) {
		if (!symbol->is_nameless)
			continue;
		name.size = 0;
		buffer_text(&name, "func_0x");
		buffer_hex(&name, symbol->start, 0);
		symbol->raw_name = arena_strndup(&table->text, name.data, name.size);
	}
	buffer_deinit(&name);
}

/* What lies outside the buckets' range counts for the first or the last. */
static size_t bucket_of(const struct symbol_table *table, uint64_t address)
{
	return MIN((address - MIN(address, table->buckets_start)) >> table->bucket_bits,
		   table->bucket_count - 1);
}

/* The outermost symbols do not set the range: a few, as a kernel's per-CPU data, may lie far off. */
static void make_buckets(struct symbol_table *table)
{
	enum { OUTERMOST = 32 };
	const struct symbol *symbols = table->symbols.items;
	size_t count = table->symbols.count, bucket = 0;

	if (!count || count > UINT32_MAX)
		return;
	table->buckets_start = symbols[count / OUTERMOST].start;
	table->bucket_count = count;
	while (table->bucket_bits < 63 &&
	       (symbols[count - 1 - count / OUTERMOST].start - table->buckets_start) >> table->bucket_bits >=
		       count)
		table->bucket_bits++;
	table->buckets = xreallocarray(NULL, count + 1, sizeof *table->buckets);
	for (size_t i = 0; i <= count; i++)
		for (size_t last = i < count ? bucket_of(table, symbols[i].start) : count; bucket <= last;)
			table->buckets[bucket++] = i;
}

void symbol_table_settle(struct symbol_table *table, const struct binary_section *sections,
			 size_t section_count)
{
	assert(!table->shown); /* it is settled once */
	vec_sort_by_key(&table->symbols);
	merge_aliases(table);
	flatten(table);
	give_sizes(table, sections, section_count);
	name_the_nameless(table);
	make_buckets(table);
	table->shown = xcalloc(NAME_LENGTH_COUNT * table->symbols.count + 1, sizeof *table->shown);
}

void symbol_table_deinit(struct symbol_table *table)
{
	for (size_t i = 0; table->shown && i < NAME_LENGTH_COUNT * table->symbols.count; i++)
		free(table->shown[i]);
	free(table->shown);
	free(table->buckets);
	vec_deinit(&table->symbols);
	vec_deinit(&table->aliases);
	vec_deinit(&table->files);
	vec_deinit(&table->parts);
	vec_deinit(&table->bodies);
	arena_deinit(&table->text);
}

const struct symbol *symbol_table_at(const struct symbol_table *table, uint64_t address)
{
	if (!table->buckets)
		return NULL;
	const uint32_t *bucket = &table->buckets[bucket_of(table, address)];
	size_t below = bucket[0] + count_up_to(table->symbols.items + bucket[0], bucket[1] - bucket[0],
					       sizeof(struct symbol), address);

	return below && address < table->symbols.items[below - 1].end ? &table->symbols.items[below - 1]
								      : NULL;
}

const struct symbol *symbol_table_aliases(const struct symbol_table *table, const struct symbol *symbol,
					  size_t *count)
{
	const struct symbol *aliases = table->aliases.items;

	*count = 0;
	if (!symbol->has_aliases || !aliases)
		return NULL;
	size_t first = vec_count_below(&table->aliases, symbol->start);
	*count = vec_count_up_to(&table->aliases, symbol->start) - first;
	return aliases + first;
}
