/* What the processor said of a taken branch. */
#include "view/dimensions/dimension.h"

static struct key_value flags_value(KEY_INPUTS)
{
	return key_value_of(item->edge->flags & (EDGE_MISPREDICTED | EDGE_PREDICTED), 0);
}

static void mispredict_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, item->edge->flags & EDGE_PREDICTED	 ? "N"
			 : item->edge->flags & EDGE_MISPREDICTED ? "Y"
								 : "N/A");
}

static void abort_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, item->edge->flags & EDGE_ABORTED ? "A" : ".");
}

static void transaction_text(KEY_INPUTS, struct buffer *out)
{
	buffer_text(out, item->edge->flags & EDGE_IN_TRANSACTION ? "T" : ".");
}

static struct key_value cycles_value(KEY_INPUTS)
{
	return key_value_of(item->edge->cycles, 0);
}

static void cycles_text(KEY_INPUTS, struct buffer *out)
{
	if (item->edge->cycles)
		buffer_decimal(out, item->edge->cycles, 0);
	else
		buffer_char(out, '-');
}

static struct key_value same_value(KEY_INPUTS)
{
	return key_value_of(0, 0);
}

/* A branch is counted at both its ends. */
static uint64_t branch_count(const struct item *item)
{
	return item->branches ? item->branches->as_source : 0;
}

static void predicted_share_text(KEY_INPUTS, struct buffer *out)
{
	if (branch_count(item))
		buffer_printf(out, "%.1f%%", percent_of(item->branches->predicted, branch_count(item)));
	else
		buffer_text(out, "N/A");
}

static void aborted_count_text(KEY_INPUTS, struct buffer *out)
{
	if (branch_count(item))
		buffer_decimal(out, item->branches->aborted, 0);
	else
		buffer_text(out, "N/A");
}

static void mean_cycles_text(KEY_INPUTS, struct buffer *out)
{
	if (branch_count(item) && item->branches->cycles)
		buffer_decimal(out, item->branches->cycles / branch_count(item), 0);
	else
		buffer_text(out, "N/A");
}

/* The kind of branch that a decoded trace would give. */
static void print_no_flags(UNUSED const struct located_sample *located, struct buffer *out)
{
	enum { FLAGS_WIDTH = 24 };

	buffer_repeat(out, ' ', FLAGS_WIDTH);
}

const struct dimension branch_dimensions[] = {
	{ "mispredict", "Branch Mispredicted", flags_value, mispredict_text,
	  .traits = KEY_NEEDS_BRANCHES | KEY_NEEDS_PROCESSOR },
	{ "abort", "Transaction abort", NULL, abort_text, .traits = KEY_NEEDS_BRANCHES },
	{ "in_tx", "Branch in transaction", NULL, transaction_text, .traits = KEY_NEEDS_BRANCHES },
	{ "cycles", "Basic Block Cycles", cycles_value, cycles_text,
	  KEY_NEEDS_BRANCHES | KEY_NEEDS_PROCESSOR | KEY_IS_NUMBER, .keep = KEEP_EDGE_CYCLES },
	{ "callchain_branch_predicted", "Predicted", same_value, predicted_share_text,
	  .traits = KEY_SUMS_BRANCHES },
	{ "callchain_branch_abort", "Abort", same_value, aborted_count_text, .traits = KEY_SUMS_BRANCHES },
	{ "callchain_branch_cycles", "Cycles", same_value, mean_cycles_text, KEY_SUMS_BRANCHES,
	  .keep = KEEP_EDGE_CYCLES },

	/* Only samples that are decoded from a hardware trace have these. */
	{ .script = { "flags", print_no_flags, .place = AFTER_EVENT } },
	{ .script = { "callindent", .print = NULL } },
	{ .script = { "synth", .print = NULL } },
	{ .script = { "ipc", .print = NULL } },
	{ 0 },
};
