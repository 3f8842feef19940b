#include "debuginfo/types/btf.h"

#include <bpf/btf.h>

#include "base/sort.h"
#include "base/text.h"

enum { MAX_CHAIN = 64, SMALLEST_NAMESAKE = 16, MOST_PADDING = 64 };

/* What has been made of a BTF type. */
struct btf_converted {
	uint32_t id;
	const struct type *type;
	const struct prototype *prototype; /* of a function */
};

/* A member that is a struct or a union, or points to one. */
struct btf_holding {
	uint64_t key; /* see holding_key() */
	uint32_t outer, offset;
};

typedef VEC(struct btf_holding) btf_holdings;

struct btf_types {
	struct type_loader loader;
	const struct btf_file *file;
	struct arena *arena;
	struct table converted;
	btf_holdings holdings; /* by key; made on first use */
	btf_holdings by_word; /* the structs, by their names' first word; likewise */
};

static const struct {
	uint8_t kind;
	const char *word; /* the keyword before a name, or all of the name */
} meanings[] = {
	[BTF_KIND_INT] = { TYPE_INTEGER, "" },
	[BTF_KIND_PTR] = { TYPE_POINTER, "*" },
	[BTF_KIND_ARRAY] = { TYPE_ARRAY, NULL },
	[BTF_KIND_STRUCT] = { TYPE_STRUCT, "struct " },
	[BTF_KIND_UNION] = { TYPE_UNION, "union " },
	[BTF_KIND_ENUM] = { TYPE_ENUM, "enum " },
	[BTF_KIND_FWD] = { TYPE_STRUCT, "struct " },
	[BTF_KIND_TYPEDEF] = { TYPE_TYPEDEF, "" },
	[BTF_KIND_VOLATILE] = { TYPE_QUALIFIED, "volatile" },
	[BTF_KIND_CONST] = { TYPE_QUALIFIED, "const" },
	[BTF_KIND_RESTRICT] = { TYPE_QUALIFIED, "__restrict" },
	[BTF_KIND_FUNC_PROTO] = { TYPE_FUNCTION, NULL },
	[BTF_KIND_FLOAT] = { TYPE_FLOAT, "" },
	[BTF_KIND_ENUM64] = { TYPE_ENUM, "enum " },
};

static const char *name_at(const struct btf_types *types, uint32_t offset)
{
	const char *name = btf__name_by_offset(types->file->btf, offset);

	return name && *name ? name : NULL;
}

/* Good until the next call. */
static struct btf_converted *entry_of(struct btf_types *types, uint32_t id)
{
	return table_insert(&types->converted, &id, NULL);
}

static const struct type *convert(struct btf_types *types, uint32_t id, unsigned depth);

static void fill(struct btf_types *types, struct type *type, const struct btf_type *source, unsigned depth)
{
	const char *word = meanings[btf_kind(source)].word, *name = name_at(types, source->name_off);

	type->is_declaration = btf_is_fwd(source);
	if (type->is_declaration && btf_kflag(source)) {
		type->kind = TYPE_UNION;
		word = "union ";
	}
	if (type->kind == TYPE_POINTER || type->kind == TYPE_QUALIFIED)
		type->name = word;
	else if (name && word)
		type->name = arena_printf(types->arena, "%s%s", word, name);

	if (type->kind == TYPE_TYPEDEF || type->kind == TYPE_QUALIFIED) {
		type->target = convert(types, source->type, depth + 1);
	} else if (type->kind == TYPE_ARRAY) {
		type->target = convert(types, btf_array(source)->type, depth + 1);
		type->count = btf_array(source)->nelems;
	} else if (type->kind != TYPE_FUNCTION) {
		type->size = type->kind == TYPE_POINTER ? types->loader.pointer_size : source->size;
	}
}

