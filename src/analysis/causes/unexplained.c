#include "analysis/causes/unexplained.h"

enum { MOST_PIECES = 3 };

struct piece_sum {
	struct function_key key;
	struct unexplained piece;
};

struct piece_caller {
	struct piece_caller_key {
		struct function_key callee;
		const struct source_file *file;
		uint64_t line;
	} key;
	double percent;
};

struct piece_sums {
	struct table pieces, callers;
};

static struct unexplained *add_piece(struct piece_sums *sums, struct function_key key, double percent)
{
	struct unexplained *piece = &((struct piece_sum *)table_insert(&sums->pieces, &key, NULL))->piece;

	piece->function = key;
	piece->percent += percent;
	return piece;
}

static void add_call(struct piece_sums *sums, struct function_key callee, struct own_code caller,
		     double percent)
{
	struct piece_caller_key key = { callee, caller.line.file, caller.line.line };
	struct piece_caller *line = table_insert(&sums->callers, &key, NULL);
	struct unexplained *piece = add_piece(sums, callee, percent);

	line->percent += percent;
	if (line->percent > piece->caller_percent) {
		piece->caller = caller;
		piece->caller_percent = line->percent;
	}
}

/* A library's time goes to the outermost of its functions, which is the one that the user knows. */
static void add_function(struct piece_sums *sums, const struct requests *requests,
			 const struct function_rest *rest, const char *function)
{
	struct owners *owners = requests->owners;
	struct resolved_address start = { rest->key.image, rest->key.symbol, rest->key.symbol->start };
	double each = percent_of(rest->unclaimed, (double)requests->measure->period),
	       own = each * (double)rest->period;
	bool is_wanted = !function || resolved_answers_to(start, function);

	array_for_each (hit, rest->stacks.items,
			owners_at(owners, start).rank <= RANK_HEADER ? rest->stacks.count : 0) {
		const struct stack *stack = (*hit)->key.stack;
		uint32_t found;
		struct own_code caller = owners_of_stack(owners, stack, 1, &found);

		if (caller.rank < RANK_INSTALLED || stack->frames[found - 1].module == MODULE_UNKNOWN)
			continue;
		struct resolved_address callee = code_resolve(owners->code, stack->frames[found - 1]);
		if (!callee.symbol || !(is_wanted || resolved_answers_to(caller.at, function)))
			continue;
		add_call(sums, function_key_of(callee.image, callee.symbol), caller,
			 each * (double)(*hit)->tally.period);
		own -= each * (double)(*hit)->tally.period;
	}
	if (is_wanted)
		add_piece(sums, rest->key, own);
}

static int compare_pieces(const void *left, const void *right)
{
	const struct unexplained *a = left, *b = right;

	return COMPARE(b->percent, a->percent) ?: COMPARE(a->function.image->index, b->function.image->index) ?: COMPARE(a->function.symbol->start, b->function.symbol->start);
}

void find_unexplained(struct findings *findings, const struct requests *requests, const char *function,
		      double percent_limit)
{
	struct piece_sums sums = { TABLE_OF(struct piece_sum, key), TABLE_OF(struct piece_caller, key) };

	table_for_each (const struct function_rest, rest, &requests->rests)
		if (rest->unclaimed > 0)
			add_function(&sums, requests, rest, function);
	table_for_each (const struct piece_sum, sum, &sums.pieces)
		if (sum->piece.percent >= percent_limit)
			vec_push(&findings->unexplained, sum->piece);
	vec_sort(&findings->unexplained, compare_pieces);
	findings->unexplained.count = MIN(findings->unexplained.count, MOST_PIECES);
	table_deinit(&sums.pieces);
	table_deinit(&sums.callers);
}
