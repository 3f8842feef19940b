/* Memory that is handed out piecemeal and freed at once. A zeroed arena is empty; one thread uses it. */
#pragma once

#include "base/memory.h"

struct arena {
	struct arena_block *newest;
	size_t used; /* of the newest block */
};

/* Zeroed, and aligned for any integer or pointer. */
NEVER_NULL void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define arena_new(arena, type) ((type *)arena_alloc(arena, 1, sizeof(type)))
#define arena_array(arena, type, count) ((type *)arena_alloc(arena, count, sizeof(type)))

/* Not zeroed, for a large array that is filled at once. */
NEVER_NULL void *arena_take(struct arena *arena, size_t size);

NEVER_NULL void *arena_copy(struct arena *arena, const void *data, size_t size);
NEVER_NULL char *arena_strdup(struct arena *arena, const char *text);
NEVER_NULL char *arena_strndup(struct arena *arena, const char *text, size_t length);
NEVER_NULL PRINTF_LIKE(2, 3) char *arena_printf(struct arena *arena, const char *format, ...);

/* Moves the items of a vector (see vec.h) into the arena, and returns them. Its `count` stays as it is. */
#define vec_move_to_arena(vec, arena) \
	((vec)->items = arena_move(arena, (vec)->items, (vec)->count * sizeof *(vec)->items))
NEVER_NULL void *arena_move(struct arena *arena, void *block, size_t size);

/* Moves all of `from`'s memory into `arena`, where pointers to it stay good. */
void arena_adopt(struct arena *arena, struct arena *from);

/* Frees everything but keeps the newest block, so that scratch work on the next item costs no page faults. */
void arena_reset(struct arena *arena);
void arena_deinit(struct arena *arena);
