#include "view/locks/locks_view.h"

#include <inttypes.h>

#include "analysis/waiting/kinds.h"
#include "view/own_code.h"

enum { SHARE_WIDTH = 7, TIME_WIDTH = 9, ROLE_WIDTH = 9 };

/* Without a symbol's version. */
static const char *callee_name_of(const struct waiting_line *line, struct arena *arena)
{
	const char *name = line->callee.symbol ? plain_function_name(line->callee, arena) : NULL;

	return name ? arena_strndup(arena, name, strcspn(name, "@")) : NULL;
}

static struct lock_row row_of(struct locks_view *view, const struct waited_for *lock, struct sources *sources)
{
	struct lock_row row = { lock, wait_kind_name(lock->kind), percent_of(lock->time, view->total),
				.is_idle = waited_is_idle(lock) };

	for (enum line_role role = 0; role < LINE_ROLES; role++) {
		struct lock_lines *lines = &row.lines[role];

		lines->items = arena_array(&view->arena, struct lock_line, lock->lines[role].count);
		vec_for_each (line, &lock->lines[role])
			lines->items[lines->count++] =
				(struct lock_line){ line, own_code_function(line->own, &view->arena),
						    callee_name_of(line, &view->arena),
						    own_code_source(sources, line->own, &view->arena),
						    percent_of(line->time, view->total) };
	}
	return row;
}

static void add_notes(struct locks_view *view, size_t hidden, double limit)
{
	double unplaced = percent_of(view->waited.unplaced, view->total);
	bool has_nameless = false, has_others = false, has_contended = false;

	vec_for_each (row, &view->rows) {
		has_nameless |= *row->lock->lock == '(' && wait_is_on_futex(row->lock->kind);
		has_others |= row->lines[LINES_THAT_HELD].count || row->lines[LINES_THAT_WOKE].count;
		has_contended |= !row->is_idle;
	}
	if (hidden)
		vec_push(&view->notes,
			 arena_printf(&view->arena, "Locks under %g%%, not shown: %zu", limit, hidden));
	if (unplaced >= 1)
		vec_push(&view->notes, arena_printf(&view->arena,
						    "The recording does not tell what %.0f%% of the time was "
						    "spent waiting for. `hotlens run --wall` does.",
						    unplaced));
	if (has_nameless)
		vec_push(&view->notes,
			 "A name needs debug data, and whole stacks as `hotlens run --wall` records them.");
	if (has_contended && !has_others)
		vec_push(&view->notes,
			 "`hotlens run --wall --sampler ptrace` also records where a mutex's holder is.");
}

static void word_heading(struct locks_view *view)
{
	struct buffer out = { 0 };

	buffer_text(&out, "Waiting for locks: ");
	word_elapsed_time(&out, view->waiting);
	buffer_text(&out, " of the threads' ");
	word_elapsed_time(&out, view->total);
	if (view->idle) {
		buffer_text(&out, ", and another ");
		word_elapsed_time(&out, view->idle);
		buffer_text(&out, " idle");
	}
	view->heading = buffer_move_to_arena(&out, &view->arena);
}

void locks_view_build(struct locks_view *view, struct code_store *code, const struct profile *profile,
		      const struct locks_options *options)
{
	struct sources *sources = sources_create(&options->sources, code->warnings);
	struct owners owners;
	size_t hidden = 0;

	*view = (struct locks_view){
		.total = profile->events[profile->recording.header->wall->index].total.period
	};
	owners_init(&owners, code);
	waited_list_init(&view->waited, &owners, profile, profile->wait_sites);
	owners_deinit(&owners);
	vec_for_each (waited, &view->waited.items) {
		if (!waited->lock)
			continue;
		view->waiting += waited->time - waited->idle_time;
		view->idle += waited->idle_time;
		if (percent_of(waited->time, view->total) >= options->percent_limit)
			vec_push(&view->rows, row_of(view, waited, sources));
		else
			hidden++;
	}
	word_heading(view);
	add_notes(view, hidden, options->percent_limit);
	sources_warn_missing(sources);
	sources_destroy(sources);
}

void locks_view_deinit(struct locks_view *view)
{
	waited_list_deinit(&view->waited);
	vec_deinit(&view->rows);
	vec_deinit(&view->notes);
	arena_deinit(&view->arena);
}

void lock_title_cells(struct cells *cells, const struct lock_row *row)
{
	const struct waited_for *lock = row->lock;

	word_percent(cell_add(cells, CELL_SHARE, row->is_idle ? STYLE_FAINT : style_of_percent(row->percent),
			      "Share", SHARE_WIDTH, .percent = row->percent),
		     row->percent);
	word_elapsed_time(cell_add(cells, CELL_NUMBER, STYLE_PLAIN, "Time", TIME_WIDTH, .gap = 1),
			  lock->time);
	buffer_text(cell_add(cells, CELL_NAME, STYLE_BOLD, "Lock", .gap = 2), lock->lock);
	struct buffer *about = cell_add(cells, CELL_TEXT, STYLE_FAINT, "About", .gap = 2);

	buffer_printf(about, "%s, %u thread%s", row->kind, lock->threads, plural(lock->threads));
	if (lock->count)
		buffer_printf(about, ", %" PRIu64 " wait%s", lock->count, plural(lock->count));
}

void lock_line_cells(struct cells *cells, const struct lock_line *line, enum line_role role)
{
	static const char *const roles[LINE_ROLES] = { "waited at", "held at", "woken by" };

	word_elapsed_time(
		cell_add(cells, CELL_NUMBER, STYLE_PLAIN, "Time", TIME_WIDTH, .gap = SHARE_WIDTH + 1),
		line->line->time);
	buffer_text(cell_add(cells, CELL_TEXT, STYLE_PLAIN, "Role", ROLE_WIDTH, .gap = 2), roles[role]);
	word_own_place(
		cell_add(cells, CELL_PATH, STYLE_SOURCE, "Line", .gap = 1, .code = &line->line->own.at),
		line->line->own);
	struct buffer *function = cell_add(cells, CELL_NAME, STYLE_PLAIN, "Function", .gap = 2);

	word_name(function, line->function);
	if (line->callee && role == LINES_THAT_HELD) {
		buffer_text(function, ", calling ");
		word_name(function, line->callee);
	}
}
