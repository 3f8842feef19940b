#include "analysis/feedback/binary_evidence.h"

#include <linux/perf_event.h>

#include "base/sort.h"
#include "base/text.h"

enum {
	INSNS_A_SAMPLE = 1000, /* without bursts, any scale would do at which little is lost by rounding */
	USUAL_INSN_BYTES = 4,
	/* The few bursts of a long run count for more, or what its samples add would round to 0. */
	MOST_SAMPLES_A_BURST = 8,
};

static int compare_names(const void *left, const void *right)
{
	const struct symbol *const *a = left, *const *b = right;

	return strcmp((*a)->raw_name, (*b)->raw_name) ?: COMPARE((*a)->start, (*b)->start);
}

static void list_exported(struct binary_evidence *evidence, struct arena *arena)
{
	const struct image *image = evidence->selection.image;
	VEC(const struct symbol *) list = { 0 };

	array_for_each (symbol, image->symbols, image->symbol_count) {
		size_t count;
		const struct symbol *aliases = binary_symbol_aliases(image->binary, symbol, &count);

		if (symbol->is_plt || symbol->is_ifunc)
			continue;
		if (!symbol->is_local)
			vec_push(&list, symbol);
		array_for_each (alias, aliases, count)
			if (!alias->is_local && !alias->is_ifunc)
				vec_push(&list, alias);
	}
	vec_sort(&list, compare_names);
	evidence->exported = vec_move_to_arena(&list, arena);
	evidence->exported_count = list.count;
}

void binary_evidence_gather(struct binary_evidence *evidence, struct arena *arena)
{
	const struct feedback_selection *selection = &evidence->selection;
	const struct event_profile *event = &evidence->profile->events[selection->event->index];
	double run_insns = (double)selection->run_bytes / USUAL_INSN_BYTES + (double)selection->runs;

	evidence->entries = arena_array(arena, uint64_t, selection->image->symbol_count);
	evidence->calls = arena_array(arena, uint64_t, selection->image->symbol_count);
	evidence->record_weight =
		selection->basis == BASIS_BURSTS
			? MAX(event->total.samples / event->bursts / MOST_SAMPLES_A_BURST, 1)
			: 1;
	evidence->insns_a_sample = selection->basis == BASIS_SAMPLES
					   ? INSNS_A_SAMPLE
					   : (double)evidence->record_weight * run_insns /
						     (double)MAX(selection->tally.samples, 1);
	list_exported(evidence, arena);
	if (selection->basis != BASIS_BRANCH_STACKS)
		observed_calls_init(&evidence->observed, evidence->code, evidence->profile, selection);
}

void binary_evidence_scale_records(struct binary_evidence *evidence)
{
	const struct image *image = evidence->selection.image;
	double entries = 0, seen = 0;

	if (!evidence->observed.are_records ||
	    !(evidence->selection.event->branch_filter & PERF_SAMPLE_BRANCH_ANY_CALL))
		return;
	array_for_each (call, evidence->observed.calls, evidence->observed.count) {
		if (call->key.callee.image != image)
			continue;
		entries += call->share * (double)evidence->entries[call->key.callee.symbol - image->symbols];
		seen += call->seen;
	}
	evidence->calls_a_record = seen > 0 ? entries / seen : 0;
}

struct function_key callee_behind(const struct binary_evidence *evidence, struct image *image,
				  const struct symbol *symbol)
{
	if (symbol->is_plt && image == evidence->selection.image) {
		size_t at = count_while(i, evidence->exported_count,
					strcmp(evidence->exported[i]->raw_name, symbol->raw_name) < 0);

		if (at < evidence->exported_count &&
		    text_equal(evidence->exported[at]->raw_name, symbol->raw_name))
			symbol = binary_symbol_at(image->binary, evidence->exported[at]->start) ?: symbol;
	}
	return (struct function_key){ image, symbol };
}

double expected_calls(const struct binary_evidence *evidence, const struct observed_call *call)
{
	const struct image *image = evidence->selection.image;

	if (evidence->observed.are_records)
		return call->seen * evidence->calls_a_record;
	return call->key.callee.image == image
		       ? call->share * (double)evidence->entries[call->key.callee.symbol - image->symbols]
		       : 0;
}
