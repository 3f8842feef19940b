/*
 * String libraries hand out a pointer to the characters, and keep the length in a header before them. They
 * reach it by a cast in a macro, which no variable names: `((struct header *)(text - sizeof(struct
 * header)))->length`.
 */
#include "code/types/typing.h"

enum { MAX_USES_SEEN = 64 };

static const struct type *header_at(struct typing *typing, int64_t offset, uint32_t access)
{
	struct typed_function *subject = &typing->subject;
	unsigned size = typing_operand(typing, access)->size;

	if (offset >= 0)
		return NULL;
	const struct type *header =
		type_reader_header(subject->reader, &subject->debug, magnitude(offset), size);

	/* A length that goes into an int is read by its low half. */
	if (!header && size == sizeof(uint32_t) && !subject->isa->big_endian)
		header = type_reader_header(subject->reader, &subject->debug, magnitude(offset),
					    sizeof(uint64_t));
	return header;
}

/* One byte before the pointer may simply be the character before. A wider access there cannot be. */
static bool has_wide_use(struct typing *typing, uint32_t root, int64_t root_offset)
{
	unsigned seen = 0;

	for (uint32_t use = typing->known[root].first_use; use && seen++ < MAX_USES_SEEN;
	     use = typing->answers[use - 1].next_use) {
		struct linear there = values_address(&typing->values, use - 1);

		if (there.root == root && typing_operand(typing, use - 1)->size > 1 &&
		    header_at(typing, offset_sum(root_offset, there.offset), use - 1))
			return true;
	}
	return false;
}

bool headers_explain(struct typing *typing, uint32_t access, struct linear address, struct type_fact *fact)
{
	if (fact->space != SPACE_TYPE || fact->type->kind != TYPE_INTEGER || fact->type->size != 1 ||
	    fact->offset >= 0 || fact->stride)
		return false;
	if (typing_operand(typing, access)->size <= 1 &&
	    !has_wide_use(typing, address.root, offset_sum(fact->offset, -address.offset)))
		return false;
	const struct type *header = header_at(typing, fact->offset, access);
	if (!header)
		return false;
	fact->type = header;
	fact->offset += (int64_t)header->members[header->member_count - 1].offset;
	return true;
}
