#include "view/types/outline.h"

#include "base/naming/short_names.h"
#include "base/text.h"
#include "base/vec.h"
#include "code/types/typer.h"

/* Nesting can multiply members without bound. Past this many rows, inner structs stay closed. */
enum { MOST_OPENED_ROWS = 20000 };

struct outliner {
	VEC(struct outline_row) rows;
	struct arena *arena;
	struct buffer text;
};

static uint32_t add_row(struct outliner *outliner, uint32_t parent, struct outline_row row)
{
	uint32_t index = outliner->rows.count;

	row.parent = parent;
	row.depth = outliner->rows.items[parent].depth + 1;
	row.end = index + 1;
	if (row.full_declaration)
		row.declaration = name_shorten_in(outliner->arena, row.full_declaration);
	vec_push(&outliner->rows, row);
	return index;
}

static const char *path_of(struct outliner *outliner, const struct outline_row *parent, const char *start,
			   const char *name)
{
	struct buffer *text = &outliner->text;

	buffer_text(text, start ? start : "");
	for (const struct type *type = parent->type->bare; type->kind == TYPE_ARRAY;
	     type = type->target->bare)
		buffer_text(text, "[]");
	if (name)
		buffer_printf(text, "%s%s", text->size ? "." : "", name);
	return text->size ? buffer_drain(text, outliner->arena) : NULL;
}

const char *member_declaration(const struct member *member, struct arena *arena)
{
	struct buffer text = { 0 };

	type_declare(&text, member->type, member->name);
	if (member->bit_size)
		buffer_printf(&text, ":%u", member->bit_size);

	return buffer_move_to_arena(&text, arena);
}

static void open_row(struct outliner *outliner, uint32_t index)
{
	const struct outline_row row = outliner->rows.items[index];
	const struct type *type = type_element(row.type);
	uint64_t used = 0;

	if (!type_is_aggregate(type) || row.depth >= TYPE_MAX_DEPTH ||
	    outliner->rows.count > MOST_OPENED_ROWS)
		return;
	uint32_t *member_rows = arena_array(outliner->arena, uint32_t, type->member_count);
	outliner->rows.items[index].member_rows = member_rows;
	for (uint32_t i = 0; i < type->member_count; i++) {
		const struct member *member = &type->members[i];

		if (member->offset > used && !member->is_variant)
			add_row(outliner, index,
				(struct outline_row){ OUTLINE_HOLE, .offset = row.offset + used,
						      .size = member->offset - used });
		used = MAX(used, member->offset + member_size(member));
		member_rows[i] = outliner->rows.count;
		open_row(outliner,
			 add_row(outliner, index,
				 (struct outline_row){
					 .kind = member->is_base ? OUTLINE_BASE : OUTLINE_MEMBER,
					 .offset = row.offset + member->offset,
					 .size = member_size(member),
					 .bit_size = member->bit_size,
					 .bit_offset = member->bit_offset,
					 .name = member->name,
					 .full_declaration = member_declaration(member, outliner->arena),
					 .path = path_of(outliner, &row, row.path, member->name),
					 .access_path = path_of(outliner, &row, row.access_path,
								member->is_wrapped ? NULL : member->name),
					 .declaration = member_declaration(member, outliner->arena),
					 .type = member->type,
				 }));
	}
	/* What follows a base's members may be the derived class's, and a virtual base is no padding. */
	if (used && used < type->size && row.kind != OUTLINE_BASE && !type->has_virtual_base)
		add_row(outliner, index,
			(struct outline_row){ OUTLINE_PADDING, .offset = row.offset + used,
					      .size = type->size - used });
	outliner->rows.items[index].end = outliner->rows.count;
}

struct outline outline_of(const struct data_type *type, struct arena *arena)
{
	struct outliner outliner = { .arena = arena };

