#include "debuginfo/dwarf/templates.h"

#include "base/text.h"

/* Damaged types can nest without end. */
enum { DEEPEST_TYPE = 64, MOST_STEPS = 1 << 13 };

struct speller {
	struct buffer *out;
	struct scope_finder *scopes;
	unsigned steps, depth;
};

static bool is_argument(unsigned tag)
{
	return tag == DW_TAG_template_type_parameter || tag == DW_TAG_template_value_parameter ||
	       tag == DW_TAG_GNU_template_template_param || tag == DW_TAG_GNU_template_parameter_pack;
}

/* NULL stands for void. */
static const struct die *target_of(const struct die *die, struct die *target)
{
	return die_follow(die, AT_TYPE, target) ? target : NULL;
}

static bool ends_with(const struct buffer *out, const char *characters)
{
	return out->size && strchr(characters, out->data[out->size - 1]);
}

static void add_word(struct buffer *out, const char *word)
{
	buffer_text(out, ends_with(out, "*&(") ? "" : " ");
	buffer_text(out, word);
}

static bool needs_brackets(const struct die *target)
{
	return target && (die_tag(target) == DW_TAG_array_type || die_tag(target) == DW_TAG_subroutine_type);
}

static const char *pointer_mark(unsigned tag)
{
	return tag == DW_TAG_pointer_type	     ? "*"
	       : tag == DW_TAG_reference_type	     ? "&"
	       : tag == DW_TAG_rvalue_reference_type ? "&&"
	       : tag == DW_TAG_ptr_to_member_type    ? "::*"
						     : NULL;
}

static void add_name(struct speller *speller, const struct die *die, const char *name);
static void add_scopes(struct speller *speller, const struct die *die);
static void add_type(struct speller *speller, const struct die *type);

static void add_named_type(struct speller *speller, struct die type)
{
	struct attributes attributes;
	struct die definition;

	attributes_read(&attributes, &type);
	if (attribute_die(&attributes, AT_SIGNATURE, &definition))
		type = definition;
	const char *name = die_name(&type);

	add_scopes(speller, &type);
	if (name)
		add_name(speller, &type, name);
	else
		buffer_printf(speller->out, "(unnamed at line %ju)",
			      (uintmax_t)attribute_number(&attributes, AT_DECL_LINE, 0));
}

/* A declarator grows outwards from where a name would stand, so it is spelled in two halves. */
static void add_left(struct speller *speller, const struct die *type)
{
	struct die next;

	if (!type) {
		buffer_text(speller->out, "void");
		return;
	}
	if (speller->steps++ > MOST_STEPS || speller->depth > DEEPEST_TYPE)
		return;
	const struct die *target = target_of(type, &next);
	unsigned tag = die_tag(type);
	const char *qualifier = tag == DW_TAG_const_type      ? "const"
				: tag == DW_TAG_volatile_type ? "volatile"
							      : NULL;

	speller->depth++;
	if (pointer_mark(tag)) {
		add_left(speller, target);
		if (needs_brackets(target))
			add_word(speller->out, "(");
		add_word(speller->out, pointer_mark(tag));
	} else if (qualifier && target && pointer_mark(die_tag(target))) {
		add_left(speller, target);
		add_word(speller->out, qualifier);
	} else if (qualifier) {
		buffer_printf(speller->out, "%s ", qualifier);
		add_left(speller, target);
	} else if (needs_brackets(type) || tag == DW_TAG_restrict_type) {
		add_left(speller, target);
	} else {
		add_named_type(speller, *type);
	}
	speller->depth--;
}

static void add_bounds_or_parameters(struct speller *speller, struct die type)
{
	bool is_function = die_tag(&type) == DW_TAG_subroutine_type, is_first = true;
	struct attributes attributes;
	struct die target;

	if (is_function)
		buffer_text(speller->out, ends_with(speller->out, ")*&") ? "(" : " (");
	die_for_each_child (child, &type) {
		if (speller->steps++ > MOST_STEPS)
			break;
		attributes_read(&attributes, &child);
		if (!is_function && attribute(&attributes, AT_COUNT)) {
			buffer_printf(speller->out, "[%ju]",
				      (uintmax_t)attribute_number(&attributes, AT_COUNT, 0));
		} else if (!is_function) {
			buffer_text(speller->out, "[]");
		} else if (!attribute(&attributes, AT_ARTIFICIAL)) {
			buffer_text(speller->out, is_first ? "" : ", ");
			is_first = false;
			if (die_tag(&child) == DW_TAG_unspecified_parameters)
				buffer_text(speller->out, "...");
			else
				add_type(speller, target_of(&child, &target));
		}
	}
	buffer_text(speller->out, is_function ? ")" : "");
}

