/* Sums and maxima over the paths of a graph. A table holds logarithms, by cut and then by cell. */
#include "tasks/lattice.h"

#include "core/error.h"
#include "core/sizes.h"

#include <math.h>

/* A likelihood that is this far below another, as a logarithm, is lost in a float's rounding. */
constexpr int NEGLIGIBLE = 17;

convae_status lattice_check_table(size_t cuts, size_t cells)
{
    if (size_mul(cuts, cells) > TABLE_LIMIT)
        return FAIL(
            CONVAE_ERROR_LIMIT,
            "%zu cuts under a text or grammar of %zu states are past the limit of %zu pairs", cuts,
            cells, TABLE_LIMIT);
    return CONVAE_OK;
}

static inline struct range ends_of(const struct lattice *lattice, size_t piece)
{
    return lattice->ends ? (struct range){lattice->ends[2 * piece], lattice->ends[2 * piece + 1]}
                         : (struct range){piece, piece + 1};
}

/* Adds a likelihood to another, or keeps the greater. */
static inline void combine(double *total, double score, bool sums)
{
    const double high = score > *total ? score : *total;
    const double low = score > *total ? *total : score;
    *total = sums && low > high - NEGLIGIBLE ? high + log1pf(expf((float)(low - high))) : high;
}

static void clear(const struct lattice *lattice, const struct automaton *automaton, double *table)
{
    for (size_t i = 0; i < lattice->cuts * automaton->cells; i++)
        table[i] = -INFINITY;
}

static size_t final_entry(const struct lattice *lattice, const struct automaton *automaton)
{
    return (lattice->cuts - 1) * automaton->cells + FINAL_CELL;
}

static inline double sweep(const struct lattice *lattice, const struct automaton *automaton,
                           bool sums, double *table)
{
    clear(lattice, automaton, table);
    table[START_CELL] = 0;
    size_t piece = 0;
    for (size_t cut = 0; cut < lattice->cuts; cut++) {
        double *here = table + cut * automaton->cells;
        for (size_t i = 0; i < automaton->link_count; i++)
            combine(&here[automaton->links[i].to], here[automaton->links[i].from], sums);
        for (; piece < lattice->pieces && ends_of(lattice, piece).first == cut; piece++) {
            const float *scores = lattice->scores + piece * lattice->symbols;
            double *there = table + ends_of(lattice, piece).end * automaton->cells;
            for (size_t i = 0; i < automaton->step_count; i++) {
                const struct move step = automaton->steps[i];
                combine(&there[step.to], here[step.from] + scores[step.symbol], sums);
            }
        }
    }
    return table[final_entry(lattice, automaton)];
}

double lattice_forward(const struct lattice *lattice, const struct automaton *automaton,
                       double *table)
{
    return sweep(lattice, automaton, true, table);
}

/* The step that gave `cell` its score at the end of `piece`, or NULL. */
static const struct move *find_step(const struct lattice *lattice,
                                    const struct automaton *automaton, const double *table,
                                    size_t piece, size_t cell)
{
    const struct range ends = ends_of(lattice, piece);
    const float *scores = lattice->scores + piece * lattice->symbols;
    const double *before = table + ends.first * automaton->cells;
    const double score = table[ends.end * automaton->cells + cell];
    for (size_t i = 0; i < automaton->step_count; i++) {
        const struct move *step = &automaton->steps[i];
        if (step->to == cell && before[step->from] + scores[step->symbol] == score)
            return step;
    }
    return nullptr;
}

static size_t follow_links_back(const struct automaton *automaton, const double *here, size_t cell)
{
    for (size_t i = automaton->link_count; i-- > 0;) {
        if (automaton->links[i].to == cell && here[automaton->links[i].from] == here[cell])
            cell = automaton->links[i].from;
    }
    return cell;
}

bool lattice_viterbi(const struct lattice *lattice, const struct automaton *automaton,
                     double *table, uint32_t *symbols, size_t *length)
{
    *length = 0;
    if (sweep(lattice, automaton, false, table) == -INFINITY)
        return false;
    size_t cut = lattice->cuts - 1, cell = FINAL_CELL;
    for (size_t piece = lattice->pieces; piece-- > 0;) {
        if (ends_of(lattice, piece).end != cut)
            continue;
        cell = follow_links_back(automaton, table + cut * automaton->cells, cell);
        const struct move *step = find_step(lattice, automaton, table, piece, cell);
        if (!step)
            continue;
        if (step_spells(*step))
            symbols[(*length)++] = step->symbol;
        cut = ends_of(lattice, piece).first;
        cell = step->from;
    }
    for (size_t i = 0; i < *length / 2; i++) {
        const uint32_t symbol = symbols[i];
        symbols[i] = symbols[*length - 1 - i];
        symbols[*length - 1 - i] = symbol;
    }
    return true;
}

