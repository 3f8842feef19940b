/*
 * An objdump process. The code goes to it as an ELF file in memory, with a section at its true address for
 * each run, so that one process serves any number of functions, from any binaries or from none.
 */
#include <elf.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/io/child.h"
#include "binary/elf/image.h"
#include "isa/text/objdump_listing.h"

/* A section is named by its run's index. */
static struct error *write_elf(int file, const struct text_job *job)
{
	const struct text_run *runs = job->runs;
	struct binary_format format = { runs->isa->elf_machine, runs->isa->pointer_size == 8,
					.big_endian = runs->spelling->big_endian };
	struct image_section *sections = arena_array(job->arena, struct image_section, job->count);
	struct buffer image = { 0 };

	for (size_t i = 0; i < job->count; i++)
		sections[i] =
			(struct image_section){ arena_printf(job->arena, "%zu", i), SHF_ALLOC | SHF_EXECINSTR,
						runs[i].insns->address, runs[i].code };
	elf_image_write(&image, format, sections, job->count);
	struct error *error = write(file, image.data, image.size) == (ssize_t)image.size
				      ? NULL
				      : error_errno("cannot write its input");
	buffer_deinit(&image);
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
