#include "debuginfo/dwarf/forms.h"

const uint8_t standard_attributes[STANDARD_ATTRIBUTES] = {
	[DW_AT_sibling] = AT_SIBLING,
	[DW_AT_name] = AT_NAME,
	[DW_AT_linkage_name] = AT_LINKAGE_NAME,
	[DW_AT_type] = AT_TYPE,
	[DW_AT_abstract_origin] = AT_ORIGIN,
	[DW_AT_specification] = AT_ORIGIN,
	[DW_AT_signature] = AT_SIGNATURE,
	[DW_AT_import] = AT_IMPORT,
	[DW_AT_declaration] = AT_DECLARATION,
	[DW_AT_decl_file] = AT_DECL_FILE,
	[DW_AT_decl_line] = AT_DECL_LINE,
	[DW_AT_decl_column] = AT_DECL_COLUMN,
	[DW_AT_byte_size] = AT_BYTE_SIZE,
	[DW_AT_bit_size] = AT_BIT_SIZE,
	[DW_AT_bit_offset] = AT_BIT_OFFSET,
	[DW_AT_data_bit_offset] = AT_DATA_BIT_OFFSET,
	[DW_AT_data_member_location] = AT_MEMBER_LOCATION,
	[DW_AT_artificial] = AT_ARTIFICIAL,
	[DW_AT_alignment] = AT_ALIGNMENT,
	[DW_AT_encoding] = AT_ENCODING,
	[DW_AT_count] = AT_COUNT,
	[DW_AT_lower_bound] = AT_LOWER_BOUND,
	[DW_AT_upper_bound] = AT_UPPER_BOUND,
	[DW_AT_data_location] = AT_DATA_LOCATION,
	[DW_AT_discr_value] = AT_TAG_VALUE,
	[DW_AT_const_value] = AT_CONSTANT,
	[DW_AT_vtable_elem_location] = AT_VTABLE_SLOT,
	[DW_AT_defaulted] = AT_DEFAULTED,
	[DW_AT_deleted] = AT_DELETED,
	[DW_AT_low_pc] = AT_LOW_PC,
	[DW_AT_high_pc] = AT_HIGH_PC,
	[DW_AT_ranges] = AT_RANGES,
	[DW_AT_location] = AT_LOCATION,
	[DW_AT_calling_convention] = AT_CONVENTION,
	[DW_AT_frame_base] = AT_FRAME_BASE,
	[DW_AT_call_file] = AT_CALL_FILE,
	[DW_AT_call_line] = AT_CALL_LINE,
	[DW_AT_call_origin] = AT_CALL_ORIGIN,
	[DW_AT_call_return_pc] = AT_RETURN_PC,
	[DW_AT_language] = AT_LANGUAGE,
	[DW_AT_producer] = AT_PRODUCER,
	[DW_AT_comp_dir] = AT_FOLDER,
	[DW_AT_stmt_list] = AT_LINES,
	[DW_AT_str_offsets_base] = AT_STRINGS_BASE,
	[DW_AT_addr_base] = AT_ADDRESSES_BASE,
	[DW_AT_rnglists_base] = AT_RANGES_BASE,
	[DW_AT_loclists_base] = AT_LOCATIONS_BASE,
	[DW_AT_dwo_name] = AT_SPLIT_NAME,
};

enum attribute vendor_attribute(uint64_t name)
{
	enum { GNU_DISCRIMINATOR = 0x2136 }; /* which older copies of dwarf.h lack */

	switch (name) {
	case DW_AT_MIPS_linkage_name:
		return AT_LINKAGE_NAME;
	case DW_AT_GNU_template_name:
		return AT_TEMPLATE_NAME;
	case DW_AT_GNU_vector:
		return AT_VECTOR;
	case GNU_DISCRIMINATOR:
		return AT_DISCRIMINATOR;
	case DW_AT_GNU_addr_base:
		return AT_ADDRESSES_BASE;
	case DW_AT_GNU_ranges_base:
		return AT_SPLIT_RANGES_BASE;
	case DW_AT_GNU_dwo_name:
		return AT_SPLIT_NAME;
	case DW_AT_GNU_dwo_id:
		return AT_SPLIT_ID;
	default:
		return AT_OTHER;
	}
}

