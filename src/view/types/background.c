#include "view/types/background.h"

#include "view/types/choice.h"

struct background_work {
	struct study twin;
	struct lister lister;
	struct typing_cache cache;
	struct table listed; /* the functions whose accesses are */
	bool is_listing; /* the job is for `accesses`, and not for `types` */
	struct type_view types;
	struct access_list accesses;
};

void background_init(struct background_types *background, struct study *study,
		     const struct listing_options *options)
{
	*background = (struct background_types){ .study = study, .options = *options };
	background->options.with_types = true;
	background->options.explains = false;
}

static void create_work(struct background_types *background)
{
	struct study *study = background->study;
	struct background_work *work = background->work = xcalloc(1, sizeof *work);
	struct study *twin = &work->twin;

	twin->options = study->options;
	twin->filter = study->filter;
	twin->typer = typer_create();
	code_store_init(&twin->code, &twin->machine, study->finder, &study->options.search,
			study->code.threads, study->code.warnings, &background->progress);
	typing_cache_init(&work->cache);
	work->listed = TABLE_OF_KEYS(struct function_key);
}

/* A live recording is read on meanwhile, so the twin has its own copy of the list of modules. */
static struct background_work *update_twin(struct background_types *background)
{
	const struct study *study = background->study;

	if (!background->work)
		create_work(background);
	struct study *twin = &background->work->twin;
	twin->recording.header = study->recording.header;
	twin->profile = study->profile;
	twin->machine.header = &twin->recording.header;
	modules_follow(&twin->machine.modules, &study->machine.modules);
	code_store_follow(&twin->code);
	progress_begin(&background->progress, "opening binaries", 0);
	return background->work;
}

void background_deinit(struct background_types *background)
{
	struct background_work *work = background->work;

	if (!work)
		return;
	background->is_called_off = true;
	background_job_collect(&background->job, true);
	type_view_deinit(&background->types);
	type_view_deinit(&work->types);
	access_list_deinit(&background->accesses);
	access_list_deinit(&work->accesses);
	table_deinit(&work->listed);
	typing_cache_deinit(&work->cache);
	lister_deinit(&work->lister);
	typer_destroy(work->twin.typer);
	code_store_deinit(&work->twin.code);
	modules_deinit(&work->twin.machine.modules);
	free(work);
}

void background_outdate(struct background_types *background)
{
	background->types_are_current = background->accesses_are_current = false;
}

/* `wanted` is a type that must have samples, or "". */
static struct error *build_types(struct background_types *background, const char *wanted)
{
	struct background_work *work = background->work;
	struct attribution_options options = { .corrects_skid = background->options.skid != SKID_MODE_OFF,
					       .finds_types = true,
					       .cache = background->is_live ? &work->cache : NULL };
	struct attribution attribution;

	attribution_init(&attribution, &work->twin, options);
	struct error *error = *wanted ? choice_require_type(&attribution, wanted) : NULL;
	if (!background->is_called_off)
		type_view_build(&work->types, &work->twin, &attribution,
				&(struct type_view_options){ .grouping = GROUP_NEVER });
	attribution_deinit(&attribution);
	return error;
}

static void list_accesses(struct background_types *background)
{
	struct background_work *work = background->work;

	if (!work->lister.study)
		error_destroy(lister_init(&work->lister, &work->twin, &background->options));
	lister_take_profile(&work->lister);
	access_list_extend(&work->accesses, &work->lister, &work->listed, &background->is_called_off);
}

static void do_work(void *context)
{
	struct background_types *background = context;

	if (background->work->is_listing)
		list_accesses(background);
	else
		build_types(background, "");
}

static void start(struct background_types *background, bool *is_current, bool is_listing)
{
	if (*is_current || background_is_busy(background))
		return;
	*is_current = true;
	update_twin(background)->is_listing = is_listing;
	background_job_start(&background->job, do_work, background);
}

static void take_types(struct background_types *background)
{
	type_view_deinit(&background->types);
	background->types = background->work->types;
	background->work->types = (struct type_view){ 0 };
	background->has_types = true;
}

bool background_collect(struct background_types *background)
{
	if (!background_job_collect(&background->job, false))
		return false;
	if (background->work->is_listing) {
		access_list_adopt(&background->accesses, &background->work->accesses);
		background->has_accesses = true;
	} else {
		take_types(background);
	}
	return true;
}

const struct type_view *background_types(struct background_types *background)
{
	start(background, &background->types_are_current, false);
	return background->has_types ? &background->types : NULL;
}

const struct access_list *background_accesses(struct background_types *background)
{
	start(background, &background->accesses_are_current, true);
	return background->has_accesses ? &background->accesses : NULL;
}

struct error *background_require_type(struct background_types *background, const char *name)
{
	struct code_store *code = &update_twin(background)->twin.code;

	code->progress = background->study->code.progress;
	struct error *error = build_types(background, name);
	code->progress = &background->progress;
	take_types(background);
	background->types_are_current = true;
	return error;
}

struct resolved_address background_spot(const struct background_types *background,
					struct resolved_address resolved)
{
	struct image *image = code_image(&background->study->code, resolved.image->index);

	return (struct resolved_address){ image, binary_symbol_at(image->binary, resolved.address),
					  resolved.address };
}
