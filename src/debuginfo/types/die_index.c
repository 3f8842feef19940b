#include "debuginfo/types/die_index.h"

#include "base/reader.h"
#include "base/sort.h"
#include "debuginfo/skim.h"

enum part {
	GLOBALS = VARIABLE_GLOBAL,
	STATICS = VARIABLE_IN_FUNCTION,
	THREAD_LOCALS = VARIABLE_THREAD_LOCAL,
	VARIABLE_NAMES,
	FUNCTION_NAMES,
	DEFINITIONS,
	EMBEDDINGS
};

struct named_die {
	uint64_t hash;
	Dwarf_Die die;
};

/* All the definitions that have one plain name. They are turned into types only when that name is asked for.
 */
struct definitions {
	uint64_t hash;
	struct definition {
		Dwarf_Die die;
		struct definition *next;
	} * list;
};

/* How far the structs that hold a type reach before and after its start. */
struct embedding {
	uint64_t key;
	uint64_t before, after;
};

struct walk {
	struct die_index *index;
	enum part part;
	bool enters_code;
	struct table imported;
	unsigned import_depth;
};

static uint64_t name_hash(const char *name, int tag)
{
	return hash_mix(hash_bytes(name, strcspn(name, "@")), tag);
}

/* Of the last word, without template arguments, which is all that a DIE and a qualified name have in common.
 */
static uint64_t plain_name_hash(const char *name)
{
	size_t end = strcspn(name, "<"), start = end;

	while (start && name[start - 1] != ':' && name[start - 1] != ' ')
		start--;
	return hash_bytes(name + start, end - start);
}

static void add_name(struct die_index *index, Dwarf_Die *die, int tag)
{
	Dwarf_Attribute value;
	const char *name = dwarf_formstring(dwarf_attr(
		die, dwarf_hasattr(die, DW_AT_linkage_name) ? DW_AT_linkage_name : DW_AT_name, &value));
	bool is_new;

	if (!name)
		return;
	uint64_t hash = name_hash(name, tag);
	struct named_die *entry = table_insert(&index->names, &hash, &is_new);
	if (is_new)
		entry->die = *die;
}

static bool read_fixed_place(const struct die_types *types, Dwarf_Attribute *location, uint64_t *address,
			     bool *is_thread_local)
{
	Dwarf_Attribute indexed;
	Dwarf_Block block;
	Dwarf_Op *ops;
	size_t count;

	*is_thread_local = false;
	if (dwarf_formblock(location, &block) != 0 || !block.length ||
	    (block.data[0] >= DW_OP_lit0 && block.data[0] <= DW_OP_bregx))
		return false;
	/* The usual case is read in place, since libdw would keep a parsed copy of each. */
	if (block.data[0] == DW_OP_addr && block.length == 1U + types->loader.pointer_size) {
		struct reader in =
			reader_of((struct span){ block.data + 1, block.length - 1 }, types->big_endian);

		*address = reader_uint(&in, types->loader.pointer_size);
		return true;
	}
	if (dwarf_getlocation(location, &ops, &count) != 0 || !count)
		return false;
	*is_thread_local = count == 2 && (ops[1].atom == DW_OP_form_tls_address ||
					  ops[1].atom == DW_OP_GNU_push_tls_address);
	*address = ops->number;
	if (dwarf_getlocation_attr(location, ops, &indexed) == 0 && dwarf_formaddr(&indexed, address) != 0 &&
	    dwarf_formudata(&indexed, address) != 0)
		return false;
	if (*is_thread_local)
		return true;
	if (count == 2 && ops[1].atom == DW_OP_plus_uconst) /* one of several that were merged */
		*address += ops[1].number;
	else if (count != 1)
		return false;
	return ops->atom == DW_OP_addr || ops->atom == DW_OP_addrx || ops->atom == DW_OP_GNU_addr_index;
}

