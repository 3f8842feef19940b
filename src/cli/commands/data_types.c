#include "cli/commands/data_types.h"

#include "render/json/documents.h"
#include "render/text/views.h"
#include "view/types/choice.h"

#define AT(member) offsetof(struct data_type_settings, member)

const struct option data_type_options[] = {
	{ 0, "data-type", OPTION_OPTIONAL, AT(type), "NAME",
	  "show the members of each hot type, or of this one" },
	{ 0, "skip-empty", OPTION_FLAG, AT(skips_empty), NULL,
	  "leave out members and events that have no samples" },
	{ 0, "type-stat", OPTION_FLAG, AT(shows_type_stat), NULL,
	  "how many accesses got a type, and why the rest did not" },
	{ 0, "insn-stat", OPTION_FLAG, AT(shows_insn_stat), NULL, "the same for each kind of instruction" },
	{ 0 },
};

static void show_stats(struct session *session, const struct data_type_settings *settings,
		       const struct attribution *attribution, struct json *json)
{
	struct type_stats stats;

	type_stats_build(&stats, &session->input.code, attribution);
	if (settings->shows_type_stat && settings->is_json)
		render_type_stats_json(json, &stats);
	else if (settings->shows_type_stat)
		render_type_stats(&session->output.text, &stats);
	if (settings->shows_insn_stat && settings->is_json)
		render_instruction_stats_json(json, &stats);
	else if (settings->shows_insn_stat)
		render_instruction_stats(&session->output.text, &stats);
	type_stats_deinit(&stats);
}

static void show_types(struct session *session, const struct data_type_settings *settings,
		       const struct attribution *attribution, struct json *json)
{
	const struct type_view_options options = {
		.name = *settings->type ? settings->type : NULL,
		.grouping = grouping_of(settings->listing->groups),
		.percent_limit = settings->percent_limit,
		.skips_empty_events = settings->skips_empty,
	};
	const struct types_style style = { settings->style->shows_samples, settings->style->shows_period,
					   settings->skips_empty, session->is_quiet };
	struct type_view view;

	type_view_build(&view, &session->input.code, attribution, &options);
	if (settings->is_json)
		render_types_json(json, &view, settings->skips_empty);
	else
		render_types(&session->output, &view, &style);
	type_view_deinit(&view);
}

static void show(struct session *session, const struct data_type_settings *settings,
		 const struct attribution *attribution)
{
	struct json json;

	if (settings->is_json)
		session_begin_json(session, &json, "types");
	if (settings->shows_type_stat || settings->shows_insn_stat)
		show_stats(session, settings, attribution, &json);
	if (settings->type)
		show_types(session, settings, attribution, &json);
	if (settings->is_json)
		session_end_json(session, &json);
}

struct error *data_types_show(struct session *session, const struct data_type_settings *settings)
{
	struct input *input = &session->input;
	struct profile_spec spec = { 0 };
	struct attribution attribution;
	bool is_named = settings->type && *settings->type;

	type_view_ask(&spec, input_info(input)->header);
	struct error *error = input_count(input, &spec);
	spec_deinit(&spec);
	if (error)
		return error;
	attribution_init(&attribution, &input->code, &input->profile,
			 (struct attribution_options){ settings->listing->skid, .finds_types = true });
	error = choice_keep_functions(&attribution, &input->code, settings->functions.items,
				      settings->functions.count);
	if (!error && is_named)
		error = choice_require_type(&attribution, settings->type);
	session->code_need = error || settings->functions.count ? NEEDS_ALL_CODE
			     : is_named				? NEEDS_NAMES
								: NEEDS_HOT_CODE;
	if (!error)
		show(session, settings, &attribution);
	attribution_deinit(&attribution);
	return error;
}
