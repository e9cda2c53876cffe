/* One self-contained page about a fitted model. */
#ifndef SAEP_REPORT_MODEL_PAGE_H
#define SAEP_REPORT_MODEL_PAGE_H

#include "base/buffer.h"
#include "model/model.h"

saep_status model_page(const struct model *model, const char *title, struct buffer *out,
                       saep_error *error);

#endif
