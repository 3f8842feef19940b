#include "debuginfo/sources/sources.h"

#include "base/sort.h"
#include "base/text.h"
#include "binary/debug_files.h"
#include "debuginfo/internal.h"
#include "debuginfo/sources/check.h"

/* A warning lists no more files than this. */
enum { FILES_NAMED = 3 };

/* What a search for a file came to. Of several findings, the one that is listed last is reported. */
enum source_finding { MISSING, UNREADABLE, UNPROVEN, CONTRADICTED, DIFFERS, NEWER, FOUND };

/* Where a source file may be, in the order of trying. */
enum source_origin {
	UNDER_PREFIX,
	IN_ARCHIVE,
	UNDER_SYMFS,
	IN_CONTAINER,
	AS_SPELLED,
	AT_ITS_PATH,
	BESIDE_BINARY,
	ON_SERVER,
	PLACES
};

/* What lies in one of those places. */
struct source_candidate {
	struct once read;
	enum source_finding finding; /* UNPROVEN until it is checked, unless a checksum decides */
	char *path;
	struct mapped_file mapping;
	struct source_text texts[2]; /* by each way of counting its lines, if they differ */
	unsigned text_count;
};

struct file_search {
	const char *path; /* a copy, for the warnings may come after the debuginfo is closed */
	struct once listed;
	struct source_text recorded;
	struct source_candidate candidates[PLACES];
	_Atomic unsigned findings; /* a bit for each that an answer had */
};

/* The answer for a file and a function. */
struct source_answer {
	struct once given;
	const struct source_text *text;
};

struct unit_declarations {
	struct once read;
	declared_names names;
};

struct unit_tally {
	struct once counted;
	struct name_tally tally;
};

/* One of the four structs above, in the arena, by a pair of pointers. */
struct cache_entry {
	struct cache_key {
		const void *first, *second;
	} key;
	void *value;
};

struct sources {
	struct source_search search;
	struct warnings *warnings;
	pthread_mutex_t lock;
	struct table files, answers, declarations, tallies;
	struct arena memory;
};

struct sources *sources_create(const struct source_search *search, struct warnings *warnings)
{
	struct sources *sources = xmalloc(sizeof *sources);

	*sources = (struct sources){ .search = *search,
				     .warnings = warnings,
				     .lock = PTHREAD_MUTEX_INITIALIZER };
	sources->files = sources->answers = sources->declarations = sources->tallies =
		TABLE_OF(struct cache_entry, key);
	return sources;
}

static void file_search_deinit(struct file_search *search)
{
	array_for_each (candidate, search->candidates, PLACES) {
		for (unsigned i = 0; i < candidate->text_count; i++)
			source_text_deinit(&candidate->texts[i]);
		mapped_file_close(&candidate->mapping);
		free(candidate->path);
	}
	source_text_deinit(&search->recorded);
	free((void *)search->path);
}

void sources_destroy(struct sources *sources)
{
	if (!sources)
		return;
	table_for_each (struct cache_entry, entry, &sources->files)
		file_search_deinit(entry->value);
	table_for_each (struct cache_entry, entry, &sources->declarations)
		vec_deinit(&((struct unit_declarations *)entry->value)->names);
	table_deinit(&sources->files);
	table_deinit(&sources->answers);
	table_deinit(&sources->declarations);
	table_deinit(&sources->tallies);
	arena_deinit(&sources->memory);
	free(sources);
}

/* The struct of `size` bytes for a key; zeroed if it is new. */
static void *cached(struct sources *sources, struct table *table, struct cache_key key, size_t size)
{
	pthread_mutex_lock(&sources->lock);
	struct cache_entry *entry = table_insert(table, &key, NULL);
	void *value = entry->value = entry->value ? entry->value : arena_alloc(&sources->memory, 1, size);
	pthread_mutex_unlock(&sources->lock);
	return value;
}

static const char *without_folders(const char *path, unsigned count)
{
	path += *path == '/';
	for (; count && strchr(path, '/'); count--)
		path = strchr(path, '/') + 1;
	return path;
}

/* To be freed; NULL if there is no `elf`. */
static char *path_near(const struct elf_file *elf, const char *folder, const char *name)
{
	if (!elf)
		return NULL;
	char *near = path_beside(elf->path, folder);
	char *path = xasprintf("%s/%s", near, name);
	free(near);
	return path;
}

/* To be freed; NULL if the place does not apply. */
static char *path_in(enum source_origin place, const struct source_search *search,
		     struct debuginfo *debuginfo, const struct source_file *file)
{
	const char *root = place == UNDER_SYMFS ? search->symfs : binary_live_root(debuginfo->binary);

