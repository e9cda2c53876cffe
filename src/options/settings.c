/* A choice option lists its words in the order of the enumeration that it fills. */
#include "options/settings.h"

#include "base/machine.h"
#include "data/images/pictures.h"
#include "data/table/names.h"
#include "kernels/bf16.h"
#include "model/names.h"
#include "options/table.h"

#include <math.h>
#include <string.h>

static enum measure measure(const saep_options *options, const char *name) {
    return option_equals(options, name, "error") ? MEASURE_ERROR : MEASURE_LOSS;
}

struct selector_settings options_selector_settings(const saep_options *options) {
    return (struct selector_settings){
        .pruner = option_text(options, "pruner"),
        .learned_weights = option_equals(options, "weights", "learned"),
        .objective = measure(options, "objective"),
        .prune_on = measure(options, "prune-on"),
        .scores = SCORES_LOGITS,
        .alpha = option_number(options, "alpha"),
        .tolerance = option_number(options, "tolerance"),
        .depth_penalty = option_number(options, "depth-penalty"),
    };
}

saep_status options_create_runner(const saep_options *options, struct runner **runner,
                                  saep_error *error) {
    const struct runner_settings settings = {option_text(options, "checkpoint"),
                                             option_text(options, "device"), options->dispatcher,
                                             options->dispatcher_user};
    return runner_create(&settings, runner, error);
}

saep_status options_read_settings(const saep_options *options, const struct schema *schema,
                                  struct read_settings *settings, saep_error *error) {
    *settings = (struct read_settings){
        .roles.target = option_text(options, "target"),
        .roles.classes = option_text(options, "classes"),
        .roles.weight_column = option_text(options, "weight-column"),
        .roles.date_order = option_choice(options, "date-order"),
        .schema = schema,
        .labels = option_text(options, "labels"),
        .sheet = option_text(options, "sheet"),
        .encoding = option_text(options, "encoding"),
        .separator = option_text(options, "separator"),
        .decimal = option_choice(options, "decimal"),
        .header = option_choice(options, "header"),
        .signal = option_is_on(options, "signal"),
        .window = (size_t)option_number(options, "window"),
        .stride = (size_t)option_number(options, "stride"),
        .rate = (int)option_number(options, "sample-rate"),
    };
    if (settings->stride && !settings->window && !(schema && schema->signal.length))
        return FAIL(error, SAEP_BAD_USAGE, "--stride needs --window, or a model of signals");
    if (schema) {
        settings->image = schema->image;
        return SAEP_OK;
    }

    settings->max_bytes = settings->roles.max_bytes = (size_t)option_number(options, "max-bytes");
    settings->max_latency_us = option_number(options, "max-latency-us");
    settings->roles.task_given = option_was_set(options, "task") || option_was_set(options, "loss");
    settings->roles.task = option_was_set(options, "loss")
                               ? TASK_REGRESSION
                               : task_chosen((size_t)option_number(options, "task"));
    settings->drop_unlabelled = settings->roles.task != TASK_ANOMALY;
    settings->roles.false_alarms = option_number(options, "false-alarms");
    settings->roles.ignore = option_text(options, "ignore");
    settings->roles.categorical = option_text(options, "categorical");
    settings->roles.loss = option_text(options, "loss");
    settings->roles.monotone = option_text(options, "monotone");
    settings->roles.text = option_text(options, "text");
    settings->roles.group_column = option_text(options, "group-column");
    settings->roles.time_column = option_text(options, "time-column");
    const char *size = option_text(options, "image-size");
    return size ? picture_size_parse(size, &settings->image, error) : SAEP_OK;
}

static enum bf16_unit chosen_unit(const saep_options *options) {
    if (!option_is_on(options, "bf16"))
        return BF16_OFF;
    return option_equals(options, "device", "cpu") ? bf16_best_unit() : BF16_DEVICE;
}

void options_say_arithmetic(const saep_options *options, struct run *run) {
    const enum bf16_unit unit = chosen_unit(options);
    if (unit == BF16_DOTS || unit == BF16_TILES)
        run_say(run, SAEP_EVENT_NOTE, "training with bfloat16 products (%s)", bf16_unit_name(unit));
    else if (unit == BF16_OFF && option_is_on(options, "bf16"))
        run_say(run, SAEP_EVENT_NOTE,
                "training in f32: --bf16 needs AVX-512 BF16 or AMX, and neither can be used here");
}

