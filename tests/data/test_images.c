/* PNG files, folders of them, and their labels in CSV. */
#include "data/handle.h"
#include "support/data_files.h"

#include <png.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    ROWS = 3,
    COLUMNS = 5,
    PIXELS = ROWS * COLUMNS,
};

struct format {
    int colour, depth;
    bool has_clear_colour, is_interlaced;
    uint8_t orientation;
    char *comment;
};

static size_t channels_of(struct format format)
{
    return format.colour == PNG_COLOR_TYPE_PALETTE
               ? 1
               : 1 + (size_t)(format.colour & PNG_COLOR_MASK_COLOR) +
                     ((format.colour & PNG_COLOR_MASK_ALPHA) != 0);
}

static unsigned stored(struct format format, size_t pixel, size_t channel)
{
    return (unsigned)(random_derive(pixel, channel) % (1U << format.depth));
}

/* A palette's red, green, blue and alpha. */
static uint8_t entry(size_t index, size_t channel)
{
    return (uint8_t)(index * (37 + 20 * channel) + 11);
}

static void describe_colours(png_structp png, png_infop info, struct format format)
{
    png_color palette[256];
    uint8_t alphas[256];
    for (size_t i = 0; i < 256; i++) {
        palette[i] = (png_color){entry(i, 0), entry(i, 1), entry(i, 2)};
        alphas[i] = entry(i, 3);
    }
    const int entries = format.colour == PNG_COLOR_TYPE_PALETTE ? 1 << format.depth : 0;
    if (entries)
        png_set_PLTE(png, info, palette, entries);
    png_color_16 clear = {0, stored(format, 0, 0), stored(format, 0, 1), stored(format, 0, 2),
                          stored(format, 0, 0)};
    if (format.has_clear_colour)
        png_set_tRNS(png, info, alphas, entries, &clear);
    png_set_gAMA(png, info, 1);
    uint8_t exif[26] = "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01";
    exif[19] = format.orientation;
    if (format.orientation)
        png_set_eXIf_1(png, info, sizeof exif, exif);
}

static void write_png(const char *path, struct format format, uint32_t columns)
{
    write_text(path, "");
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, columns, ROWS, format.depth, format.colour, format.is_interlaced, 0, 0);
    describe_colours(png, info, format);
    if (format.comment)
        png_set_text(
            png, info,
            &(png_text){PNG_TEXT_COMPRESSION_zTXt, (char[]){"Comment"}, .text = format.comment}, 1);
    png_write_info(png, info);
    png_set_packing(png);
    uint8_t bytes[ROWS][1024], *rows[ROWS];
    const size_t channels = channels_of(format);
    for (size_t row = 0; row < ROWS; row++) {
        uint8_t *to = rows[row] = bytes[row];
        for (size_t i = 0; i < columns * channels; i++) {
            const unsigned value = stored(format, row * columns + i / channels, i % channels);
            if (format.depth == 16)
                *to++ = (uint8_t)(value >> 8);
            *to++ = (uint8_t)value;
        }
    }
    png_write_image(png, rows);
    png_write_end(png, nullptr);
    png_destroy_write_struct(&png, &info);
    fclose(file);
}

static const struct format plain = {.depth = 8};

static double wanted_value(struct format format, size_t pixel, size_t channel)
{
    const double white = (1U << format.depth) - 1;
    const bool has_colour = format.colour & PNG_COLOR_MASK_COLOR;
    double value = stored(format, pixel, has_colour ? channel : 0) / white, alpha = 1;
    if (format.colour == PNG_COLOR_TYPE_PALETTE) {
        value = entry(stored(format, pixel, 0), channel) / 255.0;
        alpha = format.has_clear_colour ? entry(stored(format, pixel, 0), 3) / 255.0 : 1;
    } else if (format.colour & PNG_COLOR_MASK_ALPHA) {
        alpha = stored(format, pixel, channels_of(format) - 1) / white;
    } else if (format.has_clear_colour) {
        alpha = has_colour ? pixel > 0 : stored(format, pixel, 0) != stored(format, 0, 0);
    }
    return value * alpha + 1 - alpha;
}

