#include "debuginfo/skim.h"

#include <dwarf.h>

#include "base/reader.h"
#include "base/vec.h"

/* Compilers number a unit's abbreviations from 1, and have a few thousand at most. */
enum { LARGEST_CODE = 1 << 20 };
enum { VARIES = -1, PREFETCH_DISTANCE = 2048 };

/* Some bytes of fixed size, and then an attribute whose size varies, unless `form` is 0. */
struct step {
	uint32_t size, form;
};

/* What the DIEs of one abbreviation look like. */
struct shape {
	uint32_t first_step;
	bool is_known, has_children, is_wanted, is_entered;
};

struct skim {
	struct skim_request request;
	Dwarf *dwarf;
	Dwarf_Off start; /* of the unit, as `in` has it at 0 */
	struct reader in;
	Dwarf_Half version;
	uint8_t address_size, offset_size;
	VEC(struct shape) shapes; /* by code */
	VEC(struct step) steps;
};

/* The one fixed form that ends a step: that of DW_AT_sibling, which is read. */
enum { SIBLING = DW_FORM_ref4 };

static int form_size(const struct skim *skim, unsigned form)
{
	/* One more than the size, so that 0 is for forms that are not listed. */
	static const uint8_t sizes[] = {
		[DW_FORM_flag_present] = 1, [DW_FORM_implicit_const] = 1, [DW_FORM_data1] = 2,
		[DW_FORM_ref1] = 2,	    [DW_FORM_flag] = 2,		  [DW_FORM_strx1] = 2,
		[DW_FORM_addrx1] = 2,	    [DW_FORM_data2] = 3,	  [DW_FORM_ref2] = 3,
		[DW_FORM_strx2] = 3,	    [DW_FORM_addrx2] = 3,	  [DW_FORM_strx3] = 4,
		[DW_FORM_addrx3] = 4,	    [DW_FORM_data4] = 5,	  [DW_FORM_ref4] = 5,
		[DW_FORM_strx4] = 5,	    [DW_FORM_addrx4] = 5,	  [DW_FORM_ref_sup4] = 5,
		[DW_FORM_data8] = 9,	    [DW_FORM_ref8] = 9,		  [DW_FORM_ref_sig8] = 9,
		[DW_FORM_ref_sup8] = 9,	    [DW_FORM_data16] = 17,
	};

	switch (form) {
	case DW_FORM_addr:
		return skim->address_size;
	case DW_FORM_ref_addr:
		return skim->version == 2 ? skim->address_size : skim->offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		return skim->offset_size;
	default:
		return form < ARRAY_SIZE(sizes) ? sizes[form] - 1 : VARIES;
	}
}

static void skip_varying(struct skim *skim, unsigned form)
{
	struct reader *in = &skim->in;

	if (form == DW_FORM_indirect) {
		form = reader_uleb(in);
		if (form_size(skim, form) != VARIES) {
			reader_skip(in, form_size(skim, form));
			return;
		}
	}
	switch (form) {
	case DW_FORM_string:
		reader_string(in);
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		reader_skip(in, reader_uleb(in));
		break;
	case DW_FORM_block1:
		reader_skip(in, reader_u8(in));
		break;
	case DW_FORM_block2:
		reader_skip(in, reader_u16(in));
		break;
	case DW_FORM_block4:
		reader_skip(in, reader_u32(in));
		break;
	default: /* all others are one LEB128 number */
		reader_uleb(in);
	}
}

/* The kinds that a DIE is of, for having this attribute; with a `name` of 0, for its tag alone. */
static unsigned kinds_of(unsigned tag, unsigned name, unsigned form)
{
	if (tag == DW_TAG_subprogram)
		return name == DW_AT_low_pc || name == DW_AT_ranges ? SKIM_CODE : SKIM_FUNCTIONS;
	if (tag == DW_TAG_variable)
		return name == DW_AT_location && form != DW_FORM_sec_offset && form != DW_FORM_loclistx
			       ? SKIM_PLACED_VARIABLES
			       : SKIM_VARIABLES;
	return tag == DW_TAG_imported_unit ? SKIM_IMPORTS : 0;
}

static enum skim_depth depth_to_enter(unsigned tag)
{
	if (tag == DW_TAG_namespace || tag == DW_TAG_module)
		return SKIM_TOP_LEVEL;
	return tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block || tag == DW_TAG_inlined_subroutine
		       ? SKIM_INTO_CODE
		       : SKIM_EVERYWHERE;
}

