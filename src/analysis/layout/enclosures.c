#include "analysis/layout/enclosures.h"

#include "analysis/ownership.h"
#include "debuginfo/types/locks.h"

/* Goes down from the access's type to its member, for the outermost lock and the outermost foreign struct. */
static void enclose_by_type(struct code_store *code, struct sharer *sharer, struct image *image)
{
	const struct type *type = typer_layout(sharer->access.type);
	uint64_t offset = sharer->access.offset;

	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH; depth++) {
		struct range addresses = { sharer->address - offset, sharer->address - offset + type->size };
		const char *lock = type_as_lock(type);

		if (lock) {
			sharer->lock = (struct enclosure){ addresses, lock };
			return;
		}
		type = type->bare;
		if (!type_is_aggregate(type))
			return;
		const struct member *member = type_member_at(type, offset);
		bool is_foreign = type_is_foreign(code->typer, type, image_is_foreign(image));

		/* What a library's container holds is the user's again. */
		if (!is_foreign ||
		    (member && member->type->bare->kind == TYPE_ARRAY && type->language != LANGUAGE_C))
			sharer->foreign = (struct enclosure){ 0 };
		else if (!sharer->foreign.addresses.end)
			sharer->foreign = (struct enclosure){ addresses, type->name };
		if (!member)
			return;
		for (type = member->type; type->bare->kind == TYPE_ARRAY;)
			type = type->bare->target;
		offset = type->size ? (offset - member->offset) % type->size : 0;
	}
}

void enclosures_find(struct sharer *sharer, struct code_store *code, struct resolved_address resolved,
		     unsigned displacement, bool is_global)
{
	if (sharer->access.class == CLASS_TYPED)
		enclose_by_type(code, sharer, resolved.image);
	/* Without types, the function may still tell that its pointer is to a lock. */
	if (!sharer->lock.addresses.end && resolved.symbol &&
	    (sharer->access.class != CLASS_TYPED || !sharer->access.path) &&
	    function_works_on_lock(binary_symbol_name(resolved.image->binary, resolved.symbol)))
		sharer->lock.addresses =
			(struct range){ sharer->address - displacement, sharer->address + sharer->size };
	if (is_global && image_is_foreign(resolved.image) && !sharer->foreign.addresses.end)
		sharer->foreign = (struct enclosure){ { 0, UINT64_MAX }, resolved.image->name };
}

/* The bytes of the struct that a sharer's access is in; none where an index hides its start. */
static struct range object_of(const struct sharer *sharer)
{
	const struct data_access *access = &sharer->access;

	if (access->class != CLASS_TYPED || !access->path || strstr(access->path, "[]"))
		return (struct range){ 0 };
	return (struct range){ sharer->address - access->offset,
			       sharer->address - access->offset + access->type->size };
}

void enclosures_widen(struct shared_line *line, struct code_store *code)
{
	vec_for_each (outer, &line->sharers) {
		struct range object = object_of(outer);

		vec_for_each (sharer, &line->sharers) {
			const struct data_access own = sharer->access;

			if (!range_contains(object, sharer->address) || sharer->variable ||
			    (own.class == CLASS_TYPED && own.type->size >= outer->access.type->size))
				continue;
			struct image *image = code_resolve(code, outer->ip).image;

			sharer->access = typer_member_at(code->typer, image, outer->access.type,
							 sharer->address - object.start, sharer->size);
			sharer->access.reads = own.reads;
			sharer->access.writes = own.writes;
			sharer->foreign = (struct enclosure){ 0 };
			enclose_by_type(code, sharer, image);
		}
	}
}
