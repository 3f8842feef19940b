#include "view/types/background.h"

#include "view/types/choice.h"

struct survey_work {
	struct study twin;
	struct lister lister;
	struct charge_cache cache;
	struct table listed; /* the functions whose accesses are */
	bool is_listing; /* the job is for `accesses`, and not for `types` */
	struct type_view types;
	struct access_list accesses;
};

void survey_init(struct survey *survey, struct study *study, const struct listing_options *options)
{
	*survey = (struct survey){ .study = study, .options = *options };
	survey->options.with_types = true;
	survey->options.explains = false;
}

static void create_work(struct survey *survey)
{
	struct study *study = survey->study;
	struct survey_work *work = survey->work = xcalloc(1, sizeof *work);
	struct study *twin = &work->twin;

	twin->options = study->options;
	twin->filter = study->filter;
	twin->typer = typer_create();
	program_init(&twin->program, &twin->machine, study->finder, &study->options.search,
		     study->program.threads, study->program.warnings, &survey->progress);
	charge_cache_init(&work->cache);
	work->listed = TABLE_OF_KEYS(struct subject_key);
}

/* A live recording is read on meanwhile, so the twin has its own copy of the list of modules. */
static struct survey_work *update_twin(struct survey *survey)
{
	const struct study *study = survey->study;

	if (!survey->work)
		create_work(survey);
	struct study *twin = &survey->work->twin;
	twin->recording.header = study->recording.header;
	twin->profile = study->profile;
	twin->machine.header = &twin->recording.header;
	modules_follow(&twin->machine.modules, &study->machine.modules);
	program_follow(&twin->program);
	progress_begin(&survey->progress, "opening binaries", 0);
	return survey->work;
}

void survey_deinit(struct survey *survey)
{
	struct survey_work *work = survey->work;

	if (!work)
		return;
	survey->is_called_off = true;
	background_job_collect(&survey->job, true);
	type_view_deinit(&survey->types);
	type_view_deinit(&work->types);
	access_list_deinit(&survey->accesses);
	access_list_deinit(&work->accesses);
	table_deinit(&work->listed);
	charge_cache_deinit(&work->cache);
	lister_deinit(&work->lister);
	typer_destroy(work->twin.typer);
	program_deinit(&work->twin.program);
	modules_deinit(&work->twin.machine.modules);
	free(work);
}

void survey_outdate(struct survey *survey)
{
	survey->types_are_current = survey->accesses_are_current = false;
}

/* `wanted` is a type that must have samples, or "". */
static struct error *build_types(struct survey *survey, const char *wanted)
{
	struct survey_work *work = survey->work;
	struct charge_options options = { .corrects_skid = survey->options.skid != SKID_MODE_OFF,
					  .finds_types = true,
					  .cache = survey->is_live ? &work->cache : NULL };
	struct charges charges;

	charges_init(&charges, &work->twin, options);
	struct error *error = *wanted ? choice_require_type(&charges, wanted) : NULL;
	if (!survey->is_called_off)
		type_view_build(&work->types, &work->twin, &charges,
				&(struct type_view_options){ .grouping = GROUP_NEVER });
	charges_deinit(&charges);
	return error;
}

static void list_accesses(struct survey *survey)
{
	struct survey_work *work = survey->work;

	if (!work->lister.study)
		error_destroy(lister_init(&work->lister, &work->twin, &survey->options));
	lister_take_profile(&work->lister);
	access_list_extend(&work->accesses, &work->lister, &work->listed, &survey->is_called_off);
}

static void do_work(void *context)
{
	struct survey *survey = context;

	if (survey->work->is_listing)
		list_accesses(survey);
	else
		build_types(survey, "");
}

static void start(struct survey *survey, bool *is_current, bool is_listing)
{
	if (*is_current || survey_is_busy(survey))
		return;
	*is_current = true;
	update_twin(survey)->is_listing = is_listing;
	background_job_start(&survey->job, do_work, survey);
}

static void take_types(struct survey *survey)
{
	type_view_deinit(&survey->types);
	survey->types = survey->work->types;
	survey->work->types = (struct type_view){ 0 };
	survey->has_types = true;
}

bool survey_collect(struct survey *survey)
{
	if (!background_job_collect(&survey->job, false))
		return false;
	if (survey->work->is_listing) {
		access_list_adopt(&survey->accesses, &survey->work->accesses);
		survey->has_accesses = true;
	} else {
		take_types(survey);
	}
	return true;
}

const struct type_view *survey_types(struct survey *survey)
{
	start(survey, &survey->types_are_current, false);
	return survey->has_types ? &survey->types : NULL;
}

const struct access_list *survey_accesses(struct survey *survey)
{
	start(survey, &survey->accesses_are_current, true);
	return survey->has_accesses ? &survey->accesses : NULL;
}

struct error *survey_require_type(struct survey *survey, const char *name)
{
	struct program *program = &update_twin(survey)->twin.program;

	program->progress = survey->study->program.progress;
	struct error *error = build_types(survey, name);
	program->progress = &survey->progress;
	take_types(survey);
	survey->types_are_current = true;
	return error;
}

struct spot survey_spot(const struct survey *survey, struct spot spot)
{
	struct image *image = program_image(&survey->study->program, spot.image->index);

	return (struct spot){ image, binary_symbol_at(image->binary, spot.address), spot.address };
}
