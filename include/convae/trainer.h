/* A trainer holds the gradients and optimiser of a network. base.h has the rules of all calls. */
#ifndef CONVAE_TRAINER_H
#define CONVAE_TRAINER_H

#include <convae/dataset.h>

CONVAE_BEGIN_DECLS

typedef struct convae_trainer convae_trainer;

typedef enum convae_optimizer {
    CONVAE_OPTIMIZER_DEFAULT = 0,
    CONVAE_OPTIMIZER_SGD = 1, /* Plain gradient descent, but for the options that are set. */
    CONVAE_OPTIMIZER_ADAMW = 2,
    CONVAE_OPTIMIZER_MUON = 3, /* Orthogonalised momentum: dearer steps, but fewer. */
    CONVAE_OPTIMIZER_SDLM = 4, /* LeCun et al.'s stochastic diagonal Levenberg-Marquardt. */
} convae_optimizer;

typedef enum convae_loss {
    CONVAE_LOSS_DEFAULT = 0, /* Cross-entropy after softmax, MAP after rbf, otherwise MSE. */
    CONVAE_LOSS_CROSS_ENTROPY = 1,
    CONVAE_LOSS_MAP = 2,
    CONVAE_LOSS_MLE = 3,
    CONVAE_LOSS_MSE = 4, /* Half the mean squared difference. */
    CONVAE_LOSS_L1 = 5,
    CONVAE_LOSS_BCE = 6,
} convae_loss;

typedef enum convae_schedule {
    CONVAE_SCHEDULE_DEFAULT = 0,
    CONVAE_SCHEDULE_CONSTANT = 1,
    CONVAE_SCHEDULE_ANNEALED = 2,
    CONVAE_SCHEDULE_ONE_CYCLE = 3,
    CONVAE_SCHEDULE_STEPPED = 4, /* LeNet-5's five rates. */
} convae_schedule;

typedef enum convae_augment {
    CONVAE_AUGMENT_DEFAULT = 0,
    CONVAE_AUGMENT_NONE = 1,
    CONVAE_AUGMENT_SHIFT = 2,
    CONVAE_AUGMENT_AFFINE = 3,
} convae_augment;

typedef struct convae_progress {
    uint32_t size;
    uint32_t stage, stages; /* Which auto-encoder of a stack, from 1; both 0 otherwise. */
    uint32_t epoch, epochs; /* From 1. */
    uint32_t epoch_ended;
    uint64_t step, steps; /* Both 0 while a run is still being timed or prepared. */
    uint64_t samples;     /* Seen so far. */
    double seconds;
    double learning_rate;
    double loss;                                      /* The mean over this epoch so far. */
    double validation_loss, validation_error_percent; /* The latest, or NaN. */
} convae_progress;

typedef struct convae_train_options {
    uint32_t size;
    uint32_t optimizer; /* A convae_optimizer. */
    uint32_t loss;      /* A convae_loss. */
    uint32_t schedule;  /* A convae_schedule. */
    uint32_t augment;   /* A convae_augment. */
    uint32_t batch;
    uint64_t seed;

    /* How long to train: at most one of these. */
    uint64_t epochs;
    uint64_t steps;
    double minutes;

    /* Each but the first takes CONVAE_NONE. */
    double learning_rate;
    double momentum;
    double weight_decay;
    double validation; /* The share of samples held out to pick the best weights by. */

    /* Runs on the calling thread, some ten times a second and after each epoch. Nonzero cancels. */
    int (*progress)(void *user, const convae_progress *progress);
    void *user;

    /* Under cross-entropy, the share of each label that training spreads over all classes. */
    double label_smoothing;

    /*
     * Distortions of your own, in place of `augment`: the most that an image is changed either way.
     * Rotation is in degrees. The others are shares of a side, and all may move parts of a pixel.
     * These and label smoothing take CONVAE_NONE too.
     */
    double shift, rotation, scale, squeeze, shear;

    /*
     * For `ranks` processes that train one network together, each on its own share of the data and
     * with `batch` samples a step. This one is `rank`, from 0. All make the same calls of
     * convae_trainer_fit, _step and _compute_gradients, and begin from rank 0's weights.
     *
     * `sum` replaces `values` with their sums over the ranks, the same on each, as MPI_Allreduce
     * does. It runs on the calling thread, gets `user`, and gives nonzero if it fails.
     */
    uint32_t rank, ranks;
    int (*sum)(void *user, float *values, size_t count);

    /*
     * A file in which the run keeps its state, as it goes and when it is cancelled. The same call
     * resumes from it, and ends on the bits of an unbroken run. Any other gives CONVAE_ERROR_STATE.
     * Delete the file once the result is saved.
     */
    const char *checkpoint;
    double checkpoint_seconds; /* From one to the next. Default: from 1 to 300, as the run grows. */

    /* Of `minutes`, before this call: on loading data, say. At least a twentieth is left to it. */
    double minutes_spent;
} convae_train_options;

