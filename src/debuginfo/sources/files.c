#include "debuginfo/sources/files.h"

struct source_file_entry {
	const char *path;
	struct spelled_file *known;
};

void source_files_init(struct source_files *files)
{
	*files = (struct source_files){ .lock = PTHREAD_MUTEX_INITIALIZER,
					.by_path = TABLE_OF(struct source_file_entry, path) };
}

void source_files_deinit(struct source_files *files)
{
	names_deinit(&files->paths);
	table_deinit(&files->by_path);
	vec_deinit(&files->opened);
	arena_deinit(&files->memory);
}

static void join(const char *const *parts, size_t count, struct buffer *path)
{
	for (size_t i = 0; i < count; i++) {
		if (parts[i][0] == '/')
			path->size = 0;
		else if (path->size && parts[i][0])
			buffer_char(path, '/');
		buffer_text(path, parts[i]);
	}
}

void path_simplify(const char *path, struct buffer *simple)
{
	if (*path == '/')
		buffer_char(simple, '/');
	size_t root = simple->size, fixed = root; /* what no ".." can take away */

	for (size_t length; *path; path += length + (path[length] == '/')) {
		length = (size_t)(strchrnul(path, '/') - path);
		bool is_up = length == 2 && path[0] == '.' && path[1] == '.';

		if (!length || (length == 1 && *path == '.'))
			continue;
		if (is_up && simple->size > fixed) {
			const char *slash = memrchr(simple->data + fixed, '/', simple->size - fixed);

			simple->size = slash ? (size_t)(slash - simple->data) : fixed;
			continue;
		}
		if (simple->size > root)
			buffer_char(simple, '/');
		buffer_add(simple, path, length);
		if (is_up)
			fixed = simple->size;
	}
}

const struct source_file *source_files_intern(struct source_files *files, const char *const *parts,
					      size_t count, const uint8_t *md5)
{
	struct buffer spelling = { 0 }, simple = { 0 };

	join(parts, count, &spelling);
	path_simplify(buffer_string(&spelling), &simple);

	pthread_mutex_lock(&files->lock);
	const char *path = names_intern(&files->paths, buffer_string(&simple));
	struct source_file_entry *entry = table_insert(&files->by_path, &path, NULL);
	struct spelled_file *known = entry->known;
	if (!known) {
		known = entry->known = arena_new(&files->memory, struct spelled_file);
		known->file = (struct source_file){ .path = path, .has_md5 = md5 };
		known->debuginfo = files->debuginfo;
		known->spelling = names_intern(&files->paths, spelling.data);
		if (md5)
			memcpy(known->file.md5, md5, sizeof known->file.md5);
	}
	pthread_mutex_unlock(&files->lock);

	buffer_deinit(&spelling);
	buffer_deinit(&simple);
	return &known->file;
}

void source_files_note_opened(struct source_files *files, const char *path)
{
	pthread_mutex_lock(&files->lock);
	vec_push(&files->opened, names_intern(&files->paths, path));
	pthread_mutex_unlock(&files->lock);
}

void source_files_list(const struct source_files *files, struct input_files *inputs)
{
	vec_for_each (path, &files->opened)
		input_files_add(inputs, *path, INPUT_READ);
	table_for_each (const struct source_file_entry, entry, &files->by_path)
		input_files_add(inputs, entry->known->spelling, INPUT_NAMED);
}
