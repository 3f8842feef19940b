#include "samples/chains.h"

static inline bool is_unmapped(struct locator *locator, uint64_t address)
{
	return locator_range(locator, address, MODE_USER)->module == MODULE_UNKNOWN;
}

bool chain_is_garbage(const uint8_t *words, uint32_t count, struct locator *locator)
{
	/* Callers come after the marker and the sample's own address. */
	enum { FIRST_CALLER = 2, SHORT_CHAIN = 4 };
	const struct words chain = { words, count, false };

	if (!count || words_at(chain, 0) != CHAIN_USER)
		return false;
	/* Garbage mostly ends within two frames, but unpredictably. Address 0 fills up for the rest. */
	for (uint32_t i = FIRST_CALLER; i < SHORT_CHAIN; i++) {
		uint64_t is_there = -(uint64_t)(i < count);

		if (!is_unmapped(locator, words_at(chain, i & is_there) & is_there))
			return false;
	}
	for (uint32_t i = SHORT_CHAIN; i < count; i++) {
		const struct cached_range *cached = locator_range(locator, words_at(chain, i), MODE_USER);

		if (cached->module != MODULE_UNKNOWN)
			return false;
		i = chain_last_within(chain, i, cached);
	}
	return true;
}

bool chain_fills_limit(const struct sample *sample, struct locator *locator)
{
	enum cpu_mode mode = sample->mode;
	uint64_t last = sample->chain.count ? words_at(sample->chain, sample->chain.count - 1) : 0;
	bool is_signed = sample->event->signs_return_addresses;
	uint32_t frames = 0;

	/* Garbage fills a chain too. */
	if (!is_signed && mode == MODE_USER && is_unmapped(locator, last))
		return false;
	for (uint32_t i = 0; i < sample->chain.count; i++) {
		if (words_at(sample->chain, i) >= CHAIN_FIRST_MARKER)
			mode = chain_marker_mode(words_at(sample->chain, i));
		else
			frames++;
	}
	return frames == sample->event->max_stack &&
	       locate_signed_caller(last, mode, locator).module != MODULE_UNKNOWN;
}

void warn_of_cut_chains(const struct recording_info *recording, uint64_t count, struct warnings *warnings)
{
	double cut = percent_of(count, recording->counts.by_type[RECORD_SAMPLE]);
	const struct event *first =
		recording->header->events.count ? recording->header->events.items[0] : NULL;

	if (cut >= 1 && first && first->has_unwound_chains)
		warnings_add(
			warnings,
			"%s: %.0f%% of the stacks fill the %u frames that `hotlens run` keeps, and may lack "
			"their outer callers.",
			recording->name, MIN(cut, 100), first->max_stack);
	else if (cut >= 1)
		warnings_add(warnings,
			     "%s: %.0f%% of the call chains are as long as the recording allows, and may "
			     "lack their outer callers. Record with --call-graph dwarf, or for frame "
			     "pointers raise kernel.perf_event_max_stack.",
			     recording->name, MIN(cut, 100));
}
