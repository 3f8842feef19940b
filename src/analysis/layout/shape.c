#include "analysis/layout/shape.h"

#include "base/sort.h"
#include "base/text.h"

#define UNPLACED UINT64_MAX

struct placing {
	const struct shape *shape;
	const uint32_t *wanted;
	struct arrangement *result;
	uint32_t placed;
	uint64_t end; /* in bits */
	bool has_unmet_need;
};

static uint32_t member_alignment(const struct member *member)
{
	uint32_t alignment = MAX(MAX(member->alignment, member->type->alignment), 1);

	return alignment & -alignment;
}

/* Without its tail padding, which a derived class may use. */
static uint64_t data_size(const struct type *type, unsigned depth)
{
	uint64_t end = 0;

	for (uint32_t i = 0; i < type->member_count && depth < TYPE_MAX_DEPTH; i++) {
		const struct member *member = &type->members[i];
		uint64_t size = member->is_base && i + 1 == type->member_count
					? data_size(member->type->bare, depth + 1)
					: member_size(member);

		end = MAX(end, member->offset + size);
	}
	return end;
}

/* Places a piece at the first bit from `*end` on that suits it, and returns that. `bits` may be NULL. */
static uint64_t fit_piece(const struct piece *piece, uint64_t *end, uint64_t *bits)
{
	uint64_t start = 0;

	for (uint32_t i = 0; i < piece->count; i++) {
		const struct member *member = &piece->members[i];
		uint64_t unit = UINT64_C(8) * MAX(member_alignment(member), piece->raised_alignment);

		/* A bit-field may start anywhere, unless it would then straddle a unit of its type. */
		if (!member->bit_size || (*end & (unit - 1)) + member->bit_size > 8 * member->type->size)
			*end = align_up(*end, unit);
		start = i ? start : *end;
		if (bits)
			bits[i] = *end;
		*end += member->bit_size ? member->bit_size : 8 * member->type->size;
	}
	return start;
}

static uint64_t *bits_of(const struct placing *placing, uint32_t piece)
{
	return placing->result->bits +
	       (placing->shape->pieces[piece].members - placing->shape->type->members);
}

static uint64_t present_bit(const struct member *member)
{
	return 8 * member->offset + member->bit_offset;
}

static bool is_ready(const struct placing *placing, uint32_t index)
{
	for (const struct piece_link *need = placing->shape->pieces[index].needs; need; need = need->next)
		if (*bits_of(placing, need->piece) == UNPLACED)
			return false;
	return true;
}

static void place(struct placing *placing, uint32_t index)
{
	placing->has_unmet_need |= !is_ready(placing, index);
	placing->result->order[placing->placed++] = index;
	fit_piece(&placing->shape->pieces[index], &placing->end, bits_of(placing, index));
}

static bool is_waiting(const struct placing *placing, uint32_t index)
{
	return placing->shape->pieces[index].pin == PIN_NONE && *bits_of(placing, index) == UNPLACED;
}

static bool fits_before(const struct placing *placing, uint32_t index, uint64_t limit)
{
	uint64_t end = placing->end;

	fit_piece(&placing->shape->pieces[index], &end, NULL);
	return end <= limit;
}

static uint64_t start_of(const struct placing *placing, uint32_t index)
{
	uint64_t end = placing->end;

	return fit_piece(&placing->shape->pieces[index], &end, NULL);
}

static void fill_up_to(struct placing *placing, uint64_t limit)
{
	for (uint32_t i = 0; i < placing->shape->count && placing->end + 8 <= limit; i++)
		if (is_waiting(placing, placing->wanted[i]) &&
		    fits_before(placing, placing->wanted[i], limit) && is_ready(placing, placing->wanted[i]))
			place(placing, placing->wanted[i]);
}

static void place_pinned(struct placing *placing, uint32_t index)
{
	uint64_t bit = present_bit(placing->shape->pieces[index].members);

	fill_up_to(placing, bit);
	if (start_of(placing, index) < bit) {
		placing->result->padding[index] = bit / 8 - (placing->end + 7) / 8;
		placing->end = bit / 8 * 8;
	}
	place(placing, index);
}

static uint32_t next_pinned(const struct shape *shape, uint32_t from)
{
	while (from < shape->count && shape->pieces[from].pin != PIN_OFFSET)
		from++;
	return from;
}

