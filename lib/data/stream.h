/* A file that is read from its start to its end, plain or gzipped. */
#ifndef CONVAE_DATA_STREAM_H
#define CONVAE_DATA_STREAM_H

#include <convae/base.h>

struct stream {
    const char *path;
    struct gzFile_s *file;
    size_t file_length;
    size_t position; /* In the content, after decompression. */
};

convae_status stream_open(const char *path, struct stream *stream);
void stream_close(const struct stream *stream);

/* Refuses a header that declares `length` more bytes, if the file cannot hold just that many. */
convae_status stream_expect(const struct stream *stream, size_t length);

convae_status stream_read(struct stream *stream, size_t length, void *bytes);
convae_status stream_skip(struct stream *stream, size_t length);

/* Refuses further content. Only now has gzip's checksum been compared. */
convae_status stream_finish(struct stream *stream);

#endif
