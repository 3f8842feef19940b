#include "debuginfo/dwarf/die.h"

enum { MOST_ORIGINS = 8, PREFETCH_DISTANCE = 2048 };

#define INHERITED \
	(BIT(AT_NAME) | BIT(AT_LINKAGE_NAME) | BIT(AT_TYPE) | BIT(AT_CONVENTION) | BIT(AT_ARTIFICIAL) | \
	 BIT(AT_DECL_FILE) | BIT(AT_DECL_LINE) | BIT(AT_DECL_COLUMN))

static inline struct reader reader_in(const struct dwarf_unit *unit, const uint8_t *at)
{
	return (struct reader){ unit->bytes.data, at, unit->bytes.data + unit->bytes.size, unit->format.swap,
				false };
}

static inline struct reader layout_of(const struct abbreviation *abbreviation)
{
	return reader_of((struct span){ abbreviation->layout, abbreviation->layout_size }, false);
}

static uint64_t read_three_bytes(struct reader *in)
{
	uint64_t first = reader_u8(in), rest = reader_u16(in);

	return in->swap != HOST_IS_BIG_ENDIAN ? first << 16 | rest : rest << 8 | first;
}

/* Reads the value whose form comes next in `layout`. */
static ALWAYS_INLINE struct attribute_value read_value(struct dwarf_unit *unit, struct reader *layout,
						       struct reader *in)
{
	uint64_t code = reader_uleb(layout);
	struct attribute_form form = form_of(code == DW_FORM_indirect ? reader_uleb(in) : code, unit->format);
	struct attribute_value value = { unit, in->at, 0, form.class };

	switch (form.encoding) {
	case 1:
		value.number = reader_u8(in);
		break;
	case 2:
		value.number = reader_u16(in);
		break;
	case 3:
		value.number = read_three_bytes(in);
		break;
	case 4:
		value.number = reader_u32(in);
		break;
	case 8:
		value.number = reader_u64(in);
		break;
	case ENCODED_AS_ULEB:
		value.number = reader_uleb(in);
		break;
	case ENCODED_AS_SLEB:
		value.number = reader_sleb(in);
		break;
	case ENCODED_IN_ABBREVIATION:
		value.number = reader_sleb(layout);
		break;
	case ENCODED_AS_TEXT:
		while (reader_u8(in))
			continue;
		break;
	default:
		reader_skip(in, form.class ? form.encoding : UINT64_MAX);
	}
	if (form.class == VALUE_BLOCK)
		value.data = reader_span(in, value.number).data;
	return value;
}

void attributes_read(struct attributes *attributes, const struct die *die)
{
	struct reader layout = layout_of(die->abbreviation), in = reader_in(die->unit, die->at);
	uint64_t present = 0;

	for (uint64_t name; (name = reader_uleb(&layout));) {
		enum attribute which = attribute_named(name);

		attributes->values[which] = read_value(die->unit, &layout, &in);
		present |= BIT(which);
	}
	attributes->present = in.failed ? 0 : present;
}

void attributes_read_inherited(struct attributes *attributes, const struct die *die)
{
	struct attributes above;
	const struct attributes *last = attributes;
	struct die origin;

	attributes_read(attributes, die);
	for (unsigned hops = 0; hops < MOST_ORIGINS && attribute_die(last, AT_ORIGIN, &origin); hops++) {
		attributes_read(&above, &origin);
		last = &above;
		for (uint64_t gained = above.present & INHERITED & ~attributes->present; gained;
		     gained &= gained - 1)
			attributes->values[__builtin_ctzll(gained)] = above.values[__builtin_ctzll(gained)];
		attributes->present |= above.present & INHERITED;
	}
}

/* Steps over a DIE's attributes. Returns its sibling's offset, or 0 if it does not say. */
static inline uint64_t skip_attributes(struct dwarf_unit *unit, const struct abbreviation *abbreviation,
				       struct reader *in)
{
	uint64_t sibling = 0;

	if (abbreviation->size != SIZE_VARIES) {
		const uint8_t *start = in->at;

		return reader_skip(in, abbreviation->size) && abbreviation->sibling_at != SIZE_VARIES
			       ? load_u32(start + abbreviation->sibling_at, in->swap)
			       : 0;
	}
	struct reader layout = layout_of(abbreviation);
	for (uint64_t name; (name = reader_uleb(&layout));) {
		struct attribute_value value = read_value(unit, &layout, in);

		if (name == DW_AT_sibling && value.class == VALUE_UNIT_REFERENCE)
			sibling = value.number;
	}
	return sibling;
}

