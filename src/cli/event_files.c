#include "cli/event_files.h"

#include <inttypes.h>

#include "render/escape.h"

enum { WORTH_WRITING = 1 << 16, LONGEST_NAME = 128 };

struct event_file {
	struct atomic_file file;
	struct buffer text; /* not yet written */
	uint64_t samples, size;
};

/* An event's name comes from the recording, so it may hold anything, and be that of another. */
static const char *add_path(struct event_files *files, const struct event *event)
{
	struct buffer path = { 0 };

	buffer_printf(&path, "%s.", input_info(files->input)->path);
	for (const char *c = event->recorded_name; *c && c < event->recorded_name + LONGEST_NAME; c++)
		buffer_char(&path, *c == '/' || *c < ' ' || *c > '~' ? '_' : *c);
	size_t stem = path.size;
	for (buffer_text(&path, ".dump"); name_list_has(&files->paths, buffer_string(&path));) {
		path.size = stem;
		buffer_printf(&path, ".%u", event->index + 1);
		stem = path.size;
		buffer_text(&path, ".dump");
	}
	name_list_add(&files->paths, buffer_string(&path));
	buffer_deinit(&path);
	return *vec_last(&files->paths.names);
}

struct error *event_files_open(struct event_files *files)
{
	const struct header *header = input_info(files->input)->header;

	while (files->files.count < header->events.count) {
		struct event_file added = { 0 };
		struct error *error = output_file_open(
			&added.file, add_path(files, header->events.items[files->files.count]), files->input);

		if (error)
			return error;
		vec_push(&files->files, added);
	}
	return NULL;
}

static struct error *write_text(struct event_file *file)
{
	struct error *error = atomic_file_write(&file->file, file->text.data, file->text.size);

	file->size += file->text.size;
	file->text.size = 0;
	return error;
}

static bool take_sample(void *context, const struct event *event, struct span text)
{
	struct event_files *files = context;

	if ((files->failure = event_files_open(files)))
		return false;
	struct event_file *file = &files->files.items[event->index];
	buffer_add(&file->text, text.data, text.size);
	file->samples++;
	return file->text.size < WORTH_WRITING || !(files->failure = write_text(file));
}

struct sample_outlet event_files_outlet(struct event_files *files)
{
	return (struct sample_outlet){ files, take_sample };
}

struct error *event_files_close(struct event_files *files, struct error *failure, struct buffer *out)
{
	if (failure)
		error_destroy(files->failure);
	else
		failure = files->failure ?: event_files_open(files);
	vec_for_each (file, &files->files)
		failure = failure ?: write_text(file);
	for (size_t i = 0; i < files->files.count; i++) {
		struct event_file *file = &files->files.items[i];

		buffer_deinit(&file->text);
		if ((failure = output_file_close(&file->file, files->input, failure)))
			continue;
		buffer_printf(out, "[ perf script: Wrote %.3f MB ", (double)file->size / (1 << 20));
		escape_text(out, files->paths.names.items[i]);
		buffer_printf(out, " (%" PRIu64 " samples) ]\n", file->samples);
	}
	vec_deinit(&files->files);
	name_list_deinit(&files->paths);
	return failure;
}
