#include "view/cache.h"

#include <inttypes.h>

#include "analysis/missing.h"
#include "base/text.h"
#include "code/symbol_names.h"
#include "profile/fields.h"

/* In bytes. Typing a whole interpreter loop takes a second, which a reader should not wait for unasked. */
enum { LARGEST_TYPED_AT_ONCE = 16 << 10 };

struct kept_listing {
	struct function_key key;
	struct listing *listing;
	bool has_types;
};

struct error *view_cache_init(struct view_cache *views, struct code_store *code,
			      const struct recording_info *recording, const struct report_options *report,
			      const struct listing_options *listing)
{
	struct listing_options options = *listing;
	struct error *error;

	*views = (struct view_cache){ .code = code,
				      .options = *report,
				      .listings = TABLE_OF(struct kept_listing, key) };
	options.without_source = false; /* the reader may ask for it at any moment */
	if (options.groups == CHOICE_UNMADE)
		options.groups = report->groups;
	code->keeps_functions = true;
	views->options.groups = options.groups;
	views->options.has_little_room = true;
	views->planned = views->options;
	background_init(&views->background, code, &options);
	if ((error = lister_init(&views->lister, code, recording->header, &options)) ||
	    (error = report_plan_make(&views->plan, &views->options, recording)))
		return error;
	code->lists_inlined = views->plan.traits & KEY_AS_WRITTEN;
	spec_add(&views->spec, &views->plan.spec);
	spec_add_field(&views->spec, &field_comm);
	lister_ask(&views->lister, recording->header, &views->spec);
	type_view_ask(&views->spec, recording->header);
	return NULL;
}

static void forget_report(struct view_cache *views)
{
	if (views->has_report)
		report_deinit(&views->report);
	views->has_report = false;
}

void view_cache_take_profile(struct view_cache *views, const struct profile *profile)
{
	forget_report(views);
	if (views->has_blocks)
		blocks_deinit(&views->blocks);
	views->has_blocks = views->lister_has_profile = false;
	views->profile = profile;
	background_take_profile(&views->background, profile);
}

void view_cache_deinit(struct view_cache *views)
{
	background_deinit(&views->background);
	view_cache_take_profile(views, NULL);
	report_plan_deinit(&views->plan);
	spec_deinit(&views->spec);
	lister_deinit(&views->lister);
	table_deinit(&views->listings);
	arena_deinit(&views->arena);
}

static struct error *change_plan(struct view_cache *views, struct report_options options)
{
	struct report_plan plan;
	struct error *error = report_plan_make(&plan, &options, &views->profile->recording);

	if (!error && !spec_covers(&views->spec, &plan.spec))
		error = error_create("the samples were not counted by that. Start again with -s %s",
				     options.sort ?: "and the keys");
	if (error) {
		report_plan_deinit(&plan);
		return error;
	}
	forget_report(views);
	report_plan_deinit(&views->plan);
	views->plan = plan;
	views->planned = options;
	return NULL;
}

struct error *view_cache_sort(struct view_cache *views, const char *keys)
{
	struct report_options options = views->planned;

	options.sort = keys ? arena_strdup(&views->arena, keys) : NULL;
	options.fields = NULL;
	return change_plan(views, options);
}

struct error *view_cache_switch_hierarchy(struct view_cache *views)
{
	struct report_options options = views->planned;

	options.is_hierarchy = !options.is_hierarchy;
	return change_plan(views, options);
}

struct report *view_cache_report(struct view_cache *views)
{
	if (!views->has_report) {
		report_plan_settle(&views->plan, views->profile);
		report_build(&views->report, views->code, views->profile, &views->plan);
		warn_of_missing_code(views->code, views->profile, NEEDS_NAMES);
	}
	views->has_report = true;
	return &views->report;
}

struct error *view_cache_blocks(struct view_cache *views, const struct blocks **blocks)
{
	struct error *error = recording_require_sampled_branches(&views->profile->recording,
								 "a list of blocks", BURSTS_HAVE_NO_CYCLES);

