#include "view/cache.h"

#include <inttypes.h>

#include "base/text.h"
#include "code/symbol_names.h"

/* In bytes. Typing a whole interpreter loop takes a second, which a reader should not wait for unasked. */
enum { LARGEST_TYPED_AT_ONCE = 16 << 10 };

struct kept_listing {
	struct subject_key key;
	struct listing *listing;
	bool has_types;
};

struct error *explorer_init(struct explorer *explorer, struct study *study,
			    const struct report_options *report, const struct listing_options *listing)
{
	struct listing_options options = *listing;
	struct error *error;

	*explorer = (struct explorer){ .study = study,
				       .options = *report,
				       .listings = TABLE_OF(struct kept_listing, key) };
	options.without_source = false; /* the reader may ask for it at any moment */
	if (options.groups == CHOICE_UNMADE)
		options.groups = report->groups;
	if (options.skid == SKID_MODE_AUTO)
		options.skid = report->skid;
	explorer->options.groups = options.groups;
	survey_init(&explorer->survey, study, &options);
	if ((error = lister_init(&explorer->lister, study, &options)) ||
	    (error = report_plan_make(&explorer->plan, &explorer->options, study)))
		return error;
	explorer->counting = explorer->plan.counting;
	explorer->counting.keep |=
		KEEP_COMM | lister_keep(&explorer->lister) | type_view_keep(study_header(study));
	return NULL;
}

static void forget_report(struct explorer *explorer)
{
	if (explorer->has_report)
		report_deinit(&explorer->report);
	explorer->has_report = false;
}

void explorer_forget(struct explorer *explorer)
{
	forget_report(explorer);
	if (explorer->has_blocks)
		blocks_deinit(&explorer->blocks);
	explorer->has_blocks = explorer->lister_has_profile = false;
	survey_outdate(&explorer->survey);
}

void explorer_deinit(struct explorer *explorer)
{
	survey_deinit(&explorer->survey);
	explorer_forget(explorer);
	lister_deinit(&explorer->lister);
	table_deinit(&explorer->listings);
	arena_deinit(&explorer->arena);
}

struct error *explorer_sort(struct explorer *explorer, const char *keys)
{
	struct report_options options = explorer->options;
	struct report_plan plan;

	options.sort = keys;
	options.fields = NULL;
	struct error *error = report_plan_make(&plan, &options, explorer->study);
	if (error)
		return error;
	if (plan.counting.keep & ~explorer->counting.keep)
		return error_create("the samples were not counted by that. Start again with -s %s",
				    keys ? keys : "and the keys");
	forget_report(explorer);
	explorer->plan = plan;
	return NULL;
}

struct report *explorer_report(struct explorer *explorer)
{
	if (!explorer->has_report) {
		report_build(&explorer->report, explorer->study, &explorer->plan);
		study_warn_of_missing(explorer->study, false);
	}
	explorer->has_report = true;
	return &explorer->report;
}

struct error *explorer_blocks(struct explorer *explorer, const struct blocks **blocks)
{
	struct error *error = study_require_branches(explorer->study, "a list of blocks");

	if (!error && !explorer->has_blocks)
		error = blocks_build(&explorer->blocks, explorer->study, explorer->options.percent_limit,
				     explorer->options.full_paths);
	explorer->has_blocks = !error;
	*blocks = &explorer->blocks;
	return error;
}

struct lister *explorer_lister(struct explorer *explorer)
{
	if (!explorer->lister_has_profile)
		lister_take_profile(&explorer->lister);
	explorer->lister_has_profile = true;
	return &explorer->lister;
}

static struct error *why_unlisted(struct spot spot)
{
	const char *problem = binary_problem(spot.image->binary);

	if (problem)
		return error_create("%s", problem);
	if (!spot.symbol)
		return error_create("no function is known at %#" PRIx64 " in %s", spot.address,
				    spot.image->name);
	return error_create(spot.image->isa ? "%s has no code for this function"
					    : "the architecture of %s is unknown",
			    spot.image->name);
}

static void decode(struct explorer *explorer, struct kept_listing *kept, bool with_types)
{
	struct lister *lister = explorer_lister(explorer);
	struct program *program = &explorer->study->program;
	bool *modules = program_module_set(program);

	lister->options.with_types = lister->options.explains = kept->has_types = with_types;
	modules[kept->key.image->index] = true;
	program_prepare(program, modules, lister_needs(lister));
	free(modules);
	listing_decode(kept->listing, lister, kept->key.image, kept->key.symbol, 0, &explorer->arena);
	listings_add_text(kept->listing, 1, 0, &explorer->arena);
	lister_warn(lister);
}

struct error *explorer_listing(struct explorer *explorer, struct spot spot, const struct listing **listing)
{
	struct subject_key key = subject_key_of(spot.image, spot.symbol);

	if (!listing_is_possible(key.image, key.symbol))
		return why_unlisted(spot);
	struct kept_listing *kept = table_insert(&explorer->listings, &key, NULL);
	if (!kept->listing) {
		kept->listing = arena_new(&explorer->arena, struct listing);
		decode(explorer, kept, key.symbol->end - key.symbol->start <= LARGEST_TYPED_AT_ONCE);
	}
	*listing = kept->listing;
	return NULL;
}

static struct kept_listing *entry_of(const struct explorer *explorer, const struct listing *listing)
{
	struct subject_key key = { listing->function.image, listing->function.parts->symbol };

	return table_find(&explorer->listings, &key);
}

bool explorer_has_typed(const struct explorer *explorer, const struct listing *listing)
{
	return entry_of(explorer, listing)->has_types;
}

void explorer_type_listing(struct explorer *explorer, const struct listing *listing)
{
	decode(explorer, entry_of(explorer, listing), true);
}

struct event_set explorer_events(struct explorer *explorer, uint32_t event)
{
	const struct lister *lister = explorer_lister(explorer);

	for (size_t i = 0; i < lister->event_set_count; i++)
		if (event_set_column(lister->event_sets[i], event) != NO_INDEX)
			return lister->event_sets[i];
	return lister->event_sets[0];
}

struct spot explorer_imported(struct explorer *explorer, const char *name)
{
	struct spot found = { 0 };

	if (!text_ends_with(name, "@plt") && !text_ends_with(name, "@got"))
		return found;
	char *bare = xstrndup(name, strlen(name) - strlen("@plt"));
	size_t count = 0;
	table_for_each (const struct subject, subject, &explorer_lister(explorer)->subjects.table) {
		if (subject->key.symbol && symbol_is_called(subject->key.image, subject->key.symbol, bare)) {
			found = (struct spot){ subject->key.image, subject->key.symbol,
					       subject->key.symbol->start };
			count++;
		}
	}
	free(bare);
	/* Which of several the loader chose is not known. */
	return count == 1 ? found : (struct spot){ 0 };
}
