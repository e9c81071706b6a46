/* A CSV file of labels, for a folder of images that stays the same. */
#include "fuzz/fuzz.h"

#include "core/sizes.h"

#include <sys/stat.h>

convae_status fuzz(convae_context *context, struct fuzz_input input)
{
    static const char *const images[] = {"d/1.pgm", "d/2.pgm", "d/Été 3.PGM", "d/a/4.pgm",
                                         "d/b/4.pgm"};
    static const uint8_t image[] = "P5 2 2 255 abcd";
    if (mkdir("d", 0700) == 0 && mkdir("d/a", 0700) == 0 && mkdir("d/b", 0700) == 0) {
        for (size_t i = 0; i < COUNT_OF(images); i++)
            fuzz_write(images[i], (struct fuzz_input){image, sizeof image - 1});
    }
    return fuzz_data(context, "d", fuzz_write("labels.csv", input));
}
