#include "analysis/sampled_functions.h"

struct function_sorter {
	struct sampled_functions *functions;
	struct code_store *code;
	const struct profile *profile;
	bool is_unfiltered;
	const struct binary *last_binary;
	const struct symbol *last_symbol; /* neighbours in the profile are mostly in one symbol */
	struct sampled_function *sampled; /* that of the last symbol, or NULL if it is filtered out */
};

static void add(struct function_sorter *sorter, enum counted_kind kind, struct code_address ip,
		const void *item)
{
	struct resolved_address resolved = code_resolve(sorter->code, ip);

	if (resolved.symbol != sorter->last_symbol || resolved.image->binary != sorter->last_binary ||
	    code_filters_by_frame(sorter->code)) {
		struct function_key key = function_key_of(resolved.image, resolved.symbol);
		bool is_wanted =
			sorter->is_unfiltered || code_admits(sorter->code, resolved) ||
			code_admits_frame(sorter->code, (struct resolved_address){ key.image, key.symbol, 0 },
					  NULL);

		sorter->sampled = is_wanted ? table_insert(&sorter->functions->table, &key, NULL) : NULL;
		if (sorter->sampled) {
			sorter->sampled->code = sorter->code;
			sorter->sampled->profile = sorter->profile;
		}
		sorter->last_symbol = resolved.symbol;
		sorter->last_binary = resolved.image->binary;
	}
	if (sorter->sampled)
		vec_push(&sorter->sampled->counted[kind],
			 (struct counted_item){ resolved.address, { item } });
}

/* Each item starts with its place. */
static void add_all(struct function_sorter *sorter, enum counted_kind kind, const void *items, size_t count,
		    size_t item_size)
{
	struct code_store *code = sorter->code;
	bool *modules = code_module_set(code);

	for (size_t i = 0; i < count; i++) {
		const struct code_address *ip = (const void *)((const uint8_t *)items + i * item_size);

		modules[ip->module] =
			modules[ip->module] || sorter->is_unfiltered || code_admits_module(code, ip->module);
	}
	code_prepare(code, modules, 0);
	for (size_t i = 0; i < count; i++) {
		const struct code_address *ip = (const void *)((const uint8_t *)items + i * item_size);

		if (modules[ip->module])
			add(sorter, kind, *ip, ip);
	}
	free(modules);
}

static void sort_by_function(struct sampled_functions *functions, struct code_store *code,
			     const struct profile *profile, bool is_unfiltered)
{
	struct function_sorter sorter = { functions, code, profile, .is_unfiltered = is_unfiltered };

	functions->table = TABLE_OF(struct sampled_function, key);
	add_all(&sorter, COUNTED_HIT, profile->hits, profile->hit_count, sizeof *profile->hits);
	add_all(&sorter, COUNTED_CALL, profile->calls, profile->call_count, sizeof *profile->calls);
	add_all(&sorter, COUNTED_RUN, profile->runs, profile->run_count, sizeof *profile->runs);
	add_all(&sorter, COUNTED_EXIT, profile->edges, profile->edge_count, sizeof *profile->edges);
	for (size_t i = 0; i < profile->edge_count; i++)
		if (code_admits_module(code, profile->edges[i].key.to.module))
			add(&sorter, COUNTED_ENTRY, profile->edges[i].key.to, &profile->edges[i]);
}

void sampled_functions_init(struct sampled_functions *functions, struct code_store *code,
			    const struct profile *profile)
{
	sort_by_function(functions, code, profile, false);
}

void sampled_functions_init_unfiltered(struct sampled_functions *functions, struct code_store *code,
				       const struct profile *profile)
{
	sort_by_function(functions, code, profile, true);
}

void sampled_functions_deinit(struct sampled_functions *functions)
{
	table_for_each (struct sampled_function, sampled, &functions->table)
		for (unsigned kind = 0; kind < COUNTED_KINDS; kind++)
			vec_deinit(&sampled->counted[kind]);
	table_deinit(&functions->table);
}

uint32_t counted_event(enum counted_kind kind, const struct counted_item *counted)
{
	switch (kind) {
	case COUNTED_HIT:
		return counted->hit->key.context.event;
	case COUNTED_CALL:
		return counted->call->key.event;
	case COUNTED_RUN:
		return counted->run->key.event;
	default:
		return counted->edge->key.context.event;
	}
}

static void order_by_event(struct sampled_function *sampled, enum counted_kind kind)
{
	__typeof__(*sampled->counted) *list = &sampled->counted[kind];

	if (list->count < 2)
		return;
	struct ordered *order = xreallocarray(NULL, list->count, sizeof *order);
	for (size_t i = 0; i < list->count; i++)
		order[i] = (struct ordered){ counted_event(kind, &list->items[i]), i };
	sort_ordered(order, list->count);
	struct counted_item *sorted = items_in_order(list->items, sizeof *sorted, order, list->count);
	free(list->items);
	free(order);
	list->items = sorted;
	list->capacity = list->count;
}

void sampled_functions_order_by_event(struct sampled_functions *functions)
{
	table_for_each (struct sampled_function, sampled, &functions->table)
		for (enum counted_kind kind = 0; kind < COUNTED_KINDS; kind++)
			order_by_event(sampled, kind);
}

static size_t count_before_event(const struct sampled_function *sampled, enum counted_kind kind,
				 uint64_t event)
{
	return count_while(i, sampled->counted[kind].count,
			   counted_event(kind, &sampled->counted[kind].items[i]) < event);
}

struct sampled_function sampled_function_of_events(const struct sampled_function *sampled,
						   struct range events)
{
	struct sampled_function part = { sampled->key, sampled->code, .profile = sampled->profile };

	for (enum counted_kind kind = 0; kind < COUNTED_KINDS; kind++) {
		size_t first = count_before_event(sampled, kind, events.start);

		part.counted[kind].count = count_before_event(sampled, kind, events.end) - first;
		if (part.counted[kind].count)
			part.counted[kind].items = sampled->counted[kind].items + first;
	}
	return part;
}

struct sampled_function *sampled_functions_find(const struct sampled_functions *functions,
						struct image *image, const struct symbol *symbol)
{
	struct function_key key = function_key_of(image, symbol);

	return table_find(&functions->table, &key);
}

bool sampled_function_warn_if_stale(const struct sampled_function *sampled, const struct function *function,
				    struct warnings *warnings)
{
	const struct image *image = sampled->key.image;

	if (binary_trust(image->binary) == TRUST_VERIFIED || !binary_path(image->binary))
		return false;
	vec_for_each (hit, &sampled->counted[COUNTED_HIT]) {
		uint32_t index = function_insn_at(function, hit->address);

		if (index == NO_INDEX || function->insns[index].address == hit->address)
			continue;
		warnings_add(warnings,
			     "%s is probably not the code that was recorded: samples fall inside its "
			     "instructions, and there is no build id to check. Do not trust its listing; "
			     "record again, without -B.",
			     binary_path(image->binary));
		return true;
	}
	return false;
}
