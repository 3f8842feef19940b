#include "analysis/build_ids.h"
#include "binary/elf/file.h"
#include "binary/kernel/running.h"
#include "cli/commands/commands.h"
#include "render/text/lines.h"

struct buildid_list_settings {
	bool with_hits, of_kernel, of_kernel_maps;
};

#define AT(member) offsetof(struct buildid_list_settings, member)

static const struct option options[] = {
	{ 'H', "with-hits", OPTION_FLAG, AT(with_hits), NULL, "only the binaries that samples lie in" },
	{ 'k', "kernel", OPTION_FLAG, AT(of_kernel), NULL, "that of the running kernel" },
	{ 'm', "kernel-maps", OPTION_FLAG, AT(of_kernel_maps), NULL,
	  "those of it and its modules, with their addresses" },
	{ 0 },
};

static struct error *print_id(struct buffer *out, struct build_id id, const char *owner)
{
	if (!id.size)
		return error_create("%s has no build id. The linker adds one with --build-id", owner);
	print_line(out, "%s", build_id_text(&id).hex);
	return NULL;
}

static void print_kernel_maps(struct buffer *out)
{
	struct running_kernel kernel;

	running_kernel_read(&kernel);
	vec_for_each (part, &kernel.parts)
		print_line(out, "%s %16" PRIx64 " %16" PRIx64 " %s", build_id_text(&part->id).hex,
			   part->code.start, part->code.end, part->name);
	running_kernel_deinit(&kernel);
}

/* As in perf, a recording with no list of its own is searched for the binaries that were sampled. */
static struct error *print_recorded(struct session *session, bool with_hits)
{
	struct error *error = session_open(session);
	const struct recording_info *recording = input_info(&session->input);
	struct build_ids ids;

	if (error)
		return error;
	/* A hardware trace may have run through any of them. */
	with_hits &= !recording->header->features[FEATURE_AUXTRACE].data;
	if (with_hits || recording->is_pipe || recording->merged_count > 1 ||
	    !recording->header->build_ids.count)
		error = build_ids_sampled(&ids, &session->input.file.source);
	else
		build_ids_listed(&ids, recording->header);
	for (size_t i = 0; i < ids.list.count && !error; i++)
		print_line(&session->output.text, "%-40s %s", build_id_text(&ids.list.items[i].id).hex,
			   ids.list.items[i].path);
	vec_deinit(&ids.list);
	return error;
}

static struct error *print_ids(struct session *session, const struct buildid_list_settings *settings)
{
	struct buffer *out = &session->output.text;

	output_forgo_pager(&session->output);
	if (settings->of_kernel)
		return print_id(out, running_kernel_build_id(), "the running kernel");
	if (settings->of_kernel_maps) {
		print_kernel_maps(out);
		return NULL;
	}
	struct elf_file *file =
		session->inputs.count == 1 ? elf_file_open(session->inputs.items[0], NULL) : NULL;
	if (!file)
		return print_recorded(session, settings->with_hits);
	struct error *error = print_id(out, file->build_id, file->path);
	elf_file_close(file);
	return error;
}

struct error *buildid_list_command(struct session *session, char **words)
{
	struct buildid_list_settings settings = { 0 };
	const struct option_group groups[] = { { "Which", options, &settings },
					       INPUT_GROUPS(session),
					       { "Input", thread_options, session },
					       { "Messages and the terminal", terminal_options, session },
					       { 0 } };
	const struct command_line line = {
		"buildid-list",
		"[OPTIONS]",
		"Lists the build ids in a recording, or that of the binary that -i names.",
		"  hotlens buildid-list --with-hits\n"
		"  hotlens buildid-list -i ./program\n",
		.groups = groups,
	};
	struct error *error;

	return session_parse(session, &line, words, NULL, &error) ? print_ids(session, &settings) : error;
}
