/*
 * The terminal, through curses: its keys, its colours and its symbols. Nothing is told by colour alone, and
 * each symbol has a stand-in in ASCII. The terminal is restored however the program ends, signals included.
 */
#pragma once

#define NCURSES_NOMACROS
#include <curses.h>

#include "base/error.h"
#include "browser/palette.h"
#include "view/cell.h"

/* After the styles of cells come those of heat, the coolest first, and those of a listing's margin. */
enum { HEAT_LEVELS = 6, STYLE_HEAT = STYLE_COUNT, LOOK_COUNT = STYLE_HEAT + HEAT_LEVELS + 3 };
#define STYLE_JUMP (STYLE_HEAT + HEAT_LEVELS)
#define STYLE_LABEL (STYLE_JUMP + 1)
#define STYLE_ADDRESS (STYLE_JUMP + 2)

/* What lies behind a row. */
enum shade { SHADE_NONE, SHADE_LINKED, SHADE_SELECTED, SHADE_BAR, SHADE_COUNT };

enum glyph {
	GLYPH_SPACE,
	GLYPH_CURSOR,
	GLYPH_LINK,
	GLYPH_CUT,
	GLYPH_UPRIGHT,
	GLYPH_RULE,
	GLYPH_TOP_CORNER,
	GLYPH_BOTTOM_CORNER,
	GLYPH_ARROW_HEAD,
	GLYPH_UP,
	GLYPH_DOWN,
	GLYPH_OUT,
	GLYPH_BACK,
	GLYPH_INPUT,
	GLYPH_DOT,
	GLYPH_THUMB,
	GLYPH_HEAT, /* the coolest of HEAT_LEVELS */
	GLYPH_EIGHTH = GLYPH_HEAT + HEAT_LEVELS, /* one eighth of a cell, and up to eight */
	GLYPH_COUNT = GLYPH_EIGHTH + 8,
};

/* Beside characters and the KEY_ names of curses. */
enum { KEY_NOTHING = ERR, KEY_HUNG_UP = -2, KEY_ESCAPE = 27 };
#define KEY_CONTROL(letter) ((letter) - '@')

struct terminal {
	SCREEN *screen;
	bool has_unicode;
	int colours; /* how many it has; 0 if none are to be used */
	attr_t attributes[SHADE_COUNT][LOOK_COUNT];
	struct buffer escaped; /* scratch for pens */
};

/* NULL if standard input and output are a terminal that can move its cursor. */
MUST_USE struct error *terminal_check(void);

/* Also changes to the user's locale, and back. */
MUST_USE struct error *terminal_open(struct terminal *terminal, bool uses_colour);

/* Puts the user's colours in the place of our own. */
void terminal_paint(struct terminal *terminal, const struct palette *palette);
void terminal_close(struct terminal *terminal);

/* The next key, if one comes in time. Every form of Enter is '\n', and of Backspace KEY_BACKSPACE. */
int terminal_key(int milliseconds);

const char *terminal_glyph(const struct terminal *terminal, enum glyph glyph);
