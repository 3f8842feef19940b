#include "analysis/layout/sharing.h"

#include "analysis/layout/concurrency.h"
#include "analysis/layout/enclosures.h"
#include "analysis/layout/usage.h"
#include "profile/fields.h"

/* Two samples are at about the same time within this many nanoseconds: two periods of a timer at 100 Hz. */
#define SAME_TIME UINT64_C(20000000)

/* Work that is handed from thread to thread passes a line on once or twice, and contention all the time. */
enum { FEWEST_PASSES = 8, FEWEST_HITMS = 2 };

/* A sharer has one in so many of the samples of its thread on the line; a kind, of the line's. */
enum { SHARER_RATIO = 50, KIND_RATIO = 10 };

enum { MOST_SHARERS = 1024 };

struct placed_access {
	struct code_address ip;
	const struct data_access *access;
};

struct sharing_search {
	struct sharing *sharing;
	struct code_store *code;
	const struct profile *profile;
	unsigned cache_line;
	struct table accesses;
	const struct observations *observations;
	struct concurrency concurrency; /* worked out on first use */
	VEC(struct observation) contended; /* of the line in hand */
};

/* Neighbours in a sorted list. */
struct observed {
	struct observation *first, *end;
};

static int compare_uses(const void *left, const void *right)
{
	const struct observation *a = left, *b = right;
	int by_sharer = COMPARE(a->address, b->address) ?: COMPARE(a->tid, b->tid);
	int by_code = code_address_compare(a->ip, b->ip);

	return by_sharer ?: by_code ?: COMPARE(a->time, b->time) ?: COMPARE(a->event, b->event);
}

static int compare_moments(const void *left, const void *right)
{
	const struct observation *a = left, *b = right;
	int by_process = COMPARE(a->run, b->run) ?: COMPARE(a->pid, b->pid);

	return by_process ?: COMPARE(a->time, b->time) ?: compare_uses(a, b);
}

/* Threads that take turns on one processor share its cache. */
static bool is_pass(const struct observation *from, const struct observation *to)
{
	return from->tid != to->tid && to->time - from->time <= SAME_TIME &&
	       (from->cpu != to->cpu || to->cpu == NO_ID);
}

/* Whether enough of a line's passes are between threads that ran side by side. */
static bool passes_are_proven(struct sharing_search *search, struct observed line)
{
	unsigned proven = 0;

	if (!search->concurrency.pairs.key_size)
		concurrency_init(&search->concurrency, search->observations);
	for (const struct observation *at = line.first + 1; at < line.end && proven < FEWEST_PASSES; at++)
		proven += is_pass(at - 1, at) && concurrency_is_shown(&search->concurrency, at - 1, at);
	return proven == FEWEST_PASSES;
}

/* Keeps those of a line's samples, which are in time order, that lie near a pass to another thread. */
static bool find_contended(struct sharing_search *search, struct observed line)
{
	const struct observation *kept = line.first; /* the first that is neither kept nor passed over */
	uint64_t passes = 0, hitms = 0, last_pass = 0;
	bool has_writer = false;

	search->contended.count = 0;
	for (const struct observation *at = line.first; at < line.end; at++) {
		hitms += at->is_hitm;
		if (at > line.first && is_pass(at - 1, at)) {
			passes++;
			last_pass = at->time;
		}
		if (!at->is_hitm && (!passes || at->time - last_pass > SAME_TIME))
			continue;
		for (; kept <= at; kept++) {
			if (at->time - kept->time > SAME_TIME)
				continue;
			vec_push(&search->contended, *kept);
			has_writer |= kept->writes;
		}
	}
	if (hitms >= FEWEST_HITMS && passes)
		return true;
	if (!has_writer || passes < FEWEST_PASSES)
		return false;
	bool is_proven = passes_are_proven(search, line);
	search->sharing->unproven_lines += !is_proven;
	return is_proven;
}

