/* The classifier, the denoiser and the inspector as users call them, and the web page. */
#include "support/command.h"
#include "support/image_checks.h"
#include "support/sandbox.h"
#include "tensor/shape.h"

#include <convae/convae.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Noise about a level of grey, in 8 or 16 bits. */
static void write_image(const char *path, int rows, int columns, uint32_t level, uint32_t white)
{
    static uint8_t file[1 << 16];
    static size_t written;
    size_t length =
        (size_t)snprintf((char *)file, sizeof file, "P5 %d %d %u ", columns, rows, white);
    for (int i = 0; i < rows * columns; i++) {
        const uint32_t value = level + noise_at((size_t)i, written, white / 8);
        if (white > UINT8_MAX)
            file[length++] = (uint8_t)(value >> 8);
        file[length++] = (uint8_t)value;
    }
    written++;
    write_file(path, file, length);
}

static void write_folder(const char *folder, int count, uint32_t level)
{
    for (int i = 0; i < count; i++) {
        char path[128];
        snprintf(path, sizeof path, "%s/%d.pgm", folder, i);
        write_image(path, 40 + 9 * i, 60 - 3 * i, level, UINT8_MAX);
    }
}

START_TEST(a_classifier_learns_folders_of_mixed_sizes)
{
    write_folder("photos/dark", 6, 10);
    write_folder("photos/light", 6, 210);
    write_folder("more/other", 4, 20);
    command_run("train classifier photos --unlabelled more --labelled 8 --side 8 --maps 4 "
                "--steps 220 --batch 8 --mirror no -o model",
                0);
    assert_says("err", "1 guessed ones, never mirrored");
    ck_assert_double_eq(json_field(command_json("eval model photos"), "error_percent"), 0);
    const json_t *answer = command_json("predict model photos/light/0.pgm");
    ck_assert_str_eq(json_string_value(json_object_get(answer, "class")), "light");
    command_run("train model photos --steps 1 -o model", 0);
    command_run("train model more --steps 1 -o model", 1);
    assert_says("err", "none of the model's classes");
    command_run("train classifier more -o other", 1);
    assert_says("err", "all of one class");
    command_run("train reader photos -o other", 1);
    assert_says("err", "has a text");
}
END_TEST

START_TEST(a_spare_output_goes_by_its_number)
{
    write_folder("photos/dark", 1, 10);
    convae_network *network;
    ASSERT_OK(convae_network_parse(sandbox, "input 1x4x4; dense 3 name=d; softmax", 0, &network));
    ASSERT_OK(convae_network_set_class_names(network, (const char *[]){"dark", "light", ""}, 3));
    ASSERT_OK(convae_network_set_array(network, "d.bias", (float[]){0, 0, 99}, 3));
    ASSERT_OK(convae_network_save(network, "model"));
    convae_network_free(network);
    command_run("predict model photos/dark/0.pgm", 0);
    assert_says("out", "\t2\n");
    ck_assert_double_eq(json_field(command_json("predict model photos/dark/0.pgm"), "class"), 2);
}
END_TEST

START_TEST(names_stay_text_in_the_report)
{
    write_folder("photos/<b>&", 2, 10);
    write_folder("photos/\"><script>", 2, 200);
    write_image("photos/<b>&/<i>\xff.pgm", 9, 9, 200, UINT8_MAX);
    command_run("train classifier photos --side 8 --maps 2 --steps 1 --stack no "
                "--report page.html -o '<u>'",
                0);
    assert_says("page.html", "<th>&#34;&#62;&#60;script&#62;");
    assert_says("page.html", "<h1>&#60;u&#62;</h1>");
    shell("! grep -aE '<(b|i|u|script)>|http:' page.html && iconv -f utf-8 page.html >/dev/null");
    shell("grep -o 'base64,[^\"]*' page.html | cut -c8- >pictures && test $(wc -l <pictures) = 3");
    shell("tail -n 1 pictures | base64 -d >shown.png");
    command_run("draw '<u>' -o drawn.png", 0);
    shell("cmp shown.png drawn.png");
}
END_TEST

/* After one tiny step the network changes nothing, so each output is its input. */
START_TEST(cleaned_images_keep_their_names_sizes_and_depths)
{
    write_image("noisy/a.b.pgm", 21, 33, 100, UINT8_MAX);
    write_image("noisy/deep/c.pgm", 5, 2, 30000, UINT16_MAX);
    command_run(
        "train denoiser noisy --noise 10 --maps 2 --steps 1 --lr 1e-12 --report r.html -o model",
        0);
    assert_says("r.html", "deep/c.pgm");
    command_run("predict model noisy -o clean/new", 0);
    const char *const pairs[][2] = {{"noisy/a.b.pgm", "clean/new/a.b.png"},
                                    {"noisy/deep/c.pgm", "clean/new/deep/c.png"}};
    const convae_shape shapes[] = {{1, 21, 33}, {1, 5, 2}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        float *before = image_of(pairs[i][0], shapes[i]), *after = image_of(pairs[i][1], shapes[i]);
        assert_close(after, before, shape_values(shapes[i]), 0, pairs[i][1]);
        free(before);
        free(after);
    }
    ck_assert_double_eq_tol(
        json_field(command_json("eval model noisy/a.b.pgm --noise 25.5"), "psnr"), 20, 0.7);
    ck_assert_double_gt(json_field(command_json("eval model noisy --targets clean/new"), "psnr"),
                        99);

    command_run("predict model clean/new -o clean/new/", 2);
    assert_says("err", "would overwrite the input");
    shell("cp noisy/a.b.pgm noisy/a.b.pnm");
    command_run("predict model noisy -o other", 1);
    assert_says("err", "other/a.b.png");
    shell("test ! -e other");
}
END_TEST

