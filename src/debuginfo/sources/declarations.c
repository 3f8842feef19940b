#include "debuginfo/sources/declarations.h"

#include "debuginfo/dwarf/outline.h"
#include "debuginfo/internal.h"

enum { MOST_ADDRESSES_ASKED = 256 };

static struct declared_name declaration_of(struct debuginfo *debuginfo, const struct die *die)
{
	struct attributes attributes;

	attributes_read_inherited(&attributes, die);
	const char *name = attribute_text(&attributes, AT_NAME);
	if (!name || attribute(&attributes, AT_ARTIFICIAL))
		return (struct declared_name){ 0 };
	struct source_location place = declared_location(debuginfo, &attributes);
	return (struct declared_name){ place.line ? place.file : NULL, name, place.line };
}

const void *declarations_unit_at(struct debuginfo *debuginfo, uint64_t address)
{
	return debuginfo_has_dwarf(debuginfo) ? unit_at(debuginfo, address, NULL) : NULL;
}

static int compare_declarations(const void *left, const void *right)
{
	const struct declared_name *a = left, *b = right;

	return COMPARE((uintptr_t)a->file, (uintptr_t)b->file) ?: COMPARE(a->line, b->line);
}

void declarations_of_unit(struct debuginfo *debuginfo, uint64_t address, declared_names *names)
{
	struct dwarf_unit *unit = follow_skeleton(debuginfo, unit_at(debuginfo, address, NULL)->dwarf);

	vec_for_each (entry, &unit_outline(unit, OUTLINE_DECLARATIONS)->dies) {
		struct die die = outlined_die(unit, entry);

		if (die_tag(&die) != DW_TAG_subprogram || die_has(&die, AT_DECLARATION))
			continue;
		struct declared_name declared = declaration_of(debuginfo, &die);
		if (declared.file)
			vec_push(names, declared);
	}
	vec_sort(names, compare_declarations);
}

struct declared_name declaration_of_function(struct debuginfo *debuginfo, uint64_t address)
{
	struct die function;

	return debuginfo_has_dwarf(debuginfo) && debuginfo_function_die(debuginfo, address, &function)
		       ? declaration_of(debuginfo, &function)
		       : (struct declared_name){ 0 };
}

static void add_inner(struct debuginfo *debuginfo, struct die *scope, const struct source_file *file,
		      declared_names *names, unsigned depth)
{
	die_for_each_child (die, scope) {
		unsigned tag = die_tag(&die);

		if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_variable ||
		    tag == DW_TAG_formal_parameter) {
			struct declared_name declared = declaration_of(debuginfo, &die);

			if (declared.file == file)
				vec_push(names, declared);
		}
		if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && depth < DEEPEST_DIE)
			add_inner(debuginfo, &die, file, names, depth + 1);
	}
}

void declarations_inside_function(struct debuginfo *debuginfo, uint64_t address,
				  const struct source_file *file, declared_names *names)
{
	struct die function;

	if (debuginfo_has_dwarf(debuginfo) && debuginfo_function_die(debuginfo, address, &function))
		add_inner(debuginfo, &function, file, names, 0);
}

/* For lines that come from no DWARF: those of a JIT compiler, or Go's own. */
static void add_spread_positions(struct debuginfo *debuginfo, struct range addresses,
				 const struct source_file *file, code_positions *positions)
{
	uint64_t step = (addresses.end - addresses.start) / MOST_ADDRESSES_ASKED + 1;

	for (uint64_t offset = 0; offset < addresses.end - addresses.start; offset += step) {
		struct source_location place = debuginfo_line_at(debuginfo, addresses.start + offset);

		if (place.file == file && place.line)
			vec_push(positions,
				 (struct code_position){ addresses.start + offset, place.line, 0 });
	}
}

void positions_of_code(struct debuginfo *debuginfo, struct range addresses, const struct source_file *file,
		       code_positions *positions)
{
	struct unit *unit = debuginfo_has_dwarf(debuginfo) ? unit_at(debuginfo, addresses.start, NULL) : NULL;
	struct line_table *table = unit ? unit_lines(debuginfo, unit) : NULL;

	if (!table) {
		add_spread_positions(debuginfo, addresses, file, positions);
		return;
	}
	line_table_index(table, debuginfo->binary);
	line_table_positions(table, addresses, file, positions);
}
