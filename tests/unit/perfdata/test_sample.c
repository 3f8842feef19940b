/* Sample records, field by field. */
#include "bytes.h"

#include "perfdata/records/sample.h"

enum {
	FIXED = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
		PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
		PERF_SAMPLE_PERIOD,
	VARIABLE = PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW | PERF_SAMPLE_BRANCH_STACK |
		   PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER | PERF_SAMPLE_WEIGHT_STRUCT |
		   PERF_SAMPLE_DATA_SRC | PERF_SAMPLE_TRANSACTION | PERF_SAMPLE_REGS_INTR |
		   PERF_SAMPLE_PHYS_ADDR | PERF_SAMPLE_CGROUP,
};

static const struct attr everything = {
	.fields = FIXED | VARIABLE,
	.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_ID,
	.branch_filter = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_HW_INDEX,
	.user_registers = BIT(2) | BIT(8),
	.interrupt_registers = BIT(5),
};

static struct record put_everything(struct bytes *bytes)
{
	begin_record(bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP);
	WORDS(bytes, 1, 0x401000);
	HALVES(bytes, 10, 11);
	WORDS(bytes, 5000, 0xda7a, 1, 99); /* time, address, id, stream */
	HALVES(bytes, 3, 0);
	WORDS(bytes, 250); /* period */
	WORDS(bytes, 777, 123, 1); /* the counter's value, time and id */
	WORDS(bytes, 2, PERF_CONTEXT_USER, 0x401000);
	HALVES(bytes, 4);
	put_text(bytes, 4, "data");
	WORDS(bytes, 1, 31, 0x401010, 0x401020,
	      bits(bytes, 0, 1, 1) | bits(bytes, 4, 16, 300) | bits(bytes, 20, 4, PERF_BR_CALL));
	WORDS(bytes, PERF_SAMPLE_REGS_ABI_64, 22, 88);
	WORDS(bytes, 16);
	put_text(bytes, 16, "stack");
	WORDS(bytes, 5); /* how much of it was filled */
	WORDS(bytes, 40 | UINT64_C(41) << 32 | UINT64_C(42) << 48, 0x50c,
	      7); /* weights, source, transaction */
	WORDS(bytes, PERF_SAMPLE_REGS_ABI_32, 55);
	WORDS(bytes, 0x9000, 64); /* physical address, cgroup */
	return end_record(bytes);
}

static uint64_t register_value(const struct registers *registers, unsigned number)
{
	uint64_t value = 0;

	return registers_get(registers, number, &value) ? value : UINT64_MAX;
}

static void each_field_is_found_among_all_others(void **state)
{
	struct bytes bytes = bytes_for(state);
	struct header header;
	struct sample sample;

	make_header(&header, &bytes, &everything, 1);
	assert_true(sample_parse(&sample, &header, put_everything(&bytes)));
	struct counter counter = sample_counter(&sample, &header, 0);
	struct branch branch = sample_branch(&sample, 0);
	const uint64_t found_and_expected[][2] = {
		{ sample.mode, MODE_USER },
		{ sample.is_exact, true },
		{ sample.ip, 0x401000 },
		{ sample.pid, 10 },
		{ sample.tid, 11 },
		{ sample.time, 5000 },
		{ sample.address, 0xda7a },
		{ sample.cpu, 3 },
		{ sample.period, 250 },
		{ sample_counter_count(&sample), 1 },
		{ counter.value, 777 },
		{ counter.id, 1 },
		{ sample.chain.count, 2 },
		{ chain_marker_mode(words_at(sample.chain, 0)), MODE_USER },
		{ words_at(sample.chain, 1), 0x401000 },
		{ sample_branch_count(&sample), 1 },
		{ branch.from, 0x401010 },
		{ branch.to, 0x401020 },
		{ branch.mispredicted, true },
		{ branch.predicted, false },
		{ branch.cycles, 300 },
		{ branch.type, PERF_BR_CALL },
		{ register_value(&sample.user_registers, 2), 22 },
		{ register_value(&sample.user_registers, 5), UINT64_MAX },
		{ register_value(&sample.user_registers, 8), 88 },
		{ sample.user_registers.is_32_bit, false },
		{ sample.weight, 40 },
		{ sample.instruction_latency, 41 },
		{ sample.retire_latency, 42 },
		{ sample.data_source, 0x50c },
		{ register_value(&sample.interrupt_registers, 5), 55 },
		{ sample.interrupt_registers.is_32_bit, true },
		{ sample.cgroup, 64 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(found_and_expected); i++)
		assert_int_equal(found_and_expected[i][0], found_and_expected[i][1]);
	assert_span(sample.raw, "data");
	assert_span(sample.user_stack, "stack");
	header_deinit(&header);
}

/* Each copy is a block of its own size, so that ASan sees a read past its end. */
static void a_sample_cut_anywhere_is_refused(void **state)
{
	struct bytes bytes = bytes_for(state);
	struct record whole = put_everything(&bytes);
	struct header header;
	struct sample sample;

	make_header(&header, &bytes, &everything, 1);
	for (size_t size = RECORD_HEADER_SIZE; size < whole.size; size++) {
		uint8_t *copy = memcpy(xmalloc(size), whole.data, size);

		assert_false(sample_parse(&sample, &header,
					  (struct record){ copy, whole.type, whole.misc, size }));
		free(copy);
	}
	header_deinit(&header);
}

static void a_chain_must_fit_its_record(void **state)
{
	static const uint64_t counts[] = { 0, 2, 3, (UINT64_C(1) << 32) + 1, UINT64_C(1) << 61, UINT64_MAX };

	/* A chain that is the only field of variable size is parsed by a shorter way. */
	for (uint64_t more = 0; more <= PERF_SAMPLE_WEIGHT; more += PERF_SAMPLE_WEIGHT) {
		struct bytes bytes = bytes_for(state);
		struct header header;
		struct sample sample;

		make_header(&header, &bytes, &(struct attr){ .fields = PERF_SAMPLE_CALLCHAIN | more }, 1);
		for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
			begin_record(&bytes, PERF_RECORD_SAMPLE, 0);
			WORDS(&bytes, counts[i], 0x1000, 0x2000);
			if (more)
				WORDS(&bytes, 9);
			assert_int_equal(sample_parse(&sample, &header, end_record(&bytes)), counts[i] <= 2);
		}
		header_deinit(&header);
	}
}