static float *pixels_of(const char *path, convae_shape shape)
{
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(sandbox, path, nullptr, &data));
    ck_assert_uint_eq(data_info_of(data).shape.columns, shape.columns);
    float *values = samples_of(data, shape);
    convae_dataset_free(data);
    return values;
}

static void assert_decodes(struct format format)
{
    write_png("a.png", format, COLUMNS);
    float *colour = pixels_of("a.png", (convae_shape){3, ROWS, COLUMNS});
    float *grey = pixels_of("a.png", (convae_shape){1, ROWS, COLUMNS});
    const double rounding = format.depth == 16 ? 1e-5 : 2e-3;
    for (size_t pixel = 0; pixel < PIXELS; pixel++) {
        double luma = 0;
        for (size_t channel = 0; channel < 3; channel++) {
            const double wanted = wanted_value(format, pixel, channel);
            ck_assert_double_eq_tol(colour[channel * PIXELS + pixel], wanted, rounding);
            luma += (const double[]){0.299, 0.587, 0.114}[channel] * wanted;
        }
        ck_assert_double_eq_tol(grey[pixel], luma, rounding);
    }
    free(colour);
    free(grey);
}

START_TEST(every_colour_type_and_depth_lies_over_white)
{
    static const int kinds[][3] = {{0, 1, 16}, {2, 8, 16}, {3, 1, 8}, {4, 8, 16}, {6, 8, 16}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (int depth = kinds[i][1]; depth <= kinds[i][2]; depth *= 2) {
            assert_decodes((struct format){kinds[i][0], depth, .is_interlaced = false});
            assert_decodes(
                (struct format){kinds[i][0], depth, kinds[i][0] < 4, .is_interlaced = true});
        }
    }
}
END_TEST

START_TEST(exif_turns_an_image_upright)
{
    /* The stored pixels that come to the top left and the top right. */
    static const size_t corners[][2] = {{0, 4},  {4, 0},  {14, 10}, {10, 14},
                                        {0, 10}, {10, 0}, {14, 4},  {4, 14}};
    const struct format format = {.depth = 16, .orientation = (uint8_t)(_i + 1)};
    const convae_shape shape = {1, _i < 4 ? ROWS : COLUMNS, _i < 4 ? COLUMNS : ROWS};
    write_png("a.png", format, COLUMNS);
    float *values = pixels_of("a.png", shape);
    ck_assert_double_eq_tol(values[0], wanted_value(format, corners[_i][0], 0), 1e-6);
    ck_assert_double_eq_tol(values[shape.columns - 1], wanted_value(format, corners[_i][1], 0),
                            1e-6);
    free(values);
}
END_TEST

START_TEST(compressed_text_is_not_inflated)
{
    static char comment[1 << 20];
    memset(comment, 'a', sizeof comment - 1);
    write_png("a.png", (struct format){.depth = 8, .comment = comment}, COLUMNS);
    largest_allocation();
    ASSERT_OK(try_open("a.png", DEFAULTS));
    ck_assert_uint_lt(largest_allocation(), sizeof comment / 8);
}
END_TEST

static void write_folder(void)
{
    write_png("d/a1.png", plain, 4);
    write_png("d/a2.PNG", (struct format){.colour = PNG_COLOR_TYPE_RGB, .depth = 16}, 100);
    write_png("d/more/a3.png", plain, 9);
    write_text("d/._a1.png", "clutter");
    write_text("d/Thumbs.db", "clutter");
}

static convae_status open_labelled(const char *path, const char *sheet, convae_dataset **data)
{
    write_text("labels.csv", sheet);
    const convae_dataset_options options = {.size = sizeof options, .labels = "labels.csv"};
    return convae_dataset_open(sandbox, path, &options, data);
}

static const char titled_sheet[] =
    "Scans, May;;\n\n;LABEL;Image;By\n1;=\"007\";C:\\x\\d\\a1.png;me\n2;\u00e9, \"x;./a2;me\n"
    ";LABEL;Image;By\n3;text;more\\A3.PNG;you\n3;text;a3;you\n";

