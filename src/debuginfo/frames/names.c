/*
 * A function's qualified name comes from its linkage name. GCC gives none to what has internal linkage; the
 * name is then put together from the scopes around the declaration.
 */
#include "binary/symbols/demangle.h"
#include "debuginfo/dwarf/templates.h"
#include "debuginfo/internal.h"

enum { LONGEST_CHAIN = 16 };

/* One function is inlined in many places, so a worker remembers the names by the DIE that they refer to. */
struct function_name {
	const void *die;
	const char *name, *linkage_name;
	enum name_style style;
};

static bool follow_origin(struct die *die)
{
	struct attributes attributes;
	struct die origin;

	attributes_read(&attributes, die);
	if (!attribute_die(&attributes, AT_ORIGIN, &origin))
		return false;
	*die = origin;
	return true;
}

static enum name_style style_of(const struct dwarf_unit *unit)
{
	/* Those that are newer than some headers. */
	enum { FORTRAN_18 = 0x2d, ADA_2005 = 0x2e, ADA_2012 = 0x2f, FORTRAN_23 = 0x41 };

	switch (unit->language) {
	case DW_LANG_Go:
	case DW_LANG_D:
	case DW_LANG_OCaml:
		return NAME_STYLE_DOTS;
	case DW_LANG_Fortran77:
	case DW_LANG_Fortran90:
	case DW_LANG_Fortran95:
	case DW_LANG_Fortran03:
	case DW_LANG_Fortran08:
	case FORTRAN_18:
	case FORTRAN_23:
	case DW_LANG_Ada83:
	case DW_LANG_Ada95:
	case ADA_2005:
	case ADA_2012:
	case DW_LANG_Pascal83:
		return NAME_STYLE_ANY_CASE;
	default:
		return NAME_STYLE_COLONS;
	}
}

static const char *qualify(struct debuginfo_worker *worker, struct die declaration, const char *name)
{
	struct buffer text = { 0 };
	struct die scope;

	if (unit_is_in_c(declaration.unit) || declaration.unit->language == DW_LANG_Go ||
	    declaration.unit->language == DW_LANG_Mips_Assembler || !unit_root(declaration.unit, &scope))
		return name;
	for (unsigned depth = 0;
	     depth < DEEPEST_DIE && scope_step_towards(&worker->scopes, &scope, &declaration); depth++) {
		const char *own = scope_name(&scope);

		if (own || die_tag(&scope) != DW_TAG_lexical_block) {
			template_add_name(&text, &worker->scopes, &scope, own ? own : "{unnamed}");
			buffer_text(&text, "::");
		}
	}
	template_add_name(&text, &worker->scopes, &declaration, name);
	if (text.size > strlen(name))
		name = arena_strdup(&worker->memory, buffer_string(&text));
	buffer_deinit(&text);
	return name;
}

static void find_names(struct debuginfo_worker *worker, const struct die *die, struct function_name *names)
{
	struct attributes attributes;

	attributes_read_inherited(&attributes, die);
	names->linkage_name = attribute_text(&attributes, AT_LINKAGE_NAME);
	char *demangled = names->linkage_name ? demangle(names->linkage_name, false) : NULL;
	const char *plain = attribute_text(&attributes, AT_NAME);

	/* With link-time optimisation only the origin's unit knows the language. */
	struct die origin = *die;
	for (unsigned i = 0; i < LONGEST_CHAIN && follow_origin(&origin); i++)
		continue;
	names->style = style_of(origin.unit);
	if (demangled)
		names->name = arena_strdup(&worker->memory, demangled);
	else if (plain)
		names->name = qualify(worker, origin, plain);
	else
		names->name = names->linkage_name ? names->linkage_name : "[unknown]";
	free(demangled);
}

void name_frame(struct debuginfo_worker *worker, const struct die *function, struct frame *frame)
{
	bool is_new;

	if (!worker->function_names.key_size)
		worker->function_names = TABLE_OF(struct function_name, die);
	struct function_name *names = table_insert(&worker->function_names, &function->at, &is_new);
	if (is_new)
		find_names(worker, function, names);
	frame->name = names->name;
	frame->style = names->style;
	frame->linkage_name = names->linkage_name;
}
