/* The records that say what ran and where, and the attributes of events. */
#include "bytes.h"

#include <sys/mman.h>

#include "perfdata/records/records.h"

static const struct attr timed = { .fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU |
					     PERF_SAMPLE_IDENTIFIER };

static void begin_mapping(struct bytes *bytes, uint32_t type, uint16_t misc)
{
	begin_record(bytes, type, misc);
	HALVES(bytes, 10, 11);
	WORDS(bytes, 0x400000, 0x2000, 0x1000);
}

static struct mmap_record end_mapping(struct bytes *bytes)
{
	struct header header = { .swap = bytes->big_endian != HOST_IS_BIG_ENDIAN };
	struct mmap_record mmap;

	put_text(bytes, 16, "/bin/true");
	assert_true(mmap_record_parse(&mmap, &header, end_record(bytes)));
	assert_int_equal(mmap.pid, 10);
	assert_int_equal(mmap.tid, 11);
	assert_int_equal(mmap.start, 0x400000);
	assert_int_equal(mmap.size, 0x2000);
	assert_int_equal(mmap.offset, 0x1000);
	assert_span(mmap.path, "/bin/true");
	return mmap;
}

static void a_mapping_has_an_inode_a_build_id_or_neither(void **state)
{
	struct bytes bytes = bytes_for(state);

	begin_mapping(&bytes, PERF_RECORD_MMAP, 0);
	assert_true(end_mapping(&bytes).is_code);
	begin_mapping(&bytes, PERF_RECORD_MMAP, PERF_RECORD_MISC_MMAP_DATA);
	assert_false(end_mapping(&bytes).is_code);

	begin_mapping(&bytes, PERF_RECORD_MMAP2, 0);
	HALVES(&bytes, 8, 1);
	WORDS(&bytes, 1234, 5);
	HALVES(&bytes, PROT_READ, MAP_PRIVATE);
	struct mmap_record mmap = end_mapping(&bytes);
	assert_int_equal(mmap.major, 8);
	assert_int_equal(mmap.inode, 1234);
	assert_int_equal(mmap.build_id.size, 0);
	assert_false(mmap.is_code);

	for (unsigned stated = 16; stated <= 255; stated += 239) {
		begin_mapping(&bytes, PERF_RECORD_MMAP2, PERF_RECORD_MISC_MMAP_BUILD_ID);
		PUT(&bytes, 1, stated, 0, 0, 0);
		put_text(&bytes, 20, "abcdefghijklmnopqrst");
		HALVES(&bytes, PROT_READ | PROT_EXEC, MAP_PRIVATE);
		mmap = end_mapping(&bytes);
		assert_int_equal(mmap.build_id.size, MIN(stated, 20));
		assert_memory_equal(mmap.build_id.bytes, "abcdefghijklmnopqrst", mmap.build_id.size);
		assert_int_equal(mmap.inode, 0);
		assert_true(mmap.is_code);
	}
}

static void a_name_ends_with_its_record(void **state)
{
	struct bytes bytes = bytes_for(state);
	struct comm_record comm;
	struct header header;

	make_header(&header, &bytes, &timed, 1);
	begin_record(&bytes, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);
	HALVES(&bytes, 10, 11);
	put_text(&bytes, 8, "fullname");
	struct record record = end_record(&bytes);
	put_text(&bytes, 8, "beyond");
	assert_true(comm_record_parse(&comm, &header, record));
	assert_span(comm.name, "fullname");
	assert_true(comm.is_exec);
	record.size = RECORD_HEADER_SIZE + 7;
	assert_false(comm_record_parse(&comm, &header, record));
	header_deinit(&header);
}

