#include <ctype.h>

#include "base/sort.h"
#include "base/text.h"
#include "binary/kernel/kernel.h"

enum { PAGE = 4096 };

struct kallsyms_line {
	uint64_t address;
	const char *name;
	uint32_t part;
	char type;
};

typedef VEC(struct kallsyms_line) kallsyms_lines;

const struct kernel_part *kernel_view_part(const struct kernel_view *view, const char *name)
{
	/* A part's lines come together, so the newest is nearly always the one. */
	for (size_t i = view->parts.count; i; i--)
		if (text_equal(view->parts.items[i - 1].name, name))
			return &view->parts.items[i - 1];
	return NULL;
}

static uint32_t part_number(struct kernel_view *view, const char *name)
{
	const struct kernel_part *part = kernel_view_part(view, name);

	if (part)
		return part - view->parts.items;
	vec_push(&view->parts, (struct kernel_part){ name, { UINT64_MAX, 0 }, { UINT64_MAX, 0 } });
	return view->parts.count - 1;
}

/* Cuts the next word out of a line. */
static char *next_word(char **line)
{
	char *word = *line;

	while (*word && (unsigned char)*word <= ' ')
		word++;
	for (*line = word; (unsigned char)**line > ' ';)
		++*line;
	if (**line)
		*(*line)++ = '\0';
	return word;
}

/* "ADDRESS TYPE NAME [MODULE]" */
static void parse_line(struct kernel_view *view, char *line, kallsyms_lines *listing)
{
	const char *address = next_word(&line), *type = next_word(&line), *name = next_word(&line);
	char *module = next_word(&line), *end;
	struct kallsyms_line symbol = { strtoull(address, &end, 16), name, .type = *type };

	/* Mapping symbols and an assembler's local labels name nothing. */
	if (*end || !symbol.address || !*name || *name == '$' || text_starts_with(name, ".L") || type[1])
		return;
	module += *module == '[';
	*strchrnul(module, ']') = '\0';
	symbol.part = part_number(view, module);
	vec_push(listing, symbol);
}

static bool is_code(char type)
{
	return tolower(type) == 't' || tolower(type) == 'w';
}

static bool is_end_mark(const char *name)
{
	return text_equal(name, "_etext") || text_equal(name, "_einittext") || text_equal(name, "_end");
}

static bool is_bound(const char *name)
{
	return *name == '_' && (is_end_mark(name) || text_equal(name, "_text") || text_equal(name, "_stext"));
}

/* The list has no sizes. A symbol reaches to the next of its own part, or else to the end of its page. */
static uint64_t end_of(const struct kallsyms_line *symbol, const struct kallsyms_line *next)
{
	uint64_t page_end = MIN(symbol->address | (PAGE - 1), UINT64_MAX - 1) + 1;

	if (next && next->part == symbol->part && is_code(next->type) == is_code(symbol->type))
		return next->address;
	return next ? MIN(next->address, page_end) : page_end;
}

static void widen(struct range *range, const struct symbol *symbol)
{
	*range = (struct range){ MIN(range->start, symbol->start), MAX(range->end, symbol->end) };
}

/* Of aliases only the last gets a size, and so is the one shown, as in perf. */
static void add_symbol(struct kernel_view *view, const struct kallsyms_line *listed,
		       const struct kallsyms_line *next)
{
	struct kernel_part *part = &view->parts.items[listed->part];
	struct symbol symbol = { .start = listed->address,
				 .end = end_of(listed, next),
				 .raw_name = listed->name,
				 .is_function = is_code(listed->type),
				 .is_local = islower(listed->type),
				 .is_weak = listed->type == 'W' };

	if (!*part->name && is_bound(listed->name)) {
		vec_push(&view->bounds, symbol);
		if (is_end_mark(listed->name))
			return;
	}
	if (tolower(listed->type) == 'a')
		return;
	widen(symbol.is_function ? &part->code : &part->data, &symbol);
	vec_push(symbol.is_function ? &view->code.symbols : &view->data.symbols, symbol);
}

bool kallsyms_read(struct kernel_view *view, const char *path, bool is_named)
{
	struct error *error = (is_named ? file_read_named : file_read)(path, &view->text);
	kallsyms_lines listing = { 0 };

	if (error) {
		error_destroy(error);
		return false;
	}
	/* A pipe cannot be read again for an archive. */
	if (is_named)
		buffer_add(&view->copy, view->text.data, view->text.size);
	size_t start = text_bom_size(buffer_string(&view->text), view->text.size);
	for (char *rest = view->text.data + start, *line; (line = strsep(&rest, "\n"));)
		parse_line(view, line, &listing);
	vec_sort_by_key(&listing);
	vec_for_each (listed, &listing)
		add_symbol(view, listed, listed == vec_last(&listing) ? NULL : listed + 1);
	vec_deinit(&listing);
	symbol_table_settle(&view->code, NULL, 0);
	symbol_table_settle(&view->data, NULL, 0);
	view->path = xstrdup(path);
	return view->code.symbols.count;
}

static uint64_t address_among(const struct symbol *symbols, size_t count, const char *name)
{
	for (size_t i = 0; i < count; i++)
		if (text_equal(symbols[i].raw_name, name))
			return symbols[i].start;
	return 0;
}

uint64_t kernel_view_address(const struct kernel_view *view, const char *name)
{
	const struct symbol_table *const tables[] = { &view->code, &view->data };
	uint64_t address = address_among(view->bounds.items, view->bounds.count, name);

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		if (!address)
			address = address_among(tables[i]->symbols.items, tables[i]->symbols.count, name);
		if (!address)
			address = address_among(tables[i]->aliases.items, tables[i]->aliases.count, name);
	}
	return address;
}

const char *kernel_view_name(const struct kernel_view *view, uint64_t address, uint64_t *offset)
{
	const struct symbol *symbol = symbol_table_at(&view->code, address);

	if (!symbol)
		symbol = symbol_table_at(&view->data, address);
	if (!symbol)
		return NULL;
	*offset = address - symbol->start;
	return symbol->raw_name;
}