static const struct type *convert(struct btf_types *types, uint32_t id, unsigned depth)
{
	const struct btf_type *source = btf__type_by_id(types->file->btf, id);

	if (!source || depth > MAX_CHAIN)
		return &type_void;
	if (btf_is_type_tag(source))
		return convert(types, source->type, depth + 1);
	struct btf_converted *known = entry_of(types, id);
	if (known->type)
		return known->type;
	known->type = &type_void;
	if (btf_kind(source) >= ARRAY_SIZE(meanings) || !meanings[btf_kind(source)].kind)
		return &type_void;

	struct type *type = arena_new(types->arena, struct type);
	*type = (struct type){ .kind = meanings[btf_kind(source)].kind,
			       .loader = &types->loader,
			       .origin = { (void *)source } };
	fill(types, type, source, depth);
	type_finish(type);
	if (type_is_aggregate(type) && !type->name)
		type->key = hash_mix(type->key, id);
	return entry_of(types, id)->type = type;
}

static struct member read_member(struct btf_types *types, const struct btf_type *source, uint32_t index)
{
	uint32_t bit = btf_member_bit_offset(source, index);

	return (struct member){
		.name = name_at(types, btf_members(source)[index].name_off),
		.type = convert(types, btf_members(source)[index].type, 0),
		.offset = bit / 8,
		.bit_size = btf_member_bitfield_size(source, index),
		.bit_offset = bit % 8,
	};
}

static void load(struct type_loader *loader, struct type *type)
{
	struct btf_types *types = (struct btf_types *)loader;
	const struct btf_type *source = type->origin[0];

	if (!type_is_aggregate(type))
		type->target = convert(types, source->type, 0);
	if (type->kind == TYPE_POINTER || type->is_declaration)
		return;
	struct member *members = arena_array(types->arena, struct member, btf_vlen(source));
	for (uint32_t i = 0; i < btf_vlen(source); i++) {
		if (type_is_aggregate(type))
			members[type->member_count++] = read_member(types, source, i);
		else if (btf_params(source)[i].type)
			members[type->member_count++].type = convert(types, btf_params(source)[i].type, 0);
		else
			type->is_variadic = true;
	}
	type->members = members;
}

/* The type of a function or a variable. */
static const struct type *type_of(struct btf_types *types, uint32_t id)
{
	return id ? convert(types, btf__type_by_id(types->file->btf, id)->type, 0) : NULL;
}

const struct prototype *btf_types_function(struct btf_types *types, const char *name, bool is_local)
{
	uint32_t id = btf_file_named(types->file, name, BTF_KIND_FUNC, !is_local);
	const struct type *type = type_of(types, id);

	if (!type || type->kind != TYPE_FUNCTION)
		return NULL;
	if (!entry_of(types, id)->prototype) {
		const struct prototype *made = prototype_of_type(type, name, types->arena);

		entry_of(types, id)->prototype = made;
	}
	return entry_of(types, id)->prototype;
}

const struct type *btf_types_variable(struct btf_types *types, const char *name)
{
	return type_of(types, btf_file_named(types->file, name, BTF_KIND_VAR, true));
}

static const struct type *struct_of_size(struct btf_types *types, const char *name, uint64_t size)
{
	const struct type *type = convert(types, btf_file_named(types->file, name, BTF_KIND_STRUCT, true), 0);

	/* The size of a symbol from kallsyms includes the padding after it. */
	return type->size >= SMALLEST_NAMESAKE && type->size <= size &&
			       size <= align_up(type->size, MOST_PADDING)
		       ? type
		       : NULL;
}

