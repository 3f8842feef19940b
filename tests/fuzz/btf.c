/* BTF, as that of a kernel or, if it fails as one, of a module. Every string in the input is tried as the
 * name of a function and of a variable. */
#include "debuginfo/types/btf.h"

#include "fuzz.h"

static void survey_name(struct btf_types *types, const char *name)
{
	const struct prototype *prototype = btf_types_function(types, name, false);

	survey_type(btf_types_variable(types, name));
	if (!prototype)
		return;
	survey_type(prototype->result);
	for (uint32_t i = 0; i < prototype->parameter_count; i++) {
		const struct type *type = prototype->parameters[i].type->bare;

		if (type->kind == TYPE_POINTER)
			type = type_target(type)->bare;
		survey_type(type->is_declaration && type->name ? btf_types_definition(types, type) : type);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct span rest = { data, size };
	struct arena arena = { 0 };
	/* A header, and a table of strings that holds the empty one. */
	static const uint32_t empty[] = { 0x1eb9f, 24, 0, 0, 0, 1, 0 };
	struct btf_file *base = btf_file_create((struct span){ (const uint8_t *)empty, sizeof empty }, NULL);
	struct btf_file *file = btf_file_create(rest, NULL);

	if (!file)
		file = btf_file_create(rest, base);
	struct btf_types *types = btf_types_create(file, (struct binary_format){ .is_64_bit = true }, &arena);

	while (types && rest.size) {
		struct span name = fuzz_cut(&rest, '\0');

		if (name.size)
			survey_name(types, arena_strndup(&arena, (const char *)name.data, name.size));
	}
	btf_types_destroy(types);
	btf_file_destroy(file);
	btf_file_destroy(base);
	arena_deinit(&arena);
	return 0;
}
