/* Writing to a closed pipe, or past a limit on file size, raises a signal that would end the host.
 */
#ifndef CONVAE_CORE_WRITE_SIGNALS_H
#define CONVAE_CORE_WRITE_SIGNALS_H

#include <errno.h>
#include <signal.h>
#include <time.h>

struct write_signals {
    sigset_t held, host_mask;
};

static inline struct write_signals write_signals_hold(void)
{
    struct write_signals signals;
    sigemptyset(&signals.held);
    sigaddset(&signals.held, SIGPIPE);
    sigaddset(&signals.held, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals.held, &signals.host_mask);
    return signals;
}

/* `failure` is the errno of the write, or 0. The signal that came with it is dropped. */
static inline void write_signals_release(const struct write_signals *signals, int failure)
{
    if (failure == EPIPE || failure == EFBIG)
        sigtimedwait(&signals->held, nullptr, &(struct timespec){});
    pthread_sigmask(SIG_SETMASK, &signals->host_mask, nullptr);
}

#endif
