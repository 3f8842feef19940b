#include "samples/file/source.h"

#include <inttypes.h>

#include "base/text.h"
#include "machine/listed_ids.h"
#include "perfdata/header/features.h"
#include "samples/file/reading.h"
#include "samples/itrace.h"
#include "samples/wall/method.h"
#include "samples/wall/reading.h"

static struct file_source *file_of(struct sample_source *source)
{
	_Static_assert(offsetof(struct file_source, source) == 0, "the source comes first");
	return (struct file_source *)source;
}

static void update_info(struct file_source *file)
{
	struct recording_info *info = &file->source.info;

	info->counts = file->first.counts;
	info->lost_samples = recording_lost_samples(&file->first);
	info->gaps = file->first.gaps;
	info->unreadable_samples = 0;
	for (unsigned i = 0; i < file->source.threads; i++)
		info->unreadable_samples += file->workers[i].unreadable_samples;
}

void file_source_begin_batch(struct file_source *file, struct consumers consumers)
{
	consumers_begin_batch(consumers);
	for (unsigned i = 0; i < file->source.threads; i++) {
		delivery_begin(&file->workers[i].delivery, &file->source, consumers, i);
		file->workers[i].delivery.located.recording = file->begun_count - 1;
	}
}

static struct error *end_recording(struct file_source *file)
{
	struct recording *recording = file->batches.recording;

	struct error *unsliced = file->wall ? wall_end_recording(file) : NULL;

	batches_warn(&file->batches, file->warnings);
	listed_ids_apply(&file->source.machine.modules, &recording->header);
	struct error *error = recording_finish(recording, file->warnings);
	batches_deinit(&file->batches);
	file->batches = (struct record_batches){ 0 };
	if (recording == &file->later) {
		recording_add_counts(&file->first, recording);
		recording_close(recording);
		file->source.machine.header = &file->first.header;
	}
	if (error)
		error_destroy(unsliced);
	return error ? error : unsliced;
}

static struct error *apply_options(const struct file_source_options *options, struct recording *recording)
{
	recording->rewriter.leaves_deferred_chains = options->leaves_deferred_chains;
	recording->ignores_trace = options->ignores_trace;
	if (!options->itrace || options->ignores_trace || !recording_has_trace(recording))
		return NULL;
	return error_create(
		"%s holds a hardware trace, which hotlens does not decode. `perf inject --itrace%s%s "
		"--strip` turns it into samples, and --no-itrace reads only those that it has",
		recording->name, *options->itrace ? "=" : "", options->itrace);
}

static struct error *begin_next_recording(struct file_source *file)
{
	struct progress *progress = file->source.progress;
	struct error *error = recording_open(&file->later, file->inputs.paths.items[file->begun_count++]);

	if (!error && file->first.header.wall)
		error = wall_event_add(&file->later.header, file->later.name);
	if (error || (error = apply_options(&file->options, &file->later)) ||
	    (error = header_merge_events(&file->first.header, &file->later.header))) {
		recording_close(&file->later);
		return error;
	}
	batches_init(&file->batches, &file->later, &file->source.machine);
	sifting_restart(&file->sifting);
	if (file->first.header.wall)
		wall_begin_recording(file);
	progress_begin(progress, progress->stage, file->later.size);
	return NULL;
}

/* Switches are sorted only for whoever needs that. */
static void follow_switches(struct file_source *file, struct consumers consumers)
{
	bool is_needed = file->source.filter.parallelisms.ranges.count;

	for_each_consumer (consumer, consumers)
		is_needed |= consumer->reads_parallelism;
	file->batches.follows_switches = is_needed;
	file->source.parallelism = is_needed ? &file->batches.parallelism : NULL;
}

static bool read_batch(struct file_source *file, struct consumers consumers)
{
	if (file->wall)
		return read_stretches(file, consumers);
	if (file->options.is_raw)
		return read_raw(file, consumers);
	return consumers.items->in_order || sifting_is_needed(&file->sifting)
		       ? read_in_order(file, consumers)
		       : read_unordered(file, consumers);
}

static bool step(struct sample_source *source, struct consumers consumers)
{
	struct file_source *file = file_of(source);

	while (!source->has_ended) {
		follow_switches(file, consumers);
		if (read_batch(file, consumers)) {
			source->progress->done = file->batches.recording->bytes_read;
			source->has_ended = file->is_abandoned;
			update_info(file);
			return true;
		}
		if (recording_awaits_input(file->batches.recording))
			break;
		source->has_ended = file->begun_count >= file->inputs.paths.count ||
				    (file->failure = end_recording(file)) ||
				    (file->failure = begin_next_recording(file));
	}
	return false;
}

static struct error *finish(struct sample_source *source)
{
	struct file_source *file = file_of(source);

	if (file->is_abandoned)
		return NULL;
	struct error *error = file->failure ? file->failure : end_recording(file);
	update_info(file);
	if (source->info.unreadable_samples)
		warnings_add(file->warnings,
			     "%s is damaged: %" PRIu64 " samples are too short, or belong to no event, and "
			     "are left out. Copy it again, or record again.",
			     source->info.name, source->info.unreadable_samples);
	return error;
}

static void flush(struct sample_source *source)
{
	batches_end_round(&file_of(source)->batches);
}

static void describe_machine(struct binary_search *search, const struct recording *recording)
{
	const struct header *header = &recording->header;

	search->recording_path = recording->path;
	search->hostname = feature_string(header, FEATURE_HOSTNAME);
	search->os_release = feature_string(header, FEATURE_OS_RELEASE);
	search->machine = feature_string(header, FEATURE_ARCH);
	search->bpf_programs = header->features[FEATURE_BPF_PROGRAMS];
	search->bpf_types = header->features[FEATURE_BPF_BTF];
	search->big_endian = header->swap != HOST_IS_BIG_ENDIAN;
}

