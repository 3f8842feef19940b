#include "analysis/feedback/selection.h"

#include <inttypes.h>

#include "base/patterns.h"
#include "base/text.h"
#include "perfdata/unsampled.h"

/* The percentage from which a binary that was not chosen is worth a word. */
#define RIVAL_WORTH_WARNING 10.0

enum { LEAST_MERIT = 1, MERIT_OF_BRANCHES = 8, MERIT_OF_ALL_BRANCHES = 16 };

static enum sample_unit unit_of(const struct event *event)
{
	static const char *const of_other[] = {
		"*miss*", "*MISS*", "*misp*", "*MISP*", "*stall*", "*STALL*"
	};
	static const char *const of_units[][4] = {
		[SAMPLES_OF_TIME] = { "*cycles*", "*clk_unhalted*", "*CLK_UNHALTED*", "ibs_op*" },
		[SAMPLES_OF_INSTRUCTIONS] = { "*instructions*", "*inst_retired*", "*INST_RETIRED*",
					      "arm_spe*" },
		[SAMPLES_OF_BRANCHES] = { "*branch*", "*br_*", "*BR_*", "*ex_ret_brn*" },
	};

	if (event_is_clock(event))
		return SAMPLES_OF_TIME;
	if (text_matches_any(event->name, of_other, ARRAY_SIZE(of_other)))
		return SAMPLES_OF_OTHER;
	/* From the last, since "branch-instructions" are branches. */
	for (size_t unit = ARRAY_SIZE(of_units); unit--;)
		if (text_matches_any(event->name, of_units[unit], ARRAY_SIZE(of_units[unit])))
			return unit;
	return SAMPLES_OF_OTHER;
}

/* How well an event tells how often code ran; 0 if it has no samples. */
static unsigned merit_of(const struct profile *profile, const struct event *event)
{
	static const unsigned of_units[] = { [SAMPLES_OF_OTHER] = LEAST_MERIT,
					     [SAMPLES_OF_TIME] = 2,
					     [SAMPLES_OF_BRANCHES] = 3,
					     [SAMPLES_OF_INSTRUCTIONS] = 4 };
	const struct event_profile *counted = &profile->events[event->index];
	bool has_all = branches_are_traced(counted) || (counted->branches && event_has_all_branches(event));

	if (event->is_traced || (!counted->total.samples && !counted->bursts))
		return 0;
	return (has_all ? MERIT_OF_ALL_BRANCHES : 0) + (counted->branches ? MERIT_OF_BRANCHES : 0) +
	       of_units[unit_of(event)];
}

static struct error *choose_event(struct feedback_selection *selection, const struct profile *profile,
				  const char *name, struct warnings *warnings)
{
	struct buffer known = { 0 };
	struct error *error = NULL;
	unsigned best = 0, count = 0, telling = 0;

	vec_for_each (event, &profile->recording.header->events) {
		unsigned merit = merit_of(profile, *event);

		if (!merit)
			continue;
		telling += merit > LEAST_MERIT;
		buffer_printf(&known, "%s%s", count++ ? ", " : "", (*event)->name);
		if (merit > best && (!name || text_equal(name, (*event)->name))) {
			best = merit;
			selection->event = *event;
		}
	}
	if (!count)
		error = error_create("%s has no samples to make a profile of. Record for longer",
				     profile->recording.name);
	else if (!best)
		error = error_create("%s has no samples of an event \"%s\". It has %s",
				     profile->recording.name, name, buffer_string(&known));
	else if (!name && (best >= MERIT_OF_ALL_BRANCHES ? telling : count) > 1)
		warnings_add(
			warnings,
			"this format holds one event, so only %s is exported. Choose another with --event.",
			selection->event->name);
	buffer_deinit(&known);
	return error;
}

struct binary_heat {
	struct tally tally;
	uint64_t runs, run_bytes;
	bool is_sampled;
};

/* Of a module's image; NULL if nothing there could be built again. */
static struct binary_heat *heat_of(struct binary_heat *heats, const struct code_store *code, uint32_t module)
{
	const struct module *known = code_module(code, module);
	enum binary_kind kind = known->request.kind;
	bool is_kernel = kind == BINARY_KERNEL || kind == BINARY_KERNEL_MODULE;

	if (module == MODULE_UNKNOWN || (kind != BINARY_FILE && !is_kernel) || is_pseudo_path(known->name) ||
	    !code_admits_module(code, module))
		return NULL;
	struct image *image = code_image(code, module);

	/* Most recordings have some of the kernel, and few of their users build it. */
	if (is_kernel && !code->dsos.names.count && !image_debuginfo(image))
		return NULL;
	heats[image->index].is_sampled = true;
	return &heats[image->index];
}

