#include "view/script/chain.h"

void chain_init(struct sample_chain *chain, struct code_store *code, struct unwinder *unwinder,
		unsigned worker)
{
	*chain = (struct sample_chain){ .unwinder = unwinder, .worker = worker };
	repairer_init(&chain->repairer, code);
}

void chain_deinit(struct sample_chain *chain)
{
	vec_deinit(&chain->frames);
	vec_deinit(&chain->recorded);
	vec_deinit(&chain->places);
	repairer_deinit(&chain->repairer);
}

static inline void push(struct sample_chain *chain, uint64_t address, enum cpu_mode mode, bool is_return,
			unsigned marks, struct locator *locator)
{
	const struct cached_range *cached = locator_range(locator, address, mode);

	vec_reserve(&chain->frames, chain->frames.count + 1);
	chain->frames.items[chain->frames.count++] = (struct chain_frame){
		address, { address + cached->bias, cached->module, cached->mode | marks, is_return }, false
	};
}

/* Where a thread was interrupted. If the chain starts later than the sample, the sample comes before it. */
static void push_interrupted(struct sample_chain *chain, const struct sample *sample, uint64_t address,
			     enum cpu_mode mode, struct locator *locator)
{
	bool is_late = !chain->is_verbatim && !chain->frames.count && mode == sample->mode &&
		       address != sample->ip && sample->event->may_interrupt_late && sample->event->ip_at;

	if (is_late)
		push(chain, sample->ip, mode, false, 0, locator);
	push(chain, address, mode, false, is_late ? FRAME_INTERRUPT : 0, locator);
}

static void push_caller(struct sample_chain *chain, const struct sample *sample, uint64_t address,
			enum cpu_mode mode, unsigned marks, struct locator *locator)
{
	if (sample->event->signs_return_addresses)
		address = locator_strip_signature(locator, address, mode);
	push(chain, address, mode, true, marks, locator);
}

static void push_recorded(struct sample_chain *chain, const struct sample *sample, bool kernel_only,
			  struct locator *locator)
{
	enum cpu_mode mode = sample->mode;
	uint32_t position = 0; /* since the last marker */
	uint64_t link;

	for (uint32_t i = 0; i < sample->chain.count; i++) {
		uint64_t word = words_at(sample->chain, i);

		if (word >= CHAIN_FIRST_MARKER) {
			if (word == CHAIN_USER_DEFERRED)
				break; /* a cookie follows */
			mode = chain_marker_mode(word);
			position = 0;
		} else if ((kernel_only && mode == MODE_USER) ||
			   (!chain->is_verbatim && !chain->frames.count &&
			    chain_starts_too_late(sample, mode))) {
			continue;
		} else if (position++) {
			push_caller(chain, sample, word, mode,
				    position == 2 && sample->event->has_link_in_chains ? FRAME_LINK_IN_CHAIN
										       : 0,
				    locator);
		} else {
			push_interrupted(chain, sample, word, mode, locator);
			if (mode == MODE_USER && sample_link_register(sample, &link))
				push_caller(chain, sample, link, mode, FRAME_LINK, locator);
		}
	}
}

/* As in perf, an unwound caller is shown by the last byte of its call. */
static void push_unwound(struct sample_chain *chain, const struct sample *sample, struct words unwound,
			 struct locator *locator)
{
	size_t first = chain->frames.count;

	for (uint32_t i = 0; i < unwound.count; i++) {
		if (i)
			push(chain, words_at(unwound, i) - 1, MODE_USER, false, 0, locator);
		else
			push_interrupted(chain, sample, words_at(unwound, 0), MODE_USER, locator);
	}
	for (size_t i = first; i < chain->frames.count; i++)
		chain->frames.items[i].is_unwound = true;
}

static bool is_sound(const struct sample_chain *chain)
{
	for (size_t i = 1; i < chain->frames.count; i++)
		if (!repairer_knows_sound(&chain->repairer, &chain->frames.items[i - 1].ip,
					  &chain->frames.items[i].ip))
			return false;
	return true;
}

static void repair(struct sample_chain *chain)
{
	struct repairer *repairer = &chain->repairer;

	chain->recorded.count = chain->places.count = 0;
	vec_for_each (frame, &chain->frames) {
		vec_push(&chain->recorded, *frame);
		vec_push(&chain->places, frame->ip);
	}
	repairer_run(repairer, chain->places.items, chain->places.count);
	vec_reserve(&chain->frames, repairer->frames.count);
	chain->frames.count = repairer->frames.count;
	for (size_t i = 0; i < chain->frames.count; i++) {
		struct repaired_frame repaired = repairer->frames.items[i];
		struct chain_frame frame = chain->recorded.items[repaired.source];

		if (repaired.is_added) {
			frame.address = repaired.ip.module == MODULE_UNKNOWN
						? 0
						: frame.address + repaired.ip.offset - frame.ip.offset;
		}
		frame.ip = repaired.ip;
		chain->frames.items[i] = frame;
	}
}

void chain_of_sample(struct sample_chain *chain, const struct sample *sample, unsigned max_depth,
		     bool as_recorded, struct locator *locator)
{
	/* Where the hardware kept a stack of calls, that stands for the user's frames. */
	uint32_t calls = sample->event->branch_filter & BRANCH_CALL_STACK ? sample_branch_count(sample) : 0;
	struct words unwound = { 0 };

	if (sample->user_stack.size)
		unwound = unwinder_unwind(chain->unwinder, chain->worker, sample, locator);
	chain->frames.count = 0;
	chain->is_verbatim =
		as_recorded && !sample->event->link_register && !sample->event->has_link_in_chains;
	push_recorded(chain, sample, calls || unwound.count, locator);
	if (calls && sample->is_exact)
		push_interrupted(chain, sample, sample_branch(sample, 0).to, MODE_USER, locator);
	else if (calls)
		push(chain, sample_branch(sample, 0).to, MODE_USER, false, 0, locator);
	else
		push_unwound(chain, sample, unwound, locator);
	for (uint32_t i = 0; i < calls; i++)
		push(chain, sample_branch(sample, i).from, MODE_USER, false, 0, locator);
	if (!chain->frames.count)
		push(chain, sample->ip, sample->mode, false, 0, locator);
	if (!chain->is_verbatim && !sample->event->has_unwound_chains && !is_sound(chain))
		repair(chain);
	chain->frames.count = MIN(chain->frames.count, max_depth);
}
