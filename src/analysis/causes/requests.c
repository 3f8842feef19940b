#include "analysis/causes/requests.h"

#include "analysis/causes/askers.h"
#include "analysis/ownership.h"
#include "base/clock.h"
#include "profile/fields.h"

/* A lock is contended if its slow path has this part of its time, or this part of its atomics met a rival. */
#define LEAST_WAITING 5.0
#define LEAST_SHARED 30.0
#define MOST_SHARED_BY_CHANCE 2.0

/* What one place asked for. */
struct request {
	struct request_key {
		struct image *image;
		uint64_t address;
		uint16_t routine, entry; /* enum routine_kind and kernel_entry */
		uint32_t is_placed; /* the address is that of the asking instruction */
	} key;
	struct own_code asker;
	uint64_t period, largest;
	/* Of the largest of its hits: the frame that the asker called, and the user's innermost. */
	struct resolved_address callee, innermost;
};

struct process_faults {
	uint32_t pid;
	uint64_t period;
};

/* Returns whether the stack is a request's. */
static bool add_request(struct requests *requests, const struct stack *stack, uint64_t period, uint32_t pid)
{
	const struct code_store *code = requests->owners->code;
	struct purpose purpose = purposes_of_stack(&requests->purposes, stack);
	uint32_t found;

	if (!purpose.entry && !purpose.routine)
		return false;
	struct own_code asker = owners_of_stack(requests->owners, stack, purpose.end, &found);
	if (!asker.at.image) {
		found = purpose.end - (purpose.end != 0);
		asker = (struct own_code){ code_resolve(code, stack->frames[found]), .rank = RANK_RUNTIME };
	}
	/* A repair puts a caller at its function's start if the code does not tell which call it made. */
	uint64_t start = asker.at.symbol ? asker.at.symbol->start : asker.at.address;
	bool is_placed = asker.rank >= RANK_INSTALLED && (stack->frames[found].is_return ||
							  found == purpose.user || asker.at.address != start);
	struct request_key key = { asker.at.image, is_placed ? asker.at.address : start, purpose.routine,
				   purpose.entry, is_placed };
	struct request *request = table_insert(&requests->asked, &key, NULL);

	if (purpose.entry == ENTRY_FAULT)
		((struct process_faults *)table_insert(&requests->faulting, &pid, NULL))->period += period;
	requests->in_kernel += purpose.entry ? period : 0;
	request->asker = asker;
	request->period += period;
	if (period <= request->largest)
		return true;
	request->largest = period;
	request->callee = code_resolve(
		code, stack->frames[found - (found > purpose.user && asker.rank != RANK_RUNTIME)]);
	request->innermost = code_resolve(code, stack->frames[MIN(purpose.user, found)]);
	return true;
}

static void add_rest(struct requests *requests, struct function_key key, const struct hit *hit,
		     uint64_t period)
{
	struct function_rest *rest = table_at(&requests->rests, table_number(&requests->rests, &key));

	rest->period += period;
	if (!hit)
		return;
	uint32_t tid = profile_task(&requests->evidence->stacks, &hit->key.context).tid;
	rest->is_threaded |= rest->stacks.count && tid != rest->tid;
	rest->tid = tid;
	vec_push(&rest->stacks, hit);
}

/* The symbol that the last address lay in, which the next mostly does too. */
struct sampled_symbol {
	uint32_t module;
	struct resolved_address at;
	const struct sampled_function *function; /* NULL if it is filtered out */
	bool serves; /* it is a routine, or code that routines may call */
};

static void move_to(struct requests *requests, struct sampled_symbol *last, struct code_address ip)
{
	const struct code_store *code = requests->owners->code;
	const struct symbol *symbol = last->at.symbol;

	if (symbol && last->module == ip.module &&
	    range_contains((struct range){ symbol->start, symbol->end },
			   binary_address(last->at.image->binary, ip.offset)))
		return;
	*last = (struct sampled_symbol){ .module = ip.module };
	if (!code_admits_module(code, ip.module))
		return;
	last->at = code_resolve(code, ip);
	last->function = sampled_functions_find(requests->functions, last->at.image, last->at.symbol);
	last->serves = ip.mode == MODE_KERNEL || requests->is_runtime[ip.module] ||
		       purposes_routine_at(&requests->purposes, last->at);
}

