/* The list of `locks`. */
#include "render/json/documents.h"

static void write_row(struct json *json, const struct lock_row *row)
{
	static const char *const roles[LINE_ROLES] = { "waiters", "holders", "wakers" };

	json_string(json, "name", row->lock->lock);
	json_string(json, "kind", row->kind);
	json_bool(json, "idle", row->is_idle);
	json_count(json, "nanoseconds", row->lock->time);
	json_number(json, "percent", row->percent);
	json_count(json, "threads", row->lock->threads);
	if (row->lock->count)
		json_count(json, "waits", row->lock->count);
	else
		json_null(json, "waits");
	for (enum line_role role = 0; role < LINE_ROLES; role++) {
		json_each (json, roles[role], line, &row->lines[role]) {
			json_source_place(json, line->line->own.line);
			json_string(json, "source", line->source);
			json_string(json, "function", line->function);
			json_string(json, "dso", line->line->own.at.image->name);
			json_string(json, "calling", line->callee);
			json_count(json, "nanoseconds", line->line->time);
			json_number(json, "percent", line->percent);
		}
	}
}

void render_locks_json(struct json *json, const struct locks_view *view)
{
	json_count(json, "thread_nanoseconds", view->total);
	json_count(json, "waiting_nanoseconds", view->waiting);
	json_count(json, "idle_nanoseconds", view->idle);
	json_each (json, "locks", row, &view->rows)
		write_row(json, row);
	json_begin_array(json, "notes");
	vec_for_each (note, &view->notes)
		json_string(json, NULL, *note);
	json_end_array(json);
}
