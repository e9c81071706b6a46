/*
 * Sets the digits of an IDX data set side by side, as LeCun et al. did to train on strings, and
 * writes each string as a PNG file, with labels.csv beside them.
 */
#include <convae/convae.h>
#include <errno.h>
#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SHORTEST = 2,
    LONGEST = 7,
    NEAREST = -1, /* Columns between the ink of neighbours. */
    FARTHEST = 4,
    MARGIN = 4,
};

/* Which sixths of a split the digits come from. Held-out strings are for tuning. */
static const struct part {
    const char *name;
    convae_split split;
    size_t first_sixth, end_sixth;
} parts[] = {
    {"train", CONVAE_SPLIT_TRAIN, 0, 6},
    {"test", CONVAE_SPLIT_TEST, 0, 6},
    {"kept", CONVAE_SPLIT_TRAIN, 0, 5},
    {"held-out", CONVAE_SPLIT_TRAIN, 5, 6},
};

struct press {
    convae_dataset *digits;
    size_t first, end; /* The digits that may be drawn. */
    convae_tensor *digit;
    long rows, columns, stride;
    uint8_t *line; /* Wide enough for any string. */
};

[[noreturn]] static void fail(const char *message)
{
    fprintf(stderr, "make-strings: %s\n", message ? message : strerror(errno));
    exit(1);
}

static void require(bool holds, const char *message)
{
    if (!holds)
        fail(message);
}

static void check(convae_status status)
{
    require(status == CONVAE_OK, convae_last_error());
}

static long draw(long low, long high)
{
    return low + (long)(drand48() * (double)(high - low + 1));
}

static bool has_ink(const struct press *press, long column)
{
    for (long row = 0; row < press->rows; row++) {
        if (convae_tensor_values(press->digit)[row * press->columns + column] > 0)
            return true;
    }
    return false;
}

/* Sets a random digit's ink from column `*at` on, moves that past it, and gives its character. */
static char set_digit(const struct press *press, long *at)
{
    int32_t label;
    const size_t sample = (size_t)draw((long)press->first, (long)press->end - 1);
    check(convae_dataset_read(press->digits, sample, press->digit, &label));
    require(label >= 0 && label <= 9, "every image needs a label from 0 to 9");
    long left = 0, right = press->columns - 1;
    while (left < right && !has_ink(press, left))
        left++;
    while (left < right && !has_ink(press, right))
        right--;
    const float *ink = convae_tensor_values(press->digit);
    for (long column = left; column <= right; column++, ++*at) {
        for (long row = 0; row < press->rows; row++) {
            const uint8_t value = (uint8_t)(ink[row * press->columns + column] * 255 + 0.5F);
            uint8_t *pixel = &press->line[row * press->stride + *at];
            *pixel = value > *pixel ? value : *pixel;
        }
    }
    return (char)('0' + label);
}

static void write_string(const struct press *press, long number, FILE *labels)
{
    char text[LONGEST + 1] = "", name[32];
    long at = MARGIN;
    memset(press->line, 0, (size_t)(press->rows * press->stride));
    for (long i = 0, length = draw(SHORTEST, LONGEST); i < length; i++) {
        at += i > 0 ? draw(NEAREST, FARTHEST) : 0;
        text[i] = set_digit(press, &at);
    }
    snprintf(name, sizeof name, "%06ld.png", number);
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)(at + MARGIN),
                       .height = (png_uint_32)press->rows,
                       .format = PNG_FORMAT_GRAY};
    require(
        png_image_write_to_file(&image, name, 0, press->line, (png_int_32)press->stride, nullptr),
        image.message);
    fprintf(labels, "%s,%s\n", name, text);
}

static struct press open_press(const char *path, const struct part *part)
{
    struct press press;
    convae_context *context;
    const convae_dataset_options options = {.size = sizeof options, .split = part->split};
    convae_dataset_info info = {.size = sizeof info};
    check(convae_context_new(nullptr, &context));
    check(convae_dataset_open(context, path, &options, &press.digits));
    check(convae_dataset_get_info(press.digits, &info));
    info.shape.channels = 1;
    check(convae_tensor_new(context, 1, &info.shape, &press.digit));
    convae_context_free(context);
    press.first = info.samples * part->first_sixth / 6;
    press.end = info.samples * part->end_sixth / 6;
    press.rows = info.shape.rows;
    press.columns = info.shape.columns;
    press.stride = LONGEST * (press.columns + FARTHEST) + 2 * MARGIN;
    press.line = malloc((size_t)(press.rows * press.stride));
    require(press.line, nullptr);
    return press;
}

int main(int argc, char **argv)
{
    size_t part = 0;
    const size_t part_count = sizeof parts / sizeof *parts;
    while (argc == 5 && part < part_count && strcmp(argv[2], parts[part].name) != 0)
        part++;
    const long count = argc == 5 ? strtol(argv[3], nullptr, 10) : 0;
    if (part == part_count || count <= 0) {
        fputs("usage: make-strings DIGITS train|test|kept|held-out COUNT FOLDER\n", stderr);
        return 2;
    }
    const struct press press = open_press(argv[1], &parts[part]);
    require((mkdir(argv[4], 0777) == 0 || errno == EEXIST) && chdir(argv[4]) == 0, nullptr);
    FILE *labels = fopen("labels.csv", "w");
    if (!labels)
        fail(nullptr);
    fputs("file,text\n", labels);
    srand48((long)part);
    for (long number = 0; number < count; number++)
        write_string(&press, number, labels);
    require(!ferror(labels) && fclose(labels) == 0, nullptr);
    free(press.line);
    convae_tensor_free(press.digit);
    convae_dataset_free(press.digits);
    return 0;
}
