/* Which pieces of a struct the hot regions touch, and how many cache lines that comes to in some layout. */
#pragma once

#include "analysis/layout/shape.h"
#include "analysis/layout/usage.h"

/* A wider struct is not rearranged. */
enum { MOST_PIECES = 4096 };

struct piece_use {
	uint32_t piece;
	uint64_t offset, size; /* within the piece */
	bool is_occasional;
};

struct region_pattern {
	const struct code_region *region;
	struct piece_use *uses;
	uint32_t use_count;
	uint32_t long_arrays; /* each is indexed into, which costs a line of its own wherever it lies */
	uint32_t *pieces; /* those that it usually touches, each once, in today's order */
	uint32_t piece_count;
};

/* Two pieces that different threads use, and that at least one of them writes. */
struct conflict {
	uint32_t first, second;
};

struct access_pattern {
	const struct shape *shape;
	unsigned cache_line;
	struct region_pattern *regions; /* the hottest, first */
	uint32_t region_count;
	double heat; /* of those */
	double *piece_heat; /* for each piece, that of the regions that usually touch it */
	struct conflict *conflicts;
	uint32_t conflict_count;
	bool has_many_writers; /* threads of one process */
	struct range *scratch;
};

struct line_count {
	double aligned; /* of an object that starts on a line */
	double average; /* over all the starts that its alignment allows */
};

void pattern_init(struct access_pattern *pattern, const struct shape *shape, const struct struct_usage *usage,
		  unsigned cache_line, struct arena *arena);

/* The lines of one object that a region usually touches. */
struct line_count pattern_lines(const struct access_pattern *pattern, const struct region_pattern *region,
				const struct arrangement *arrangement);

/* How many more the occasional uses add, in an aligned object. */
double pattern_occasional_lines(const struct access_pattern *pattern, const struct region_pattern *region,
				const struct arrangement *arrangement);

bool conflict_shares_line(const struct access_pattern *pattern, struct conflict conflict,
			  const struct arrangement *arrangement);
