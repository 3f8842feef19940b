#include "view/layout/wording.h"

#include <inttypes.h>
#include <math.h>

#include "base/naming/short_names.h"
#include "base/text.h"

const char *wording_of_hold(const struct piece *piece)
{
	if (piece->pin == PIN_FIRST)
		return piece->members->is_base	       ? "base class"
		       : piece->members->is_artificial ? "vtable pointer"
						       : "may be cast to";
	return piece->pin == PIN_LAST ? "may be longer" : piece->pin == PIN_OFFSET ? "pinned" : NULL;
}

const char *wording_of_whole(const struct findings *findings, struct arena *arena)
{
	return findings->measures_time
		       ? "the whole time"
		       : arena_printf(arena, "all %s", findings->event ? findings->event->name : "samples");
}

/* Rounded up, as befits a bound. The samples of time may have missed what another event shows. */
static const char *with_gain(const char *advice, double percent, const char *whole, struct arena *arena)
{
	double tenths = ceil(10 * percent - 1e-6);

	if (percent <= 0)
		return arena_printf(arena, "%s No share of %s was seen that this could save.", advice, whole);
	return arena_printf(arena, "%s That would save at most %.*f%% of %s (an upper bound).", advice,
			    tenths < 100, tenths < 100 ? tenths / 10 : ceil(tenths / 10), whole);
}

static const char *summary_without_stalls(const struct layout_type *type, const struct advice *advice,
					  struct arena *arena)
{
	static const char *const causes[CAUSE_COUNT] = {
		[CAUSE_MISPREDICT] = "mispredicted branches",
		[CAUSE_DEPENDENCY_CHAIN] = "a chain of steps that wait for each other",
		[CAUSE_SLOW_INSTRUCTION] = "slow instructions, such as divisions or uncontended atomics",
		[CAUSE_NOT_VECTORISED] = "a loop that takes one element at a time",
		[CAUSE_CONTENTION] = "threads that contend for its data",
		[CAUSE_ALLOCATION] = "growing containers",
		[CAUSE_COPYING] = "copying",
		[CAUSE_UNOPTIMISED] = "unoptimised code",
	};

	if (type->cause)
		return arena_printf(arena,
				    "No advice: its time is put down to %s (%s), and not to cache misses. "
				    "`hotlens why` has the remedy.",
				    causes[advice->other_cause], type->cause);
	if (advice->is_judged)
		return "No advice: its accesses were seen to hit the cache, or to cost little where they "
		       "miss, so another layout would gain nothing.";
	return "No advice: nothing shows that its samples are stalls on memory, and only those would gain "
	       "from fewer cache lines.";
}

static const char *summary_of_order(const struct layout_type *type, struct arena *arena)
{
	struct buffer text = { 0 };

	buffer_text(&text, "Reorder the members:");
	if (type->saved.aligned >= 1)
		buffer_printf(&text, " the hot code would touch %.0f%% fewer cache lines, and",
			      type->saved.aligned);
	if (type->after.size == type->before.size)
		buffer_text(&text, " the size would stay the same.");
	else
		buffer_printf(&text, " the size would go from %" PRIu64 " to %" PRIu64 " bytes.",
			      type->before.size, type->after.size);

	return buffer_move_to_arena(&text, arena);
}

static const char *summary_of(const struct layout_type *type, const struct advice *advice,
			      struct arena *arena)
{
	switch (type->verdict) {
	case VERDICT_REORDER:
		return summary_of_order(type, arena);
	case VERDICT_PAD:
		return arena_printf(arena,
				    "Pad it against false sharing, so that each thread's data starts a cache "
				    "line. The size would go from %" PRIu64 " to %" PRIu64 " bytes.",
				    type->before.size, type->after.size);
	case VERDICT_TOO_FEW_SAMPLES:
		return "Too few samples to tell. Record for longer, or with a higher -F.";
	case VERDICT_INTERFACE:
		return "No advice: it is a table of functions, and so an interface.";
	case VERDICT_FOREIGN:
		return "No advice: it belongs to the system or to a standard library.";
	case VERDICT_LOCK:
		return "No advice: it is a lock, whose members belong together.";
	case VERDICT_NO_STALLS:
		return summary_without_stalls(type, advice, arena);
	case VERDICT_FIXED:
		if (advice->shape.type->has_undescribed_member)
			return "No advice: the debug data only declares the class of a member or a base. "
			       "Build with clang's -fstandalone-debug, or gcc's -femit-class-debug-always.";
		return advice->shape.type->is_packed
			       ? "No advice: it is packed, so its layout is probably a format."
			       : "No advice: the usual rules do not give its present layout (virtual bases, "
				 "variants or unnamed bit-fields), so they would not foretell another.";
	default:
		return type->split.kind ? "Nothing to gain from another order, but a split would help."
					: "Nothing to gain from another order.";
	}
}

static void add_note(struct layout_type *type, const char *key, const char *text)
{
	vec_push(&type->notes, (struct layout_note){ key, text });
}