static void measure_binaries(struct binary_heat *heats, const struct code_store *code,
			     const struct profile *profile, uint32_t event)
{
	struct binary_heat *heat = NULL;
	uint32_t module = MODULE_UNKNOWN;

	array_for_each (hit, profile->hits, profile->hit_count) {
		if (hit->key.context.event != event)
			continue;
		if (hit->key.ip.module != module)
			heat = heat_of(heats, code, module = hit->key.ip.module);
		if (heat)
			tally_add(&heat->tally, hit->tally);
	}
	array_for_each (run, profile->runs, profile->run_count) {
		if (run->key.event != event || run->key.first == RUN_START_UNKNOWN)
			continue;
		if (run->key.last.module != module)
			heat = heat_of(heats, code, module = run->key.last.module);
		if (heat) {
			heat->runs += run->count;
			heat->run_bytes += run->count * (run->key.last.offset - run->key.first + 1);
		}
	}
}

/* The hottest but for `other`; the number of modules if there is none. */
static uint32_t hottest_of(const struct binary_heat *heats, uint32_t count, uint32_t other)
{
	uint32_t best = count;

	for (uint32_t i = 0; i < count; i++)
		if (heats[i].is_sampled && i != other &&
		    (best == count || (COMPARE(heats[i].tally.period, heats[best].tally.period)
					       ?: COMPARE(heats[i].run_bytes, heats[best].run_bytes)) > 0))
			best = i;
	return best;
}

static void warn_of_rival(const struct code_store *code, const struct image *chosen,
			  const struct image *rival, double chosen_percent, double rival_percent)
{
	if (text_equal(chosen->request.path, rival->request.path))
		warnings_add(
			code->warnings,
			"%s was recorded in several builds. The profile is of the hottest, with %.0f%% of "
			"the samples; the next has %.0f%%. Export each build's recordings apart.",
			chosen->request.path, chosen_percent, rival_percent);
	else if (code->dsos.names.count || rival_percent >= RIVAL_WORTH_WARNING)
		warnings_add(code->warnings,
			     "the profile is of one binary: %s, with %.0f%% of the samples. %s has %.0f%%. "
			     "Choose another with -d.",
			     chosen->request.path, chosen_percent, rival->request.path, rival_percent);
}

static struct error *choose_binary(struct feedback_selection *selection, const struct code_store *code,
				   const struct profile *profile)
{
	uint32_t count = code_module_count(code);
	struct binary_heat *heats = xcalloc(count, sizeof *heats);
	const struct event_profile *event = &profile->events[selection->event->index];

	measure_binaries(heats, code, profile, selection->event->index);
	uint32_t best = hottest_of(heats, count, count), next = hottest_of(heats, count, best);
	if (best < count) {
		selection->image = code_image(code, best);
		selection->tally = heats[best].tally;
		selection->runs = heats[best].runs;
		selection->run_bytes = heats[best].run_bytes;
	}
	if (next < count)
		warn_of_rival(code, selection->image, code_image(code, next),
			      percent_of(heats[best].tally.period, event->total.period),
			      percent_of(heats[next].tally.period, event->total.period));
	free(heats);
	selection->basis = !selection->runs		? BASIS_SAMPLES
			   : branches_are_traced(event) ? BASIS_BURSTS
							: BASIS_BRANCH_STACKS;
	return selection->image
		       ? NULL
		       : error_create("%s has no samples in a program or library%s. `hotlens report -s "
				      "dso` lists the binaries, and -d chooses one",
				      profile->recording.name, code->dsos.names.count ? " of that name" : "");
}

static void warn_of_estimate(const struct feedback_selection *selection, struct warnings *warnings)
{
	if (selection->unit == SAMPLES_OF_OTHER)
		warnings_add(
			warnings,
			"%s says little of how often code ran, and the counts are estimated from it all the "
			"same. Record with `hotlens run --deep` or `perf record -b`.",
			selection->event->name);
	else
		warnings_add(warnings,
			     "%s has no bursts or complete branch stacks, so its counts are estimated from "
			     "%" PRIu64
			     " samples. `hotlens run --deep` or `perf record -b` gives a better profile.",
			     selection->image->name, selection->tally.samples);
}

struct error *feedback_select(struct feedback_selection *selection, struct code_store *code,
			      const struct profile *profile, const char *event_name)
{
	*selection = (struct feedback_selection){ 0 };
	struct error *error = choose_event(selection, profile, event_name, code->warnings);

	if (error || (error = choose_binary(selection, code, profile)))
		return error;
	const struct image *image = selection->image;
	if (binary_problem(image->binary))
		return error_create("the code of %s is needed for its profile. %s", image->name,
				    binary_problem(image->binary));
	if (!image->isa)
		return error_create(
			"%s is of an architecture that hotlens cannot decode, so it gets no profile",
			image->request.path);
	selection->unit = unit_of(selection->event);
	if (selection->basis == BASIS_SAMPLES)
		warn_of_estimate(selection, code->warnings);
	return NULL;
}

bool selection_has(const struct feedback_selection *selection, const struct code_store *code,
		   struct code_address ip)
{
	return code_image_index(code, ip.module) == selection->image->index;
}
