#include "perfdata/header/tracepoints.h"

#include <inttypes.h>

#include "base/text.h"

/* What follows the first `text` in `bytes`; empty if that is not there. */
static struct span after(struct span bytes, const char *text)
{
	const uint8_t *found = bytes.size ? memmem(bytes.data, bytes.size, text, strlen(text)) : NULL;

	return found ? (struct span){ found + strlen(text),
				      bytes.size - (size_t)(found - bytes.data) - strlen(text) }
		     : (struct span){ 0 };
}

struct span tracepoint_format(const struct header *header, const struct event *event)
{
	char *start = xasprintf("\nID: %" PRIu64 "\nformat:\n", event->config);
	struct span format = after(header->features[FEATURE_TRACING_DATA], start);

	free(start);
	format.size -= after(format, "\nprint fmt:").size;
	return format;
}

static uint32_t number_at(struct span text)
{
	enum { MOST_DIGITS = 5 };
	uint32_t number = 0;

	for (size_t i = 0; i < MIN(text.size, MOST_DIGITS) && text.data[i] >= '0' && text.data[i] <= '9'; i++)
		number = number * 10 + (text.data[i] - '0');
	return number;
}

/* A line reads "\tfield:pid_t next_pid;\toffset:56;\tsize:4;\tsigned:1;". */
struct tracepoint_field tracepoint_field(struct span format, const char *name)
{
	char *start = xasprintf(" %s;\toffset:", name);
	struct span line = after(format, start);
	uint32_t size = number_at(after(line, ";\tsize:"));

	free(start);
	return (struct tracepoint_field){ number_at(line),
					  size <= sizeof(uint64_t) && !(size & (size - 1)) ? size : 0 };
}

bool tracepoint_read(struct tracepoint_field field, const struct sample *sample, bool swap, uint64_t *value)
{
	if (!field.size || field.offset + field.size > sample->raw.size)
		return false;
	const uint8_t *at = sample->raw.data + field.offset;

	*value = field.size == sizeof(uint64_t)	  ? load_u64(at, swap)
		 : field.size == sizeof(uint32_t) ? load_u32(at, swap)
		 : field.size == sizeof(uint16_t) ? load_u16(at, swap)
						  : *at;
	return true;
}