static void note_split(struct layout_type *type, const char *whole, struct arena *arena)
{
	const struct split *split = &type->split;
	struct buffer text = { 0 };

	buffer_text(&text, split->kind == SPLIT_ARRAYS
				   ? "Give each of these members an array of its own:"
				   : "Move the cold members to a second array, and keep only these:");
	for (uint32_t i = 0; i < type->hot_members.count; i++)
		buffer_printf(&text, "%s %s", i ? "," : "",
			      name_shorten_in(arena, type->hot_members.names[i]));
	buffer_printf(&text,
		      ". The loops that step through the objects would then fetch %.2f cache lines for each, "
		      "against %.2f today",
		      split->lines_split, split->lines_today);
	if (type->verdict == VERDICT_REORDER)
		buffer_printf(&text, " and %.2f in the new order", split->lines_reordered);
	buffer_char(&text, '.');
	add_note(type, "split",
		 with_gain(buffer_move_to_arena(&text, arena), split->most_gain, whole, arena));
}

static void note_changes(struct layout_type *type, const struct advice *advice, struct arena *arena)
{
	static const char *const cautions[] = {
		[LANGUAGE_C] = " Initialisers that go by position must follow the new order.",
		[LANGUAGE_CXX] = " Construction, and initialisers that go by position, follow the new order.",
		[LANGUAGE_RUST] = " rustc keeps an order only under #[repr(C)].",
		[LANGUAGE_FORTRAN] = " Constructors that go by position must follow the new order.",
		[LANGUAGE_OTHER] = "",
	};
	unsigned line = advice->pattern.cache_line;

	if (advice->depends_on_alignment)
		add_note(type, "alignment",
			 arena_printf(arena,
				      "The gain depends on the objects' alignment: it is %.0f%% if they "
				      "start on a cache line, and %.0f%% if they lie anywhere. Align the "
				      "type, and its allocations, to %u bytes.",
				      type->saved.aligned, MAX(type->saved.average, 0), line));
	if (type->verdict == VERDICT_PAD)
		add_note(type, "alignment",
			 arena_printf(
				 arena,
				 "Objects from malloc() are not aligned to %u bytes; use aligned_alloc().",
				 line));
	add_note(
		type, "abi",
		arena_printf(arena,
			     "The layout may be ABI: leave it if other binaries, files or casts rely on it, "
			     "or hold members with --pin.%s",
			     type->verdict == VERDICT_REORDER ? cautions[advice->shape.type->language] : ""));
}

void wording_of_type(struct layout_type *type, const struct advice *advice, const char *whole,
		     struct arena *arena)
{
	type->summary = summary_of(type, advice, arena);
	if (type->changes_layout)
		type->summary = with_gain(type->summary, type->most_gain, whole, arena);
	if (type->split.kind)
		note_split(type, whole, arena);
	if (advice->has_conflict_in_line)
		add_note(type, "threads",
			 "Different threads use members that share a cache line, and one writes. To see "
			 "whether they do so in the same object, record with `hotlens run --memory`.");
	if (verdict_changes_layout(advice->verdict) || type->split.kind)
		note_changes(type, advice, arena);
}

static const char *member_name(const struct advice *advice, uint32_t index)
{
	return advice->shape.type->members[index].name ?: "an anonymous member";
}

/* Those that hold back a hot member explain the advice. */
static void word_orders(struct buffer *text, const struct advice *advice,
			const struct member_dependencies *dependencies)
{
	enum { MOST_NAMED = 4 };
	unsigned count = 0;

	vec_for_each (order, &dependencies->orders)
		if (advice->pattern.piece_heat[shape_piece_of(&advice->shape, order->later) -
					       advice->shape.pieces] > 0 &&
		    count++ < MOST_NAMED)
			buffer_printf(text,
				      count > 1 ? ", %s after %s"
						: " A member stays after those that its initialiser or "
						  "declaration uses: %s after %s",
				      member_name(advice, order->later), member_name(advice, order->earlier));
	if (count > MOST_NAMED)
		buffer_printf(text, ", and %u more", count - MOST_NAMED);
	buffer_text(text, count ? "." : "");
}

void wording_of_construction(struct layout_type *type, const struct advice *advice,
			     const struct member_dependencies *dependencies, struct arena *arena)
{
	struct buffer text = { 0 };
	bool is_reordered = advice->verdict == VERDICT_REORDER;

	if (is_reordered || advice->verdict == VERDICT_NOTHING_TO_GAIN)
		word_orders(&text, advice, dependencies);
	if (is_reordered && dependencies->unseen_constructors)
		buffer_text(&text, " A constructor's source was not found: check that its initialisers read "
				   "no member that now comes later.");
	if (is_reordered && dependencies->given_this != NO_INDEX)
		buffer_printf(
			&text,
			" %s is initialised with `this`: check that it reads no member that now comes later.",
			member_name(advice, dependencies->given_this));
	if (is_reordered && dependencies->has_initialiser_lists)
		buffer_text(&text, " Constructors' initialisers will run in the new order, whatever their "
				   "lists say; sort those to quiet -Wreorder.");
	if (text.size) {
		add_note(type, "construction", buffer_drain(&text, arena) + 1);
		type->caution = is_reordered ? vec_last(&type->notes)->text : NULL;
	}
	buffer_deinit(&text);
}

