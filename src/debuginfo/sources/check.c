#include "debuginfo/sources/check.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

enum {
	NEARBY_LINES = 60,
	LONGEST_LINE = 4096, /* no more of one is searched */
	LONGEST_NAME_LINES = 5,
	NEIGHBOURS_ASKED = 4, /* on either side */
	SHORTEST_PASTED_WORD = 3,
	LEAST_COLUMNS = 3, /* to prove anything by */
};

static bool is_word_byte(uint8_t byte)
{
	return byte == '_' || byte == '$' || byte >= 0x80 || isalnum(byte);
}

static struct span line_of(const struct source_text *text, uint32_t number)
{
	struct span line = source_text_line(text, number);

	line.size = MIN(line.size, LONGEST_LINE);
	while (line.size && isspace(line.data[line.size - 1]))
		line.size--;
	return line;
}

static struct span unindented(struct span line)
{
	for (; line.size && isspace(*line.data); line.size--)
		line.data++;
	return line;
}

static bool starts_with(struct span line, const char *start)
{
	return line.size >= strlen(start) && memcmp(line.data, start, strlen(start)) == 0;
}

static bool ends_with(struct span line, const char *end)
{
	return line.size >= strlen(end) && memcmp(line.data + line.size - strlen(end), end, strlen(end)) == 0;
}

static bool has_no_code(struct span line)
{
	line = unindented(line);
	const uint8_t *closing = starts_with(line, "/*") ? memmem(line.data, line.size, "*/", 2) : NULL;

	return !line.size || starts_with(line, "//") ||
	       (starts_with(line, "/*") && (!closing || closing + 2 == line.data + line.size));
}

/* Takes the next word off the front of `rest`. False if there is none. */
static bool next_word(struct span *rest, struct span *word)
{
	for (; rest->size && !is_word_byte(*rest->data); rest->size--)
		rest->data++;
	*word = (struct span){ rest->data, 0 };
	for (; rest->size && is_word_byte(*rest->data); rest->size--, rest->data++)
		word->size++;
	return word->size;
}

/* Case aside, as Fortran, Ada and Pascal have it. Stores what follows the word. */
static bool find_word(struct span line, struct span wanted, struct span *after)
{
	for (struct span word; next_word(&line, &word);)
		if (word.size == wanted.size &&
		    strncasecmp((const char *)word.data, (const char *)wanted.data, word.size) == 0) {
			*after = line;
			return true;
		}
	return false;
}

static bool has_ending(const char *path, const char *const *endings)
{
	const char *dot = strrchr(path_base(path), '.');

	for (; dot && *endings; endings++)
		if (strcasecmp(dot + 1, *endings) == 0)
			return true;
	return false;
}

/* Whether it is C or C++, whose lines fit exactly. Those of a grammar, say, fit only roughly. */
static bool is_in_c(const char *path)
{
	return has_ending(path,
			  (const char *const[]){ "c", "h", "cc", "cpp", "cxx", "hh", "hpp", "hxx", NULL });
}

static bool is_operator(const char *name)
{
	return text_starts_with(name, "operator") && !is_word_byte(name[strlen("operator")]);
}

/*
 * The word that a declaration spells out: "get" of "get<int>", "~get", "main.(*T).get" and "T::get". Empty
 * for what has no name in the source, such as a closure.
 */
static struct span written_name(const char *name)
{
	struct span rest = { (const uint8_t *)name, strcspn(name, "<[{") }, word = { 0 };

	if (is_operator(name))
		return (struct span){ rest.data, strlen("operator") };
	for (struct span next; next_word(&rest, &next);)
		word = next;
	return word;
}

/* A lambda's operator, Go's numbered closures, and what a Fortran compiler adds to a program. */
static bool may_be_made_up(const struct declared_name *declared)
{
	const char *name = declared->name;

	return is_operator(name) || (strchr(name, '.') && isdigit((unsigned char)name[strlen(name) - 1])) ||
	       (!is_in_c(declared->file->path) && (text_equal(name, "main") || text_starts_with(name, "__")));
}

static bool is_in_capitals(struct span word)
{
	size_t capitals = 0;

	for (size_t i = 0; i < word.size; i++) {
		if (islower(word.data[i]))
			return false;
		capitals += isupper(word.data[i]) != 0;
	}
	return capitals > 1;
}

static bool holds(struct span line, const char *text)
{
	return memmem(line.data, line.size, text, strlen(text));
}

/*
 * Whether a line may declare what it does not name: through a macro, known by its capitals or by standing
 * where a definition would; through Rust's attributes and macros; by inheriting constructors.
 */
static bool may_declare_unnamed(struct span line)
{
	struct span rest = unindented(line), word;

	if (starts_with(rest, "#") || starts_with(rest, "using ") || holds(line, "fn $") || holds(line, "!("))
		return true;
	bool is_call =
		next_word(&rest, &word) && word.data == line.data && starts_with(unindented(rest), "(");
	for (rest = line; !is_call && next_word(&rest, &word);)
		is_call = is_in_capitals(word) && (!rest.size || starts_with(unindented(rest), "("));
	return is_call;
}