static struct search_settings translate(const saep_options *options) {
    const double limit = option_number(options, "time-limit");
    const int activation = option_choice(options, "activation");
    const bool integer = option_is_on(options, "integer") || option_was_set(options, "max-ram") ||
                         option_was_set(options, "max-operations");
    return (struct search_settings){
        .space = option_text(options, "space"),
        .selector = options_selector_settings(options),
        .keeps_image_size = option_was_set(options, "image-size"),
        .seed = (uint64_t)option_number(options, "seed"),
        .rounds = (int)option_number(options, "rounds"),
        .steps = (int)option_number(options, "steps"),
        .effort = option_number(options, "effort"),
        .candidates_per_round = (int)option_number(options, "candidates-per-round"),
        .folds = (int)option_number(options, "selection-folds"),
        .skips_other_classes =
            option_was_set(options, "classes") &&
            !(option_was_set(options, "task") && option_equals(options, "task", "anomaly")),
        .select_on_training = option_equals(options, "select-on", "training"),
        .grow_if_better = option_equals(options, "grow", "if-better"),
        .train_against_ensemble = option_equals(options, "train-against", "ensemble"),
        .link_all = option_equals(options, "links", "all"),
        .width = (int)option_number(options, "width"),
        .batch = (int)option_number(options, "batch"),
        .rate = option_number(options, "rate"),
        .bf16 = (int)chosen_unit(options),
        .optimizer = option_choice(options, "optimizer"),
        .activation = activation < 0 ? CHOICE_AUTOMATIC : ACTIVATION_RELU + activation,
        .precision = integer && !option_was_set(options, "precision")
                         ? PRECISION_INT8
                         : option_choice(options, "precision"),
        .max_bytes = (size_t)option_number(options, "max-bytes"),
        .charges_members = !option_equals(options, "preset", "paper"),
        .distil = option_is_on(options, "distil"),
        .random_proposals = option_equals(options, "proposals", "random"),
        .compact = option_is_on(options, "compact"),
        .max_members = (int)option_number(options, "max-members"),
        .max_latency_us = option_number(options, "max-latency-us"),
        .max_ram = (size_t)option_number(options, "max-ram"),
        .max_operations = (size_t)option_number(options, "max-operations"),
        .integer = integer,
        .deadline = limit > 0 ? machine_seconds() + limit : 0,
    };
}

/* Students are networks. */
static saep_status choose_families(const char *list, struct search_settings *settings,
                                   saep_error *error) {
    SCOPED(words_free) struct words names;
    TRY(list_parse(list ? list : "networks,trees", &names, error));
    for (size_t i = 0; i < names.count; i++) {
        const struct span name = span_of(words_text(&names, i));
        if (!span_is(name, "networks") && !span_is(name, "trees"))
            return FAIL(error, SAEP_BAD_USAGE,
                        "--families takes networks, trees or both, not \"%.80s\"", name.text);
        settings->families |= span_is(name, "trees") ? FAMILY_TREES : FAMILY_NETWORKS;
    }
    settings->distil &= settings->families != FAMILY_TREES;
    return settings->families
               ? SAEP_OK
               : FAIL(error, SAEP_BAD_USAGE, "--families takes networks, trees or both");
}

static saep_status check_together(const saep_options *options, saep_error *error) {
    static const char *const exclusive[][2] = {{"validation", "time-column"},
                                               {"validation", "selection-folds"}};
    for (size_t i = 0; i < COUNT_OF(exclusive); i++)
        if (option_was_set(options, exclusive[i][0]) && option_was_set(options, exclusive[i][1]))
            return FAIL(error, SAEP_BAD_USAGE,
                        "--%s and --%s each say which rows are held out; give only one",
                        exclusive[i][0], exclusive[i][1]);
    if (option_was_set(options, "links") && option_equals(options, "links", "all") &&
        !option_equals(options, "space", "linked"))
        return FAIL(error, SAEP_BAD_USAGE, "--links applies only with --space linked");
    const char *loss = option_text(options, "loss");
    if (loss && !schema_set_loss(&(struct schema){0}, loss, strlen(loss)))
        return FAIL(error, SAEP_BAD_USAGE,
                    "--loss takes squared, absolute, poisson, or quantile:X with X from 0.001 to "
                    "0.999; not \"%.80s\"",
                    loss);
    if (loss &&
        (option_was_set(options, "classes") ||
         (option_was_set(options, "task") && !option_equals(options, "task", "regression"))))
        return FAIL(error, SAEP_BAD_USAGE, "--loss is for predicting numbers, not classes");
    const bool detects =
        option_was_set(options, "task") && option_equals(options, "task", "anomaly");
    if (option_was_set(options, "false-alarms") && !detects)
        return FAIL(error, SAEP_BAD_USAGE, "--false-alarms applies only with --task anomaly");
    if (detects && (option_was_set(options, "monotone") || option_was_set(options, "teacher")))
        return FAIL(error, SAEP_BAD_USAGE,
                    "--monotone and --teacher do not apply to --task anomaly");
    if (option_was_set(options, "classes") && option_equals(options, "task", "regression"))
        return FAIL(error, SAEP_BAD_USAGE, "--classes does not apply to --task regression");
    return SAEP_OK;
}

