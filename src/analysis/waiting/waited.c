#include "analysis/waiting/waited.h"

#include "analysis/waiting/asker.h"
#include "profile/fields.h"

/* What tells lines apart, and the waits that are for no lock. */
struct line_identity {
	const void *where; /* a source file or, without a line, a symbol or a binary */
	uint64_t line;
};

struct known_waited {
	struct waited_key {
		const char *lock;
		struct line_identity line;
		uint64_t kind;
	} key;
};

struct known_line {
	struct known_line_key {
		struct line_identity line;
		uint32_t waited, role;
	} key;
	size_t index;
};

/* The line of one site. */
struct site_line {
	uint64_t site;
	struct waiting_line line;
	bool is_admitted;
};

struct waited_search {
	struct waited_list *list;
	struct owners *owners;
	const struct table *sites;
	struct table site_lines, waited, lines, threads;
};

void waited_ask(struct profile_spec *spec)
{
	spec_add_field(spec, &field_state);
	spec_add_field(spec, &field_wait);
	spec_add_field(spec, &field_other);
	spec_add_field(spec, &field_task);
}

/* --dsos and --symbols admit a wait by any of its frames, since its own is always a library's. */
static struct site_line line_of_site(struct waited_search *search, const struct wait_site *site,
				     struct code_address ip)
{
	const struct code_store *code = search->owners->code;
	const struct stack stack = site->stack.depth ? site->stack : (struct stack){ 1, &ip, NULL };
	bool is_new;
	struct site_line *known = table_insert(&search->site_lines, &site->id, &is_new);
	uint32_t found;

	if (!is_new)
		return *known;
	known->line.own = asker_of_wait(search->owners, &stack, &found);
	if (!known->line.own.at.image)
		known->line.own.at = code_resolve(code, ip);
	if (found)
		known->line.callee = code_resolve(code, stack.frames[found - 1]);
	array_for_each (frame, stack.frames, stack.depth)
		known->is_admitted = known->is_admitted || code_admits(code, code_resolve(code, *frame));
	return *known;
}

static struct line_identity identity_of(const struct own_code *own)
{
	if (own->line.file)
		return (struct line_identity){ own->line.file, own->line.line };
	return (struct line_identity){ own->at.symbol ? (const void *)own->at.symbol : own->at.image, 0 };
}

static void add_line(struct waited_search *search, uint32_t waited, enum line_role role,
		     struct waiting_line line, uint64_t time)
{
	struct known_line_key key = { identity_of(&line.own), waited, role };
	__auto_type lines = &search->list->items.items[waited].lines[role];
	bool is_new;
	struct known_line *known = table_insert(&search->lines, &key, &is_new);

	if (is_new) {
		known->index = lines->count;
		vec_push(lines, line);
	}
	struct waiting_line *kept = &lines->items[known->index];

	if (time > kept->largest)
		*kept = (struct waiting_line){ line.own, line.callee, kept->time, time };
	kept->time += time;
}

static void add_wait(struct waited_search *search, const struct profile *profile, const struct hit *hit,
		     const struct wait_site *site)
{
	const struct wait_site *other =
		table_find(search->sites, spec_value(&profile->spec, hit->key.context.values, &field_other));
	struct site_line own = line_of_site(search, site, hit->key.ip);
	struct waited_key key = { .lock = site->lock };

	if (!own.is_admitted)
		return;
	if (!site->lock)
		key = (struct waited_key){ NULL, identity_of(&own.line.own), site->kind };
	uint32_t index = table_number(&search->waited, &key);

	if (index == search->list->items.count)
		vec_push(&search->list->items, (struct waited_for){ .lock = site->lock });
	struct waited_for *waited = &search->list->items.items[index];
	uint32_t thread[] = { index, profile_task(profile, &hit->key.context).tid };

	waited->kind = MAX(waited->kind, site->kind);
	waited->time += hit->tally.period;
	waited->idle_time += site->is_idle ? hit->tally.period : 0;
	waited->count += hit->weight;
	waited->threads += table_add(&search->threads, &thread);
	add_line(search, index, LINES_THAT_WAITED, own.line, hit->tally.period);
	if (other)
		add_line(search, index, other->is_of_holder ? LINES_THAT_HELD : LINES_THAT_WOKE,
			 line_of_site(search, other, *other->stack.frames).line, hit->tally.period);
}

static int compare_lines(const void *left, const void *right)
{
	const struct waiting_line *a = left, *b = right;

	return COMPARE(b->time, a->time) ?: resolved_compare(a->own.at, b->own.at);
}

static int compare_waited(const void *left, const void *right)
{
	const struct waited_for *a = left, *b = right;
	int order = COMPARE(waited_is_idle(a), waited_is_idle(b)) ?: COMPARE(b->time, a->time);

	return order ?: compare_lines(a->lines->items, b->lines->items) ?: COMPARE(a->kind, b->kind) ?: strcmp(a->lock ?: "", b->lock ?: "");
}

void waited_list_init(struct waited_list *list, struct owners *owners, const struct profile *profile,
		      const struct table *sites)
{
	struct waited_search search = { list,
					owners,
					sites,
					TABLE_OF(struct site_line, site),
					TABLE_OF(struct known_waited, key),
					TABLE_OF(struct known_line, key),
					TABLE_OF_KEYS(uint32_t[2]) };

	*list = (struct waited_list){ 0 };
	array_for_each (hit, profile->hits, profile->hit_count) {
		const struct wait_site *site =
			table_find(sites, &(uint64_t){ profile_wait(profile, &hit->key.context) });
		enum thread_state_kind state = profile_state(profile, &hit->key.context);

		list->by_state[state] += hit->tally.period;
		list->idle += site && site->is_idle ? hit->tally.period : 0;
		if (site)
			add_wait(&search, profile, hit, site);
		else if (state == STATE_OTHER)
			list->unplaced += hit->tally.period;
	}
	vec_for_each (waited, &list->items)
		array_for_each (lines, waited->lines, LINE_ROLES)
			vec_sort(lines, compare_lines);
	vec_sort(&list->items, compare_waited);
	table_deinit(&search.site_lines);
	table_deinit(&search.waited);
	table_deinit(&search.lines);
	table_deinit(&search.threads);
}

void waited_list_deinit(struct waited_list *list)
{
	vec_for_each (waited, &list->items)
		array_for_each (lines, waited->lines, LINE_ROLES)
			vec_deinit(lines);
	vec_deinit(&list->items);
}
