#include "view/report/own_lines.h"

#define UNOWNED_WORTH_A_HINT 1.0 /* percent */

struct ranked_frame {
	const struct code_location *frame;
	const struct code_location *line; /* the same, or a copy with the line that stands for it */
	enum owner_rank rank;
};

struct ranked_file {
	const void *code; /* a file, or a binary as a whole */
	enum owner_rank rank;
};

void own_line_finder_init(struct own_line_finder *finder, const struct code_store *code, struct arena *arena)
{
	*finder = (struct own_line_finder){ arena, .frames = TABLE_OF(struct ranked_frame, frame),
					    .files = TABLE_OF(struct ranked_file, code) };
	owners_init(&finder->owners, code);
}

void own_line_finder_deinit(struct own_line_finder *finder)
{
	owners_deinit(&finder->owners);
	table_deinit(&finder->frames);
	table_deinit(&finder->files);
}

static enum owner_rank rank_of(struct own_line_finder *finder, struct image *image,
			       const struct source_file *file)
{
	const void *code = file ? (const void *)file : image;
	bool is_new;
	struct ranked_file *known = table_insert(&finder->files, &code, &is_new);

	if (is_new)
		known->rank = source_rank(image, file);
	return known->rank;
}

/*
 * Code in a function of the user's may have no line, where the compiler merged several, or that of a
 * library's macro. The line that defines the function then stands for it.
 */
static void rank_frame(struct own_line_finder *finder, struct ranked_frame *ranked)
{
	struct code_location location = *ranked->frame;
	struct image *image = location.resolved.image;

	ranked->line = ranked->frame;
	ranked->rank = location.line.file ? rank_of(finder, image, location.line.file) : RANK_RUNTIME;
	if (!location.frame || (location.line.line && ranked->rank >= RANK_PROGRAM))
		return;
	location.line = debuginfo_frame_definition(image_debuginfo(image), location.frame).place;
	if (!location.line.file)
		return;
	ranked->rank = rank_of(finder, image, location.line.file);
	if (ranked->rank >= RANK_PROGRAM)
		ranked->line = arena_copy(finder->arena, &location, sizeof location);
}

const struct code_location **own_lines_of(struct own_line_finder *finder, const struct chain *chain,
					  uint32_t trusted, uint32_t count)
{
	const struct code_location **lines = arena_array(finder->arena, const struct code_location *, count);
	struct ranked_frame best = { .rank = RANK_PROGRAM };

	for (uint32_t i = trusted; i--;) {
		bool is_new;
		struct ranked_frame *ranked = table_insert(&finder->frames, &chain->frames[i], &is_new);

		if (is_new)
			rank_frame(finder, ranked);
		if (ranked->rank >= best.rank)
			best = *ranked;
		if (i < count)
			lines[i] = best.line;
	}
	return lines;
}

uint32_t own_lines_trusted_depth(struct own_line_finder *finder, const struct stack *stack)
{
	uint32_t depth = 1;

	for (uint32_t next; (next = owners_trusted_frame(&finder->owners, stack, depth)) < stack->depth;)
		depth = next + 1;
	return depth;
}

static bool has_gap_before(const struct chain *chain, const struct code_location *line)
{
	for (uint32_t i = 0;
	     i < chain->depth && (!line || code_address_compare(chain->frames[i]->ip, line->ip)); i++)
		if (chain->frames[i]->ip.module == MODULE_UNKNOWN)
			return true;
	return false;
}

static enum unowned_reason reason_of(struct own_line_finder *finder, const struct chain *chain)
{
	const struct stack *stack = chain->hit->key.stack;

	for (uint32_t i = 0; i < chain->depth; i++) {
		struct image *image = chain->frames[i]->resolved.image;

		if (image->request.kind == BINARY_FILE && !image_debuginfo(image) &&
		    rank_of(finder, image, NULL) >= RANK_PROGRAM)
			return UNOWNED_NO_LINES;
	}
	if (!stack)
		return UNOWNED_NO_CALLERS;
	return stack->depth == 1 || has_gap_before(chain, NULL) ? UNOWNED_BROKEN_CHAIN : UNOWNED_OTHER;
}

void own_lines_count(struct own_line_finder *finder, const struct chain *chain)
{
	uint64_t samples = chain->hit->tally.samples;

	finder->samples += samples;
	if (!chain->own_lines[0])
		finder->unowned[reason_of(finder, chain)] += samples;
	else if (has_gap_before(chain, chain->own_lines[0]))
		finder->past_gap += samples;
}

static void word_unowned(struct buffer *out, const struct own_line_finder *finder, const char *recording_name)
{
	static const char *const remedies[] = {
		[UNOWNED_OTHER] = "If some of that code is yours, name its folder with --own.",
		[UNOWNED_NO_CALLERS] =
			"Call chains would tell which line called: record with -g or --call-graph dwarf.",
		[UNOWNED_BROKEN_CHAIN] =
			"Their call chains end early, in code without frame pointers: record with "
			"--call-graph dwarf.",
		[UNOWNED_NO_LINES] = "The program has no debug data. " DEBUG_DATA_REMEDY,
	};
	enum unowned_reason chief = UNOWNED_OTHER;
	uint64_t all = 0;

	for (enum unowned_reason reason = 0; reason < UNOWNED_REASONS; reason++) {
		all += finder->unowned[reason];
		chief = finder->unowned[reason] > finder->unowned[chief] ? reason : chief;
	}
	if (percent_of(all, finder->samples) < UNOWNED_WORTH_A_HINT)
		return;
	bool matches_nothing = all == finder->samples && finder->owners.code->search->own_path_count;
	buffer_printf(out, "%.2f%% of the samples in %s have no line in your own source. %s",
		      percent_of(all, finder->samples), recording_name,
		      matches_nothing && chief != UNOWNED_NO_LINES
			      ? "Check --own against the paths of `report -s srcfile --full-source-path`."
			      : remedies[chief]);
}

const char *own_lines_hint(const struct own_line_finder *finder, const char *recording_name)
{
	double past_gap = percent_of(finder->past_gap, finder->samples);
	struct buffer text = { 0 };

	word_unowned(&text, finder, recording_name);
	if (past_gap >= UNOWNED_WORTH_A_HINT)
		buffer_printf(&text,
			      "%s%.2f%% of the samples in %s lack a caller in their chain, and may belong to "
			      "a line "
			      "further in than the one shown. --call-graph dwarf has every caller.",
			      text.size ? " " : "", past_gap, recording_name);
	const char *hint = text.size ? buffer_drain(&text, finder->arena) : NULL;
	buffer_deinit(&text);
	return hint;
}