/* Where only the preset says to select on the training rows, naming held-out rows wins. */
static bool names_held_out_rows(const saep_options *options) {
    return !option_was_set(options, "select-on") &&
           (option_was_set(options, "validation") || option_was_set(options, "time-column") ||
            option_was_set(options, "selection-folds") || option_was_set(options, "group-column"));
}

static saep_status parse_costs(const char *text, struct latency_costs *costs, saep_error *error) {
    const char *at = text;
    for (int i = 0; i < LATENCY_TERMS; i++) {
        double *term = &costs->terms[i];
        at = option_scan_number(at, term);
        if (!at || *at++ != (i + 1 < LATENCY_TERMS ? ',' : '\0') || *term < 0 || !isfinite(*term))
            return FAIL(error, SAEP_BAD_USAGE,
                        "--latency-calibration takes the %d numbers that `saep show` prints for a "
                        "model fitted with --max-latency-us, not \"%.200s\"",
                        LATENCY_TERMS, text);
    }
    return SAEP_OK;
}

/* Measured costs go through their text, so that the text alone repeats the run. */
static saep_status settle_costs(saep_options *options, struct latency_costs *costs,
                                saep_error *error) {
    const char *given = option_text(options, "latency-calibration");
    if (given)
        return parse_costs(given, costs, error);
    TRY(latency_calibrate(costs, error));
    struct buffer text = {0};
    for (int i = 0; i < LATENCY_TERMS; i++)
        buffer_print(&text, "%s%.3g", i ? "," : "", costs->terms[i]);
    saep_status status = buffer_status(&text, error);
    if (status == SAEP_OK)
        status = parse_costs(text.bytes, costs, error);
    if (status == SAEP_OK)
        status = option_set(options, "latency-calibration", text.bytes, error);
    buffer_free(&text);
    return status;
}

/* The preset, the pruner, the seed, and whatever departs from the preset. */
saep_status options_record(const saep_options *options, unsigned command,
                           struct option_list *recorded, saep_error *error) {
    for (size_t i = 0; i < option_count; i++) {
        const char *name = option_table[i].name;
        if (!(option_table[i].flags & IN_HISTORY) || !(option_table[i].flags & command))
            continue;
        const char *value = option_text(options, name), *usual = option_if_unset(options, name);
        const bool always =
            !strcmp(name, "preset") || !strcmp(name, "pruner") || !strcmp(name, "seed");
        if (!value || (!always && usual && !strcmp(value, usual)))
            continue;
        struct buffer readable = {0}; /* a class may be named by a folder, in any bytes */
        name_add_readable(&readable, value);
        const bool added = !readable.failed && option_list_add(recorded, name, readable.bytes);
        buffer_free(&readable);
        if (!added)
            return FAIL_MEMORY(error);
    }
    return SAEP_OK;
}

saep_status options_search_settings(saep_options *options, struct search_settings *settings,
                                    saep_error *error) {
    TRY(check_together(options, error));
    if (names_held_out_rows(options))
        TRY(option_set(options, "select-on", "held-out", error));
    *settings = translate(options);
    const char *goal = option_text(options, "decide");
    if (goal && !goal_parse(goal, &settings->goal))
        return FAIL(
            error, SAEP_BAD_USAGE,
            "--decide takes f1, balanced, recall:X or precision:X with X above 0 and up to 1, "
            "or costs:A,B for a false alarm and a miss; not \"%.80s\"",
            goal);
    TRY(choose_families(option_text(options, "families"), settings, error));
    return settings->max_latency_us > 0 ? settle_costs(options, &settings->latency, error)
                                        : SAEP_OK;
}
