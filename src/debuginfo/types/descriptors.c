#include "debuginfo/types/descriptors.h"

#include "debuginfo/dwarf/operations.h"

enum { HIGHEST_RANK = 15, FARTHEST_BOUND = 1024, WORDS_IN_DIMENSION = 3 };

struct descriptor_builder {
	const struct type *array;
	struct arena *arena;
};

/* What the DIE tells of the descriptor. */
struct descriptor_extent {
	unsigned rank; /* 0 if it is only known at run time */
	uint64_t last_bound; /* its offset; of the first dimension if the rank is unknown */
};

static struct type *begin_type(const struct descriptor_builder *builder, enum type_kind kind,
			       const char *name, uint64_t size)
{
	struct type *type = arena_copy(builder->arena, builder->array, sizeof *type);

	type->kind = kind;
	type->name = name;
	type->size = size;
	return type;
}

static const struct type *finished(struct type *type)
{
	type_finish(type);
	type->is_loaded = true;
	return type;
}

static const struct type *array_of(const struct descriptor_builder *builder, const struct type *element,
				   uint64_t count)
{
	struct type *type = begin_type(builder, TYPE_ARRAY, NULL, 0);

	type->target = element;
	type->count = count;
	return finished(type);
}

/* The members follow each other without gaps. */
static struct type *struct_of(const struct descriptor_builder *builder, const char *name,
			      struct member *members, uint32_t count)
{
	struct type *type = begin_type(builder, TYPE_STRUCT, name, 0);

	for (uint32_t i = 0; i < count; i++) {
		members[i].offset = type->size;
		type->size += members[i].type->size;
	}
	type->target = NULL;
	type->members = arena_copy(builder->arena, members, count * sizeof *members);
	type->member_count = count;
	finished(type);
	return type;
}

static bool starts_with_address(const struct attribute_value *data_location)
{
	struct operations operations;

	return operations_of(&operations, data_location) && operations.count == 2 &&
	       operations.list[0].code == DW_OP_push_object_address && operations.list[1].code == DW_OP_deref;
}

static uint64_t highest_offset(const struct attribute_value *bound)
{
	struct operations operations;
	uint64_t highest = 0;

	for (size_t i = operations_of(&operations, bound) ? operations.count : 0; i--;)
		if (operations.list[i].code == DW_OP_plus_uconst &&
		    operations.list[i].number < FARTHEST_BOUND)
			highest = MAX(highest, operations.list[i].number);
	return highest;
}

static struct descriptor_extent read_extent(struct die die)
{
	static const enum attribute bounds[] = { AT_LOWER_BOUND, AT_UPPER_BOUND, AT_COUNT };
	struct descriptor_extent extent = { 0 };
	struct attributes attributes;

	die_for_each_child (child, &die) {
		attributes_read(&attributes, &child);
		for (size_t i = 0; i < ARRAY_SIZE(bounds); i++)
			extent.last_bound =
				MAX(extent.last_bound, highest_offset(attribute(&attributes, bounds[i])));
		extent.rank += die_tag(&child) == DW_TAG_subrange_type && extent.rank < HIGHEST_RANK;
	}
	return extent;
}

/* "body(:,:) descriptor". */
static const char *name_of(const struct descriptor_builder *builder, unsigned rank)
{
	struct buffer text = { 0 };

	buffer_text(&text, builder->array->target->name ? builder->array->target->name : "array");
	buffer_text(&text, rank ? "(:" : "(..");
	while (rank-- > 1)
		buffer_text(&text, ",:");
	buffer_text(&text, ") descriptor");

	return type_name_without_keyword(buffer_move_to_arena(&text, builder->arena));
}

const struct type *descriptor_of(const struct type *array, struct die die, struct arena *arena)
{
	enum { DTYPE_SIZE_LESS_WORD = 8 };
	struct descriptor_builder builder = { array, arena };
	struct descriptor_extent extent = read_extent(die);
	uint64_t size = array->loader->pointer_size;
	struct attributes attributes;

	attributes_read(&attributes, &die);
	if (!starts_with_address(attribute(&attributes, AT_DATA_LOCATION)))
		return &type_void;
	const struct type *word = finished(
		begin_type(&builder, TYPE_INTEGER, size == 8 ? "integer(kind=8)" : "integer(kind=4)", size));
	const struct type *data = finished(begin_type(&builder, TYPE_POINTER, "*", size));
	struct member bounds[WORDS_IN_DIMENSION] = { { "stride", .type = word },
						     { "lbound", .type = word },
						     { "ubound", .type = word } };
	struct member of_gfortran[] = {
		{ "data", .type = data },
		{ "offset", .type = word },
		{ "dtype", .type = finished(begin_type(&builder, TYPE_INTEGER, "dtype",
						       size + DTYPE_SIZE_LESS_WORD)) },
		{ "span", .type = word },
		{ "dim",
		  .type = array_of(&builder,
				   struct_of(&builder, "dimension descriptor", bounds, ARRAY_SIZE(bounds)),
				   extent.rank) },
	};
	/* Other compilers have other layouts, of which only the start is sure. */
	struct member of_others[] = {
		{ "data", .type = data },
		{ "shape", .type = finished(begin_type(&builder, TYPE_INTEGER, "shape", extent.last_bound)) },
	};
	const char *name = name_of(&builder, extent.rank);
	const struct type *type = struct_of(&builder, name, of_gfortran, ARRAY_SIZE(of_gfortran));
	uint64_t end = type->members[type->member_count - 1].offset +
		       MAX(extent.rank, 1) * size * WORDS_IN_DIMENSION;

	return extent.last_bound + size == end ? type
					       : struct_of(&builder, name, of_others, ARRAY_SIZE(of_others));
}
