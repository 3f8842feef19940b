#include "code/image.h"

#include "base/text.h"
#include "code/boundaries.h"

void image_init(struct image *image, struct binary_finder *finder, const struct binary_request *request,
		const char *machine, struct warnings *warnings)
{
	*image =
		(struct image){ .request = *request, .name = path_base(request->path), .warnings = warnings };
	image->functions = TABLE_OF(struct kept_entry, body);
	pthread_mutex_init(&image->lock, NULL);
	image->binary = binary_open(finder, &image->request);

	struct binary_format format = binary_format(image->binary);
	if (format.machine)
		image->isa = isa_for_elf(format.machine, format.is_64_bit, format.big_endian);
	else if (machine)
		image->isa = isa_for_name(machine);

	const char *refusal = boundaries_refusal(image->binary, request, image->isa);
	if (refusal)
		image->binary = binary_reject(image->binary, refusal);

	image->symbols = binary_symbols(image->binary, &image->symbol_count);
	image->callee_kinds = xcalloc(image->symbol_count + 1, sizeof *image->callee_kinds);
}

void image_deinit(struct image *image)
{
	table_for_each (struct kept_entry, entry, &image->functions) {
		if (entry->kept)
			arena_deinit(&entry->kept->arena);
		free(entry->kept);
	}
	table_deinit(&image->functions);
	if (image->debuginfo)
		debuginfo_close(image->debuginfo);
	free((void *)image->callee_kinds);
	free((void *)image->listed.answers);
	free(image->listed.is_taken);
	table_deinit(&image->listed.frames);
	vec_deinit(&image->call_sites.calls);
	free(image->call_sites.is_taken);
	binary_close(image->binary);
	pthread_mutex_destroy(&image->lock);
}

struct debuginfo *image_debuginfo(struct image *image)
{
	if (once_begin(&image->debuginfo_opened)) {
		image->debuginfo = debuginfo_open(image->binary, image->warnings);
		once_end(&image->debuginfo_opened);
	}
	return image->debuginfo;
}

struct build_id image_build_id(const struct image *image)
{
	return image->request.build_id.size ? image->request.build_id : binary_build_id(image->binary);
}

bool images_are_alike(const struct image *a, const struct image *b)
{
	if (a == b)
		return true;
	struct build_id first = image_build_id(a), second = image_build_id(b);
	return a->index == b->index && strcmp(a->request.path, b->request.path) == 0 &&
	       (first.size || second.size ? build_id_matches(&first, &second) : true);
}

void image_list_inputs(const struct image *image, struct input_files *inputs)
{
	binary_list_inputs(image->binary, inputs);
	if (image->debuginfo)
		debuginfo_list_inputs(image->debuginfo, inputs);
}

struct source_location symbol_declaration(struct image *image, const struct symbol *symbol)
{
	struct debuginfo *debuginfo = image_debuginfo(image);
	const struct frame *frame = debuginfo ? debuginfo_frame_at(debuginfo, symbol->start) : NULL;

	while (frame && frame->caller)
		frame = frame->caller;
	return frame ? debuginfo_frame_declaration(debuginfo, frame) : (struct source_location){ 0 };
}

struct source_location symbol_source(struct image *image, const struct symbol *symbol)
{
	struct source_location place = symbol_declaration(image, symbol);

	return place.file || !image->debuginfo ? place : debuginfo_line_at(image->debuginfo, symbol->start);
}
