#include "debuginfo/dwarf/abbreviations.h"

#include "base/sort.h"

/* In bytes. Real DIEs have a few dozen attributes; this bounds the work that one DIE can cause. */
enum { LONGEST_LAYOUT = 512 };

static bool read_layout(struct abbreviation *abbreviation, struct reader *in, struct unit_format format)
{
	unsigned size = 0;

	abbreviation->layout = in->at;
	while (in->at - abbreviation->layout < LONGEST_LAYOUT) {
		uint64_t name = reader_uleb(in), code = reader_uleb(in);
		enum attribute which = attribute_named(name);
		struct attribute_form form = form_of(code, format);

		if (!name && !code) {
			abbreviation->size = MIN(size, SIZE_VARIES);
			abbreviation->layout_size = in->at - abbreviation->layout;
			return !in->failed;
		}
		abbreviation->present |= BIT(which);
		abbreviation->has_one_location |= which == AT_LOCATION && form.class == VALUE_BLOCK;
		if (which == AT_SIBLING && code == DW_FORM_ref4)
			abbreviation->sibling_at = MIN(size, SIZE_VARIES);
		if (form.encoding == ENCODED_IN_ABBREVIATION)
			reader_uleb(in);
		else if (form.encoding >= ENCODED_AS_ULEB || form.class == VALUE_BLOCK || !form.class)
			size = SIZE_VARIES;
		else
			size += form.encoding;
	}
	return false;
}

void abbreviations_read(struct abbreviations *table, struct reader *in, struct unit_format format)
{
	for (uint64_t code; (code = reader_uleb(in));) {
		struct abbreviation abbreviation = { .code = code, .sibling_at = SIZE_VARIES };

		abbreviation.tag = reader_uleb(in);
		abbreviation.has_children = reader_u8(in);
		if (!read_layout(&abbreviation, in, format))
			break;
		vec_push(&table->list, abbreviation);
	}
	vec_sort_by_key(&table->list);
}

const struct abbreviation *abbreviations_search(const struct abbreviations *table, uint64_t code)
{
	return vec_first_with_key(&table->list, code);
}
