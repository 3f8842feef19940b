/*
 * The line that a loop's author would point to. The branches that leave a loop come from its condition, or
 * from a `break` inside it. But they may lie in an iterator or an accessor that was inlined there, so each is
 * followed out to the function that the loop is written in.
 */
#include <ctype.h>
#include <strings.h>

#include "analysis/ownership.h"
#include "base/text.h"
#include "view/cell.h"
#include "view/listing/steps.h"

enum { MOST_LINES_ABOVE = 2000, MOST_BRANCHES = 32 };

/* Of a loop's instructions, in percent: an inlined function may hold the loop, or surely does. */
enum { MOST_OF_LOOP = 51, ALL_OF_LOOP = 90 };

/* The later, the surer. */
enum line_evidence {
	EVIDENCE_NONE,
	EVIDENCE_BRANCH, /* only the branch's own line is known */
	EVIDENCE_ABOVE, /* a loop's statement encloses that line */
	EVIDENCE_LIBRARY_CALL, /* the loop is a library's, as with std::accumulate() or fold() */
	EVIDENCE_KEYWORD,
};

struct loop_candidate {
	struct loop_line line;
	enum line_evidence evidence;
	bool goes_back; /* its branch is also the one to the loop's start */
};

struct loop_labeller {
	struct listing *listing;
	uint32_t loop, total;
	struct source_count {
		uint32_t loop, count; /* of that loop's own instructions, those of a line or inlined at it */
	} * counts; /* by source */
};

static bool is_word_byte(uint8_t byte)
{
	return isalnum(byte) || byte == '_';
}

/* Macros that are loops have names like list_for_each_entry and TAILQ_FOREACH. */
static bool is_loop_word(const char *word, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if ((length - i >= strlen("foreach") &&
		     !strncasecmp(word + i, "foreach", strlen("foreach"))) ||
		    (length - i >= strlen("for_each") &&
		     !strncasecmp(word + i, "for_each", strlen("for_each"))))
			return true;
	return text_word_number("for while do loop DO", word, length) >= 0;
}

/* A keyword counts where a statement can start, which leaves out most comments and strings. */
static bool has_loop_keyword(struct span text)
{
	bool may_start = true;

	for (size_t at = 0, end; at < text.size; at = end) {
		const char *here = (const char *)text.data + at;

		for (end = at + 1; end < text.size && is_word_byte(*here) && is_word_byte(text.data[end]);)
			end++;
		if (*here == '"' || (*here == '/' && end < text.size && here[1] == '/'))
			break;
		if (may_start && is_loop_word(here, end - at) &&
		    (end == text.size || strchr(" \t({\r", text.data[end])))
			return true;
		if (!isspace(text.data[at]))
			may_start = strchr(";{}):=>", *here) || text_word_number("else", here, end - at) >= 0;
	}
	return false;
}

/* In columns; SIZE_MAX for a line that says nothing of the nesting. */
static size_t depth_of_line(struct span text)
{
	enum { TAB_WIDTH = 8 };
	struct span rest = without_indent(text);
	size_t depth = 0, word = 0;

	while (word < rest.size && is_word_byte(rest.data[word]))
		word++;
	bool is_label = word && word + 1 == rest.size && rest.data[word] == ':';

	if (!rest.size || is_label || strchr("#/{", *rest.data))
		return SIZE_MAX;
	for (const uint8_t *at = text.data; at < rest.data; at++)
		depth += *at == '\t' ? TAB_WIDTH - depth % TAB_WIDTH : 1;
	return depth;
}

/* By indentation; 0 if there is none. */
static uint32_t enclosing_loop_line(const struct listing *listing, const struct listing_source *source)
{
	const struct source_text *text =
		source->text.size ? listing_source_text(listing, source->place) : NULL;
	size_t depth = depth_of_line(source->text);

	for (uint32_t line = source->place.line;
	     text && depth && --line && source->place.line - line < MOST_LINES_ABOVE;) {
		struct span above = source_text_line(text, line);

		if (depth_of_line(above) >= depth)
			continue;
		if (has_loop_keyword(above))
			return line;
		depth = depth_of_line(above);
	}
	return 0;
}

static bool has_share(const struct loop_labeller *labeller, const struct listing_source *source,
		      unsigned percent)
{
	return labeller->counts[source->index].count * UINT64_C(100) >= (uint64_t)percent * labeller->total;
}

/* Whether the function that the line is in has so much of the loop. */
static bool holds(const struct loop_labeller *labeller, const struct listing_source *source, unsigned percent)
{
	return !source->caller || has_share(labeller, source->caller, percent);
}

/* In a library's own function, the lines in that function's folder are the author's too. */
static bool is_authors(const struct listing *listing, const struct listing_source *source)
{
	const struct source_file *file = source->place.file, *home = listing->declared.file;

	return !source->caller || source_rank(listing->function.image, file) >= RANK_PROGRAM ||
	       (file && home && !strncmp(file->path, home->path, path_base(home->path) - home->path));
}

static bool is_line_of_parent(const struct loop_labeller *labeller, const struct listing_source *source,
			      uint32_t line)
{
	uint32_t parent = labeller->listing->graph.loops[labeller->loop].parent;
	const struct loop_line *outer = parent == NO_INDEX ? NULL : &labeller->listing->loop_lines[parent];

	return outer && outer->place.file == source->place.file && outer->place.line == line;
}

/* A loop in one line without a keyword is a macro's or the compiler's, not the one around it. */
static uint32_t line_above(const struct loop_labeller *labeller, const struct listing_source *source)
{
	uint32_t line = enclosing_loop_line(labeller->listing, source);

	return is_line_of_parent(labeller, source, line) && has_share(labeller, source, ALL_OF_LOOP) ? 0
												     : line;
}

