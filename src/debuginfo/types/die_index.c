#include "debuginfo/types/die_index.h"

#include "base/sort.h"
#include "debuginfo/dwarf/operations.h"
#include "debuginfo/dwarf/outline.h"
#include "debuginfo/internal.h"

enum index_part {
	GLOBALS = VARIABLE_GLOBAL,
	STATICS = VARIABLE_IN_FUNCTION,
	THREAD_LOCALS = VARIABLE_THREAD_LOCAL,
	VARIABLE_NAMES,
	FUNCTION_NAMES,
	DEFINITIONS,
	EMBEDDINGS,
	PART_COUNT,
};

/* By its address, or by a hash of its name. */
struct keyed_die {
	uint64_t key;
	struct die die;
};

typedef VEC(struct keyed_die) keyed_dies;

/* A struct that holds a type, by that type's key or by a hash of its members. */
struct embedding {
	uint64_t key;
	uint64_t offset, size; /* of the type in the struct, and of the struct */
	const struct die *die;
};

struct die_index {
	struct debuginfo *debuginfo;
	struct dwarf_unit *unit; /* NULL for the whole binary */
	struct part_state {
		keyed_dies dies; /* by key; those of one key in the order of the file */
		struct once built;

		/* For the whole binary, every thread that needs the part takes units until none is left. */
		struct once shared_out;
		struct unit_share {
			struct once done;
			keyed_dies dies;
		} * shares;
		atomic_size_t next_share;
	} parts[PART_COUNT];
	VEC(struct embedding) embeddings;
	/* The structs that end in a flexible array of bytes; made with the embeddings. */
	VEC(struct die) headers;
};

struct known_index {
	const struct dwarf_unit *unit;
	struct die_index *index;
};

struct index_walk {
	struct die_index *index;
	enum index_part part;
	keyed_dies *found;
	struct table imported;
};

void die_indexes_deinit(struct debuginfo *debuginfo)
{
	table_for_each (struct known_index, known, &debuginfo->die_indexes) {
		for (enum index_part part = 0; part < PART_COUNT; part++) {
			vec_deinit(&known->index->parts[part].dies);
			free(known->index->parts[part].shares);
		}
		vec_deinit(&known->index->embeddings);
		vec_deinit(&known->index->headers);
		free(known->index);
	}
	table_deinit(&debuginfo->die_indexes);
}

struct die_index *die_index_of(struct debuginfo *debuginfo, struct dwarf_unit *unit)
{
	pthread_mutex_lock(&debuginfo->lock);
	if (!debuginfo->die_indexes.count)
		debuginfo->die_indexes = TABLE_OF(struct known_index, unit);
	struct known_index *known = table_insert(&debuginfo->die_indexes, &unit, NULL);
	if (!known->index) {
		known->index = xcalloc(1, sizeof *known->index);
		known->index->debuginfo = debuginfo;
		known->index->unit = unit;
	}
	struct die_index *index = known->index;
	pthread_mutex_unlock(&debuginfo->lock);
	return index;
}

static uint64_t name_hash(const char *name)
{
	return hash_bytes(name, strchrnul(name, '@') - name);
}

/* A hash of a name without scopes and template arguments, which is how a DIE has it. */
static uint64_t plain_name_hash(const char *name)
{
	size_t end = strchrnul(name, '<') - name, start = end;

	while (start && name[start - 1] != ':' && name[start - 1] != ' ')
		start--;
	return hash_bytes(name + start, end - start);
}

static bool read_fixed_place(const struct attribute_value *location, bool is_thread_local, uint64_t *address)
{
	struct operations operations;
	const struct operation *first = operations.list, *second = first + 1;

	if (!operations_of(&operations, location) || !operations.count || operations.count > 2)
		return false;
	bool is_alone = operations.count == 1;
	bool is_indexed = first->code == DW_OP_addrx || first->code == DW_OP_GNU_addr_index;

	*address = first->number;
	if ((is_indexed || first->code == DW_OP_constx || first->code == DW_OP_GNU_const_index) &&
	    !unit_address(location->unit, first->number, address))
		return false;
	if (is_thread_local)
		return !is_alone &&
		       (second->code == DW_OP_form_tls_address || second->code == DW_OP_GNU_push_tls_address);
	if (!is_alone && second->code != DW_OP_plus_uconst) /* one of several that were merged */
		return false;
	*address += is_alone ? 0 : second->number;
	return is_indexed || first->code == DW_OP_addr;
}

