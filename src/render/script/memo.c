#include "render/script/memo.h"

enum { MOST_ENTRIES = 1 << 17, MOST_BYTES = 16 << 20 };

void memo_init(struct memo *memo)
{
	*memo = (struct memo){ .entries = TABLE_OF(struct memo_entry, key) };
}

void memo_deinit(struct memo *memo)
{
	table_deinit(&memo->entries);
	buffer_deinit(&memo->texts);
}

struct memo_entry *memo_keep(struct memo *memo, const struct memo_key *key, const struct buffer *out,
			     size_t start)
{
	if (memo->entries.count == MOST_ENTRIES || memo->texts.size > MOST_BYTES) {
		table_clear(&memo->entries);
		memo->texts.size = 0;
	}
	struct memo_entry *entry = table_insert(&memo->entries, key, NULL);

	entry->start = memo->texts.size;
	entry->size = out->size - start;
	if (entry->size)
		buffer_add(&memo->texts, out->data + start, entry->size);
	return entry;
}
