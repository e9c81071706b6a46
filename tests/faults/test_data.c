/* Reading and using data sets, under every fault. */
#include "faults/trial.h"
#include "support/data_files.h"

#include <png.h>
#include <stdio.h>

static const char classifier[] = "input 1x8x8; conv 2 3; dense 2; softmax";

static void write_images(const char *folder)
{
    static const char *const names[] = {"a/1.pgm", "a/2.pgm", "b/1.pgm", "b/2.png"};
    char path[64];
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        (void)snprintf(path, sizeof path, "%s/%s", folder, names[i]);
        write_text(path, "P5 3 2 255\nabcdef");
    }
    ASSERT_OK(convae_network_draw_filters(scene.network, nullptr, path));
}

/* Two pixels side by side, which EXIF stands on end. */
static void write_turned_image(const char *path)
{
    uint8_t exif[26] = "II*\0\x08\0\0\0\x01\0\x12\x01\x03\0\x01\0\0\0\x06";
    FILE *file = fopen(path, "wb");
    ck_assert_ptr_nonnull(file);
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    png_set_IHDR(png, info, 2, 1, 8, PNG_COLOR_TYPE_GRAY, PNG_INTERLACE_NONE,
                 PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    png_set_eXIf_1(png, info, sizeof exif, exif);
    png_write_info(png, info);
    png_write_row(png, (uint8_t[]){0, 255});
    png_write_end(png, nullptr);
    png_destroy_write_struct(&png, &info);
    ck_assert_int_eq(fclose(file), 0);
}

static void write_all_formats(void)
{
    static const uint8_t records[2 * 3073];
    write_idx_images("idx/train-images-idx3-ubyte.gz", 200, 0);
    write_idx_labels("idx/train-labels-idx1-ubyte", 200, 0);
    write_file("cifar/data_batch_1.bin", records, sizeof records);
    write_text("cifar/batches.meta.txt", "cat\ndog\n");
    write_npy("samples.npy", "<f8", "3, 4", records, sizeof(double[3][4]));
    write_npy("labels.npy", "<i4", "3,", records, sizeof(int32_t[3]));
    write_text("pixels.csv", "label,p0,p1,p2,p3\ncat,1,2,3,4\ndog,5,6,7,8\n");
    write_text("labels.csv", "file,label\na/1.pgm,x\na/2.pgm,y\nb/1.pgm,x\nb/2.png,y\n");
    write_images("images");
    write_turned_image("turned.png");
}

static const struct source {
    const char *path;
    convae_dataset_options options;
} sources[] = {
    {.path = "idx"},
    {"idx", {.share = 1, .shares = 2}},
    {.path = "cifar"},
    {"samples.npy", {.labels = "labels.npy"}},
    {"samples.npy", {.targets = "samples.npy"}},
    {.path = "pixels.csv"},
    {.path = "turned.png"},
    {.path = "images"},
    {"images", {.labels = "labels.csv"}},
    {"images", {.targets = "images", .least_side = 2}},
};

/* Every other round has so little memory that the samples go to a temporary file. */
START_TEST(opening)
{
    set_scene(classifier);
    write_all_formats();
    const struct source *source = &sources[_i / 2];
    convae_dataset_options options = source->options;
    options.size = sizeof options;
    convae_context_options capped = fallible_options();
    capped.memory = _i % 2 ? 64 : 0;
    convae_context *context;
    ASSERT_OK(convae_context_new(&capped, &context));
    SURVIVES(convae_dataset_open(N(context), N(source->path), &options, N(&made.data)));
    convae_context_free(context);
}
END_TEST

START_TEST(deriving)
{
    static const char *const texts[SAMPLES] = {"a", "b"};
    set_scene(classifier);
    const convae_dataset *data = scene.data;
    const float *values = convae_tensor_values(scene.inputs);
    SURVIVES(convae_dataset_wrap(N(scene.context), 2, N(convae_tensor_shape(scene.inputs)),
                                 CONVAE_TYPE_FLOAT32, N(values), (int32_t[]){0, 1}, N(&made.data)));
    SURVIVES(convae_dataset_with_targets(N(data), N(data), N(&made.data)));
    SURVIVES(convae_dataset_with_texts(N(data), N(texts), N(&made.data)));
    SURVIVES(convae_dataset_with_labels(N(data), N(((int32_t[SAMPLES]){1, -1})), N(&made.data)));
    SURVIVES(convae_dataset_pick_labelled(N(data), 4, 0, N(&made.data)));
    SURVIVES(convae_dataset_keep_labels(N(data), 4, 0, N(&made.data)));
    SURVIVES(convae_dataset_join(N(data), N(data), N(&made.data)));
}
END_TEST

START_TEST(reading)
{
    set_scene(classifier);
    const convae_dataset *data = scene.data;
    const convae_network *network = scene.network;
    int32_t classes[SAMPLES];
    float numbers[SAMPLES];
    SURVIVES(convae_dataset_get_info(N(data), N(SIZED(convae_dataset_info))));
    SURVIVES(convae_dataset_get_shape(N(data), 0, N(&(convae_shape){})));
    SURVIVES(convae_dataset_read(N(data), 0, N(scene.inputs), classes));
    SURVIVES(convae_network_predict_dataset(N(network), N(data), nullptr, N(scene.outputs)));
    SURVIVES(convae_network_classify_dataset(N(network), N(data), N(classes), numbers, nullptr));
    SURVIVES(convae_network_classify_dataset(N(network), N(data), N(classes), nullptr, numbers));
}
END_TEST

void add_tests(TCase *tests)
{
    use_trials(tests);
    tcase_add_loop_test(tests, opening, 0, 2 * COUNT_OF(sources));
    tcase_add_test(tests, deriving);
    tcase_add_test(tests, reading);
}