static void name_sharer(const struct sharing_search *search, struct sharer *sharer,
			const struct observation *hottest)
{
	const struct placed_access *placed = table_find(&search->accesses, &hottest->ip);
	struct resolved_address resolved = code_resolve(search->code, hottest->ip);
	uint64_t linked = resolved.address + hottest->from_code;

	sharer->ip = hottest->ip;
	sharer->size = hottest->size;
	sharer->access =
		placed ? *placed->access : (struct data_access){ CLASS_UNKNOWN, UNKNOWN_NO_TYPE, .size = 0 };
	bool is_global = binary_section_at(resolved.image->binary, linked);
	if (is_global) {
		struct data_access global = typer_global_at(search->code->typer, resolved.image, 0, linked,
							    sharer->size, &sharer->variable);

		sharer->access = global.class == CLASS_TYPED ? global : sharer->access;
	}
	enclosures_find(sharer, search->code, resolved, hottest->displacement, is_global);
}

/* Takes one sharer's samples from the start of `rest`. */
static struct sharer take_sharer(const struct sharing_search *search, struct observed *rest,
				 const struct observation **hottest)
{
	struct sharer sharer = { .address = rest->first->address,
				 .tid = rest->first->tid,
				 .comm = rest->first->comm };
	const struct observation *run = rest->first, *at = run;
	ptrdiff_t longest = 0;

	for (; at < rest->end && at->address == sharer.address && at->tid == sharer.tid; at++) {
		if (memcmp(&at->ip, &run->ip, sizeof at->ip) != 0)
			run = at;
		if (at - run >= longest) {
			longest = at - run + 1;
			*hottest = run;
		}
		sharer.samples++;
		sharer.hitm_samples += at->is_hitm;
		sharer.writes |= at->writes;
		sharer.heat += hit_heat(search->profile, at->event, at->period);
	}
	rest->first += sharer.samples;
	return sharer;
}

struct thread_count {
	uint32_t tid;
	uint64_t samples;
};

static void find_sharers(struct sharing_search *search, struct shared_line *line)
{
	struct table threads = TABLE_OF(struct thread_count, tid);

	vec_for_each (observation, &search->contended)
		((struct thread_count *)table_insert(&threads, &observation->tid, NULL))->samples++;
	vec_sort(&search->contended, compare_uses);
	for (struct observed rest = { search->contended.items, vec_last(&search->contended) + 1 };
	     rest.first < rest.end && line->sharers.count < MOST_SHARERS;) {
		const struct observation *hottest = rest.first;
		struct sharer sharer = take_sharer(search, &rest, &hottest);
		const struct thread_count *thread = table_insert(&threads, &sharer.tid, NULL);

		/* A stray sample, as of the thread that set things up, must not make it look true. */
		if (!sharer.hitm_samples &&
		    (sharer.samples < 2 || sharer.samples * SHARER_RATIO < thread->samples))
			continue;
		name_sharer(search, &sharer, hottest);
		vec_push(&line->sharers, sharer);
	}
	enclosures_widen(line, search->code);
	table_deinit(&threads);
}

/* A load that finds the line modified elsewhere proves a writer, even if none was sampled. */
static bool are_at_odds(const struct sharer *a, const struct sharer *b)
{
	return a->tid != b->tid && (a->writes || b->writes || a->hitm_samples || b->hitm_samples);
}

static bool ranges_meet(struct range a, struct range b)
{
	return a.start < b.end && b.start < a.end;
}

static struct range bytes_of(const struct sharer *sharer)
{
	return sharer->lock.addresses.end ? sharer->lock.addresses
					  : (struct range){ sharer->address, sharer->address + sharer->size };
}

static bool overlap(const struct sharer *a, const struct sharer *b)
{
	return ranges_meet(bytes_of(a), bytes_of(b));
}

