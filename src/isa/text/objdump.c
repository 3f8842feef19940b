/*
 * An objdump process. The code goes to it as an ELF file in memory, with a section at its true address for
 * each run, so that one process serves any number of functions, from any binaries or from none.
 */
#include <gelf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io/child.h"
#include "isa/text/objdump_listing.h"

static bool add_section(Elf *elf, GElf_Shdr header, const void *bytes, size_t size)
{
	Elf_Scn *section = elf_newscn(elf);
	Elf_Data *data = section ? elf_newdata(section) : NULL;

	if (!data)
		return false;
	*data = (Elf_Data){ .d_buf = (void *)bytes, .d_size = size, .d_align = 1, .d_version = EV_CURRENT };
	return gelf_update_shdr(section, &header);
}

/* A section is named by its run's index. */
static bool fill_elf(Elf *elf, const struct text_job *job, struct buffer *names)
{
	const struct text_run *first = job->runs;
	GElf_Ehdr header;
	size_t name = 1;

	buffer_char(names, '\0');
	for (size_t i = 0; i < job->count; i++) {
		buffer_decimal(names, i, 0);
		buffer_char(names, '\0');
	}
	if (!gelf_newehdr(elf, first->isa->pointer_size == 8 ? ELFCLASS64 : ELFCLASS32) ||
	    !gelf_getehdr(elf, &header))
		return false;
	header.e_ident[EI_DATA] = first->spelling->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	header.e_type = ET_EXEC;
	header.e_machine = first->isa->elf_machine;
	header.e_version = EV_CURRENT;
	header.e_shstrndx = 1;
	if (!gelf_update_ehdr(elf, &header) ||
	    !add_section(elf, (GElf_Shdr){ .sh_type = SHT_STRTAB }, names->data, names->size))
		return false;
	for (const struct text_run *run = first; run < first + job->count; run++) {
		GElf_Shdr section = { .sh_name = name,
				      .sh_type = SHT_PROGBITS,
				      .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
				      .sh_addr = run->insns->address };

		if (!add_section(elf, section, run->code.data, run->code.size))
			return false;
		name += strlen(names->data + name) + 1;
	}
	return elf_update(elf, ELF_C_WRITE) >= 0;
}

static struct error *write_elf(int file, const struct text_job *job)
{
	struct buffer names = { 0 };

	elf_version(EV_CURRENT);
	Elf *elf = elf_begin(file, ELF_C_WRITE, NULL);
	struct error *error = elf && fill_elf(elf, job, &names)
				      ? NULL
				      : error_create("cannot write its input: %s", elf_errmsg(-1));
	elf_end(elf);
	buffer_deinit(&names);
	return error;
}

static struct error *run_program(const char *program, const char *path, const struct text_job *job,
				 struct buffer *output)
{
	const struct isa_syntax *spelling = job->runs->spelling;
	const char *options[][2] = {
		{ "-m", spelling->objdump_machine },
		{ "-M", spelling->objdump_options },
		{ "-M", spelling->is_x86 && job->settings->intel ? "intel" : NULL },
		{ "-M", job->settings->objdump_options },
	};
	const char *arguments[6 + 2 * ARRAY_SIZE(options)] = { program, "-d", "-z", "--no-show-raw-insn" };
	size_t count = 4;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if (options[i][1]) {
			arguments[count++] = options[i][0];
			arguments[count++] = options[i][1];
		}
	}
	arguments[count] = path;
	output->size = 0;
	return child_output(arguments, output);
}

/* The host's objdump may know only its own architecture; a cross one is named for its target. */
static struct error *run_objdump(int file, const struct text_job *job, struct buffer *output)
{
	const char *chosen = job->settings->objdump;
	char path[64], cross[64];

	snprintf(path, sizeof path, "/proc/%d/fd/%d", getpid(), file);
	struct error *error = run_program(chosen ? chosen : "objdump", path, job, output);
	if (!error || chosen)
		return error;
	snprintf(cross, sizeof cross, "%s-objdump", job->runs->spelling->triple);
	struct error *second = run_program(cross, path, job, output);
	if (second)
		error = error_append(error, ", and %s", second->message);
	else
		error_destroy(error);
	error_destroy(second);
	return second ? error : NULL;
}

static struct error *spell(const struct text_job *job)
{
	struct buffer output = { 0 };
	int file = memfd_create("code", MFD_CLOEXEC);

	if (file < 0)
		return error_errno("cannot make its input");
	struct error *error = write_elf(file, job);
	if (!error)
		error = run_objdump(file, job, &output);
	if (!error) {
		buffer_string(&output);
		objdump_read_listing(output.data, job);
	}
	close(file);
	buffer_deinit(&output);
	return error;
}

const struct backend backend_objdump = { "objdump", true, NULL, spell };
