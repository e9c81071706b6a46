/* Viterbi, the forward algorithm and grammars, against a list of every path. */
#include "support/sandbox.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ALPHABET "b\u00e9a"

enum {
    SYMBOLS = 4,
    MOST_PIECES = 16,
    MOST_TEXTS = 400,
    TRIALS = 60,
};

static const char *const spellings[SYMBOLS] = {"", "b", "\u00e9", "a"};

struct trial {
    convae_graph graph;
    float scores[MOST_PIECES * SYMBOLS];
    uint32_t cuts[2 * MOST_PIECES];
    uint32_t last_cut;
};

/* Odd seeds give overlapping pieces, and even ones a sliding window's positions. */
static void draw_trial(struct trial *trial, int seed)
{
    struct random random = {(uint64_t)seed};
    const bool slides = seed % 2 == 0;
    size_t pieces = 0;
    trial->last_cut = (uint32_t)random_size(&random, 1, 5);
    for (uint32_t from = 0; from < trial->last_cut; from++) {
        for (uint32_t to = from + 1; to <= trial->last_cut; to++) {
            if (to > from + 1 && (slides || random_below(&random, 2)))
                continue;
            trial->cuts[2 * pieces] = from;
            trial->cuts[2 * pieces++ + 1] = to;
        }
    }
    for (size_t i = 0; i < pieces * SYMBOLS; i++) {
        const bool is_ruled_out = i % SYMBOLS > 0 && random_below(&random, 12) == 0;
        trial->scores[i] = is_ruled_out ? -INFINITY : random_between(&random, -2, 2);
    }
    trial->graph = (convae_graph){sizeof trial->graph, (uint32_t)pieces, ALPHABET, trial->scores,
                                  slides ? nullptr : trial->cuts};
}

struct tally {
    char text[16];
    size_t length;
    double sum, best;
};

struct census {
    struct tally texts[MOST_TEXTS];
    size_t count;
    double sum;
};

static void count_path(struct census *census, struct tally path)
{
    size_t at = 0;
    while (at < census->count && strcmp(census->texts[at].text, path.text) != 0)
        at++;
    if (at == census->count)
        census->texts[census->count++] = path;
    census->texts[at].sum += exp(path.best);
    census->texts[at].best = fmax(census->texts[at].best, path.best);
    census->sum += exp(path.best);
}

static void walk(const struct trial *trial, uint32_t cut, size_t previous, struct tally path,
                 struct census *census)
{
    if (cut == trial->last_cut && path.best > -INFINITY)
        count_path(census, path);
    for (size_t step = 0; step < trial->graph.pieces * SYMBOLS; step++) {
        const size_t piece = step / SYMBOLS, symbol = step % SYMBOLS;
        if (trial->cuts[2 * piece] != cut)
            continue;
        struct tally longer = path;
        longer.best += trial->scores[step];
        if (symbol > 0 && (trial->graph.cuts || symbol != previous)) {
            memcpy(longer.text + strlen(path.text), spellings[symbol], strlen(spellings[symbol]));
            longer.length++;
        }
        walk(trial, trial->cuts[2 * piece + 1], symbol, longer, census);
    }
}

static const struct census *census_of(const struct trial *trial)
{
    static struct census census;
    census.count = 0;
    census.sum = 0;
    walk(trial, 0, 0, (struct tally){.length = 0}, &census);
    return &census;
}

static bool allows(const convae_grammar *grammar, const struct tally *tally)
{
    bool listed = grammar->allowed_count == 0;
    for (size_t i = 0; i < grammar->allowed_count; i++)
        listed |= strcmp(grammar->allowed[i], tally->text) == 0;
    return listed && tally->length >= grammar->shortest &&
           (!grammar->longest || tally->length <= grammar->longest);
}

static void assert_best_reading(const struct trial *trial, convae_grammar grammar)
{
    const struct census *census = census_of(trial);
    struct tally best = {.best = -INFINITY};
    double allowed = 0;
    for (size_t i = 0; i < census->count; i++) {
        if (!allows(&grammar, &census->texts[i]))
            continue;
        allowed += census->texts[i].sum;
        best = census->texts[i].best > best.best ? census->texts[i] : best;
    }
    convae_readings *readings;
    grammar.size = sizeof grammar;
    ASSERT_OK(convae_graph_read(sandbox, &trial->graph, &grammar, &readings));
    ck_assert_str_eq(convae_readings_text(readings, 0), best.text);
    ck_assert_double_eq_tol(convae_readings_confidence(readings, 0),
                            allowed > 0 ? best.sum / allowed : 0, 1e-5);
    ck_assert_ptr_null(convae_readings_text(readings, 1));
    convae_readings_free(readings);
}

START_TEST(the_reading_is_the_best_path_that_the_grammar_allows)
{
    static const char *const words[] = {"aab", "b", "aa", "\u00e9a", "ab", "aa", "bx", "abab", "a"};
    for (int seed = 0; seed < TRIALS; seed++) {
        struct trial trial;
        draw_trial(&trial, seed);
        for (uint32_t shortest = 0; shortest < 4; shortest++) {
            assert_best_reading(&trial, (convae_grammar){.shortest = shortest});
            assert_best_reading(&trial,
                                (convae_grammar){0, shortest, shortest + 1, 0, nullptr, nullptr});
            assert_best_reading(&trial,
                                (convae_grammar){0, shortest, shortest, 0, nullptr, nullptr});
            assert_best_reading(&trial,
                                (convae_grammar){0, shortest, 0, COUNT_OF(words), words, nullptr});
        }
    }
}
END_TEST

