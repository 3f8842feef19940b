#include "cli/session.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "cli/options/handover.h"
#include "isa/elf/abi.h"
#include "render/escape.h"
#include "render/json/parts.h"
#include "view/dimensions/dimension.h"

#ifdef __SANITIZE_ADDRESS__
#define LOOKS_FOR_LEAKS true
#else
#define LOOKS_FOR_LEAKS false
#endif

#define AT(member) offsetof(struct session, member)
#define SEARCH(member) AT(request.files.search.member)

const struct option input_options[] = {
	{ 'i', "input", OPTION_LIST, AT(inputs), "FILE",
	  "the recording, or - for a pipe (perf.data); several,\n"
	  "or a folder of them, are merged by build id" },
	{ 0 },
};

const struct option wall_options[] = {
	{ 0, "wall", OPTION_CHOICE, AT(request.files.wall), NULL,
	  "weigh by elapsed time, waiting included (after run --wall)" },
	{ 0, "state", OPTION_TEXT, AT(request.files.filter.states), "LIST",
	  "only running, runnable, sleep, lock, io or other" },
	{ 0, "idle", OPTION_CLEAR, AT(request.files.filter.hides_idle), NULL,
	  "count the waits of threads that have nothing to do (yes)" },
	{ 0 },
};

const struct option force_options[] = {
	{ 'f', "force", OPTION_FLAG, AT(is_forced), NULL, "read it whoever owns it; hotlens always does" },
	{ 0 },
};

const struct option code_options[] = {
	{ 0, "search-path", OPTION_LIST, AT(search_path), "DIR",
	  "look through this folder for binaries, by build id" },
	BUILDID_DIR_OPTION(SEARCH(buildid_dir)),
	{ 0, "symfs", OPTION_TEXT, SEARCH(symfs), "DIR[,flat]",
	  "look for recorded paths under this folder, or with flat\nfor their last parts" },
	{ 'k', "vmlinux", OPTION_TEXT, SEARCH(vmlinux), "FILE", "the kernel's image" },
	{ 0, "ignore-vmlinux", OPTION_FLAG, SEARCH(ignore_vmlinux), NULL, "use no image of the kernel" },
	{ 0, "kallsyms", OPTION_TEXT, SEARCH(kallsyms), "FILE", "the kernel's symbols" },
	{ 'm', "modules", OPTION_FLAG, AT(reads_modules), NULL,
	  "read the kernel's modules; hotlens always does" },
	{ 0, "demangle", OPTION_CLEAR, SEARCH(keep_mangled), NULL,
	  "show C++, Rust, D and OCaml names as in the source (yes)" },
	{ 0, "demangle-kernel", OPTION_FLAG, SEARCH(demangles_kernel), NULL, "and those of the kernel" },
	{ 0, "addr2line", OPTION_TEXT, AT(addr2line), "PATH", "hotlens always reads lines by itself" },
	{ 0, "addr2line-style", OPTION_TEXT, AT(line_readers), "LIST", "likewise" },
	{ 0, "unwind-style", OPTION_TEXT, AT(unwinders), "LIST", "hotlens always unwinds by itself" },
	{ 0, "own", OPTION_LIST, AT(own_paths), "PATH",
	  "your own code is this folder, source file or binary\n"
	  "(all but the system's, libraries' and dependencies')" },
	{ 0 },
};

const struct option thread_options[] = {
	{ 0, "threads", OPTION_COUNT, AT(request.files.threads), "N",
	  "work on this many threads (one a processor)" },
	{ 0 },
};

const struct option terminal_options[] = {
	{ 'q', "quiet", OPTION_FLAG, AT(is_quiet), NULL, "no warnings, no progress, no comment lines" },
	{ 'v', "verbose", OPTION_FLAG, AT(request.is_verbose), NULL,
	  "list every missing binary; branch counters as numbers" },
	{ 0, "stdio-color", OPTION_LAST_OPTIONAL, AT(colour), "WHEN", "always, never or auto" },
	{ 0, "pager", OPTION_CHOICE, AT(pages), NULL, "page the output on a terminal (yes)" },
	{ 0 },
};

