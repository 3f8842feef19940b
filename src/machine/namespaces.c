#include "machine/namespaces.h"

enum { CGROUP_NAMESPACE = 6 };

struct latest_change {
	uint32_t tid;
	size_t change; /* its index plus one */
};

void namespaces_apply(struct namespaces *namespaces, struct reader record, uint64_t stamp)
{
	struct namespace_change change = { .stamp = stamp };

	reader_u32(&record); /* the process */
	uint32_t tid = reader_u32(&record);
	uint64_t count = reader_u64(&record);
	reader_skip(&record, CGROUP_NAMESPACE * sizeof change.id);
	change.id.device = reader_u64(&record);
	change.id.inode = reader_u64(&record);
	if (record.failed || count <= CGROUP_NAMESPACE)
		return;
	if (!namespaces->changes.count)
		namespaces->latest = TABLE_OF(struct latest_change, tid);
	struct latest_change *latest = table_insert(&namespaces->latest, &tid, NULL);
	change.earlier = latest->change;
	if (change.earlier &&
	    !memcmp(&namespaces->changes.items[change.earlier - 1].id, &change.id, sizeof change.id))
		return;
	vec_push(&namespaces->changes, change);
	latest->change = namespaces->changes.count;
}

struct namespace_id namespaces_cgroup_at(const struct namespaces *namespaces, uint32_t tid, uint64_t stamp)
{
	const struct latest_change *latest = table_find(&namespaces->latest, &tid);

	for (size_t at = latest ? latest->change : 0; at; at = namespaces->changes.items[at - 1].earlier)
		if (namespaces->changes.items[at - 1].stamp <= stamp)
			return namespaces->changes.items[at - 1].id;
	return (struct namespace_id){ 0 };
}

void namespaces_deinit(struct namespaces *namespaces)
{
	table_deinit(&namespaces->latest);
	vec_deinit(&namespaces->changes);
}
