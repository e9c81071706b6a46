/* Sharing elementwise work among a team. */
#include "ops/elementwise.h"

#include <string.h>

struct pass {
    void (*step)(const struct pass *pass, size_t at, size_t count);
    const struct kernels *kernels;
    struct activation activation;
    const float *first, *second;
    float *result;
    size_t count;
};

static void run_lines(const void *state, struct range lines, [[maybe_unused]] float *scratch)
{
    const struct pass *pass = state;
    const struct range values = values_of_lines(lines, pass->count);
    pass->step(pass, values.first, range_length(values));
}

static void run(const struct team *team, struct pass pass)
{
    const bool smooth = pass.activation.function >= ACTIVATION_TANH;
    const double cycles = (double)pass.count * STREAM_CYCLES * (smooth ? 3 : 1);
    pass.kernels = team->kernels;
    team_run(team, divide_up(pass.count, LINE_FLOATS), cycles, run_lines, &pass);
}

static void copy(const struct pass *pass, size_t at, size_t count)
{
    memcpy(pass->result + at, pass->first + at, count * sizeof(float));
}

static void add(const struct pass *pass, size_t at, size_t count)
{
    pass->kernels->activation->add(pass->activation, pass->first + at, pass->second + at, count,
                                   pass->result + at);
}

static void activate(const struct pass *pass, size_t at, size_t count)
{
    pass->kernels->activation->forward(pass->activation, pass->first + at, count,
                                       pass->result + at);
}

static void activate_backward(const struct pass *pass, size_t at, size_t count)
{
    pass->kernels->activation->backward(pass->activation, pass->first + at, pass->second + at,
                                        count, pass->result + at);
}

static void square(const struct pass *pass, size_t first, size_t count)
{
    for (size_t at = first; at < first + count; at++)
        pass->result[at] = pass->first[at] * pass->first[at];
}

void elementwise_square(const struct team *team, const float *x, size_t count, float *y)
{
    run(team, (struct pass){.step = square, .first = x, .result = y, .count = count});
}

void elementwise_copy(const struct team *team, const float *from, size_t count, float *to)
{
    if (to != from)
        run(team, (struct pass){.step = copy, .first = from, .result = to, .count = count});
}

void elementwise_add(const struct team *team, const float *x, const float *other, size_t count,
                     struct activation activation, float *y)
{
    run(team, (struct pass){add, nullptr, activation, x, other, y, count});
}

void elementwise_activate(const struct team *team, struct activation activation, const float *x,
                          size_t count, float *y)
{
    run(team, (struct pass){activate, nullptr, activation, x, nullptr, y, count});
}

void elementwise_activate_backward(const struct team *team, struct activation activation,
                                   const float *y, const float *dy, size_t count, float *dx)
{
    run(team, (struct pass){activate_backward, nullptr, activation, y, dy, dx, count});
}
