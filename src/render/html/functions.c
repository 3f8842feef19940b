/* The table of functions and the flame graphs. */
#include "code/symbol_names.h"
#include "render/html/parts.h"

enum { MOST_ROWS = 3000 }; /* besides those that have a listing */
enum { KEY_BINARY, KEY_FUNCTION };

enum { ROOM_IN_A_ROW = 76 };

/* What is shown in place of a name that is too long; null for any other. */
static void write_fitted(struct json *json, const char *name, size_t room)
{
	struct buffer scratch = { 0 };
	const char *fitted = name_fitted(name, room, &scratch);

	if (fitted == name)
		json_null(json, NULL);
	else
		json_string(json, NULL, fitted);
	buffer_deinit(&scratch);
}

static void write_row(const struct html_writer *writer, const struct report_row *row)
{
	const struct report *report = &writer->page->report;
	struct json *json = writer->json;

	json_begin_array(json, NULL);
	json_string(json, NULL, row->cells[KEY_FUNCTION] + LEVEL_PREFIX_LENGTH);
	json_string(json, NULL, row->cells[KEY_BINARY]);
	json_count(json, NULL, row->sums[0].self.samples);
	json_number(json, NULL, report_measure(report, writer->event->table, row, COLUMN_OVERHEAD, 0));
	json_number(json, NULL, report_measure(report, writer->event->table, row, COLUMN_CHILDREN, 0));
	html_write_link(writer, NULL, row->item.location->resolved);
	write_fitted(json, row->cells[KEY_FUNCTION] + LEVEL_PREFIX_LENGTH, ROOM_IN_A_ROW);
	json_end_array(json);
}

static void write_table(const struct html_writer *writer)
{
	const struct report_table *table = writer->event->table;
	size_t omitted = 0;
	double share = 0;

	json_begin_array(writer->json, "functions");
	for (size_t i = 0; i < table->rows.count; i++) {
		const struct report_row *row = table->rows.items[i];

		if (i < MOST_ROWS ||
		    (row->sums[0].self.samples &&
		     page_listing_at(writer->page, html_event(writer), row->item.location->resolved) <
			     writer->listing_count)) {
			write_row(writer, row);
			continue;
		}
		omitted++;
		share += report_measure(&writer->page->report, table, row, COLUMN_OVERHEAD, 0);
	}
	json_end_array(writer->json);
	json_begin_array(writer->json, "omittedFunctions");
	if (omitted)
		html_write_remark(writer->json, "The %zu coldest rows of the table (%.2f%% of their own).",
				  omitted, share);
	if (table->hidden_rows)
		html_write_remark(writer->json, "%zu rows of the table under --percent-limit.",
				  table->hidden_rows);
	json_end_array(writer->json);
}

/* Parents come before their children. No deeper than a stack with its inlined frames. */
static void write_frames(const struct html_writer *writer, const struct call_node *node, unsigned depth,
			 double threshold)
{
	struct json *json = writer->json;

	json_begin_array(json, NULL);
	json_count(json, NULL, depth);
	json_string(json, NULL, node->location ? node->text : "all");
	json_string(json, NULL, node->location ? node->location->resolved.image->name : "");
	json_count(json, NULL, node->total.samples);
	json_number(json, NULL, node->percent);
	html_write_link(writer, NULL,
			node->location ? node->location->resolved : (struct resolved_address){ 0 });
	write_fitted(json, node->location ? node->text : "", 0);
	json_end_array(json);
	for (uint32_t i = 0; i < node->child_count && node->children[i].percent >= threshold; i++)
		write_frames(writer, &node->children[i], depth + 1, threshold);
}

static void write_flame(const struct html_writer *writer, const char *key, struct flame flame)
{
	json_begin_object(writer->json, key);
	json_number(writer->json, "threshold", flame.threshold);
	json_begin_array(writer->json, "frames");
	if (flame.root)
		write_frames(writer, flame.root, 0, flame.threshold);
	json_end_array(writer->json);
	json_end_object(writer->json);
}

void html_write_functions(const struct html_writer *writer)
{
	write_table(writer);
	write_flame(writer, "fromCallers", writer->event->from_callers);
	write_flame(writer, "fromSamples", writer->event->from_samples);
}