/* After what it needs, and after the pinned pieces from `*pinned` on that leave it no room. */
static void place_wanted(struct placing *placing, uint32_t index, uint32_t *pinned, bool fills_holes)
{
	const struct shape *shape = placing->shape;

	if (!is_waiting(placing, index))
		return;
	for (const struct piece_link *need = shape->pieces[index].needs; need; need = need->next)
		place_wanted(placing, need->piece, pinned, fills_holes);
	for (; *pinned < shape->count &&
	       (!fits_before(placing, index, present_bit(shape->pieces[*pinned].members)) ||
		!is_ready(placing, index));
	     *pinned = next_pinned(shape, *pinned + 1))
		place_pinned(placing, *pinned);
	if (fills_holes && is_waiting(placing, index))
		fill_up_to(placing, start_of(placing, index));
	if (is_waiting(placing, index))
		place(placing, index);
}

static void place_loose(struct placing *placing, bool fills_holes)
{
	const struct shape *shape = placing->shape;
	uint32_t pinned = next_pinned(shape, 0);

	for (uint32_t i = 0; i < shape->count; i++)
		place_wanted(placing, placing->wanted[i], &pinned, fills_holes);
	for (; pinned < shape->count; pinned = next_pinned(shape, pinned + 1))
		place_pinned(placing, pinned);
}

static bool is_foretold(const struct placing *placing)
{
	const struct shape *shape = placing->shape;
	uint64_t end = 8 * shape->earliest_start;

	for (uint32_t i = 0; i < shape->count; i++)
		if (shape->pieces[i].pin == PIN_OFFSET &&
		    *bits_of(placing, i) != present_bit(shape->pieces[i].members))
			return false;
	if (shape->inherited == shape->count || shape->earliest_start == shape->latest_start)
		return true;
	uint32_t first = placing->result->order[shape->inherited];
	return fit_piece(&shape->pieces[first], &end, NULL) == *bits_of(placing, first);
}

bool shape_arrange(const struct shape *shape, const uint32_t *wanted, bool fills_holes,
		   struct arrangement *result)
{
	struct placing placing = { shape, wanted, result, shape->inherited, .end = 8 * shape->latest_start };

	result->alignment = MAX(shape->type->alignment, 1);
	for (uint32_t i = 0; i < shape->count; i++) {
		result->padding[i] = 0;
		result->order[i] = i;
		result->alignment = MAX(result->alignment, shape->pieces[i].raised_alignment);
		*bits_of(&placing, i) = i < shape->inherited ? 8 * shape->pieces[i].offset : UNPLACED;
	}
	for (uint32_t i = shape->inherited; i < shape->count && shape->pieces[i].pin == PIN_FIRST; i++)
		place(&placing, i);
	place_loose(&placing, fills_holes);
	if (shape->count && shape->pieces[shape->count - 1].pin == PIN_LAST)
		place(&placing, shape->count - 1);
	result->size = align_up((placing.end + 7) / 8, result->alignment);
	return !placing.has_unmet_need && is_foretold(&placing);
}

struct arrangement arrangement_of(const struct shape *shape, struct arena *arena)
{
	const struct type *type = shape->type;
	struct arrangement today = { arena_array(arena, uint32_t, shape->count),
				     arena_array(arena, uint64_t, type->member_count),
				     arena_array(arena, uint64_t, shape->count), type->size,
				     MAX(type->alignment, 1) };

	for (uint32_t i = 0; i < shape->count; i++)
		today.order[i] = i;
	for (uint32_t i = 0; i < type->member_count; i++)
		today.bits[i] = present_bit(&type->members[i]);
	return today;
}

void arrangement_copy(struct arrangement *to, const struct arrangement *from, const struct shape *shape)
{
	memcpy(to->order, from->order, shape->count * sizeof *to->order);
	memcpy(to->padding, from->padding, shape->count * sizeof *to->padding);
	memcpy(to->bits, from->bits, shape->type->member_count * sizeof *to->bits);
	to->size = from->size;
	to->alignment = from->alignment;
}

uint64_t arrangement_holes(const struct arrangement *arrangement, const struct shape *shape)
{
	uint64_t used = 0, end = 0;

	for (uint32_t i = 0; i < shape->count; i++) {
		const struct piece *piece = &shape->pieces[arrangement->order[i]];
		const struct member *last = piece->members + piece->count - 1;
		uint64_t start = MAX(arrangement_offset(arrangement, shape, piece), end);
		uint64_t last_bit = arrangement->bits[last - shape->type->members];

		end = MAX(start,
			  (last_bit + (last->bit_size ? last->bit_size : 8 * last->type->size) + 7) / 8);
		used += end - start;
	}
	return arrangement->size - MIN(used, arrangement->size);
}