static struct loop_candidate candidate_at(const struct listing_source *source, uint32_t line,
					  enum line_evidence evidence)
{
	return (struct loop_candidate){ { { source->place.file, line }, source->file_label },
					evidence,
					false };
}

static struct loop_candidate candidate_of(const struct loop_labeller *labeller,
					  const struct listing_source *source)
{
	const struct listing *listing = labeller->listing;
	struct loop_candidate found = { .evidence = EVIDENCE_NONE };
	bool is_in_library = false;

	for (uint32_t above; source; source = source->caller) {
		if (!is_authors(listing, source))
			is_in_library |= holds(labeller, source, ALL_OF_LOOP);
		else if (!source->place.file || !source->place.line || !holds(labeller, source, MOST_OF_LOOP))
			continue;
		else if (has_loop_keyword(source->text) &&
			 !(found.evidence && is_line_of_parent(labeller, source, source->place.line)))
			return candidate_at(source, source->place.line, EVIDENCE_KEYWORD);
		else if (found.evidence)
			break;
		else if (is_in_library)
			return candidate_at(source, source->place.line, EVIDENCE_LIBRARY_CALL);
		else if ((above = line_above(labeller, source)))
			return candidate_at(source, above, EVIDENCE_ABOVE);
		else if (holds(labeller, source, ALL_OF_LOOP))
			found = candidate_at(source, source->place.line, EVIDENCE_BRANCH);
	}
	return found;
}

static bool is_better(struct loop_candidate a, struct loop_candidate b)
{
	if (a.evidence != b.evidence)
		return a.evidence > b.evidence;
	return a.goes_back != b.goes_back ? a.goes_back : a.line.place.line < b.line.place.line;
}

static bool is_inside(const struct graph *graph, uint32_t block, uint32_t loop)
{
	uint32_t inner = graph->blocks[block].loop;

	while (inner != NO_INDEX && graph->loops[inner].depth > graph->loops[loop].depth)
		inner = graph->loops[inner].parent;
	return inner == loop;
}

static void count_sources(struct loop_labeller *labeller, const struct block *block)
{
	array_for_each (line, labeller->listing->lines + block->first, block->count) {
		if (!line->source->place.line || line->insn->flags & INSN_NOP)
			continue;
		labeller->total++;
		for (const struct listing_source *source = line->source; source; source = source->caller) {
			struct source_count *counted = &labeller->counts[source->index];

			counted->count = 1 + (counted->loop == labeller->loop ? counted->count : 0);
			counted->loop = labeller->loop;
		}
	}
}

/* The last of its instructions that has a line, since compilers give some jumps none. */
static const struct listing_source *source_of_branch(const struct listing *listing, const struct block *block)
{
	for (uint32_t i = block_last(block) + 1; i-- > block->first;)
		if (listing->lines[i].source->place.line && !(listing->lines[i].insn->flags & INSN_NOP))
			return listing->lines[i].source;
	return NULL;
}

/* `next` leads from each of the loop's own blocks to another. */
static struct loop_candidate best_of(const struct loop_labeller *labeller, uint32_t first,
				     const uint32_t *next, bool only_exits)
{
	const struct graph *graph = &labeller->listing->graph;
	struct loop_candidate best = { .evidence = EVIDENCE_NONE };
	unsigned tried = 0;

	for (uint32_t index = first; index != NO_INDEX; index = next[index]) {
		const struct block *block = &graph->blocks[index];
		const struct listing_source *source = source_of_branch(labeller->listing, block);
		bool leaves = false, goes_back = false;

		array_for_each (successor, block->successors, block->successor_count) {
			leaves |= !is_inside(graph, *successor, labeller->loop) &&
				  !graph->blocks[*successor].is_landing_pad;
			goes_back |= *successor == graph->loops[labeller->loop].header;
		}
		if (!source || (only_exits && !leaves) || tried++ >= (goes_back ? 2 : 1) * MOST_BRANCHES)
			continue;
		struct loop_candidate candidate = candidate_of(labeller, source);
		candidate.goes_back = goes_back;
		best = is_better(candidate, best) ? candidate : best;
	}
	return best;
}

void listing_add_loop_lines(struct listing *listing, struct arena *arena)
{
	const struct graph *graph = &listing->graph;

	listing->loop_lines = arena_array(arena, struct loop_line, graph->loop_count);
	if (!graph->loop_count || !listing->source_count)
		return;
	struct loop_labeller labeller = { listing, .counts = arena_array(arena, struct source_count,
									 listing->source_count) };
	uint32_t *firsts = arena_array(arena, uint32_t, graph->loop_count),
		 *next = arena_array(arena, uint32_t, graph->block_count);

	memset(firsts, 0xff, graph->loop_count * sizeof *firsts); /* NO_INDEX */
	for (uint32_t block = graph->block_count; block--;) {
		if (graph->blocks[block].loop == NO_INDEX)
			continue;
		next[block] = firsts[graph->blocks[block].loop];
		firsts[graph->blocks[block].loop] = block;
	}
	for (; labeller.loop < graph->loop_count; labeller.loop++) {
		labeller.total = 0;
		for (uint32_t block = firsts[labeller.loop]; block != NO_INDEX; block = next[block])
			count_sources(&labeller, &graph->blocks[block]);

		struct loop_candidate best = best_of(&labeller, firsts[labeller.loop], next, true);
		listing->loop_lines[labeller.loop] =
			(best.evidence ? best : best_of(&labeller, firsts[labeller.loop], next, false)).line;
	}
}
