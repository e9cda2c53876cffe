/* A history as JSON: the form in which it is both stored and printed. */
#ifndef SAEP_MODEL_HISTORY_JSON_H
#define SAEP_MODEL_HISTORY_JSON_H

#include "base/json_numbers.h"
#include "model/history.h"

/* New objects; NULL if memory runs out. A part that is absent has no key. */
json_t *option_list_to_json(const struct option_list *list);
json_t *history_to_json(const struct history *history);

#endif