/* NULL at the end of a list of children, and where the unit is damaged, which then ends. */
static inline const struct abbreviation *read_code(const struct dwarf_unit *unit, struct reader *in)
{
	bool is_damaged = in->failed; /* the zeros that would close the last lists may be missing */
	uint64_t code = reader_uleb(in);
	const struct abbreviation *abbreviation = code ? abbreviations_find(unit->abbreviations, code) : NULL;

	if (is_damaged || (code && !abbreviation)) {
		dwarf_file_warn_damaged(unit->file);
		in->at = in->end;
	}
	return abbreviation;
}

/* Steps over a DIE and all that is in it. */
static inline void skip_tree(struct dwarf_unit *unit, const struct abbreviation *abbreviation,
			     struct reader *in)
{
	for (size_t depth = 0;; abbreviation = read_code(unit, in)) {
		if (!abbreviation) {
			depth--;
		} else {
			uint64_t sibling = skip_attributes(unit, abbreviation, in);

			if (abbreviation->has_children && sibling > reader_offset(in))
				reader_seek(in, sibling);
			else
				depth += abbreviation->has_children;
		}
		if (!depth || !reader_left(in))
			return;
	}
}

static inline bool read_child(struct die *parent, struct reader *in, struct die *child)
{
	const struct abbreviation *abbreviation = read_code(parent->unit, in);

	*child = (struct die){ in->at, parent->unit, abbreviation, NULL };
	if (!abbreviation)
		parent->end = in->at;
	return abbreviation;
}

bool die_first_child(struct die *parent, struct die *child)
{
	struct reader in = reader_in(parent->unit, parent->at);

	if (!parent->abbreviation->has_children)
		return false;
	skip_attributes(parent->unit, parent->abbreviation, &in);
	return read_child(parent, &in, child);
}

bool die_next_child(struct die *parent, struct die *child)
{
	struct reader in = reader_in(child->unit, child->end ? child->end : child->at);

	/* The jumps from sibling to sibling defeat the processor's own prefetching. */
	__builtin_prefetch(in.at + MIN(PREFETCH_DISTANCE, reader_left(&in)));
	if (!child->end)
		skip_tree(child->unit, child->abbreviation, &in);
	return read_child(parent, &in, child);
}

static bool read_die(struct dwarf_unit *unit, uint64_t offset, struct die *die)
{
	struct reader in = reader_from(reader_in(unit, unit->bytes.data), offset);
	const struct abbreviation *abbreviation = read_code(unit, &in);
	*die = (struct die){ in.at, unit, abbreviation, NULL };
	return abbreviation;
}

static enum language_family family_of(uint16_t language)
{
	/* Those that are newer than some headers. */
	enum { CXX_17 = 0x2a, CXX_20, C_17, FORTRAN_18, ADA_2005, ADA_2012, C_23 = 0x3e, FORTRAN_23 = 0x41 };
	static const uint16_t families[][7] = {
		[UNIT_C] = { DW_LANG_C89, DW_LANG_C, DW_LANG_C99, DW_LANG_C11, C_17, C_23 },
		[UNIT_CXX] = { DW_LANG_C_plus_plus, DW_LANG_C_plus_plus_03, DW_LANG_C_plus_plus_11,
			       DW_LANG_C_plus_plus_14, CXX_17, CXX_20 },
		[UNIT_RUST] = { DW_LANG_Rust },
		[UNIT_FORTRAN] = { DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95, DW_LANG_Fortran03,
				   DW_LANG_Fortran08, FORTRAN_18, FORTRAN_23 },
		[UNIT_ADA_OR_PASCAL] = { DW_LANG_Ada83, DW_LANG_Ada95, ADA_2005, ADA_2012, DW_LANG_Pascal83 },
		[UNIT_GO_D_OR_OCAML] = { DW_LANG_Go, DW_LANG_D, DW_LANG_OCaml },
	};

	for (size_t family = 0; family < ARRAY_SIZE(families); family++)
		for (size_t i = 0; i < ARRAY_SIZE(*families); i++)
			if (families[family][i] == language)
				return family;
	return UNIT_OTHER;
}

static void read_root(struct dwarf_unit *unit)
{
	struct attributes root;
	struct die die;

	if (!read_die(unit, unit->root_at, &die))
		return;
	attributes_read(&root, &die);
	unit->language = attribute_number(&root, AT_LANGUAGE, 0);
	unit->family = family_of(unit->language);
	if (unit->file->sections.is_split)
		return;
	unit->strings_base = attribute_number(&root, AT_STRINGS_BASE, 0);
	unit->addresses_base = attribute_number(&root, AT_ADDRESSES_BASE, 0);
	unit->ranges_base = attribute_number(&root, AT_RANGES_BASE, 0);
	unit->split_ranges_base = attribute_number(&root, AT_SPLIT_RANGES_BASE, 0);
	unit->locations_base = attribute_number(&root, AT_LOCATIONS_BASE, 0);
	attribute_address(&root, AT_LOW_PC, &unit->low_pc);
}

