/*
 * Where and when a recording was made, to compare with the files that are here now. Its timestamps ("stamps")
 * count from about the time of booting and it has no date, so a stamp's date is known only within bounds.
 * Those come from the times of the recording's own file, which a copy or a pipe lacks, and from this
 * machine's clock.
 *
 * A date is in nanoseconds since 1970. One thread adds what it learns while any may ask.
 */
#pragma once

#include <sys/stat.h>

#include "base/clock.h"
#include "base/util.h"

/* Stamps from here on are marks, as those of off-CPU sums are, or damage. */
#define LATEST_STAMP (UINT64_C(1) << 61)

struct recording_origin {
	const char *path; /* of the recording */
	bool has_this_hostname;

	/* Private. */
	int64_t created, modified; /* of its file; 0 if unknown */
	int64_t booted; /* this machine */
	int64_t clock_zero; /* when this machine's monotonic clock would have been 0 */
	int64_t uptime;
	_Atomic int64_t first_stamp, last_stamp; /* 0 while none is known */
	_Atomic int64_t newest_file; /* the latest birth of a file here that was mapped; 0 if none is known */
};

/* `path` outlives it. `hostname` may be NULL. */
void origin_init(struct recording_origin *origin, const char *path, const char *hostname);

/* The recording has a record with this time. */
void origin_note_stamp(struct recording_origin *origin, uint64_t stamp);

/* The recording maps a file of this machine's that was created on this date. */
void origin_note_file(struct recording_origin *origin, int64_t created);

/* Whether it was recorded on this machine. Host names repeat, so it takes more evidence than that. */
bool origin_is_this_machine(const struct recording_origin *origin);

/* A date that the recording's end, or a stamp, is not after; INT64_MAX if there is none. */
int64_t origin_end_date(const struct recording_origin *origin);
int64_t origin_latest_date(const struct recording_origin *origin, uint64_t stamp);

/* A date that a stamp is not before; 0 if there is none. A stamp of 0 stands for the time of booting. */
int64_t origin_earliest_date(const struct recording_origin *origin, uint64_t stamp);

/* Dates that no file honestly has are brought within what the arithmetic can take. */
static inline int64_t date_of(struct statx_timestamp time)
{
	return MAX(MIN(time.tv_sec, INT64_C(1) << 32), 0) * SECOND + time.tv_nsec;
}
