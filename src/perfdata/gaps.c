/* What a recording lacks, through losses, cuts and damage, and the warnings of it. */
#include <inttypes.h>

#include "base/text.h"
#include "perfdata/recording.h"
#include "perfdata/records/wait.h"

#define THROTTLED_PERCENT_THAT_MATTERS 1.0

uint64_t recording_lost_samples(const struct recording *recording)
{
	/* Newer recorders tell of one loss in both ways. */
	return MAX(recording->counts.lost_in_buffers, recording->counts.lost_samples);
}

const char *recording_loss_remedy(const struct recording *recording)
{
	vec_for_each (event, &recording->header.events)
		if (text_equal((*event)->recorded_name, PERF_WAITS_NAME))
			return "Record smaller stacks (--call-graph dwarf,2048), or with --sampler ptrace.";
	return "Record at a lower frequency (-F) or with larger buffers (-m).";
}

static void warn_of_cut(const struct recording *recording, uint64_t cut_bytes, struct warnings *warnings)
{
	const struct sections *sections = &recording->sections;
	uint64_t used = sections->data.size - MIN(cut_bytes, sections->data.size);

	if (sections->is_unfinished)
		warnings_add(warnings,
			     "%s is unfinished: `perf record` was killed or is still running. All its whole "
			     "records are used; lost are %" PRIu64
			     " bytes of the last one, all that was not yet written, and the build ids. End "
			     "perf with Ctrl-C or SIGTERM to get a whole file.",
			     recording->name, cut_bytes);
	else if (sections->data.size < sections->stated_data_size)
		warnings_add(warnings,
			     "%s is cut short. All its whole records are used; lost are %" PRIu64
			     " of %" PRIu64
			     " bytes of records (%.1f%%), and the build ids. Copy it again, or record again.",
			     recording->name, sections->stated_data_size - used, sections->stated_data_size,
			     100 - percent_of(used, sections->stated_data_size));
	else if (cut_bytes)
		warnings_add(
			warnings,
			"%s is cut short inside a record. All its whole records are used; lost are %" PRIu64
			" bytes and whatever followed them. Copy it again, or record again.",
			recording->name, cut_bytes);
	else if (sections->lacks_features)
		warnings_add(
			warnings,
			"%s is cut short. All its records are used, but part of the header at its end, which "
			"holds build ids and event names, is lost. Copy it again, or record again.",
			recording->name);
}

static void warn_of_losses(const struct recording *recording, struct warnings *warnings)
{
	const struct record_counts *counts = &recording->counts;
	uint64_t lost = recording_lost_samples(recording);

	if (lost)
		warnings_add(warnings, "%s: %" PRIu64 " samples (%.2f%%) were lost while recording. %s",
			     recording->name, lost,
			     percent_of(lost, (double)lost + (double)counts->by_type[RECORD_SAMPLE]),
			     recording_loss_remedy(recording));
	if (recording->gaps & GAP_THROTTLING)
		warnings_add(warnings,
			     "%s: the kernel throttled sampling %" PRIu64
			     " times, for up to %.0f%% of the run, and that time has no samples. Record at a "
			     "lower frequency (-F) or with a longer period (-c).",
			     recording->name, recording->throttling.count,
			     throttling_percent(&recording->throttling));
	if (counts->by_type[RECORD_AUXTRACE] && !recording->ignores_trace)
		warnings_add(warnings,
			     "%s holds %" PRIu64
			     " bytes of a hardware trace, which hotlens does not decode. `perf inject "
			     "--itrace=i100usl --strip` turns it into samples.",
			     recording->name, counts->trace_bytes);
}

static unsigned gaps_of(const struct recording *recording, bool is_cut, bool is_damaged)
{
	const struct sections *sections = &recording->sections;
	unsigned gaps = is_damaged ? GAP_DAMAGE : 0;

	if (is_cut || sections->is_unfinished || sections->data.size < sections->stated_data_size)
		gaps |= GAP_CUT;
	if (throttling_percent(&recording->throttling) >= THROTTLED_PERCENT_THAT_MATTERS)
		gaps |= GAP_THROTTLING;
	vec_for_each (event, &recording->header.events)
		if ((*event)->overwrites && !event_is_software(*event, SOFTWARE_DUMMY))
			gaps |= GAP_OVERWRITING;
	return gaps;
}

struct error *recording_finish(struct recording *recording, struct warnings *warnings)
{
	struct error *failure = recording->failure;
	uint64_t cut_bytes = 0, damaged_bytes = 0;
	const char *unpack_error = NULL;

	recording->failure = NULL;
	if (failure)
		return error_prepend(failure, "cannot read %s: ", recording->name);
	vec_for_each (stream, &recording->streams) {
		if ((errno = stream->read_errno))
			return error_errno("cannot read %s", recording->name);
		if (stream_unpacks_to_too_much(stream))
			return error_create("cannot read %s: its compressed records unpack to more than the "
					    "limit of %d times their size. Record without -z",
					    recording->name, MOST_UNPACKED_PER_BYTE);
		cut_bytes += stream->cut_bytes;
		damaged_bytes += stream->damaged_bytes;
		unpack_error = unpack_error ? unpack_error : stream->unpack_error;
	}
	recording->gaps |= gaps_of(recording, cut_bytes, damaged_bytes || unpack_error);
	warn_of_cut(recording, cut_bytes, warnings);
	warn_of_losses(recording, warnings);
	if (damaged_bytes || unpack_error)
		warnings_add(
			warnings,
			"%s is damaged: %" PRIu64
			" bytes %s%s were skipped, and the rest is used. Copy it again, or record again.",
			recording->name, damaged_bytes,
			unpack_error ? "of compressed records, after zstd met " : "that are not records",
			unpack_error ? unpack_error : "");
	return NULL;
}
