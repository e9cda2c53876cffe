/* A fitted ensemble. */
#ifndef SAEP_MODEL_MODEL_H
#define SAEP_MODEL_MODEL_H

#include "data/features/features.h"
#include "model/ranges.h"
#include "model/summary.h"
#include "model/targets.h"
#include "net/backbone.h"
#include "net/precision.h"
#include "task/decision.h"

struct member {
    int round, depth;
    char *architecture; /* for people */
    double weight;
    int *heads; /* the last layers of its networks (one, or one per fold), which it averages */
    int head_count;
};

/* output = scale * sum(weight * member) + shift; then softmax, or a clamp to [low, high].
 * A value is relative to the origin of the schema's conversion. */
struct model {
    struct schema schema;
    struct features features; /* of a table */
    struct network network;   /* every member's layers, already rounded to `precision` */
    struct member *members;
    int member_count;
    enum precision precision;
    float scale, shift, low, high;
    struct provenance backbone;
    size_t rows;
    size_t file_bytes; /* of the file that it was loaded from; or 0 */
    double disagreement;
    bool skips_other_classes; /* it was fitted on chosen classes, so it is evaluated on them too */
    struct history *history;  /* NULL only in a model made to be measured */
    struct decision_rule rule;
    struct range_model *ranges;      /* for each target; or NULL */
    struct feature_summary *summary; /* for each feature; or NULL */
    double coverage;        /* of the ranges that an export is to give; else 0. No file holds it. */
    bool integer, portable; /* likewise: as the options of those names */
};

/* The least or the most that a target's value can be. */
static inline float model_limit(const struct model *model, int target, bool most) {
    if (!model->schema.target_count)
        return most ? model->high : model->low;
    return most ? model->schema.parts[target].high : model->schema.parts[target].low;
}

/* The exact length of the model's file, were it saved. It reads no weight, so they may be absent.
 * A model made to be measured is also given room for its reaches and the plainest ranges. */
saep_status model_file_bytes(const struct model *model, size_t *bytes, saep_error *error);

/* Starts the network, without layers, from the schema and the features. */
saep_status model_start_network(struct model *model, saep_error *error);

/* What prediction relies on: that schema and features agree, and that members and layers do. */
saep_status model_check_inputs(const struct model *model, saep_error *error);
saep_status model_check_members(const struct model *model, saep_error *error);

/* Sets each input's `used`, `low` and `high`. */
void model_note_ranges(struct model *model);

/* Releases the fields, which may be partly filled, and the struct. */
void model_free(struct model *model);

#endif