static void nothing_is_left_over_from_another_events_sample(void **state)
{
	const struct attr events[] = { everything, { .fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP } };
	struct bytes bytes = bytes_for(state);
	struct sample sample = { 0 };
	struct header header;

	make_header(&header, &bytes, events, 2);
	assert_true(sample_parse_next(&sample, &header, put_everything(&bytes)));
	begin_record(&bytes, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL);
	WORDS(&bytes, 2, 0x7000);
	assert_true(sample_parse_next(&sample, &header, end_record(&bytes)));
	assert_ptr_equal(sample.event, header.events.items[1]);
	assert_int_equal(sample.ip, 0x7000);
	assert_int_equal(sample.mode, MODE_KERNEL);
	assert_int_equal(sample.period, USUAL_PERIOD);
	assert_int_equal(sample.pid & sample.tid & sample.cpu, NO_ID);
	assert_int_equal(sample.is_exact + sample.time + sample.chain.count + sample.branches.count, 0);

	begin_record(&bytes, PERF_RECORD_SAMPLE, 0);
	WORDS(&bytes, 3, 0x7000);
	assert_false(sample_parse_next(&sample, &header, end_record(&bytes)));
	header_deinit(&header);
}

static void the_counters_of_a_group_go_by_their_ids(void **state)
{
	const struct attr member = { .fields = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_READ,
				     .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
						    PERF_FORMAT_TOTAL_TIME_RUNNING };
	struct bytes bytes = bytes_for(state);
	struct header header;
	struct sample sample;

	make_header(&header, &bytes, (struct attr[]){ member, member }, 2);
	begin_record(&bytes, PERF_RECORD_SAMPLE, 0);
	WORDS(&bytes, 1, 3, 5000); /* its own id, how many counters, their time */
	WORDS(&bytes, 100, 2, 200, 1, 300, 9);
	assert_true(sample_parse(&sample, &header, end_record(&bytes)));
	assert_int_equal(sample_counter_count(&sample), 3);

	const struct event *owners[] = { header.events.items[1], header.events.items[0], NULL };
	for (uint32_t i = 0; i < ARRAY_SIZE(owners); i++) {
		assert_ptr_equal(sample_counter(&sample, &header, i).event, owners[i]);
		assert_int_equal(sample_counter(&sample, &header, i).value, 100 * (i + 1));
	}
	header_deinit(&header);
}

static void branches_of_a_wrong_path_go_with_their_counters(void **state)
{
	enum { WITH_COUNTERS = 1 << 19, WRONG_PATH = 1, CORRECT_PATH = 3 };
	struct bytes bytes = bytes_for(state);
	struct buffer room = { 0 };
	struct header header;
	struct sample sample;

	make_header(&header, &bytes,
		    &(struct attr){ .fields = PERF_SAMPLE_BRANCH_STACK, .branch_filter = WITH_COUNTERS }, 1);
	begin_record(&bytes, PERF_RECORD_SAMPLE, 0);
	WORDS(&bytes, 3, 0x10, 0x11, 0, 0x20, 0x21, bits(&bytes, 24, 2, WRONG_PATH), 0x30, 0x31,
	      bits(&bytes, 24, 2, CORRECT_PATH));
	WORDS(&bytes, 1, 2, 3);
	assert_true(sample_parse(&sample, &header, end_record(&bytes)));
	sample_drop_wrong_path(&sample, &room);
	assert_int_equal(sample_branch_count(&sample), 2);
	assert_int_equal(sample.branch_counters.count, 2);
	for (size_t i = 0; i < 2; i++) {
		assert_int_equal(sample_branch(&sample, i).from, 0x10 + 0x20 * i);
		assert_int_equal(words_at(sample.branch_counters, i), 1 + 2 * i);
	}
	buffer_deinit(&room);
	header_deinit(&header);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_BOTH_ORDERS(each_field_is_found_among_all_others),
		IN_BOTH_ORDERS(a_sample_cut_anywhere_is_refused),
		IN_BOTH_ORDERS(a_chain_must_fit_its_record),
		IN_BOTH_ORDERS(nothing_is_left_over_from_another_events_sample),
		IN_BOTH_ORDERS(the_counters_of_a_group_go_by_their_ids),
		IN_BOTH_ORDERS(branches_of_a_wrong_path_go_with_their_counters),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
