#include "view/types/background.h"

#include "view/types/choice.h"

void background_init(struct background_types *background, struct code_store *code,
		     const struct listing_options *options)
{
	*background = (struct background_types){ .code = code, .options = *options };
	background->options.with_types = true;
	background->options.explains = false;
	typing_cache_init(&background->work.cache);
	background->work.listed = TABLE_OF_KEYS(struct function_key);
}

void background_call_off(struct background_types *background)
{
	background->is_called_off = true;
	background_job_collect(&background->job, true);
}

void background_deinit(struct background_types *background)
{
	background_call_off(background);
	type_view_deinit(&background->types);
	type_view_deinit(&background->work.types);
	access_list_deinit(&background->accesses);
	access_list_deinit(&background->work.accesses);
	table_deinit(&background->work.listed);
	typing_cache_deinit(&background->work.cache);
	lister_deinit(&background->work.lister);
	code_store_deinit(&background->work.code);
}

void background_take_profile(struct background_types *background, const struct profile *profile)
{
	assert(!background_is_busy(background));
	background->profile = profile;
	background->has_types &= background->is_live;
	background->types_are_current = background->accesses_are_current = false;
}

/* `wanted` is a type that must have samples, or "". */
static struct error *build_types(struct background_types *background, const char *wanted)
{
	struct attribution_options options = { .skid = background->options.skid,
					       .finds_types = true,
					       .cache =
						       background->is_live ? &background->work.cache : NULL };
	struct attribution attribution;

	attribution_init(&attribution, &background->work.code, background->profile, options);
	struct error *error = *wanted ? choice_require_type(&attribution, wanted) : NULL;
	if (!background->is_called_off)
		type_view_build(&background->work.types, &background->work.code, &attribution,
				&(struct type_view_options){ .grouping = GROUP_NEVER });
	attribution_deinit(&attribution);
	return error;
}

static void list_accesses(struct background_types *background)
{
	if (!background->work.lister.code)
		error_destroy(lister_init(&background->work.lister, &background->work.code,
					  background->profile->recording.header, &background->options));
	lister_take_profile(&background->work.lister, background->profile);
	access_list_extend(&background->work.accesses, &background->work.lister, &background->work.listed,
			   &background->is_called_off);
}

static void do_work(void *context)
{
	struct background_types *background = context;

	if (background->work.is_listing)
		list_accesses(background);
	else
		build_types(background, "");
}

static void start(struct background_types *background, bool *is_current, bool is_listing)
{
	if (*is_current || background_is_busy(background))
		return;
	*is_current = true;
	background->work.is_listing = is_listing;
	code_store_share(&background->work.code, background->code, &background->progress);
	progress_begin(&background->progress, "opening binaries", 0);
	background_job_start(&background->job, do_work, background);
}

static void take_types(struct background_types *background)
{
	type_view_deinit(&background->types);
	background->types = background->work.types;
	background->work.types = (struct type_view){ 0 };
	background->has_types = true;
}

bool background_collect(struct background_types *background, bool waits)
{
	if (!background_job_collect(&background->job, waits))
		return false;
	if (background->work.is_listing) {
		access_list_adopt(&background->accesses, &background->work.accesses);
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
	code_store_share(&background->work.code, background->code, background->code->progress);
	struct error *error = build_types(background, name);
	take_types(background);
	background->types_are_current = true;
	return error;
}