	switch (place) {
	case UNDER_PREFIX:
		return search->prefix ? xasprintf("%s/%s", search->prefix,
						  without_folders(file->path, search->strip))
				      : NULL;
	case IN_ARCHIVE:
		return path_near(debuginfo->own.sections.file ? debuginfo->own.sections.file
							      : binary_code_file(debuginfo->binary),
				 "source", file->path);
	case UNDER_SYMFS:
	case IN_CONTAINER:
		return root ? xasprintf("%s/%s", root, file->path) : NULL;
	case AS_SPELLED:
		return xstrdup(source_file_spelling(file));
	case AT_ITS_PATH:
		return text_equal(file->path, source_file_spelling(file)) ? NULL : xstrdup(file->path);
	case BESIDE_BINARY:
		return *file->path == '/' ? NULL
					  : path_near(binary_code_file(debuginfo->binary), ".", file->path);
	default:
		return binary_fetch_source(debuginfo->binary, source_file_spelling(file));
	}
}

/* Keeps only the way of counting lines by which the checksum is right. */
static enum source_finding check_md5(struct source_candidate *candidate, const struct source_file *file)
{
	if (source_text_has_md5(&candidate->texts[0], file->md5))
		return FOUND;
	if (candidate->text_count == 1 || !source_text_has_md5(&candidate->texts[1], file->md5))
		return DIFFERS;
	source_text_deinit(&candidate->texts[0]);
	candidate->texts[0] = candidate->texts[--candidate->text_count];
	return FOUND;
}

static enum source_finding read_candidate(struct source_candidate *candidate, enum source_origin place,
					  const struct source_file *file)
{
	if (!candidate->path)
		return MISSING;
	struct error *error = mapped_file_open(&candidate->mapping, candidate->path);
	if (error) {
		enum source_finding finding = errno == EACCES || errno == EPERM ? UNREADABLE : MISSING;

		error_destroy(error);
		return finding;
	}
	source_text_init(&candidate->texts[candidate->text_count++], &candidate->mapping, ENDS_AT_ANY);
	if (has_lone_carriage_return(&candidate->mapping))
		source_text_init(&candidate->texts[candidate->text_count++], &candidate->mapping,
				 ENDS_AT_LINE_FEED);
	/* A server has it by the build id. */
	return place == ON_SERVER ? FOUND : file->has_md5 ? check_md5(candidate, file) : UNPROVEN;
}

static bool is_newer(const struct source_candidate *candidate, const struct elf_file *built)
{
	struct timespec source = candidate->mapping.modified,
			binary = built ? built->mapping.modified : source;

	if (source.tv_sec != binary.tv_sec)
		return source.tv_sec > binary.tv_sec;
	/* Packages and servers keep whole seconds only. */
	return binary.tv_nsec && source.tv_nsec > binary.tv_nsec;
}

/* The same for all the functions of a unit, which are many. */
static struct name_tally tally_of_unit(struct sources *sources, const struct source_question *question,
				       const struct source_text *text)
{
	const void *unit = declarations_unit_at(question->debuginfo, question->function->start);

	if (!unit)
		return (struct name_tally){ 0 };
	struct unit_tally *known =
		cached(sources, &sources->tallies, (struct cache_key){ unit, text }, sizeof *known);
	if (!once_begin(&known->counted))
		return known->tally;
	struct unit_declarations *declarations = cached(
		sources, &sources->declarations, (struct cache_key){ unit, NULL }, sizeof *declarations);
	if (once_begin(&declarations->read)) {
		declarations_of_unit(question->debuginfo, question->function->start, &declarations->names);
		once_end(&declarations->read);
	}
	const declared_names *names = &declarations->names;
	size_t first = vec_count_below(names, (uintptr_t)question->file);
	size_t end = vec_count_up_to(names, (uintptr_t)question->file);
	if (first < end)
		known->tally = tally_names(text, names->items + first, end - first);
	once_end(&known->counted);
	return known->tally;
}

/* What a package installed for all to read is no secret, and has no other versions lying about. */
static bool is_installed(const struct source_candidate *candidate)
{
	char *real = realpath(candidate->path, NULL);
	bool is_public = real && text_starts_with(real, "/usr/") && mode_is_public(candidate->mapping.mode);

	free(real);
	return is_public;
}

/* Stores the text that fits, if one does. */
static enum source_finding check(struct sources *sources, const struct source_candidate *candidate,
				 struct source_question question, const struct source_text **fitting)
{
	const struct debuginfo *debuginfo = question.debuginfo;
	enum source_finding finding = UNPROVEN;

	question.is_newer = is_newer(candidate, debuginfo->own.sections.file) ||
			    is_newer(candidate, binary_code_file(debuginfo->binary));
	array_for_each (text, candidate->texts, candidate->text_count) {
		question.of_unit = tally_of_unit(sources, &question, text);
		enum source_verdict verdict = source_check(text, &question);

		if (verdict == SOURCE_FITS || (verdict == SOURCE_UNPROVEN && is_installed(candidate))) {
			*fitting = text;
			return question.is_newer ? NEWER : FOUND;
		}
		if (verdict == SOURCE_CONTRADICTED)
			finding = CONTRADICTED;
	}
	return finding;
}

