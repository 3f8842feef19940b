#include "analysis/causes/grouping.h"

#include "base/text.h"

/* Lines that are no further apart are one piece of code to a reader. */
enum { NEARBY_LINES = 8 };

/* A caller with less of a function's time is left to the function. */
#define LEAST_CALLER_SHARE 0.02

/* An undecided place needs this many times the limit, since it offers nothing to act on. */
#define UNDECIDED_FACTOR 2.5

struct line_finding {
	struct line_finding_key {
		const void *where; /* a source file or, without a line, a symbol */
		uint32_t line, causes; /* the second is a set, with BIT(CAUSE_COUNT) if it is undecided */
	} key;
	struct finding finding;
	double largest; /* of its claims */
};

struct known_site {
	struct site_key {
		uint64_t address;
		uint32_t image, line; /* the second is the index of its line_finding */
	} key;
	size_t index; /* among that one's sites */
};

struct caller_share {
	struct own_code own;
	double share;
};

/* The user's lines that a function of a library runs for. */
struct function_callers {
	struct function_key key;
	VEC(struct caller_share) shares;
};

struct claim_grouping {
	const struct requests *requests;
	const char *function;
	struct table lines, sites, callers;
	VEC(const struct claim *) scalar_calls; /* their time includes that of the callee */
};

static void add_site(struct claim_grouping *grouping, struct line_finding *line, struct finding_site site)
{
	struct site_key key = { site.at.address, site.at.image->index, table_index(&grouping->lines, line) };
	bool is_new;
	struct known_site *known = table_insert(&grouping->sites, &key, &is_new);

	if (!is_new) {
		line->finding.sites.items[known->index].percent += site.percent;
		return;
	}
	known->index = line->finding.sites.count;
	vec_push(&line->finding.sites, site);
}

static bool is_wanted(const struct claim_grouping *grouping, const struct claim *claim, struct own_code own)
{
	const char *name = grouping->function, *routine = claim->figures.routine;

	return !name || resolved_answers_to(claim->at, name) || resolved_answers_to(own.at, name) ||
	       (claim->callee.image &&
		(resolved_answers_to(claim->callee, name) ||
		 (routine && strcspn(routine, "@") == strlen(name) && text_starts_with(routine, name))));
}

static void add_to_line(struct claim_grouping *grouping, const struct claim *claim, struct own_code own,
			double percent)
{
	if (!is_wanted(grouping, claim, own))
		return;
	if (claim->placing >= PLACE_IN_FUNCTION || own.rank <= RANK_HEADER)
		own.line = (struct source_location){ 0 };
	struct line_finding_key key = {
		own.line.file	? (const void *)own.line.file
		: own.at.symbol ? (const void *)function_key_of(own.at.image, own.at.symbol).symbol
				: own.at.image,
		own.line.line,
		claim->candidates ? claim->candidates | BIT(CAUSE_COUNT) : BIT(cause_of(claim->symptom))
	};
	struct line_finding *line = table_insert(&grouping->lines, &key, NULL);
	struct finding *finding = &line->finding;

	finding->percent += percent;
	finding->kernel_percent += claim->figures.is_in_kernel ? percent : 0;
	add_site(grouping, line, (struct finding_site){ claim->at, own.line, percent });
	if (percent <= line->largest)
		return;
	line->largest = percent;
	*finding = (struct finding){ claim->symptom,
				     claim->candidates,
				     finding->percent,
				     claim->placing,
				     own,
				     claim->at,
				     claim->figures,
				     .kernel_percent = finding->kernel_percent,
				     .sites = finding->sites };
}

static void find_callers(const struct requests *requests, const struct function_rest *rest,
			 struct function_callers *callers)
{
	struct caller_sum {
		struct resolved_address at;
		struct own_code own;
		uint64_t period;
	};
	struct table sums = TABLE_OF(struct caller_sum, at);
	uint32_t found;

	vec_for_each (hit, &rest->stacks) {
		struct own_code own = owners_of_stack(requests->owners, (*hit)->key.stack, 1, &found);

		if (own.rank < RANK_INSTALLED)
			continue;
		struct caller_sum *sum = table_insert(&sums, &own.at, NULL);
		sum->own = own;
		sum->period += (*hit)->tally.period;
	}
	table_for_each (const struct caller_sum, sum, &sums)
		if ((double)sum->period >= LEAST_CALLER_SHARE * (double)rest->period)
			vec_push(&callers->shares,
				 (struct caller_share){ sum->own,
							(double)sum->period / (double)rest->period });
	table_deinit(&sums);
}

static const struct function_callers *callers_of(struct claim_grouping *grouping, struct resolved_address at)
{
	struct function_key key = function_key_of(at.image, at.symbol);
	const struct function_rest *rest = table_find(&grouping->requests->rests, &key);
	bool is_new;
	struct function_callers *callers = table_insert(&grouping->callers, &key, &is_new);

	if (is_new && rest)
		find_callers(grouping->requests, rest, callers);
	return callers;
}

