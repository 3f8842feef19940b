#include "analysis/archive/archive.h"

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/options/shared.h"
#include "cli/output_file.h"
#include "render/escape.h"
#include "view/cell.h"

struct archive_settings {
	struct source_search sources;
	const char *output;
	bool with_sources;
};

#define AT(member) offsetof(struct archive_settings, member)

static const struct option options[] = {
	OUTPUT_OPTION(AT(output), ", or - (the recording's name, with .tar.gz)"),
	{ 0, "source|sources", OPTION_FLAG, AT(with_sources), NULL,
	  "add the source files of the sampled functions" },
	{ 0 },
};

static void tell_of(struct buffer *out, const struct archive *archive, const char *path)
{
	size_t files = archive->tar.file_count, binaries = archive->binary_count;

	buffer_printf(out, "Packed %zu file%s of %zu binar%s into ", files, plural(files), binaries,
		      binaries == 1 ? "y" : "ies");
	escape_text(out, path);
	buffer_text(out, ".\n"
			 "Unpack it with `tar xf` into a folder, and name that with --search-path; or into "
			 "~/.debug.\n");
}

static struct error *pack(struct session *session, struct archive_settings *settings, const char *path)
{
	struct atomic_file file;
	struct archive archive = { 0 };
	struct error *error;

	if (text_equal(path, "-"))
		atomic_file_open_stdout(&file);
	else if ((error = output_file_open(&file, path, &session->input)))
		return error;
	bool is_regular = file.temporary;
	session->code_need = NEEDS_ALL_CODE;
	settings->sources.symfs = session->request.files.search.symfs;
	if (!(error = input_count(&session->input, &ARCHIVE_SPEC)))
		archive_gather(&archive, &session->input.code, &session->input.profile,
			       settings->with_sources ? &settings->sources : NULL);
	if (!error && !archive.binary_count)
		error = error_create("none of the binaries that %s needs was found, so there is nothing to "
				     "pack. Name their folder with --search-path",
				     input_info(&session->input)->name);
	if (!error) {
		progress_begin(&session->meter.progress, "packing", 0);
		error = tar_write(&archive.tar, &file, session->input.code.threads);
	}
	error = output_file_close(&file, &session->input, error);
	if (!error && is_regular && !session->is_quiet)
		tell_of(&session->output.text, &archive, path);
	archive_deinit(&archive);
	return error;
}

static struct error *open_and_pack(struct session *session, struct archive_settings *settings,
				   const struct words_given *operands)
{
	struct error *error;

	if (operands->count > 1 || (operands->count && session->request.files.input))
		return error_usage("name one recording, or give each with -i");
	if (settings->output && text_equal(settings->output, "-") && session->output.is_terminal)
		return error_usage("an archive is not text. Name a file with -o");
	if (operands->count)
		session->request.files.input = operands->items[0];
	if ((error = source_search_check(&settings->sources)) || (error = session_open(session)))
		return error;
	const char *input = session->request.files.input;
	size_t length = strlen(input);
	while (length > 1 && input[length - 1] == '/')
		length--;
	char *usual = text_equal(input, "-") ? xstrdup("perf.data.tar.gz")
					     : xasprintf("%.*s.tar.gz", (int)length, input);
	error = pack(session, settings, settings->output ? settings->output : usual);
	free(usual);
	return error;
}

struct error *archive_command(struct session *session, char **words)
{
	struct archive_settings settings = { 0 };
	struct words_given operands = { 0 };
	const struct option_group groups[] = { { "The archive", options, &settings },
					       { "The archive", source_options, &settings.sources },
					       SESSION_GROUPS(session) };
	const struct command_line line = {
		"archive",
		"[OPTIONS] [RECORDING]",
		"Packs the binaries and debug files that a recording needs, so that it can be read on "
		"another machine.",
		"  hotlens archive --source\n"
		"  mkdir code && tar xf perf.data.tar.gz -C code && hotlens annotate --search-path code\n",
		.groups = groups,
	};
	struct error *error;

	if (session_parse(session, &line, words, &operands, &error))
		error = open_and_pack(session, &settings, &operands);
	vec_deinit(&operands);
	return error;
}