/* False if no two of the sharers are at odds. */
static bool judge(struct shared_line *line)
{
	uint64_t truly = 0;
	bool has_conflict = false, has_writer = false;

	vec_for_each (sharer, &line->sharers)
		has_writer |= sharer->writes;
	vec_for_each (sharer, &line->sharers) {
		vec_for_each (other, &line->sharers) {
			has_conflict |= are_at_odds(sharer, other);
			sharer->is_truly_shared |= are_at_odds(sharer, other) && overlap(sharer, other) &&
						   (sharer->writes || other->writes || !has_writer);
			/* Threads that use one lock write to it, though perhaps on another line. */
			sharer->is_truly_shared |= sharer->tid != other->tid &&
						   ranges_meet(sharer->lock.addresses, other->lock.addresses);
		}
		if (sharer->is_truly_shared && sharer->lock.addresses.end &&
		    (!line->on_lock || sharer->samples > line->on_lock->samples))
			line->on_lock = sharer;
		truly += sharer->is_truly_shared ? sharer->samples : 0;
		line->samples += sharer->samples;
		line->hitm_samples += sharer->hitm_samples;
		line->heat += sharer->heat;
	}
	line->kind = truly * KIND_RATIO < line->samples			    ? SHARING_FALSE
		     : (line->samples - truly) * KIND_RATIO < line->samples ? SHARING_TRUE
									    : SHARING_MIXED;
	line->on_lock = line->kind == SHARING_FALSE ? NULL : line->on_lock;
	return has_conflict;
}

/* Whether the whole type of the access is a lock, or foreign. */
static bool is_closed_object(const struct sharer *sharer)
{
	struct range lock = sharer->lock.addresses, foreign = sharer->foreign.addresses;

	return MAX(lock.end - lock.start, foreign.end - foreign.start) == sharer->access.type->size;
}

static enum neighbours relation_of(const struct sharer *a, const struct sharer *b)
{
	if (a->variable && b->variable && strcmp(a->variable, b->variable) != 0)
		return NEIGHBOURS_VARIABLES;
	if (a->access.class != CLASS_TYPED || b->access.class != CLASS_TYPED)
		return NEIGHBOURS_UNKNOWN;
	/* A library's type cannot be aligned, but a struct around it can. */
	if (a->access.type == b->access.type && is_closed_object(a) &&
	    !ranges_meet(a->foreign.addresses, b->foreign.addresses))
		return NEIGHBOURS_ELEMENTS;
	if (a->access.type != b->access.type)
		return NEIGHBOURS_VARIABLES;
	if (!a->access.path || !b->access.path)
		return NEIGHBOURS_ELEMENTS;

	size_t stem = strcspn(a->access.path, "[");
	if (a->access.path[stem] && strncmp(a->access.path, b->access.path, stem + 1) == 0)
		return NEIGHBOURS_ELEMENTS;
	return a->address - a->access.offset == b->address - b->access.offset ? NEIGHBOURS_MEMBERS
									      : NEIGHBOURS_OBJECTS;
}

/* By the costliest two sharers that are at odds over different bytes. */
static void find_neighbours(struct shared_line *line)
{
	uint64_t most = 0;

	vec_for_each (a, &line->sharers) {
		for (const struct sharer *b = line->sharers.items; b < a; b++) {
			if (!are_at_odds(a, b) || overlap(a, b) || a->samples + b->samples <= most)
				continue;
			most = a->samples + b->samples;
			line->neighbours = relation_of(a, b);
			line->in_foreign = ranges_meet(a->foreign.addresses, b->foreign.addresses) ? a : NULL;
		}
	}
}

static void examine_line(struct sharing_search *search, struct observed samples)
{
	struct shared_line line = { .address = samples.first->address & -(uint64_t)search->cache_line,
				    .pid = samples.first->pid,
				    .line_count = 1 };

	if (!find_contended(search, samples) || !search->contended.count)
		return;
	find_sharers(search, &line);
	if (!judge(&line)) {
		vec_deinit(&line.sharers);
		return;
	}
	if (line.kind != SHARING_TRUE)
		find_neighbours(&line);
	vec_push(&search->sharing->lines, line);
}