/* Both profiles are in the order of addresses. What the second lacks of the first has no known callers. */
static void sort_samples(struct requests *requests)
{
	const struct profile *profile = requests->profile, *stacks = &requests->evidence->stacks;
	uint32_t event = requests->measure->event->index;
	struct sampled_symbol symbol = { 0 };

	for (size_t i = 0, j = 0; i < profile->hit_count;) {
		struct code_address ip = profile->hits[i].key.ip;
		uint64_t period = 0;

		for (; i < profile->hit_count && !code_address_compare(profile->hits[i].key.ip, ip); i++)
			period += profile->hits[i].key.context.event == event ? profile->hits[i].tally.period
									      : 0;
		move_to(requests, &symbol, ip);
		/* Any other code makes a request only by a system call, which is looked for where it could
		 * matter. */
		bool may_ask = symbol.serves ||
			       percent_of(period, requests->measure->period) >= requests->least_percent;
		for (; j < stacks->hit_count && code_address_compare(stacks->hits[j].key.ip, ip) <= 0; j++) {
			const struct hit *hit = &stacks->hits[j];

			if (!symbol.function || !hit->key.stack || hit->key.context.event != event ||
			    code_address_compare(hit->key.ip, ip))
				continue;
			period -= MIN(period, hit->tally.period);
			if (!may_ask || !add_request(requests, hit->key.stack, hit->tally.period,
						     profile_task(stacks, &hit->key.context).pid))
				add_rest(requests, symbol.function->key, hit, hit->tally.period);
		}
		if (symbol.function && period &&
		    (!may_ask || !add_request(requests, &(struct stack){ 1, &ip, NULL }, period, NO_ID)))
			add_rest(requests, symbol.function->key, NULL, period);
	}
}

static bool is_wait(const struct request_key *key)
{
	return key->routine == ROUTINE_WAIT || (key->routine == ROUTINE_LOCK && key->entry == ENTRY_CALL);
}

/* The percentage of the time that one function spends on locks that is on their slow paths. */
static double waiting_beside(const struct requests *requests, const struct request *lock)
{
	uint64_t waiting = 0, all = 0;

	table_for_each (const struct request, request, &requests->asked) {
		if (request->asker.at.symbol != lock->asker.at.symbol && request->key.is_placed &&
		    lock->key.is_placed)
			continue;
		waiting += is_wait(&request->key) ? request->period : 0;
		all += request->key.routine == ROUTINE_WAIT || request->key.routine == ROUTINE_LOCK
			       ? request->period
			       : 0;
	}
	return percent_of(waiting, all);
}

/* What the bursts saw of the atomics in all lock functions. */
static struct access_record use_of_locks(struct requests *requests)
{
	struct access_record sum = { 0 };

	vec_for_each (entry, &requests->trace->insns) {
		const struct traced_insn *traced = *entry;
		struct resolved_address at = { traced->image, NULL, traced->insn.address };

		at.symbol = traced->insn.flags & INSN_ATOMIC ? binary_symbol_at(at.image->binary, at.address)
							     : NULL;
		if (purposes_routine_at(&requests->purposes, at) != ROUTINE_LOCK)
			continue;
		sum.count += traced->access.count;
		sum.shared += traced->access.shared;
		sum.visited += traced->access.visited;
		sum.in_turns += traced->access.in_turns;
	}
	return sum;
}

static void judge_lock(const struct requests *requests, const struct request *request,
		       const struct access_record *locks, struct claim *claim)
{
	claim->symptom = SHARED_LOCK;
	claim->figures.waiting = waiting_beside(requests, request);
	claim->figures.rate = percent_of(locks->shared, locks->count);
	if (is_wait(&request->key) || claim->figures.waiting >= LEAST_WAITING ||
	    claim->figures.rate >= LEAST_SHARED)
		return;
	claim->symptom = SLOW_LOCK;
	claim->figures.took_turns = 2 * locks->in_turns > locks->count;
	if (requests->evidence->has_threads &&
	    (!locks->count || claim->figures.rate > MOST_SHARED_BY_CHANCE ||
	     2 * locks->visited > locks->count))
		claim->candidates = BIT(CAUSE_SLOW_INSTRUCTION) | BIT(CAUSE_CONTENTION);
}

/* The kernel's work for the allocator is the allocator's, but a fault in memcpy is not the copy's. */
static enum symptom symptom_of(const struct request_key *key)
{
	static const enum symptom symptoms[] = {
		[ROUTINE_COMPUTE] = SLOW_ROUTINE,  [ROUTINE_COPY] = COPY_BYTES,
		[ROUTINE_FILL] = COPY_FILL,	   [ROUTINE_LOCK] = SLOW_LOCK,
		[ROUTINE_WAIT] = SHARED_LOCK,	   [ROUTINE_ALLOCATE] = ALLOCATION_CALLS,
		[ROUTINE_FREE] = ALLOCATION_CALLS, [ROUTINE_GROW] = ALLOCATION_GROWTH
	};

