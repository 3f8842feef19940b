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

static enum name_style style_of(enum language_family family)
{
	if (family == UNIT_GO_D_OR_OCAML)
		return NAME_STYLE_DOTS;
	return family == UNIT_FORTRAN || family == UNIT_ADA_OR_PASCAL ? NAME_STYLE_ANY_CASE
								      : NAME_STYLE_COLONS;
}

static const char *qualify(struct debuginfo_worker *worker, struct die declaration, const char *name)
{
	struct buffer text = { 0 };
	struct die scope;

	if (declaration.unit->family == UNIT_C || declaration.unit->language == DW_LANG_Go ||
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
	struct die origin = *die, next;

	for (unsigned i = 0; i < LONGEST_CHAIN && die_follow(&origin, AT_ORIGIN, &next); i++)
		origin = next;
	names->style = style_of(origin.unit->family);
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