static const char *const good_sheets[] = {
    "file,text\na1.png,007\na2.PNG,\"\u00e9, \"\"x\"\nmore/a3.png,text\n",
    "a3.png;text\ra1.png;007\rA2.png;\u00e9, \"x",
    "\xEF\xBB\xBF\"a1\"\t\"007\"\r\n\r\n\t\r\n a2 \t\u00e9, \"x\u00a0\r\na3\ttext\t\t\r\n",
    titled_sheet,
    "sep=|\n|Datei|Inhalt\n0|a1.png|007\n1|a2.png|\u00e9, \"x\n2|a3.png|text\n",
    "a1.png 007\na2.png \"\u00e9, \"\"x\"\na3.png text\n",
};

START_TEST(sheets_as_people_save_them_give_the_same_labels)
{
    write_folder();
    convae_dataset *data;
    ASSERT_OK(open_labelled("d", good_sheets[_i], &data));
    ck_assert_uint_eq(data_info_of(data).samples, 3);
    ck_assert_str_eq(convae_dataset_text(data, 0), "007");
    ck_assert_str_eq(convae_dataset_text(data, 1), "\u00e9, \"x");
    ck_assert_str_eq(convae_dataset_text(data, 2), "text");
    ck_assert_str_eq(convae_dataset_file(data, 2), "more/a3.png");
    free(samples_of(data, (convae_shape){1, 2, 2}));
    convae_dataset_free(data);
}
END_TEST

static const char *const bad_sheets[][2] = {
    {"file,text\r\na1.png,1\r\n\r\nb.png,2\r\n", "row 4 names \"b.png\""},
    {"b.png,2\na1.png,1\n", "row 1 names \"b.png\""},
    {"a0,2\na1,1\n", "row 1 names \"a0\""},
    {"a1.jpg,2\na2.png,1\n", "row 1 names \"a1.jpg\""},
    {"a1.png,1\na2.png,2\nA1,3\n", "rows 1 and 3 give a1.png different labels"},
    {"file,text\na1.png,1,5\n", "row 2 has more cells"},
    {"a1.png,1,5\na2.png,2,6\n", "2 columns could hold"},
    {"a1.png,\"1\na2.png,2\n", "quote left open"},
    {"a1.png,\xE9\n", "row 1 is not UTF-8"},
    {"\xFF\xFEz", "UTF-16"},
    {"a1.png\na2.png\n", "no row has both"},
    {"", "no row has both"},
};

START_TEST(a_sheet_that_is_wrong_or_ambiguous_is_refused_by_its_cause)
{
    write_folder();
    convae_dataset *data;
    ASSERT_FAILS(open_labelled("d", bad_sheets[_i][0], &data), CONVAE_ERROR_FORMAT,
                 bad_sheets[_i][1]);
}
END_TEST

START_TEST(folders_tell_namesakes_apart)
{
    write_png("d/train/x/1.png", plain, 4);
    write_png("d/train/y/1.png", plain, 4);
    write_png("d/train/z/2.png", plain, 4);
    write_png("d/Test/x/1.png", plain, 4);
    ck_assert_int_eq(symlink("..", "d/train/x/up"), 0);
    convae_dataset *data;
    ASSERT_FAILS(open_labelled("d", "1.png,a\n", &data), CONVAE_ERROR_FORMAT, "could be");
    ASSERT_OK(open_labelled(_i ? "d" : "d/train/", "y/1,b\ntest/x/1,c\ntrain/x/1,a\n", &data));
    ck_assert_uint_eq(data_info_of(data).samples, 3);
    ck_assert_uint_eq(data_info_of(data).labelled, 2);
    ck_assert_str_eq(convae_dataset_text(data, 0), "a");
    ck_assert_str_eq(convae_dataset_text(data, 1), "b");
    convae_dataset_free(data);
}
END_TEST

