/* Reading through zlib, which passes a plain file on as it is. */
#include "data/stream.h"

#include "core/file.h"
#include "core/sizes.h"

#include <unistd.h>
#include <zlib.h>

enum {
    BUFFER_BYTES = 1 << 16,
    SKIPPED_AT_ONCE = 1 << 12,
    /* The most that the deflate format can expand. */
    DEFLATE_RATIO = 1032,
    /* Large content may expand only this much: real images stay far below it. */
    LARGE_CONTENT_RATIO = 256,
    LARGE_CONTENT_BYTES = 256 << 20,
};

convae_status stream_open(const char *path, struct stream *stream)
{
    int descriptor;
    *stream = (struct stream){.path = path};
    TRY(file_open(path, &descriptor, &stream->file_length));
    stream->file = gzdopen(descriptor, "rb");
    if (!stream->file) {
        close(descriptor);
        return FAIL(CONVAE_ERROR_MEMORY, "%s: out of memory", path);
    }
    gzbuffer(stream->file, BUFFER_BYTES);
    return CONVAE_OK;
}

void stream_close(const struct stream *stream)
{
    gzclose_r(stream->file);
}

convae_status stream_expect(const struct stream *stream, size_t length)
{
    const size_t content = size_add(stream->position, length);
    const size_t held = stream->file_length;
    const bool plain = gzdirect(stream->file);
    if (content > (plain ? held : size_mul(held, DEFLATE_RATIO)))
        return FAIL(CONVAE_ERROR_FORMAT,
                    "%s is cut short or damaged: its header declares %s%zu bytes, but it has %zu%s",
                    stream->path, content == SIZE_MAX ? "over " : "", content, held,
                    plain ? "" : " before decompression");
    if (content > LARGE_CONTENT_BYTES && content > size_mul(held, LARGE_CONTENT_RATIO))
        return FAIL(CONVAE_ERROR_LIMIT,
                    "%s would expand from %zu bytes to %zu, past the limit of %d times; if that is "
                    "right, decompress it first",
                    stream->path, held, content, LARGE_CONTENT_RATIO);
    return CONVAE_OK;
}

static convae_status check_zlib(const struct stream *stream)
{
    int code;
    gzerror(stream->file, &code);
    switch (code) {
    case Z_OK:
        return CONVAE_OK;
    case Z_ERRNO:
        return file_fail("read", stream->path);
    case Z_MEM_ERROR:
        return FAIL(CONVAE_ERROR_MEMORY, "%s: out of memory", stream->path);
    case Z_BUF_ERROR:
        return FAIL(CONVAE_ERROR_FORMAT, "%s is cut short: its gzip stream has no end",
                    stream->path);
    default:
        return FAIL(CONVAE_ERROR_FORMAT, "%s is damaged: its gzip stream is corrupt", stream->path);
    }
}

convae_status stream_read(struct stream *stream, size_t length, void *bytes)
{
    const size_t count = gzfread(bytes, 1, length, stream->file);
    stream->position += count;
    if (count == length)
        return CONVAE_OK;
    TRY(check_zlib(stream));
    if (stream->position == 0)
        return FAIL(CONVAE_ERROR_FORMAT, "%s is empty", stream->path);
    return FAIL(CONVAE_ERROR_FORMAT, "%s is cut short: its content ends after %zu bytes",
                stream->path, stream->position);
}

/* Seeking would throw zlib's buffer away at every sample. */
convae_status stream_skip(struct stream *stream, size_t length)
{
    char unwanted[SKIPPED_AT_ONCE];
    for (size_t at = 0; at < length; at += sizeof unwanted)
        TRY(stream_read(stream, size_min(sizeof unwanted, length - at), unwanted));
    return CONVAE_OK;
}

convae_status stream_finish(struct stream *stream)
{
    char extra;
    if (gzfread(&extra, 1, 1, stream->file) > 0)
        return FAIL(CONVAE_ERROR_FORMAT, "%s goes on past the %zu bytes that its header declares",
                    stream->path, stream->position);
    return check_zlib(stream);
}