void session_init(struct session *session)
{
	*session = (struct session){ 0 };
	warnings_init(&session->warnings);
	session->request = (struct input_request){ .files.search.abi_of = isa_elf_abi,
						   .warnings = &session->warnings,
						   .progress = &session->meter.progress };
}

struct error *session_need_wall(struct session *session, const char *need)
{
	if (session->request.files.wall == CHOICE_NO)
		return error_usage("%s is about elapsed time. Leave out --no-wall", need);
	session->request.files.wall = CHOICE_YES;
	return NULL;
}

void session_note_keys(struct session *session, const char *keys)
{
	if (keys && sort_keys_traits(keys) & KEY_NEEDS_WALL)
		session->request.files.usual_wall = WALL_IF_POSSIBLE;
}

/* As in perf, a style that is unknown costs only a warning. */
static void check_styles(struct session *session, const char *kind, const char *given, const char *known)
{
	for (const char *at = given ?: ""; *at; at += strspn(at, ",")) {
		size_t length = strcspn(at, ",");

		if (text_word_number(known, at, length) < 0)
			warnings_add(&session->warnings, "Unknown %s style: %.*s. perf has: %s", kind,
				     (int)length, at, known);
		at += length;
	}
}

/* Takes the layout off "DIR,LAYOUT". A folder may have a comma in its name. */
static struct error *read_symfs(struct session *session)
{
	struct binary_search *search = &session->request.files.search;
	const char *comma = search->symfs ? strrchr(search->symfs, ',') : NULL;

	if (!comma)
		return NULL;
	if (!text_has_word("flat hierarchy", comma + 1))
		return access(search->symfs, F_OK) == 0
			       ? NULL
			       : error_usage("--symfs %s: Invalid layout: '%s', use 'hierarchy' or 'flat'",
					     search->symfs, comma + 1);
	search->is_symfs_flat = text_equal(comma + 1, "flat");
	search->symfs =
		arena_strndup(&session->config.memory, search->symfs, (size_t)(comma - search->symfs));
	return NULL;
}

static struct error *complete_search(struct session *session)
{
	struct binary_search *search = &session->request.files.search;

	check_styles(session, "addr2line", session->line_readers, "libdw llvm libbfd addr2line");
	check_styles(session, "unwind", session->unwinders, "libdw libunwind");
	if (!search->buildid_dir && !search->symfs)
		search->buildid_dir = configured_cache(&session->config);
	search->folders = session->search_path.items;
	search->folder_count = session->search_path.count;
	search->own_paths = session->own_paths.items;
	search->own_path_count = session->own_paths.count;
	return read_symfs(session);
}

static struct error *open_output(struct session *session, bool may_page)
{
	const char *colour = session->colour && !*session->colour ? "always" : session->colour;
	const char *configured = perfconfig_value(&session->config, "color.ui") ?: "auto";

	/* As in perf, the configuration can take colour away, but sends none down a pipe. */
	if (!colour && (text_equal(configured, "never") || perfconfig_truth(configured) == CHOICE_NO))
		colour = "never";
	may_page &=
		!session->has_no_pager &&
		choice_or(session->pages, configured_paging(&session->config, session->command) != CHOICE_NO);
	session->has_output = true;

	struct error *error = output_init(&session->output, colour, may_page, &session->meter);
	session->output.configured_pager = perfconfig_value(&session->config, "core.pager");
	return error;
}

bool session_parse(struct session *session, const struct command_line *line, char **words,
		   struct words_given *operands, struct error **error)
{
	struct buffer help = { 0 };

	session->command = line->name;
	perfconfig_read(&session->config, &session->warnings);
	if ((*error = configured_options(&session->config, line, &session->warnings)) ||
	    (*error = options_parse(line, words, operands, &help)) ||
	    (!help.size && (*error = complete_search(session))))
		return false;
	for (const struct option_group *group = line->groups; group->options; group++)
		if (group->options == wall_options)
			session->request.files.usual_wall = WALL_AFTER_RUN;
	if (session->inputs.count) {
		session->request.files.input = session->inputs.items[0];
		session->request.files.more_inputs = session->inputs.items + 1;
		session->request.files.more_input_count = session->inputs.count - 1;
	}
	*error = open_output(session, !help.size);
	session->output.text = help;
	if (!*error && (session->request.files.filter.states || session->request.files.filter.hides_idle))
		*error = session_need_wall(session,
					   session->request.files.filter.states ? "--state" : "--no-idle");
	if (!*error && !help.size)
		*error = filter_options_read(&session->request.files.filter);
	return !*error && !help.size;
}