/* `offset` counts from the unit's start. */
static bool unit_die_at(struct dwarf_unit *unit, uint64_t offset, struct die *die)
{
	if (once_begin(&unit->opened)) {
		unit->abbreviations = dwarf_file_abbreviations(unit->file, unit);
		read_root(unit);
		once_end(&unit->opened);
	}
	return read_die(unit, offset, die);
}

bool unit_root(struct dwarf_unit *unit, struct die *root)
{
	return unit_die_at(unit, unit->root_at, root);
}

bool unit_root_attributes(struct dwarf_unit *unit, struct attributes *attributes)
{
	struct die root;

	if (!unit_root(unit, &root))
		return false;
	attributes_read(attributes, &root);
	return true;
}

/* An entry of a table of numbers that starts at `base`. */
static bool read_entry(struct dwarf_file *file, enum section_id section, uint64_t base, uint64_t index,
		       unsigned size, uint64_t *entry)
{
	struct reader in = dwarf_file_reader(file, section, base);

	reader_array(&in, index, size);
	*entry = reader_uint(&in, size);
	return !in.failed;
}

bool unit_address(const struct dwarf_unit *unit, uint64_t index, uint64_t *address)
{
	const struct dwarf_unit *owner = unit->skeleton ? unit->skeleton : unit;

	return read_entry(owner->file, SECTION_ADDR, owner->addresses_base, index, unit->format.address_size,
			  address);
}

static const char *string_at(struct dwarf_file *file, enum section_id section, uint64_t offset)
{
	struct span strings = file ? dwarf_sections_get(&file->sections, section) : (struct span){ 0 };

	return offset < strings.size ? (const char *)strings.data + offset : NULL;
}

const char *attribute_text(const struct attributes *attributes, enum attribute which)
{
	const struct attribute_value *value = attribute(attributes, which);
	uint64_t offset;

	switch (value ? value->class : VALUE_INVALID) {
	case VALUE_TEXT:
		return (const char *)value->data;
	case VALUE_STRING:
		return string_at(value->unit->file, SECTION_STR, value->number);
	case VALUE_LINE_STRING:
		return string_at(value->unit->file, SECTION_LINE_STR, value->number);
	case VALUE_SHARED_STRING:
		return string_at(value->unit->file->shared, SECTION_STR, value->number);
	case VALUE_STRING_INDEX:
		return read_entry(value->unit->file, SECTION_STR_OFFSETS, value->unit->strings_base,
				  value->number, value->unit->format.offset_size, &offset)
			       ? string_at(value->unit->file, SECTION_STR, offset)
			       : NULL;
	default:
		return NULL;
	}
}

static bool die_in_file(struct dwarf_file *file, uint64_t offset, struct die *die)
{
	struct dwarf_unit *unit = file ? dwarf_file_unit_holding(file, offset) : NULL;

	return unit && unit_die_at(unit, offset - unit->offset, die);
}

bool attribute_die(const struct attributes *attributes, enum attribute which, struct die *die)
{
	const struct attribute_value *value = attribute(attributes, which);
	struct dwarf_unit *unit;

	switch (value ? value->class : VALUE_INVALID) {
	case VALUE_UNIT_REFERENCE:
		return read_die(value->unit, value->number, die);
	case VALUE_FILE_REFERENCE:
		return die_in_file(value->unit->file, value->number, die);
	case VALUE_SHARED_REFERENCE:
		return die_in_file(value->unit->file->shared, value->number, die);
	case VALUE_SIGNATURE:
		unit = dwarf_file_unit_signed(value->unit->file, value->number);
		return unit && unit_is_of_type(unit) && unit_die_at(unit, unit->type_at, die);
	default:
		return false;
	}
}

bool attribute_address(const struct attributes *attributes, enum attribute which, uint64_t *address)
{
	const struct attribute_value *value = attribute(attributes, which);

	if (!value || value->class != VALUE_ADDRESS)
		return value && value->class == VALUE_ADDRESS_INDEX &&
		       unit_address(value->unit, value->number, address);
	*address = value->number;
	return true;
}

bool die_follow(const struct die *die, enum attribute which, struct die *target)
{
	struct attributes attributes;

	attributes_read(&attributes, die);
	return attribute_die(&attributes, which, target);
}

const char *die_name(const struct die *die)
{
	struct attributes attributes;

	attributes_read_inherited(&attributes, die);
	return attribute_text(&attributes, AT_NAME);
}