/* As `DEFINE(item)` makes item_push, and a renaming z_inflate of inflate or `put` of pool_put. */
static bool has_part_of(struct span line, struct span name)
{
	for (struct span word; next_word(&line, &word);)
		if (unindented(line).size && strchr("(,)", *unindented(line).data) &&
		    (word.size < name.size
			     ? word.size >= SHORTEST_PASTED_WORD &&
				       memmem(name.data, name.size, word.data, word.size)
			     : word.size > name.size && word.data[word.size - name.size - 1] == '_' &&
				       memcmp(word.data + word.size - name.size, name.data, name.size) == 0))
			return true;
	return false;
}

static bool is_on_line(const struct source_text *text, uint32_t number, struct span name)
{
	struct span line = line_of(text, number), after;

	/* GCC gives the line where a qualified name starts. */
	for (uint32_t more = 0;
	     more < LONGEST_NAME_LINES && !find_word(line, name, &after) &&
	     (ends_with(line, "::") || (ends_with(line, ",") && (more || holds(line, "<"))));
	     more++)
		line = line_of(text, ++number);
	return find_word(line, name, &after) && !has_no_code(line);
}

static bool is_defined_nearby(const struct source_text *text, uint32_t number, struct span name)
{
	for (uint32_t at = number - MIN(number - 1, NEARBY_LINES), left = 2 * NEARBY_LINES; left--; at++) {
		struct span line = line_of(text, at), after;

		if (find_word(line, name, &after) && starts_with(unindented(after), "(") &&
		    !has_no_code(line) && (line.data == unindented(line).data || ends_with(line, "{")) &&
		    !ends_with(line, ";"))
			return true;
	}
	return false;
}

struct name_tally tally_names(const struct source_text *text, const struct declared_name *names, size_t count)
{
	struct name_tally tally = { 0 };

	array_for_each (declared, names, count) {
		struct span name = written_name(declared->name), line = line_of(text, declared->line);

		/* The copies of a template, or all that one macro makes, count as one. */
		if (!name.size || (declared > names && declared[-1].line == declared->line))
			continue;
		if (is_on_line(text, declared->line, name)) {
			tally.found++;
		} else if (may_be_made_up(declared)) {
			continue;
		} else if (has_no_code(line) || (!may_declare_unnamed(line) && !has_part_of(line, name))) {
			tally.absent++;
			tally.moved +=
				tally.absent <= NEARBY_LINES && is_defined_nearby(text, declared->line, name);
		}
	}
	return tally;
}

/* How well the lines and columns of a function's code fit a text. */
struct position_tally {
	uint32_t count, on_no_code, past_end;
	uint32_t with_column, on_token; /* of those whose column is not the first */
	uint32_t like_instruction;
	struct code_position first;
};

static int compare_positions(const void *left, const void *right)
{
	const struct code_position *a = left, *b = right;

	return COMPARE(a->line, b->line) ?: COMPARE(a->column, b->column) ?: COMPARE(a->address, b->address);
}

static bool starts_token(struct span line, uint32_t column)
{
	return column <= line.size && !isspace(line.data[column - 1]) &&
	       !(is_word_byte(line.data[column - 1]) && is_word_byte(line.data[column - 2]));
}

static struct position_tally tally_positions(const struct source_text *text,
					     const struct source_question *question)
{
	code_positions positions = { 0 };
	struct position_tally tally = { 0 };

	positions_of_code(question->debuginfo,
			  (struct range){ question->function->start, question->function->end },
			  question->file, &positions);
	vec_sort(&positions, compare_positions);
	vec_for_each (position, &positions) {
		bool is_new_line = position == positions.items || position[-1].line != position->line;
		struct span line = line_of(text, position->line);

		if (position->column > 1 && position->column < LONGEST_LINE &&
		    (is_new_line || position[-1].column != position->column)) {
			tally.with_column++;
			tally.on_token += starts_token(line, position->column);
		}
		if (!is_new_line)
			continue;
		tally.first = tally.count++ ? tally.first : *position;
		tally.on_no_code += has_no_code(line);
		tally.past_end += position->line > source_text_line_count(text) + 1;
		tally.like_instruction +=
			line.size && isspace(*line.data) && memchr(line.data, ',', line.size);
	}
	vec_deinit(&positions);
	return tally;
}

static bool positions_contradict(struct position_tally tally, const struct source_question *question)
{
	uint32_t off_token = tally.with_column - tally.on_token;

	if (!is_in_c(question->file->path))
		return (tally.on_no_code + tally.past_end) * 3 > tally.count;
	/* Columns count only after an edit, since those of preprocessed input are not the file's. */
	return tally.past_end || tally.on_no_code * 16 > tally.count ||
	       (question->is_newer && off_token * 8 > tally.with_column);
}

