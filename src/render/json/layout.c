/* Layout advice and contended cache lines. */
#include "render/json/documents.h"

static const char *const verdicts[] = {
	[VERDICT_REORDER] = "reorder",
	[VERDICT_PAD] = "pad",
	[VERDICT_NOTHING_TO_GAIN] = "nothing_to_gain",
	[VERDICT_TOO_FEW_SAMPLES] = "too_few_samples",
	[VERDICT_FIXED] = "fixed",
	[VERDICT_INTERFACE] = "interface",
	[VERDICT_FOREIGN] = "foreign",
	[VERDICT_LOCK] = "lock",
	[VERDICT_NO_STALLS] = "no_stalls",
};
static const char *const kinds[] = {
	[SHARING_FALSE] = "false", [SHARING_TRUE] = "true", [SHARING_MIXED] = "mixed"
};
static const char *const neighbours[] = { [NEIGHBOURS_MEMBERS] = "members",
					  [NEIGHBOURS_ELEMENTS] = "elements",
					  [NEIGHBOURS_OBJECTS] = "objects",
					  [NEIGHBOURS_VARIABLES] = "variables" };

static void write_names(struct json *json, const char *key, struct member_names list)
{
	json_begin_array(json, key);
	for (uint32_t i = 0; i < list.count; i++)
		json_string(json, NULL, list.names[i]);
	json_end_array(json);
}

static void write_code(struct json *json, const struct code_label *code)
{
	json_string(json, "function", code->function);
	json_string(json, "dso", code->resolved.image->name);
	json_source_place(json, code->line);
}

static void write_lines(struct json *json, const char *key, struct line_count lines)
{
	json_begin_object(json, key);
	json_number(json, "aligned", lines.aligned);
	json_number(json, "anywhere", lines.average);
	json_end_object(json);
}

static void write_size(struct json *json, const char *key, struct layout_size size)
{
	json_begin_object(json, key);
	json_count(json, "size", size.size);
	json_count(json, "holes", size.holes);
	json_count(json, "alignment", size.alignment);
	json_end_object(json);
}

static void write_region(struct json *json, const struct layout_region *region)
{
	write_code(json, &region->code);
	json_address(json, "address", region->code.resolved.address);
	json_bool(json, "loop", region->is_loop);
	json_bool(json, "with_callees", region->has_callees);
	json_number(json, "percent", region->percent);
	write_lines(json, "lines_before", region->before);
	write_lines(json, "lines_after", region->after);
	write_names(json, "members", region->members);
}

void json_layout_sizes(struct json *json, const struct layout_type *type)
{
	write_size(json, "before", type->before);
	write_size(json, "after", type->after);
}

void json_layout_members(struct json *json, const struct layout_type *type)
{
	json_each (json, "members", member, &type->members) {
		json_string(json, "name", member->name);
		json_string(json, "declaration", member->full_declaration);
		json_string(json, "short_declaration", member->declaration);
		json_count(json, "old_offset", member->old_offset);
		json_count(json, "offset", member->offset);
		json_count(json, "size", member->size);
		json_bit_field(json, member->bit_offset, member->bit_size);
		if (member->alignment)
			json_count(json, "alignas", member->alignment);
		json_bool(json, "hot", member->is_hot);
		json_string(json, "held", member->held);
	}
}

void json_layout_notes(struct json *json, const struct layout_type *type)
{
	json_begin_object(json, "notes");
	vec_for_each (note, &type->notes)
		json_string(json, note->key, note->text);
	json_end_object(json);
}

static void write_split(struct json *json, const struct layout_type *type)
{
	if (!json_begin_object_if(json, "split", type->split.kind))
		return;
	json_string(json, "kind", type->split.kind == SPLIT_ARRAYS ? "array_per_member" : "hot_cold");
	write_names(json, "hot", type->hot_members);
	write_names(json, "cold", type->cold_members);
	json_number(json, "lines_before", type->split.lines_today);
	json_number(json, "lines_reordered", type->split.lines_reordered);
	json_number(json, "lines_split", type->split.lines_split);
	json_number(json, "max_gain_percent", type->split.most_gain);
	json_end_object(json);
}

static void write_type(struct json *json, const struct layout_type *type)
{
	json_string(json, "name", type->full_name);
	json_string(json, "short_name", type->name);
	json_source_place(json, type->declaration.place);
	json_count(json, "samples", type->samples);
	json_number(json, "percent", type->percent);
	json_string(json, "verdict", verdicts[type->verdict]);
	json_string(json, "summary", type->summary);
	json_string(json, "cause", type->cause);
	json_number(json, "max_gain_percent", type->changes_layout ? type->most_gain : NAN);
	json_layout_sizes(json, type);
	write_lines(json, "percent_saved", type->saved);
	json_each (json, "regions", region, &type->regions)
		write_region(json, region);
	json_layout_members(json, type);
	write_split(json, type);
	json_layout_notes(json, type);
	json_string(json, "declaration", type->declaration.text);
	json_string(json, "original", type->declaration.original);
}

static void write_sharer(struct json *json, const struct layout_sharer *row)
{
	const struct sharer *sharer = row->sharer;

	json_address(json, "address", sharer->address);
	json_count(json, "size", sharer->size);
	json_count(json, "tid", sharer->tid);
	json_string(json, "comm", row->thread);
	json_bool(json, "writes", sharer->writes);
	json_bool(json, "truly_shared", sharer->is_truly_shared);
	json_count(json, "samples", sharer->samples);
	json_count(json, "hitm_samples", sharer->hitm_samples);
	json_number(json, "percent", sharer->heat);
	json_string(json, "variable", sharer->variable);
	json_data_access(json, "access", &sharer->access);
	write_code(json, &row->code);
}

static void write_line(struct json *json, const struct layout_line *row)
{
	const struct shared_line *line = row->line;

	json_string(json, "kind", kinds[line->kind]);
	json_string(json, "between", neighbours[line->neighbours]);
	json_bool(json, "contended_lock", line->on_lock);
	json_string(json, "summary", row->title);
	json_string(json, "remedy", row->remedy);
	json_address(json, "address", line->address);
	json_count(json, "pid", line->pid);
	json_count(json, "line_count", line->line_count);
	json_count(json, "samples", line->samples);
	json_count(json, "hitm_samples", line->hitm_samples);
	json_number(json, "percent", line->heat);
	json_number(json, "max_gain_percent", row->most_gain);
	json_each_index (json, "uses", i, line->sharers.count)
		write_sharer(json, &row->sharers[i]);
}

void render_layout_json(struct json *json, const struct layout_view *view)
{
	json_count(json, "cache_line", view->cache_line);
	json_string(json, "skid", view->skid_note);
	json_string(json, "gain_event", view->gain_event ? view->gain_event->name : NULL);
	json_count(json, "hidden_types", view->hidden_types);
	json_each (json, "types", type, &view->types)
		write_type(json, type);
	json_begin_object(json, "sharing");
	json_count(json, "samples_with_address", view->sharing.known_samples);
	json_count(json, "samples_without_address", view->sharing.unknown_samples);
	json_string(json, "note", view->sharing_note);
	json_count(json, "unproven_lines", view->sharing.unproven_lines);
	json_count(json, "hidden_lines", view->hidden_lines);
	json_each (json, "lines", line, &view->lines)
		write_line(json, line);
	json_end_object(json);
}
