/*
 * A function's qualified name comes from its linkage name. GCC gives none to what has internal linkage; the
 * name is then put together from the scopes around the declaration.
 */
#include <dwarf.h>

#include "binary/demangle.h"
#include "debuginfo/internal.h"

enum { LONGEST_CHAIN = 16 };

/* One function is inlined in many places, so a worker remembers the names by the DIE that they refer to. */
struct function_name {
	const void *die;
	const char *name, *linkage_name;
};

static bool follow(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	if (!dwarf_formref_die(dwarf_attr(die, name, &attribute), &target))
		return false;
	*die = target;
	return true;
}

/* Replaces `scope` by its child that is `die` or holds it. */
static bool step_towards(Dwarf_Die *scope, const Dwarf_Die *die)
{
	Dwarf_Die holder = { 0 };

	die_for_each_child(child, scope)
	{
		if ((const uint8_t *)child.addr > (const uint8_t *)die->addr)
			break;
		holder = child;
	}
	*scope = holder;
	return holder.addr;
}

static const char *scope_name(Dwarf_Die *scope)
{
	const char *name = dwarf_diename(scope);

	if (name)
		return name;
	if (dwarf_tag(scope) == DW_TAG_namespace)
		return "(anonymous namespace)";
	return dwarf_tag(scope) == DW_TAG_lexical_block ? NULL : "{unnamed}";
}

static const char *qualify(struct arena *memory, Dwarf_Die declaration, const char *name)
{
	struct buffer text = { 0 };
	Dwarf_Die scope;

	for (unsigned i = 0; i < LONGEST_CHAIN; i++)
		if (!follow(&declaration, DW_AT_abstract_origin) &&
		    !follow(&declaration, DW_AT_specification))
			break;
	if (!dwarf_diecu(&declaration, &scope, NULL, NULL))
		return name;
	/* A partial unit names no language. */
	int language = dwarf_srclang(&scope);
	if (language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
	    language == DW_LANG_C11 || language == DW_LANG_Go || language == DW_LANG_Mips_Assembler)
		return name;
	for (unsigned depth = 0;
	     depth < DEEPEST_DIE && step_towards(&scope, &declaration) && scope.addr != declaration.addr;
	     depth++)
		if (scope_name(&scope))
			buffer_printf(&text, "%s::", scope_name(&scope));
	if (text.size)
		name = arena_printf(memory, "%s%s", buffer_string(&text), name);
	buffer_deinit(&text);
	return name;
}

static const char *inherited_text(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static void find_names(struct arena *memory, Dwarf_Die *die, struct function_name *names)
{
	names->linkage_name = inherited_text(die, DW_AT_linkage_name);
	if (!names->linkage_name)
		names->linkage_name = inherited_text(die, DW_AT_MIPS_linkage_name);
	char *demangled = names->linkage_name ? demangle(names->linkage_name, false) : NULL;
	const char *plain = inherited_text(die, DW_AT_name);

	if (demangled)
		names->name = arena_strdup(memory, demangled);
	else if (plain)
		names->name = qualify(memory, *die, plain);
	else
		names->name = names->linkage_name ? names->linkage_name : "[unknown]";
	free(demangled);
}

void name_frame(struct worker *worker, Dwarf_Die *die, struct frame *frame)
{
	Dwarf_Die function = *die;
	bool is_new;

	if (dwarf_tag(die) == DW_TAG_inlined_subroutine)
		follow(&function, DW_AT_abstract_origin);
	if (!worker->function_names.key_size)
		worker->function_names = TABLE_OF(struct function_name, die);
	struct function_name *names = table_insert(&worker->function_names, &function.addr, &is_new);
	if (is_new)
		find_names(&worker->memory, &function, names);
	frame->name = names->name;
	frame->linkage_name = names->linkage_name;
}
