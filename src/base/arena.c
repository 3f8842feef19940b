#include "base/arena.h"

#include <sanitizer/asan_interface.h>
#include <string.h>

enum { FIRST_BLOCK = 4096, LARGEST_BLOCK = 1 << 20 };

struct arena_block {
	struct arena_block *older;
	size_t size;
	uint64_t data[];
};

static void add_block(struct arena *arena, size_t needed)
{
	size_t size = arena->newest ? MIN(2 * arena->newest->size, LARGEST_BLOCK) : FIRST_BLOCK;

	size = MAX(size, needed);
	struct arena_block *block = xmalloc(sizeof *block + size);
	block->older = arena->newest;
	block->size = size;
	ASAN_POISON_MEMORY_REGION(block->data, size);
	*arena = (struct arena){ .newest = block };
}

void *arena_take(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		memory_exhausted();
	size_t padded = align_up(size, sizeof(uint64_t));
	if (!arena->newest || padded > arena->newest->size - arena->used)
		add_block(arena, padded);
	void *data = (uint8_t *)arena->newest->data + arena->used;
	arena->used += padded;
	ASAN_UNPOISON_MEMORY_REGION(data, size);
	return data;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total))
		memory_exhausted();
	return memset(arena_take(arena, total), 0, total);
}

void *arena_copy(struct arena *arena, const void *data, size_t size)
{
	void *copy = arena_take(arena, size);

	return size ? memcpy(copy, data, size) : copy;
}

void *arena_move(struct arena *arena, void *block, size_t size)
{
	void *copy = arena_copy(arena, block, size);

	free(block);
	return copy;
}

char *arena_strndup(struct arena *arena, const char *text, size_t length)
{
	length = length ? strnlen(text, length) : 0;
	char *copy = arena_take(arena, length + 1);
	copy[length] = '\0';
	return length ? memcpy(copy, text, length) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text) + 1);
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
	FORMAT_ARGUMENTS(text, format);
	return arena_move(arena, text, strlen(text) + 1);
}

void arena_adopt(struct arena *arena, struct arena *from)
{
	if (!arena->newest) {
		*arena = *from;
	} else if (from->newest) {
		struct arena_block *oldest = from->newest;

		while (oldest->older)
			oldest = oldest->older;
		oldest->older = arena->newest->older;
		arena->newest->older = from->newest;
	}
	*from = (struct arena){ 0 };
}

static void free_blocks(struct arena_block *block)
{
	while (block) {
		struct arena_block *older = block->older;

		free(block);
		block = older;
	}
}

void arena_reset(struct arena *arena)
{
	if (!arena->newest)
		return;
	free_blocks(arena->newest->older);
	arena->newest->older = NULL;
	arena->used = 0;
	ASAN_POISON_MEMORY_REGION(arena->newest->data, arena->newest->size);
}

void arena_deinit(struct arena *arena)
{
	free_blocks(arena->newest);
	*arena = (struct arena){ 0 };
}
