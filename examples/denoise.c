/*
 * Trains a denoiser on clean images, then cleans the first image of other data into a PNG file.
 *
 *     cc denoise.c $(pkg-config --cflags --libs convae) -o denoise
 *     ./denoise clean/ 5 noisy.jpg cleaned.png
 */
#include <convae/convae.h>
#include <stdio.h>
#include <stdlib.h>

static void check(convae_status status)
{
    if (status != CONVAE_OK) {
        fprintf(stderr, "%s\n", convae_last_error());
        exit(1);
    }
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fprintf(stderr, "usage: denoise CLEAN_IMAGES MINUTES NOISY_IMAGE OUT.png\n");
        return 2;
    }
    convae_context *context;
    convae_dataset *clean, *noisy;
    check(convae_context_new(NULL, &context));
    check(convae_dataset_open(context, argv[1], NULL, &clean));
    check(convae_dataset_open(context, argv[3], NULL, &noisy));

    convae_network *denoiser;
    const convae_denoiser_options design = {.size = sizeof design, .noise = 25};
    const convae_train_options how = {.size = sizeof how, .minutes = strtod(argv[2], NULL)};
    check(convae_denoiser_train(clean, &design, &how, &denoiser));
    check(convae_denoiser_draw(denoiser, noisy, 0, argv[4]));

    convae_network_free(denoiser);
    convae_dataset_free(noisy);
    convae_dataset_free(clean);
    convae_context_free(context);
    return 0;
}
