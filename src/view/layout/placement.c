#include "view/layout/placement.h"

#include "code/flow/function.h"

#define TYPE_OPERATORS "sizeof decltype typeof __typeof__ alignof offsetof"

struct declared_word {
	uint64_t hash;
	uint32_t statement;
};

/* Of one member, as numbers of statements. */
struct member_room {
	uint32_t home; /* where it is today */
	uint32_t earliest, latest;
	bool has_alternatives; /* conditionals choose between several declarations */
};

struct member_placer {
	const struct type_definition *definition;
	struct member_room *rooms; /* by member */
	struct table declared,
		used; /* the last statement that declares each word; the last member to use it */
	uint32_t last_macro; /* a statement that may declare anything */
};

static void note(struct table *words, const struct token *token, uint32_t statement)
{
	uint64_t hash = token_hash(token);

	((struct declared_word *)table_insert(words, &hash, NULL))->statement = statement;
}

static uint32_t noted(const struct table *words, const struct token *token)
{
	uint64_t hash = token_hash(token);
	const struct declared_word *word = token->kind == TOKEN_WORD ? table_find(words, &hash) : NULL;

	return word ? word->statement : NO_INDEX;
}

/* Notes more words than a type, an alias or a constant declares. That only keeps a member nearer its home. */
static void note_declared(struct member_placer *placer, const struct token *first, const struct token *last,
			  uint32_t statement)
{
	bool is_enum = false;

	for (const struct token *token = first; token < last; token++) {
		is_enum |= token_is(token, "enum");
		if (token->kind == TOKEN_WORD &&
		    (token_is_among(token + 1, "; = [ , { } : final") ||
		     (token_is(token + 1, ")") && token_is_among(token - 1, "* ("))))
			note(&placer->declared, token, statement);
		else if (!is_enum &&
			 (token_is(token, "{") || (token_is(token, "(") && !token_is(first, "typedef"))))
			token = token_closing(token);
	}
}

static void limit_member(struct member_placer *placer, uint32_t member, uint32_t statement)
{
	if (member != NO_INDEX && placer->rooms[member].home < statement)
		placer->rooms[member].latest = MIN(placer->rooms[member].latest, statement - 1);
}

/* What stands in a method's body may use a member that is declared later. */
static void note_members_used(struct member_placer *placer, const struct statement *statement, uint32_t index)
{
	const struct token *operand_end = statement->first;

	for (const struct token *token = statement->first; token < statement->last; token++) {
		if (token_is(token, "{") && !token_is_among(statement->first, "enum static constexpr"))
			token = token_closing(token);
		else if (token_is_among(token, TYPE_OPERATORS) && token >= operand_end)
			operand_end = token_closing(token + 1);
		else if (token <= operand_end || token_is(token - 1, "::"))
			limit_member(placer, definition_member_called(placer->definition, token), index);
	}
}

static void read_other(struct member_placer *placer, const struct statement *statement, uint32_t index)
{
	const struct token *first = statement->first;

	if (first->kind == TOKEN_DIRECTIVE) {
		struct token verb = token_next(first->start + 1, first->end),
			     name = token_next(verb.end, first->end);

		note(&placer->declared, &name, index);
		limit_member(placer, noted(&placer->used, &name), index);
	} else if (first->kind == TOKEN_WORD && token_is(first + 1, "(") &&
		   token_after(first + 1) == statement->last &&
		   strspn(first->start, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") >=
			   (size_t)(first->end - first->start)) {
		placer->last_macro = index;
	} else {
		note_declared(placer, first, statement->last, index);
		note_members_used(placer, statement, index);
	}
}

static void read_declarator(struct member_placer *placer, const struct declarator *declarator)
{
	const struct statement *statement = &placer->definition->statements.items[declarator->statement];
	struct member_room *room = &placer->rooms[declarator->member];

	room->has_alternatives = room->home != NO_INDEX;
	room->home = declarator->statement;
	room->earliest = MAX(room->earliest, placer->last_macro);
	for (const struct token *token = statement->first; token < statement->last; token++) {
		uint32_t declared = noted(&placer->declared, token);

		room->earliest = MAX(room->earliest, declared == NO_INDEX ? 0 : declared);
		note(&placer->used, token, declarator->member);
		if (token == statement->declarators - 1 && declarator->first > token)
			token = declarator->first - 1;
		else if (token == declarator->last)
			break;
	}
}

static void find_rooms(struct member_placer *placer)
{
	const struct type_definition *definition = placer->definition;
	const struct declarator *declarator = definition->declarators.items;

	array_for_each (room, placer->rooms, definition->type->member_count)
		*room = (struct member_room){ NO_INDEX, 0, definition->statements.count - 1, false };
	for (uint32_t i = 0; i < definition->statements.count; i++) {
		const struct statement *statement = &definition->statements.items[i];

		if (statement->kind == STATEMENT_OTHER)
			read_other(placer, statement, i);
		else if (statement->is_type_shared && definition->type->language != LANGUAGE_C)
			note_declared(placer, statement->first, statement->close + 1, i);
		for (uint32_t j = 0; j < statement->declarator_count; j++)
			read_declarator(placer, declarator++);
	}
}

static bool admits(const struct member_placer *placer, uint32_t index, const struct member_room *room,
		   bool needs_own_access)
{
	const struct statement *statements = placer->definition->statements.items,
			       *place = &statements[index];

	if (needs_own_access && place->access != statements[room->home].access)
		return false;
	if (!place->guard.depth)
		return place->kind == STATEMENT_MEMBERS || place->kind == STATEMENT_ENDIF;
	return place->kind == STATEMENT_MEMBERS && !room->has_alternatives &&
	       text_equal(place->guard.directives, statements[room->home].guard.directives);
}

/* The first place from `wanted` on, or else the last before it. */
static uint32_t nearest_place(const struct member_placer *placer, const struct member_room *room,
			      uint32_t wanted, bool needs_own_access)
{
	wanted = MIN(MAX(wanted, room->earliest), room->latest);
	for (uint32_t i = wanted; i >= room->earliest && i <= room->latest; i++)
		if (admits(placer, i, room, needs_own_access))
			return i;
	for (uint32_t i = wanted; i-- > room->earliest;)
		if (admits(placer, i, room, needs_own_access))
			return i;
	return NO_INDEX;
}

const uint32_t *placement_find(const struct type_definition *definition, const uint32_t *order,
			       uint32_t count, struct arena *arena)
{
	uint32_t members = definition->type->member_count, *places = arena_array(arena, uint32_t, count);
	struct member_placer placer = { definition, arena_array(arena, struct member_room, members),
					TABLE_OF(struct declared_word, hash),
					TABLE_OF(struct declared_word, hash), 0 };

	find_rooms(&placer);
	table_deinit(&placer.declared);
	table_deinit(&placer.used);
	for (uint32_t i = count; i > 1; i--)
		placer.rooms[order[i - 2]].latest =
			MIN(placer.rooms[order[i - 2]].latest, placer.rooms[order[i - 1]].latest);
	for (uint32_t i = 0; i < count; i++) {
		struct member_room *room = &placer.rooms[order[i]];

		room->earliest = MAX(room->earliest, i ? places[i - 1] : 0);
		places[i] = nearest_place(&placer, room, placer.rooms[members - count + i].home, true);
		/* It takes a label then, which the next such member can share. */
		if (places[i] == NO_INDEX)
			places[i] = nearest_place(&placer, room, 0, false);
		if (places[i] == NO_INDEX)
			return NULL;
	}
	return places;
}