static struct error *start(struct file_source *file, unsigned threads, struct progress *progress)
{
	const struct recording *first = &file->first;
	const struct recording_paths *inputs = &file->inputs;
	bool is_folder = inputs->paths.count && !file->options.more_input_count &&
			 !text_equal(inputs->paths.items[0], file->options.input);

	file->source = (struct sample_source){
		.info = { first->path, first->name, &first->header, &file->options.filter, first->size,
			  first->modified, first->is_pipe, first->sections.data_offset,
			  first->sections.stated_data_size, is_folder ? file->options.input : NULL,
			  MAX(inputs->paths.count, 1), .counts = first->counts },
		.threads = threads,
		.progress = progress,
		.step = step,
		.finish = finish,
		.flush = flush,
	};
	file->workers = xcalloc(threads, sizeof *file->workers);
	file->begun_count = 1;
	describe_machine(&file->options.search, first);
	machine_init(&file->source.machine, &first->header,
		     binary_finder_create(&file->options.search, file->warnings), file->warnings);
	batches_init(&file->batches, &file->first, &file->source.machine);
	if (first->header.wall)
		wall_begin_recording(file);
	struct error *error = filter_init(&file->source.filter, &file->options.filter, &first->header);
	if (error || (error = apply_options(&file->options, &file->first)) ||
	    (error = sifting_init(&file->sifting, &file->source.info, file->options.stitches,
				  file->warnings)))
		return error;
	return file->options.filter.parallelisms
		       ? recording_require_switches(&file->source.info, "--parallelism")
		       : NULL;
}

/* A pipe can be read only once. A file that cannot be read is reported when its turn comes. */
static void look_ahead(struct file_source *file, const char *path, bool *are_wall_runs)
{
	struct recording recording;
	struct stat status;

	if (text_equal(path, "-") || stat(path, &status) != 0 || S_ISFIFO(status.st_mode))
		return;
	struct error *error = recording_open(&recording, path);
	if (!error) {
		header_expect_merge(&file->first.header, &recording.header);
		*are_wall_runs &= header_is_of_wall_run(&recording.header);
	}
	error_destroy(error);
	recording_close(&recording);
}

/* An option that works on samples and not on stretches of time; NULL if none is given. */
static const char *option_against_wall(const struct file_source_options *options)
{
	return options->filter.switch_on    ? "--switch-on"
	       : options->filter.switch_off ? "--switch-off"
	       : options->stitches	    ? "--stitch-lbr"
	       : options->is_raw	    ? "-D"
					    : NULL;
}

struct error *file_source_open(struct file_source *file, const struct file_source_options *options,
			       struct warnings *warnings, struct progress *progress)
{
	*file = (struct file_source){ .options = *options, .warnings = warnings };
	const char *against_wall = option_against_wall(options);
	if (against_wall && options->wall == CHOICE_YES)
		return error_usage("%s is about samples, and --wall has stretches of time in their place. "
				   "Give one of them",
				   against_wall);
	struct error *error = options->itrace ? itrace_check(options->itrace) : NULL;
	if (!error)
		error = recording_paths_add(&file->inputs, options->input, warnings);
	for (size_t i = 0; i < options->more_input_count && !error; i++)
		error = recording_paths_add(&file->inputs, options->more_inputs[i], warnings);
	if (!error && options->filter.times && strchr(options->filter.times, '%'))
		error = file_source_require_one(file, "--time with percentages");
	if (!error && options->is_raw)
		error = file_source_require_one(file, "a listing of records");
	if (error || (error = recording_open(&file->first, file->inputs.paths.items[0])))
		return error;
	bool are_wall_runs = header_is_of_wall_run(&file->first.header);
	for (size_t i = 1; i < file->inputs.paths.count; i++)
		look_ahead(file, file->inputs.paths.items[i], &are_wall_runs);
	bool is_wall_usual = options->usual_wall == WALL_IF_POSSIBLE
				     ? header_tells_waits(&file->first.header)
				     : options->usual_wall == WALL_AFTER_RUN && are_wall_runs;
	if (choice_or(options->wall, is_wall_usual && !against_wall) &&
	    (error = wall_event_add(&file->first.header, file->first.name)))
		return error;
	return start(file, parallel_threads(options->threads), progress);
}

struct error *file_source_open_live(struct file_source *file, int fd,
				    const struct file_source_options *options, struct warnings *warnings,
				    struct progress *progress)
{
	*file = (struct file_source){ .options = *options, .warnings = warnings };
	struct error *error = recording_open_pipe(&file->first, fd, options->input);
	/* Each round is a batch, and too little work to share out. */
	if (error || (error = start(file, 1, progress)))
		return error;
	file->batches.batch_size = 0;
	recording_go_live(&file->first);
	return NULL;
}

void file_source_close(struct file_source *file)
{
	if (file->workers) {
		for (unsigned i = 0; i < file->source.threads; i++)
			delivery_deinit(&file->workers[i].delivery);
		wall_close(file);
		free(file->workers);
		filter_deinit(&file->source.filter);
		sifting_deinit(&file->sifting);
		vec_deinit(&file->sifted);
		raw_reading_deinit(&file->raw);
		batches_deinit(&file->batches);
		binary_finder_destroy(file->source.machine.finder);
		machine_deinit(&file->source.machine);
	}
	if (file->first.path)
		recording_close(&file->first);
	recording_paths_deinit(&file->inputs);
}

struct error *file_source_require_one(const struct file_source *file, const char *need)
{
	if (file->inputs.paths.count <= 1)
		return NULL;
	return error_usage("%s needs one recording, and -i names %zu. Give one file", need,
			   file->inputs.paths.count);
}
