/* Layout advice and contended cache lines. */
#include "base/text.h"
#include "render/html/parts.h"

enum { MOST_REGIONS = 16, MOST_PARTIES = 32 };

static void write_code(const struct html_writer *writer, const struct code_label *code)
{
	struct json *json = writer->json;

	json_string(json, "name", code->function);
	json_string(json, "file", code->line.file ? path_base(code->line.file->path) : NULL);
	json_count(json, "line", code->line.line);
	json_address(json, "address", code->resolved.address);
	html_write_link(writer, "listing", code->resolved);
}

static void write_line_count(struct json *json, const char *key, struct line_count count)
{
	json_begin_array(json, key);
	json_number(json, NULL, count.aligned);
	json_number(json, NULL, count.average);
	json_end_array(json);
}

static void write_region(const struct html_writer *writer, const struct layout_region *region)
{
	struct json *json = writer->json;

	json_begin_object(json, NULL);
	write_code(writer, &region->code);
	json_number(json, "percent", region->percent);
	write_line_count(json, "before", region->before);
	write_line_count(json, "after", region->after);
	json_begin_array(json, "members");
	for (uint32_t i = 0; i < region->members.count; i++)
		json_string(json, NULL, region->members.names[i]);
	json_end_array(json);
	json_end_object(json);
}

static void write_member(struct json *json, const struct layout_member *member)
{
	json_begin_object(json, NULL);
	json_string(json, "name", member->name ? member->name : member->declaration);
	json_count(json, "before", member->old_offset);
	json_count(json, "after", member->offset);
	json_count(json, "size", member->size);
	json_count(json, "bitOffset", member->bit_offset);
	json_count(json, "bitSize", member->bit_size);
	json_bool(json, "isHot", member->is_hot);
	json_end_object(json);
}

static void write_size(struct json *json, const char *key, struct layout_size size)
{
	json_begin_object(json, key);
	json_count(json, "size", size.size);
	json_count(json, "holes", size.holes);
	json_end_object(json);
}

static void write_advice(const struct html_writer *writer, const struct layout_type *type)
{
	bool changes = verdict_changes_layout(type->verdict);
	struct json *json = writer->json;

	json_begin_object(json, NULL);
	json_string(json, "name", type->name);
	json_count(json, "samples", type->samples);
	json_number(json, "percent", type->percent);
	json_string(json, "summary", type->summary);
	json_bool(json, "changes", changes);
	write_size(json, "before", type->before);
	write_size(json, "after", type->after);
	json_string(json, "declaration",
		    changes && !writer->page->lister.options.without_source ? type->declaration.text : NULL);
	json_count(json, "regionCount", type->verdict == VERDICT_TOO_FEW_SAMPLES ? 0 : type->regions.count);
	json_begin_array(json, "regions");
	for (size_t i = 0; i < MIN(type->regions.count, MOST_REGIONS); i++)
		write_region(writer, &type->regions.items[i]);
	json_end_array(json);
	json_begin_array(json, "members");
	for (size_t i = 0; changes && i < type->members.count; i++)
		write_member(json, &type->members.items[i]);
	json_end_array(json);
	json_begin_array(json, "notes");
	vec_for_each (note, &type->notes)
		json_string(json, NULL, note->text);
	json_end_array(json);
	json_end_object(json);
}

static void write_party(const struct html_writer *writer, const struct layout_party *row,
			uint64_t line_address)
{
	struct json *json = writer->json;

	json_begin_object(json, NULL);
	write_code(writer, &row->code);
	json_string(json, "data", row->data);
	json_string(json, "thread", row->thread);
	json_count(json, "tid", row->party->tid);
	json_count(json, "offset", row->party->address - line_address);
	json_count(json, "size", row->party->size);
	json_number(json, "percent", row->party->heat);
	json_count(json, "hitm", row->party->hitm_samples);
	json_bool(json, "writes", row->party->writes);
	json_bool(json, "isTrulyShared", row->party->is_truly_shared);
	json_end_object(json);
}

static void write_contention(const struct html_writer *writer, const struct layout_line *row)
{
	const struct shared_line *line = row->line;
	struct json *json = writer->json;

	json_begin_object(json, NULL);
	json_string(json, "title", row->title);
	json_string(json, "remedy", row->remedy);
	json_count(json, "samples", line->samples);
	json_number(json, "percent", line->heat);
	json_count(json, "lineCount", line->line_count);
	json_count(json, "partyCount", line->parties.count);
	json_begin_array(json, "parties");
	for (size_t i = 0; i < MIN(line->parties.count, MOST_PARTIES); i++)
		write_party(writer, &row->parties[i], line->address);
	json_end_array(json);
	json_end_object(json);
}

void html_write_layout(const struct html_writer *writer)
{
	const struct layout_view *view = &writer->page->layout;
	struct json *json = writer->json;

	json_begin_object(json, "layout");
	json_string(json, "sharingNote", view->sharing_note);
	json_begin_array(json, "contention");
	vec_for_each (line, &view->lines)
		write_contention(writer, line);
	json_end_array(json);
	json_begin_array(json, "advice");
	vec_for_each (type, &view->types)
		write_advice(writer, type);
	json_end_array(json);
	json_begin_array(json, "omitted");
	if (view->hidden_types || view->hidden_lines)
		html_write_remark(
			json,
			"Advice on %zu colder structs and %zu colder contended lines. hotlens layout has it.",
			view->hidden_types, view->hidden_lines);
	json_end_array(json);
	json_end_object(json);
}