static const char *const sheets_of_splits[][2] = {
    {"d", "train/train/1,a\ntest/train/1,b\ntest/train/2,b\ntrain/test_tube/1,c\n"},
    {"d", "/test/d/train/train/1,a\n/test/d/test/train/1,b\n/test/d/train/test_tube/1,c\n"},
    {"d/train", "train/1,a\ntest_tube/1,c\n"},
};

START_TEST(a_class_does_not_move_a_row_to_another_split)
{
    write_png("d/train/train/1.png", plain, 4);
    write_png("d/train/test_tube/1.png", plain, 4);
    write_png("d/test/train/1.png", plain, 4);
    write_png("d/test/train/2.png", plain, 4);
    convae_dataset *data;
    ASSERT_OK(open_labelled(sheets_of_splits[_i][0], sheets_of_splits[_i][1], &data));
    ck_assert_uint_eq(data_info_of(data).samples, 2);
    ck_assert_pstr_eq(convae_dataset_text(data, 0), "c");
    ck_assert_pstr_eq(convae_dataset_text(data, 1), "a");
    convae_dataset_free(data);
}
END_TEST

static convae_dataset *open_spellings(const char *const labels[5])
{
    char sheet[128] = "", path[16];
    for (size_t i = 0; i < 5; i++) {
        snprintf(path, sizeof path, "d/%zu.png", i);
        write_png(path, plain, 4);
        snprintf(sheet + strlen(sheet), sizeof sheet - strlen(sheet), "%zu.png,%s\n", i, labels[i]);
    }
    convae_dataset *data;
    ASSERT_OK(open_labelled("d", sheet, &data));
    return data;
}

static const struct {
    const char *labels[5], *classes[5];
    size_t count;
} spellings[] = {
    {{"cat", "Cat", "dog", "DOG", "ant"}, {"cat", "cat", "dog", "dog", "ant"}, 3},
    {{"ok", "OK", "OK", "NG", "x"}, {"OK", "OK", "OK", "NG", "x"}, 3},
    {{"a", "A", "b", "delta", "Delta"}, {"a", "A", "b", "delta", "Delta"}, 5},
};

START_TEST(letter_case_makes_no_class_but_among_lone_letters)
{
    convae_dataset *data = open_spellings(spellings[_i].labels);
    ck_assert_uint_eq(data_info_of(data).classes, spellings[_i].count);
    for (size_t i = 0; i < 5; i++) {
        ck_assert_str_eq(data->class_names[data->labels[i]], spellings[_i].classes[i]);
        ck_assert_str_eq(convae_dataset_text(data, i), spellings[_i].labels[i]);
    }
    convae_dataset_free(data);
}
END_TEST

START_TEST(labels_find_a_models_classes_in_another_letter_case)
{
    convae_network *network;
    ASSERT_OK(convae_network_parse(sandbox, "input 1x2x2; dense 4; softmax", 0, &network));
    ASSERT_OK(convae_network_set_class_names(network, (const char *[]){"dog", "co", "a", "Co"}, 4));
    convae_dataset *data = open_spellings((const char *[]){"DOG", "Co", "co", "a", "Dog"});
    ASSERT_OK(dataset_take_classes(data, network));
    static const int32_t classes[] = {0, 3, 1, 2, 0};
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        ck_assert_int_eq(data->labels[i], classes[i]);
    convae_dataset_free(data);
    data = open_spellings((const char *[]){"dog", "dog", "dog", "dog", _i ? "A" : "CO"});
    ASSERT_FAILS(dataset_take_classes(data, network), CONVAE_ERROR_ARGUMENT, "the model's classes");
    convae_dataset_free(data);
    convae_network_free(network);
}
END_TEST