static void add_variable(struct walk *walk, Dwarf_Die *die)
{
	Dwarf_Attribute location;
	struct placed_die placed = { .die = *die };
	bool is_thread_local;

	if (dwarf_hasattr(die, DW_AT_location) && dwarf_attr(die, DW_AT_location, &location) &&
	    read_fixed_place(walk->index->types, &location, &placed.address, &is_thread_local) &&
	    is_thread_local == (walk->part == THREAD_LOCALS))
		vec_push(&walk->index->variables[walk->part], placed);
}

static void add_definition(struct die_index *index, Dwarf_Die *die)
{
	const char *name = dwarf_diename(die);

	if (!name || dwarf_hasattr(die, DW_AT_declaration))
		return;
	uint64_t hash = plain_name_hash(name);
	struct definitions *entry = table_insert(&index->definitions, &hash, NULL);
	entry->list = arena_copy(index->types->arena, &(struct definition){ *die, entry->list },
				 sizeof *entry->list);
}

static void add_embeddings(struct die_index *index, const struct type *outer)
{
	for (uint32_t i = 0; type_members(outer) && i < outer->member_count; i++) {
		const struct member *member = &outer->members[i];

		if (!type_is_aggregate(member->type->bare) || member->type->size >= outer->size)
			continue;
		struct embedding *entry = table_insert(&index->embeddings, &member->type->bare->key, NULL);
		entry->before = MAX(entry->before, member->offset);
		/* A header may be the start of something that is itself a header, or that has a flexible end.
		 */
		entry->after = member->offset ? MAX(entry->after, outer->size - member->offset) : UINT64_MAX;
	}
}

static void walk_unit(struct walk *walk, Dwarf_Die *unit);

static void walk_import(struct walk *walk, Dwarf_Die *die)
{
	struct attributes attributes;
	Dwarf_Die unit;
	bool is_new;

	attributes_read(&attributes, die);
	if (!walk->index->unit.addr || walk->part <= STATICS || walk->import_depth == TYPE_MAX_DEPTH ||
	    !attribute_die(&attributes, AT_IMPORT, &unit))
		return;
	table_insert(&walk->imported, &unit.addr, &is_new);
	walk->import_depth++;
	if (is_new)
		walk_unit(walk, &unit);
	walk->import_depth--;
}

static void walk_types(struct walk *walk, Dwarf_Die *die, unsigned depth)
{
	if (depth++ == TYPE_MAX_DEPTH)
		return;
	die_for_each_child(child, die)
	{
		int tag = dwarf_tag(&child);

		if (tag_is_aggregate(tag) && walk->part == DEFINITIONS) {
			add_definition(walk->index, &child);
			walk_types(walk, &child, depth);
		} else if (tag_is_aggregate(tag)) {
			add_embeddings(walk->index, die_types_get(walk->index->types, &child));
		} else if (tag == DW_TAG_imported_unit) {
			walk_import(walk, &child);
		} else if (tag == DW_TAG_namespace) {
			walk_types(walk, &child, depth);
		}
	}
}

static void visit(void *context, Dwarf_Die *die)
{
	struct walk *walk = context;
	int tag = dwarf_tag(die);

	if (tag == DW_TAG_imported_unit)
		walk_import(walk, die);
	else if (walk->part <= THREAD_LOCALS)
		add_variable(walk, die);
	else
		add_name(walk->index, die, tag);
}

static void walk_unit(struct walk *walk, Dwarf_Die *unit)
{
	unsigned kind = walk->part == FUNCTION_NAMES   ? SKIM_FUNCTIONS
			: walk->part == VARIABLE_NAMES ? SKIM_VARIABLES
						       : SKIM_PLACED_VARIABLES;
	struct skim_request request = { kind | SKIM_IMPORTS,
					walk->enters_code ? SKIM_INTO_CODE : SKIM_TOP_LEVEL, visit, walk };

	if (walk->part >= DEFINITIONS)
		walk_types(walk, unit, 0);
	else if (dwarf_tag(unit) != DW_TAG_type_unit)
		skim_unit(unit, walk->index->types->big_endian, request);
}