static void examine_all(struct sharing_search *search, struct observed rest)
{
	sort_by_key(rest.first, rest.end - rest.first, sizeof *rest.first);
	while (rest.first < rest.end) {
		uint64_t line = rest.first->address / search->cache_line;
		struct observation *end = rest.first;
		bool has_threads = false;

		for (; end < rest.end && end->address / search->cache_line == line; end++)
			has_threads |= end->tid != rest.first->tid;
		if (has_threads)
			qsort(rest.first, end - rest.first, sizeof *end, compare_moments);
		while (has_threads && rest.first < end) {
			struct observed process = { rest.first, rest.first };

			while (process.end < end && process.end->pid == process.first->pid &&
			       process.end->run == process.first->run)
				process.end++;
			examine_line(search, process);
			rest.first = process.end;
		}
		rest.first = end;
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct shared_line *a = left, *b = right;

	return COMPARE(b->heat, a->heat) ?: COMPARE(a->address, b->address) ?: COMPARE(a->pid, b->pid);
}

/* Of the set of members that the sharers use; of their code, where the members are unknown. */
static uint64_t likeness_of(const struct shared_line *line)
{
	uint64_t least = UINT64_MAX, greatest = 0;

	vec_for_each (sharer, &line->sharers) {
		uint64_t hash = sharer->access.class == CLASS_TYPED
					? hash_mix(sharer->access.type->identity, sharer->access.offset)
					: hash_bytes(&sharer->ip, sizeof sharer->ip);

		hash = sharer->variable ? hash_mix(hash, text_hash(sharer->variable)) : hash;
		least = MIN(least, hash);
		greatest = MAX(greatest, hash);
	}
	return hash_mix(hash_mix(hash_mix(line->kind, line->neighbours), least), greatest);
}

static void merge_alike(struct sharing *sharing)
{
	struct table seen = TABLE_OF_KEYS(uint64_t);

	vec_sort(&sharing->lines, compare_lines);
	vec_for_each (line, &sharing->lines) {
		uint64_t hash = likeness_of(line);
		bool is_new;
		struct shared_line *first =
			&sharing->lines.items[table_index(&seen, table_insert(&seen, &hash, &is_new))];

		if (is_new) {
			*first = *line;
			continue;
		}
		first->line_count++;
		first->samples += line->samples;
		first->hitm_samples += line->hitm_samples;
		first->heat += line->heat;
		vec_deinit(&line->sharers);
	}
	sharing->lines.count = seen.count;
	vec_sort(&sharing->lines, compare_lines);
	table_deinit(&seen);
}

struct first_thread {
	uint32_t pid, tid;
};

static void index_attribution(struct sharing_search *search, const struct attribution *attribution)
{
	struct table processes = TABLE_OF(struct first_thread, pid);

	for (size_t i = 0; i < attribution->profile.hit_count; i++) {
		const struct hit_key *key = &attribution->profile.hits[i].key;
		const struct hit_detail *detail = &attribution->details[i];
		struct task_ids task = profile_task(&attribution->profile, &key->context);
		bool is_new;
		struct first_thread *first = table_insert(&processes, &task.pid, &is_new);

		first->tid = is_new ? task.tid : first->tid;
		search->sharing->has_threads |= first->tid != task.tid;
		/* What a recorded address showed holds for that address alone. */
		if (!detail->variable && detail->access.class != CLASS_NO_ACCESS &&
		    detail->access.class != CLASS_INSTRUCTION_FETCH)
			((struct placed_access *)table_insert(&search->accesses, &key->ip, NULL))->access =
				&detail->access;
	}
	table_deinit(&processes);
}

void sharing_build(struct sharing *sharing, struct observations *observations, struct code_store *code,
		   const struct attribution *attribution, unsigned cache_line)
{
	struct sharing_search search = { sharing,
					 code,
					 &attribution->profile,
					 cache_line,
					 TABLE_OF(struct placed_access, ip),
					 .observations = observations };

	*sharing = (struct sharing){ .known_samples = observations->list.count,
				     .unknown_samples = observations->unknown_samples,
				     .has_addresses = observations->has_addresses };
	index_attribution(&search, attribution);
	if (observations->list.count)
		examine_all(&search,
			    (struct observed){ observations->list.items, vec_last(&observations->list) + 1 });
	merge_alike(sharing);
	concurrency_deinit(&search.concurrency);
	table_deinit(&search.accesses);
	vec_deinit(&search.contended);
}

void sharing_deinit(struct sharing *sharing)
{
	vec_for_each (line, &sharing->lines)
		vec_deinit(&line->sharers);
	vec_deinit(&sharing->lines);
}