/* False if the part does not list the DIE. */
static bool key_of(enum index_part part, const struct die *die, uint64_t *key)
{
	struct attributes attributes;
	const char *name;

	if (part == EMBEDDINGS) {
		*key = (uintptr_t)die->at;
		return true;
	}
	if (part == DEFINITIONS) {
		name = die_name(die);
		*key = name ? plain_name_hash(name) : 0;
		return name;
	}
	if (die_tag(die) != (part == FUNCTION_NAMES ? DW_TAG_subprogram : DW_TAG_variable) ||
	    (part <= THREAD_LOCALS && !die->abbreviation->has_one_location))
		return false;
	attributes_read(&attributes, die);
	if (part <= THREAD_LOCALS)
		return read_fixed_place(attribute(&attributes, AT_LOCATION), part == THREAD_LOCALS, key);
	name = attribute_text(&attributes, die_has(die, AT_LINKAGE_NAME) ? AT_LINKAGE_NAME : AT_NAME);
	*key = name ? name_hash(name) : 0;
	return name;
}

static void walk_unit(struct index_walk *walk, struct dwarf_unit *unit, unsigned depth);

static void walk_import(struct index_walk *walk, const struct die *die, unsigned depth)
{
	struct die root;

	if (!walk->index->unit || walk->part <= STATICS || depth == TYPE_MAX_DEPTH ||
	    !die_follow(die, AT_IMPORT, &root))
		return;
	if (table_add(&walk->imported, &root.unit))
		walk_unit(walk, root.unit, depth + 1);
}

static void walk_unit(struct index_walk *walk, struct dwarf_unit *unit, unsigned depth)
{
	enum index_part part = walk->part;
	bool enters_code = part == STATICS || (part == THREAD_LOCALS && walk->index->unit);
	enum outline_kind kind = part >= DEFINITIONS ? OUTLINE_TYPES
				 : enters_code	     ? OUTLINE_STATICS
						     : OUTLINE_DECLARATIONS;

	if (kind != OUTLINE_TYPES && unit_is_of_type(unit))
		return;
	vec_for_each (entry, &unit_outline(unit, kind)->dies) {
		struct keyed_die found = { .die = outlined_die(unit, entry) };

		if (die_tag(&found.die) == DW_TAG_imported_unit)
			walk_import(walk, &found.die, depth);
		else if (key_of(part, &found.die, &found.key))
			vec_push(walk->found, found);
	}
}

static void collect(struct die_index *index, enum index_part part, struct dwarf_unit *unit, keyed_dies *found)
{
	struct index_walk walk = { index, part, found, TABLE_OF_KEYS(struct dwarf_unit *) };

	walk_unit(&walk, unit, 0);
	table_deinit(&walk.imported);
}

static keyed_dies *share_at(struct die_index *index, enum index_part part, size_t number)
{
	struct unit_share *share = &index->parts[part].shares[number];

	if (once_begin(&share->done)) {
		collect(index, part, debuginfo_unit(index->debuginfo, number), &share->dies);
		once_end(&share->done);
	}
	return &share->dies;
}

static void take_shares(struct die_index *index, enum index_part part, size_t count)
{
	struct part_state *state = &index->parts[part];

	if (once_begin(&state->shared_out)) {
		state->shares = xcalloc(count, sizeof *state->shares);
		once_end(&state->shared_out);
	}
	for (size_t number; (number = state->next_share++) < count;)
		share_at(index, part, number);
}

static uint64_t with_member(uint64_t hash, const struct member *member)
{
	return hash_mix(hash_mix(hash, member->offset), text_hash(member->name));
}

