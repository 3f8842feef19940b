#include "view/script/chain.h"

static void push(struct chain *chain, uint64_t address, enum cpu_mode mode, bool is_return,
		 struct locator *locator)
{
	struct chain_frame frame = { address, locator_code(locator, address, mode), false };

	frame.place.is_return = is_return;
	vec_push(&chain->frames, frame);
}

/* As in perf, an unwound caller is shown by the last byte of its call. */
static void push_unwound(struct chain *chain, struct words unwound, struct locator *locator)
{
	for (uint32_t i = 0; i < unwound.count; i++) {
		push(chain, words_at(unwound, i) - (i > 0), MODE_USER, false, locator);
		vec_last(&chain->frames)->is_unwound = true;
	}
}

void chain_of_sample(struct chain *chain, const struct sample *sample, struct words unwound,
		     unsigned max_depth, struct locator *locator)
{
	/* Where the hardware kept a stack of calls, that stands for the user's frames. */
	uint32_t calls = sample->event->branch_filter & BRANCH_CALL_STACK ? sample_branch_count(sample) : 0;
	enum cpu_mode mode = sample->mode;
	bool is_return = false;

	chain->frames.count = 0;
	for (uint32_t i = 0; i < sample->chain.count && chain->frames.count < max_depth; i++) {
		uint64_t word = words_at(sample->chain, i);
		bool is_marker = word >= CHAIN_FIRST_MARKER;

		if (is_marker)
			mode = chain_marker_mode(word);
		else if (mode != MODE_USER || (!calls && !unwound.count))
			push(chain, word, mode, is_return, locator);
		is_return = !is_marker;
	}
	if (calls)
		push(chain, sample_branch(sample, 0).to, MODE_USER, false, locator);
	else
		push_unwound(chain, unwound, locator);
	for (uint32_t i = 0; i < calls; i++)
		push(chain, sample_branch(sample, i).from, MODE_USER, false, locator);
	if (!chain->frames.count)
		push(chain, sample->ip, sample->mode, false, locator);
	chain->frames.count = MIN(chain->frames.count, max_depth);
}