static bool was_read_from(const struct name_list *list, const struct stat *pipe)
{
	struct stat status;

	vec_for_each (path, &list->files)
		if (stat(*path, &status) == 0 && status.st_dev == pipe->st_dev &&
		    status.st_ino == pipe->st_ino)
			return true;
	return false;
}

/* A pipe on standard input brings the recording, unless it has brought a list of names. */
static bool is_recording_piped(const struct filter_options *filter)
{
	struct stat input;

	return fstat(STDIN_FILENO, &input) == 0 && S_ISFIFO(input.st_mode) &&
	       !was_read_from(&filter->symbol_list, &input) && !was_read_from(&filter->dso_list, &input) &&
	       !was_read_from(&filter->comm_list, &input);
}

struct error *session_open(struct session *session)
{
	if (!session->request.files.input)
		session->request.files.input =
			is_recording_piped(&session->request.files.filter) ? "-" : "perf.data";
	if (!session->is_quiet)
		meter_start(&session->meter);
	session->has_input = true;
	struct error *error = input_open(&session->input, &session->request);
	const struct recording *first = &session->input.file.first;

	/* Of our commands, these have something to say of `perf stat record`'s counts in perf. */
	if (error && first->header.features[FEATURE_STAT].data && !text_equal(first->path, "-") &&
	    first->modified.tv_sec && text_has_word("script evlist", session->command)) {
		error_destroy(error);
		return error_for_perf("%s of what perf stat has recorded", session->command);
	}
	return error;
}

void session_begin_json(struct session *session, struct json *json, const char *kind)
{
	*json = (struct json){ .out = &session->output.text };
	json_begin_document(json, kind);
	if (session->has_input)
		json_string(json, "recording", session->request.files.input);
}

void session_end_json(struct session *session, struct json *json)
{
	if (session->has_input) {
		warn_of_missing_code(&session->input.code, &session->input.profile, session->code_need);
		json_count(json, "lost_samples", input_info(&session->input)->lost_samples);
	}
	json_warnings(json, &session->warnings);
	json_end_document(json);
}

static void tell(const char *kind, const char *message)
{
	struct buffer line = { 0 };

	buffer_printf(&line, "hotlens: %s: ", kind);
	escape_text(&line, message);
	if (!strchr(".?", line.data[line.size - 1]))
		buffer_char(&line, '.');
	fprintf(stderr, "%s\n", buffer_string(&line));
	buffer_deinit(&line);
}

/* Warnings come last, where they are seen: after a long listing, and after the pager. */
int session_finish(struct session *session, struct error *error)
{
	struct error *unwritten = session->has_output ? output_finish(&session->output) : NULL;

	meter_stop(&session->meter);
	if (error)
		error_destroy(unwritten);
	else
		error = unwritten;
	if (session->has_input)
		warn_of_missing_code(&session->input.code, &session->input.profile, session->code_need);
	for (const char *warning; !session->is_quiet && (warning = warnings_take(&session->warnings));)
		tell("warning", warning);
	if (error)
		tell("error", error->message);

	int code = error ? (int)error->status : session->exit_code;
	error_destroy(error);
	/* The system takes it all back at once, many times faster. A leak checker needs it freed. */
	if (session->has_input && LOOKS_FOR_LEAKS)
		input_close(&session->input);
	filter_options_deinit(&session->request.files.filter);
	warnings_deinit(&session->warnings);
	perfconfig_deinit(&session->config);
	vec_deinit(&session->inputs);
	vec_deinit(&session->search_path);
	vec_deinit(&session->own_paths);
	return code;
}
