#include "view/listing/named.h"

#include "base/text.h"
#include "code/symbol_names.h"
#include "view/listing/listing.h"
#include "view/nearest.h"

/* A name means only the functions that it fits in the best way. */
enum fit {
	FIT_NONE,
	FIT_GUESSED,
	FIT_INLINED,
	FIT_DEBUG_NAME, /* the symbol is another, as under an assembler name or Fortran's bind(C) */
	FIT_SYMBOL,
};

struct name_finding {
	size_t name;
	enum fit fit;
	const struct sampled_function *sampled;
};

struct name_outcome {
	enum fit best;
	bool can_be_listed;
};

struct name_search {
	struct lister *lister;
	struct code_locations *locations;
	struct name_list names;
	struct name_outcome *outcomes; /* for each name */
	VEC(struct name_finding) findings;

	/* What is being tried. */
	const struct sampled_function *sampled;
	enum fit fit;
};

static void note(void *context, size_t name, enum name_match match)
{
	struct name_search *search = context;
	struct name_finding finding = { name, match == MATCH_GUESSED ? FIT_GUESSED : search->fit,
					search->sampled };
	struct name_outcome *outcome = &search->outcomes[name];

	if (finding.fit < outcome->best)
		return;
	if (finding.fit > outcome->best)
		*outcome = (struct name_outcome){ finding.fit, false };
	outcome->can_be_listed |= function_has_code(finding.sampled->key.image, finding.sampled->key.symbol);
	vec_push(&search->findings, finding);
}

static void try_symbols(struct name_search *search)
{
	const struct symbol *parts[FUNCTION_MAX_PARTS];
	struct arena arena = { 0 };

	search->fit = FIT_SYMBOL;
	table_for_each (const struct sampled_function, sampled, &search->lister->functions.table) {
		struct image *image = sampled->key.image;

		if (!sampled->key.symbol)
			continue;
		search->sampled = sampled;
		arena_reset(&arena);
		const char *heading = listing_name(search->lister, image, sampled->key.symbol, &arena);
		size_t found = name_list_find(&search->names, heading, strlen(heading), false, 0);
		if (found)
			note(search, found - 1, MATCH_EXACT);
		for (size_t i = binary_function_parts(image->binary, sampled->key.symbol, parts,
						      FUNCTION_MAX_PARTS);
		     i--;)
			symbol_visit_matches(image, parts[i], &search->names, note, search);
	}
	arena_deinit(&arena);
}

static void try_inlined(struct name_search *search)
{
	struct table tried = TABLE_OF_KEYS(const struct frame *);
	struct sampled_functions *functions = &search->lister->functions;

	table_for_each (const struct sampled_function, sampled, &functions->table)
		vec_for_each (counted, &sampled->counted[COUNTED_HIT])
			locations_add(search->locations, counted->hit->key.ip);
	locations_resolve(search->locations, search->lister->code, DEBUG_FRAMES);
	search->fit = FIT_INLINED;
	table_for_each (const struct code_location, location, &search->locations->table) {
		for (const struct code_location *frame = location->frames;
		     frame->inlined && location->resolved.symbol && table_add(&tried, &frame->inlined);
		     frame++) {
			search->sampled = sampled_functions_find(functions, location->resolved.image,
								 location->resolved.symbol);
			frame_visit_matches(frame->inlined, &search->names, note, search);
		}
	}
	table_deinit(&tried);
}

static void try_debug_names(struct name_search *search)
{
	search->fit = FIT_DEBUG_NAME;
	table_for_each (const struct sampled_function, sampled, &search->lister->functions.table) {
		struct debuginfo *debuginfo = sampled->key.symbol && sampled->counted[COUNTED_HIT].count
						      ? image_debuginfo(sampled->key.image)
						      : NULL;
		const struct frame *frame =
			debuginfo ? debuginfo_frame_at(debuginfo, sampled->key.symbol->start) : NULL;

		while (frame && frame->caller)
			frame = frame->caller;
		search->sampled = sampled;
		if (frame)
			frame_visit_matches(frame, &search->names, note, search);
	}
}

static bool exists_unsampled(const struct lister *lister, const char *name)
{
	struct table seen = TABLE_OF_KEYS(struct image *);
	bool exists = false;

	table_for_each (const struct sampled_function, sampled, &lister->functions.table)
		if (table_add(&seen, &sampled->key.image))
			array_for_each (symbol, sampled->key.image->symbols, sampled->key.image->symbol_count)
				exists |= !symbol->is_plt && text_equal(symbol->raw_name, name);
	table_deinit(&seen);
	return exists;
}

static struct error *no_such_function(const struct name_search *search, const char *name)
{
	struct nearest nearest = { .typed = name };
	struct error *error = error_create(exists_unsampled(search->lister, name)
						   ? "the function \"%s\" has no samples in %s"
						   : "no sampled function is called \"%s\" in %s",
					   name, search->lister->profile->recording.name);

	table_for_each (const struct sampled_function, sampled, &search->lister->functions.table)
		if (sampled->key.symbol && sampled->counted[COUNTED_HIT].count)
			nearest_offer(&nearest,
				      binary_symbol_name(sampled->key.image->binary, sampled->key.symbol));
	table_for_each (const struct code_location, location, &search->locations->table)
		for (const struct code_location *frame = location->frames; frame->inlined; frame++)
			nearest_offer(&nearest, frame->inlined->name);
	error = nearest_append(error, ". The nearest sampled names: ", &nearest);
	return error_append(error, ". `hotlens report` lists them all");
}

static struct error *check_outcomes(const struct name_search *search)
{
	for (size_t i = 0; i < search->names.names.count; i++) {
		const char *name = search->names.names.items[i];

		if (search->outcomes[i].best == FIT_NONE)
			return no_such_function(search, name);
		if (!search->outcomes[i].can_be_listed && search->outcomes[i].best != FIT_INLINED)
			return error_create("\"%s\" was sampled, but its code was not found, or is of an "
					    "unknown architecture. "
					    "Name a folder that holds the binary with --search-path, or the "
					    "kernel with -k",
					    name);
	}
	return NULL;
}

struct error *named_functions_visit(struct lister *lister, struct code_locations *locations,
				    const char *const *names, size_t name_count, named_visitor *visit,
				    void *context)
{
	struct name_search search = { lister, locations,
				      .outcomes = xcalloc(name_count, sizeof(struct name_outcome)) };
	const char **typed =
		xcalloc(name_count, sizeof *typed); /* the caller's strings, which outlive the list */
	bool needs_debug_data = false;

	for (size_t i = 0; i < name_count; i++) {
		size_t known = search.names.names.count;

		name_list_add(&search.names, names[i]);
		typed[known] = names[i];
	}
	try_symbols(&search);
	for (size_t i = 0; i < search.names.names.count; i++)
		needs_debug_data |= search.outcomes[i].best < FIT_SYMBOL;
	if (needs_debug_data) {
		try_inlined(&search);
		try_debug_names(&search);
	}
	struct error *error = check_outcomes(&search);
	/* Whole functions go first, since they hold what is inlined in them. */
	for (int is_inlined = 0; is_inlined <= 1 && !error; is_inlined++)
		vec_for_each (finding, &search.findings)
			if (finding->fit == search.outcomes[finding->name].best &&
			    (finding->fit == FIT_INLINED) == is_inlined)
				visit(context, finding->sampled, is_inlined ? typed[finding->name] : NULL);
	vec_deinit(&search.findings);
	name_list_deinit(&search.names);
	free(search.outcomes);
	free(typed);
	return error;
}
