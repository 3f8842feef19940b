#include "view/why/wording.h"

#include <inttypes.h>

#include "base/text.h"
#include "view/cell.h"

enum { OTHER_LINES_SHOWN = 4 };

/* Under this, most guesses are right, and a branch can be said to have a pattern with exceptions. */
#define PATTERNLESS 0.6

/* A branch has a usual way if it goes the other less often than this. */
#define LOPSIDED 30.0

const char *cause_key(enum cause cause)
{
	static const char *const keys[CAUSE_COUNT] = {
		"cache_miss",	  "mispredict",	 "dependency_chain", "slow_instruction",
		"not_vectorised", "contention",	 "allocation",	     "copying",
		"kernel",	  "unoptimised", "waiting"
	};

	return keys[cause];
}

const char *basis_key(enum basis basis)
{
	static const char *const keys[] = { [BASIS_CODE] = "code",
					    [BASIS_STACKS] = "stacks",
					    [BASIS_BURSTS] = "bursts",
					    [BASIS_COUNTERS] = "counters" };

	return keys[basis];
}

const char *word_causes(const struct finding *finding, struct arena *arena)
{
	struct buffer out = { 0 };

	if (!finding->candidates)
		return cause_key(cause_of(finding->symptom));
	for (unsigned set = finding->candidates; set; set &= set - 1)
		buffer_printf(&out, "%s%s",
			      !out.size		? ""
			      : set & (set - 1) ? ", "
						: " or ",
			      cause_key(__builtin_ctz(set)));
	buffer_text(&out, finding->candidates & (finding->candidates - 1) ? "" : " or none");
	return buffer_move_to_arena(&out, arena);
}

/* "4,096". */
static void add_number(struct buffer *out, uint64_t number)
{
	uint64_t unit = 1;

	while (number / unit >= 1000)
		unit *= 1000;
	buffer_decimal(out, number / unit, 0);
	for (; unit > 1; unit /= 1000)
		buffer_printf(out, ",%03" PRIu64, number % unit / (unit / 1000));
}

void word_size(struct buffer *out, uint64_t bytes)
{
	static const char *const units[] = { "KB", "MB", "GB", "TB" };
	double size = (double)bytes / 1024;
	size_t unit = 0;

	for (; size >= 1000 && unit + 1 < ARRAY_SIZE(units); unit++)
		size /= 1024;
	if (bytes >= 10000) {
		buffer_printf(out, "%.*f %s", size < 9.95, size, units[unit]);
		return;
	}
	add_number(out, bytes);
	buffer_printf(out, " byte%s", plural(bytes));
}

void word_quoted(struct buffer *out, const char *lead, const char *name)
{
	if (!name)
		return;
	size_t length = strcspn(name, "@"); /* a version, or "plt" */
	char *plain = xasprintf("%.*s", (int)length, name);

	buffer_printf(out, "%s`", lead);
	word_name(out, plain);
	buffer_char(out, '`');
	free(plain);
}

static void add_stalled(struct buffer *out, const struct cause_figures *figures, const char *where)
{
	if (figures->stalled > 0)
		buffer_printf(out, "; %.0f%% of the samples around it lie %s", figures->stalled, where);
}

static void word_miss(struct buffer *out, const struct finding *finding)
{
	const struct cause_figures *figures = &finding->figures;

	if (figures->basis == BASIS_COUNTERS) {
		buffer_printf(out, "It has %.0f%% of all %s", figures->of_event, figures->event);
		word_quoted(out, ", on ", finding->data);
		if (figures->rate > 0)
			buffer_printf(out, "; %.0f%% of its samples missed the first cache", figures->rate);
		return;
	}
	if (finding->symptom == MISS_STRIDED && figures->stride) {
		buffer_text(out, "Stride ");
		add_number(out, magnitude(figures->stride));
		buffer_text(out, " bytes");
	} else {
		buffer_text(out, finding->symptom == MISS_STRIDED    ? "A variable stride"
				 : finding->symptom == MISS_STREAMED ? "Sequential accesses"
				 : finding->symptom == MISS_CHASED   ? "Pointer chasing"
								     : "Scattered accesses");
	}
	if (figures->footprint) {
		buffer_text(out, " over ");
		word_size(out, figures->footprint);
	}
	word_quoted(out,
		    figures->footprint && finding->data && !strchr(finding->data, '.') ? " of " : ", at ",
		    finding->data);
	if (figures->rate > 0)
		buffer_printf(out, "; by a model of the caches, about %.0f%% miss L1 and go to %s",
			      figures->rate, figures->level == LEVEL_MEMORY ? "memory" : "L2 or L3");
	add_stalled(out, figures, "at such accesses");
	if (figures->has_large_data)
		buffer_text(out,
			    ", and its page faults show that the program has more data than the caches hold");
}

bool branch_is_patternless(const struct cause_figures *figures)
{
	return figures->rate >= PATTERNLESS * MIN(figures->taken, 100 - figures->taken);
}