	if (key->entry &&
	    (key->routine < ROUTINE_LOCK || (key->entry == ENTRY_FAULT && key->routine < ROUTINE_ALLOCATE)))
		return key->entry == ENTRY_FAULT  ? KERNEL_FAULT
		       : key->entry == ENTRY_CALL ? KERNEL_CALL
						  : KERNEL_OTHER;
	return symptoms[key->routine];
}

static void claim_request(struct requests *requests, const struct request *request,
			  const struct access_record *locks, claim_list *claims)
{
	struct claim claim = { symptom_of(&request->key),
			       0,
			       percent_of(request->period, requests->measure->period),
			       request->asker.at,
			       .figures.basis = BASIS_STACKS,
			       .callee = request->callee };
	bool is_small = claim.percent < requests->least_percent;

	if (claim.symptom == SLOW_LOCK || claim.symptom == SHARED_LOCK)
		judge_lock(requests, request, locks, &claim);
	if (request->callee.symbol && request->callee.address != claim.at.address)
		claim.figures.routine =
			binary_symbol_name(request->callee.image->binary, request->callee.symbol);
	if (request->key.entry == ENTRY_CALL && request->innermost.symbol &&
	    request->innermost.address != claim.at.address)
		claim.figures.system_call = routine_plain_name(request->innermost.symbol->raw_name);
	claim.figures.is_in_kernel = request->key.entry != ENTRY_NONE;

	struct askers askers = { requests->owners, requests->functions, requests->trace, requests->measure,
				 &requests->scratch };
	if (is_small) {
		claim.placing = request->key.is_placed			? PLACE_KNOWN
				: request->asker.rank >= RANK_INSTALLED ? PLACE_IN_FUNCTION
									: PLACE_UNKNOWN;
		vec_push(claims, claim);
	} else if (request->key.is_placed) {
		askers_add_claim(&askers, claim, claims);
	} else {
		askers_infer_claims(&askers, claim, request->key.routine,
				    request->asker.rank >= RANK_INSTALLED, claims);
	}
	arena_reset(&requests->scratch);
}

void requests_claim(struct requests *requests, claim_list *claims)
{
	const struct code_store *code = requests->owners->code;

	requests->rests = TABLE_OF(struct function_rest, key);
	requests->asked = TABLE_OF(struct request, key);
	purposes_init(&requests->purposes, requests->owners);
	requests->faulting = TABLE_OF(struct process_faults, pid);
	requests->is_runtime = code_module_set(code);
	for (uint32_t i = 0; i < code_module_count(code); i++)
		requests->is_runtime[i] = request_is_runtime(&code_module(code, i)->request);
	sort_samples(requests);

	struct access_record locks = use_of_locks(requests);
	table_for_each (const struct request, request, &requests->asked)
		claim_request(requests, request, &locks, claims);
}

void requests_deinit(struct requests *requests)
{
	table_for_each (struct function_rest, rest, &requests->rests)
		vec_deinit(&rest->stacks);
	table_deinit(&requests->rests);
	table_deinit(&requests->asked);
	purposes_deinit(&requests->purposes);
	table_deinit(&requests->faulting);
	free(requests->is_runtime);
	arena_deinit(&requests->scratch);
}

/*
 * A fault takes one or two microseconds for a page of 4 KiB. A system call can fill memory too, so data is
 * small only if the kernel was sampled from the start, and hardly ran.
 */
enum data_size requests_data_size(const struct requests *requests, const struct image *image)
{
	enum {
		MOST_FOR_SMALL = 2 * MILLISECOND,
		LEAST_FOR_LARGE = 8 * MILLISECOND,
		LONGEST_PERIOD = MILLISECOND / 2
	};
	const struct event *event = requests->measure->event;
	const struct profile *profile = requests->profile;
	struct tally total = profile->events[event->index].total;

	if (!event_is_clock(event) || event->excludes_kernel || !event_has_call_chains(event))
		return DATA_UNKNOWN;
	const struct process_faults *faults = table_find(&requests->faulting, &image->request.process.pid);
	if (faults && faults->period >= LEAST_FOR_LARGE)
		return DATA_LARGE;
	bool saw_all = image->request.process.mapped_at && total.period <= LONGEST_PERIOD * total.samples &&
		       !filter_options_select(profile->recording.filters);
	return saw_all && requests->in_kernel <= MOST_FOR_SMALL ? DATA_SMALL : DATA_UNKNOWN;
}
