/*
 * Finding defects in images, having seen only good ones. An inspector is a network whose job is
 * "inspector", and is saved and loaded as any other. base.h has the rules of all calls.
 */
#ifndef CONVAE_INSPECTOR_H
#define CONVAE_INSPECTOR_H

#include <convae/trainer.h>

CONVAE_BEGIN_DECLS

typedef struct convae_inspector_options {
    uint32_t size;
    uint32_t maps; /* Of the first layer, which sizes the rest. Default: by the time allowed. */
    uint32_t side; /* The usual image is shrunk to about this many pixels square. Default: 192. */
    double false_alarms; /* The share of good images to flag, below 1. Default: 0.05. */
} convae_inspector_options;

typedef struct convae_inspection {
    uint32_t size;
    uint32_t anomalous; /* Nonzero if the score is above the threshold. */
    double score;       /* The highest value of the heat map. */
    double threshold;
} convae_inspection;

typedef struct convae_inspector_evaluation {
    uint32_t size;
    uint64_t samples, good; /* Those that have a class, and those whose class is good. */
    double loss; /* The mean score of the good ones. Each of these is NaN without data. */
    double auroc;
    double false_alarm_percent, detected_percent; /* Of the good ones, and of the others. */
} convae_inspector_evaluation;

/*
 * Designs an inspector and trains it on the good samples of `data`: those of the class "good", "ok"
 * or "normal", or all if there is only one class or none. Some are held back for the threshold. A
 * cancelled call also stores the inspector as it stands, or NULL if there is none yet.
 */
CONVAE_API convae_status convae_inspector_train(const convae_dataset *data,
                                                const convae_inspector_options *design,
                                                const convae_train_options *training,
                                                convae_network **inspector);

/*
 * Trains an inspector further, and sets its threshold anew. Of `design`, only `false_alarms`
 * counts. It and `validation` default to what the inspector had. A failure leaves the old weights,
 * which suit the old threshold.
 */
CONVAE_API convae_status convae_inspector_fit(convae_network *inspector, const convae_dataset *data,
                                              const convae_inspector_options *design,
                                              const convae_train_options *training);

/*
 * Inspects one sample. The caller sets `inspection`'s size. `heat` is NULL, or a tensor of one
 * image of one channel, with the rows and columns that convae_dataset_get_shape gives.
 */
CONVAE_API convae_status convae_inspector_inspect(const convae_network *inspector,
                                                  const convae_dataset *data, size_t sample,
                                                  convae_tensor *heat,
                                                  convae_inspection *inspection);

/* The same, drawing the heat over the image as a PNG file. It turns red at the threshold. */
CONVAE_API convae_status convae_inspector_draw(const convae_network *inspector,
                                               const convae_dataset *data, size_t sample,
                                               const char *path, convae_inspection *inspection);

/* Compares scores with classes. The caller sets `evaluation`'s size. */
CONVAE_API convae_status convae_inspector_evaluate(const convae_network *inspector,
                                                   const convae_dataset *data,
                                                   convae_inspector_evaluation *evaluation);

CONVAE_END_DECLS

#endif
