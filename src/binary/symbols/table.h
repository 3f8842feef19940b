/*
 * A table from addresses to symbols. They are added from any source and in any order, with all their aliases
 * and overlaps. symbol_table_settle() then makes a sorted array in which each address has one name. After
 * that any thread may ask.
 */
#pragma once

#include "base/threads/once.h"
#include "binary/binary.h"

enum name_length { NAME_PLAIN, NAME_SIGNATURE, NAME_TITLE, NAME_LENGTH_COUNT };

/* Which tool may have folded several functions of equal code into one. */
enum folding {
	FOLDING_NONE, /* aliases are taken for names of one function */
	FOLDING_BY_COMPILER, /* within a source file */
	FOLDING_BY_LINKER,
};

struct symbol_table {
	VEC(struct symbol) symbols; /* until settled, one whose size is unknown has `end` equal to `start` */
	VEC(struct symbol) aliases; /* those that lost to another at their address */
	VEC(const char *) files; /* source files; a symbol's `file` is an index plus one, or 0 */
	struct arena text;
	enum folding folding;
	bool has_go;

	/*
	 * May be NULL. Gets each symbol that had no size, with the greatest that it can have, and may lower
	 * `end`.
	 */
	void (*shorten)(void *context, struct symbol *symbol);
	void *shorten_context;

	/* Most addresses are cut into equal buckets. Each has the number of symbols that start before it. */
	uint32_t *buckets;
	uint64_t buckets_start, bucket_count;
	unsigned bucket_bits;

	_Atomic(char *) *shown; /* for each symbol, its name at each length, once that is made */
	struct once parts_found;
	VEC(struct part_link {
		uint64_t body; /* the start of the main part */
		const struct symbol *part;
	}) parts;
	VEC(struct part_body {
		uint64_t part;
		uint64_t body;
	}) bodies; /* the same links, in the order of the parts */
};

/* A symbol of unknown size reaches to the next, but not past the end of its section. */
void symbol_table_settle(struct symbol_table *table, const struct binary_section *sections,
			 size_t section_count);
void symbol_table_deinit(struct symbol_table *table);

/* Of two names for one address, whether perf would show `a` and not `b`, which came first. */
bool symbol_is_preferred(const struct symbol *a, const struct symbol *b);

const struct symbol *symbol_table_at(const struct symbol_table *table, uint64_t address);

/* naming.c. `symbol` is one of the table's. */
const char *symbol_table_name(struct symbol_table *table, const struct symbol *symbol, bool demangled,
			      enum name_length length);

/* naming.c: as binary_symbol_is_folded(). */
bool symbol_table_is_folded(const struct symbol_table *table, const struct symbol *symbol);

/* As binary_symbol_aliases(). */
const struct symbol *symbol_table_aliases(const struct symbol_table *table, const struct symbol *symbol,
					  size_t *count);

/* As binary_function_parts(). */
size_t symbol_table_parts(struct symbol_table *table, const struct symbol *symbol,
			  const struct symbol **parts, size_t room);