/* `at` is a call's last byte, and a claim is at its first. */
static bool is_claimed_call(const struct claim_grouping *grouping, struct resolved_address at)
{
	enum { LONGEST_CALL = 6 };

	vec_for_each (claim, &grouping->scalar_calls)
		if ((*claim)->at.image == at.image && at.address - (*claim)->at.address < LONGEST_CALL)
			return true;
	return false;
}

static void add_claim(struct claim_grouping *grouping, const struct claim *claim)
{
	struct own_code own = owners_at(grouping->requests->owners, claim->at);
	double rest = 1;

	if ((own.rank != RANK_OWN || grouping->scalar_calls.count) && claim->placing != PLACE_UNKNOWN) {
		vec_for_each (caller, &callers_of(grouping, claim->at)->shares) {
			bool is_claimed = is_claimed_call(grouping, caller->own.at);

			if (!is_claimed && caller->own.rank > own.rank)
				add_to_line(grouping, claim, caller->own, caller->share * claim->percent);
			rest -= is_claimed || caller->own.rank > own.rank ? caller->share : 0;
		}
	}
	if (rest > LEAST_CALLER_SHARE / 100)
		add_to_line(grouping, claim, own, rest * claim->percent);
}

static int compare_findings(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return COMPARE(b->percent, a->percent) ?: resolved_compare(a->at, b->at) ?: COMPARE(a->symptom, b->symptom);
}

/* Those at a line of the user's lead, so that a binary's unoptimised code is shown at one. */
static int compare_leaders(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return COMPARE(b->own.rank, a->own.rank) ?: compare_findings(a, b);
}

static int compare_sites(const void *left, const void *right)
{
	const struct finding_site *a = left, *b = right;

	return COMPARE(b->percent, a->percent) ?: resolved_compare(a->at, b->at);
}

/* Optimisation is a matter of the build, and all else one of some lines. */
static bool belong_together(const struct finding *a, const struct finding *b)
{
	if (a->candidates != b->candidates ||
	    (!a->candidates && cause_of(a->symptom) != cause_of(b->symptom)))
		return false;
	if (a->placing == PLACE_UNKNOWN || b->placing == PLACE_UNKNOWN)
		return a->placing == b->placing;
	if (a->symptom == UNOPTIMISED_CODE)
		return a->at.image == b->at.image;
	const struct frame *first = a->own.frame, *second = b->own.frame;
	return a->own.line.file && a->own.line.file == b->own.line.file && first && second && first->name &&
	       second->name && strcmp(first->name, second->name) == 0 &&
	       magnitude((int64_t)a->own.line.line - b->own.line.line) <= NEARBY_LINES;
}

/* Only a finding with this part of the limit takes others in, which keeps their number small. */
#define LEAST_LEADER 0.05

static void merge_neighbours(finding_list *all, double limit)
{
	VEC(size_t) leaders = { 0 };

	vec_sort(all, compare_leaders);
	vec_for_each (finding, all) {
		struct finding *leader = NULL;

		for (size_t i = 0; i < leaders.count && !leader; i++)
			leader = belong_together(&all->items[leaders.items[i]], finding)
					 ? &all->items[leaders.items[i]]
					 : NULL;
		if (!leader) {
			if (finding->percent >= MAX(LEAST_LEADER * limit, LEAST_LEADER))
				vec_push(&leaders, (size_t)(finding - all->items));
			continue;
		}
		leader->percent += finding->percent;
		leader->kernel_percent += finding->kernel_percent;
		vec_for_each (site, &finding->sites)
			vec_push(&leader->sites, *site);
		finding->percent = 0;
	}
	vec_deinit(&leaders);
}

finding_list group_claims(const claim_list *claims, const struct requests *requests, const char *function,
			  double percent_limit)
{
	struct claim_grouping grouping = { requests, function, TABLE_OF(struct line_finding, key),
					   TABLE_OF(struct known_site, key),
					   .callers = TABLE_OF(struct function_callers, key) };
	finding_list all = { 0 };

	vec_for_each (claim, claims)
		if (claim->symptom == SCALAR_CALL)
			vec_push(&grouping.scalar_calls, claim);
	vec_for_each (claim, claims)
		add_claim(&grouping, claim);
	table_for_each (const struct line_finding, line, &grouping.lines)
		vec_push(&all, line->finding);
	merge_neighbours(&all, percent_limit);
	table_for_each (struct function_callers, callers, &grouping.callers)
		vec_deinit(&callers->shares);
	table_deinit(&grouping.callers);
	table_deinit(&grouping.lines);
	table_deinit(&grouping.sites);
	vec_deinit(&grouping.scalar_calls);
	return all;
}

void keep_findings(struct findings *findings, finding_list *all, double percent_limit)
{
	vec_sort(all, compare_findings);
	vec_for_each (finding, all) {
		vec_sort(&finding->sites, compare_sites);
		findings->totals[cause_of(finding->symptom)] += finding->candidates ? 0 : finding->percent;
		if (finding->percent > 0 &&
		    finding->percent >= percent_limit * (finding->candidates ? UNDECIDED_FACTOR : 1)) {
			vec_push(finding->candidates ? &findings->undecided : &findings->decided, *finding);
			continue;
		}
		findings->small_percent += finding->candidates ? 0 : finding->percent;
		vec_deinit(&finding->sites);
	}
	vec_deinit(all);
}