static void cut_into_pieces(struct shape *shape)
{
	const struct type *type = shape->type;

	array_for_each (member, type->members, type->member_count) {
		if (!shape->count || !member->bit_size || !member[-1].bit_size)
			shape->pieces[shape->count++] = (struct piece){ member, .offset = member->offset };

		struct piece *piece = &shape->pieces[shape->count - 1];
		piece->count++;
		piece->size = member->offset + member_size(member) - piece->offset;
		piece->alignment = MAX(piece->alignment, member_alignment(member));
	}
}

static void find_start(struct shape *shape)
{
	for (; shape->inherited < shape->count; shape->inherited++) {
		struct piece *piece = &shape->pieces[shape->inherited];
		const struct member *member = piece->members;

		if (!member->is_base && !member->is_artificial)
			break;
		piece->pin = PIN_FIRST;
		uint64_t size = member->is_base ? data_size(member->type->bare, 0) : piece->size;
		if (!size)
			continue;
		shape->earliest_start = piece->offset + size;
		shape->latest_start = piece->offset + piece->size;
	}
	if (shape->inherited == shape->count)
		return;
	/* Where the first member lies may show which of the two holds. */
	const struct piece *first = &shape->pieces[shape->inherited];
	uint64_t end = 8 * shape->earliest_start;
	if (first->offset < shape->latest_start)
		shape->latest_start = shape->earliest_start;
	else if (fit_piece(first, &end, NULL) != present_bit(first->members))
		shape->earliest_start = shape->latest_start;
}

static void pin_ends(struct shape *shape)
{
	struct piece *first = shape->pieces, *last = &shape->pieces[shape->count - 1];
	const struct type *head = first->members->type->bare, *tail = last->members->type->bare;

	if (shape->type->language == LANGUAGE_C && head->kind == TYPE_STRUCT && head->name)
		first->pin = PIN_FIRST;
	if (last->pin == PIN_NONE && tail->kind == TYPE_ARRAY && tail->count <= 1)
		last->pin = PIN_LAST;
}

bool shape_init(struct shape *shape, const struct type *type, struct arena *arena)
{
	*shape = (struct shape){ type, arena_array(arena, struct piece, type->member_count), .count = 0 };
	cut_into_pieces(shape);
	if (!shape->count)
		return false;
	find_start(shape);
	pin_ends(shape);

	struct arrangement today = arrangement_of(shape, arena), derived = arrangement_of(shape, arena);
	return !type->is_packed && !type->has_virtual_base && !type->has_undescribed_member &&
	       shape_arrange(shape, today.order, false, &derived) && derived.size == today.size &&
	       memcmp(derived.bits, today.bits, type->member_count * sizeof *today.bits) == 0;
}

struct piece *shape_piece_of(const struct shape *shape, uint32_t member)
{
	return shape->pieces + count_while(i, shape->count - 1,
					   shape->pieces[i + 1].members <= &shape->type->members[member]);
}

struct piece *shape_piece_at(const struct shape *shape, uint64_t offset)
{
	const struct member *member = type_member_at(shape->type, offset);

	if (!member || !shape->count)
		return NULL;
	struct piece *piece = shape_piece_of(shape, member - shape->type->members);
	return offset - piece->offset < piece->size || piece->pin == PIN_LAST ? piece : NULL;
}

static bool has_name(const struct member *member, const char *name, unsigned *budget)
{
	const struct type *type = member->type->bare;

	if (member->name)
		return text_equal(member->name, name);
	for (uint32_t i = 0; type_is_aggregate(type) && i < type->member_count && *budget; i++) {
		--*budget;
		if (has_name(&type->members[i], name, budget))
			return true;
	}
	return false;
}

struct piece *shape_piece_named(const struct shape *shape, const char *name)
{
	unsigned budget = 1 << 16; /* damaged types can nest anonymous members exponentially */

	array_for_each (piece, shape->pieces, shape->count)
		for (uint32_t i = 0; i < piece->count; i++)
			if (has_name(&piece->members[i], name, &budget))
				return piece;
	return NULL;
}