const struct attribute_form standard_forms[STANDARD_FORMS] = {
	[DW_FORM_flag_present] = { VALUE_CONSTANT, 0 },
	[DW_FORM_flag] = { VALUE_CONSTANT, 1 },
	[DW_FORM_data1] = { VALUE_CONSTANT, 1 },
	[DW_FORM_data2] = { VALUE_CONSTANT, 2 },
	[DW_FORM_data4] = { VALUE_CONSTANT, 4 },
	[DW_FORM_data8] = { VALUE_CONSTANT, 8 },
	[DW_FORM_data16] = { VALUE_CONSTANT, 16 },
	[DW_FORM_udata] = { VALUE_CONSTANT, ENCODED_AS_ULEB },
	[DW_FORM_sdata] = { VALUE_CONSTANT, ENCODED_AS_SLEB },
	[DW_FORM_implicit_const] = { VALUE_CONSTANT, ENCODED_IN_ABBREVIATION },
	[DW_FORM_block1] = { VALUE_BLOCK, 1 },
	[DW_FORM_block2] = { VALUE_BLOCK, 2 },
	[DW_FORM_block4] = { VALUE_BLOCK, 4 },
	[DW_FORM_block] = { VALUE_BLOCK, ENCODED_AS_ULEB },
	[DW_FORM_exprloc] = { VALUE_BLOCK, ENCODED_AS_ULEB },
	[DW_FORM_addr] = { VALUE_ADDRESS, ENCODED_AS_ADDRESS },
	[DW_FORM_addrx] = { VALUE_ADDRESS_INDEX, ENCODED_AS_ULEB },
	[DW_FORM_addrx1] = { VALUE_ADDRESS_INDEX, 1 },
	[DW_FORM_addrx2] = { VALUE_ADDRESS_INDEX, 2 },
	[DW_FORM_addrx3] = { VALUE_ADDRESS_INDEX, 3 },
	[DW_FORM_addrx4] = { VALUE_ADDRESS_INDEX, 4 },
	[DW_FORM_sec_offset] = { VALUE_OFFSET, ENCODED_AS_OFFSET },
	[DW_FORM_loclistx] = { VALUE_LIST_INDEX, ENCODED_AS_ULEB },
	[DW_FORM_rnglistx] = { VALUE_LIST_INDEX, ENCODED_AS_ULEB },
	[DW_FORM_string] = { VALUE_TEXT, ENCODED_AS_TEXT },
	[DW_FORM_strp] = { VALUE_STRING, ENCODED_AS_OFFSET },
	[DW_FORM_strx] = { VALUE_STRING_INDEX, ENCODED_AS_ULEB },
	[DW_FORM_strx1] = { VALUE_STRING_INDEX, 1 },
	[DW_FORM_strx2] = { VALUE_STRING_INDEX, 2 },
	[DW_FORM_strx3] = { VALUE_STRING_INDEX, 3 },
	[DW_FORM_strx4] = { VALUE_STRING_INDEX, 4 },
	[DW_FORM_line_strp] = { VALUE_LINE_STRING, ENCODED_AS_OFFSET },
	[DW_FORM_strp_sup] = { VALUE_SHARED_STRING, ENCODED_AS_OFFSET },
	[DW_FORM_ref1] = { VALUE_UNIT_REFERENCE, 1 },
	[DW_FORM_ref2] = { VALUE_UNIT_REFERENCE, 2 },
	[DW_FORM_ref4] = { VALUE_UNIT_REFERENCE, 4 },
	[DW_FORM_ref8] = { VALUE_UNIT_REFERENCE, 8 },
	[DW_FORM_ref_udata] = { VALUE_UNIT_REFERENCE, ENCODED_AS_ULEB },
	[DW_FORM_ref_addr] = { VALUE_FILE_REFERENCE, ENCODED_AS_FILE_REFERENCE },
	[DW_FORM_ref_sup4] = { VALUE_SHARED_REFERENCE, 4 },
	[DW_FORM_ref_sup8] = { VALUE_SHARED_REFERENCE, 8 },
	[DW_FORM_ref_sig8] = { VALUE_SIGNATURE, 8 },
};

struct attribute_form vendor_form(uint64_t code)
{
	switch (code) {
	case DW_FORM_GNU_addr_index:
		return standard_forms[DW_FORM_addrx];
	case DW_FORM_GNU_str_index:
		return standard_forms[DW_FORM_strx];
	case DW_FORM_GNU_ref_alt:
		return (struct attribute_form){ VALUE_SHARED_REFERENCE, ENCODED_AS_OFFSET };
	case DW_FORM_GNU_strp_alt:
		return standard_forms[DW_FORM_strp_sup];
	default:
		return (struct attribute_form){ VALUE_INVALID, 0 };
	}
}