START_TEST(an_inspector_reads_mvtecs_layout)
{
    write_folder("tiles/train/good", 8, 100);
    write_folder("tiles/test/good", 2, 100);
    write_folder("tiles/test/crack", 3, 10);
    write_folder("tiles/ground_truth/crack", 3, 0);
    command_run("train inspector tiles --maps 2 --steps 5 --false-alarms 0.2 -o model", 0);
    assert_says("err", "from 4 held-back images: expect 20.0%");
    const json_t *result = command_json("eval model tiles --report r.html");
    ck_assert(json_field(result, "samples") == 5 && json_field(result, "good") == 2);
    assert_says("r.html", "test/crack/2.pgm");
    command_run("predict model tiles -o heat --json", 0);
    shell("test $(grep -cE '\"score\": ?[0-9].*\"anomalous\": ?(true|false)' out) = 5");
    free(image_of("heat/test/crack/1.png", (convae_shape){3, 49, 57}));
    command_run("train model tiles --steps 1 -o model", 0);
    shell("mv tiles/test/good tiles/test/fine");
    command_run("train inspector tiles/test -o model", 1);
    assert_says("err", "none is \"good\"");
}
END_TEST

START_TEST(an_inspector_heeds_the_name_of_the_data_itself)
{
    write_folder("Good/mon", 3, 100);
    write_folder("Good/tue", 2, 110);
    command_run("train inspector Good/ --maps 2 --steps 1 -o model", 0);
    ck_assert_double_eq(json_field(command_json("eval model Good"), "good"), 5);
    ck_assert_double_eq(json_field(command_json("eval model Good/mon/.."), "good"), 5);
    shell("mv Good/tue Good/ok");
    ck_assert_double_eq(json_field(command_json("eval model Good"), "good"), 2);
    ck_assert_double_eq(json_field(command_json("eval model Good/ok"), "good"), 2);
}
END_TEST

START_TEST(an_inspector_does_not_take_unlabelled_images_for_good)
{
    write_folder("parts/train", 4, 100);
    write_folder("parts/unlabelled", 3, 110);
    command_run("train inspector parts --maps 2 --steps 1 -o model", 0);
    assert_says("err", "the 4 good images of 7");
}
END_TEST

static const struct {
    const char *words, *answer;
} wrong_calls[] = {
    {"train classifier digits --noise 5 -o model", "the classifier has no use for --noise"},
    {"train classifier.net digits --mirror yes -o model",
     "a plain network has no use for --mirror"},
    {"train denoiser digits --labelled 5 -o model", "no use for --labelled"},
    {"train inspector digits --memory 12 -o model", "such as 512M"},
    {"train inspector digits --report model -o model", "--report would overwrite"},
};

START_TEST(wrong_calls_are_named)
{
    command_run(wrong_calls[_i].words, 2);
    assert_says("err", wrong_calls[_i].answer);
}
END_TEST

START_TEST(a_cap_on_memory_changes_no_bit)
{
    command_run("train classifier.net digits --steps 20 --batch 4 --threads 2 -o free", 0);
    setenv("TMPDIR", ".", 1);
    command_run(
        "train classifier.net digits --steps 20 --batch 4 --threads 2 --memory 5MiB -o capped", 0);
    assert_says("err", "stream from a file");
    shell("cmp free capped");
}
END_TEST

void add_tests(TCase *tests)
{
    use_command(tests);
    tcase_add_test(tests, a_classifier_learns_folders_of_mixed_sizes);
    tcase_add_test(tests, a_spare_output_goes_by_its_number);
    tcase_add_test(tests, names_stay_text_in_the_report);
    tcase_add_test(tests, cleaned_images_keep_their_names_sizes_and_depths);
    tcase_add_test(tests, an_inspector_reads_mvtecs_layout);
    tcase_add_test(tests, an_inspector_heeds_the_name_of_the_data_itself);
    tcase_add_test(tests, an_inspector_does_not_take_unlabelled_images_for_good);
    tcase_add_loop_test(tests, wrong_calls_are_named, 0, COUNT_OF(wrong_calls));
    tcase_add_test(tests, a_cap_on_memory_changes_no_bit);
}