static void the_trailer_is_that_of_the_records_own_event(void **state)
{
	const struct attr events[] = {
		timed, { .fields = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_IDENTIFIER }
	};
	struct bytes bytes = bytes_for(state);
	struct task_record task;
	struct header header;

	make_header(&header, &bytes, events, 2);
	for (uint64_t id = 1; id <= 2; id++) {
		begin_record(&bytes, PERF_RECORD_FORK, 0);
		HALVES(&bytes, 20, 10, 21, 11);
		WORDS(&bytes, 4999);
		HALVES(&bytes, 10, 11);
		WORDS(&bytes, 5000);
		if (id == 1)
			HALVES(&bytes, 3, 0);
		WORDS(&bytes, id);
		struct record record = end_record(&bytes);
		struct record_trailer trailer = record_trailer_parse(&header, record);

		assert_true(task_record_parse(&task, &header, record));
		assert_true(task.pid == 20 && task.parent_pid == 10 && task.tid == 21 &&
			    task.parent_tid == 11);
		assert_ptr_equal(header_event_of(&header, record), header.events.items[id - 1]);
		assert_int_equal(header_time_of(&header, record), 5000);
		assert_int_equal(trailer.tid, 11);
		assert_int_equal(trailer.cpu, id == 1 ? 3 : UINT32_MAX);
	}
	header_deinit(&header);
}

static void an_old_attr_lacks_the_newer_fields(void **state)
{
	struct bytes bytes = bytes_for(state);
	struct event event;

	put_attr(&bytes, (struct attr){ .branch_filter = 8, .user_registers = 6, .interrupt_registers = 7 });
	for (size_t size = PERF_ATTR_SIZE_VER0; size <= ATTR_SIZE; size += 8) {
		event_parse(&event, (struct span){ bytes.data, size },
			    bytes.big_endian != HOST_IS_BIG_ENDIAN);
		assert_int_equal(event.period, USUAL_PERIOD);
		assert_int_equal(event.branch_filter, size >= PERF_ATTR_SIZE_VER2 ? 8 : 0);
		assert_int_equal(event.user_registers, size > PERF_ATTR_SIZE_VER2 ? 6 : 0);
		assert_int_equal(event.interrupt_registers, size >= PERF_ATTR_SIZE_VER4 ? 7 : 0);
	}
}

static void an_event_without_a_name_gets_perfs(UNUSED void **state)
{
	static const struct {
		struct perf_event_attr attr;
		const char *name;
	} cases[] = {
		{ { .config = PERF_COUNT_HW_CPU_CYCLES, .exclude_kernel = 1, .precise_ip = 2 },
		  "cycles:upp" },
		{ { .config = PERF_COUNT_HW_BRANCH_MISSES | UINT64_C(8) << 32 }, "branch-misses" },
		{ { .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS, .exclude_user = 1 },
		  "page-faults:k" },
		{ { .type = PERF_TYPE_HW_CACHE,
		    .config = PERF_COUNT_HW_CACHE_DTLB | PERF_COUNT_HW_CACHE_OP_WRITE << 8 |
			      PERF_COUNT_HW_CACHE_RESULT_MISS << 16 },
		  "dTLB-store-misses" },
		{ { .type = PERF_TYPE_BREAKPOINT, .bp_addr = 0x4040 }, "mem:0x4040" },
		{ { .type = PERF_TYPE_RAW, .config = 0x1c2 }, "raw 0x1c2" },
	};
	struct arena arena = { 0 };
	struct event event;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		event_parse(&event, (struct span){ (const uint8_t *)&cases[i].attr, sizeof cases[i].attr },
			    false);
		assert_string_equal(event_default_name(&event, &arena), cases[i].name);
	}
	arena_deinit(&arena);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_BOTH_ORDERS(a_mapping_has_an_inode_a_build_id_or_neither),
		IN_BOTH_ORDERS(a_name_ends_with_its_record),
		IN_BOTH_ORDERS(the_trailer_is_that_of_the_records_own_event),
		IN_BOTH_ORDERS(an_old_attr_lacks_the_newer_fields),
		cmocka_unit_test(an_event_without_a_name_gets_perfs),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
