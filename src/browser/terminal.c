#include "browser/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <unistd.h>

#include "base/halt.h"
#include "base/text.h"

#include <term.h> /* last, since it makes macros of words such as "lines" */

enum { ESCAPE_MILLISECONDS = 40, DEFAULT_COLOUR = -1, DELETE = 127 };

/* Of 256 colours, those that can be read on black and on white; of 8; and where there are none. */
static const struct look {
	short rich, basic;
	attr_t always, without_colour;
} looks[LOOK_COUNT] = {
	[STYLE_PLAIN] = { DEFAULT_COLOUR, DEFAULT_COLOUR, 0, 0 },
	[STYLE_BOLD] = { DEFAULT_COLOUR, DEFAULT_COLOUR, A_BOLD, 0 },
	[STYLE_FAINT] = { 245, DEFAULT_COLOUR, 0, A_DIM },
	[STYLE_HOT] = { 203, COLOR_RED, A_BOLD, 0 },
	[STYLE_WARM] = { 71, COLOR_GREEN, 0, 0 },
	[STYLE_SOURCE] = { 38, COLOR_CYAN, 0, 0 },
	[STYLE_NOTE] = { 140, COLOR_MAGENTA, 0, 0 },
	[STYLE_ACCENT] = { 178, COLOR_YELLOW, A_BOLD, 0 },
	[STYLE_HEAT] = { 67, COLOR_BLUE, 0, 0 },
	{ 71, COLOR_GREEN, 0, 0 },
	{ 142, COLOR_YELLOW, 0, 0 },
	{ 178, COLOR_YELLOW, 0, 0 },
	{ 208, COLOR_RED, 0, 0 },
	{ 203, COLOR_RED, 0, 0 },
	[STYLE_JUMP] = { 178, COLOR_YELLOW, A_BOLD, 0 },
	[STYLE_LABEL] = { DEFAULT_COLOUR, DEFAULT_COLOUR, 0, 0 },
	[STYLE_ADDRESS] = { 245, DEFAULT_COLOUR, 0, A_DIM },
};

static const struct backdrop {
	short behind, plain; /* of 256 colours */
	attr_t otherwise;
} backdrops[SHADE_COUNT] = {
	[SHADE_NONE] = { DEFAULT_COLOUR, DEFAULT_COLOUR, 0 },
	[SHADE_LINKED] = { 236, 253, A_BOLD },
	[SHADE_SELECTED] = { 239, 231, A_REVERSE },
	[SHADE_BAR] = { 237, 253, A_REVERSE },
};

static const char *const glyphs[GLYPH_COUNT][2] = {
	[GLYPH_SPACE] = { " ", " " },
	[GLYPH_CURSOR] = { ">", "▶" },
	[GLYPH_LINK] = { ":", "▎" },
	[GLYPH_CUT] = { "~", "…" },
	[GLYPH_UPRIGHT] = { "|", "│" },
	[GLYPH_RULE] = { "-", "─" },
	[GLYPH_TOP_CORNER] = { ",", "┌" },
	[GLYPH_BOTTOM_CORNER] = { "`", "└" },
	[GLYPH_ARROW_HEAD] = { ">", "→" },
	[GLYPH_UP] = { "^", "↑" },
	[GLYPH_DOWN] = { "v", "↓" },
	[GLYPH_OUT] = { ">", "→" },
	[GLYPH_BACK] = { "<", "←" },
	[GLYPH_INPUT] = { "*", "●" },
	[GLYPH_DOT] = { ".", "·" },
	[GLYPH_THUMB] = { "|", "▐" },
	[GLYPH_HEAT] = { "-", "░" },
	{ ":", "▒" },
	{ "=", "▒" },
	{ "*", "▓" },
	{ "#", "▓" },
	{ "@", "█" },
	[GLYPH_EIGHTH] = { " ", "▏" },
	{ ".", "▎" },
	{ ".", "▍" },
	{ ":", "▌" },
	{ ":", "▋" },
	{ "#", "▊" },
	{ "#", "▉" },
	{ "#", "█" },
};

struct error *terminal_check(void)
{
	int found;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return error_create("the browser needs a terminal for its input and its output. Use --stdio");
	if (setupterm(NULL, STDOUT_FILENO, &found) != OK)
		return error_create("the terminal's type is unknown. Set TERM, or use --stdio");
	bool can_move = cursor_address;
	del_curterm(cur_term);
	return can_move ? NULL
			: error_create("this terminal cannot move its cursor. Set TERM, or use --stdio");
}

static short pair_number(enum shade shade, int style)
{
	return (short)(1 + shade * LOOK_COUNT + style);
}

