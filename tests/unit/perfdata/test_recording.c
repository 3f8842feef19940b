/* Whole recordings in the pipe form: what comes out of the reader, and what it says is missing. */
#include "bytes.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "perfdata/recording.h"
#include "perfdata/records/sample.h"

enum { HEADER_ATTR = 64, FINISHED_ROUND = 68, AUXTRACE = 71, COMPRESSED = 81, CALLCHAIN_DEFERRED = 22 };

static struct bytes begin_recording(void **state, struct attr attr)
{
	struct bytes bytes = bytes_for(state);

	WORDS(&bytes, UINT64_C(0x32454c4946524550) /* "PERFILE2" */, 16);
	begin_record(&bytes, HEADER_ATTR, 0);
	attr.fields |= PERF_SAMPLE_IP;
	put_attr(&bytes, attr);
	WORDS(&bytes, 1);
	end_record(&bytes);
	return bytes;
}

#define RECORD(bytes, type, ...) (begin_record(bytes, type, 0), WORDS(bytes, __VA_ARGS__), end_record(bytes))
#define SAMPLE(bytes, ...) RECORD(bytes, PERF_RECORD_SAMPLE, __VA_ARGS__)

/* Its address, then "=" and each counter, then "<" and each frame. */
static void describe_sample(struct buffer *text, const struct header *header, struct record record)
{
	struct sample sample;

	assert_true(sample_parse(&sample, header, record));
	buffer_printf(text, "%s%" PRIu64, text->size ? " " : "", sample.ip);
	for (uint32_t i = 0; i < sample_counter_count(&sample); i++)
		buffer_printf(text, "=%" PRIu64, sample_counter(&sample, header, i).value);
	for (uint32_t i = 0; i < sample.chain.count; i++)
		buffer_printf(text, "<%" PRId64, (int64_t)words_at(sample.chain, i));
}

static void ignore(UNUSED void *context, UNUSED struct record record, UNUSED uint64_t stamp)
{
}

/* Reads as far as there is input. */
static void assert_samples(struct recording *recording, const char *expected)
{
	struct buffer text = { 0 };

	for (struct chunk chunk; recording_read(recording, &chunk, ignore, NULL); chunk_release(&chunk)) {
		chunk_for_each (record, &chunk, recording->header.swap)
			if (record.type == RECORD_SAMPLE)
				describe_sample(&text, &recording->header, record);
	}
	assert_string_equal(buffer_string(&text), expected);
	buffer_deinit(&text);
}

/* `warning` is a part of the only one, or NULL if there is to be none. */
static void assert_read(const struct bytes *bytes, const char *samples, unsigned gaps, const char *warning)
{
	struct recording recording;
	struct warnings warnings;
	int ends[2];

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], bytes->data, bytes->size), bytes->size);
	close(ends[1]);
	warnings_init(&warnings);
	assert_null(recording_open_pipe(&recording, ends[0], "input"));
	assert_samples(&recording, samples);
	assert_null(recording_finish(&recording, &warnings));
	assert_int_equal(recording.gaps, gaps);
	assert_int_equal(warnings.list.count, warning != NULL);
	if (warning && !strstr(warnings.list.items[0], warning))
		fail_msg("\"%s\" lacks \"%s\"", warnings.list.items[0], warning);
	recording_close(&recording);
	warnings_deinit(&warnings);
	close(ends[0]);
}

static void a_cut_loses_only_the_last_record(void **state)
{
	struct bytes bytes = begin_recording(state, (struct attr){ 0 });

	SAMPLE(&bytes, 1);
	SAMPLE(&bytes, 2);
	assert_read(&bytes, "1 2", 0, NULL);
	for (int left = 15; left > 0; left--) {
		char lost[32];

		bytes.size--;
		snprintf(lost, sizeof lost, "lost are %d bytes", left);
		assert_read(&bytes, "1", GAP_CUT, lost);
	}
}

static void reading_goes_on_after_damage(void **state)
{
	struct bytes bytes = begin_recording(state, (struct attr){ 0 });

	SAMPLE(&bytes, 1);
	put_text(&bytes, 21, "");
	SAMPLE(&bytes, 2);
	SAMPLE(&bytes, 3);
	assert_read(&bytes, "1 2 3", GAP_DAMAGE, "21 bytes that are not records");
}

static void a_trace_is_stepped_over_though_it_looks_like_records(void **state)
{
	struct bytes bytes = begin_recording(state, (struct attr){ 0 });

	SAMPLE(&bytes, 1);
	RECORD(&bytes, AUXTRACE, 16, 0, 0, 0, 0);
	SAMPLE(&bytes, 666);
	SAMPLE(&bytes, 2);
	assert_read(&bytes, "1 2", 0, "16 bytes of a hardware trace");
}