typedef struct convae_evaluation {
    uint32_t size;
    uint64_t samples;
    double loss;
    double error_percent; /* NaN unless the network is a classifier. */
} convae_evaluation;

/*
 * Makes a trainer that changes `network` in place. Free the trainer first. While a call trains,
 * only its progress callback may read the network.
 */
CONVAE_API convae_status convae_trainer_new(convae_network *network,
                                            const convae_train_options *options,
                                            convae_trainer **trainer);

CONVAE_API void convae_trainer_free(convae_trainer *trainer);

/* Trains on a data set, from the weights that the network has. */
CONVAE_API convae_status convae_trainer_fit(convae_trainer *trainer, const convae_dataset *data);

/*
 * One whole step on a batch: convae_trainer_compute_gradients, then convae_trainer_update.
 * Give `labels`, `targets`, or neither to reconstruct the inputs. `loss` may be NULL.
 */
CONVAE_API convae_status convae_trainer_step(convae_trainer *trainer, const convae_tensor *inputs,
                                             const int32_t *labels, const convae_tensor *targets,
                                             double *loss);

/* Runs forward and backward under the trainer's loss, replacing the gradients. */
CONVAE_API convae_status convae_trainer_compute_gradients(convae_trainer *trainer,
                                                          const convae_tensor *inputs,
                                                          const int32_t *labels,
                                                          const convae_tensor *targets,
                                                          double *loss);

/*
 * For a loss of your own. Forward runs as in training and writes the outputs. Backward then takes
 * the loss's derivative by each of them, and replaces the gradients.
 */
CONVAE_API convae_status convae_trainer_forward(convae_trainer *trainer,
                                                const convae_tensor *inputs,
                                                convae_tensor *outputs);
CONVAE_API convae_status convae_trainer_backward(convae_trainer *trainer,
                                                 const convae_tensor *output_gradients);

/* Moves the weights by the optimiser's rule. */
CONVAE_API convae_status convae_trainer_update(convae_trainer *trainer);

/* Sets the rate of later steps and updates. Schedules belong to convae_trainer_fit alone. */
CONVAE_API convae_status convae_trainer_set_learning_rate(convae_trainer *trainer, double rate);

/* Copy the gradient of the named array out or in, laid out as the array is. */
CONVAE_API convae_status convae_trainer_get_gradient(const convae_trainer *trainer,
                                                     const char *name, float *values, size_t count);
CONVAE_API convae_status convae_trainer_set_gradient(convae_trainer *trainer, const char *name,
                                                     const float *values, size_t count);

/*
 * Under CONVAE_OPTIMIZER_SDLM, estimates each weight's second derivative from these samples, for
 * the steps that follow. A loop of your own must call it first, and again as the weights change;
 * convae_trainer_fit does so before each epoch. Replaces the gradients with zeros.
 */
CONVAE_API convae_status convae_trainer_estimate_curvature(convae_trainer *trainer,
                                                           const convae_tensor *inputs);

/* Copies out the latest estimate for the named array, laid out as the array is. */
CONVAE_API convae_status convae_trainer_get_curvature(const convae_trainer *trainer,
                                                      const char *name, float *values,
                                                      size_t count);

/* Measures a network on a data set under a convae_loss. The caller sets `evaluation`'s size. */
CONVAE_API convae_status convae_network_evaluate(const convae_network *network,
                                                 const convae_dataset *data, uint32_t loss,
                                                 convae_evaluation *evaluation);

CONVAE_END_DECLS

#endif