/* A BPF program carries the text of each line that has code, which is the text that was compiled. */
static void take_recorded_lines(struct debuginfo *debuginfo, const struct source_file *file,
				struct source_text *text)
{
	size_t count;
	const struct code_line *lines = binary_code_lines(debuginfo->binary, &count);

	for (size_t i = 0; i < count; i++)
		if (lines[i].text && *lines[i].text &&
		    source_files_intern(&debuginfo->files, &lines[i].file, 1, NULL) == file)
			vec_push(&text->recorded, (struct numbered_line){ lines[i].line, lines[i].text });
	vec_sort_by_key(&text->recorded);
}

/* A question without a function asks for no check. */
static const struct source_text *find_text(struct sources *sources, struct source_question question)
{
	struct file_search *search =
		cached(sources, &sources->files, (struct cache_key){ question.file, NULL }, sizeof *search);
	const struct source_text *text = NULL;
	enum source_finding best = MISSING;

	if (once_begin(&search->listed)) {
		search->path = xstrdup(question.file->path);
		take_recorded_lines(question.debuginfo, question.file, &search->recorded);
		once_end(&search->listed);
	}
	if (search->recorded.recorded.count)
		return &search->recorded;
	for (enum source_origin place = 0; place < PLACES && !text; place++) {
		struct source_candidate *candidate = &search->candidates[place];

		if (once_begin(&candidate->read)) {
			candidate->path = path_in(place, &sources->search, question.debuginfo, question.file);
			candidate->finding = read_candidate(candidate, place, question.file);
			once_end(&candidate->read);
		}
		enum source_finding finding = candidate->finding;
		if (finding == UNPROVEN)
			finding = question.function ? check(sources, candidate, question, &text) : FOUND;
		if (finding == FOUND && !text)
			text = candidate->texts;
		if (text)
			source_files_note_opened(&question.debuginfo->files, candidate->path);
		best = MAX(best, finding);
	}
	search->findings |= 1U << best;
	return text;
}

const struct source_text *sources_open(struct sources *sources, struct debuginfo *debuginfo,
				       const struct source_file *file, const struct symbol *function)
{
	struct source_answer *answer =
		cached(sources, &sources->answers, (struct cache_key){ file, function }, sizeof *answer);

	if (once_begin(&answer->given)) {
		answer->text = find_text(sources, (struct source_question){ debuginfo, file, function,
									    .binary = debuginfo->binary });
		once_end(&answer->given);
	}
	return answer->text;
}

const struct source_text *sources_open_unchecked(struct sources *sources, struct debuginfo *debuginfo,
						 const struct source_file *file)
{
	return find_text(sources, (struct source_question){ .debuginfo = debuginfo, .file = file });
}

/* The user's own files, which a system's headers would crowd out of a short list, come first. */
static int compare_paths(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	int foreign =
		COMPARE(*a != '/' || text_starts_with(a, "/usr/"), *b != '/' || text_starts_with(b, "/usr/"));

	return foreign ? foreign : strcmp(a, b);
}

static void warn_of(struct sources *sources, enum source_finding finding, const char *what,
		    const char *remedy)
{
	VEC(const char *) paths = { 0 };
	struct buffer list = { 0 };
	size_t distinct = 0;

	table_for_each (const struct cache_entry, entry, &sources->files) {
		const struct file_search *search = entry->value;

		if (search->findings & 1U << finding)
			vec_push(&paths, search->path);
	}
	vec_sort(&paths, compare_paths);
	for (size_t i = 0; i < paths.count; i++)
		if ((!i || !text_equal(paths.items[i - 1], paths.items[i])) && distinct++ < FILES_NAMED)
			buffer_printf(&list, "%s%s", i ? ", " : "", paths.items[i]);
	if (distinct > FILES_NAMED)
		buffer_printf(&list, " and %zu more", distinct - FILES_NAMED);
	if (distinct)
		warnings_add(sources->warnings, "%s: %s; %s", what, buffer_string(&list), remedy);
	buffer_deinit(&list);
	vec_deinit(&paths);
}

void sources_warn_missing(struct sources *sources)
{
	static const char *const right_version =
		"name the folder of the version that was compiled with --prefix";

	warn_of(sources, MISSING, "source not found",
		"name its folder with --prefix, and drop leading folders with --prefix-strip");
	warn_of(sources, UNREADABLE, "no permission to read source",
		"run as its owner, or name the folder of a copy with --prefix");
	warn_of(sources, UNPROVEN,
		"source not shown, as nothing in the debug data confirms that it is the one",
		"build with -g, or with clang's -gdwarf-5, which keeps a checksum");
	warn_of(sources, CONTRADICTED, "source not shown, as its lines are not where the debug data has them",
		right_version);
	warn_of(sources, DIFFERS, "source not shown, as its checksum differs from that of the build",
		right_version);
	warn_of(sources, NEWER, "source is newer than the binary, so it may differ within its lines",
		"they are where the debug data has them, and after a mere checkout all is well");
}
