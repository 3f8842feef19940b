/* The words that the dynamic linker fills in. */
#include "base/elf_numbers.h"
#include "base/sort.h"
#include "binary/internal.h"

static void add_slot(const struct binary *binary, const struct elf_section *table, const GElf_Rela *entry,
		     slot_list *slots)
{
	const struct elf_file *file = binary->code;
	uint32_t type = GELF_R_TYPE(entry->r_info), index = GELF_R_SYM(entry->r_info);
	struct slot slot = { .address = entry->r_offset, .is_indirect = type == file->abi->indirect };
	uint64_t addend = entry->r_addend;
	struct elf_symbol symbol;

	slot.is_jump = type == file->abi->jump_slot;
	slot.contents.is_thread_offset = type == file->abi->thread_offset;
	if (table->header.sh_type == SHT_REL && !slot.is_jump)
		addend = word_in_file(binary, slot.address);
	if (index &&
	    elf_file_symbol(file, elf_file_section_at(file, table->header.sh_link), index, &symbol)) {
		bool is_thread_local = GELF_ST_TYPE(symbol.entry.st_info) == STT_TLS;

		slot.contents.symbol = symbol.name;
		if (symbol.section && is_thread_local == slot.contents.is_thread_offset)
			slot.contents.address = symbol.address + addend;
		else
			slot.contents.is_thread_offset = false;
	} else if (type == file->abi->relative || slot.is_indirect || slot.contents.is_thread_offset) {
		slot.contents.address = addend;
	}
	vec_push(slots, slot);
}

/* Packed relative relocations: an even word is an address, and an odd one a bitmap of the words after it. */
static void add_packed_slots(const struct binary *binary, const struct elf_section *table, slot_list *slots)
{
	struct reader in = elf_file_reader(binary->code, table->bytes);
	unsigned size = elf_file_word_size(binary->code);
	uint64_t next = 0;

	while (reader_left(&in)) {
		uint64_t word = reader_uint(&in, size), bits = word & 1 ? word >> 1 : 1;
		uint64_t address = word & 1 ? next : word;

		next = address + (word & 1 ? 8 * size - 1 : 1) * size;
		for (; bits; bits >>= 1, address += size)
			if (bits & 1)
				vec_push(slots,
					 (struct slot){ .address = address,
							.contents.address = word_in_file(binary, address) });
	}
}

void read_slots(const struct binary *binary, bool for_calls, slot_list *slots)
{
	GElf_Rela entry;

	if (!binary->code)
		return;
	vec_for_each (table, &binary->code->sections) {
		if (!(table->header.sh_flags & SHF_ALLOC))
			continue;
		if (table->header.sh_type == SHT_RELR && !for_calls)
			add_packed_slots(binary, table, slots);
		for (size_t i = 0; elf_section_relocation(table, i, &entry); i++) {
			uint32_t type = GELF_R_TYPE(entry.r_info);

			if (type && !(for_calls && type == binary->code->abi->relative))
				add_slot(binary, table, &entry, slots);
		}
	}
	vec_sort_by_key(slots);
}

bool binary_slot_at(struct binary *binary, uint64_t address, struct binary_slot *slot)
{
	if (once_begin(&binary->slots_read)) {
		read_slots(binary, false, &binary->slots);
		once_end(&binary->slots_read);
	}
	const struct slot *found = vec_first_with_key(&binary->slots, address);
	if (found)
		*slot = found->contents;
	return found;
}