static void learn_shape(struct skim *skim, Dwarf_Abbrev *abbreviation, struct shape *shape)
{
	unsigned tag = dwarf_getabbrevtag(abbreviation), name, form;
	struct step step = { 0 };

	*shape = (struct shape){ .first_step = skim->steps.count,
				 .is_known = true,
				 .has_children = dwarf_abbrevhaschildren(abbreviation) > 0,
				 .is_wanted = kinds_of(tag, 0, 0) & skim->request.kinds,
				 .is_entered = depth_to_enter(tag) <= skim->request.depth };
	for (size_t i = 0; dwarf_getabbrevattr(abbreviation, i, &name, &form, NULL) == 0; i++) {
		int size = form_size(skim, form);

		shape->is_wanted |= kinds_of(tag, name, form) & skim->request.kinds;
		if (size == VARIES || (name == DW_AT_sibling && form == SIBLING)) {
			vec_push(&skim->steps, (struct step){ step.size, form });
			step.size = 0;
		} else {
			step.size += size;
		}
	}
	vec_push(&skim->steps, step);
}

/* Of the DIE at `offset`, whose code that is. NULL if it is damaged. */
static const struct shape *shape_of(struct skim *skim, uint64_t code, size_t offset)
{
	Dwarf_Die die;

	if (code < skim->shapes.count && skim->shapes.items[code].is_known)
		return &skim->shapes.items[code];
	if (code > LARGEST_CODE || !dwarf_offdie(skim->dwarf, skim->start + offset, &die) ||
	    dwarf_tag(&die) <= 0)
		return NULL;
	while (skim->shapes.count <= code)
		vec_push(&skim->shapes, (struct shape){ 0 });
	learn_shape(skim, die.abbrev, &skim->shapes.items[code]);
	return &skim->shapes.items[code];
}

/* Returns the offset of the DIE's sibling, or 0 if it does not say. */
static size_t skip_attributes(struct skim *skim, const struct shape *shape)
{
	size_t sibling = 0;

	for (const struct step *step = &skim->steps.items[shape->first_step];; step++) {
		reader_skip(&skim->in, step->size);
		if (!step->form)
			return sibling;
		if (step->form == SIBLING)
			sibling = reader_u32(&skim->in);
		else
			skip_varying(skim, step->form);
	}
}

static bool skim_init(struct skim *skim, Dwarf_Die *unit, bool big_endian)
{
	Dwarf_Off end, header_size = dwarf_cuoffset(unit);

	*skim = (struct skim){ .dwarf = dwarf_cu_getdwarf(unit->cu),
			       .start = dwarf_dieoffset(unit) - header_size };
	if (dwarf_next_unit(skim->dwarf, skim->start, &end, NULL, &skim->version, NULL, &skim->address_size,
			    &skim->offset_size, NULL, NULL))
		return false;
	/* A unit may claim to outlast its section, in which case libdw refuses its last byte. */
	Dwarf_Die last;
	if (end <= skim->start + header_size || !dwarf_offdie(skim->dwarf, end - 1, &last))
		return false;
	skim->in = reader_of((struct span){ (const uint8_t *)unit->addr - header_size, end - skim->start },
			     big_endian);
	return reader_seek(&skim->in, header_size);
}

void skim_unit(Dwarf_Die *unit, bool big_endian, struct skim_request request)
{
	struct skim skim;
	size_t hidden = 0; /* how deep this is inside a DIE whose children do not matter */
	Dwarf_Die die;

	if (!skim_init(&skim, unit, big_endian))
		return;
	skim.request = request;
	for (size_t root = reader_offset(&skim.in); reader_left(&skim.in);) {
		size_t offset = reader_offset(&skim.in);
		uint64_t code = reader_uleb(&skim.in);

		/* The jumps from sibling to sibling defeat the processor's own prefetching. */
		__builtin_prefetch(skim.in.at + MIN(PREFETCH_DISTANCE, reader_left(&skim.in)));
		if (!code) {
			hidden -= hidden > 0;
			continue;
		}
		const struct shape *shape = shape_of(&skim, code, offset);
		if (!shape)
			break;
		if (shape->is_wanted && !hidden && dwarf_offdie(skim.dwarf, skim.start + offset, &die))
			request.visit(request.context, &die);
		size_t sibling = skip_attributes(&skim, shape);
		if (!shape->has_children || offset == root || (shape->is_entered && !hidden))
			continue;
		if (sibling >= reader_offset(&skim.in))
			reader_seek(&skim.in, sibling);
		else
			hidden++;
	}
	vec_deinit(&skim.shapes);
	vec_deinit(&skim.steps);
}
