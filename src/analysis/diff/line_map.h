/*
 * Which line of the old build a line of the new one was. The old source is usually gone, so the code has to
 * tell: aligned instructions, and the declarations of functions, vote for pairs of lines. An edit shifts all
 * that follows it alike, so each file gets the series of shifts that wins the most votes with the fewest
 * changes. A line without votes, as one that was rewritten, goes with its neighbours.
 */
#pragma once

#include "base/names.h"
#include "base/vec.h"

struct line {
	const char *path; /* NULL if there is none */
	uint32_t number;
};

struct line_map {
	struct names paths;
	struct table votes, old_lines, files;
};

void line_map_init(struct line_map *map);
void line_map_deinit(struct line_map *map);

/* A vote as sure as one from equal code has this weight. */
enum { SURE_VOTE = 8 };

void line_map_vote(struct line_map *map, struct line old, struct line new, unsigned weight);

/* Tells where each build declares one function. */
void line_map_declare(struct line_map *map, struct line old, struct line new);

/* Tells of an old line that has code. */
void line_map_add_old(struct line_map *map, struct line old);

/* Call it after all of those, and before the questions. */
void line_map_settle(struct line_map *map);

/* A file that no vote was about is taken to be unchanged. */
const char *line_map_file(struct line_map *map, const char *new_path);

/* Where the line would have stood, by the shift of the lines before it; it need not have code. */
struct line line_map_shifted(struct line_map *map, struct line new);

/* No path if the line is new. */
struct line line_map_line(struct line_map *map, struct line new);
