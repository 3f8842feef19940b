/* CSV and JSON Lines: the same rows, for a database to sum. */
#include "render/escape.h"
#include "render/export/formats.h"
#include "render/json/json.h"

struct export_field {
	const char *name;
	enum { FIELD_EMPTY, FIELD_TEXT, FIELD_COUNT, FIELD_ADDRESS } kind;
	const char *text;
	uint64_t number;
};

enum { USUAL_FIELDS = 15, FIELDS = 18 }; /* the rest are for --wall */

struct row {
	struct export_field fields[FIELDS];
	size_t count;
};

static struct export_field text_field(const char *name, const char *text)
{
	return (struct export_field){ name, text && *text ? FIELD_TEXT : FIELD_EMPTY, text, 0 };
}

static struct export_field count_field(const char *name, bool is_known, uint64_t count)
{
	return (struct export_field){ name, is_known ? FIELD_COUNT : FIELD_EMPTY, NULL, count };
}

static struct export_field address_field(const char *name, bool is_known, uint64_t address)
{
	return (struct export_field){ name, is_known ? FIELD_ADDRESS : FIELD_EMPTY, NULL, address };
}

/* Without its file, all that is known of a binary's code is where in that file it lies. */
static struct row row_of(const struct export_sample *sample, const char *build_id, bool is_wall)
{
	const struct code_location *location = sample->locations[0];
	const struct image *image = location->resolved.image;
	const struct data_access *access = sample->access;
	bool is_typed = access && access->class == CLASS_TYPED, is_file = image->request.kind == BINARY_FILE;

	return (struct row){
		{
			text_field("event", sample->event->name),
			text_field("build_id", build_id),
			text_field("dso", image->request.path),
			address_field("address",
				      !is_file || location->resolved.symbol || binary_path(image->binary),
				      location->resolved.address),
			address_field("file_offset", is_file, location->ip.offset),
			text_field("function",
				   location_function_name(&location->frames[location->frame_count - 1])),
			text_field("inlined",
				   location->frames->inlined ? location->frames->inlined->name : NULL),
			text_field("file", location->line.file ? location->line.file->path : NULL),
			count_field("line", location->line.file, location->line.line),
			text_field("type", access ? data_access_full_type_name(access) : NULL),
			text_field("field", is_typed ? access->path : NULL),
			count_field("field_offset", is_typed, is_typed ? access->offset : 0),
			count_field("samples", true, sample->tally.samples),
			count_field("period", true, sample->tally.period),
			count_field("weight", true, sample->weight),
			text_field("state", state_name(sample->state)),
			text_field("lock", sample->lock),
			count_field("idle", true, sample->is_idle),
		},
		is_wall ? FIELDS : USUAL_FIELDS
	};
}

static void write_rows(struct buffer *out, const struct export_view *export,
		       void (*write)(struct buffer *out, const struct row *row))
{
	vec_for_each (sample, &export->samples) {
		struct build_id id = image_build_id(sample->locations[0]->resolved.image);
		struct build_id_text id_text = build_id_text(&id);
		struct row row = row_of(sample, id_text.hex, export->is_wall);

		write(out, &row);
		buffer_char(out, '\n');
	}
}

/* A spreadsheet takes a cell for a formula by its first character, unless an apostrophe comes before that. */
static void write_csv_text(struct buffer *out, const char *text)
{
	char first = text[strspn(text, " ")];

	buffer_text(out, first && strchr("=+-@", first) ? "\"'" : "\"");
	while (*text) {
		size_t length = strcspn(text, "\"");

		escape_sized(out, text, length);
		buffer_repeat(out, '"', text[length] ? 2 : 0);
		text += length + (text[length] != '\0');
	}
	buffer_char(out, '"');
}

static void write_csv_row(struct buffer *out, const struct row *row)
{
	array_for_each (field, row->fields, row->count) {
		buffer_repeat(out, ',', field > row->fields);
		if (field->kind == FIELD_TEXT) {
			write_csv_text(out, field->text);
		} else if (field->kind == FIELD_COUNT) {
			buffer_decimal(out, field->number, 0);
		} else if (field->kind == FIELD_ADDRESS) {
			buffer_address(out, field->number);
		}
	}
}

void export_csv(struct buffer *out, const struct export_view *export)
{
	buffer_text(
		out,
		"event,build_id,dso,address,file_offset,function,inlined,file,line,type,field,field_offset,"
		"samples,period,weight");
	buffer_text(out, export->is_wall ? ",state,lock,idle\n" : "\n");
	write_rows(out, export, write_csv_row);
}

static void write_json_row(struct buffer *out, const struct row *row)
{
	struct json json = { .out = out };

	json_begin_inline_object(&json);
	array_for_each (field, row->fields, row->count) {
		if (field->kind == FIELD_COUNT)
			json_count(&json, field->name, field->number);
		else if (field->kind == FIELD_ADDRESS)
			json_address(&json, field->name, field->number);
		else
			json_string(&json, field->name, field->kind == FIELD_TEXT ? field->text : NULL);
	}
	json_end_object(&json);
}

void export_json_lines(struct buffer *out, const struct export_view *export)
{
	write_rows(out, export, write_json_row);
}
