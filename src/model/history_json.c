/* A file may hold any JSON, so a part of the wrong shape is read as absent. */
#include "model/history_json.h"

#include "base/memory.h"
#include "model/packed_json.h"
#include "task/metrics_json.h"

static const char *const QUALITY_KEYS[QUALITY_COUNT] = {"held_out", "training", "baseline",
                                                        "later"};

json_t *option_list_to_json(const struct option_list *list) {
    json_t *object = json_object();
    for (size_t i = 0; i < list->count; i++)
        object = object_with(object, list->items[i].name, json_string(list->items[i].value));
    return object;
}

static bool read_options(json_t *object, struct option_list *list) {
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        if (json_is_string(value) && !option_list_add(list, name, json_string_value(value)))
            return false;
    }
    return true;
}

static json_t *index_or_null(int index) {
    return index >= 0 ? json_integer(index) : json_null();
}

/* -1 unless it is a count below `end`. */
static int index_at(const json_t *object, const char *key, int end) {
    const json_t *value = json_object_get(object, key);
    const json_int_t index = json_is_integer(value) ? json_integer_value(value) : -1;
    return index >= 0 && index < end ? (int)index : -1;
}

static json_t *write_round(const struct round *round) {
    json_t *candidates = json_array();
    for (int i = 0; i < round->candidate_count; i++) {
        const struct round_candidate *candidate = &round->candidates[i];
        candidates =
            array_with(candidates, json_pack("{ss si so}", "architecture", candidate->architecture,
                                             "depth", candidate->depth, "objective",
                                             number_or_null(candidate->objective)));
    }
    json_t *object =
        json_pack("{so so so so}", "candidates", candidates, "added", index_or_null(round->added),
                  "scores", array_of_numbers(round->scores, (size_t)round->score_count), "pruned",
                  index_or_null(round->pruned));
    return round->reason ? object_with(object, "reason", json_string(round->reason)) : object;
}

static bool read_round(const json_t *object, struct history *history) {
    const json_t *candidates = json_object_get(object, "candidates");
    const json_t *scores = json_object_get(object, "scores");
    struct round *round = history_add_round(history, (int)MIN(json_array_size(candidates), INT_MAX),
                                            (int)MIN(json_array_size(scores), INT_MAX));
    if (!round)
        return false;
    for (int i = 0; i < round->candidate_count; i++) {
        const json_t *candidate = json_array_get(candidates, (size_t)i);
        const char *name = json_string_value(json_object_get(candidate, "architecture"));
        round->candidates[i] = (struct round_candidate){
            text_copy(name ? name : ""), MAX(0, index_at(candidate, "depth", INT_MAX)),
            number_or_nan(json_object_get(candidate, "objective"))};
        if (!round->candidates[i].architecture)
            return false;
    }
    for (int i = 0; i < round->score_count; i++)
        round->scores[i] = number_or_nan(json_array_get(scores, (size_t)i));
    round->added = index_at(object, "added", round->candidate_count);
    round->pruned = index_at(object, "pruned", INT_MAX);
    const char *reason = json_string_value(json_object_get(object, "reason"));
    round->reason = reason ? text_copy(reason) : NULL;
    return !reason || round->reason;
}

static json_t *write_rounds(const struct history *history) {
    json_t *rounds = json_array();
    for (size_t i = 0; i < history->round_count; i++)
        rounds = array_with(rounds, write_round(&history->rounds[i]));
    return rounds;
}

static json_t *write_pairs(const double *pairs, size_t size) {
    json_t *matrix = json_array();
    for (size_t row = 0; row < size; row++)
        matrix = array_with(matrix, array_of_numbers(pairs + row * size, size));
    return matrix;
}

static bool read_pairs(const json_t *matrix, struct history *history) {
    const size_t size = history->pair_size = square_size(matrix);
    if (!size)
        return true;
    history->pairs = NEW(double, (size * size));
    for (size_t i = 0; history->pairs && i < size * size; i++)
        history->pairs[i] =
            json_number_value(json_array_get(json_array_get(matrix, i / size), i % size));
    return history->pairs != NULL;
}

static json_t *write_frontier(const struct history *history) {
    json_t *list = json_array();
    for (const struct frontier_point *point = history->frontier;
         point < history->frontier + history->frontier_count; point++)
        list = array_with(list, json_pack("{sI so si}", "bytes", (json_int_t)point->bytes, "loss",
                                          number_or_null(point->loss), "members", point->members));
    return list;
}

static bool read_frontier(const json_t *list, struct history *history) {
    const size_t count = json_array_size(list);
    if (count && !(history->frontier = NEW(struct frontier_point, count)))
        return false;
    for (; history->frontier_count < count; history->frontier_count++) {
        const json_t *point = json_array_get(list, history->frontier_count);
        history->frontier[history->frontier_count] = (struct frontier_point){
            (size_t)MAX(0, json_integer_value(json_object_get(point, "bytes"))),
            json_number_value(json_object_get(point, "loss")),
            (int)CLAMP(json_integer_value(json_object_get(point, "members")), 0, INT_MAX)};
    }
    return true;
}