/* One automaton's pass over a lattice, in scratch. */
struct pass {
    struct automaton automaton;
    double *forward, *backward;
    double total;
};

/* Adds `weight` times each step's share of the accepted paths to the gradient of its score. */
static void add_shares(const struct lattice *lattice, const struct pass *pass, float weight,
                       float *gradients)
{
    const struct automaton *automaton = &pass->automaton;
    clear(lattice, automaton, pass->backward);
    pass->backward[final_entry(lattice, automaton)] = 0;
    size_t piece = lattice->pieces;
    for (size_t cut = lattice->cuts; cut-- > 0;) {
        const double *before = pass->forward + cut * automaton->cells;
        double *here = pass->backward + cut * automaton->cells;
        for (; piece > 0 && ends_of(lattice, piece - 1).first == cut; piece--) {
            const size_t row = (piece - 1) * lattice->symbols;
            const double *there =
                pass->backward + ends_of(lattice, piece - 1).end * automaton->cells;
            for (size_t i = 0; i < automaton->step_count; i++) {
                const struct move step = automaton->steps[i];
                const double onward = lattice->scores[row + step.symbol] + there[step.to];
                const double share = before[step.from] + onward - pass->total;
                combine(&here[step.from], onward, true);
                if (share > -NEGLIGIBLE)
                    gradients[row + step.symbol] += weight * expf((float)share);
            }
        }
        for (size_t i = automaton->link_count; i-- > 0;)
            combine(&here[automaton->links[i].from], here[automaton->links[i].to], true);
    }
}

static size_t pass_bytes(size_t cuts, struct automaton_size size)
{
    const size_t moves = round_up((size.steps + size.links) * sizeof(struct move), sizeof(double));
    return size_add(size_mul(2 * sizeof(double) * size.cells, cuts), moves);
}

static struct pass pass_begin(const struct lattice *lattice, struct automaton_size size,
                              void *scratch)
{
    double *forward = scratch, *backward = forward + lattice->cuts * size.cells;
    struct move *moves = (void *)(backward + lattice->cuts * size.cells);
    return (struct pass){automaton_begin(size, !lattice->ends, moves), forward, backward, 0};
}

size_t lattice_scratch_bytes(size_t cuts, size_t symbols, size_t length)
{
    return size_max(pass_bytes(cuts, texts_size(length, 1)),
                    pass_bytes(cuts, all_paths_size(symbols)));
}

static struct pass pass_over_text(const struct lattice *lattice, struct spelling text,
                                  void *scratch)
{
    struct pass pass = pass_begin(lattice, texts_size(text.length, 1), scratch);
    struct prefix prefix = automaton_add_root(&pass.automaton);
    for (size_t i = 0; i < text.length; i++)
        prefix = automaton_extend(&pass.automaton, prefix, text.symbols[i]);
    automaton_accept(&pass.automaton, prefix);
    pass.total = lattice_forward(lattice, &pass.automaton, pass.forward);
    return pass;
}

double lattice_score_text(const struct lattice *lattice, struct spelling text, void *scratch)
{
    return pass_over_text(lattice, text, scratch).total;
}

double lattice_loss(const struct lattice *lattice, struct spelling text, void *scratch,
                    float weight, float *gradients)
{
    const struct pass right = pass_over_text(lattice, text, scratch);
    if (right.total == -INFINITY)
        return INFINITY;
    if (gradients)
        add_shares(lattice, &right, -weight, gradients);

    struct pass all = pass_begin(lattice, all_paths_size(lattice->symbols), scratch);
    automaton_accept_all_paths(&all.automaton, lattice->symbols);
    all.total = lattice_forward(lattice, &all.automaton, all.forward);
    if (gradients)
        add_shares(lattice, &all, weight, gradients);
    return all.total < right.total ? 0 : all.total - right.total;
}
