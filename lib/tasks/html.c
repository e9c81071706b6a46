/* Text and pictures in HTML. */
#include "tasks/html.h"

#include "core/sizes.h"
#include "core/utf8.h"

#include <string.h>

void html_text(struct text *page, const char *text)
{
    while (*text) {
        const size_t bytes = utf8_printable_bytes(text);
        if (bytes == 0)
            text_append(page, "&#xFFFD;");
        else if (strchr("<>&\"'", *text))
            text_append(page, "&#%d;", *text);
        else
            text_append(page, "%.*s", (int)bytes, text);
        text += size_max(bytes, 1);
    }
}

/* Base64: three bytes as four digits. */
static void encode_group(const uint8_t *bytes, size_t count, char digits[4])
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; i++)
        bits = bits << 8 | (i < count ? bytes[i] : 0);
    for (size_t i = 0; i < 4; i++)
        digits[i] = (char)(i <= count ? alphabet[bits >> (18 - 6 * i) & 63] : '=');
}

void html_picture(struct text *page, const char *title, const uint8_t *bytes, size_t length)
{
    text_append(page, "<img alt=\"");
    html_text(page, title);
    text_append(page, "\" src=\"data:image/png;base64,");
    for (size_t at = 0; at < length;) {
        char digits[1024];
        size_t count = 0;
        for (; at < length && count < sizeof digits; at += 3, count += 4)
            encode_group(bytes + at, size_min(length - at, 3), digits + count);
        text_append(page, "%.*s", (int)count, digits);
    }
    text_append(page, "\">");
}
