#include "debuginfo/dwarf/outline.h"

static inline bool is_wanted(const struct die *die, enum outline_kind kind)
{
	unsigned tag = die_tag(die);

	switch (kind) {
	case OUTLINE_DECLARATIONS:
		return tag == DW_TAG_subprogram || tag == DW_TAG_variable || tag == DW_TAG_imported_unit;
	case OUTLINE_TYPES:
		return (tag_is_aggregate(tag) && !die_has(die, AT_DECLARATION)) ||
		       tag == DW_TAG_imported_unit;
	case OUTLINE_STATICS:
		return (tag == DW_TAG_variable && die->abbreviation->has_one_location) ||
		       tag == DW_TAG_imported_unit;
	default:
		return die_is_code(die);
	}
}

static inline bool is_entered(const struct die *die, enum outline_kind kind)
{
	unsigned tag = die_tag(die);

	if (tag == DW_TAG_namespace || tag == DW_TAG_module || kind == OUTLINE_ALL_CODE)
		return true;
	if (kind == OUTLINE_TYPES)
		return tag_is_aggregate(tag) && die->unit->family != UNIT_C;
	return kind == OUTLINE_STATICS &&
	       (tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine);
}

static void add_children(struct die_outline *outline, struct die *parent, enum outline_kind kind,
			 unsigned depth)
{
	const struct dwarf_unit *unit = parent->unit;

	die_for_each_child (child, parent) {
		if (is_wanted(&child, kind))
			vec_push(&outline->dies,
				 (struct outlined){ child.at - unit->bytes.data,
						    child.abbreviation - unit->abbreviations->list.items });
		if (is_entered(&child, kind) && depth < DEEPEST_DIE)
			add_children(outline, &child, kind, depth + 1);
	}
}

const struct die_outline *unit_outline(struct dwarf_unit *unit, enum outline_kind kind)
{
	struct die_outline *outline = &unit->outlines[kind];
	struct die root;

	if (once_begin(&outline->made)) {
		if (unit_root(unit, &root))
			add_children(outline, &root, kind, 0);
		once_end(&outline->made);
	}
	return outline;
}
