/* The hot types, with the code that touches each member. */
#include "code/symbol_names.h"
#include "render/html/parts.h"

enum { MOST_USES = 12 }; /* of one member */

static void write_cost(struct json *json, const struct hot_type *type, const struct data_cost *cost)
{
	json_count(json, "samples", cost->all.samples);
	json_number(json, "percent", hot_type_percent(type, 0, cost->all));
	json_count(json, "reads", cost->reads.samples);
	json_count(json, "writes", cost->writes.samples);
}

static void write_use(const struct html_writer *writer, const struct hot_type *type,
		      const struct member_use *use)
{
	enum { ROOM_FOR_A_NAME = 48 };
	struct json *json = writer->json;
	struct buffer scratch = { 0 };

	json_begin_object(json, NULL);
	json_string(json, "name", name_fitted(use->function, ROOM_FOR_A_NAME, &scratch));
	json_string(json, "inlined",
		    use->inlined ? name_fitted(use->inlined, ROOM_FOR_A_NAME, &scratch) : NULL);
	buffer_deinit(&scratch);
	json_string(json, "file", use->file);
	json_count(json, "line", use->line.line);
	json_address(json, "address", use->instructions->resolved.address);
	html_write_link(writer, "listing", use->instructions->resolved);
	write_cost(json, type, use->costs);
	json_end_object(json);
}

static void write_member(const struct html_writer *writer, const struct hot_type *type, uint32_t index)
{
	const struct outline_row *row = &type->outline.rows[index];
	const struct member_costs *member = &type->members[index];
	struct json *json = writer->json;

	json_begin_array(json, NULL);
	json_count(json, NULL, row->depth);
	json_count(json, NULL, row->offset);
	json_count(json, NULL, row->size);
	json_count(json, NULL, row->bit_offset);
	json_count(json, NULL, row->bit_size);
	json_string(json, NULL, row->declaration);
	json_string(json, NULL, row->path);
	if (row->type && member->costs->all.samples) {
		json_begin_object(json, NULL);
		write_cost(json, type, member->costs);
		json_count(json, "useCount", member->use_count);
		json_begin_array(json, "uses");
		for (uint32_t i = 0; i < MIN(member->use_count, MOST_USES); i++)
			write_use(writer, type, &member->uses[i]);
		json_end_array(json);
		json_end_object(json);
	}
	json_end_array(json);
}

static double share_of(const struct type_section *section, struct tally tally)
{
	return percent_of((double)tally.period, (double)section->totals->period);
}

static void write_type(const struct html_writer *writer, const struct hot_type *type)
{
	struct json *json = writer->json;

	json_begin_object(json, NULL);
	json_string(json, "name", type->type->name);
	json_string(json, "binary", type->image->name);
	json_count(json, "size", type->type->size);
	json_number(json, "percent", share_of(writer->event->types, type->members[0].costs->all));
	json_begin_array(json, "members");
	for (uint32_t i = 0; i < type->outline.count; i++)
		write_member(writer, type, i);
	json_end_array(json);
	json_end_object(json);
}

static void write_untyped(struct json *json, const struct type_section *section)
{
	for (enum access_class kind = 0; kind < CLASS_COUNT; kind++) {
		if (kind == CLASS_TYPED || !section->classes[kind]->samples)
			continue;
		json_begin_array(json, NULL);
		json_string(json, NULL, data_access_type_name(&(struct data_access){ .class = kind }));
		json_number(json, NULL, share_of(section, *section->classes[kind]));
		json_end_array(json);
	}
}

void html_write_types(const struct html_writer *writer)
{
	const struct type_section *section = writer->event->types;
	struct json *json = writer->json;

	json_begin_array(json, "types");
	for (size_t i = 0; section && i < section->type_count; i++)
		write_type(writer, &section->types[i]);
	json_end_array(json);
	json_begin_array(json, "untyped");
	if (section)
		write_untyped(json, section);
	json_end_array(json);
	json_begin_array(json, "omittedTypes");
	if (section && section->hidden_types)
		html_write_remark(json, "The %zu coldest types. hotlens annotate --data-type shows them.",
				  section->hidden_types);
	json_end_array(json);
}
