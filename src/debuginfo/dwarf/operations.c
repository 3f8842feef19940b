#include "debuginfo/dwarf/operations.h"

/*
 * A letter for each operand. 1, 2, 4, 8: unsigned, of that size; a, b, c, d: signed likewise; u, s: LEB128;
 * A: an address; O: an offset; B: a block with its size in LEB128; C: one with its size in a byte.
 */
static const char *operands_of(uint8_t code)
{
	static const char operands[][3] = {
		[DW_OP_addr] = "A",
		[DW_OP_const1u] = "1",
		[DW_OP_const1s] = "a",
		[DW_OP_const2u] = "2",
		[DW_OP_const2s] = "b",
		[DW_OP_const4u] = "4",
		[DW_OP_const4s] = "c",
		[DW_OP_const8u] = "8",
		[DW_OP_const8s] = "d",
		[DW_OP_constu] = "u",
		[DW_OP_consts] = "s",
		[DW_OP_pick] = "1",
		[DW_OP_plus_uconst] = "u",
		[DW_OP_bra] = "b",
		[DW_OP_skip] = "b",
		[DW_OP_regx] = "u",
		[DW_OP_fbreg] = "s",
		[DW_OP_bregx] = "us",
		[DW_OP_piece] = "u",
		[DW_OP_deref_size] = "1",
		[DW_OP_xderef_size] = "1",
		[DW_OP_call2] = "2",
		[DW_OP_call4] = "4",
		[DW_OP_call_ref] = "O",
		[DW_OP_bit_piece] = "uu",
		[DW_OP_implicit_value] = "B",
		[DW_OP_implicit_pointer] = "Os",
		[DW_OP_addrx] = "u",
		[DW_OP_constx] = "u",
		[DW_OP_entry_value] = "B",
		[DW_OP_const_type] = "uC",
		[DW_OP_regval_type] = "uu",
		[DW_OP_deref_type] = "1u",
		[DW_OP_xderef_type] = "1u",
		[DW_OP_convert] = "u",
		[DW_OP_reinterpret] = "u",
		[DW_OP_GNU_implicit_pointer] = "Os",
		[DW_OP_GNU_entry_value] = "B",
		[DW_OP_GNU_const_type] = "uC",
		[DW_OP_GNU_regval_type] = "uu",
		[DW_OP_GNU_deref_type] = "1u",
		[DW_OP_GNU_convert] = "u",
		[DW_OP_GNU_reinterpret] = "u",
		[DW_OP_GNU_parameter_ref] = "4",
		[DW_OP_GNU_addr_index] = "u",
		[DW_OP_GNU_const_index] = "u",
		[DW_OP_GNU_variable_value] = "O",
	};

	if (code >= DW_OP_breg0 && code <= DW_OP_breg31)
		return "s";
	if (code <= DW_OP_reinterpret || code == DW_OP_GNU_push_tls_address || code == DW_OP_GNU_uninit)
		return operands[code];
	return code < ARRAY_SIZE(operands) && *operands[code] ? operands[code] : NULL;
}

static uint64_t read_operand(struct reader *in, char letter, struct unit_format format,
			     struct operation *operation)
{
	uint64_t size;

	switch (letter) {
	case 'u':
		return reader_uleb(in);
	case 's':
		return reader_sleb(in);
	case 'A':
		return reader_uint(in, format.address_size);
	case 'O':
		return reader_uint(in, form_of(DW_FORM_ref_addr, format).encoding);
	case 'B':
	case 'C':
		size = letter == 'B' ? reader_uleb(in) : reader_u8(in);
		operation->block = reader_span(in, size).data;
		return size;
	case 'a' ... 'd':
		size = BIT(letter - 'a');
		return sign_extend(reader_uint(in, size), 8 * size);
	default:
		return reader_uint(in, letter - '0');
	}
}

bool operations_read(struct operations *operations, const struct dwarf_unit *unit, struct span expression)
{
	struct reader in = elf_file_reader(unit->file->sections.file, expression);
	size_t count = 0;

	operations->count = 0;
	while (reader_left(&in)) {
		struct operation operation = { .code = reader_u8(&in) };
		const char *operands = operands_of(operation.code);

		if (!operands || count == MOST_OPERATIONS)
			return false;
		if (operands[0])
			operation.number = read_operand(&in, operands[0], unit->format, &operation);
		if (operands[0] && operands[1])
			operation.second = read_operand(&in, operands[1], unit->format, &operation);
		operations->list[count++] = operation;
	}
	operations->count = in.failed ? 0 : count;
	return !in.failed;
}

bool operations_of(struct operations *operations, const struct attribute_value *location)
{
	operations->count = 0;
	return location && location->class == VALUE_BLOCK &&
	       operations_read(operations, location->unit, (struct span){ location->data, location->number });
}