	if (!error && !views->has_blocks)
		error = blocks_build(&views->blocks, views->code, views->profile,
				     views->options.percent_limit, views->options.full_paths);
	views->has_blocks = !error;
	*blocks = &views->blocks;
	return error;
}

struct lister *view_cache_lister(struct view_cache *views)
{
	if (!views->lister_has_profile)
		lister_take_profile(&views->lister, views->profile);
	views->lister_has_profile = true;
	return &views->lister;
}

static struct error *why_unlisted(struct resolved_address resolved)
{
	const char *problem = binary_problem(resolved.image->binary);

	if (problem)
		return error_create("%s", problem);
	if (!resolved.symbol)
		return error_create("no function is known at %#" PRIx64 " in %s", resolved.address,
				    resolved.image->name);
	return error_create(resolved.image->isa ? "%s has no code for this function"
						: "the architecture of %s is unknown",
			    resolved.image->name);
}

static void decode(struct view_cache *views, struct kept_listing *kept, bool with_types)
{
	struct lister *lister = view_cache_lister(views);
	struct code_store *code = views->code;
	bool *modules = code_module_set(code);

	lister->options.with_types = lister->options.explains = kept->has_types = with_types;
	modules[kept->key.image->index] = true;
	code_prepare(code, modules, lister_needs(lister));
	free(modules);
	listing_decode(kept->listing, lister, kept->key.image, kept->key.symbol, 0, &views->arena);
	listings_add_text(kept->listing, 1, 0, &views->arena);
	lister_warn(lister);
}

struct error *view_cache_listing(struct view_cache *views, struct resolved_address resolved,
				 const struct listing **listing)
{
	struct function_key key = function_key_of(resolved.image, resolved.symbol);

	if (!function_has_code(key.image, key.symbol))
		return why_unlisted(resolved);
	struct kept_listing *kept = table_insert(&views->listings, &key, NULL);
	if (!kept->listing) {
		kept->listing = arena_new(&views->arena, struct listing);
		decode(views, kept, key.symbol->end - key.symbol->start <= LARGEST_TYPED_AT_ONCE);
	}
	*listing = kept->listing;
	return NULL;
}

static struct kept_listing *entry_of(const struct view_cache *views, const struct listing *listing)
{
	struct function_key key = { listing->function.image, listing->function.parts->symbol };

	return table_find(&views->listings, &key);
}

bool view_cache_has_typed(const struct view_cache *views, const struct listing *listing)
{
	return entry_of(views, listing)->has_types;
}

void view_cache_type_listing(struct view_cache *views, const struct listing *listing)
{
	decode(views, entry_of(views, listing), true);
}

struct event_set view_cache_events(struct view_cache *views, uint32_t event)
{
	const struct lister *lister = view_cache_lister(views);

	for (size_t i = 0; i < lister->event_set_count; i++)
		if (event_set_column(lister->event_sets[i], event) != NO_INDEX)
			return lister->event_sets[i];
	return lister->event_sets[0];
}

struct resolved_address view_cache_imported(struct view_cache *views, const char *name)
{
	struct resolved_address found = { 0 };

	if (!text_ends_with(name, "@plt") && !text_ends_with(name, "@got"))
		return found;
	char *bare = xstrndup(name, strlen(name) - strlen("@plt"));
	size_t count = 0;
	table_for_each (const struct sampled_function, sampled, &view_cache_lister(views)->functions.table) {
		if (sampled->key.symbol && symbol_is_called(sampled->key.image, sampled->key.symbol, bare)) {
			found = (struct resolved_address){ sampled->key.image, sampled->key.symbol,
							   sampled->key.symbol->start };
			count++;
		}
	}
	free(bare);
	/* Which of several the loader chose is not known. */
	return count == 1 ? found : (struct resolved_address){ 0 };
}
