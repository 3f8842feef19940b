/*
 * The lines of a function in a jitdump: entries of an address, a line, a column and a file name. V8 departs
 * from the format in two ways. It adds to each address the place that `perf inject` once gave the code in the
 * ELF file that it makes. And some versions (that of Node.js 20) write a file name after freeing it, so that
 * its start is the allocator's pointers, NULs and all.
 */
#include "base/text.h"
#include "binary/internal.h"

enum { V8_BIAS = 0x40, V8_SPOILED = 16, ENTRY_SIZE = 16 };

/* A name ends at the NUL that the next entry follows, or at the padding after the last. */
static struct span read_v8_name(struct reader *in, struct range logged, bool is_last)
{
	size_t length = 0, left = reader_left(in);

	if (is_last) {
		for (length = left; length && !in->at[length - 1];)
			length--;
	} else {
		while (length + ENTRY_SIZE < left &&
		       (in->at[length] || !range_contains(logged, load_u64(in->at + length + 1, in->swap))))
			length++;
	}
	struct span name = reader_span(in, length);
	reader_u8(in);
	return name;
}

/* V8 names a function "JS:*NAME FILE:LINE:COLUMN", which has the file unspoiled. NULL if it is lost. */
static const char *restore_v8_name(struct binary *binary, const char *function, struct span name)
{
	const char *end = strrchr(function, ':');
	size_t spoiled = MIN(name.size, V8_SPOILED);

	if (!memchr(name.data, '\0', name.size))
		return (const char *)name.data;
	end = end ? memrchr(function, ':', (size_t)(end - function)) : NULL;
	if (!end || (size_t)(end - function) <= name.size)
		return NULL;
	const char *own = end - name.size;
	if (own[-1] != ' ' || memcmp(own + spoiled, name.data + spoiled, name.size - spoiled) != 0)
		return NULL;
	return names_intern_sized(&binary->file_names, own, name.size);
}

static const char *path_of(const char *name)
{
	if (!name || !*name)
		return NULL;
	return text_starts_with(name, "file://") ? name + strlen("file://") : name;
}

void add_jit_lines(struct binary *binary, const struct jit_code *code, uint64_t address, bool is_from_v8)
{
	uint64_t base = code->first_address + (is_from_v8 ? V8_BIAS : 0);
	struct range logged = { base, base + code->bytes.size + 1 }; /* an entry may stand at the very end */
	struct reader in = code->lines;
	size_t before = binary->lines.count;
	const char *file = NULL;

	for (uint64_t count = reader_u64(&in); count; count--) {
		uint64_t offset = reader_u64(&in) - base;
		uint32_t line = reader_u32(&in);

		reader_u32(&in); /* the column */
		const char *name = is_from_v8 ? restore_v8_name(binary, code->name,
								read_v8_name(&in, logged, count == 1))
					      : reader_string(&in);
		if (in.failed)
			break;
		if (!name || !text_equal(name, "\xff")) /* which stands for the one before */
			file = path_of(name);
		if (offset < code->bytes.size)
			vec_push(&binary->lines, (struct code_line){ address + offset, file, .line = line });
	}
	/* What comes before the first line is the function's prologue. */
	if (binary->lines.count > before)
		binary->lines.items[before].address = address;
}
