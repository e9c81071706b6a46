/* Saving pictures through libpng. */
#include "core/error.h"
#include "core/file.h"
#include "core/memory.h"
#include "tasks/picture.h"

#include <png.h>

convae_status picture_save(const convae_context *context, const struct picture *picture,
                           const char *path)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = picture->shape.columns,
                       .height = picture->shape.rows,
                       .format = picture->shape.channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_GRAY};
    png_alloc_size_t length = PNG_IMAGE_PNG_SIZE_MAX(image);
    void *bytes = memory_new_raw(context, length, 1);
    if (!bytes)
        return CONVAE_ERROR_MEMORY;
    convae_status status;
    if (png_image_write_to_memory(&image, bytes, &length, 0, picture->pixels, 0, nullptr))
        status = file_replace(context, path, &(struct file_part){bytes, length}, 1);
    else
        status = FAIL(CONVAE_ERROR_FILE, "%s: libpng failed: %s", path, image.message);
    memory_free(context, bytes);
    return status;
}
