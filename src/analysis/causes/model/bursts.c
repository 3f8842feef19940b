#include "analysis/causes/model/bursts.h"

#include <inttypes.h>

#include "analysis/causes/model/locality.h"
#include "analysis/causes/model/pipeline.h"
#include "analysis/causes/model/predictor.h"

#define PERCENT_WORTH_A_WARNING 10.0

/* Bursts are left out in groups, so that those of one moment, which show what threads share, stay together.
 */
enum { GROUP = 16 };

static bool is_used(size_t index, size_t count)
{
	return index / GROUP % ((count + MOST_BURSTS - 1) / MOST_BURSTS) == 0;
}

void bursts_model(struct trace *trace, const struct evidence *evidence, const struct code_store *code,
		  const char *recording_name)
{
	size_t count = evidence->bursts.count;
	uint32_t used = 0, cut = 0;

	if (evidence->damaged_bursts)
		warnings_add(
			code->warnings,
			"%s: bursts that are damaged or from a later hotlens say nothing of causes: %" PRIu64
			" of %" PRIu64 ". Record again with this one.",
			recording_name, evidence->damaged_bursts, evidence->damaged_bursts + count);
	if (!count)
		return;
	struct locality *locality = locality_create();
	struct predictor *predictor = predictor_create();
	struct pipeline *pipeline = pipeline_create();

	for (size_t i = 0; i < count; i++) {
		if (!is_used(i, count))
			continue;
		cut += !trace_replay(trace, code, &evidence->bursts.items[i], true);
		locality_collect(locality, trace, &evidence->bursts.items[i], ++used);
	}
	locality_settle(locality, trace);
	for (size_t i = 0, number = 0; i < count; i++) {
		if (!is_used(i, count))
			continue;
		trace_replay(trace, code, &evidence->bursts.items[i], false);
		locality_judge(locality, trace, ++number);
		predictor_run(predictor, trace);
		pipeline_run(pipeline, trace);
	}

	if (percent_of(cut, used) >= PERCENT_WORTH_A_WARNING)
		warnings_add(code->warnings,
			     "%s: %.0f%% of the bursts lead into code that is missing or was made at run "
			     "time, and "
			     "are used only up to there. Name the binaries' folder with --search-path.",
			     recording_name, percent_of(cut, used));
	pipeline_destroy(pipeline);
	predictor_destroy(predictor);
	locality_destroy(locality);
}
