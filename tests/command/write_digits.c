/* Writes a small data set in MNIST's layout: noisy seven-segment digits, which are easy to learn.
 */
#include "core/random.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SIDE = 28,
    CLASSES = 10,
    TRAIN_SAMPLES = 2000,
    TEST_SAMPLES = 500,
};

/* Segments a to g, clockwise from the top and then the middle. */
static const struct {
    size_t top, left, rows, columns;
} segments[] = {
    {0, 0, 2, 11}, {0, 9, 10, 2}, {8, 9, 10, 2}, {16, 0, 2, 11},
    {8, 0, 10, 2}, {0, 0, 10, 2}, {8, 0, 2, 11},
};
static const char *const lit_segments[CLASSES] = {
    "abcdef", "bc", "abdeg", "abcdg", "bcfg", "acdfg", "acdefg", "abc", "abcdefg", "abcdfg",
};

static void write_image(FILE *file, int digit, struct random *random)
{
    uint8_t image[SIDE][SIDE] = {{0}};
    const size_t top = 3 + random_below(random, 5), left = 6 + random_below(random, 5);
    for (const char *lit = lit_segments[digit]; *lit; lit++) {
        const int at = *lit - 'a';
        for (size_t row = 0; row < segments[at].rows; row++)
            for (size_t column = 0; column < segments[at].columns; column++)
                image[top + segments[at].top + row][left + segments[at].left + column] =
                    (uint8_t)(150 + random_below(random, 106));
    }
    fwrite(image, sizeof image, 1, file);
}

static void write_label(FILE *file, int digit, [[maybe_unused]] struct random *random)
{
    fputc(digit, file);
}

/* Sample N shows the last digit of N. */
static bool write_idx(const char *path, uint32_t samples, uint32_t rank,
                      void (*write_sample)(FILE *, int, struct random *))
{
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    const uint32_t header[] = {htonl(0x800 + rank), htonl(samples), htonl(SIDE), htonl(SIDE)};
    fwrite(header, sizeof *header, 1 + rank, file);
    struct random random = {samples};
    for (uint32_t i = 0; i < samples; i++)
        write_sample(file, (int)(i % CLASSES), &random);
    const bool written = !ferror(file);
    return fclose(file) == 0 && written;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: write-digits FOLDER\n", stderr);
        return 2;
    }
    mkdir(argv[1], 0777);
    if (chdir(argv[1]) == 0 &&
        write_idx("train-images-idx3-ubyte", TRAIN_SAMPLES, 3, write_image) &&
        write_idx("train-labels-idx1-ubyte", TRAIN_SAMPLES, 1, write_label) &&
        write_idx("t10k-images-idx3-ubyte", TEST_SAMPLES, 3, write_image) &&
        write_idx("t10k-labels-idx1-ubyte", TEST_SAMPLES, 1, write_label))
        return 0;
    perror(argv[1]);
    return 1;
}