static double loss_of(const struct trial *trial, const char *text, float *gradients)
{
    double loss = NAN;
    ASSERT_OK(convae_graph_loss(sandbox, &trial->graph, text, &loss, gradients));
    return loss;
}

START_TEST(the_loss_is_the_share_of_the_paths_that_spell_the_text)
{
    for (int seed = 0; seed < TRIALS; seed++) {
        struct trial trial;
        draw_trial(&trial, seed);
        const struct census *census = census_of(&trial);
        for (size_t i = 0; i < census->count; i++)
            ck_assert_double_eq_tol(loss_of(&trial, census->texts[i].text, nullptr),
                                    -log(census->texts[i].sum / census->sum), 1e-5);
    }
}
END_TEST

START_TEST(gradients_match_finite_differences)
{
    for (int seed = 0; seed < TRIALS; seed++) {
        struct trial trial;
        draw_trial(&trial, seed);
        const struct census *census = census_of(&trial);
        const char *text = census->texts[(size_t)seed * 7 % size_max(census->count, 1)].text;
        float gradients[MOST_PIECES * SYMBOLS];
        loss_of(&trial, text, gradients);
        for (size_t i = 0; i < trial.graph.pieces * SYMBOLS; i++) {
            const float score = trial.scores[i];
            trial.scores[i] = score + 0.01F;
            const double above = loss_of(&trial, text, nullptr);
            trial.scores[i] = score - 0.01F;
            const double below = loss_of(&trial, text, nullptr);
            trial.scores[i] = score;
            ck_assert_double_eq_tol(gradients[i], (above - below) / 0.02, 2e-4);
        }
    }
}
END_TEST

START_TEST(a_long_line_does_not_underflow)
{
    float *scores = calloc(3000 * SYMBOLS, sizeof *scores);
    const convae_graph graph = {sizeof graph, 3000, ALPHABET, scores, nullptr};
    double loss;
    ASSERT_OK(convae_graph_loss(sandbox, &graph, "a", &loss, nullptr));
    ck_assert_double_eq_tol(loss, 3000 * log(SYMBOLS) - log(3000.0 * 3001 / 2), 1e-3);
    free(scores);
}
END_TEST

START_TEST(what_makes_no_sense_is_refused)
{
    float scores[2 * SYMBOLS] = {};
    convae_graph graph = {sizeof graph, 2, ALPHABET, scores, nullptr};
    convae_readings *readings;
    double loss;
    ASSERT_FAILS(convae_graph_loss(sandbox, &graph, "aa", &loss, nullptr), CONVAE_ERROR_ARGUMENT,
                 "no path");
    ASSERT_FAILS(convae_graph_loss(sandbox, &graph, "x", &loss, nullptr), CONVAE_ERROR_ARGUMENT,
                 "no path");
    const convae_grammar upside_down = {.size = sizeof upside_down, .shortest = 3, .longest = 2};
    ASSERT_FAILS(convae_graph_read(sandbox, &graph, &upside_down, &readings), CONVAE_ERROR_ARGUMENT,
                 "no length");
    const convae_grammar vast = {.size = sizeof vast, .longest = UINT32_MAX};
    ASSERT_FAILS(convae_graph_read(sandbox, &graph, &vast, &readings), CONVAE_ERROR_LIMIT, "limit");
    graph.cuts = (const uint32_t[]){1, 2, 0, 1};
    ASSERT_FAILS(convae_graph_read(sandbox, &graph, nullptr, &readings), CONVAE_ERROR_ARGUMENT,
                 "piece 1");
    scores[1] = NAN;
    ASSERT_FAILS(convae_graph_read(sandbox, &graph, nullptr, &readings), CONVAE_ERROR_ARGUMENT,
                 "NaN");
    graph.alphabet = "aba";
    ASSERT_FAILS(convae_graph_read(sandbox, &graph, nullptr, &readings), CONVAE_ERROR_ARGUMENT,
                 "twice");
}
END_TEST

static convae_status read_and_judge(void)
{
    struct trial trial;
    draw_trial(&trial, 1);
    const convae_grammar grammar = {sizeof grammar, 0, 0, 1, spellings + 1, nullptr};
    convae_readings *readings = nullptr;
    const convae_status status = convae_graph_read(sandbox, &trial.graph, &grammar, &readings);
    convae_readings_free(readings);
    double loss;
    float gradients[MOST_PIECES * SYMBOLS];
    return status ? status : convae_graph_loss(sandbox, &trial.graph, "", &loss, gradients);
}

START_TEST(running_out_of_memory_leaks_nothing)
{
    fail_each_allocation(read_and_judge);
}
END_TEST

void add_tests(TCase *tests)
{
    use_sandbox(tests);
    tcase_add_test(tests, the_reading_is_the_best_path_that_the_grammar_allows);
    tcase_add_test(tests, the_loss_is_the_share_of_the_paths_that_spell_the_text);
    tcase_add_test(tests, gradients_match_finite_differences);
    tcase_add_test(tests, a_long_line_does_not_underflow);
    tcase_add_test(tests, what_makes_no_sense_is_refused);
    tcase_add_test(tests, running_out_of_memory_leaks_nothing);
}