/* C also builds on a struct by repeating its members, so each start of `outer` is listed as well. */
static void add_embeddings(struct die_index *index, const struct type *outer, const struct die *die)
{
	uint64_t start = 0;

	for (uint32_t i = 0; type_members(outer) && i < outer->member_count; i++) {
		const struct member *member = &outer->members[i];

		if (i > 1 && member->offset && outer->language == LANGUAGE_C)
			vec_push(&index->embeddings, (struct embedding){ start, 0, outer->size, die });
		start = with_member(start, member);
		if (type_is_aggregate(member->type->bare))
			vec_push(&index->embeddings, (struct embedding){ member->type->bare->key,
									 member->offset, outer->size, die });
	}
}

/* Before C had flexible arrays, they were declared with a byte or two. */
static bool ends_in_bytes(const struct type *type)
{
	const struct type *last = type->kind == TYPE_STRUCT && type_members(type) && type->member_count > 1
					  ? type->members[type->member_count - 1].type->bare
					  : &type_void;

	return last->kind == TYPE_ARRAY && last->count <= 2 && last->target->size == 1;
}

/* Puts its typedef in the place of each struct that has no name of its own. */
static void name_by_typedefs(struct dwarf_unit *unit, keyed_dies *structs)
{
	struct die root, target;

	if (!unit || unit->family != UNIT_C || !unit_root(unit, &root))
		return;
	die_for_each_child (child, &root) {
		if (die_tag(&child) != DW_TAG_typedef || !die_follow(&child, AT_TYPE, &target) ||
		    die_has(&target, AT_NAME))
			continue;
		struct keyed_die *found = vec_first_with_key(structs, (uintptr_t)target.at);

		if (found && found->die.at == target.at)
			found->die = child;
	}
}

/* One part of the index, which is built on first use. `types` is needed for EMBEDDINGS alone. */
static const keyed_dies *build(struct die_index *index, enum index_part part, struct die_types *types)
{
	struct part_state *state = &index->parts[part];
	size_t count = index->unit || state->built.done ? 0 : debuginfo_unit_count(index->debuginfo);

	if (count)
		take_shares(index, part, count);
	if (!once_begin(&state->built))
		return &state->dies;
	if (index->unit)
		collect(index, part, index->unit, &state->dies);
	for (size_t number = 0; number < count; number++) {
		keyed_dies *share = share_at(index, part, number);

		vec_for_each (found, share)
			vec_push(&state->dies, *found);
		vec_deinit(share);
	}
	vec_sort_by_key(&state->dies);
	if (part == EMBEDDINGS)
		name_by_typedefs(index->unit, &state->dies);
	for (size_t i = 0; part == EMBEDDINGS && i < state->dies.count; i++) {
		const struct type *type = die_types_get(types, &state->dies.items[i].die);

		add_embeddings(index, type, &state->dies.items[i].die);
		if (ends_in_bytes(type))
			vec_push(&index->headers, state->dies.items[i].die);
	}
	if (part == EMBEDDINGS)
		vec_sort_by_key(&index->embeddings);
	once_end(&state->built);
	return &state->dies;
}

bool die_index_variable_at(struct die_index *index, struct die_types *types, enum variable_kind kind,
			   uint64_t address, struct global *global)
{
	const keyed_dies *dies = build(index, (enum index_part)kind, NULL);
	const struct keyed_die *list = dies->items;
	size_t end = vec_count_up_to(dies, address);

	/* An empty variable may share its address with the one that is meant. */
	for (size_t i = end; i && list[i - 1].key == list[end - 1].key; i--) {
		struct attributes attributes;

		attributes_read_inherited(&attributes, &list[i - 1].die);
		*global = (struct global){ attribute_text(&attributes, AT_NAME), list[i - 1].key,
					   die_types_of(types, &attributes) };
		if (address - global->address < global->type->size)
			return true;
	}
	return false;
}

bool die_index_named(struct die_index *index, const char *name, unsigned tag, struct die *die)
{
	const keyed_dies *dies = build(index, tag == DW_TAG_variable ? VARIABLE_NAMES : FUNCTION_NAMES, NULL);
	const struct keyed_die *found = vec_first_with_key(dies, name_hash(name));

	if (found)
		*die = found->die;
	return found;
}

