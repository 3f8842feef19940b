#include "analysis/study.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "analysis/stacks/repair_profile.h"
#include "analysis/stacks/unwinder.h"
#include "base/text.h"
#include "base/threads/parallel.h"
#include "code/symbol_names.h"
#include "isa/elf/abi.h"
#include "machine/listed_ids.h"
#include "perfdata/header/features.h"
#include "perfdata/unsampled.h"

enum { MOST_MISSING_SHOWN = 5 };

struct missing {
	uint64_t samples;
	const char *problem;
};

static void describe_machine(struct binary_search *search, const struct recording *recording)
{
	const struct header *header = &recording->header;

	search->abi_of = isa_elf_abi;
	search->recording_path = recording->path;
	search->hostname = feature_string(header, FEATURE_HOSTNAME);
	search->os_release = feature_string(header, FEATURE_OS_RELEASE);
	search->machine = feature_string(header, FEATURE_ARCH);
	search->bpf_programs = header->features[FEATURE_BPF_PROGRAMS];
	search->bpf_types = header->features[FEATURE_BPF_BTF];
	search->big_endian = header->swap != HOST_IS_BIG_ENDIAN;
}

static struct error *start(struct study *study, struct warnings *warnings, struct progress *progress)
{
	struct study_options *options = &study->options;
	unsigned threads = options->threads ? MIN(options->threads, MAX_THREADS) : parallel_default_threads();

	describe_machine(&options->search, &study->recording);
	study->finder = binary_finder_create(&options->search, warnings);
	study->typer = typer_create();
	machine_init(&study->machine, study_header(study), study->finder, warnings);
	batches_init(&study->batches, &study->recording, &study->machine);
	code_store_init(&study->code, &study->machine, study->finder, &options->search, threads, warnings,
			progress);
	return filter_init(&study->filter, &options->filter, study_header(study));
}

/* A pipe can be read only once. A file that cannot be read is reported when its turn comes. */
static void look_ahead(struct study *study, const char *path)
{
	struct recording recording;
	struct stat status;

	if (text_equal(path, "-") || stat(path, &status) != 0 || S_ISFIFO(status.st_mode))
		return;
	struct error *error = recording_open(&recording, path);
	if (!error)
		header_expect_merge(&study->recording.header, &recording.header);
	error_destroy(error);
	recording_close(&recording);
}

struct error *study_open(struct study *study, const struct study_options *options, struct warnings *warnings,
			 struct progress *progress)
{
	*study = (struct study){ .options = *options };
	struct error *error = recording_paths_add(&study->inputs, options->input, warnings);
	for (size_t i = 0; i < options->more_input_count && !error; i++)
		error = recording_paths_add(&study->inputs, options->more_inputs[i], warnings);
	if (!error && options->filter.times && strchr(options->filter.times, '%'))
		error = study_require_one_recording(study, "--time with percentages");
	if (!error)
		error = recording_open(&study->recording, study->inputs.paths.items[0]);
	for (size_t i = 1; i < study->inputs.paths.count && !error; i++)
		look_ahead(study, study->inputs.paths.items[i]);
	return error ? error : start(study, warnings, progress);
}

struct error *study_open_pipe(struct study *study, int fd, const struct study_options *options,
			      struct warnings *warnings, struct progress *progress)
{
	*study = (struct study){ .options = *options };
	struct error *error = recording_open_pipe(&study->recording, fd, options->input);
	return error ? error : start(study, warnings, progress);
}

void study_close(struct study *study)
{
	if (study->finder) {
		typer_destroy(study->typer);
		profile_deinit(&study->profile);
		filter_deinit(&study->filter);
		code_store_deinit(&study->code);
		batches_deinit(&study->batches);
		binary_finder_destroy(study->finder);
		machine_deinit(&study->machine);
	}
	if (study->recording.path)
		recording_close(&study->recording);
	recording_paths_deinit(&study->inputs);
}

