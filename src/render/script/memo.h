/*
 * Text that was made for an address or a stretch of code, kept for the next time. Each thread has its own.
 * When it is full it starts afresh, which costs time and changes no output.
 */
#pragma once

#include "base/buffer.h"
#include "base/table.h"
#include "machine/locator.h"

/* All that the text depends on. */
struct memo_key {
	struct code_address ip;
	uint64_t address; /* at run time */
	uint32_t fields; /* enum script_part */
	uint16_t use; /* enum memo_use */
	uint16_t length; /* of a stretch, in bytes */
};

enum memo_use {
	MEMO_SAMPLE,
	MEMO_FRAME,
	MEMO_FRAME_WITH_INLINED,
	MEMO_INSN,
	MEMO_BRANCH_END,
	MEMO_FUNCTION, /* in a tracepoint's text */
	MEMO_FUNCTION_AND_OFFSET,
	MEMO_STRETCH, /* plus its enum stretch_kind */
};

/* What the printing of a stretch needs to know besides its text. */
struct stretch_facts {
	const struct symbol *first_symbol, *last_symbol; /* NULL where there is none */
	uint32_t label_size; /* the text starts with the label of `first_symbol` */
	uint32_t count; /* of instructions */
	bool ends_in_branch; /* the last line is left open for what the record says */
};

struct memo_entry {
	struct memo_key key;
	uint32_t start, size;
	struct stretch_facts facts;
};

struct memo {
	struct table entries;
	struct buffer texts;
};

void memo_init(struct memo *memo);
void memo_deinit(struct memo *memo);

/* Keeps what `out` holds from `start` on. The entry is good until the next call. */
NEVER_NULL struct memo_entry *memo_keep(struct memo *memo, const struct memo_key *key,
					const struct buffer *out, size_t start);

static inline const struct memo_entry *memo_find(const struct memo *memo, const struct memo_key *key)
{
	return table_find(&memo->entries, key);
}

/* Appends an entry's text but for its first `skipped` bytes. */
static inline void memo_repeat(const struct memo *memo, const struct memo_entry *entry, size_t skipped,
			       struct buffer *out)
{
	if (entry->size)
		buffer_add(out, memo->texts.data + entry->start + skipped, entry->size - skipped);
}
