#include "analysis/causes/askers.h"

#include "analysis/ownership.h"
#include "code/flow/callees.h"
#include "code/function_model.h"

/* Of the samples beside such calls, one function must have this part. */
#define CLEAR_MAJORITY 0.8

/* Less is not worth a search of all sampled code, which goes through no more than the hottest functions. */
#define LEAST_INFERRED_PERCENT 1.0
enum { FEWEST_SAMPLES = 2, MOST_FUNCTIONS = 2000 };

struct asking_call {
	struct resolved_address at;
	double weight;
};

typedef VEC(struct asking_call) site_list;

const char *name_called_at(struct resolved_address at)
{
	struct insn call;

	return call_ending_at(at, &call) ? callee_name(at.image, &call) : NULL;
}

void askers_add_claim(const struct askers *askers, struct claim claim, claim_list *claims)
{
	const struct function_model *model =
		code_function(askers->owners->code, claim.at.image, claim.at.symbol, askers->scratch);
	uint32_t index = model ? function_insn_at(&model->function, claim.at.address) : NO_INDEX;
	const struct insn *insn = index == NO_INDEX ? NULL : &model->function.insns[index];
	const char *name = insn && insn->flow != FLOW_NEXT ? callee_name(claim.at.image, insn) : NULL;

	if (insn)
		claim.at.address = insn->address;
	if (name) {
		const struct traced_insn *traced = trace_find(askers->trace, claim.at.image, insn->address);
		int argument = routine_size_argument(name);

		claim.figures.routine = routine_called(claim.at.image, insn);
		if (traced && traced->values.count && argument >= 0)
			claim.figures.size =
				(uint64_t)(traced->values.sums[argument] / (double)traced->values.count +
					   0.5);
	}
	vec_push(claims, claim);
}

/* Without a routine, the time is the kernel's, and any other function of a library may have asked for it. */
static bool serves(const struct askers *askers, struct image *image, const struct insn *call,
		   enum routine_kind sampled)
{
	const char *name = callee_name(image, call);
	const struct symbol *callee = callee_symbol(image, call);
	enum routine_kind called = routine_kind_of(name);

	if (!sampled)
		return name && !called &&
		       (!callee ||
			owners_at(askers->owners, (struct resolved_address){ image, callee, callee->start })
					.rank < RANK_INSTALLED);
	return called == sampled || (sampled == ROUTINE_ALLOCATE && called == ROUTINE_GROW) ||
	       (sampled == ROUTINE_WAIT && called == ROUTINE_LOCK);
}

/* Each weighs what its block was sampled: the code around a call runs as often as the call. Returns the sum.
 */
static double find_sites(const struct askers *askers, const struct sampled_function *sampled,
			 enum routine_kind routine, site_list *sites)
{
	const struct function_model *model =
		code_function(sampled->code, sampled->key.image, sampled->key.symbol, askers->scratch);
	double sum = 0;

	if (!model)
		return 0;
	uint64_t *samples = arena_array(askers->scratch, uint64_t, model->graph.block_count);
	vec_for_each (counted, &sampled->counted[COUNTED_HIT]) {
		uint32_t insn = function_insn_at(&model->function, counted->address);

		if (insn != NO_INDEX)
			samples[model->graph.block_of[insn]] += counted->hit->tally.samples;
	}
	for (uint32_t i = 0; i < model->function.insn_count; i++) {
		const struct insn *insn = &model->function.insns[i];
		const struct block *block = graph_block_at(&model->graph, i);
		double weight = (double)samples[model->graph.block_of[i]];

		if (insn->flow != FLOW_CALL)
			continue;
		/* What follows a call may be a block of its own. */
		if (i == block_last(block) && i + 1 < model->function.insn_count)
			weight += (double)samples[model->graph.block_of[i + 1]];
		if (weight > 0 && serves(askers, sampled->key.image, insn, routine)) {
			vec_push(sites, (struct asking_call){
						{ sampled->key.image,
						  binary_symbol_at(sampled->key.image->binary, insn->address),
						  insn->address },
						weight });
			sum += weight;
		}
	}
	return sum;
}

/* Leaves the sites of the function that has most, if that is clear. Returns their weight. */
static double find_clear_asker(const struct askers *askers, enum routine_kind routine, site_list *best)
{
	site_list sites = { 0 };
	double most = 0, all = 0;

	table_for_each (const struct sampled_function, sampled, &askers->functions->table) {
		if (askers->functions->table.count > MOST_FUNCTIONS || !sampled->counted[COUNTED_HIT].count ||
		    !sampled->key.symbol || request_is_runtime(&sampled->key.image->request) ||
		    owners_at(askers->owners,
			      (struct resolved_address){ sampled->key.image, sampled->key.symbol,
							 sampled->key.symbol->start })
				    .rank < RANK_INSTALLED ||
		    routine_kind_of(sampled->key.symbol->raw_name))
			continue;
		sites.count = 0;
		double weight = find_sites(askers, sampled, routine, &sites);

		all += weight;
		if (weight > most) {
			site_list other = *best;

			*best = sites;
			sites = other;
			most = weight;
		}
		arena_reset(askers->scratch);
	}
	vec_deinit(&sites);
	return most >= FEWEST_SAMPLES && most >= CLEAR_MAJORITY * all ? most : 0;
}

void askers_infer_claims(const struct askers *askers, struct claim claim, enum routine_kind routine,
			 bool is_in_asker, claim_list *claims)
{
	const struct sampled_function *known =
		is_in_asker ? sampled_functions_find(askers->functions, claim.at.image, claim.at.symbol)
			    : NULL;
	double percent = claim.percent, weight = 0;
	bool is_called = routine || claim.symptom == KERNEL_CALL;
	site_list sites = { 0 };

	if (is_called && known)
		weight = find_sites(askers, known, routine, &sites);
	else if (is_called && !is_in_asker && percent >= LEAST_INFERRED_PERCENT)
		weight = find_clear_asker(askers, routine, &sites);
	claim.placing = weight > 0 ? PLACE_INFERRED : is_in_asker ? PLACE_IN_FUNCTION : PLACE_UNKNOWN;
	array_for_each (site, sites.items, weight > 0 ? sites.count : 0) {
		claim.at = site->at;
		claim.percent = percent * site->weight / weight;
		askers_add_claim(askers, claim, claims);
	}
	if (weight <= 0)
		vec_push(claims, claim);
	vec_deinit(&sites);
}
