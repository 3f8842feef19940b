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

const struct dimension branch_dimensions[] = {
	{ "mispredict", "Branch Mispredicted", flags_value, mispredict_text,
	  .traits = KEY_NEEDS_BRANCHES | KEY_NEEDS_PROCESSOR },
	{ "abort", "Transaction abort", NULL, abort_text, .traits = KEY_NEEDS_BRANCHES },
	{ "in_tx", "Branch in transaction", NULL, transaction_text, .traits = KEY_NEEDS_BRANCHES },
	{ "cycles", "Basic Block Cycles", cycles_value, cycles_text,
	  KEY_NEEDS_BRANCHES | KEY_NEEDS_PROCESSOR | KEY_IS_NUMBER, .keep = KEEP_EDGE_CYCLES },
	{ 0 },
};
