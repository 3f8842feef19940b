#include "cli/commands/commands.h"
#include "cli/layout_advice.h"
#include "cli/options/shared.h"
#include "render/json/documents.h"
#include "render/text/views.h"

enum { SHORTEST_LINE = 16, LONGEST_LINE = 1024 };

struct layout_settings {
	struct layout_options layout;
	struct words_given pins, types;
	bool emits, is_text, is_json;
};

#define AT(member) offsetof(struct layout_settings, member)

static const struct option options[] = {
	{ 0, "pin", OPTION_LIST, AT(pins), "MEMBER", "keep this member at its offset; may be repeated" },
	{ 0, "cacheline", OPTION_COUNT, AT(layout.cache_line), "N",
	  "the bytes in a cache line (as recorded, or 64)" },
	PERCENT_LIMIT_OPTION(AT(layout.percent_limit), "cheaper structs and lines (1)"),
	{ 0, "emit", OPTION_FLAG, AT(emits), NULL,
	  "print only the new definition of TYPE, or of all that change" },
	STDIO_OPTION(AT(is_text)),
	JSON_OPTION(AT(is_json)),
	{ 0 },
};

static struct error *check(const struct layout_settings *settings)
{
	unsigned line = settings->layout.cache_line;

	if (settings->types.count > 1)
		return error_usage(
			"layout takes one type. Put a name with a space in quotes, or leave out \"struct\"");
	if (line && (line < SHORTEST_LINE || line > LONGEST_LINE || line & (line - 1)))
		return error_usage("--cacheline %u: give a power of two from %d to %d", line, SHORTEST_LINE,
				   LONGEST_LINE);
	if (settings->emits && settings->is_json)
		return error_usage(
			"--emit prints source text. Leave it out: --json has each declaration too");
	return NULL;
}

static struct error *emit(struct session *session, const struct layout_view *view, bool is_named)
{
	struct buffer *out = &session->output.text;

	vec_for_each (type, &view->types) {
		if (!is_named && (!type->changes_layout || !type->declaration.text))
			continue;
		if (!type->declaration.text)
			return error_create("--emit writes C and C++, and %s is neither. Without it the new "
					    "order is listed",
					    type->name);
		if (!type->changes_layout)
			warnings_add(&session->warnings, "%s is printed as it is. %s", type->name,
				     type->summary);
		if (!type->declaration.original)
			warnings_add(&session->warnings,
				     "%s is written from debug data, since its members were not found in its "
				     "source, or cannot be moved there. Methods, comments and types that it "
				     "defines are not in it.",
				     type->name);
		if (type->caution)
			warnings_add(&session->warnings, "%s: %s", type->name, type->caution);
		buffer_text(out, out->size ? "\n" : "");
		render_declaration(out, type->declaration.text,
				   type->declaration.original && !session->output.is_terminal);
	}
	if (!out->size)
		warnings_add(&session->warnings, "no struct of C or C++ would gain from another layout. "
						 "Without --emit each has its reason.");
	return NULL;
}

static struct error *show(struct session *session, struct layout_settings *settings)
{
	struct layout_options *asked = &settings->layout;
	struct layout_view view;
	struct json json;

	asked->name = settings->types.count ? settings->types.items[0] : NULL;
	asked->pins = settings->pins.items;
	asked->pin_count = settings->pins.count;
	asked->sources.symfs = session->request.files.search.symfs;
	asked->warns_of_sources = settings->emits;
	session->code_need = NEEDS_HOT_CODE;

	struct error *error = layout_advice_make(&view, &session->input, asked);
	warn_if_empty(&session->input.code, &session->input.profile);
	if (!error && settings->emits) {
		error = emit(session, &view, asked->name);
	} else if (!error && settings->is_json) {
		session_begin_json(session, &json, "layout");
		render_layout_json(&json, &view);
		session_end_json(session, &json);
	} else if (!error) {
		render_layout(&session->output.text, &view, session->output.uses_colour);
	}
	layout_view_deinit(&view);
	return error;
}

struct error *layout_command(struct session *session, char **words)
{
	struct layout_settings settings = { .layout.percent_limit = 1 };
	const struct option_group groups[] = {
		{ "Advice", options, &settings },
		{ "Advice", source_options, &settings.layout.sources },
		SESSION_GROUPS(session),
	};
	const struct command_line line = {
		"layout",
		"[OPTIONS] [TYPE]",
		"Says how to lay hot structs out on fewer cache lines, and finds false sharing.",
		"  hotlens layout\n"
		"  hotlens layout order --pin id --emit\n"
		"  hotlens run --memory ./server && hotlens layout\n",
		.groups = groups,
	};
	struct error *error;

	if (session_parse(session, &line, words, &settings.types, &error) && !(error = check(&settings)) &&
	    !(error = session_open(session)))
		error = show(session, &settings);
	vec_deinit(&settings.pins);
	vec_deinit(&settings.types);
	return error;
}
