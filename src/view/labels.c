#include "view/labels.h"

#include <inttypes.h>

#include "base/text.h"
#include "code/symbol_names.h"

struct path_label {
	const char *path;
	const char *label;
};

struct symbol_label {
	const struct symbol *symbol;
	struct image *image;
	const char *name, *path, *mark;
};

void labels_init(struct labels *labels)
{
	*labels = (struct labels){ .paths = TABLE_OF(struct path_label, path),
				   .symbols = TABLE_OF(struct symbol_label, symbol) };
}

void labels_deinit(struct labels *labels)
{
	table_deinit(&labels->paths);
	table_deinit(&labels->symbols);
	arena_deinit(&labels->arena);
}

void labels_add_path(struct labels *labels, const char *path)
{
	table_insert(&labels->paths, &path, NULL);
}

void labels_add_symbol(struct labels *labels, struct image *image, const struct symbol *symbol)
{
	((struct symbol_label *)table_insert(&labels->symbols, &symbol, NULL))->image = image;
}

/* How many characters at their ends two paths share. */
static size_t shared_end(const char *a, const char *b)
{
	size_t a_length = strlen(a), b_length = strlen(b), shared = 0;

	while (shared < a_length && shared < b_length && a[a_length - 1 - shared] == b[b_length - 1 - shared])
		shared++;
	return shared;
}

static int by_end_of_path(const void *left, const void *right)
{
	const char *a = (*(struct path_label *const *)left)->path,
		   *b = (*(struct path_label *const *)right)->path;
	size_t shared = shared_end(a, b), a_rest = strlen(a) - shared, b_rest = strlen(b) - shared;

	return COMPARE(a_rest ? (unsigned char)a[a_rest - 1] : 0, b_rest ? (unsigned char)b[b_rest - 1] : 0);
}

/* The shortest end of `path` that starts at a folder and is not also an end of `other`. */
static const char *distinct_end(const char *path, const char *other)
{
	const char *at = path + strlen(path) - shared_end(path, other);

	if (at > path_base(path))
		return path_base(path);
	at -= at > path;
	while (at > path && at[-1] != '/')
		at--;
	return text_equal(path_base(path), path_base(other)) ? at : path_base(path);
}

/* Sorted by their ends, each path's nearest rivals are its neighbours. */
static void settle_paths(struct table *paths)
{
	struct path_label **sorted = xcalloc(paths->count, sizeof *sorted);

	for (size_t i = 0; i < paths->count; i++)
		sorted[i] = table_at(paths, i);
	qsort(sorted, paths->count, sizeof *sorted, by_end_of_path);
	for (size_t first = 0, end; first < paths->count; first = end) {
		for (end = first + 1;
		     end < paths->count && text_equal(sorted[end]->path, sorted[first]->path);)
			end++;
		for (size_t i = first; i < end; i++) {
			const char *below =
				distinct_end(sorted[i]->path, first ? sorted[first - 1]->path : "");
			const char *above =
				distinct_end(sorted[i]->path, end < paths->count ? sorted[end]->path : "");

			sorted[i]->label = MIN(below, above);
		}
	}
	free(sorted);
}

const char *labels_path(const struct labels *labels, const char *path)
{
	const struct path_label *found = table_find(&labels->paths, &path);

	return found ? found->label : path_base(path);
}

static int by_name(const void *left, const void *right)
{
	const struct symbol_label *a = *(struct symbol_label *const *)left,
				  *b = *(struct symbol_label *const *)right;

	return a->image != b->image ? COMPARE(a->image->index, b->image->index) : strcmp(a->name, b->name);
}

static const char *file_by_symbols(const struct symbol_label *one)
{
	return binary_symbol_file(one->image->binary, one->symbol);
}

static const char *file_by_debug_data(const struct symbol_label *one)
{
	struct source_location source = symbol_source(one->image, one->symbol);

	return source.file ? source.file->path : file_by_symbols(one);
}

/* Sets their paths, interned in `seen`. Returns whether each has one of its own. */
static bool find_files(struct symbol_label **namesakes, size_t count, __typeof__(file_by_symbols) *file_of,
		       struct names *seen)
{
	names_deinit(seen);
	for (size_t i = 0; i < count; i++) {
		const char *path = file_of(namesakes[i]);

		namesakes[i]->path = path ? names_intern(seen, path) : NULL;
	}
	return seen->by_hash.count == count;
}

/* As the several destructors of one class are. */
static bool are_variants(struct symbol_label **namesakes, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (!text_equal(namesakes[i]->symbol->raw_name, namesakes[0]->symbol->raw_name))
			return true;
	return false;
}

/*
 * Files tell namesakes apart, or else addresses. The debug data is asked last, since a large program's takes
 * seconds to inflate.
 */
static void mark_namesakes(struct labels *labels, struct symbol_label **namesakes, size_t count)
{
	struct labels files;
	struct names seen = { 0 };
	bool files_differ =
		find_files(namesakes, count, file_by_symbols, &seen) ||
		(!are_variants(namesakes, count) && find_files(namesakes, count, file_by_debug_data, &seen));

	labels_init(&files);
	for (size_t i = 0; i < count; i++)
		if (namesakes[i]->path)
			labels_add_path(&files, namesakes[i]->path);
	settle_paths(&files.paths);
	for (size_t i = 0; i < count; i++) {
		struct symbol_label *one = namesakes[i];
		const char *file = one->path ? labels_path(&files, one->path) : NULL;

		one->mark = file && files_differ
				    ? arena_strdup(&labels->arena, file)
				    : arena_printf(&labels->arena, "%s%s%#" PRIx64, file ? file : "",
						   file ? " " : "", one->symbol->start);
	}
	names_deinit(&seen);
	labels_deinit(&files);
}

void labels_settle(struct labels *labels)
{
	size_t count = labels->symbols.count;
	struct symbol_label **sorted = xcalloc(count, sizeof *sorted);

	settle_paths(&labels->paths);
	for (size_t i = 0; i < count; i++) {
		sorted[i] = table_at(&labels->symbols, i);
		sorted[i]->name = symbol_shown_name(sorted[i]->image, sorted[i]->symbol);
	}
	qsort(sorted, count, sizeof *sorted, by_name);
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && by_name(&sorted[first], &sorted[end]) == 0;)
			end++;
		if (end - first > 1)
			mark_namesakes(labels, sorted + first, end - first);
	}
	free(sorted);
}

const char *labels_symbol_mark(const struct labels *labels, const struct symbol *symbol)
{
	const struct symbol_label *found = table_find(&labels->symbols, &symbol);

	return found ? found->mark : NULL;
}
