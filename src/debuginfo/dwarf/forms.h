/* The attributes that hotlens reads, and the forms in which DWARF 2 to 5 and GNU's extensions store them. */
#pragma once

#include <dwarf.h>

#include "base/reader.h"

enum attribute {
	AT_OTHER,
	AT_SIBLING,
	AT_NAME,
	AT_LINKAGE_NAME,
	AT_TYPE,
	AT_ORIGIN, /* abstract origin or specification */
	AT_SIGNATURE,
	AT_IMPORT,
	AT_DECLARATION,
	AT_DECL_FILE,
	AT_DECL_LINE,
	AT_DECL_COLUMN,

	AT_BYTE_SIZE,
	AT_BIT_SIZE,
	AT_BIT_OFFSET,
	AT_DATA_BIT_OFFSET,
	AT_MEMBER_LOCATION,
	AT_ARTIFICIAL,
	AT_ALIGNMENT,
	AT_ENCODING,
	AT_COUNT,
	AT_LOWER_BOUND,
	AT_UPPER_BOUND,
	AT_DATA_LOCATION,
	AT_TAG_VALUE,
	AT_CONSTANT,
	AT_TEMPLATE_NAME,
	AT_VECTOR,
	AT_VTABLE_SLOT,
	AT_DEFAULTED,
	AT_DELETED,

	AT_LOW_PC,
	AT_HIGH_PC,
	AT_RANGES,
	AT_LOCATION,
	AT_CONVENTION,
	AT_FRAME_BASE,
	AT_CALL_FILE,
	AT_CALL_LINE,
	AT_DISCRIMINATOR,
	AT_CALL_ORIGIN,
	AT_RETURN_PC,

	AT_LANGUAGE,
	AT_PRODUCER,
	AT_FOLDER,
	AT_LINES,
	AT_STRINGS_BASE,
	AT_ADDRESSES_BASE,
	AT_RANGES_BASE,
	AT_SPLIT_RANGES_BASE,
	AT_LOCATIONS_BASE,
	AT_SPLIT_NAME,
	AT_SPLIT_ID,
	AT_LIMIT,
};

/* `struct attributes` and `struct abbreviation` have a bit for each. */
_Static_assert(AT_LIMIT <= 64, "attributes fit a word");

enum value_class {
	VALUE_INVALID,
	VALUE_CONSTANT,
	VALUE_BLOCK,
	VALUE_ADDRESS,
	VALUE_ADDRESS_INDEX,
	VALUE_OFFSET, /* into a section that the attribute implies */
	VALUE_LIST_INDEX,
	VALUE_TEXT,
	VALUE_STRING,
	VALUE_STRING_INDEX,
	VALUE_LINE_STRING,
	VALUE_SHARED_STRING,
	VALUE_UNIT_REFERENCE,
	VALUE_FILE_REFERENCE,
	VALUE_SHARED_REFERENCE,
	VALUE_SIGNATURE,
};

/* Below these, an encoding is a number of bytes. */
enum encoding {
	ENCODED_AS_ULEB = 32,
	ENCODED_AS_SLEB,
	ENCODED_AS_TEXT,
	ENCODED_IN_ABBREVIATION,
	ENCODED_AS_ADDRESS,
	ENCODED_AS_OFFSET,
	ENCODED_AS_FILE_REFERENCE,
};

struct attribute_form {
	uint8_t class; /* enum value_class */
	uint8_t encoding; /* of a block, that of its length */
};

/* What the size of a form depends on. */
struct unit_format {
	uint8_t version, address_size, offset_size;
	bool swap;
};

enum { STANDARD_ATTRIBUTES = DW_AT_loclists_base + 1, STANDARD_FORMS = DW_FORM_addrx4 + 1 };

extern const uint8_t standard_attributes[STANDARD_ATTRIBUTES];
extern const struct attribute_form standard_forms[STANDARD_FORMS];

enum attribute vendor_attribute(uint64_t name);
struct attribute_form vendor_form(uint64_t code);

static inline enum attribute attribute_named(uint64_t name)
{
	return name < STANDARD_ATTRIBUTES ? standard_attributes[name] : vendor_attribute(name);
}

/* What a DW_FORM_ code means in a unit. Addresses and offsets come back as numbers of bytes. */
static inline struct attribute_form form_of(uint64_t code, struct unit_format format)
{
	struct attribute_form form = code < STANDARD_FORMS ? standard_forms[code] : vendor_form(code);

	if (form.encoding >= ENCODED_AS_ADDRESS)
		form.encoding =
			form.encoding == ENCODED_AS_ADDRESS ||
					(form.encoding == ENCODED_AS_FILE_REFERENCE && format.version == 2)
				? format.address_size
				: format.offset_size;
	return form;
}
