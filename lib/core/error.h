/* The message that a failed call leaves behind. */
#ifndef CONVAE_CORE_ERROR_H
#define CONVAE_CORE_ERROR_H

#include <convae/base.h>

enum {
    MESSAGE_BYTES = 1024
};

/* Returns from the calling function with any status but CONVAE_OK. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const convae_status tried = (call);                                                        \
        if (tried != CONVAE_OK)                                                                    \
            return tried;                                                                          \
    } while (0)

/* Leaves a message and gives `status`. A macro, so that analysers see which status that is. */
#define FAIL(status, ...) (error_set(__VA_ARGS__), (status))

/* Refuses a public function's NULL argument by name. */
#define REQUIRE(argument)                                                                          \
    do {                                                                                           \
        if (!(argument))                                                                           \
            return FAIL(CONVAE_ERROR_ARGUMENT, "%s: %s is NULL", __func__, #argument);             \
    } while (0)

[[gnu::format(printf, 1, 2)]]
void error_set(const char *format, ...);

/* Puts "PLACE: " before the message, as a failure passes a caller who knows where it happened. */
[[gnu::format(printf, 1, 2)]]
void error_locate(const char *format, ...);

/* Appends the system's words for the errno `number` to the message. */
[[gnu::format(printf, 2, 3)]]
void error_set_system(int number, const char *format, ...);

/* A call that gets round a failure must leave the message of the last one that the host saw. */
void error_save(char saved[static MESSAGE_BYTES]);
void error_restore(const char *saved);

#endif
