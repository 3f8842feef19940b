#include "analysis/causes/model/predictor.h"

enum {
	TABLES = 6, /* the first stands for struct known_branch */
	ENTRY_BITS = 12,
	HISTORY = 256, /* a power of two above the longest */
	MOST_CONFIDENCE = 3,
	/* A burst starts without history, and a branch without anything learned. */
	FIRST_JUDGED = 48,
	LESSONS = 6,
};

#define HISTORY_FACTOR UINT64_C(0x100000001b3)

/* In branches. */
static const unsigned lengths[TABLES] = { 0, 4, 10, 24, 64, 200 };

struct prediction {
	uint32_t outcome; /* the number of the instruction that comes next */
	uint16_t tag;
	uint8_t confidence;
	bool is_useful;
};

/* What is known without history is never forgotten: a processor needs no entry for a branch that goes one
 * way. */
struct known_branch {
	struct prediction usual;
	uint8_t lessons; /* up to LESSONS */
};

struct predictor {
	struct prediction tables[TABLES - 1][1 << ENTRY_BITS];
	uint64_t powers[TABLES]; /* of HISTORY_FACTOR, by the lengths */
	uint64_t hashes[HISTORY]; /* of all outcomes up to each of the last ones */
	uint64_t seen; /* branches in this stretch */
	VEC(struct known_branch) known; /* by instruction */
};

struct predictor *predictor_create(void)
{
	struct predictor *predictor = xcalloc(1, sizeof *predictor);

	for (size_t i = 0; i < TABLES; i++) {
		predictor->powers[i] = 1;
		for (unsigned j = 0; j < lengths[i]; j++)
			predictor->powers[i] *= HISTORY_FACTOR;
	}
	return predictor;
}

void predictor_destroy(struct predictor *predictor)
{
	vec_deinit(&predictor->known);
	free(predictor);
}

struct lookup {
	struct prediction *entries[TABLES];
	uint16_t tags[TABLES];
	int count; /* of the tables for which there is enough history */
	int longest, second; /* of those that know the situation; the second is -1 if only one does */
};

static struct lookup look_up(struct predictor *predictor, uint32_t branch)
{
	uint64_t now = predictor->hashes[predictor->seen % HISTORY];
	struct lookup found = { { &predictor->known.items[branch].usual }, .count = 1, .second = -1 };

	for (int i = 1; i < TABLES && lengths[i] <= predictor->seen; i++, found.count++) {
		uint64_t then = predictor->hashes[(predictor->seen - lengths[i]) % HISTORY];
		uint64_t hash = hash_mix(hash_mix(branch + 1, 0), now - then * predictor->powers[i]);

		found.entries[i] = &predictor->tables[i - 1][hash >> (64 - ENTRY_BITS)];
		found.tags[i] = (uint16_t)hash | 1;
		if (found.entries[i]->tag == found.tags[i]) {
			found.second = found.longest;
			found.longest = i;
		}
	}
	return found;
}

static void train(struct prediction *entry, uint32_t outcome)
{
	if (entry->outcome == outcome)
		entry->confidence += entry->confidence < MOST_CONFIDENCE;
	else if (entry->confidence)
		entry->confidence--;
	else
		entry->outcome = outcome;
}

/* A longer history may tell this situation apart. An entry that has been of use gets a second chance. */
static void make_room(const struct lookup *found, uint32_t outcome)
{
	for (int i = found->longest + 1; i < found->count; i++) {
		if (!found->entries[i]->is_useful) {
			*found->entries[i] = (struct prediction){ outcome, .tag = found->tags[i] };
			return;
		}
		found->entries[i]->is_useful = false;
	}
}

/* Returns whether the guess was right. */
static bool guess(struct predictor *predictor, uint32_t branch, uint32_t outcome)
{
	struct lookup found = look_up(predictor, branch);

	struct prediction *best = found.entries[found.longest];
	struct prediction *other = found.second < 0 ? NULL : found.entries[found.second];
	/* A new entry may stand for a single exception. */
	bool is_doubted = other && !best->confidence && other->confidence == MOST_CONFIDENCE;
	bool is_right = (is_doubted ? other : best)->outcome == outcome;

	if (best->outcome != outcome)
		make_room(&found, outcome);
	if (other && other->outcome != best->outcome)
		best->is_useful = best->outcome == outcome;
	if (other && !best->confidence)
		train(other, outcome);
	train(best, outcome);
	return is_right;
}

static void count_target(struct branch_record *branch, uint32_t target)
{
	array_for_each (known, branch->targets, branch->target_count)
		if (*known == target)
			return;
	if (branch->target_count < TARGETS_KEPT)
		branch->targets[branch->target_count++] = target;
}

void predictor_run(struct predictor *predictor, struct trace *trace)
{
	predictor->seen = 0;
	while (predictor->known.count < trace->insns.count)
		vec_push(&predictor->known, (struct known_branch){ 0 });
	for (size_t i = 0; i + 1 < trace->steps.count; i++) {
		struct trace_step *step = &trace->steps.items[i];
		struct traced_insn *traced = step->traced;
		bool is_indirect = traced->insn.flags & INSN_INDIRECT && traced->insn.flow != FLOW_RETURN;

		if (!is_indirect && !(traced->insn.flags & INSN_CONDITIONAL))
			continue;
		uint32_t outcome = step[1].traced->number;
		struct known_branch *known = &predictor->known.items[traced->number];

		known->usual.outcome = known->lessons ? known->usual.outcome : outcome;
		bool is_right = guess(predictor, traced->number, outcome);

		if (predictor->seen >= FIRST_JUDGED && known->lessons == LESSONS) {
			step->is_mispredicted = !is_right;
			traced->branch.judged++;
			traced->branch.mispredicted += !is_right;
		}
		known->lessons += known->lessons < LESSONS;
		if (is_indirect)
			count_target(&traced->branch, outcome);
		uint64_t history = predictor->hashes[predictor->seen++ % HISTORY];
		predictor->hashes[predictor->seen % HISTORY] =
			history * HISTORY_FACTOR + hash_mix(outcome, 1);
	}
}
