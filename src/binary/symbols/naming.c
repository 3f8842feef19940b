/* The names that a symbol is shown by, each made on first use. */
#include "binary/symbols/table.h"

#include "base/buffer.h"
#include "base/names.h"
#include "base/text.h"
#include "binary/symbols/demangle.h"

enum { MOST_FOLDED_NAMED = 3 };

/* To be freed; NULL if it is the raw name. */
static char *spell(const char *raw_name, enum name_length length)
{
	return length == NAME_TITLE ? demangle_as_title(raw_name)
				    : demangle(raw_name, length == NAME_SIGNATURE);
}

/*
 * Whether a symbol may be a function of its own in the source, and not a second name that its author gave to
 * one. In C such a name is mostly weak or starts with an underscore, and a compiler folds only local
 * functions.
 */
static bool may_be_folded(const struct symbol_table *table, const struct symbol *symbol)
{
	if (symbol->is_plt || symbol->is_untyped || !symbol->is_function)
		return false;
	if (mangling_of(symbol->raw_name) != MANGLING_NONE)
		return true;
	return !symbol->is_weak && symbol->raw_name[0] != '_' &&
	       (table->folding == FOLDING_BY_LINKER || symbol->is_local);
}

/* A version and an indirect function are always declared as aliases. */
static bool is_declared_alias(const struct symbol *symbol)
{
	return symbol->is_ifunc || strchr(symbol->raw_name, '@');
}

/* Demangled, which makes a constructor's variants one, and without the suffix of a copy or a local alias. */
static const char *intern_function(struct names *known, const char *raw_name)
{
	const char *local = strstr(raw_name, "$local");
	size_t length = local ? (size_t)(local - raw_name) : strlen(raw_name);

	/* Rust's older names have dots of their own. */
	if (mangling_of(raw_name) == MANGLING_NONE)
		length = MIN(length, strcspn(raw_name, "."));
	char *stem = xstrndup(raw_name, length), *title = spell(stem, NAME_TITLE);
	char *clone = title ? strstr(title, " [clone ") : NULL;
	if (clone)
		*clone = '\0';
	const char *name = names_intern(known, title ? title : stem);
	free(title);
	free(stem);
	return name;
}

/* Appends " (or other, another)" if other functions were folded into this one. */
static void add_folded(struct buffer *title, const struct symbol_table *table, const struct symbol *symbol,
		       bool demangled)
{
	size_t count;
	const struct symbol *aliases = symbol_table_aliases(table, symbol, &count);
	struct names known = { 0 };
	VEC(const char *) others = { 0 };

	if (!may_be_folded(table, symbol) || is_declared_alias(symbol))
		return;
	for (size_t i = 0; i < count; i++)
		if (is_declared_alias(&aliases[i]))
			return;
	intern_function(&known, symbol->raw_name);
	for (size_t i = 0; i < count; i++) {
		size_t before = known.by_hash.count;

		if (!may_be_folded(table, &aliases[i]) || text_equal(aliases[i].raw_name, symbol->raw_name))
			continue;
		const char *name = intern_function(&known, aliases[i].raw_name);
		if (known.by_hash.count > before)
			vec_push(&others, demangled ? name : aliases[i].raw_name);
	}
	vec_sort(&others, text_compare_items);
	for (size_t i = 0; i < MIN(others.count, MOST_FOLDED_NAMED); i++)
		buffer_printf(title, "%s%s", i ? ", " : " (or ", others.items[i]);
	if (others.count > MOST_FOLDED_NAMED)
		buffer_printf(title, " and %zu more", others.count - MOST_FOLDED_NAMED);
	if (others.count)
		buffer_char(title, ')');
	vec_deinit(&others);
	names_deinit(&known);
}

bool symbol_table_is_folded(const struct symbol_table *table, const struct symbol *symbol)
{
	struct buffer others = { 0 };

	if (symbol->has_aliases && table->folding == FOLDING_BY_LINKER)
		add_folded(&others, table, symbol, false);
	bool is_folded = others.size;
	buffer_deinit(&others);
	return is_folded;
}

/* To be freed; NULL if it is the raw name. */
static char *make_name(const struct symbol_table *table, const struct symbol *symbol, bool demangled,
		       enum name_length length)
{
	bool may_have_folded = length == NAME_TITLE && symbol->has_aliases && table->folding != FOLDING_NONE;
	char *name = demangled ? spell(symbol->raw_name, length) : NULL;
	struct buffer text = { 0 };

	if (!symbol->is_plt && !may_have_folded)
		return name;
	buffer_text(&text, name ? name : symbol->raw_name);
	free(name);
	if (symbol->is_plt)
		buffer_text(&text, "@plt");
	else
		add_folded(&text, table, symbol, demangled);
	return buffer_release(&text);
}

const char *symbol_table_name(struct symbol_table *table, const struct symbol *symbol, bool demangled,
			      enum name_length length)
{
	_Atomic(char *) *slot = &table->shown[NAME_LENGTH_COUNT * (symbol - table->symbols.items) + length];
	char *name = *slot, *other = NULL;

	if (name)
		return name;
	if (!(name = make_name(table, symbol, demangled, length)))
		return symbol->raw_name;
	if (atomic_compare_exchange_strong(slot, &other, name))
		return name;
	free(name);
	return other;
}
