/* Heuristic over-segmentation: reading lines with a classifier of single characters. */
#ifndef CONVAE_TASKS_SEGMENT_H
#define CONVAE_TASKS_SEGMENT_H

#include "tasks/page.h"
#include "tasks/reader.h"

/* Refuses a network whose classes are not characters. */
convae_status segment_get_settings(const convae_network *classifier,
                                   struct reader_settings *settings);

convae_status segment_page(const struct page *page);

#endif
