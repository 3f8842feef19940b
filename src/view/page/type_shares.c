#include "view/page/type_shares.h"

#include "profile/fields.h"

struct hit_pool {
	struct hit_pool_key {
		struct code_address ip;
		struct data_distance distance;
		uint32_t event, is_exact;
	} key;
	uint64_t samples;
};

struct listed_type {
	struct listed_type_key {
		const struct data_type *type;
		uint64_t event;
	} key;
	const struct hot_type *hot;
	uint32_t index;
};

struct listed_use {
	struct listed_use_key {
		const struct member_costs *member;
		const struct image *image;
		uint64_t address;
	} key;
	uint32_t index;
};

static void list_uses(struct table *uses, const struct member_costs *member)
{
	for (uint32_t i = 0; i < member->use_count; i++) {
		array_for_each (each, member->uses[i].instructions, member->uses[i].instruction_count) {
			struct listed_use_key key = { member, each->resolved.image, each->resolved.address };

			((struct listed_use *)table_insert(uses, &key, NULL))->index = i;
		}
	}
}

static void list_types(struct table *types, struct table *uses, const struct type_section *section)
{
	for (uint32_t i = 0; i < section->type_count; i++) {
		const struct hot_type *hot = &section->types[i];
		struct listed_type_key key = { hot->type, section->events.events[0]->index };

		*(struct listed_type *)table_insert(types, &key, NULL) = (struct listed_type){ key, hot, i };
		array_for_each (member, hot->members, hot->outline.count)
			list_uses(uses, member);
	}
}

static struct type_share_key key_of(const struct table *types, const struct table *uses,
				    const struct data_access *access, uint32_t event,
				    struct resolved_address at)
{
	struct type_share_key key = { 0,	access->class, NO_INDEX,      NO_INDEX,
				      NO_INDEX, access->reads, access->writes };
	const struct listed_type *type =
		access->class == CLASS_TYPED
			? table_find(types, &((struct listed_type_key){ access->type, event }))
			: NULL;

	if (!type)
		return key;
	key.type = type->index;
	key.member = outline_find(&type->hot->outline, access);
	const struct listed_use *use = table_find(
		uses, &((struct listed_use_key){ &type->hot->members[key.member], at.image, at.address }));
	key.use = use ? use->index : NO_INDEX;
	return key;
}

void type_shares_build(struct type_shares *shares, const struct hit_times *times,
		       const struct attribution *attribution, const struct type_view *view,
		       const struct code_store *code)
{
	const struct profile *profile = times->profile;
	struct table pools = TABLE_OF(struct hit_pool, key), types = TABLE_OF(struct listed_type, key),
		     uses = TABLE_OF(struct listed_use, key);

	*shares = (struct type_shares){ xcalloc(profile->hit_count, sizeof *shares->pools),
					TABLE_OF(struct type_share, key) };
	for (size_t i = 0; i < profile->hit_count; i++) {
		const struct hit *hit = &profile->hits[i];
		struct hit_pool_key key = { hit->key.ip, profile_data_distance(profile, hit),
					    hit->key.context.event, hit->key.context.is_exact };

		shares->pools[i] = table_number(&pools, &key);
		((struct hit_pool *)table_at(&pools, shares->pools[i]))->samples += hit->tally.samples;
	}
	array_for_each (section, view->sections, view->section_count)
		list_types(&types, &uses, section);
	for (size_t i = 0; i < attribution->profile.hit_count; i++) {
		const struct hit *part = &attribution->profile.hits[i];
		struct type_share_key key = key_of(&types, &uses, &attribution->details[i].access,
						   part->key.context.event, code_resolve(code, part->key.ip));

		key.pool = shares->pools[hit_times_origin(times, part)];
		((struct type_share *)table_insert(&shares->shares, &key, NULL))->share +=
			(double)part->tally.samples;
	}
	table_for_each (struct type_share, share, &shares->shares)
		share->share /= (double)((const struct hit_pool *)table_at(&pools, share->key.pool))->samples;
	table_deinit(&pools);
	table_deinit(&types);
	table_deinit(&uses);
}

void type_shares_deinit(struct type_shares *shares)
{
	free(shares->pools);
	table_deinit(&shares->shares);
}
