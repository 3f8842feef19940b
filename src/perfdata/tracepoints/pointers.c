/* %p, and the letters by which the kernel has it print what is pointed to: functions, addresses, bytes. */
#include <arpa/inet.h>
#include <ctype.h>

#include "perfdata/tracepoints/program.h"

enum { MAC_SIZE = 6, IPV4_SIZE = 4, IPV6_SIZE = 16, UUID_SIZE = 16 };

/* A socket's address, as Linux lays it out. */
enum { FAMILY_IPV4 = 2, FAMILY_IPV6 = 10, PORT_AT = 2, IPV4_AT = 4, IPV6_AT = 8 };

/* NULL, and the printer is damaged, if those bytes are not there. */
static const uint8_t *part_of(struct trace_printer *printer, struct span bytes, size_t offset, size_t size)
{
	if (span_slice(bytes, offset, size, &bytes))
		return bytes.data;
	printer->is_damaged = true;
	return NULL;
}

static void print_mac(struct buffer *out, const uint8_t *bytes, const char *letters)
{
	for (size_t i = 0; bytes && i < MAC_SIZE; i++) {
		buffer_repeat(out, letters[1] == 'F' ? '-' : ':', i && *letters == 'M');
		buffer_hex_zeros(out, bytes[letters[1] == 'R' ? MAC_SIZE - 1 - i : i], 2);
	}
}

static void print_uuid(struct buffer *out, const uint8_t *bytes, const char *letters)
{
	static const uint8_t little_endian[] = { 3, 2, 1, 0, 5, 4, 7, 6 };
	bool is_turned = tolower((unsigned char)letters[1]) == 'l';

	for (size_t i = 0; bytes && i < UUID_SIZE; i++) {
		buffer_repeat(out, '-', i >= 4 && i <= 10 && i % 2 == 0);
		buffer_printf(out, isupper((unsigned char)letters[1]) ? "%02X" : "%02x",
			      bytes[is_turned && i < sizeof little_endian ? little_endian[i] : i]);
	}
}

static void print_ipv4(const struct trace_printer *printer, const uint8_t *bytes, const char *letters)
{
	bool is_turned =
		strchr(letters, 'l') || (strchr(letters, 'h') && !printer->tracepoint->kernel->is_big_endian);

	for (size_t i = 0; bytes && i < IPV4_SIZE; i++) {
		uint8_t byte = bytes[is_turned ? IPV4_SIZE - 1 - i : i];

		buffer_repeat(printer->out, '.', i > 0);
		buffer_repeat(printer->out, '0', *letters == 'i' ? 3 - digit_count(byte, 10) : 0);
		buffer_decimal(printer->out, byte, 0);
	}
}

static void print_ipv6(struct buffer *out, const uint8_t *bytes, const char *letters)
{
	char brief[INET6_ADDRSTRLEN];

	if (bytes && *letters == 'I' && strchr(letters, 'c')) {
		buffer_text(out, inet_ntop(AF_INET6, bytes, brief, sizeof brief));
		return;
	}
	for (size_t i = 0; bytes && i < IPV6_SIZE; i++) {
		buffer_repeat(out, ':', i && i % 2 == 0 && *letters == 'I');
		buffer_hex_zeros(out, bytes[i], 2);
	}
}

/* Nothing for a family that has no such address. */
static void print_socket(struct trace_printer *printer, struct span bytes, const char *letters)
{
	uint64_t family = element_at(printer, bytes, 0, sizeof(uint16_t));
	bool has_port = strchr(letters, 'p');

	if (family == FAMILY_IPV4) {
		print_ipv4(printer, part_of(printer, bytes, IPV4_AT, IPV4_SIZE), letters);
	} else if (family == FAMILY_IPV6) {
		buffer_repeat(printer->out, '[', has_port);
		print_ipv6(printer->out, part_of(printer, bytes, IPV6_AT, IPV6_SIZE), letters);
		buffer_repeat(printer->out, ']', has_port);
	} else {
		return;
	}
	if (has_port && !printer->is_damaged)
		buffer_printf(printer->out, ":%u", load_u16(bytes.data + PORT_AT, !HOST_IS_BIG_ENDIAN));
}

static void print_pointee(struct trace_printer *printer, struct span bytes, const char *letters, int width)
{
	struct buffer *out = printer->out;

	if (*letters == 'h')
		buffer_bytes(out, (struct span){ bytes.data, MIN(bytes.size, (size_t)width) },
			     letters[1] == 'C'	 ? ":"
			     : letters[1] == 'D' ? "-"
			     : letters[1] == 'N' ? ""
						 : " ");
	else if (*letters == 'b')
		print_bitmap(printer, bytes, (size_t)width, letters[1] == 'l');
	else if (*letters == 'U')
		print_uuid(out, part_of(printer, bytes, 0, UUID_SIZE), letters);
	else if (*letters == 'M' || *letters == 'm')
		print_mac(out, part_of(printer, bytes, 0, MAC_SIZE), letters);
	else if (letters[1] == '4')
		print_ipv4(printer, part_of(printer, bytes, 0, IPV4_SIZE), letters);
	else if (letters[1] == '6')
		print_ipv6(out, part_of(printer, bytes, 0, IPV6_SIZE), letters);
	else
		print_socket(printer, bytes, letters);
}

void print_pointer(struct trace_printer *printer, const struct print_step *step, int width)
{
	char letter = *step->extension;

	if (letter && strchr("hbUMmIi", letter)) {
		print_pointee(printer, evaluate_bytes(printer, step->value), step->extension,
			      step->is_plain ? 1 : width);
		return;
	}
	uint64_t address = low_bytes(evaluate(printer, step->value), step->value->type.size);
	if (letter && strchr("SFBsf", letter))
		printer->add_function(printer, address, letter != 's' && letter != 'f');
	else if (address)
		buffer_address(printer->out, address);
	else
		buffer_text(printer->out, "(nil)");
}
