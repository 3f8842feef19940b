#include "view/why/margin.h"

#include <inttypes.h>

#include "view/cell.h"
#include "view/why/wording.h"

bool site_is_noted(const struct cause_site *site)
{
	return site->is_main || site->percent >= WARM_PERCENT;
}

bool site_explains_loop(const struct cause_site *site)
{
	enum { LARGE_PERCENT = 40 };
	const uint64_t spread = BIT(CAUSE_MISPREDICT) | BIT(CAUSE_DEPENDENCY_CHAIN) |
				BIT(CAUSE_NOT_VECTORISED) | BIT(CAUSE_UNOPTIMISED);

	return !site->finding->candidates && finding_causes(site->finding) & spread &&
	       site->finding->percent >= LARGE_PERCENT;
}

const char *decided_cause_key(const struct finding *finding)
{
	return cause_key(cause_of(finding->symptom));
}

static void word_miss(struct buffer *out, const struct finding *finding)
{
	const struct cause_figures *figures = &finding->figures;

	if (figures->basis == BASIS_COUNTERS) {
		buffer_printf(out, ", %.0f%% of all %s", figures->of_event, figures->event);
		return;
	}
	if (finding->symptom == MISS_STRIDED && figures->stride)
		buffer_printf(out, ", stride %" PRIu64, magnitude(figures->stride));
	else
		buffer_text(out, finding->symptom == MISS_STRIDED    ? ", strided"
				 : finding->symptom == MISS_STREAMED ? ", in order"
				 : finding->symptom == MISS_CHASED   ? ", pointers chased"
								     : ", scattered");
	if (figures->footprint) {
		buffer_text(out, " over ");
		word_size(out, figures->footprint);
	}
}

static void word_branch(struct buffer *out, const struct finding *finding)
{
	const struct cause_figures *figures = &finding->figures;

	if (finding->symptom == BRANCH_LOOP_EXIT)
		buffer_printf(out, ", uneven trips, %.1f on average", figures->trips);
	else if (finding->symptom == BRANCH_TWO_WAY && figures->taken > 0)
		buffer_printf(out, ", taken %.0f%% with %s pattern", figures->taken,
			      branch_is_patternless(figures) ? "no" : "little");
	else if (figures->rate > 0)
		buffer_printf(out, ", wrong in %.0f%% of its runs", figures->rate);
	else if (figures->targets > 1)
		buffer_printf(out, ", %u targets", figures->targets);
}

static void word_figure(struct buffer *out, const struct finding *finding)
{
	static const char *const forms[SYMPTOM_LIMIT] = {
		[SLOW_DIVISION] = "a division",
		[SLOW_FLOAT_DIVISION] = "a division",
		[SLOW_ROOT] = "a square root",
		[SLOW_ATOMIC] = "an uncontended atomic",
		[SLOW_LOCK] = "an uncontended lock",
		[SLOW_ROUTINE] = "arithmetic in software",
		[SCALAR_PLAIN] = "one element at a time",
		[SCALAR_ALIASING] = "stores may alias",
		[SCALAR_CALL] = "a call in the loop",
		[SCALAR_EXIT] = "an early exit",
		[SCALAR_BRANCH] = "a branch on each element",
		[SHARED_DATA] = "threads share the bytes",
		[SHARED_LINE] = "false sharing",
		[SHARED_LOCK] = "a contended lock",
		[SHARED_SPIN] = "spinning",
		[ALLOCATION_GROWTH] = "a container grows",
		[COPY_FILL] = "filling",
		[KERNEL_CALL] = "system calls",
		[KERNEL_FAULT] = "page faults",
		[WAITING_FOR_LOCK] = "for a lock",
		[WAITING_FOR_TURN] = "for its turn",
		[WAITING_AT_BARRIER] = "at a barrier",
		[WAITING_ASLEEP] = "asleep",
		[WAITING_FOR_DATA] = "for I/O",
		[WAITING_FOR_DISK] = "for the disk",
	};
	const struct cause_figures *figures = &finding->figures;
	enum cause cause = cause_of(finding->symptom);

	if (forms[finding->symptom])
		buffer_printf(out, ", %s", forms[finding->symptom]);
	if (cause == CAUSE_CACHE_MISS) {
		word_miss(out, finding);
	} else if (cause == CAUSE_MISPREDICT) {
		word_branch(out, finding);
	} else if (cause == CAUSE_DEPENDENCY_CHAIN && figures->times > 0) {
		buffer_printf(out, ", %.1f times as long as the work", figures->times);
	} else if (finding->symptom == SLOW_DIVISION && figures->divisor) {
		buffer_printf(out, " by %" PRIu64 " each time", figures->divisor);
	} else if ((cause == CAUSE_ALLOCATION || cause == CAUSE_COPYING) && figures->size) {
		buffer_text(out, ", ");
		word_size(out, figures->size);
		buffer_text(out, " at a time");
	}
}

void word_site(struct buffer *out, const struct cause_site *site)
{
	const struct finding *finding = site->finding;
	struct arena arena = { 0 };

	buffer_printf(out, "%s%s %.*f%%", word_causes(finding, &arena), finding->candidates ? "?" : "",
		      site->percent < 0.95, site->percent);
	if (site->is_main && !finding->candidates)
		word_figure(out, finding);
	arena_deinit(&arena);
}