/* Whether a function's name is on its first line of code or above. A JIT's names have several words. */
static bool is_named_above(const struct source_text *text, uint32_t first_line, const char *name)
{
	struct span rest = { (const uint8_t *)name, strcspn(name, "<[") }, word, after;

	while (next_word(&rest, &word)) {
		/* OCaml numbers its symbols. */
		const uint8_t *number = memrchr(word.data, '_', word.size);
		struct span stem = { word.data, number && isdigit(number[1]) ? (size_t)(number - word.data)
									     : word.size };

		for (uint32_t back = 0; stem.size > 1 && back < MIN(first_line, NEARBY_LINES); back++) {
			struct span line = line_of(text, first_line - back);

			if (!has_no_code(line) &&
			    (find_word(line, word, &after) || find_word(line, stem, &after)))
				return true;
		}
	}
	return false;
}

/* For code without declarations: that of an assembler, a JIT compiler, Go, OCaml or -gline-tables-only. */
static bool is_named_in(const struct source_text *text, const struct source_question *question,
			struct code_position first)
{
	struct binary *binary = question->binary;
	const struct frame *frame = debuginfo_frame_at(question->debuginfo, first.address);
	size_t count;
	const struct symbol *symbols = binary_symbols(binary, &count);
	size_t own = (size_t)(question->function - symbols);

	if (first.line &&
	    is_named_above(text, first.line,
			   frame ? frame->name : binary_symbol_name(binary, question->function)))
		return true;
	for (size_t i = own - MIN(own, NEIGHBOURS_ASKED); i <= own + NEIGHBOURS_ASKED && i < count; i++) {
		struct source_location entry = debuginfo_line_at(question->debuginfo, symbols[i].start);

		if (entry.file == question->file &&
		    is_named_above(text, entry.line, binary_symbol_name(binary, &symbols[i])))
			return true;
	}
	return false;
}

/* One name in a file that is not even called like a source, such as "root" in /etc/passwd, proves nothing. */
static bool is_called_like_source(const char *path)
{
	return is_in_c(path) ||
	       has_ending(path, (const char *const[]){
					"s",   "asm", "inc",   "def",  "inl", "ipp",   "tcc", "y",   "yy",
					"l",   "ll",  "re",    "rl",   "m",   "mm",    "cu",  "rs",  "go",
					"zig", "d",   "ml",    "f",    "f90", "f95",   "f03", "adb", "ads",
					"pas", "pp",  "swift", "js",   "mjs", "cjs",   "ts",  "py",  "pyx",
					"rb",  "php", "lua",   "java", "kt",  "scala", "cs",  "jl",  "erl",
					"nim", "hs",  "wat",   "cob",  "cbl", NULL });
}

static bool is_proven_otherwise(const struct source_text *text, const struct source_question *question,
				struct position_tally positions)
{
	declared_names inner = { 0 };

	declarations_inside_function(question->debuginfo, question->function->start, question->file, &inner);
	struct name_tally names = tally_names(text, inner.items, inner.count);
	vec_deinit(&inner);
	if (names.found > names.absent ||
	    (positions.with_column >= LEAST_COLUMNS && positions.on_token * 4 >= positions.with_column * 3))
		return true;
	if (!is_called_like_source(question->file->path))
		return false;
	return (positions.with_column && positions.on_token == positions.with_column) ||
	       is_named_in(text, question, positions.first) ||
	       (has_ending(question->file->path, (const char *const[]){ "s", "asm", NULL }) &&
		positions.like_instruction * 2 > positions.count);
}

/* Go's debug data may lack a declaration's line. It is the last `func` above the function's entry. */
static struct declared_name own_declaration(const struct source_text *text,
					    const struct source_question *question)
{
	uint64_t start = question->function->start;
	struct declared_name own = declaration_of_function(question->debuginfo, start);

	if (own.file || !text_ends_with(question->file->path, ".go"))
		return own;
	const struct frame *frame = debuginfo_frame_at(question->debuginfo, start);
	struct source_location entry = debuginfo_line_at(question->debuginfo, start);
	uint32_t line = entry.file == question->file ? MIN(entry.line, source_text_line_count(text)) : 0;
	while (line && !starts_with(line_of(text, line), "func "))
		line--;
	return (struct declared_name){ line && !(frame && frame->caller) ? entry.file : NULL,
				       binary_symbol_name(question->binary, question->function), line };
}

enum source_verdict source_check(const struct source_text *text, const struct source_question *question)
{
	struct declared_name own = own_declaration(text, question);
	struct name_tally of_own = tally_names(text, &own, own.file == question->file);
	struct name_tally of_unit = question->of_unit;
	bool is_proven = (of_unit.found || of_own.found) &&
			 (of_unit.found > 1 || is_called_like_source(question->file->path));

	if (of_unit.moved || of_own.moved || of_unit.absent * 3 > of_unit.found + of_unit.absent ||
	    (of_own.absent && is_in_c(question->file->path) && of_unit.absent * 16 > of_unit.found))
		return SOURCE_CONTRADICTED;
	/* A function has code from dozens of headers, and each look at its lines walks them all. */
	if (is_proven && own.file != question->file)
		return SOURCE_FITS;
	struct position_tally positions = tally_positions(text, question);
	if (positions_contradict(positions, question))
		return SOURCE_CONTRADICTED;
	return is_proven || is_proven_otherwise(text, question, positions) ? SOURCE_FITS : SOURCE_UNPROVEN;
}
