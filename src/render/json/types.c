/* Hot types. */
#include "render/json/documents.h"

struct types_json_writer {
	struct json *json;
	const struct type_section *section;
	const struct hot_type *type;
};

static void write_tally(struct json *json, const char *key, struct tally tally)
{
	json_begin_object(json, key);
	json_tally(json, tally);
	json_end_object(json);
}

static void write_tallies(const struct types_json_writer *writer, const char *key,
			  const struct tally *tallies)
{
	json_each_index (writer->json, key, i, writer->section->events.count)
		json_tally(writer->json, tallies[i]);
}

static void write_costs(const struct types_json_writer *writer, const struct data_cost *costs)
{
	struct json *json = writer->json;

	json_each_index (json, "costs", i, writer->section->events.count) {
		json_tally(json, costs[i].all);
		json_number(json, "percent", hot_type_percent(writer->type, i, costs[i].all));
		write_tally(json, "reads", costs[i].reads);
		write_tally(json, "writes", costs[i].writes);
		if (writer->section->has_weights)
			json_count(json, "weight", costs[i].weight);
	}
}

static void write_use(const struct types_json_writer *writer, const struct member_use *use)
{
	struct json *json = writer->json;

	json_string(json, "function", use->function);
	json_string(json, "dso", use->instructions->resolved.image->name);
	json_string(json, "inlined", use->inlined);
	json_source_place(json, use->line);
	write_costs(writer, use->costs);
	json_each_index (json, "instructions", i, use->instruction_count) {
		json_address(json, "address", use->instructions[i].resolved.address);
		json_bool(json, "reads", use->instructions[i].reads);
		json_bool(json, "writes", use->instructions[i].writes);
		write_tallies(writer, "costs", use->instructions[i].tallies);
	}
}

static void write_member(const struct types_json_writer *writer, const struct member_costs *member)
{
	struct json *json = writer->json;

	write_costs(writer, member->costs);
	json_each_index (json, "uses", i, member->use_count)
		write_use(writer, &member->uses[i]);
	if (!member->levels.count)
		return;
	json_each (json, "levels", level, &member->levels) {
		json_string(json, "level", level->name);
		json_count(json, "samples", level->samples);
		json_count(json, "weight", level->weight);
	}
}

static void write_row(const struct types_json_writer *writer, uint32_t index)
{
	static const char *const kinds[] = { "type", "member", "base", "hole", "padding" };
	const struct outline_row *row = &writer->type->outline.rows[index];
	struct json *json = writer->json;

	json_begin_object(json, NULL);
	json_string(json, "kind", kinds[row->kind]);
	json_count(json, "depth", row->depth);
	json_count(json, "offset", row->offset);
	json_count(json, "size", row->size);
	json_bit_field(json, row->bit_offset, row->bit_size);
	if (row->type) {
		json_string(json, "name", row->name);
		json_string(json, "path", row->path);
		json_string(json, "declaration", row->full_declaration);
		json_string(json, "short_declaration", row->declaration);
		write_member(writer, &writer->type->members[index]);
	}
	json_end_object(json);
}

static void write_type(const struct types_json_writer *writer, bool skips_empty)
{
	const struct hot_type *type = writer->type;
	struct json *json = writer->json;

	json_string(json, "name", type->type->full_name);
	json_string(json, "short_name", type->type->name);
	json_string(json, "dso", type->image->name);
	json_count(json, "size", type->type->size);
	json_begin_array(json, "rows");
	for (uint32_t i = 0; i < type->outline.count; i++)
		if (!skips_empty || member_is_sampled(writer->section, &type->members[i]))
			write_row(writer, i);
	json_end_array(json);
}

static void write_section(struct json *json, const struct type_section *section, bool skips_empty)
{
	struct types_json_writer writer = { json, section, NULL };

	json_each_index (json, "events", i, section->events.count) {
		json_string(json, "name", section->events.events[i]->name);
		json_tally(json, section->totals[i]);
	}
	json_begin_object(json, "classes");
	for (enum access_class each = 0; each < CLASS_COUNT; each++)
		write_tallies(&writer, access_class_key(each), section->classes[each]);
	json_end_object(json);
	json_count(json, "hidden_types", section->hidden_types);
	json_each_index (json, "types", i, section->type_count) {
		writer.type = &section->types[i];
		write_type(&writer, skips_empty);
	}
}

void render_types_json(struct json *json, const struct type_view *view, bool skips_empty)
{
	json_count(json, "cache_line", view->cache_line);
	json_string(json, "skid", view->skid_note);
	json_each_index (json, "sections", i, view->section_count)
		write_section(json, &view->sections[i], skips_empty);
}
