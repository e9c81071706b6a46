/* A small font, drawn here as it is in pictures. */
#include "tasks/font.h"

#include "core/sizes.h"

#include <string.h>

static const struct strip {
    const char *letters, *rows[LETTER_ROWS];
} strips[] = {
    {"0123456789abcd",
     {" ###    #    ###  ####  #  #  #####  ###  #####  ###   ###        #               #",
      "#   #  ##   #   #     # #  #  #     #         # #   # #   #       #               #",
      "#   # # #       #     # #  #  ####  #        #  #   # #   #  #### ####   ####  ####",
      "#   #   #     ##   ###  #####     # ####     #   ###   #### #   # #   # #     #   #",
      "#   #   #    #        #    #      # #   #   #   #   #     # #   # #   # #     #   #",
      "#   #   #   #         #    #      # #   #   #   #   #     # #  ## #   # #     #   #",
      " ###  ##### ##### ####     #  ####   ###    #    ###   ###   ## # ####   ####  ####",
      "                                                                                   "}},
    {"efghijklmnopqr",
     {"        ###       #       #      #  #      ##                                      ",
      "       #          #                 #       #                                      ",
      " ###  ####   #### ####   ##     ##  #   #   #   ####  ####   ###  ####   #### # ###",
      "#   #  #    #   # #   #   #      #  #  #    #   # # # #   # #   # #   # #   # ##   ",
      "#####  #    #   # #   #   #      #  ###     #   # # # #   # #   # #   # #   # #    ",
      "#      #     #### #   #   #      #  #  #    #   # # # #   # #   # ####   #### #    ",
      " ####  #        # #   #  ###     #  #   #    ## # # # #   #  ###  #         # #    ",
      "            ####              ###                                 #         #      "}},
    {"stuvwxyzABCDEF",
     {"       #                                         ###  ####   #### ####  ##### #####",
      "       #                                        #   # #   # #     #   # #     #    ",
      " #### ####  #   # #   # #   # #   # #   # ##### #   # #   # #     #   # #     #    ",
      "#      #    #   # #   # # # #  # #  #   #    #  ##### ####  #     #   # ####  #### ",
      " ###   #    #   #  # #  # # #   #   #   #   #   #   # #   # #     #   # #     #    ",
      "    #  #    #   #  # #  # # #  # #   ####  #    #   # #   # #     #   # #     #    ",
      "####    ###  ####   #    # #  #   #     # ##### #   # ####   #### ####  ##### #    ",
      "                                    ####                                           "}},
    {"GHIJKLMNOPQRST",
     {" #### #   # #####     # #   # #     #   # #   # ##### ####   ###  ####   #### #####",
      "#     #   #   #       # #  #  #     ## ## ##  # #   # #   # #   # #   # #       #  ",
      "#     #   #   #       # # #   #     # # # ##  # #   # #   # #   # #   # #       #  ",
      "#  ## #####   #       # ##    #     #   # # # # #   # ####  #   # ####   ###    #  ",
      "#   # #   #   #       # # #   #     #   # #  ## #   # #     #   # #   #     #   #  ",
      "#   # #   #   #   #   # #  #  #     #   # #  ## #   # #     #  #  #   #     #   #  ",
      " #### #   # #####  ###  #   # ##### #   # #   # ##### #      ## # #   # ####    #  ",
      "                                                                                   "}},
    {"UVWXYZ.,-+%>/_",
     {"#   # #   # #   # #   # #   # #####                         ##  #           #      ",
      "#   # #   # #   # #   # #   #     #                     #   ##  #  #        #      ",
      "#   # #   # #   #  # #   # #     #                      #      #    #      #       ",
      "#   #  # #  #   #   #     #     #                ###  #####   #      #    #        ",
      "#   #  # #  # # #  # #    #    #                        #    #      #    #         ",
      "#   #  # #  ## ## #   #   #   #                         #   #  ##  #    #          ",
      " ###    #   #   # #   #   #   #####   #     #               #  ##       #          ",
      "                                           #                                  #####"}},
};

/* NULL if no strip has the letter. */
static const struct strip *find_letter(char letter, size_t *column)
{
    for (size_t i = 0; i < COUNT_OF(strips); i++) {
        const char *found = strchr(strips[i].letters, letter);
        if (found) {
            *column = (size_t)(found - strips[i].letters) * LETTER_COLUMNS;
            return &strips[i];
        }
    }
    return nullptr;
}

bool font_can_write(const char *text)
{
    size_t column;
    while (*text && (*text == ' ' || find_letter(*text, &column)))
        text++;
    return !*text;
}

void font_write(const struct picture *picture, struct place corner, size_t zoom,
                struct colour colour, const char *text)
{
    for (; *text; text++, corner.column += LETTER_COLUMNS * zoom) {
        size_t first;
        const struct strip *strip = find_letter(*text, &first);
        for (size_t y = 0; strip && y < LETTER_ROWS; y++) {
            for (size_t x = 0; x + 1 < LETTER_COLUMNS; x++) {
                const struct place dot = {corner.row + y * zoom, corner.column + x * zoom};
                if (strip->rows[y][first + x] == '#')
                    picture_fill(picture, dot, zoom, zoom, colour);
            }
        }
    }
}