static void build(struct die_index *index, enum part part)
{
	struct walk walk = { index,
			     part,
			     part == STATICS || (part == THREAD_LOCALS && index->unit.addr),
			     { .key_size = sizeof(void *), .entry_size = sizeof(void *) },
			     0 };
	struct unit_cursor cursor = { 0 };
	Dwarf_Die unit;

	if (index->built & BIT(part))
		return;
	index->built |= BIT(part);
	if (index->unit.addr)
		walk_unit(&walk, &index->unit);
	while (!index->unit.addr && debuginfo_next_unit(index->debuginfo, index->worker, &cursor, &unit))
		if (part > STATICS || dwarf_tag(&unit) == DW_TAG_compile_unit)
			walk_unit(&walk, &unit);
	table_deinit(&walk.imported);
	if (part <= THREAD_LOCALS)
		sort_by_key(index->variables[part].items, index->variables[part].count,
			    sizeof(struct placed_die));
}

bool die_index_variable_at(struct die_index *index, enum variable_kind kind, uint64_t address,
			   struct global *global)
{
	build(index, (enum part)kind);
	struct placed_die *list = index->variables[kind].items;
	size_t end = count_up_to(list, index->variables[kind].count, sizeof *list, address);

	/* An empty variable may share its address with the one that is meant. */
	for (size_t i = end; i && list[i - 1].address == list[end - 1].address; i--) {
		struct attributes attributes;

		attributes_read_inherited(&attributes, &list[i - 1].die);
		*global = (struct global){ attribute_text(&attributes, AT_NAME), list[i - 1].address,
					   die_types_of(index->types, &attributes) };
		if (address - global->address < global->type->size)
			return true;
	}
	return false;
}

bool die_index_named(struct die_index *index, const char *name, int tag, Dwarf_Die *die)
{
	uint64_t hash = name_hash(name, tag);

	build(index, tag == DW_TAG_variable ? VARIABLE_NAMES : FUNCTION_NAMES);
	const struct named_die *entry = table_find(&index->names, &hash);
	if (entry)
		*die = entry->die;
	return entry;
}

const struct type *die_index_definition(struct die_index *index, const struct type *declaration)
{
	uint64_t hash = plain_name_hash(declaration->name);
	const struct type *found = NULL;

	build(index, DEFINITIONS);
	const struct definitions *entry = table_find(&index->definitions, &hash);
	for (struct definition *other = entry ? entry->list : NULL; other; other = other->next) {
		const struct type *type = die_types_get(index->types, &other->die);

		if (type->key != declaration->key)
			continue;
		if (found && found->size != type->size)
			return NULL;
		found = type;
	}
	return found;
}

bool die_index_embeds(struct die_index *index, const struct type *type, int64_t offset)
{
	build(index, EMBEDDINGS);
	const struct embedding *entry = table_find(&index->embeddings, &type->key);

	return entry && (offset < 0 ? -(uint64_t)offset <= entry->before : (uint64_t)offset < entry->after);
}

void die_index_init(struct die_index *index, struct die_types *types, struct debuginfo *debuginfo,
		    unsigned worker, const Dwarf_Die *unit)
{
	*index = (struct die_index){
		.types = types,
		.debuginfo = debuginfo,
		.worker = worker,
		.unit = unit ? *unit : (Dwarf_Die){ 0 },
		.names = TABLE_OF(struct named_die, hash),
		.definitions = TABLE_OF(struct definitions, hash),
		.embeddings = TABLE_OF(struct embedding, key),
	};
}

void die_index_deinit(struct die_index *index)
{
	for (unsigned i = 0; i < VARIABLE_KIND_COUNT; i++)
		vec_deinit(&index->variables[i]);
	table_deinit(&index->names);
	table_deinit(&index->definitions);
	table_deinit(&index->embeddings);
}
