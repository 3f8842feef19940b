#include "binary/elf/contents.h"

#include "base/text.h"
#include "binary/elf/inflate.h"

struct packed {
	bool is_packed;
	uint32_t method;
	uint64_t size;
	struct span data;
};

static struct packed packed_of(const struct elf_file *file, const struct elf_section *section)
{
	struct reader in = elf_file_reader(file, section->bytes);
	struct packed packed = { .size = section->bytes.size };

	if (section->header.sh_flags & SHF_COMPRESSED) {
		unsigned word = elf_file_word_size(file);

		packed = (struct packed){ true, .method = reader_u32(&in) };
		reader_seek(&in, word);
		packed.size = reader_uint(&in, word);
		reader_skip(&in, word);
	} else if (text_starts_with(section->name, ".zdebug")) {
		in = reader_of(section->bytes, true);
		reader_skip(&in, strlen("ZLIB"));
		packed = (struct packed){ true, INFLATE_ZLIB, .size = reader_u64(&in) };
	}
	packed.data = reader_span(&in, reader_left(&in));
	if (packed.size > inflate_limit(packed.data.size))
		packed.size = 0;
	return packed;
}

bool elf_contents_are_plain(const struct elf_file *file, const struct elf_section *section)
{
	return file->header.e_type != ET_REL && !packed_of(file, section).is_packed;
}

size_t elf_contents_size(const struct elf_file *file, const struct elf_section *section)
{
	return packed_of(file, section).size;
}

static const struct relocation_rule *rule_for(const struct elf_abi *abi, uint32_t type)
{
	for (const struct relocation_rule *rule = abi->rules; rule && rule->type; rule++)
		if (rule->type == type)
			return rule;
	return NULL;
}

static uint64_t relocated(const struct relocation_rule *rule, uint64_t old, uint64_t target, uint64_t place)
{
	const uint64_t values[] = {
		[RELOCATE_SET] = target,
		[RELOCATE_DISTANCE] = target - place,
		[RELOCATE_ADD] = old + target,
		[RELOCATE_SUBTRACT] = old - target,
	};
	uint64_t mask = rule->mask ? rule->mask : UINT64_MAX;

	return (old & ~mask) | (values[rule->action] >> rule->shift & mask);
}

static void relocate(const struct elf_file *file, const struct elf_section *table, uint64_t address,
		     uint8_t *contents, size_t size)
{
	const struct elf_section *symbols = elf_file_section_at(file, table->header.sh_link);
	GElf_Rela entry;

	for (size_t i = 0; elf_section_relocation(table, i, &entry); i++) {
		const struct relocation_rule *rule = rule_for(file->abi, GELF_R_TYPE(entry.r_info));
		struct elf_symbol symbol;
		struct span word;

		if (!rule ||
		    !span_slice((struct span){ contents, size }, entry.r_offset, rule->size, &word) ||
		    !elf_file_symbol(file, symbols, GELF_R_SYM(entry.r_info), &symbol))
			continue;
		struct reader in = elf_file_reader(file, word);
		uint64_t old = reader_uint(&in, rule->size);
		uint64_t addend = table->header.sh_type == SHT_REL ? old : (uint64_t)entry.r_addend;
		store_uint(contents + entry.r_offset, rule->size,
			   relocated(rule, old, symbol.address + addend, address + entry.r_offset),
			   elf_file_is_big_endian(file));
	}
}

bool elf_contents_read(const struct elf_file *file, const struct elf_section *section, uint8_t *out)
{
	struct packed packed = packed_of(file, section);

	if (!packed.is_packed)
		memcpy(out, packed.data.data, packed.size);
	else if (!inflate_section(packed.method, packed.data, out, packed.size))
		return false;
	elf_file_evict(file, packed.data);
	if (file->header.e_type == ET_REL)
		vec_for_each (table, &file->sections)
			if (elf_file_section_at(file, table->header.sh_info) == section)
				relocate(file, table, section->header.sh_addr, out, packed.size);
	return true;
}
