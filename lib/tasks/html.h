/* Writing a web page. */
#ifndef CONVAE_TASKS_HTML_H
#define CONVAE_TASKS_HTML_H

#include "core/text.h"

/* Appends any bytes so that they stay text, in an element or in a quoted attribute. */
void html_text(struct text *page, const char *text);

/* Embeds a PNG file. */
void html_picture(struct text *page, const char *title, const uint8_t *bytes, size_t length);

#endif
