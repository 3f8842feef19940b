#include "binary/search/origin.h"

#include <fcntl.h>
#include <sys/utsname.h>

#include "base/memory.h"
#include "base/text.h"

#define SECONDS(count) ((int64_t)((count) * (double)SECOND))

/* perf's clock starts a little before the monotonic one, and nothing corrects its rate. */
#define CLOCK_LAG SECONDS(0.1)
#define CLOCK_LEAD SECONDS(60)
enum { CLOCK_DRIFTS_ONE_IN = 5000 };

/* What a recorder may take to start its command and to finish its file. */
#define RECORDER_OVERHEAD SECONDS(60)

static void read_file_dates(struct recording_origin *origin)
{
	const char *path = text_equal(origin->path, "-") ? "/dev/stdin" : origin->path;
	char *inside = xasprintf("%s/data", path);
	struct statx status;

	if ((statx(AT_FDCWD, inside, 0, STATX_BASIC_STATS | STATX_BTIME, &status) == 0 ||
	     statx(AT_FDCWD, path, 0, STATX_BASIC_STATS | STATX_BTIME, &status) == 0) &&
	    S_ISREG(status.stx_mode)) {
		origin->modified = date_of(status.stx_mtime);
		origin->created = status.stx_mask & STATX_BTIME ? date_of(status.stx_btime) : 0;
	}
	free(inside);
}

void origin_init(struct recording_origin *origin, const char *path, const char *hostname)
{
	int64_t now = (int64_t)clock_read(CLOCK_REALTIME), monotonic = (int64_t)clock_read(CLOCK_MONOTONIC);
	struct utsname here;

	*origin = (struct recording_origin){
		.path = path,
		.has_this_hostname = hostname && uname(&here) == 0 && text_equal(hostname, here.nodename),
		.booted = now - (int64_t)clock_read(CLOCK_BOOTTIME),
		.clock_zero = now - monotonic,
		.uptime = monotonic,
	};
	read_file_dates(origin);
}

void origin_note_stamp(struct recording_origin *origin, uint64_t stamp)
{
	if (!stamp || stamp >= LATEST_STAMP)
		return;
	if (!origin->first_stamp || (int64_t)stamp < origin->first_stamp)
		origin->first_stamp = (int64_t)stamp;
	if ((int64_t)stamp > origin->last_stamp)
		origin->last_stamp = (int64_t)stamp;
}

void origin_note_file(struct recording_origin *origin, int64_t created)
{
	origin->newest_file = MAX(MAX(origin->newest_file, created), 1);
}

static int64_t drift(const struct recording_origin *origin)
{
	return origin->uptime / CLOCK_DRIFTS_ONE_IN;
}

/* If the stamp is of an earlier boot, its true date is earlier still. */
static int64_t latest_by_clock(const struct recording_origin *origin, int64_t stamp)
{
	return origin->has_this_hostname && stamp ? origin->clock_zero + stamp + CLOCK_LAG + drift(origin)
						  : INT64_MAX;
}

/* Whether the file was written as the recording went on: a copy is made in less time, and later. */
static bool is_original(const struct recording_origin *origin)
{
	int64_t writing = origin->modified - origin->created;
	int64_t recording = origin->last_stamp - origin->first_stamp;

	return origin->has_this_hostname && origin->created && recording > 0 &&
	       writing >= recording - SECONDS(0.01) && writing > SECONDS(0.01) &&
	       writing <= recording + RECORDER_OVERHEAD &&
	       origin->created <= latest_by_clock(origin, origin->first_stamp);
}

bool origin_is_this_machine(const struct recording_origin *origin)
{
	return origin->has_this_hostname && (origin->newest_file || is_original(origin));
}

int64_t origin_end_date(const struct recording_origin *origin)
{
	int64_t by_clock = latest_by_clock(origin, origin->last_stamp);

	/* The recorder reads build ids a moment after its last record. */
	if (is_original(origin) || (origin->modified && by_clock == INT64_MAX))
		return origin->modified;
	return origin->modified ? MIN(origin->modified, by_clock) : by_clock;
}

int64_t origin_latest_date(const struct recording_origin *origin, uint64_t stamp)
{
	int64_t last = origin->last_stamp;
	int64_t known = stamp && stamp < LATEST_STAMP ? MIN((int64_t)stamp, last) : origin->first_stamp;
	int64_t by_file = origin->modified ? origin->modified : INT64_MAX;

	if (origin->modified && origin->has_this_hostname && known)
		by_file -= MAX(last - known - (last - known) / CLOCK_DRIFTS_ONE_IN - CLOCK_LAG, 0);
	return MIN(by_file, latest_by_clock(origin, known));
}

int64_t origin_earliest_date(const struct recording_origin *origin, uint64_t stamp)
{
	int64_t known = (int64_t)MIN(stamp, LATEST_STAMP), margin = CLOCK_LEAD + drift(origin);
	bool is_of_this_boot = origin->has_this_hostname && origin->newest_file > origin->booted &&
			       origin->last_stamp && origin->last_stamp <= origin->uptime + margin;

	if (is_original(origin) && known >= origin->first_stamp)
		return origin->created + (known - origin->first_stamp) -
		       (known - origin->first_stamp) / CLOCK_DRIFTS_ONE_IN - SECONDS(0.5);
	if (is_original(origin))
		return MIN(origin->booted, origin->created - origin->first_stamp) - margin;
	return is_of_this_boot ? origin->booted + known - margin : 0;
}
