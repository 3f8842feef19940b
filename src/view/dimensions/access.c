/* What the processor said of a sampled operation: what it cost, and where its data came from. */
#include <inttypes.h>

#include "perfdata/records/data_source.h"
#include "profile/fields.h"
#include "view/dimensions/dimension.h"

/* Defines the text of a key that is one part of the data source. */
#define SOURCE_TEXT(part) \
	static void part##_text(KEY_INPUTS, struct buffer *out) \
	{ \
		if (*value) \
			data_source_##part(out, *value); \
		else \
			buffer_text(out, "N/A"); \
	}
SOURCE_TEXT(level)
SOURCE_TEXT(snoop)
SOURCE_TEXT(tlb)
SOURCE_TEXT(lock)
SOURCE_TEXT(blocked)

static const struct profile_field field_weight = {
	FIELD_OF(sample.weight, SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), .is_of_access = true
};

static void print_weight(const struct located_sample *located, struct buffer *out)
{
	buffer_decimal(out, located->sample.weight, SCRIPT_NUMBER_WIDTH);
}

static void print_latency(const struct located_sample *located, struct buffer *out)
{
	buffer_decimal(out, located->sample.instruction_latency, SCRIPT_NUMBER_WIDTH);
}

static void print_retire_latency(const struct located_sample *located, struct buffer *out)
{
	buffer_decimal(out, located->sample.retire_latency, SCRIPT_NUMBER_WIDTH);
}

static const struct profile_field field_transaction = { FIELD_OF(sample.transaction, SAMPLE_TRANSACTION),
							.is_of_access = true };

/* Why a transaction was aborted, and the code that it gave. */
static void transaction_text(KEY_INPUTS, struct buffer *out)
{
	static const char *const flags[] = { "EL",    "TX",  "SYNC",	  "ASYNC",
					     "RETRY", "CON", "CAP-WRITE", "CAP-READ" };
	enum { SYNC_OR_ASYNC = 3 << 2 };

	for (size_t bit = 0; bit < ARRAY_SIZE(flags); bit++)
		if (*value & BIT(bit))
			buffer_printf(out, "%s ", flags[bit]);
	if (*value && !(*value & SYNC_OR_ASYNC))
		buffer_text(out, "NEITHER ");
	if (*value >> 32)
		buffer_printf(out, ":%" PRIx64, *value >> 32);
	buffer_trim(out);
}

/* Only samples that are decoded from a trace of Arm's SPE say that. */
static void simd_text(KEY_INPUTS, UNUSED struct buffer *out)
{
}

#define EACH(weight) field_value, field_text, KEY_IS_NUMBER, .field = &(weight)
#define SUM(weight) field_value, field_text, KEY_IS_NUMBER | KEY_SHOWS_SUM, .field = &(weight)

/* The third weight is a retire latency on x86, and the cycles of a stage on POWER. */
const struct dimension access_dimensions[] = {
	{ "local_weight", "Local Weight", EACH(field_weight) },
	{ "weight", "Weight", SUM(field_weight),
	  .script = { "weight", print_weight, BEFORE_ADDRESS, SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, "WEIGHT",
		      "-W" } },
	{ "local_ins_lat", "Local INSTR Latency", EACH(field_weight2) },
	{ "ins_lat", "INSTR Latency", SUM(field_weight2),
	  .script = { "ins_lat", print_latency, BEFORE_ADDRESS, SAMPLE_WEIGHT_STRUCT, "WEIGHT_STRUCT",
		      "-W" } },
	{ "local_p_stage_cyc", "Local Pipeline Stage Cycle", EACH(field_weight3) },
	{ "p_stage_cyc", "Pipeline Stage Cycle", SUM(field_weight3) },
	{ "local_retire_lat", "Local Retire Latency", EACH(field_weight3) },
	{ "retire_lat", "Retire Latency", SUM(field_weight3),
	  .script = { "retire_lat", print_retire_latency, BEFORE_ADDRESS, SAMPLE_WEIGHT_STRUCT,
		      "WEIGHT_STRUCT", "-W" } },
	{ "mem", "Memory access", NULL, level_text, .field = &field_data_source },
	{ "snoop", "Snoop", NULL, snoop_text, .field = &field_data_source },
	{ "tlb", "TLB access", NULL, tlb_text, .field = &field_data_source },
	{ "locked", "Locked", NULL, lock_text, .field = &field_data_source },
	{ "blocked", "Blocked", NULL, blocked_text, .field = &field_data_source },
	{ "transaction", "Transaction", field_value, transaction_text, KEY_IS_NUMBER,
	  .field = &field_transaction },
	{ "simd", "Simd", NULL, .text = simd_text },
	{ 0 },
};