void study_warn_of_faults(const struct study *study)
{
	const struct branch_faults *faults = &study->profile.branch_faults;
	uint64_t left_out = faults->unmapped + faults->crossing + faults->repeated;

	if (study->profile.unreadable_samples)
		warnings_add(study->code.warnings,
			     "%s is damaged: %" PRIu64 " samples are too short, or belong to no event, and "
			     "are left out. Copy it again, or record again.",
			     study->recording.name, study->profile.unreadable_samples);
	double cut = percent_of((double)study->profile.cut_chains,
				(double)study->recording.counts.by_type[RECORD_SAMPLE]);
	if (cut >= 1)
		warnings_add(study->code.warnings,
			     "%s: %.0f%% of the call chains are as long as the recording allows, and may "
			     "lack their outer callers. Record with --call-graph dwarf, or for frame "
			     "pointers raise kernel.perf_event_max_stack.",
			     study->recording.name, MIN(cut, 100));
	if (left_out)
		warnings_add(study->code.warnings,
			     "%s: %" PRIu64 " branch records are left out: %" PRIu64
			     " with an end in no mapping, %" PRIu64
			     " between user code and the kernel, %" PRIu64
			     " repeated at the top of their stack.",
			     study->recording.name, left_out, faults->unmapped, faults->crossing,
			     faults->repeated);
}

static struct error *count_recording(struct study *study, struct counting *counting,
				     const struct record_batches *batches)
{
	struct recording *recording = batches->recording;
	struct code_store *code = &study->code;

	progress_begin(code->progress, "counting samples", recording->size);
	while (counting_step(counting))
		code->progress->done = recording->bytes_read;
	batches_warn(batches, code->warnings);
	listed_ids_apply(&study->machine.modules, &recording->header);
	code_store_follow(code);
	return recording_finish(recording, code->warnings);
}

static struct error *merge_recording(struct study *study, struct counting *counting, const char *path)
{
	struct recording recording;
	struct record_batches batches;
	struct error *error = recording_open(&recording, path);

	if (!error)
		error = header_merge_events(&study->recording.header, &recording.header);
	if (!error) {
		batches_init(&batches, &recording, &study->machine);
		counting_continue(counting, &batches);
		error = count_recording(study, counting, &batches);
		recording_add_counts(&study->recording, &recording);
		batches_deinit(&batches);
		study->machine.header = study_header(study);
	}
	recording_close(&recording);
	return error;
}

static void follow_modules(void *program)
{
	code_store_follow(program);
}

static void warn_of_samples_without_callers(const struct study *study)
{
	for (size_t i = 0; i < study->profile.event_count; i++) {
		const struct event_profile *event = &study->profile.events[i];

		if (event->has_callers && event->without_callers.samples)
			warnings_add(
				study->code.warnings,
				"%.0f%% of %s was recorded without call chains, so its callers are unknown. "
				"Children, call graphs and inclusive costs are shares of the rest. Record "
				"all with -g.",
				percent_of((double)event->without_callers.period,
					   (double)event->total.period),
				study_header(study)->events.items[i]->name);
	}
}

struct settling {
	struct study *study;
	const struct count_options *options;
	const struct study_sequel *sequel;
};

static void settle(void *context, size_t index, UNUSED unsigned worker)
{
	const struct settling *settling = context;
	const struct study_sequel *sequel = settling->sequel;
	struct repairer repairer;

	if (index == 0 && sequel) {
		sequel->meanwhile(sequel->context);
		return;
	}
	repairer_init(&repairer, &settling->study->code);
	repair_profile(&repairer, &settling->study->profile, settling->options);
	repairer_deinit(&repairer);
	if (sequel)
		sequel->then(sequel->context);
}

struct error *study_count(struct study *study, struct count_options options)
{
	return study_count_and(study, options, NULL);
}

struct error *study_count_and(struct study *study, struct count_options options,
			      const struct study_sequel *sequel)
{
	options.threads = study->code.threads;
	options.filter = &study->filter;
	struct unwinder *unwinder = unwinder_for_count(&study->code, &options);
	/*
	 * Otherwise it waits for the end, when it is known which of the files of one path has the listed
	 * build id.
	 */
	if (options.hooks.observe || unwinder) {
		options.hooks.follow_modules = follow_modules;
		options.hooks.program = &study->code;
	}
	struct counting *counting = counting_create(&study->batches, &options, study->code.warnings);
	struct error *error = count_recording(study, counting, &study->batches);
	for (size_t i = 1; i < study->inputs.paths.count && !error; i++)
		error = merge_recording(study, counting, study->inputs.paths.items[i]);
	counting_finish(counting, &study->profile);
	if (error)
		sequel = NULL;
	parallel_for(options.threads, sequel ? 2 : 1, settle, &(struct settling){ study, &options, sequel });
	unwinder_finish(unwinder, study->recording.name);
	study_warn_of_faults(study);
	if (options.keep & (KEEP_STACKS | KEEP_CALLS))
		warn_of_samples_without_callers(study);
	return error;
}

