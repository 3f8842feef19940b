#include "analysis/count/count.h"

#include <inttypes.h>

#include "analysis/stacks/repair_profile.h"
#include "analysis/stacks/unwinder.h"
#include "analysis/waiting/sites.h"
#include "profile/count/counting.h"
#include "samples/chains.h"

void warn_of_left_out(const struct profile *profile, struct warnings *warnings)
{
	const struct branch_faults *faults = &profile->branch_faults;
	uint64_t left_out = faults->unmapped + faults->crossing + faults->repeated;

	warn_of_cut_chains(&profile->recording, profile->cut_chains, warnings);
	if (left_out)
		warnings_add(warnings,
			     "%s: %" PRIu64 " branch records are left out: %" PRIu64
			     " with an end in no mapping, %" PRIu64
			     " between user code and the kernel, %" PRIu64
			     " repeated at the top of their stack.",
			     profile->recording.name, left_out, faults->unmapped, faults->crossing,
			     faults->repeated);
	warn_of_unread_bursts(&profile->recording, faults->unread_bursts, warnings);
}

static void warn_of_samples_without_callers(const struct profile *profile, struct warnings *warnings)
{
	for (size_t i = 0; i < profile->event_count; i++) {
		const struct event_profile *event = &profile->events[i];

		if (event->has_callers && event->without_callers.samples)
			warnings_add(
				warnings,
				"%.0f%% of %s was recorded without call chains, so its callers are unknown. "
				"Children, call graphs and inclusive costs are shares of the rest. Record "
				"all with -g.",
				percent_of(event->without_callers.period, event->total.period),
				profile->recording.header->events.items[i]->name);
	}
}

struct count_ending {
	struct profile *profile;
	struct code_store *code;
	const struct count_request *sequel; /* NULL if there is none */
};

static void end_count(void *context, size_t index, UNUSED unsigned worker)
{
	const struct count_ending *ending = context;
	const struct count_request *sequel = ending->sequel;
	struct repairer repairer;

	if (index == 0 && sequel) {
		sequel->meanwhile(sequel->context);
		return;
	}
	repairer_init(&repairer, ending->code);
	repair_profile(&repairer, ending->profile);
	repairer_deinit(&repairer);
	if (sequel)
		sequel->then(sequel->context);
}

struct error *count_samples(struct profile *profile, struct sample_source *source, struct code_store *code,
			    struct count_request request)
{
	const struct header *header = source->info.header;
	/* A wait is told by its whole stack, whatever is counted. */
	struct unwinder *unwinder = unwinder_for_spec(
		code, header->wall ? &(struct profile_spec){ .keep = KEEP_STACKS } : request.spec, header);
	struct wait_sites *waits = header->wall ? wait_sites_create(code, unwinder) : NULL;
	struct counting *counting = counting_create(source, request.spec, code->warnings);
	struct sample_consumer consumers[2 + MOST_OBSERVERS];
	size_t count = 0;

	if (waits) {
		source->describer = wait_sites_describer(waits);
		source->slices = spec_time_slices(request.spec);
	}
	if (unwinder && request.spec->keep & (KEEP_STACKS | KEEP_CALLS))
		consumers[count++] = unwinder_consumer(unwinder);
	consumers[count++] = counting_consumer(counting);
	for (size_t i = 0; i < MOST_OBSERVERS; i++)
		if (request.observers[i])
			consumers[count++] = *request.observers[i];
	struct error *error = source_read(source, (struct consumers){ consumers, count }, "counting samples");
	/* Not sooner, if possible: only now is it known which file of one path has the listed build id. */
	code_store_follow(code);
	counting_finish(counting, profile);
	if (waits)
		wait_sites_finish(waits, profile);

	struct count_ending ending = { profile, code, request.then && !error ? &request : NULL };
	assert(!request.then || !(request.spec->keep & KEEP_STACKS));
	parallel_for(code->threads, ending.sequel ? 2 : 1, end_count, &ending);
	unwinder_finish(unwinder, source->info.name);
	warn_of_left_out(profile, code->warnings);
	if (request.spec->keep & (KEEP_STACKS | KEEP_CALLS))
		warn_of_samples_without_callers(profile, code->warnings);
	return error;
}
