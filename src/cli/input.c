#include "cli/input.h"

#include "base/text.h"
#include "perfdata/header/pmu.h"
#include "profile/waits.h"

/* `error` is that of opening the source. */
static struct error *open_code(struct input *input, const struct input_request *request, struct error *error)
{
	if (error)
		return error;
	input->code = (struct code_store){ .search = &input->file.options.search,
					   .warnings = request->warnings,
					   .progress = request->progress,
					   .threads = parallel_threads(request->files.threads),
					   .is_verbose = request->is_verbose };
	name_list_add_all(&input->code.dsos, &request->files.filter.dso_list);
	name_list_add_all(&input->code.symbols, &request->files.filter.symbol_list);
	code_store_init(&input->code, &input->file.source.machine);
	return NULL;
}

static struct error *open_file(struct input *input, const struct input_request *request)
{
	*input = (struct input){ 0 };
	return open_code(
		input, request,
		file_source_open(&input->file, &request->files, request->warnings, request->progress));
}

/* Which waits are idle is known only at the end, so they are found by a reading of their own. */
static struct error *hide_idle_waits(struct input *input, const struct input_request *request)
{
	struct input first;

	if (!input_info(input)->size)
		return error_usage("--no-idle reads the recording twice, and %s is a pipe. Save it as a file",
				   input_info(input)->name);
	struct error *error = open_file(&first, request);

	if (!error &&
	    !(error = count_samples(&first.profile, &first.file.source, &first.code,
				    (struct count_request){ .spec = &(struct profile_spec){ 0 } }))) {
		table_for_each (const struct wait_site, site, first.profile.wait_sites)
			if (site->is_idle)
				table_add(&input->file.source.filter.hidden_waits, &site->id);
	}
	input_close(&first);
	return error;
}

struct error *input_open(struct input *input, const struct input_request *request)
{
	struct error *error = open_file(input, request);

	return error || !request->files.filter.hides_idle ? error : hide_idle_waits(input, request);
}

struct error *input_open_live(struct input *input, int fd, const struct input_request *request)
{
	*input = (struct input){ 0 };
	return open_code(input, request,
			 file_source_open_live(&input->file, fd, &request->files, request->warnings,
					       request->progress));
}

void input_close(struct input *input)
{
	profile_deinit(&input->profile);
	code_store_deinit(&input->code);
	file_source_close(&input->file);
}

struct error *input_count(struct input *input, const struct profile_spec *spec)
{
	struct error *error = count_samples(&input->profile, &input->file.source, &input->code,
					    (struct count_request){ .spec = spec });

	if (!error)
		warn_if_empty(&input->code, &input->profile);
	return error;
}

struct error *input_count_records(struct input *input, const struct sample_consumer *observer)
{
	pmu_part_hybrid_events(&input->file.first.header);
	return count_samples(
		&input->profile, &input->file.source, &input->code,
		(struct count_request){ .spec = &(struct profile_spec){ 0 }, .observers = { observer } });
}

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

void input_list_named_files(const struct input *input, struct input_files *inputs)
{
	const struct file_source_options *options = &input->file.options;

	vec_for_each (path, &input->file.inputs.paths)
		list_recording(*path, inputs);
	list_lists(&options->filter.comm_list, inputs);
	list_lists(&options->filter.dso_list, inputs);
	list_lists(&options->filter.symbol_list, inputs);
	input_files_add(inputs, options->search.kallsyms, INPUT_NAMED);
	input_files_add(inputs, options->search.vmlinux, INPUT_NAMED);
}

void input_list_files(const struct input *input, struct input_files *inputs)
{
	input_list_named_files(input, inputs);
	for (uint32_t module = 0; module < code_module_count(&input->code); module++) {
		const struct image *image = code_opened_image(&input->code, module);
		const char *recorded = code_module(&input->code, module)->request.path;

		if (*recorded == '/')
			input_files_add(inputs, recorded, INPUT_NAMED);
		if (image)
			image_list_inputs(image, inputs);
	}
}
