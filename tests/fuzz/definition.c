/*
 * A struct's definition in C or C++, read and written again in reverse order. In place of debug data, the
 * first line of the input names the struct and then its members.
 */
#include "fuzz.h"
#include "view/layout/dependencies.h"
#include "view/layout/rewrite.h"

enum { MOST_MEMBERS = 32, WORD = 8 };

static const char *next_name(struct span *names, struct arena *arena)
{
	struct span name = fuzz_cut(names, ' ');

	return arena_strndup(arena, (const char *)name.data, name.size);
}

static const struct type *struct_of(struct span names, enum type_language language, struct arena *arena)
{
	struct type *word = arena_new(arena, struct type), *type = arena_new(arena, struct type);
	struct member *members = arena_array(arena, struct member, MOST_MEMBERS);

	*word = (struct type){ TYPE_INTEGER, language, "long", WORD, .alignment = WORD, .is_complete = true };
	*type = (struct type){ TYPE_STRUCT, language,
			       arena_printf(arena, "struct %s", next_name(&names, arena)),
			       .members = members };
	type_finish(word);
	for (; names.size && type->member_count < MOST_MEMBERS; type->size += WORD)
		members[type->member_count++] = (struct member){ .name = next_name(&names, arena),
								 .type = word,
								 .offset = type->size };
	type_finish(type);
	type->is_loaded = true;
	type_complete(type);
	return type;
}

static void rewrite_reversed(const struct type_definition *definition, const struct type *type,
			     struct arena *arena)
{
	uint32_t order[MOST_MEMBERS];
	struct buffer text = { 0 };
	struct shape shape;

	if (!type->member_count || !shape_init(&shape, type, arena))
		return;
	struct arrangement arrangement = arrangement_of(&shape, arena);
	for (uint32_t i = 0; i < shape.count; i++)
		order[i] = shape.count - 1 - i;
	if (shape_arrange(&shape, order, false, &arrangement))
		definition_rewrite(&text, definition, &shape, &arrangement, arena);
	buffer_deinit(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span source = { data, size }, names = fuzz_cut(&source, '\n');
	const char *start = (const char *)source.data;
	struct arena arena = { 0 };
	struct type_definition definition;
	const struct type *type = struct_of(names, size % 2 ? LANGUAGE_C : LANGUAGE_CXX, &arena);

	if (definition_read(&definition, type, start, start + source.size, &arena)) {
		struct member_dependencies dependencies;

		dependencies_init(&dependencies, &definition);
		dependencies_add_file(&dependencies, start, start + source.size);
		dependencies_deinit(&dependencies);
		rewrite_reversed(&definition, type, &arena);
	}
	definition_deinit(&definition);
	arena_deinit(&arena);
	return 0;
}
