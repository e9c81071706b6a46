/* Lettering for pictures. */
#ifndef CONVAE_TASKS_FONT_H
#define CONVAE_TASKS_FONT_H

#include "tasks/picture.h"

/* A letter's cell before it is enlarged, with the space after it. */
enum {
    LETTER_ROWS = 8,
    LETTER_COLUMNS = 6,
};

/* True if the font has all of the text's characters. */
bool font_can_write(const char *text);

/* Characters that the font lacks stay blank. */
void font_write(const struct picture *picture, struct place corner, size_t zoom,
                struct colour colour, const char *text);

#endif