static attr_t attributes_for(enum shade shade, enum style style, int colours)
{
	const struct look *look = &looks[style];
	const struct backdrop *backdrop = &backdrops[shade];
	short pair = pair_number(shade, style);

	if (colours >= 256) {
		init_pair(pair, look->rich == DEFAULT_COLOUR ? backdrop->plain : look->rich,
			  backdrop->behind);
		return look->always | COLOR_PAIR(pair);
	}
	if (backdrop->otherwise == A_REVERSE)
		return A_REVERSE;
	if (colours >= 8 && look->basic != DEFAULT_COLOUR &&
	    init_pair(pair, look->basic, DEFAULT_COLOUR) == OK)
		return look->always | backdrop->otherwise | COLOR_PAIR(pair);
	return look->always | backdrop->otherwise | look->without_colour;
}

static void restore(void)
{
	if (!isendwin())
		endwin();
}

static void restore_on_signal(UNUSED int number)
{
	restore();
}

static void restore_and_end(int number)
{
	restore();
	raise(number);
}

/* A signal that is ignored, or that someone handles already, is left alone. Curses sees to Ctrl-Z. */
static void guard_against_ends(void)
{
	static const int signals[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2,
				       SIGALRM, SIGXCPU, SIGABRT, SIGFPE,  SIGILL,  SIGSEGV };
	struct sigaction action = { .sa_handler = restore_and_end, .sa_flags = SA_RESETHAND }, old;

	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (sigaction(signals[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
	sigaction(SIGNAL_BEFORE_HALT, &(struct sigaction){ .sa_handler = restore_on_signal }, NULL);
	atexit(restore);
}

struct error *terminal_open(struct terminal *terminal, bool uses_colour)
{
	*terminal = (struct terminal){ 0 };
	if (!setlocale(LC_CTYPE, ""))
		setlocale(LC_CTYPE, "C");
	terminal->has_unicode = text_equal(nl_langinfo(CODESET), "UTF-8");
	guard_against_ends();
	if (!(terminal->screen = newterm(NULL, stdout, stdin)))
		return error_create("the terminal cannot be set up. Set TERM, or use --stdio");
	cbreak();
	noecho();
	keypad(stdscr, true);
	set_escdelay(ESCAPE_MILLISECONDS);
	curs_set(0);

	terminal->colours = uses_colour && start_color() == OK && use_default_colors() == OK ? COLORS : 0;
	for (enum shade shade = 0; shade < SHADE_COUNT; shade++)
		for (int style = 0; style < LOOK_COUNT; style++)
			terminal->attributes[shade][style] = attributes_for(shade, style, terminal->colours);
	return NULL;
}

/* With eight colours, a bright one is bold. A role has one pair of colours, whatever styles it covers. */
static void paint(struct terminal *terminal, enum shade shade, int first, int last, struct colour_pair pair)
{
	enum { BASIC = 8 };
	short count = terminal->colours > BASIC ? 2 * BASIC : BASIC;
	short number = pair_number(shade, first);

	if (!pair.is_set || !terminal->colours ||
	    init_pair(number, (short)(pair.front % count), (short)(pair.behind % count)) != OK)
		return;
	for (int style = first; style <= last; style++)
		terminal->attributes[shade][style] =
			COLOR_PAIR(number) | (pair.front >= count ? A_BOLD : looks[style].always);
}

void terminal_paint(struct terminal *terminal, const struct palette *palette)
{
	const struct colour_pair *pairs = palette->pairs;

	paint(terminal, SHADE_NONE, STYLE_PLAIN, STYLE_BOLD, pairs[COLOUR_NORMAL]);
	paint(terminal, SHADE_NONE, STYLE_HOT, STYLE_HOT, pairs[COLOUR_TOP]);
	paint(terminal, SHADE_NONE, STYLE_WARM, STYLE_WARM, pairs[COLOUR_MEDIUM]);
	paint(terminal, SHADE_NONE, STYLE_JUMP, STYLE_JUMP, pairs[COLOUR_ARROWS]);
	paint(terminal, SHADE_NONE, STYLE_LABEL, STYLE_ADDRESS, pairs[COLOUR_ADDRESS]);
	paint(terminal, SHADE_SELECTED, 0, LOOK_COUNT - 1, pairs[COLOUR_SELECTED]);
	paint(terminal, SHADE_BAR, 0, LOOK_COUNT - 1, pairs[COLOUR_ROOT]);
}

void terminal_close(struct terminal *terminal)
{
	restore();
	delscreen(terminal->screen);
	buffer_deinit(&terminal->escaped);
	setlocale(LC_CTYPE, "C.UTF-8");
}

int terminal_key(int milliseconds)
{
	wtimeout(stdscr, milliseconds);
	int key = wgetch(stdscr);

	if (key == ERR)
		return isatty(STDIN_FILENO) ? KEY_NOTHING : KEY_HUNG_UP;
	if (key == KEY_ENTER || key == '\r')
		return '\n';
	return key == DELETE || key == '\b' ? KEY_BACKSPACE : key;
}

const char *terminal_glyph(const struct terminal *terminal, enum glyph glyph)
{
	return glyphs[glyph][terminal->has_unicode];
}
