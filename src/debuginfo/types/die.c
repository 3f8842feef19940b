#include "debuginfo/types/die.h"

enum { MAX_ORIGINS = 4 };

static enum attribute attribute_for(unsigned code)
{
	static const uint8_t standard[] = {
		[DW_AT_name] = AT_NAME,

		[DW_AT_type] = AT_TYPE,
		[DW_AT_abstract_origin] = AT_ORIGIN,
		[DW_AT_specification] = AT_ORIGIN,
		[DW_AT_signature] = AT_SIGNATURE,
		[DW_AT_byte_size] = AT_BYTE_SIZE,
		[DW_AT_bit_size] = AT_BIT_SIZE,
		[DW_AT_bit_offset] = AT_BIT_OFFSET,
		[DW_AT_data_bit_offset] = AT_DATA_BIT_OFFSET,
		[DW_AT_data_member_location] = AT_MEMBER_LOCATION,
		[DW_AT_location] = AT_LOCATION,
		[DW_AT_declaration] = AT_DECLARATION,
		[DW_AT_artificial] = AT_ARTIFICIAL,
		[DW_AT_alignment] = AT_ALIGNMENT,
		[DW_AT_encoding] = AT_ENCODING,
		[DW_AT_count] = AT_COUNT,
		[DW_AT_upper_bound] = AT_UPPER_BOUND,
		[DW_AT_decl_line] = AT_DECL_LINE,
		[DW_AT_calling_convention] = AT_CONVENTION,
		[DW_AT_frame_base] = AT_FRAME_BASE,
		[DW_AT_call_origin] = AT_CALL_ORIGIN,
		[DW_AT_call_return_pc] = AT_RETURN_PC,
		[DW_AT_low_pc] = AT_LOW_PC,
		[DW_AT_import] = AT_IMPORT,
	};

	if (code < ARRAY_SIZE(standard))
		return standard[code];
	return code == DW_AT_GNU_vector ? AT_VECTOR : 0;
}

static int keep_attribute(Dwarf_Attribute *value, void *context)
{
	struct attributes *attributes = context;
	enum attribute which = attribute_for(value->code);

	attributes->present |= BIT(which);
	attributes->values[which] = *value;
	return DWARF_CB_OK;
}

void attributes_read(struct attributes *attributes, Dwarf_Die *die)
{
	attributes->present = 0;
	dwarf_getattrs(die, keep_attribute, attributes, 0);
}

void attributes_read_inherited(struct attributes *attributes, Dwarf_Die *die)
{
	static const uint8_t inherited[] = { AT_NAME, AT_TYPE, AT_CONVENTION };
	struct attributes above, *last = attributes;
	Dwarf_Die origin;

	attributes_read(attributes, die);
	for (unsigned hops = 0; hops < MAX_ORIGINS && attribute_die(last, AT_ORIGIN, &origin); hops++) {
		attributes_read(&above, &origin);
		last = &above;
		for (size_t i = 0; i < ARRAY_SIZE(inherited); i++) {
			if (!attribute(attributes, inherited[i]) && attribute(&above, inherited[i])) {
				attributes->present |= BIT(inherited[i]);
				attributes->values[inherited[i]] = above.values[inherited[i]];
			}
		}
	}
}

uint64_t attribute_number(struct attributes *attributes, enum attribute which, uint64_t otherwise)
{
	Dwarf_Word value;

	return attribute(attributes, which) && dwarf_formudata(&attributes->values[which], &value) == 0
		       ? value
		       : otherwise;
}

enum type_language die_language(Dwarf_Die *die)
{
	Dwarf_Die unit;

	switch (dwarf_diecu(die, &unit, NULL, NULL) ? dwarf_srclang(&unit) : -1) {
	case DW_LANG_C89:
	case DW_LANG_C:
	case DW_LANG_C99:
	case DW_LANG_C11:
		return LANGUAGE_C;
	case DW_LANG_C_plus_plus:
	case DW_LANG_C_plus_plus_03:
	case DW_LANG_C_plus_plus_11:
	case DW_LANG_C_plus_plus_14:
		return LANGUAGE_CXX;
	case DW_LANG_Rust:
		return LANGUAGE_RUST;
	default: /* dwz's partial units name none */
		return LANGUAGE_OTHER;
	}
}
