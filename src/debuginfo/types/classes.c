#include "debuginfo/types/classes.h"

#include "debuginfo/dwarf/operations.h"
#include "debuginfo/types/die_types.h"

enum { PASSING_UNASKED, PASSING_BY_VALUE, PASSING_BY_ADDRESS };

static bool is_class(const struct type *type)
{
	return type_is_aggregate(type) && type->language == LANGUAGE_CXX && !type->is_declaration;
}

static bool takes_only_its_own_class(const struct type *type, struct die method)
{
	unsigned count = 0;
	bool is_own = false;

	die_for_each_child (child, &method) {
		struct attributes attributes;

		if (die_tag(&child) != DW_TAG_formal_parameter || die_has(&child, AT_ARTIFICIAL))
			continue;
		attributes_read(&attributes, &child);
		const struct type *taken = die_types_of((struct die_types *)type->loader, &attributes)->bare;

		is_own = taken->kind == TYPE_POINTER && *taken->name == '&' &&
			 type_same(type_target(taken)->bare, type);
		count++;
	}
	return count == 1 && is_own;
}

/* A virtual method, or a destructor or a copying or moving constructor that the source spells out. */
static bool needs_address(const struct type *type, const char *class_name, const struct die *method)
{
	struct attributes attributes;

	attributes_read(&attributes, method);
	const char *name = attribute_text(&attributes, AT_NAME);
	size_t length = strcspn(class_name, "<");

	if (attribute(&attributes, AT_VTABLE_SLOT))
		return true;
	if (!name || attribute(&attributes, AT_ARTIFICIAL) || attribute(&attributes, AT_DELETED) ||
	    attribute_number(&attributes, AT_DEFAULTED, DW_DEFAULTED_no) == DW_DEFAULTED_in_class)
		return false;
	return *name == '~' || (strncmp(name, class_name, length) == 0 && !name[length] &&
				takes_only_its_own_class(type, *method));
}

static bool is_passed_by_address(const struct type *type, unsigned depth);

static bool find_passing(const struct type *type, unsigned depth)
{
	struct die die = die_of_type(type);
	struct attributes attributes;

	attributes_read(&attributes, &die);
	/* clang says it. */
	if (attribute(&attributes, AT_CONVENTION))
		return attribute_number(&attributes, AT_CONVENTION, 0) == DW_CC_pass_by_reference;
	for (uint32_t i = 0; type_members(type) && i < type->member_count; i++)
		if (is_passed_by_address(type_element(type->members[i].type), depth + 1))
			return true;
	const char *name = die_name(&die);

	die_for_each_child (child, &die)
		if (name && die_tag(&child) == DW_TAG_subprogram && needs_address(type, name, &child))
			return true;
	return type->has_virtual_base || type->has_undescribed_member;
}

static bool is_passed_by_address(const struct type *type, unsigned depth)
{
	if (!is_class(type) || depth == TYPE_MAX_DEPTH)
		return false;
	if (type->passing == PASSING_UNASKED) {
		struct type *own = (struct type *)type;

		own->passing = PASSING_BY_VALUE; /* what a class that holds itself will find */
		if (find_passing(type, depth))
			own->passing = PASSING_BY_ADDRESS;
	}
	return type->passing == PASSING_BY_ADDRESS;
}

bool class_is_passed_by_address(const struct type *type)
{
	return is_passed_by_address(type, 0);
}

static bool declares_slot(const struct type *type, uint64_t slot, struct die *method)
{
	struct die die = die_of_type(type);

	die_for_each_child (child, &die) {
		struct attributes attributes;
		struct operations place;

		if (!die_has(&child, AT_VTABLE_SLOT))
			continue;
		attributes_read(&attributes, &child);
		if (operations_of(&place, attribute(&attributes, AT_VTABLE_SLOT)) && place.count == 1 &&
		    place.list->code == DW_OP_constu && place.list->number == slot) {
			*method = child;
			return true;
		}
	}
	return false;
}

bool class_virtual_method(const struct type *type, uint64_t offset, uint64_t slot, struct die *method)
{
	for (unsigned depth = 0; depth < TYPE_MAX_DEPTH && is_class(type); depth++) {
		const struct member *member = type_member_at(type, offset);

		if (!offset && declares_slot(type, slot, method))
			return true;
		if (!member || !(type = type_element(member->type))->size)
			break;
		offset = (offset - member->offset) % type->size;
	}
	return false;
}
