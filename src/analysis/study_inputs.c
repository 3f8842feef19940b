#include "analysis/study_inputs.h"

#include "base/text.h"

static void list_recording(const char *path, struct input_files *inputs)
{
	char *in_folder = xasprintf("%s/data", path);

	input_files_add(inputs, text_equal(path, "-") ? "/dev/stdin" : path, INPUT_READ);
	input_files_add(inputs, in_folder, INPUT_READ);
	free(in_folder);
}

static void list_lists(const struct name_list *list, struct input_files *inputs)
{
	vec_for_each (path, &list->files)
		input_files_add(inputs, *path, INPUT_NAMED);
}

void study_list_named_inputs(const struct study *study, struct input_files *inputs)
{
	const struct study_options *options = &study->options;

	vec_for_each (path, &study->inputs.paths)
		list_recording(*path, inputs);
	list_lists(&options->filter.comm_list, inputs);
	list_lists(&options->filter.dso_list, inputs);
	list_lists(&options->filter.symbol_list, inputs);
	input_files_add(inputs, options->search.kallsyms, INPUT_NAMED);
	input_files_add(inputs, options->search.vmlinux, INPUT_NAMED);
}

void study_list_inputs(const struct study *study, struct input_files *inputs)
{
	const struct code_store *code = &study->code;

	study_list_named_inputs(study, inputs);
	for (uint32_t module = 0; module < code->slots.count; module++) {
		const struct image *image = code_opened_image(code, module);
		const char *recorded = code_module(code, module)->request.path;

		if (*recorded == '/')
			input_files_add(inputs, recorded, INPUT_NAMED);
		if (image && image->index == module)
			image_list_inputs(image, inputs);
	}
}