START_TEST(texts_stand_for_classes)
{
    write_folder();
    convae_dataset *numbered, *named;
    convae_network *network;
    convae_tensor *batch;
    int32_t labels[3];
    ASSERT_OK(convae_tensor_new(sandbox, 3, &(convae_shape){1, 2, 2}, &batch));
    ASSERT_OK(open_labelled("d", "a1,10\na2,02\n", &numbered));
    ASSERT_OK(convae_dataset_read(numbered, 0, batch, labels));
    ck_assert(labels[0] == 10 && labels[1] == 2 && labels[2] == -1);
    ASSERT_OK(convae_dataset_with_texts(numbered, (const char *[]){"dog", "cat", "dog"}, &named));
    convae_dataset_free(numbered);
    ASSERT_OK(convae_dataset_read(named, 0, batch, labels));
    ck_assert(labels[0] == 1 && labels[1] == 0 && labels[2] == 1);
    ck_assert_str_eq(convae_dataset_file(named, 0), "a1.png");
    ck_assert(convae_dataset_came_from(named, "d/../d/a1.png"));
    ck_assert(convae_dataset_came_from(named, "labels.csv"));
    ck_assert(!convae_dataset_came_from(named, "."));

    convae_evaluation result = {.size = sizeof result};
    ASSERT_OK(convae_network_parse(sandbox, "input 1x2x2; dense 2; softmax", 0, &network));
    ASSERT_OK(convae_network_set_class_names(network, (const char *[]){"ant", "cat"}, 2));
    ASSERT_FAILS(convae_network_evaluate(network, named, 0, &result), CONVAE_ERROR_ARGUMENT,
                 "the model's classes");
    convae_network_free(network);
    convae_tensor_free(batch);
    convae_dataset_free(named);
}
END_TEST

START_TEST(a_file_that_is_cut_short_or_altered_is_named)
{
    write_png("d/a.png", plain, COLUMNS);
    size_t length;
    char *bytes = read_file("d/a.png", &length);
    for (size_t kept = 0; kept < length; kept++) {
        write_file("d/b.png", bytes, kept);
        ASSERT_FAILS(try_open("d", DEFAULTS), CONVAE_ERROR_FORMAT, "d/b.png");
    }
    bytes[length - 24] ^= 1;
    write_file("d/b.png", bytes, length);
    ASSERT_FAILS(try_open("d", DEFAULTS), CONVAE_ERROR_FORMAT, "d/b.png: the PNG file is damaged");
    free(bytes);
}
END_TEST

static convae_status open_folder(void)
{
    return try_open("d", (convae_dataset_options){.labels = "labels.csv"});
}

START_TEST(running_out_of_memory_leaks_nothing)
{
    write_folder();
    write_text("labels.csv", good_sheets[0]);
    fail_each_allocation(open_folder);
}
END_TEST

START_TEST(a_missing_value_among_numbers_is_no_label)
{
    write_folder();
    convae_dataset *data;
    ASSERT_OK(open_labelled("d", "a1,n/a\na2,3\na3,0\n", &data));
    ck_assert_uint_eq(data_info_of(data).labelled, 2);
    ck_assert_uint_eq(data_info_of(data).classes, 4);
    convae_dataset_free(data);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, every_colour_type_and_depth_lies_over_white);
    tcase_add_loop_test(tests, exif_turns_an_image_upright, 0, 8);
    tcase_add_test(tests, compressed_text_is_not_inflated);
    tcase_add_loop_test(tests, sheets_as_people_save_them_give_the_same_labels, 0,
                        COUNT_OF(good_sheets));
    tcase_add_loop_test(tests, a_sheet_that_is_wrong_or_ambiguous_is_refused_by_its_cause, 0,
                        COUNT_OF(bad_sheets));
    tcase_add_loop_test(tests, folders_tell_namesakes_apart, 0, 2);
    tcase_add_loop_test(tests, a_class_does_not_move_a_row_to_another_split, 0,
                        COUNT_OF(sheets_of_splits));
    tcase_add_loop_test(tests, letter_case_makes_no_class_but_among_lone_letters, 0,
                        COUNT_OF(spellings));
    tcase_add_loop_test(tests, labels_find_a_models_classes_in_another_letter_case, 0, 2);
    tcase_add_test(tests, texts_stand_for_classes);
    tcase_add_test(tests, a_file_that_is_cut_short_or_altered_is_named);
    tcase_add_test(tests, running_out_of_memory_leaks_nothing);
    tcase_add_test(tests, a_missing_value_among_numbers_is_no_label);
}
