#include "binary/kernel/running.h"

#include <sys/utsname.h>

#include "base/text.h"
#include "binary/kernel/kernel.h"

struct build_id running_kernel_build_id(void)
{
	return live_build_id("/sys/kernel/notes");
}

/* A line of kallsyms is an address, a letter and a name. */
static uint64_t address_of(const char *kallsyms, const char *ending)
{
	const char *line = strstr(kallsyms, ending);

	while (line && line > kallsyms && line[-1] != '\n')
		line--;
	return line ? strtoull(line, NULL, 16) : 0;
}

/* A line of /proc/modules is a name, a size, three more words and an address. */
static void add_module(struct running_kernel *kernel, char *line)
{
	const char *name = strsep(&line, " "), *address = line ? strstr(line, " 0x") : NULL;
	uint64_t start = address ? strtoull(address, NULL, 16) : 0;

	if (address)
		vec_push(&kernel->parts,
			 (struct running_part){
				 arena_printf(&kernel->arena, "[%s]", name),
				 live_build_id(arena_printf(&kernel->arena,
							    "/sys/module/%s/notes/.note.gnu.build-id", name)),
				 { start, start + strtoull(line, NULL, 10) } });
}

/* Each line of modules.dep starts with a module's path and a colon. */
static void name_files(struct running_kernel *kernel, struct buffer *text)
{
	struct utsname system;

	uname(&system);
	char *rest = file_read_text(text, "/lib/modules/%s/modules.dep", system.release);
	for (char *line; (line = strsep(&rest, "\n"));) {
		char *name = module_name(strsep(&(char *){ line }, ":")), *shown = xasprintf("[%s]", name);

		vec_for_each (part, &kernel->parts)
			if (text_equal(part->name, shown))
				part->name = arena_printf(&kernel->arena, "/lib/modules/%s/%s",
							  system.release, line);
		free(shown);
		free(name);
	}
}

static int compare_starts(const void *left, const void *right)
{
	const struct running_part *a = left, *b = right;

	return COMPARE(a->code.start, b->code.start) ?: strcmp(a->name, b->name);
}

void running_kernel_read(struct running_kernel *kernel)
{
	struct buffer text = { 0 };
	const char *kallsyms = file_read_text(&text, "/proc/kallsyms");

	*kernel = (struct running_kernel){ 0 };
	vec_push(&kernel->parts,
		 (struct running_part){
			 "[kernel.kallsyms]",
			 running_kernel_build_id(),
			 { address_of(kallsyms, " _text\n") ?: address_of(kallsyms, " _stext\n"),
			   address_of(kallsyms, " _edata\n") ?: address_of(kallsyms, " _etext\n") } });
	for (char *rest = file_read_text(&text, "/proc/modules"), *line; (line = strsep(&rest, "\n"));)
		add_module(kernel, line);
	name_files(kernel, &text);
	array_sort(kernel->parts.items + 1, kernel->parts.count - 1, compare_starts);
	buffer_deinit(&text);
}

void running_kernel_deinit(struct running_kernel *kernel)
{
	vec_deinit(&kernel->parts);
	arena_deinit(&kernel->arena);
}
