/* The cgroup namespace that each thread was in, as `perf record --namespaces` tells. */
#pragma once

#include "perfdata/header/header.h"

/* Zeros where no record says. */
struct namespace_id {
	uint64_t device, inode;
};

struct namespaces {
	struct table latest; /* by thread: where its last change is */
	VEC(struct namespace_change {
		uint64_t stamp;
		struct namespace_id id;
		size_t earlier; /* the index of the thread's change before, plus one; 0 if it has none */
	}) changes;
};

/* Zeroed, they are empty. Records come in time order. */
void namespaces_apply(struct namespaces *namespaces, struct reader record, uint64_t stamp);
struct namespace_id namespaces_cgroup_at(const struct namespaces *namespaces, uint32_t tid, uint64_t stamp);

/* Leaves them empty. */
void namespaces_deinit(struct namespaces *namespaces);
