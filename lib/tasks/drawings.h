/* The public pictures, for any destination. */
#ifndef CONVAE_TASKS_DRAWINGS_H
#define CONVAE_TASKS_DRAWINGS_H

#include "tasks/picture.h"

#include <convae/curve.h>
#include <convae/report.h>

convae_status curve_draw(const convae_curve *curve, struct destination to);
convae_status filters_draw(const convae_network *network, const char *layer, struct destination to);
convae_status mistakes_draw(const convae_report *report, struct destination to);
convae_status reconstructions_draw(const convae_network *network, const convae_dataset *data,
                                   size_t samples, struct destination to);

#endif
