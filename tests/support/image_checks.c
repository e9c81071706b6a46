/* What the suites of image formats share. */
#include "support/image_checks.h"

#include "tensor/shape.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

static int real_stderr;

uint32_t noise_at(size_t pixel, size_t channel, uint32_t top)
{
    return (uint32_t)(random_derive(pixel, channel) % (top + 1));
}

float *image_of(const char *path, convae_shape shape)
{
    convae_dataset *data;
    ASSERT_OK(convae_dataset_open(sandbox, path, nullptr, &data));
    const convae_shape found = data_info_of(data).shape;
    ck_assert_msg(shape_equal(found, shape), "%s is " SHAPE_FORMAT, path, SHAPE_FIELDS(found));
    float *values = samples_of(data, shape);
    convae_dataset_free(data);
    return values;
}

void assert_cuts_are_refused(const char *path)
{
    size_t length;
    char *bytes = read_file(path, &length);
    begin_silence();
    for (size_t kept = 0; kept < length; kept++) {
        write_file(path, bytes, kept);
        ASSERT_FAILS(try_open(path, DEFAULTS), CONVAE_ERROR_FORMAT, path);
    }
    end_silence();
    free(bytes);
}

void patch_file(const char *path, size_t at, const void *bytes, size_t count)
{
    const int file = open(path, O_WRONLY);
    ck_assert_int_eq(pwrite(file, bytes, count, (off_t)at), count);
    close(file);
}

void begin_silence(void)
{
    real_stderr = dup(STDERR_FILENO);
    ck_assert_int_ge(real_stderr, 0);
    const int file = creat(".stderr", 0600);
    ck_assert_int_ge(file, 0);
    ck_assert_int_eq(dup2(file, STDERR_FILENO), STDERR_FILENO);
    close(file);
}

void end_silence(void)
{
    dup2(real_stderr, STDERR_FILENO);
    close(real_stderr);
    size_t length;
    char *printed = read_file(".stderr", &length);
    ck_assert_str_eq(printed, "");
    free(printed);
}
