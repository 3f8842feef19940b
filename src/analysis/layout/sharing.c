#include "analysis/layout/sharing.h"

#include "analysis/layout/concurrency.h"
#include "analysis/layout/enclosures.h"
#include "analysis/layout/usage.h"
#include "base/sort.h"
#include "profile/fields.h"

/* Two samples are at about the same time within this many nanoseconds: two periods of a timer at 100 Hz. */
#define SAME_TIME UINT64_C(20000000)

/* Work that is handed from thread to thread passes a line on once or twice, and contention all the time. */
enum { FEWEST_PASSES = 8, FEWEST_HITMS = 2 };

/* A party has one in so many of the samples of its thread on the line; a kind, of the line's. */
enum { PARTY_RATIO = 50, KIND_RATIO = 10 };

enum { MOST_PARTIES = 1024 };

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

#define RETURN_IF_UNEQUAL(a, b) \
	if ((a) != (b)) \
	return COMPARE(a, b)

static int compare_uses(const void *left, const void *right)
{
	const struct observation *a = left, *b = right;

	RETURN_IF_UNEQUAL(a->address, b->address);
	RETURN_IF_UNEQUAL(a->tid, b->tid);
	RETURN_IF_UNEQUAL(a->ip.module, b->ip.module);
	RETURN_IF_UNEQUAL(a->ip.offset, b->ip.offset);
	RETURN_IF_UNEQUAL(a->time, b->time);
	return COMPARE(a->event, b->event);
}

static int compare_moments(const void *left, const void *right)
{
	const struct observation *a = left, *b = right;

	RETURN_IF_UNEQUAL(a->run, b->run);
	RETURN_IF_UNEQUAL(a->pid, b->pid);
	RETURN_IF_UNEQUAL(a->time, b->time);
	return compare_uses(a, b);
}

/* Threads that take turns on one processor share its cache. */
static bool is_pass(const struct observation *from, const struct observation *to)
{
	return from->tid != to->tid && to->time - from->time <= SAME_TIME &&
	       (from->cpu != to->cpu || to->cpu == NO_ID);
}

/* Whether enough of a line's passes are between threads that ran side by side. */
static bool passes_are_proven(struct sharing_search *finding, struct observed line)
{
	unsigned proven = 0;

	if (!finding->concurrency.pairs.key_size)
		concurrency_init(&finding->concurrency, finding->observations);
	for (const struct observation *at = line.first + 1; at < line.end && proven < FEWEST_PASSES; at++)
		proven += is_pass(at - 1, at) && concurrency_is_shown(&finding->concurrency, at - 1, at);
	return proven == FEWEST_PASSES;
}

/* Keeps those of a line's samples, which are in time order, that lie near a pass to another thread. */
static bool find_contended(struct sharing_search *finding, struct observed line)
{
	const struct observation *kept = line.first; /* the first that is neither kept nor passed over */
	uint64_t passes = 0, hitms = 0, last_pass = 0;
	bool has_writer = false;

	finding->contended.count = 0;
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
			vec_push(&finding->contended, *kept);
			has_writer |= kept->writes;
		}
	}
	if (hitms >= FEWEST_HITMS && passes)
		return true;
	if (!has_writer || passes < FEWEST_PASSES)
		return false;
	bool is_proven = passes_are_proven(finding, line);
	finding->sharing->unproven_lines += !is_proven;
	return is_proven;
}

static void name_party(const struct sharing_search *finding, struct party *party,
		       const struct observation *hottest)
{
	const struct placed_access *placed = table_find(&finding->accesses, &hottest->ip);
	struct resolved_address resolved = code_resolve(finding->code, hottest->ip);
	uint64_t linked = resolved.address + hottest->from_code;

	party->ip = hottest->ip;
	party->size = hottest->size;
	party->access =
		placed ? *placed->access : (struct data_access){ CLASS_UNKNOWN, UNKNOWN_NO_TYPE, .size = 0 };
	bool is_global = binary_section_at(resolved.image->binary, linked);
	if (is_global) {
		struct data_access global = typer_global_at(finding->code->typer, resolved.image, 0, linked,
							    party->size, &party->variable);

		party->access = global.class == CLASS_TYPED ? global : party->access;
	}
	enclosures_find(party, finding->code, resolved, hottest->displacement, is_global);
}

/* Takes one party's samples from the start of `rest`. */
static struct party take_party(const struct sharing_search *finding, struct observed *rest,
			       const struct observation **hottest)
{
	struct party party = { .address = rest->first->address,
			       .tid = rest->first->tid,
			       .comm = rest->first->comm };
	const struct observation *run = rest->first, *at = run;
	ptrdiff_t longest = 0;

	for (; at < rest->end && at->address == party.address && at->tid == party.tid; at++) {
		if (memcmp(&at->ip, &run->ip, sizeof at->ip) != 0)
			run = at;
		if (at - run >= longest) {
			longest = at - run + 1;
			*hottest = run;
		}
		party.samples++;
		party.hitm_samples += at->is_hitm;
		party.writes |= at->writes;
		party.heat += hit_heat(finding->profile, at->event, at->period);
	}
	rest->first += party.samples;
	return party;
}

