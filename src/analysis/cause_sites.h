/* The findings by instruction, for whatever goes through code and asks what is known of each place. */
#pragma once

#include "analysis/causes/findings.h"

struct cause_site {
	const struct image *image;
	uint64_t address;
	double percent; /* of the whole */
	const struct finding *finding;
	bool is_main; /* the finding's figures are of this instruction */
};

struct cause_sites {
	const struct findings *findings; /* which outlive it */
	VEC(struct cause_site) list; /* by address; at one, the largest first, and each cause once */
};

struct cause_site_run {
	const struct cause_site *items;
	size_t count;
};

void cause_sites_init(struct cause_sites *sites, const struct findings *findings);
void cause_sites_deinit(struct cause_sites *sites);

/* Those at some addresses. The image may be from another reading of the same recording. */
struct cause_site_run cause_sites_in(const struct cause_sites *sites, const struct image *image,
				     struct range addresses);

/* A set of causes: that of a finding, or its candidates. */
static inline unsigned finding_causes(const struct finding *finding)
{
	return finding->candidates ? finding->candidates : BIT(cause_of(finding->symptom));
}
