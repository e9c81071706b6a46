/*
 * What all of the API shares.
 *
 * Failure. A function that can fail returns a convae_status and leaves a message for
 * convae_last_error(). It then changes nothing, except that training keeps its last whole step.
 *
 * Ownership. A handle that a function stores through its last argument is the caller's to free.
 * Freeing NULL does nothing. Arguments are borrowed for the call, unless a comment says otherwise.
 *
 * Threads. Any number of threads may pass one handle as a const argument at once. A handle that
 * is passed without const must not be in use by another thread, unless a comment says otherwise.
 *
 * Structs that begin with `size` only ever grow: set it to their sizeof. In options, a field left
 * at zero takes its default, and a NULL pointer to options takes them all.
 */
#ifndef CONVAE_BASE_H
#define CONVAE_BASE_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__)
#define CONVAE_API __attribute__((visibility("default")))
#else
#define CONVAE_API
#endif

#ifdef __cplusplus
#define CONVAE_BEGIN_DECLS extern "C" {
#define CONVAE_END_DECLS }
#else
#define CONVAE_BEGIN_DECLS
#define CONVAE_END_DECLS
#endif

CONVAE_BEGIN_DECLS

typedef enum convae_status {
    CONVAE_OK = 0,
    CONVAE_ERROR_ARGUMENT = 1, /* A NULL handle, a wrong shape, an option out of range. */
    CONVAE_ERROR_MEMORY = 2,   /* The allocator refused. */
    CONVAE_ERROR_FILE = 3,     /* The system could not open, read or write a file. */
    CONVAE_ERROR_FORMAT = 4,   /* A file or a description is malformed or damaged. */
    CONVAE_ERROR_LIMIT = 5,    /* Input is past a documented limit. */
    CONVAE_ERROR_STATE = 6,    /* Calls came in an order that makes no sense. */
    CONVAE_ERROR_DIVERGED = 7, /* Training reached infinity or NaN. */
    CONVAE_CANCELLED = 8,      /* The progress callback asked to stop. */
} convae_status;

/* Turns off an option whose comment names it, such as `validation`. */
enum {
    CONVAE_NONE = -1
};

/* The shape of one sample. A flat vector has one row and one column. */
typedef struct convae_shape {
    uint32_t channels, rows, columns;
} convae_shape;

/* Why this thread's last failed call failed. Valid until its next failure; never NULL. */
CONVAE_API const char *convae_last_error(void);

/* The library's version, such as "1.0.0". The string is static. */
CONVAE_API const char *convae_version(void);

CONVAE_END_DECLS

#endif
