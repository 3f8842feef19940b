#include "analysis/layout/enclosures.h"

#include "analysis/layout/locks.h"
#include "analysis/layout/ownership.h"

/* Goes down from the access's type to its member, for the outermost lock and the outermost foreign struct. */
static void enclose_by_type(struct code_store *code, struct party *party, const struct image *image)
{
	const struct type *type = typer_layout(party->access.type);
	uint64_t offset = party->access.offset;

	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH; depth++) {
		struct range addresses = { party->address - offset, party->address - offset + type->size };
		const char *lock = type_as_lock(type);

		if (lock) {
			party->lock = (struct enclosure){ addresses, lock };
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
			party->foreign = (struct enclosure){ 0 };
		else if (!party->foreign.addresses.end)
			party->foreign = (struct enclosure){ addresses, type->name };
		if (!member)
			return;
		for (type = member->type; type->bare->kind == TYPE_ARRAY;)
			type = type->bare->target;
		offset = type->size ? (offset - member->offset) % type->size : 0;
	}
}

/* Without types, the function may still tell that its pointer is to a lock. */
static void enclose_by_code(struct party *party, struct resolved_address resolved, unsigned displacement,
			    bool is_global)
{
	if (!party->lock.addresses.end && resolved.symbol &&
	    (party->access.class != CLASS_TYPED || !party->access.path) &&
	    function_works_on_lock(binary_symbol_name(resolved.image->binary, resolved.symbol)))
		party->lock.addresses =
			(struct range){ party->address - displacement, party->address + party->size };
	if (is_global && image_is_foreign(resolved.image) && !party->foreign.addresses.end)
		party->foreign = (struct enclosure){ { 0, UINT64_MAX }, resolved.image->name };
}

void enclosures_find(struct party *party, struct code_store *code, struct resolved_address resolved,
		     unsigned displacement, bool is_global)
{
	if (party->access.class == CLASS_TYPED)
		enclose_by_type(code, party, resolved.image);
	enclose_by_code(party, resolved, displacement, is_global);
}

/* The bytes of the struct that a party's access is in; none where an index hides its start. */
static struct range object_of(const struct party *party)
{
	const struct data_access *access = &party->access;

	if (access->class != CLASS_TYPED || !access->path || strstr(access->path, "[]"))
		return (struct range){ 0 };
	return (struct range){ party->address - access->offset,
			       party->address - access->offset + access->type->size };
}

void enclosures_widen(struct shared_line *line, struct code_store *code)
{
	vec_for_each (outer, &line->parties) {
		struct range object = object_of(outer);

		vec_for_each (party, &line->parties) {
			const struct data_access own = party->access;

			if (!range_contains(object, party->address) || party->variable ||
			    (own.class == CLASS_TYPED && own.type->size >= outer->access.type->size))
				continue;
			const struct image *image = code_resolve(code, outer->ip).image;

			party->access = typer_member_at(code->typer, image, outer->access.type,
							party->address - object.start, party->size);
			party->access.reads = own.reads;
			party->access.writes = own.writes;
			party->foreign = (struct enclosure){ 0 };
			enclose_by_type(code, party, image);
		}
	}
}
