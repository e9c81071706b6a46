/*
 * Reading images of strings, each one line of any size, dark on light or the reverse. A reader is a
 * network whose job is "reader", and is saved and loaded as any other. These calls measure each
 * image's ink, in place of the network's preprocessing. base.h has the rules of all calls.
 */
#ifndef CONVAE_READER_H
#define CONVAE_READER_H

#include <convae/graph.h>
#include <convae/trainer.h>

CONVAE_BEGIN_DECLS

typedef struct convae_reader_options {
    uint32_t size;
    uint32_t maps; /* Of the first layer, which sizes the rest. Default: by the data and time. */
} convae_reader_options;

typedef struct convae_reader_evaluation {
    uint32_t size;
    uint64_t samples;     /* Those that have a text. */
    double loss;          /* convae_graph_loss, as a mean over the texts that some path spells. */
    double error_percent; /* Of strings with any mistake. */
    double character_error_percent; /* Edits that would mend them, against the texts' length. */
} convae_reader_evaluation;

/*
 * Designs a reader for the images and texts of `data`, and trains it. A cancelled call also stores
 * the reader as it stands, or NULL if there is none yet.
 */
CONVAE_API convae_status convae_reader_train(const convae_dataset *data,
                                             const convae_reader_options *design,
                                             const convae_train_options *training,
                                             convae_network **reader);

/* Trains a reader further. The texts must keep to its alphabet. */
CONVAE_API convae_status convae_reader_fit(convae_network *reader, const convae_dataset *data,
                                           const convae_train_options *training);

/*
 * Gives one reading for each sample. `grammar` may be NULL. In place of a reader, a classifier of
 * single characters will do: it then scores the pieces that thin ink cuts each image into.
 */
CONVAE_API convae_status convae_reader_read(const convae_network *reader,
                                            const convae_dataset *data,
                                            const convae_grammar *grammar,
                                            convae_readings **readings);

/* Reads the samples that have a text, and compares. The caller sets `evaluation`'s size. */
CONVAE_API convae_status convae_reader_evaluate(const convae_network *reader,
                                                const convae_dataset *data,
                                                const convae_grammar *grammar,
                                                convae_reader_evaluation *evaluation);

CONVAE_END_DECLS

#endif
