#include "view/types/uses.h"

enum { FUNCTION_WIDTH = 8, INSTRUCTION_WIDTH = 32, PLACE_WIDTH = 16, SOURCE_WIDTH = 20 };

static int hottest_first(const void *left, const void *right)
{
	const struct use_row *a = left, *b = right;

	int order = COMPARE(b->tally.period, a->tally.period);
	return order ?: resolved_compare(a->listed.resolved, b->listed.resolved) ?: COMPARE(a->key.member, b->key.member);
}

static struct use_row *row_for(struct table *rows, struct resolved_address resolved, uint32_t member)
{
	struct use_key key = { resolved.image->index, member, resolved.address };

	return table_insert(rows, &key, NULL);
}

static void add_sampled(struct table *rows, const struct member_costs *costs, uint32_t member)
{
	array_for_each (use, costs->uses, costs->use_count) {
		array_for_each (each, use->instructions, use->instruction_count) {
			struct use_row *row = row_for(rows, each->resolved, member);

			row->listed = (struct listed_access){
				each->resolved, .access = { .reads = each->reads, .writes = each->writes },
				.instruction = "", .file = use->file, .line = use->line.line
			};
			row->function = use->function;
			row->tally = *each->tallies;
		}
	}
}

static void add_listed(const struct member_uses *uses, struct table *rows, const struct access_list *list)
{
	vec_for_each (listed, &list->items) {
		if (listed->access.type->identity != uses->type->identity)
			continue;
		uint32_t member = outline_find(uses->outline, &listed->access);
		if (member < uses->member || member >= uses->outline->rows[uses->member].end)
			continue;
		struct use_row *row = row_for(rows, listed->resolved, member);
		row->listed = *listed;
		row->function = listed->function;
	}
}

void member_uses_gather(struct member_uses *uses, const struct hot_type *hot, const struct access_list *list)
{
	struct table rows = TABLE_OF(struct use_row, key);

	uses->hot = hot;
	for (uint32_t i = uses->member; hot && i < uses->outline->rows[uses->member].end; i++)
		add_sampled(&rows, &hot->members[i], i);
	uses->sampled_count = rows.count;
	if (list)
		add_listed(uses, &rows, list);
	vec_deinit(&uses->rows);
	uses->rows.items = table_release(&rows, &uses->rows.count);
	vec_sort(&uses->rows, hottest_first);
}

static void fill_row(struct cells *cells, const struct cell_table *table, size_t index)
{
	static const struct use_row blank = { .listed.instruction = "", .function = "" };
	const struct member_uses *uses = table->view;
	const struct use_row *row = index < table->count ? &uses->rows.items[index] : &blank;
	const struct listed_access *listed = &row->listed;
	const char *path = uses->outline->rows[row->key.member].path;
	double percent = row->tally.samples ? hot_type_percent(uses->hot, 0, row->tally) : 0;
	struct span source = without_indent(listed->source);

	cell_add(cells, CELL_SHARE, style_of_percent(percent), "Percent", .percent = percent);
	if (row->tally.samples)
		buffer_hundredths(&cells->text, percent, 0);
	buffer_printf(cell_add(cells, CELL_TEXT, STYLE_NOTE, ""), "%c%c", listed->access.reads ? 'R' : ' ',
		      listed->access.writes ? 'W' : ' ');
	buffer_text(cell_add(cells, CELL_NAME, row->tally.samples ? STYLE_BOLD : STYLE_PLAIN, "Function",
			     FUNCTION_WIDTH),
		    row->function);
	buffer_text(cell_add(cells, CELL_TEXT, .title = "Instruction", INSTRUCTION_WIDTH,
			     .code = &listed->resolved),
		    listed->instruction);
	if (outline_has_members(uses->outline, uses->member))
		buffer_text(cell_add(cells, CELL_TEXT, STYLE_NOTE, "Member", PLACE_WIDTH), path ? path : "");
	cell_add(cells, CELL_PATH, STYLE_FAINT, "Line", PLACE_WIDTH);
	if (listed->file)
		buffer_printf(&cells->text, "%s:%u", listed->file, listed->line);
	buffer_add(cell_add(cells, CELL_SOURCE, STYLE_SOURCE, "Source", SOURCE_WIDTH), source.data,
		   source.size);
}

struct cell_table member_uses_table(const struct member_uses *uses)
{
	return (struct cell_table){ fill_row, uses->rows.count, uses, NULL };
}