static void word_branch(struct buffer *out, const struct finding *finding)
{
	const struct cause_figures *figures = &finding->figures;

	if (finding->symptom == BRANCH_LOOP_EXIT)
		buffer_printf(out, "The loop ends after %.1f trips on average, but not after the same number",
			      figures->trips);
	else if (finding->symptom == BRANCH_TWO_WAY && figures->taken > 0)
		buffer_printf(out, "Taken %.0f%% of the time with %s pattern%s", figures->taken,
			      branch_is_patternless(figures) ? "no" : "little",
			      MIN(figures->taken, 100 - figures->taken) < LOPSIDED ? " to the exceptions"
										   : "");
	else if (finding->symptom == BRANCH_TWO_WAY)
		buffer_text(out, "The branch depends on data");
	else
		buffer_printf(out, "An indirect %s", finding->symptom == BRANCH_CALL ? "call" : "jump");
	if (figures->targets > 1)
		buffer_printf(out, " to %u%s targets", figures->targets,
			      figures->targets == TARGETS_KEPT && figures->basis == BASIS_BURSTS ? " or more"
												 : "");
	if (figures->rate > 0)
		buffer_printf(out, "; %s %.0f%% of its runs",
			      figures->basis == BASIS_BURSTS ? "a model of the predictor misses"
							     : "the processor mispredicted",
			      figures->rate);
	if (figures->event)
		buffer_printf(out, "; its share is estimated from %s", figures->event);
	add_stalled(out, figures, "at the start of branches' targets, as after mispredictions");
}

static void word_chain(struct buffer *out, const struct finding *finding)
{
	const struct cause_figures *figures = &finding->figures;

	buffer_text(out, finding->symptom == CHAIN_LOADS
				 ? "Each load waits for the one before, although they hit the cache"
			 : finding->symptom == CHAIN_STORES
				 ? "Each step waits to read back what the last one stored"
				 : "Each step waits for the result of the last");
	word_quoted(out, ": ", finding->data);
	for (size_t i = 0; i < CHAIN_NAMES && figures->chain[i]; i++)
		buffer_printf(out, "%s%s", i ? ", " : " (", figures->chain[i]);
	buffer_printf(out, "). By a model of the core, that chain is %.1f times as long as the work",
		      figures->times);
}

static void word_slow(struct buffer *out, const struct finding *finding)
{
	const struct cause_figures *figures = &finding->figures;

	buffer_text(out, finding->symptom == SLOW_ROOT	    ? "A square root"
			 : finding->symptom == SLOW_ATOMIC  ? "An atomic operation or a fence"
			 : finding->symptom == SLOW_LOCK    ? "Taking and releasing a lock"
			 : finding->symptom == SLOW_ROUTINE ? "Arithmetic in software"
							    : "A division");
	word_quoted(out, ", ", figures->routine);
	word_quoted(out, ", on ", finding->data);
	if (finding->symptom == SLOW_ATOMIC || finding->symptom == SLOW_LOCK)
		buffer_text(out, "; no other thread is seen to contend for it");
	if (figures->divisor) {
		buffer_text(out, "; the divisor is always ");
		add_number(out, figures->divisor);
	}
}

static void word_scalar(struct buffer *out, const struct finding *finding)
{
	const struct cause_figures *figures = &finding->figures;

	buffer_printf(out, "The loop goes through elements of %" PRIu64 " byte%s in order, one at a time",
		      figures->size, plural(figures->size));
	if (figures->trips > 0) {
		buffer_text(out, figures->has_more_trips ? ", for more than " : ", for about ");
		add_number(out, (uint64_t)(figures->trips + 0.5));
		buffer_text(out, " trips");
	}
	buffer_text(out, ", and no trip needs another's result");
	if (finding->symptom == SCALAR_CALL)
		word_quoted(out, ". It calls ", figures->routine);
	else if (finding->symptom != SCALAR_PLAIN)
		buffer_text(out,
			    finding->symptom == SCALAR_EXIT ? ". It may leave at any element"
			    : finding->symptom == SCALAR_BRANCH
				    ? ". It branches on each"
				    : ". Its stores may, for all the compiler knows, change what it reads");
}

static void word_shared(struct buffer *out, const struct finding *finding)
{
	const struct cause_figures *figures = &finding->figures;

	if (finding->symptom == SHARED_SPIN) {
		buffer_text(out, "It spins while another thread holds what it wants");
	} else if (finding->symptom == SHARED_LOCK) {
		buffer_text(out, "Threads wait for each other");
		word_quoted(out, " in ", figures->routine);
		if (figures->waiting > 0)
			buffer_printf(out, "; %.0f%% of the function's time on locks is on their slow paths",
				      figures->waiting);
	} else {
		buffer_printf(out, figures->threads ? "%u threads" : "Several threads", figures->threads);
		buffer_text(out, finding->symptom == SHARED_LINE
					 ? " use different bytes of one cache line (false sharing)"
					 : " use the same bytes");
		word_quoted(out, ", at ", finding->data);
		buffer_text(out, ", and at least one writes");
	}
	if (figures->rate > 0)
		buffer_printf(
			out,
			figures->basis == BASIS_COUNTERS
				? "; %.0f%% of its samples found the line modified in another core"
				: "; %.0f%% of its accesses are to a line that another thread was using",
			figures->rate);
}