	vec_push(&outliner.rows,
		 (struct outline_row){ OUTLINE_TYPE, .end = 1, .size = type->size, .declaration = type->name,
				       .full_declaration = type->full_name, .type = typer_layout(type) });
	open_row(&outliner, 0);

	buffer_deinit(&outliner.text);
	return (struct outline){ vec_move_to_arena(&outliner.rows, arena), outliner.rows.count };
}

static const char *after_indices(const char *path)
{
	while (*path == '[' && strchr(path, ']'))
		path = strchr(path, ']') + 1;
	return path;
}

/* `b` is an access's, and ends where its next alternative begins. */
static bool paths_agree(const char *a, const char *b)
{
	if (!a || !b)
		return false;
	for (;; a++, b++) {
		a = after_indices(a);
		b = after_indices(b);
		if (*a != *b || !*a)
			return !*a && (!*b || *b == '|');
	}
}

static bool row_holds(const struct outline_row *row, uint64_t offset)
{
	bool is_flexible = row->type && !row->size && row->type->bare->kind == TYPE_ARRAY;

	return row->type && offset >= row->offset && (offset - row->offset < row->size || is_flexible);
}

static bool is_wrapper(const struct type *type)
{
	const struct member *member = type_is_aggregate(type) ? type_member_at(type, 0) : NULL;

	return member && member->is_wrapped;
}

struct outline_match {
	uint32_t row;
	enum { MATCH_NONE, MATCH_ENCLOSING, MATCH_OFFSET, MATCH_BITS, MATCH_NAME } quality;
};

/* Offsets cannot tell the arms of a union or the bit-fields of a byte apart, so the name counts for most. */
static struct outline_match find_in(const struct outline *outline, uint32_t index, uint64_t offset,
				    const struct data_access *access)
{
	const struct outline_row *row = &outline->rows[index];
	uint64_t stride = type_element(row->type)->size;
	struct outline_match best = { index, row->end == index + 1 ? MATCH_OFFSET : MATCH_ENCLOSING };

	if (row->name && !is_wrapper(type_element(row->type)) && paths_agree(row->access_path, access->path))
		return (struct outline_match){ index, MATCH_NAME };
	if (access->bit_size && row->bit_size == access->bit_size && row->offset == offset &&
	    row->bit_offset == access->bit_offset)
		return (struct outline_match){ index, MATCH_BITS };
	if (stride)
		offset = row->offset + (offset - row->offset) % stride;
	if (!row->member_rows)
		return best;
	const struct type *type = type_element(row->type);
	uint64_t inside = offset - row->offset, last = inside + MAX(access->size, sizeof(uint64_t));

	for (const struct member *member = type_members_from(type, inside);
	     member && member < type->members + type->member_count && member->offset <= last &&
	     best.quality != MATCH_NAME;
	     member++) {
		uint32_t i = row->member_rows[member - type->members];
		const struct outline_row *inner = &outline->rows[i];
		/* A bit-field may be reached through a wider word that starts before it. */
		bool is_meant = inner->bit_size && paths_agree(inner->access_path, access->path);
		struct outline_match match = is_meant ? (struct outline_match){ i, MATCH_NAME }
					     : row_holds(inner, offset) ? find_in(outline, i, offset, access)
									: best;

		if (match.quality > best.quality)
			best = match;
	}
	return best;
}

uint32_t outline_find(const struct outline *outline, const struct data_access *access)
{
	if (!access->path &&
	    (outline->rows->type->bare->kind == TYPE_UNION || outline->rows->type->bare->has_variants))
		return 0;
	uint32_t row = find_in(outline, 0, access->offset, access).row;
	struct data_access other = *access;

	while (other.path && (other.path = strchr(other.path, '|'))) {
		bool stands_for_more = text_equal(++other.path, "...");
		uint32_t also = stands_for_more ? row : find_in(outline, 0, access->offset, &other).row;

		while (row && (also < row || also >= outline->rows[row].end))
			row = outline->rows[row].parent;
	}
	return row;
}