static void add_type(struct speller *speller, const struct die *type)
{
	struct die at, next;

	add_left(speller, type);
	speller->depth++;
	for (; type && speller->steps++ <= MOST_STEPS && speller->depth <= DEEPEST_TYPE;
	     type = target_of(&at, &next)) {
		unsigned tag = die_tag(type);

		at = *type;
		if (needs_brackets(&at))
			add_bounds_or_parameters(speller, at);
		else if (pointer_mark(tag))
			buffer_text(speller->out, needs_brackets(target_of(&at, &next)) ? ")" : "");
		else if (tag != DW_TAG_const_type && tag != DW_TAG_volatile_type &&
			 tag != DW_TAG_restrict_type)
			break;
	}
	speller->depth--;
}

static void add_value(struct speller *speller, const struct die *type, uint64_t value)
{
	static const struct {
		const char *type, *suffix;
	} literals[] = {
		{ "int", "" },	       { "unsigned int", "U" },
		{ "long", "L" },       { "unsigned long", "UL" },
		{ "long long", "LL" }, { "unsigned long long", "ULL" },
	};
	const char *name = type ? die_name(type) : NULL, *suffix = NULL;

	for (size_t i = 0; name && i < ARRAY_SIZE(literals); i++)
		suffix = text_equal(name, literals[i].type) ? literals[i].suffix : suffix;
	if (name && text_equal(name, "bool")) {
		buffer_text(speller->out, value ? "true" : "false");
	} else if (name && text_equal(name, "char") && value >= ' ' && value <= '~') {
		buffer_printf(speller->out, "'%c'", (char)value);
	} else if (suffix && *suffix == 'U') {
		buffer_printf(speller->out, "%ju%s", (uintmax_t)value, suffix);
	} else if (suffix) {
		buffer_printf(speller->out, "%jd%s", (intmax_t)value, suffix);
	} else {
		buffer_char(speller->out, '(');
		add_type(speller, type);
		buffer_printf(speller->out, ")%jd", (intmax_t)value);
	}
}

/* `count` is of the arguments so far. Returns whether the DIE has any, an empty pack included. */
static bool add_arguments(struct speller *speller, struct die parent, unsigned *count)
{
	bool is_template = false;

	die_for_each_child (child, &parent) {
		struct attributes attributes;
		struct die type;
		unsigned tag = die_tag(&child);

		/* A class has them first; a function, after its parameters. */
		if (speller->steps++ > MOST_STEPS ||
		    (!is_argument(tag) && tag_is_aggregate(die_tag(&parent))))
			break;
		is_template |= is_argument(tag);
		if (tag == DW_TAG_GNU_template_parameter_pack && die_tag(&parent) != tag)
			add_arguments(speller, child, count);
		if (!is_argument(tag) || tag == DW_TAG_GNU_template_parameter_pack)
			continue;
		attributes_read(&attributes, &child);
		buffer_text(speller->out, (*count)++ ? ", " : "<");
		if (attribute_text(&attributes, AT_TEMPLATE_NAME))
			buffer_text(speller->out, attribute_text(&attributes, AT_TEMPLATE_NAME));
		else if (tag == DW_TAG_template_value_parameter)
			add_value(speller, target_of(&child, &type),
				  attribute_number(&attributes, AT_CONSTANT, 0));
		else
			add_type(speller, target_of(&child, &type));
	}
	return is_template;
}

static void add_name(struct speller *speller, const struct die *die, const char *name)
{
	unsigned count = 0;

	buffer_text(speller->out, name);
	if ((!tag_is_aggregate(die_tag(die)) && die_tag(die) != DW_TAG_subprogram) ||
	    die->unit->family == UNIT_RUST || strchr(name, '<') || !add_arguments(speller, *die, &count))
		return;
	buffer_text(speller->out, !count ? "<>" : ends_with(speller->out, ">") ? " >" : ">");
}

static void add_scopes(struct speller *speller, const struct die *die)
{
	struct die scope;

	if (!unit_root(die->unit, &scope))
		return;
	for (unsigned depth = 0; depth < DEEPEST_TYPE && scope_step_towards(speller->scopes, &scope, die) &&
				 (die_tag(&scope) == DW_TAG_namespace || tag_is_aggregate(die_tag(&scope)));
	     depth++) {
		const char *name = scope_name(&scope);

		if (name) {
			add_name(speller, &scope, name);
			buffer_text(speller->out, "::");
		}
	}
}

void template_add_name(struct buffer *out, struct scope_finder *scopes, const struct die *die,
		       const char *name)
{
	add_name(&(struct speller){ out, scopes, 0, 0 }, die, name);
}

void template_add_scopes(struct buffer *out, struct scope_finder *scopes, const struct die *die)
{
	add_scopes(&(struct speller){ out, scopes, 0, 0 }, die);
}