struct thread_count {
	uint32_t tid;
	uint64_t samples;
};

static void find_parties(struct sharing_search *finding, struct shared_line *line)
{
	struct table threads = TABLE_OF(struct thread_count, tid);

	vec_for_each (observation, &finding->contended)
		((struct thread_count *)table_insert(&threads, &observation->tid, NULL))->samples++;
	vec_sort(&finding->contended, compare_uses);
	for (struct observed rest = { finding->contended.items, vec_last(&finding->contended) + 1 };
	     rest.first < rest.end && line->parties.count < MOST_PARTIES;) {
		const struct observation *hottest = rest.first;
		struct party party = take_party(finding, &rest, &hottest);
		const struct thread_count *thread = table_insert(&threads, &party.tid, NULL);

		/* A stray sample, as of the thread that set things up, must not make it look true. */
		if (!party.hitm_samples &&
		    (party.samples < 2 || party.samples * PARTY_RATIO < thread->samples))
			continue;
		name_party(finding, &party, hottest);
		vec_push(&line->parties, party);
	}
	enclosures_widen(line, finding->code);
	table_deinit(&threads);
}

/* A load that finds the line modified elsewhere proves a writer, even if none was sampled. */
static bool are_at_odds(const struct party *a, const struct party *b)
{
	return a->tid != b->tid && (a->writes || b->writes || a->hitm_samples || b->hitm_samples);
}

static bool ranges_meet(struct range a, struct range b)
{
	return a.start < b.end && b.start < a.end;
}

static struct range bytes_of(const struct party *party)
{
	return party->lock.addresses.end ? party->lock.addresses
					 : (struct range){ party->address, party->address + party->size };
}

static bool overlap(const struct party *a, const struct party *b)
{
	return ranges_meet(bytes_of(a), bytes_of(b));
}

/* False if no two of the parties are at odds. */
static bool judge(struct shared_line *line)
{
	uint64_t truly = 0;
	bool has_conflict = false, has_writer = false;

	vec_for_each (party, &line->parties)
		has_writer |= party->writes;
	vec_for_each (party, &line->parties) {
		vec_for_each (other, &line->parties) {
			has_conflict |= are_at_odds(party, other);
			party->is_truly_shared |= are_at_odds(party, other) && overlap(party, other) &&
						  (party->writes || other->writes || !has_writer);
			/* Threads that use one lock write to it, though perhaps on another line. */
			party->is_truly_shared |= party->tid != other->tid &&
						  ranges_meet(party->lock.addresses, other->lock.addresses);
		}
		if (party->is_truly_shared && party->lock.addresses.end &&
		    (!line->on_lock || party->samples > line->on_lock->samples))
			line->on_lock = party;
		truly += party->is_truly_shared ? party->samples : 0;
		line->samples += party->samples;
		line->hitm_samples += party->hitm_samples;
		line->heat += party->heat;
	}
	line->kind = truly * KIND_RATIO < line->samples			    ? SHARING_FALSE
		     : (line->samples - truly) * KIND_RATIO < line->samples ? SHARING_TRUE
									    : SHARING_MIXED;
	line->on_lock = line->kind == SHARING_FALSE ? NULL : line->on_lock;
	return has_conflict;
}

/* Whether the whole type of the access is a lock, or foreign. */
static bool is_closed_object(const struct party *party)
{
	struct range lock = party->lock.addresses, foreign = party->foreign.addresses;

	return MAX(lock.end - lock.start, foreign.end - foreign.start) == party->access.type->size;
}

static enum neighbours relation_of(const struct party *a, const struct party *b)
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

/* By the costliest two parties that are at odds over different bytes. */
static void find_neighbours(struct shared_line *line)
{
	uint64_t most = 0;

	vec_for_each (a, &line->parties) {
		for (const struct party *b = line->parties.items; b < a; b++) {
			if (!are_at_odds(a, b) || overlap(a, b) || a->samples + b->samples <= most)
				continue;
			most = a->samples + b->samples;
			line->neighbours = relation_of(a, b);
			line->in_foreign = ranges_meet(a->foreign.addresses, b->foreign.addresses) ? a : NULL;
		}
	}
}

static void examine_line(struct sharing_search *finding, struct observed samples)
{
	struct shared_line line = { .address = samples.first->address & -(uint64_t)finding->cache_line,
				    .pid = samples.first->pid,
				    .line_count = 1 };

	if (!find_contended(finding, samples) || !finding->contended.count)
		return;
	find_parties(finding, &line);
	if (!judge(&line)) {
		vec_deinit(&line.parties);
		return;
	}
	if (line.kind != SHARING_TRUE)
		find_neighbours(&line);
	vec_push(&finding->sharing->lines, line);
}

