/*
 * A function's qualified name comes from its linkage name. GCC gives none to what has internal linkage; the
 * name is then put together from the scopes around the declaration.
 */
#include "binary/demangle.h"
#include "debuginfo/internal.h"

enum { LONGEST_CHAIN = 16 };

/* One function is inlined in many places, so a worker remembers the names by the DIE that they refer to. */
struct function_name {
	const void *die;
	const char *name, *linkage_name;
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

/* Replaces `scope` by its child that is `die` or holds it. */
static bool step_towards(struct die *scope, const struct die *die)
{
	struct die holder = { 0 };

	die_for_each_child (child, scope) {
		if (child.at > die->at)
			break;
		holder = child;
	}
	*scope = holder;
	return holder.at;
}

static const char *scope_name(const struct die *scope)
{
	const char *name = die_name(scope);

	if (name)
		return name;
	if (die_tag(scope) == DW_TAG_namespace)
		return "(anonymous namespace)";
	return die_tag(scope) == DW_TAG_lexical_block ? NULL : "{unnamed}";
}

static const char *qualify(struct arena *memory, struct die declaration, const char *name)
{
	struct buffer text = { 0 };
	struct die scope;

	for (unsigned i = 0; i < LONGEST_CHAIN && follow_origin(&declaration); i++)
		continue;
	if (unit_is_in_c(declaration.unit) || declaration.unit->language == DW_LANG_Go ||
	    declaration.unit->language == DW_LANG_Mips_Assembler || !unit_root(declaration.unit, &scope))
		return name;
	for (unsigned depth = 0;
	     depth < DEEPEST_DIE && step_towards(&scope, &declaration) && scope.at != declaration.at; depth++)
		if (scope_name(&scope))
			buffer_printf(&text, "%s::", scope_name(&scope));
	if (text.size)
		name = arena_printf(memory, "%s%s", buffer_string(&text), name);
	buffer_deinit(&text);
	return name;
}

static void find_names(struct arena *memory, const struct die *die, struct function_name *names)
{
	struct attributes attributes;

	attributes_read_inherited(&attributes, die);
	names->linkage_name = attribute_text(&attributes, AT_LINKAGE_NAME);
	char *demangled = names->linkage_name ? demangle(names->linkage_name, false) : NULL;
	const char *plain = attribute_text(&attributes, AT_NAME);

	if (demangled)
		names->name = arena_strdup(memory, demangled);
	else if (plain)
		names->name = qualify(memory, *die, plain);
	else
		names->name = names->linkage_name ? names->linkage_name : "[unknown]";
	free(demangled);
}

void name_frame(struct worker *worker, const struct die *function, struct frame *frame)
{
	bool is_new;

	if (!worker->function_names.key_size)
		worker->function_names = TABLE_OF(struct function_name, die);
	struct function_name *names = table_insert(&worker->function_names, &function->at, &is_new);
	if (is_new)
		find_names(&worker->memory, function, names);
	frame->name = names->name;
	frame->linkage_name = names->linkage_name;
}
