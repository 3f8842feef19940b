#include "cli/output_file.h"

struct error *output_file_open(struct whole_file *file, const char *path, const struct study *study)
{
	VEC(const char *) inputs = { 0 };

	vec_for_each (input, &study->inputs.paths)
		vec_push(&inputs, *input);
	vec_push(&inputs, NULL);
	struct error *error = whole_file_open(file, path, inputs.items);
	vec_deinit(&inputs);
	return error;
}