static void examine_all(struct sharing_search *finding, struct observed rest)
{
	sort_by_key(rest.first, rest.end - rest.first, sizeof *rest.first);
	while (rest.first < rest.end) {
		uint64_t line = rest.first->address / finding->cache_line;
		struct observation *end = rest.first;
		bool has_threads = false;

		for (; end < rest.end && end->address / finding->cache_line == line; end++)
			has_threads |= end->tid != rest.first->tid;
		if (has_threads)
			qsort(rest.first, end - rest.first, sizeof *end, compare_moments);
		while (has_threads && rest.first < end) {
			struct observed process = { rest.first, rest.first };

			while (process.end < end && process.end->pid == process.first->pid &&
			       process.end->run == process.first->run)
				process.end++;
			examine_line(finding, process);
			rest.first = process.end;
		}
		rest.first = end;
	}
}

static int compare_lines(const void *left, const void *right)
{
	const struct shared_line *a = left, *b = right;

	RETURN_IF_UNEQUAL(b->heat, a->heat);
	RETURN_IF_UNEQUAL(a->address, b->address);
	return COMPARE(a->pid, b->pid);
}

struct likeness {
	uint64_t hash;
	size_t line;
};

/* Of the set of members that the parties use; of their code, where the members are unknown. */
static uint64_t likeness_of(const struct shared_line *line)
{
	uint64_t least = UINT64_MAX, greatest = 0;

	vec_for_each (party, &line->parties) {
		uint64_t hash = party->access.class == CLASS_TYPED
					? hash_mix(party->access.type->identity, party->access.offset)
					: hash_bytes(&party->ip, sizeof party->ip);

		hash = party->variable ? hash_mix(hash, hash_bytes(party->variable, strlen(party->variable)))
				       : hash;
		least = MIN(least, hash);
		greatest = MAX(greatest, hash);
	}
	return hash_mix(hash_mix(hash_mix(line->kind, line->neighbours), least), greatest);
}

static void merge_alike(struct sharing *sharing)
{
	struct table seen = TABLE_OF(struct likeness, hash);
	size_t kept = 0;

	vec_sort(&sharing->lines, compare_lines);
	vec_for_each (line, &sharing->lines) {
		uint64_t hash = likeness_of(line);
		bool is_new;
		struct likeness *likeness = table_insert(&seen, &hash, &is_new);

		if (is_new) {
			sharing->lines.items[likeness->line = kept++] = *line;
			continue;
		}
		struct shared_line *first = &sharing->lines.items[likeness->line];
		first->line_count++;
		first->samples += line->samples;
		first->hitm_samples += line->hitm_samples;
		first->heat += line->heat;
		vec_deinit(&line->parties);
	}
	sharing->lines.count = kept;
	vec_sort(&sharing->lines, compare_lines);
	table_deinit(&seen);
}

struct first_thread {
	uint32_t pid, tid;
};

static void index_attribution(struct sharing_search *finding, const struct attribution *attribution)
{
	struct table processes = TABLE_OF(struct first_thread, pid);

	for (size_t i = 0; i < attribution->profile.hit_count; i++) {
		const struct hit_key *key = &attribution->profile.hits[i].key;
		const struct hit_detail *detail = &attribution->details[i];
		struct task_ids task = profile_task(&attribution->profile, &key->context);
		bool is_new;
		struct first_thread *first = table_insert(&processes, &task.pid, &is_new);

		first->tid = is_new ? task.tid : first->tid;
		finding->sharing->has_threads |= first->tid != task.tid;
		/* What a recorded address showed holds for that address alone. */
		if (!detail->variable && detail->access.class != CLASS_NO_ACCESS &&
		    detail->access.class != CLASS_INSTRUCTION_FETCH)
			((struct placed_access *)table_insert(&finding->accesses, &key->ip, NULL))->access =
				&detail->access;
	}
	table_deinit(&processes);
}

void sharing_build(struct sharing *sharing, struct observations *observations, struct code_store *code,
		   const struct attribution *attribution, unsigned cache_line)
{
	struct sharing_search finding = { sharing,
					  code,
					  &attribution->profile,
					  cache_line,
					  TABLE_OF(struct placed_access, ip),
					  .observations = observations };

	*sharing = (struct sharing){ .known_samples = observations->list.count,
				     .unknown_samples = observations->unknown_samples,
				     .has_addresses = observations->has_addresses };
	index_attribution(&finding, attribution);
	if (observations->list.count)
		examine_all(&finding,
			    (struct observed){ observations->list.items, vec_last(&observations->list) + 1 });
	merge_alike(sharing);
	concurrency_deinit(&finding.concurrency);
	table_deinit(&finding.accesses);
	vec_deinit(&finding.contended);
}

void sharing_deinit(struct sharing *sharing)
{
	vec_for_each (line, &sharing->lines)
		vec_deinit(&line->parties);
	vec_deinit(&sharing->lines);
}