static void a_loss_that_is_told_twice_counts_once(void **state)
{
	struct bytes bytes = begin_recording(state, (struct attr){ 0 });

	SAMPLE(&bytes, 1);
	RECORD(&bytes, PERF_RECORD_LOST, 1, 3);
	RECORD(&bytes, PERF_RECORD_LOST_SAMPLES, 3);
	assert_read(&bytes, "1", 0, "3 samples (75.00%) were lost");
}

static void compressed_records_may_be_split_anywhere(void **state)
{
	struct bytes plain = bytes_for(state);
	uint8_t packed[256];

	for (uint64_t ip = 1; ip <= 3; ip++)
		SAMPLE(&plain, ip);
	size_t size = ZSTD_compress(packed, sizeof packed, plain.data, plain.size, 1);
	for (size_t split = 1; split < size; split++) {
		struct bytes bytes = begin_recording(state, (struct attr){ 0 });

		for (size_t at = 0; at < size; at++) {
			if (at == 0 || at == split)
				begin_record(&bytes, COMPRESSED, 0);
			put(&bytes, 1, packed[at]);
			end_record(&bytes);
		}
		SAMPLE(&bytes, 4);
		assert_read(&bytes, "1 2 3 4", 0, NULL);
	}
}

static void running_totals_become_periods(void **state)
{
	struct bytes bytes = begin_recording(
		state, (struct attr){ .fields = PERF_SAMPLE_READ, .read_format = PERF_FORMAT_ID });

	SAMPLE(&bytes, 1, 100, 1);
	SAMPLE(&bytes, 2, 250, 1);
	SAMPLE(&bytes, 3, 40, 7); /* another processor's counter */
	SAMPLE(&bytes, 4, 260, 1);
	SAMPLE(&bytes, 5, 30, 1); /* it was reset */
	assert_read(&bytes, "1=100 2=150 3=40 4=10 5=30", 0, NULL);
}

static void a_deferred_chain_joins_its_samples_before_or_after_them(void **state)
{
	const uint64_t deferred = -640;
	struct bytes bytes = begin_recording(
		state, (struct attr){ .fields = PERF_SAMPLE_CALLCHAIN, .defers_call_chains = true });

	SAMPLE(&bytes, 1, 3, 10, deferred, 0xa);
	SAMPLE(&bytes, 2, 3, 20, deferred, 0xb); /* its chain never comes */
	SAMPLE(&bytes, 3, 1, 30);
	for (int i = 0; i < 3; i++) {
		begin_record(&bytes, FINISHED_ROUND, 0);
		end_record(&bytes);
	}
	RECORD(&bytes, CALLCHAIN_DEFERRED, 0xa, 2, 11, 12);
	SAMPLE(&bytes, 4, 3, 40, deferred, 0xa);
	assert_read(&bytes, "3<30 1<10<-512<11<12 4<40<-512<11<12 2<20<-512", 0, NULL);
}

static void a_live_pipe_gives_each_sample_with_its_last_byte(void **state)
{
	struct bytes bytes = begin_recording(state, (struct attr){ 0 });
	struct recording recording;
	int ends[2];

	SAMPLE(&bytes, 1);
	size_t sent = bytes.size;
	SAMPLE(&bytes, 2);
	assert_int_equal(pipe(ends), 0);
	assert_int_equal(write(ends[1], bytes.data, sent), sent);
	assert_null(recording_open_pipe(&recording, ends[0], "input"));
	recording_go_live(&recording);
	assert_samples(&recording, "1");
	while (sent < bytes.size) {
		assert_true(recording_awaits_input(&recording));
		assert_int_equal(write(ends[1], bytes.data + sent++, 1), 1);
		assert_samples(&recording, sent < bytes.size ? "" : "2");
	}
	close(ends[1]);
	assert_samples(&recording, "");
	assert_false(recording_awaits_input(&recording));
	recording_close(&recording);
	close(ends[0]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		IN_BOTH_ORDERS(a_cut_loses_only_the_last_record),
		IN_BOTH_ORDERS(reading_goes_on_after_damage),
		IN_BOTH_ORDERS(a_trace_is_stepped_over_though_it_looks_like_records),
		IN_BOTH_ORDERS(a_loss_that_is_told_twice_counts_once),
		IN_BOTH_ORDERS(compressed_records_may_be_split_anywhere),
		IN_BOTH_ORDERS(running_totals_become_periods),
		IN_BOTH_ORDERS(a_deferred_chain_joins_its_samples_before_or_after_them),
		IN_BOTH_ORDERS(a_live_pipe_gives_each_sample_with_its_last_byte),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
