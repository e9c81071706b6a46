/* An objective is a loss that suits a network, and what the outputs are compared with. */
#ifndef CONVAE_TRAIN_OBJECTIVE_H
#define CONVAE_TRAIN_OBJECTIVE_H

#include "net/plan.h"

#include <convae/trainer.h>

enum truth {
    TRUTH_INPUTS, /* The clean output of `input_layer`. */
    TRUTH_LABELS,
    TRUTH_TARGETS,
};

struct objective {
    const convae_network *network;
    convae_loss loss;
    bool loss_follows_truth; /* What ends in `logits` may as well be a regression. */
    enum truth truth;
    int last_layer;  /* Whose outputs the loss reads: the logits, under cross-entropy and bce. */
    int input_layer; /* What an auto-encoder reconstructs: LAYER_INPUT, except high in a stack. */
    convae_shape shape; /* Of the outputs. */
    size_t classes;     /* 0 unless the network is a classifier. */
    float smoothing;    /* The share of a label that training spreads over all classes. */
};

/* Resolves the default loss, and refuses one that the network's last layer does not suit. */
convae_status objective_init(struct objective *objective, const convae_network *network,
                             uint32_t loss);

/* Refuses a truth that the outputs cannot be compared with. */
convae_status objective_set_truth(struct objective *objective, enum truth truth);

/* Sets the truth that `data` offers, and makes a data set of the samples that have it. */
convae_status objective_take_data(struct objective *objective, const convae_dataset *data,
                                  convae_dataset **usable);

/* Its two halves. `has_labels` says whether any sample has one, on this rank or another. */
convae_status objective_match_data(struct objective *objective, const convae_dataset *data,
                                   bool has_labels, convae_dataset **matched);
convae_status objective_select_usable(const struct objective *objective,
                                      const convae_dataset *matched, convae_dataset **usable);

/* As objective_take_data, where the network must know the data's classes already. */
convae_status objective_take_test_data(struct objective *objective, const convae_dataset *data,
                                       convae_dataset **usable);

/* Given targets of the input's shape are images like it, unless the loss takes probabilities. */
bool objective_preprocesses_targets(const struct objective *objective);

/* Labels run from 0 up to this. */
size_t objective_labels(const struct objective *objective);
convae_status objective_check_label(const struct objective *objective, size_t sample,
                                    int32_t label);

/* True if the network is no classifier, and gives as many values as it takes. */
bool network_reconstructs(const convae_network *network);

/* Counts for a data set that is known to be valid. */
convae_dataset_info dataset_info(const convae_dataset *data);

#endif