static bool is_same_routine(const char *called, const char *plain)
{
	return called && plain && text_starts_with(called, plain) && strchr("@", called[strlen(plain)]);
}

static void word_request(struct buffer *out, const struct finding *finding)
{
	static const char *const leads[SYMPTOM_LIMIT] = {
		[ALLOCATION_CALLS] = "Allocating and freeing",
		[ALLOCATION_GROWTH] = "Growing a container",
		[COPY_BYTES] = "Copying",
		[COPY_FILL] = "Filling memory",
		[KERNEL_CALL] = "System calls",
		[KERNEL_OTHER] = "System calls, page faults or interrupts",
		[KERNEL_FAULT] = "Page faults, at the first touch of new memory",
	};
	const struct cause_figures *figures = &finding->figures;

	buffer_text(out, leads[finding->symptom]);
	if (finding->symptom == KERNEL_CALL)
		word_quoted(out, ", mostly ", figures->system_call);
	if (finding->symptom != KERNEL_CALL || !is_same_routine(figures->routine, figures->system_call))
		word_quoted(out, ", through ", figures->routine);
	if (!figures->routine && cause_of(finding->symptom) == CAUSE_COPYING)
		buffer_text(out, ", with inlined moves");
	if (figures->size) {
		buffer_text(out, ": ");
		word_size(out, figures->size);
		buffer_text(out, " at a time");
	}
	if (cause_of(finding->symptom) == CAUSE_ALLOCATION &&
	    finding->kernel_percent >= finding->percent / 10)
		buffer_printf(out,
			      "; %.0f%% of that is the kernel's, for memory that is mapped and touched anew",
			      percent_of(finding->kernel_percent, finding->percent));
}

static void word_unoptimised(struct buffer *out, const struct finding *finding)
{
	buffer_printf(out,
		      "No value stays in a register from one block to the next, and %.0f%% of the function's "
		      "instructions "
		      "use its stack frame. The share is that of all such code in %s",
		      finding->figures.in_memory, finding->at.image->name);
}

static void word_suspects(struct buffer *out, unsigned candidates)
{
	static const char *const suspects[CAUSE_COUNT] = {
		[CAUSE_CACHE_MISS] = "an access that may range over much memory",
		[CAUSE_MISPREDICT] = "a branch that may follow no pattern",
		[CAUSE_DEPENDENCY_CHAIN] = "a value that each trip waits for",
		[CAUSE_CONTENTION] = "a store that may meet another thread's",
	};

	for (unsigned set = candidates; set; set &= set - 1)
		buffer_printf(out, "%s%s",
			      set == candidates ? "It has "
			      : set & (set - 1) ? ", "
						: " and ",
			      suspects[__builtin_ctz(set)]);
	buffer_text(out, "; the samples alone do not tell whether the time goes there");
}

static void add_other_lines(struct buffer *out, const struct finding *finding)
{
	uint32_t lines[OTHER_LINES_SHOWN];
	size_t count = 0;

	vec_for_each (site, &finding->sites) {
		bool is_new = site->line.file && site->line.file == finding->own.line.file &&
			      site->line.line != finding->own.line.line &&
			      site->percent >= finding->percent / 20;

		for (size_t i = 0; i < count; i++)
			is_new &= lines[i] != site->line.line;
		if (is_new && count < ARRAY_SIZE(lines))
			lines[count++] = site->line.line;
	}
	for (size_t i = 0; i < count; i++)
		buffer_printf(out, "%s%u%s",
			      i		  ? ", "
			      : count > 1 ? " Includes lines "
					  : " Includes line ",
			      lines[i], i + 1 == count ? "." : "");
}

const char *word_evidence(const struct finding *finding, struct arena *arena)
{
	static void (*const worders[CAUSE_COUNT])(struct buffer *, const struct finding *) = {
		word_miss,    word_branch,  word_chain,	  word_slow,	    word_scalar,  word_shared,
		word_request, word_request, word_request, word_unoptimised, word_waiting,
	};
	struct buffer out = { 0 };

	if (!finding->candidates)
		worders[cause_of(finding->symptom)](&out, finding);
	else if (finding->figures.took_turns)
		buffer_text(&out, "Threads write to one cache line, but took turns on one processor while "
				  "they were recorded");
	else if (finding->candidates & BIT(CAUSE_SLOW_INSTRUCTION))
		buffer_text(&out,
			    "An atomic operation or a lock, which other threads may or may not be after");
	else
		word_suspects(&out, finding->candidates);
	buffer_char(&out, '.');
	add_other_lines(&out, finding);
	if (finding->placing == PLACE_INFERRED)
		buffer_text(&out,
			    " The stacks do not name the line; it is that of the sampled code's calls.");
	return buffer_move_to_arena(&out, arena);
}
