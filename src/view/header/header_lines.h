/* The lines of --header, word for word as perf has them, since programs read them. */
#pragma once

#include "samples/info.h"

struct header_lines {
	VEC(const char *) list; /* each without the "# " that it starts with */
	struct arena arena;
};

/* `with_topology` is -I. */
void header_lines_make(struct header_lines *lines, const struct recording_info *recording,
		       bool with_topology);

/* Adds those of one feature, also to zeroed `lines`. */
void header_lines_add_feature(struct header_lines *lines, const struct header *header, uint64_t number,
			      bool with_topology);
void header_lines_deinit(struct header_lines *lines);

/* The rest is for the files of this folder. */
PRINTF_LIKE(2, 3) void header_line(struct header_lines *lines, const char *format, ...);

/* Adds the lines of the feature that `in` reads. */
typedef void feature_describer(struct header_lines *lines, const struct header *header, struct reader *in);

/* topology.c: what only -I shows. */
feature_describer describe_cpus, describe_nodes, describe_caches, describe_memory, describe_hybrid_cpus,
	describe_domains;
