#include "analysis/feedback/observed_calls.h"

#include "base/sort.h"

struct seen_pair {
	struct call_ends {
		struct code_address caller, callee;
	} key;
	double seen;
};

struct seen_callee {
	struct function_key callee;
	double seen;
};

struct call_observer {
	const struct code_store *code;
	const struct feedback_selection *selection;
	struct table pairs; /* of struct seen_pair */
};

bool is_function_entry(struct resolved_address target)
{
	const struct symbol *symbol = target.symbol;

	return symbol &&
	       (target.address == symbol->start || target.address == symbol->start + symbol->entry_offset) &&
	       function_key_of(target.image, symbol).symbol == symbol;
}

static void add_pair(struct call_observer *observer, struct call_ends key, double seen)
{
	if (key.callee.module != MODULE_UNKNOWN &&
	    (selection_has(observer->selection, observer->code, key.caller) ||
	     selection_has(observer->selection, observer->code, key.callee)))
		((struct seen_pair *)table_insert(&observer->pairs, &key, NULL))->seen += seen;
}

static void add_chains(struct call_observer *observer, const struct profile *profile)
{
	array_for_each (hit, profile->hits, profile->hit_count) {
		const struct stack *stack = hit->key.stack;

		if (!stack || hit->key.context.event != observer->selection->event->index)
			continue;
		/* Whole samples, whose sum does not depend on the order. */
		for (uint32_t i = 1; i < stack->depth; i++)
			add_pair(observer, (struct call_ends){ stack->frames[i], stack->frames[i - 1] },
				 (double)hit->tally.samples);
	}
}

static void add_records(struct call_observer *observer, const struct profile *profile)
{
	array_for_each (edge, profile->edges, profile->edge_count)
		if (edge->key.context.event == observer->selection->event->index)
			add_pair(observer, (struct call_ends){ edge->key.from, edge->key.to },
				 (double)edge->count);
}

static void resolve_pairs(struct call_observer *observer, bool are_records, struct table *calls)
{
	table_for_each (const struct seen_pair, pair, &observer->pairs) {
		struct resolved_address callee = code_resolve(observer->code, pair->key.callee);
		struct observed_key key = { 0, function_key_of(callee.image, callee.symbol) };

		if (!callee.symbol || (are_records && !is_function_entry(callee)))
			continue;
		if (selection_has(observer->selection, observer->code, pair->key.caller))
			key.site = code_resolve(observer->code, pair->key.caller).address;
		((struct observed_call *)table_insert(calls, &key, NULL))->seen += pair->seen;
	}
	table_clear(&observer->pairs);
}

static void find_shares(struct observed_calls *observed)
{
	struct table callees = TABLE_OF(struct seen_callee, callee);

	array_for_each (call, observed->calls, observed->count)
		((struct seen_callee *)table_insert(&callees, &call->key.callee, NULL))->seen += call->seen;
	array_for_each (call, observed->calls, observed->count)
		call->share = call->seen /
			      ((struct seen_callee *)table_insert(&callees, &call->key.callee, NULL))->seen;
	table_deinit(&callees);
}

static int compare_calls(const void *left, const void *right)
{
	const struct observed_key *a = left, *b = right;

	return COMPARE(a->site, b->site) ?: COMPARE(a->callee.image->index, b->callee.image->index)
		 ?: COMPARE(a->callee.symbol->start, b->callee.symbol->start);
}

void observed_calls_init(struct observed_calls *observed, const struct code_store *code,
			 const struct profile *profile, const struct feedback_selection *selection)
{
	struct call_observer observer = { code, selection, TABLE_OF(struct seen_pair, key) };
	struct table calls = TABLE_OF(struct observed_call, key);

	if (selection->basis == BASIS_SAMPLES) {
		add_records(&observer, profile);
		resolve_pairs(&observer, true, &calls);
	}
	*observed = (struct observed_calls){ .are_records = calls.count };
	if (!observed->are_records) {
		add_chains(&observer, profile);
		resolve_pairs(&observer, false, &calls);
	}
	observed->calls = table_release(&calls, &observed->count);
	array_sort(observed->calls, observed->count, compare_calls);
	find_shares(observed);
	table_deinit(&observer.pairs);
}

void observed_calls_deinit(struct observed_calls *observed)
{
	free(observed->calls);
}

const struct observed_call *observed_calls_at(const struct observed_calls *observed, const struct insn *insn,
					      size_t *count)
{
	size_t first = count_below(observed->calls, observed->count, sizeof *observed->calls, insn->address);

	*count = count_below(observed->calls, observed->count, sizeof *observed->calls, insn_end(insn)) -
		 first;
	return *count ? observed->calls + first : NULL;
}