/* Four counts for each bin, with the scores in ten-thousandths: counts take the fewest bytes. */
enum { BIN_COUNTS = 4, SCORE_UNITS = 10000 };

static json_t *write_curve(const struct score_curve *curve) {
    json_t *list = json_array();
    for (const struct score_bin *bin = curve->bins; bin < curve->bins + curve->count; bin++) {
        const json_int_t counts[BIN_COUNTS] = {llrint(bin->least * SCORE_UNITS),
                                               llrint(bin->mean * SCORE_UNITS),
                                               (json_int_t)bin->rows, (json_int_t)bin->hits};
        for (size_t i = 0; i < BIN_COUNTS; i++)
            list = array_with(list, json_integer(counts[i]));
    }
    return list;
}

static bool read_curve(const json_t *list, struct score_curve *curve) {
    const size_t count = json_array_size(list) / BIN_COUNTS;
    if (count && !(curve->bins = NEW(struct score_bin, count)))
        return false;
    for (; curve->count < count; curve->count++) {
        size_t counts[BIN_COUNTS];
        for (size_t i = 0; i < BIN_COUNTS; i++) {
            const json_int_t value =
                json_integer_value(json_array_get(list, BIN_COUNTS * curve->count + i));
            counts[i] = (size_t)CLAMP(value, i == 2, i < 2 ? SCORE_UNITS : INT_MAX);
        }
        curve->bins[curve->count] =
            (struct score_bin){(double)counts[0] / SCORE_UNITS, (double)counts[1] / SCORE_UNITS,
                               counts[2], MIN(counts[3], counts[2])};
    }
    return true;
}

static struct advice read_advice(const json_t *object) {
    return (struct advice){index_at(object, "class", 2) == 1,
                           json_number_value(json_object_get(object, "recall_now")),
                           json_number_value(json_object_get(object, "recall")),
                           json_number_value(json_object_get(object, "precision"))};
}

json_t *history_to_json(const struct history *history) {
    json_t *object = json_object();
    if (history->options.count)
        object = object_with(object, "options", option_list_to_json(&history->options));
    if (history->round_count)
        object = object_with(object, "rounds", write_rounds(history));
    for (int i = 0; i < QUALITY_COUNT; i++)
        if (history->quality[i].rows)
            object = object_with(object, QUALITY_KEYS[i], metrics_to_json(&history->quality[i]));
    if (history->frontier_count)
        object = object_with(object, "frontier", write_frontier(history));
    if (history->curve.count)
        object = object_with(object, "curve", write_curve(&history->curve));
    const struct advice *advice = &history->advice;
    if (advice->recall > 0)
        object = object_with(object, "advice",
                             json_pack("{si sf sf sf}", "class", advice->label, "recall_now",
                                       advice->recall_now, "recall", advice->recall, "precision",
                                       advice->precision));
    if (history->pair_size)
        object = object_with(object, "pairs", write_pairs(history->pairs, history->pair_size));
    return object;
}

/* False if memory runs out, as in each part's reader. */
static bool history_from_json(const json_t *object, struct history *history) {
    bool whole = read_options(json_object_get(object, "options"), &history->options);
    const json_t *rounds = json_object_get(object, "rounds");
    for (size_t i = 0; whole && i < json_array_size(rounds); i++)
        whole = read_round(json_array_get(rounds, i), history);
    for (int i = 0; whole && i < QUALITY_COUNT; i++)
        whole = metrics_from_json(json_object_get(object, QUALITY_KEYS[i]), &history->quality[i]);
    history->advice = read_advice(json_object_get(object, "advice"));
    return whole && read_curve(json_object_get(object, "curve"), &history->curve) &&
           read_frontier(json_object_get(object, "frontier"), history) &&
           read_pairs(json_object_get(object, "pairs"), history);
}

saep_status history_pack(const struct history *history, bool length_only, struct buffer *packed,
                         saep_error *error) {
    json_t *object = history ? history_to_json(history) : json_object();
    const saep_status status =
        object ? packed_json_write(object, length_only, packed, error) : FAIL_MEMORY(error);
    json_decref(object);
    return status;
}

saep_status history_unpack(const void *packed, size_t length, struct history **history,
                           saep_error *error) {
    json_t *object;
    TRY(packed_json_read(packed, length, &object, error));
    *history = NEW(struct history, 1);
    const bool whole = *history && history_from_json(object, *history);
    json_decref(object);
    return whole ? SAEP_OK : FAIL_MEMORY(error);
}

saep_status history_copy(const struct history *history, struct history **copy, saep_error *error) {
    struct buffer packed = {0};
    saep_status status = history_pack(history, false, &packed, error);
    if (status == SAEP_OK)
        status = history_unpack(packed.bytes, packed.length, copy, error);
    buffer_free(&packed);
    return status;
}
