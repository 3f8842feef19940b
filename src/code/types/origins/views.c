/*
 * A view is a pointer and a length that own nothing: a string_view, a slice, or a program's own struct of
 * that shape. Its type says little about the bytes, so the pointer is followed on to whoever made the view.
 */
#include "base/text.h"
#include "code/types/origins/tracing.h"

static bool points_to_constants(const struct type *type)
{
	if (type->kind != TYPE_POINTER || type_is_aggregate(type_element(type_target(type))))
		return false;
	for (type = type->target; type != type->bare; type = type->target)
		if (type->kind == TYPE_QUALIFIED && text_equal(type->name, "const"))
			return true;
	return false;
}

bool type_is_view(const struct type *type, unsigned word, const struct data_path *pointer)
{
	if (type->kind != TYPE_STRUCT || type->size != 2 * (uint64_t)word)
		return false;
	if (type_is_of_library(type))
		return pointer->link == LINK_ELEMENTS && !pointer->members;
	const struct member *members = type_members(type);

	return type->member_count == 2 && points_to_constants(members[0].type->bare) &&
	       members[1].type->bare->kind == TYPE_INTEGER && members[1].type->size == word;
}

static bool may_fill(const struct typing *typing, const struct call_values *call, int64_t view)
{
	if (!call || (!call->callee.prototype && call->callee.via == REG_NONE) ||
	    (call->callee.prototype && !call->callee.prototype->follows_abi))
		return true;
	array_for_each (passed, typing->values.passed + call->first_passed, call->passed_count)
		if (form_of(typing, passed->value).root == VALUE_FRAME &&
		    form_of(typing, passed->value).offset == view)
			return true;
	return false;
}

/* For walk_back(). The pointee's offset is that of the view in the frame. */
static bool find_store(struct origin_search *search, uint32_t insn, UNUSED uint32_t what,
		       struct pointee pointee, struct data_path *path)
{
	const struct typing *typing = search->function->typing;
	int64_t view = pointee.offset, word = offset_sum(view, pointee.view_offset);

	*path = path_of_kind(ROOT_NONE);
	if (insn == NO_INDEX)
		return true;
	const struct insn *decoded = &typing->subject.function->insns[insn];
	if (decoded->flow == FLOW_CALL)
		return may_fill(typing, search->function->calls[insn], view);
	for (unsigned i = 0; i < decoded->access_count; i++) {
		uint32_t access = typing->values.insns[insn].first_access + i;
		struct linear address = values_address(&typing->values, access);

		if (!(decoded->accesses[i].flags & ACCESS_WRITE) || address.root != VALUE_FRAME ||
		    (uint64_t)word - address.offset >= decoded->accesses[i].size)
			continue;
		pointee = (struct pointee){ pointee.type, .is_element = pointee.is_element };
		if (address.offset == word)
			*path = trace_value(search, typing->values.accesses[access].stored, insn, pointee);
		return true;
	}
	return false;
}

struct data_path trace_view(struct origin_search *search, struct linear start, uint32_t insn,
			    struct pointee pointee)
{
	struct path_texts *texts = &search->finder->texts;
	const struct type *view = pointee.view;
	struct probe probe = { pointee.view_offset, search->function->typing->subject.isa->pointer_size,
			       .is_float = false };
	struct member_path inside = path_through(texts, view, probe, -1, NULL);
	struct data_path object = trace_object(search, start, insn, (struct pointee){ .type = view });
	bool is_member = !object.is_loose &&
			 (object.kind == ROOT_GLOBAL || (object.kind == ROOT_TYPE && object.members));
	struct pointers_found pointers = { 0 };

	if (start.root == VALUE_FRAME && !is_member) {
		pointee.offset = start.offset;
		struct data_path stored = walk_back(search, insn, find_store, 0, pointee);

		if (stored.kind >= (inside.own.kind ? ROOT_TYPE : ROOT_ANY) || stored.parameter)
			return stored;
	}
	fit_pointers(view, probe.offset, NULL, &pointers);
	struct data_path path =
		path_through_pointer(texts, path_inside_object(texts, object, &inside), &pointers, pointee);

	if (!object.parameter || path_has_steps(&object) || object.sought.is_element)
		return path;
	path.parameter = object.parameter;
	path.sought = (struct pointee){ pointee.type, view, object.sought.offset, pointee.view_offset,
					.is_element = pointee.is_element };
	path.own_length = path.members ? MIN(strlen(path.members), UINT8_MAX) : 0;
	return path.own_length < UINT8_MAX ? path : path_of_kind(ROOT_NONE);
}