const struct type *btf_types_namesake(struct btf_types *types, const char *name, uint64_t size)
{
	static const struct {
		const char *start, *end, *type;
	} known[] = {
		{ "pv_ops", "", "paravirt_patch_template" },
		{ "boot_cpu_data", "", "cpuinfo_x86" },
		{ "init_task", "", "task_struct" },
		{ "init_mm", "", "mm_struct" },
		{ "__cpu_", "_mask", "cpumask" },
		{ "__tracepoint_", "", "tracepoint" },
		{ "", "_blob_sizes", "lsm_blob_sizes" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(known); i++)
		if (text_starts_with(name, known[i].start) && text_ends_with(name, known[i].end))
			return struct_of_size(types, known[i].type, size);
	for (const char *end = name; end; end = strchr(end, '_')) {
		const struct type *type = struct_of_size(types, end += *end == '_', size);

		if (type)
			return type;
	}
	return NULL;
}

const struct type *btf_types_definition(struct btf_types *types, const struct type *declaration)
{
	const char *space = strchr(declaration->name, ' ');
	unsigned kind = declaration->kind == TYPE_UNION ? BTF_KIND_UNION : BTF_KIND_STRUCT;
	uint32_t id = space ? btf_file_named(types->file, space + 1, kind, true) : 0;

	return id ? convert(types, id, 0) : NULL;
}

static uint64_t holding_key(const struct btf_type *held, bool by_pointer)
{
	return (uintptr_t)held + by_pointer;
}

/* Without typedefs and qualifiers; may be NULL. */
static const struct btf_type *bare_source(const struct btf_types *types, uint32_t id)
{
	const struct btf_type *source = btf__type_by_id(types->file->btf, id);

	for (unsigned i = 0; source && i < MAX_CHAIN && (btf_is_mod(source) || btf_is_typedef(source)); i++)
		source = btf__type_by_id(types->file->btf, source->type);
	return source;
}

static void list_holdings(struct btf_types *types)
{
	for (uint32_t id = 1; id < btf__type_cnt(types->file->btf); id++) {
		const struct btf_type *outer = btf__type_by_id(types->file->btf, id);

		for (uint32_t i = 0; btf_is_composite(outer) && i < btf_vlen(outer); i++) {
			const struct btf_type *held = bare_source(types, btf_members(outer)[i].type);
			bool by_pointer = held && btf_is_ptr(held);

			held = by_pointer ? bare_source(types, held->type) : held;
			if (held && btf_is_composite(held))
				vec_push(&types->holdings,
					 (struct btf_holding){ holding_key(held, by_pointer), id,
							       btf_member_bit_offset(outer, i) / 8 });
		}
	}
	vec_sort_by_key(&types->holdings);
}

static void add_with_key(struct btf_types *types, const btf_holdings *sorted, uint64_t key,
			 type_holders *holders)
{
	for (size_t i = vec_count_below(sorted, key); i < sorted->count && sorted->items[i].key == key; i++)
		vec_push(holders, (struct type_holder){ convert(types, sorted->items[i].outer, 0),
							sorted->items[i].offset });
}

void btf_types_holders(struct btf_types *types, const struct type *type, bool by_pointer,
		       type_holders *holders)
{
	if (!types->holdings.count)
		list_holdings(types);
	add_with_key(types, &types->holdings, holding_key(type->origin[0], by_pointer), holders);
}

static void list_by_word(struct btf_types *types)
{
	for (uint32_t id = 1; id < btf__type_cnt(types->file->btf); id++) {
		const struct btf_type *source = btf__type_by_id(types->file->btf, id);
		const char *name = btf_is_struct(source) ? name_at(types, source->name_off) : NULL;

		if (name && *name != '_')
			vec_push(&types->by_word,
				 (struct btf_holding){ hash_bytes(name, strcspn(name, "_")), .outer = id });
	}
	vec_sort_by_key(&types->by_word);
}

void btf_types_named_like(struct btf_types *types, const char *name, type_holders *structs)
{
	if (!types->by_word.count)
		list_by_word(types);
	for (const char *word = name; *word && *word != '.'; word += strspn(word, "_")) {
		size_t length = strcspn(word, "_.");

		add_with_key(types, &types->by_word, hash_bytes(word, length), structs);
		word += length;
	}
}

struct btf_types *btf_types_create(const struct btf_file *file, struct binary_format format,
				   struct arena *arena)
{
	if (!file)
		return NULL;
	struct btf_types *types = xmalloc(sizeof *types);
	*types = (struct btf_types){
		.loader = { load, format.machine && !format.is_64_bit ? 4 : 8 },
		.file = file,
		.arena = arena,
		.converted = TABLE_OF(struct btf_converted, id),
	};
	return types;
}

void btf_types_destroy(struct btf_types *types)
{
	if (!types)
		return;
	table_deinit(&types->converted);
	vec_deinit(&types->holdings);
	vec_deinit(&types->by_word);
	free(types);
}
