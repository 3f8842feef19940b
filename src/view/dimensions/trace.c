#include "view/dimensions/trace.h"

struct error *trace_keys_named(struct trace_keys *keys, UNUSED const char *name,
			       UNUSED const struct header *header, UNUSED bool is_raw,
			       UNUSED struct arena *arena)
{
	*keys = (struct trace_keys){ 0 };
	return NULL;
}

const char *trace_usual_keys(UNUSED const struct header *header, UNUSED bool is_raw)
{
	return NULL;
}
