#include "analysis/cause_sites.h"

static int compare_places(const struct cause_site *a, const struct cause_site *b)
{
	return COMPARE(a->image->index, b->image->index) ?: COMPARE(a->address, b->address);
}

static int compare_causes(const struct cause_site *a, const struct cause_site *b)
{
	return COMPARE(a->finding->candidates, b->finding->candidates)
		       ?: COMPARE(finding_causes(a->finding), finding_causes(b->finding));
}

/* Of those that are to be one, a main site comes first, and then that of the larger finding. */
static int compare_for_merging(const void *left, const void *right)
{
	const struct cause_site *a = left, *b = right;
	int order = compare_places(a, b) ?: compare_causes(a, b);

	return order ?: COMPARE(b->is_main, a->is_main) ?: COMPARE(a->finding, b->finding);
}

static int compare_sites(const void *left, const void *right)
{
	const struct cause_site *a = left, *b = right;

	return compare_places(a, b) ?: COMPARE(b->percent, a->percent) ?: compare_causes(a, b);
}

static void add_sites(struct cause_sites *sites, const finding_list *findings)
{
	vec_for_each (finding, findings)
		vec_for_each (site, &finding->sites)
			vec_push(&sites->list,
				 (struct cause_site){ site->at.image, site->at.address, site->percent,
						      finding,
						      site->at.image == finding->at.image &&
							      site->at.address == finding->at.address });
}

/* An instruction of a library is a site for each line of the user's that it runs for. */
void cause_sites_init(struct cause_sites *sites, const struct findings *findings)
{
	size_t kept = 0;

	*sites = (struct cause_sites){ .findings = findings };
	add_sites(sites, &findings->decided);
	add_sites(sites, &findings->undecided);
	vec_sort(&sites->list, compare_for_merging);
	vec_for_each (site, &sites->list) {
		struct cause_site *last = kept ? &sites->list.items[kept - 1] : NULL;

		if (last && !compare_places(last, site) && !compare_causes(last, site))
			last->percent += site->percent;
		else
			sites->list.items[kept++] = *site;
	}
	sites->list.count = kept;
	vec_sort(&sites->list, compare_sites);
}

void cause_sites_deinit(struct cause_sites *sites)
{
	vec_deinit(&sites->list);
}

static size_t count_before(const struct cause_sites *sites, const struct image *image, uint64_t address)
{
	const struct cause_site place = { image, .address = address };

	return count_while(i, sites->list.count, compare_places(&sites->list.items[i], &place) < 0);
}

struct cause_site_run cause_sites_in(const struct cause_sites *sites, const struct image *image,
				     struct range addresses)
{
	size_t first = count_before(sites, image, addresses.start),
	       end = count_before(sites, image, addresses.end);

	if (first >= end || !images_are_alike(sites->list.items[first].image, image))
		return (struct cause_site_run){ 0 };
	return (struct cause_site_run){ sites->list.items + first, end - first };
}
