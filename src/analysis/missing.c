#include "analysis/missing.h"

#include <inttypes.h>

#include "base/text.h"
#include "perfdata/unsampled.h"

enum { MOST_MISSING_SHOWN = 5 };

struct missing_binary {
	uint64_t samples;
	const char *problem;
};

static bool admits(const struct code_store *code, struct code_address ip)
{
	return code_admits_module(code, ip.module) &&
	       (!code->symbols.names.count || code_admits(code, code_resolve(code, ip)));
}

/* Where frames are filtered, a caller may be what is shown. */
static bool admits_any_hit(const struct code_store *code, const struct profile *profile)
{
	array_for_each (hit, profile->hits, profile->hit_count) {
		if (admits(code, hit->key.ip))
			return true;
		for (uint32_t i = 1; code->lists_inlined && hit->key.stack && i < hit->key.stack->depth; i++)
			if (admits(code, hit->key.stack->frames[i]))
				return true;
	}
	return false;
}

void warn_if_empty(const struct code_store *code, const struct profile *profile)
{
	uint64_t samples = profile_sample_records(profile);

	if (!samples)
		warnings_add(code->warnings,
			     "%s has no samples. Record for longer, or at a higher frequency (-F).",
			     profile->recording.name);
	else if (samples > profile->recording.unreadable_samples && !profile->edge_count &&
		 !admits_any_hit(code, profile))
		warnings_add(code->warnings, "none of the %" PRIu64 " samples in %s passes the filters.",
			     samples, profile->recording.name);
}

static int hottest_first(const void *left, const void *right)
{
	const struct missing_binary *a = left, *b = right;

	return COMPARE(b->samples, a->samples) ?: strcmp(a->problem, b->problem);
}

static bool lacks_something(const struct image *image, enum code_need need, double percent)
{
	bool needs_code = need == NEEDS_ALL_CODE || (need == NEEDS_HOT_CODE && percent >= 1);

	return binary_problem(image->binary) && (needs_code || !image->symbol_count) &&
	       !is_pseudo_path(image->name);
}

/* Data addresses lie there, and it has no names to miss. */
static bool is_plain_memory(const struct image *image)
{
	return image->request.kind == BINARY_ANONYMOUS && !text_ends_with(image->request.path, ".map");
}

void warn_of_missing_code(const struct code_store *code, const struct profile *profile, enum code_need need)
{
	uint64_t *samples = xcalloc(code_module_count(code), sizeof *samples), total = 0;
	VEC(struct missing_binary) list = { 0 };

	array_for_each (hit, profile->hits, profile->hit_count) {
		samples[hit->key.ip.module] += hit->tally.samples;
		total += hit->tally.samples;
	}
	if (need == NEEDS_HOT_CODE && code->is_verbose)
		need = NEEDS_ALL_CODE;
	for (uint32_t module = MODULE_UNKNOWN + 1; module < code_module_count(code); module++) {
		const struct image *image = code_opened_image(code, module);

		if (!image)
			continue;
		if (binary_rewritten_path(image->binary))
			warnings_add(code->warnings,
				     "%s was written to while it was read, so what was shown of it may be of "
				     "either version. Run the command again.",
				     binary_rewritten_path(image->binary));
		if (lacks_something(image, need, percent_of(samples[module], total)) &&
		    (samples[module] || !is_plain_memory(image)))
			vec_push(&list,
				 (struct missing_binary){ samples[module], binary_problem(image->binary) });
	}
	vec_sort(&list, hottest_first);

	size_t shown =
		code->is_verbose || list.count <= MOST_MISSING_SHOWN + 1 ? list.count : MOST_MISSING_SHOWN;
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