struct error *study_require_one_recording(const struct study *study, const char *need)
{
	if (study->inputs.paths.count <= 1)
		return NULL;
	return error_usage("%s needs one recording, and -i names %zu. Give one file", need,
			   study->inputs.paths.count);
}

struct error *study_require_branches(const struct study *study, const char *need)
{
	if (header_has_branches(study_header(study)))
		return NULL;
	return error_create("%s needs branch stacks, and %s has none. Record with `perf record -b`", need,
			    study->recording.name);
}

static bool admits_any_hit(const struct study *study)
{
	const struct filter *filter = &study->filter;

	for (size_t i = 0; i < study->profile.hit_count; i++) {
		struct code_address ip = study->profile.hits[i].key.ip;

		if (filter_admits_module(filter, code_module(&study->code, ip.module)) &&
		    (!filter->symbols.names.count || study_admits(study, code_resolve(&study->code, ip))))
			return true;
	}
	return false;
}

void study_warn_if_empty(const struct study *study)
{
	uint64_t samples = study->recording.counts.by_type[RECORD_SAMPLE];

	if (!samples)
		warnings_add(study->code.warnings,
			     "%s has no samples. Record for longer, or at a higher frequency (-F).",
			     study->recording.name);
	else if (samples > study->profile.unreadable_samples && !study->profile.edge_count &&
		 !admits_any_hit(study))
		warnings_add(study->code.warnings,
			     "none of the %" PRIu64 " samples in %s passes the filters.", samples,
			     study->recording.name);
}

bool study_admits(const struct study *study, struct resolved_address resolved)
{
	const struct name_list *symbols = &study->filter.symbols;

	if (!filter_admits_module(&study->filter, code_module(&study->code, resolved.image->index)))
		return false;
	return !symbols->names.count ||
	       (resolved.symbol && symbol_is_listed(resolved.image, resolved.symbol, symbols));
}

static int hottest_first(const void *left, const void *right)
{
	const struct missing *a = left, *b = right;

	return a->samples != b->samples ? COMPARE(b->samples, a->samples) : strcmp(a->problem, b->problem);
}

static bool lacks_something(const struct image *image, enum code_need need, double percent)
{
	bool needs_code = need == NEEDS_ALL_CODE || (need == NEEDS_HOT_CODE && percent >= 1);
	size_t symbol_count;

	binary_symbols(image->binary, &symbol_count);
	return binary_problem(image->binary) && (needs_code || !symbol_count) &&
	       strcmp(image->name, UNSAMPLED_PATH) != 0;
}

void study_warn_of_missing(struct study *study, enum code_need need)
{
	const struct code_store *code = &study->code;
	uint64_t *samples = xcalloc(code->slots.count, sizeof *samples), total = 0;
	VEC(struct missing) list = { 0 };

	for (const struct hit *hit = study->profile.hits;
	     hit && hit < study->profile.hits + study->profile.hit_count; hit++) {
		samples[hit->key.ip.module] += hit->tally.samples;
		total += hit->tally.samples;
	}
	if (need == NEEDS_HOT_CODE && study->options.is_verbose)
		need = NEEDS_ALL_CODE;
	for (uint32_t module = MODULE_UNKNOWN + 1; module < code->slots.count; module++) {
		const struct image *image = code_opened_image(code, module);

		if (!image || image->index != module)
			continue;
		if (binary_rewritten_path(image->binary))
			warnings_add(code->warnings,
				     "%s was written to while it was read, so what was shown of it may be of "
				     "either version. Run the command again.",
				     binary_rewritten_path(image->binary));
		if (lacks_something(image, need, percent_of((double)samples[module], (double)total)))
			vec_push(&list, (struct missing){ samples[module], binary_problem(image->binary) });
	}
	vec_sort(&list, hottest_first);

	size_t shown = study->options.is_verbose || list.count <= MOST_MISSING_SHOWN + 1 ? list.count
											 : MOST_MISSING_SHOWN;
	for (size_t i = 0; i < shown; i++)
		warnings_add(code->warnings, "%s", list.items[i].problem);
	if (shown < list.count)
		warnings_add(code->warnings,
			     "the code of %zu more binaries, with fewer samples, was not found either. -v "
			     "lists them.",
			     list.count - shown);
	vec_deinit(&list);
	free(samples);
}
