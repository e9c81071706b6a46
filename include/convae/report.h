/* A report is how a network fared on each sample. base.h has the rules of all calls. */
#ifndef CONVAE_REPORT_H
#define CONVAE_REPORT_H

#include <convae/trainer.h>

CONVAE_BEGIN_DECLS

typedef struct convae_report convae_report;

/* What comes of rejecting the samples whose two best outputs are less than `gap` apart. */
typedef struct convae_rejection {
    uint32_t size;
    double gap;
    double rejected_percent;
    double error_percent; /* Among the samples that are kept; 0 if none is. */
} convae_rejection;

/* Runs a network on a data set under a convae_loss. Free the report before the network. */
CONVAE_API convae_status convae_report_new(const convae_network *network,
                                           const convae_dataset *data, uint32_t loss,
                                           convae_report **report);

CONVAE_API void convae_report_free(convae_report *report);

/* Fills `evaluation`, whose size the caller has set, as convae_network_evaluate would. */
CONVAE_API convae_status convae_report_get_evaluation(const convae_report *report,
                                                      convae_evaluation *evaluation);

/* The calls below need a classifier that was judged by labels: one whose error is not NaN. */

/* Writes how often each label got each answer, at `counts[label * classes + answer]`. */
CONVAE_API convae_status convae_report_get_confusion(const convae_report *report, uint64_t *counts,
                                                     size_t classes);

/* Fills `rejection`, whose size the caller has set, for the threshold `gap`. */
CONVAE_API convae_status convae_report_reject(const convae_report *report, double gap,
                                              convae_rejection *rejection);

/* The same for the lowest threshold that leaves at most `error_percent`. */
CONVAE_API convae_status convae_report_find_rejection(const convae_report *report,
                                                      double error_percent,
                                                      convae_rejection *rejection);

/* Draws the mistaken samples as a PNG file, the surest first, each over "label>answer". */
CONVAE_API convae_status convae_report_draw_mistakes(const convae_report *report, const char *path);

/* Draws the curve of error against the share rejected as a PNG file. */
CONVAE_API convae_status convae_report_draw_rejection(const convae_report *report,
                                                      const char *path);

CONVAE_END_DECLS

#endif