/* All the instances of a template are namesakes, so they are gone through once. */
static void list_definitions(struct die_index *index, struct die_types *types, uint64_t name)
{
	const keyed_dies *dies = build(index, DEFINITIONS, NULL);

	for (size_t i = vec_count_below(dies, name); i < dies->count && dies->items[i].key == name; i++) {
		const struct type *type = die_types_get(types, &dies->items[i].die);
		bool is_new;
		struct defined_type *known = table_insert(&types->definitions, &type->key, &is_new);

		if (is_new || (known->type && known->type->size != type->size))
			known->type = is_new ? type : NULL;
	}
}

const struct type *die_index_definition(struct die_index *index, struct die_types *types,
					const struct type *declaration)
{
	uint64_t name = plain_name_hash(declaration->name);

	/* An entry under the plain name says that its namesakes are listed. */
	if (table_add(&types->definitions, &name))
		list_definitions(index, types, name);
	const struct defined_type *known = table_find(&types->definitions, &declaration->key);
	return known ? known->type : NULL;
}

#define for_each_embedding(entry, index, wanted) \
	for (const struct embedding *entry = vec_first_with_key(&(index)->embeddings, wanted); \
	     (entry) && (entry) <= vec_last(&(index)->embeddings) && (entry)->key == (wanted); (entry)++)

static uint64_t hash_of_members(const struct type *type)
{
	uint64_t hash = 0;

	for (uint32_t i = 0; type_members(type) && i < type->member_count; i++)
		hash = with_member(hash, &type->members[i]);
	return hash;
}

/* As a first member, a type may be the header of something of any size. */
static bool reaches(const struct die_index *index, uint64_t key, uint64_t least_size, int64_t offset)
{
	for_each_embedding (entry, index, key)
		if (entry->size >= least_size &&
		    (entry->offset + offset < entry->size || (offset >= 0 && !entry->offset)))
			return true;
	return false;
}

bool die_index_embeds(struct die_index *index, struct die_types *types, const struct type *type,
		      int64_t offset)
{
	build(index, EMBEDDINGS, types);
	return reaches(index, type->key, type->size + 1, offset) ||
	       reaches(index, hash_of_members(type), 0, offset);
}

void die_index_holders(struct die_index *index, struct die_types *types, const struct type *type,
		       type_holders *holders)
{
	const uint64_t keys[] = { type->key, hash_of_members(type) };

	build(index, EMBEDDINGS, types);
	array_for_each (key, keys, ARRAY_SIZE(keys))
		for_each_embedding (entry, index, *key)
			vec_push(holders,
				 (struct type_holder){ die_types_get(types, entry->die), entry->offset });
}

void die_index_structs(struct die_index *index, struct die_types *types, type_holders *structs)
{
	vec_for_each (found, build(index, EMBEDDINGS, types)) {
		const struct type *type = die_types_get(types, &found->die)->bare;

		if (type->kind == TYPE_STRUCT && type->name)
			vec_push(structs, (struct type_holder){ .type = type });
	}
}

static bool has_member_before_end(const struct type *type, uint64_t distance, uint64_t size)
{
	const struct member *last = &type->members[type->member_count - 1];

	for (const struct member *member = type->members; member < last; member++)
		if (last->offset - member->offset == distance && member->type->size == size &&
		    !member->bit_size && !type_is_aggregate(type_element(member->type)))
			return true;
	return false;
}

const struct type *die_index_header(struct die_index *index, struct die_types *types, uint64_t distance,
				    uint64_t size)
{
	const struct type *found = NULL;

	build(index, EMBEDDINGS, types);
	vec_for_each (die, &index->headers) {
		const struct type *type = die_types_get(types, die);

		if (!ends_in_bytes(type) || !has_member_before_end(type, distance, size))
			continue;
		if (found && !type_same(found, type))
			return NULL;
		found = type;
	}
	return found;
}