const char *wording_of_data(const struct sharer *sharer, struct arena *arena)
{
	const char *path = sharer->access.class == CLASS_TYPED ? sharer->access.path : NULL;

	return arena_printf(arena, "%s%s%s",
			    sharer->variable ? sharer->variable : data_access_type_name(&sharer->access),
			    path ? "." : "", path ? path : "");
}

static const char *remedy_of(const struct shared_line *line, unsigned cache_line, struct arena *arena)
{
	static const char *const remedies[] = {
		[NEIGHBOURS_UNKNOWN] = "Align each thread's data",
		[NEIGHBOURS_MEMBERS] = "Align the first member that each thread uses",
		[NEIGHBOURS_ELEMENTS] = "Wrap each element in a struct, and align that",
		[NEIGHBOURS_OBJECTS] = "Align the type, and so pad it,",
		[NEIGHBOURS_VARIABLES] = "Align each of the variables",
	};

	if (line->kind == SHARING_TRUE && line->on_lock)
		return "The threads contend for this lock, so padding will not help. Take it less often, "
		       "hold it for less "
		       "time, or split it into several that each guard a part of the data.";
	if (line->kind == SHARING_TRUE)
		return "Padding will not help, since the threads use the same bytes. Give each thread a copy "
		       "and combine them later, or write less often.";
	if (line->in_foreign)
		return arena_printf(
			arena,
			"The bytes lie inside %s, which is not yours to pad. Give each thread an object of "
			"its own, or use this one less often.",
			line->in_foreign->foreign.name
				? name_shorten_in(arena, line->in_foreign->foreign.name)
				: "a library's struct");
	return arena_printf(arena, "%s to %u bytes, with alignas(%u).%s", remedies[line->neighbours],
			    cache_line, cache_line,
			    line->kind == SHARING_FALSE ? ""
			    : line->on_lock		? " That will not help the lock, which is contended."
					    : " That will not help the bytes that are truly shared.");
}

static const char *title_of_lock(const struct sharer *sharer, struct arena *arena)
{
	const char *lock = sharer->lock.name ? name_shorten_in(arena, sharer->lock.name) : NULL;
	const char *owner = sharer->variable ? sharer->variable
			    : sharer->access.class == CLASS_TYPED && sharer->access.path
				    ? sharer->access.type->name
				    : NULL;

	if (!lock)
		return owner ? arena_printf(arena, "Contended lock in %s", owner) : "Contended lock";
	if (!owner || text_equal(owner, lock))
		return arena_printf(arena, "Contended lock, a %s", lock);
	return arena_printf(arena, "Contended lock, a %s in %s", lock, owner);
}

void wording_of_line(struct layout_line *line, const struct layout_view *view, struct arena *arena)
{
	static const char *const kinds[] = {
		[SHARING_FALSE] = "False", [SHARING_TRUE] = "True", [SHARING_MIXED] = "False and true"
	};
	static const char *const phrases[] = {
		[NEIGHBOURS_UNKNOWN] = "in",
		[NEIGHBOURS_MEMBERS] = "between members of one",
		[NEIGHBOURS_ELEMENTS] = "between neighbouring elements of",
		[NEIGHBOURS_OBJECTS] = "between neighbouring objects of",
		[NEIGHBOURS_VARIABLES] = "between its neighbours and",
	};
	const struct shared_line *shared = line->line;
	const struct sharer *hottest = shared->sharers.items;

	vec_for_each (sharer, &shared->sharers)
		hottest = sharer->samples > hottest->samples ? sharer : hottest;
	bool names_type =
		shared->neighbours == NEIGHBOURS_MEMBERS || shared->neighbours == NEIGHBOURS_OBJECTS;
	line->title = arena_printf(
		arena, "%s sharing %s %s", kinds[shared->kind], phrases[shared->neighbours],
		names_type ? data_access_type_name(&hottest->access) : wording_of_data(hottest, arena));
	if (shared->kind == SHARING_TRUE && shared->on_lock)
		line->title = title_of_lock(shared->on_lock, arena);
	line->remedy = remedy_of(shared, view->cache_line, arena);
	line->summary = with_gain(line->remedy, line->most_gain, view->whole, arena);
}

const char *wording_of_sharing(const struct sharing *sharing, struct arena *arena)
{
	double known = percent_of(sharing->known_samples, sharing->known_samples + sharing->unknown_samples);

	if (!sharing->has_threads && !sharing->lines.count)
		return NULL;
	const char *finding =
		sharing->lines.count || !sharing->known_samples ? "" : "No contended cache line was seen. ";

	if (sharing->unproven_lines)
		finding = arena_printf(arena,
				       "Threads take turns on %" PRIu64
				       " %scache line%s, but nothing shows that they ran at the same time. ",
				       sharing->unproven_lines, sharing->lines.count ? "more " : "",
				       sharing->unproven_lines == 1 ? "" : "s");
	return arena_printf(
		arena, "%sThe address is known for %.0f%% of the sampled accesses.%s", finding, known,
		sharing->has_addresses
			? ""
			: " To find false sharing in more than globals, record with `hotlens run --memory`.");
}
