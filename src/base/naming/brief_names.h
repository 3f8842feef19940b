/* Qualified names without what a reader can do without. Different names may then read alike. */
#pragma once

#include "base/buffer.h"

/* "Node" in "db::SkipList<int>::Node<char>". */
struct span name_last_part(const char *name);

/* From the shortest. The comments have that name in each. */
enum name_detail {
	DETAIL_BRIEF, /* "SkipList::Node": a capital tells a class from a namespace */
	DETAIL_ARGUMENTS, /* "SkipList<int>::Node<char>" */
	DETAIL_NAMESPACES, /* "db::SkipList::Node" */
	DETAIL_BOTH, /* as name_shorten() gives it */
	DETAIL_FULL, /* as it is */
};

void name_add_in_detail(struct buffer *out, const char *name, enum name_detail detail);
