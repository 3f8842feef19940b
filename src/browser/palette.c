#include "browser/palette.h"

#include "base/text.h"

/* The names are S-Lang's. */
static bool read_colour(const char **text, short *colour)
{
	const char *word = *text + strspn(*text, " ");
	size_t length = strcspn(word, ", ");
	int number =
		text_word_number("default black red green brown blue magenta cyan lightgray gray brightred "
				 "brightgreen yellow brightblue brightmagenta brightcyan white",
				 word, length);

	*text = word + length + strspn(word + length, " ");
	*colour = (short)(number - 1);
	return number >= 0;
}

bool colour_pair_parse(struct colour_pair *pair, const char *text)
{
	pair->is_set = read_colour(&text, &pair->front) && *text++ == ',' &&
		       read_colour(&text, &pair->behind) && !*text;
	return pair->is_set;
}
