/* Fails each allocation in turn through the public calls. Each must then give an error, or the
 * same result as ever, and keep no memory. */
#include "backbone_seeds.h"
#include "base/buffer.h"
#include "base/files.h"
#include "base/random.h"
#include "data/images/pictures.h"
#include "io/backbone/backbone.h"
#include "io/load.h"
#include "packing.h"
#include "picture_writers.h"
#include "scratch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fts.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Replacing the allocator itself reaches the libraries that we call too. The real one is a
 * sanitizer's if there is one, which then also finds the leaks, and otherwise glibc's. */
#define REAL(name) (__interceptor_##name ? __interceptor_##name : __libc_##name)
#define DECLARE(result, name, ...)                                                                 \
    result __libc_##name(__VA_ARGS__);                                                             \
    result __interceptor_##name(__VA_ARGS__) __attribute__((weak))
#define EARLY                                                                                      \
    __attribute__((no_sanitize("address", "undefined"))) /* called before ASan is ready            \
                                                          */
#define REPLACED EARLY __attribute__((visibility("default")))

DECLARE(void *, malloc, size_t);
DECLARE(void *, calloc, size_t, size_t);
DECLARE(void *, realloc, void *, size_t);
DECLARE(void *, memalign, size_t, size_t);
DECLARE(void, free, void *);

static atomic_long countdown; /* the allocation that brings it to 0 fails */
static atomic_long live;

/* libarchive, libtiff, libwebp and libsndfile do not survive their own failed allocations. */
static bool spare_libraries;
extern const char __executable_start[], etext[];

EARLY static bool refused(const char *caller) {
    if (spare_libraries && (caller < __executable_start || caller >= etext))
        return false;
    const bool refuse = --countdown == 0;
    if (refuse)
        errno = ENOMEM;
    return refuse;
}

EARLY static void *counted(void *memory) {
    live += memory != NULL;
    return memory;
}

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): glibc's names are reserved
REPLACED void *malloc(size_t size) {
    return refused(__builtin_return_address(0)) ? NULL : counted(REAL(malloc)(size));
}

REPLACED void *calloc(size_t count, size_t size) {
    return refused(__builtin_return_address(0)) ? NULL : counted(REAL(calloc)(count, size));
}

REPLACED void *aligned_alloc(size_t alignment, size_t size) {
    return refused(__builtin_return_address(0)) ? NULL : counted(REAL(memalign)(alignment, size));
}

REPLACED void *realloc(void *memory, size_t size) {
    if (refused(__builtin_return_address(0)))
        return NULL;
    live += memory == NULL;
    return REAL(realloc)(memory, size);
}

REPLACED void free(void *memory) {
    live -= memory != NULL;
    REAL(free)(memory);
}

/* glibc's does not check one of its allocations. */
REPLACED FTS *fts_open(char *const *paths, int options,
                       int (*order)(const FTSENT **, const FTSENT **)) {
    const long left = atomic_exchange(&countdown, 0);
    FTS *walk = ((__typeof__(fts_open) *)dlsym(RTLD_NEXT, "fts_open"))(paths, options, order);
    countdown = left;
    return walk;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

struct trial {
    char data[4096], file[4096];
    const char *const *settings; /* names and values */
    saep_options *options;
    saep_model *model;
    saep_study *study;
    long skipped;    /* turns after each one tried */
    uint64_t result; /* a hash of what the action gave */
    saep_error error;
};

typedef saep_status (*action)(struct trial *trial);

static saep_status set_options(struct trial *trial, saep_options **options) {
    TRY(saep_options_create(options, &trial->error));
    for (const char *const *setting = trial->settings; *setting; setting += 2)
        TRY(saep_options_set(*options, setting[0], setting[1], &trial->error));
    return SAEP_OK;
}

/* Frees the model. */
static saep_status hash_model(struct trial *trial, saep_model *model, saep_status status) {
    void *bytes = NULL;
    size_t length = 0;
    if (status == SAEP_OK)
        status = saep_model_to_bytes(model, &bytes, &length, &trial->error);
    if (status == SAEP_OK)
        trial->result = hash_bytes(0, bytes, length);
    saep_free(bytes);
    saep_model_free(model);
    return status;
}

static saep_status hash_answer(struct trial *trial, char *text, saep_status status) {
    if (status == SAEP_OK)
        trial->result = hash_text(0, text);
    saep_free(text);
    return status;
}

static saep_status finish_search(struct trial *trial, saep_search *running, saep_status status,
                                 saep_model **model) {
    for (bool more = status == SAEP_OK; more; more = status == SAEP_MORE)
        status = saep_search_step(running, &trial->error);
    return status == SAEP_OK ? saep_search_model(running, model, &trial->error) : status;
}

static saep_status search(struct trial *trial, saep_model **model) {
    saep_options *options = NULL;
    saep_data *data = NULL;
    saep_search *running = NULL;
    saep_status status = set_options(trial, &options);
    if (status == SAEP_OK)
        status = saep_data_open(trial->data, &data, &trial->error);
    if (status == SAEP_OK)
        status = saep_search_create(data, options, &running, &trial->error);
    status = finish_search(trial, running, status, model);
    saep_search_free(running);
    saep_data_free(data);
    saep_options_free(options);
    return status;
}

static saep_status fit(struct trial *trial) {
    saep_model *model = NULL;
    const saep_status status = search(trial, &model);
    return hash_model(trial, model, status);
}

static saep_status save_and_load(struct trial *trial) {
    saep_model *model = NULL;
    TRY(saep_model_save(trial->model, trial->file, &trial->error));
    const saep_status status = saep_model_load(trial->file, &model, &trial->error);
    return hash_model(trial, model, status);
}

static int hash_batch(const saep_batch *batch, void *user) {
    struct trial *trial = user;
    const size_t count = batch->rows * saep_model_layout(trial->model)->output_count;
    trial->result = hash_bytes(trial->result, batch->outputs, count * sizeof(float));
    const size_t answers = batch->rows * saep_model_layout(trial->model)->target_count;
    if (batch->ranges)
        trial->result = hash_bytes(trial->result, batch->ranges, 2 * answers * sizeof(double));
    if (batch->effects)
        trial->result = hash_bytes(trial->result, batch->effects, answers * sizeof(double));
    return 0;
}

static saep_status predict(struct trial *trial) {
    saep_data *data = NULL;
    TRY(saep_data_open(trial->data, &data, &trial->error));
    const saep_status status =
        saep_model_predict(trial->model, data, trial->options, hash_batch, trial, &trial->error);
    saep_data_free(data);
    return status;
}

static saep_status evaluate(struct trial *trial) {
    saep_data *data = NULL;
    char *json = NULL;
    TRY(saep_data_open(trial->data, &data, &trial->error));
    const saep_status status =
        saep_model_evaluate(trial->model, data, trial->options, &json, &trial->error);
    saep_data_free(data);
    return hash_answer(trial, json, status);
}

static saep_status describe(struct trial *trial) {
    char *json = NULL;
    const saep_status status = saep_model_describe(trial->model, &json, &trial->error);
    return hash_answer(trial, json, status);
}

static saep_status export(struct trial *trial) {
    const char *const formats[] = {"c", "onnx"};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        struct buffer contents;
        TRY(saep_model_export_with(trial->model, formats[i], trial->file, "m", trial->options,
                                   &trial->error));
        TRY(file_read(trial->file, &contents, &trial->error));
        trial->result = hash_bytes(trial->result, contents.bytes, contents.length);
        buffer_free(&contents);
    }
    return SAEP_OK;
}

/* An archive and a portable graph, both in integers. */
static saep_status export_for_devices(struct trial *trial) {
    saep_options *options = NULL;
    saep_status status = saep_options_create(&options, &trial->error);
    if (status == SAEP_OK)
        status = saep_options_set(options, "integer", "true", &trial->error);
    for (int portable = 0; status == SAEP_OK && portable < 2; portable++) {
        SCOPED(buffer_free) struct buffer contents = {0};
        status = saep_options_set(options, "portable", portable ? "true" : "false", &trial->error);
        if (status == SAEP_OK)
            status = saep_model_export_with(trial->model, portable ? "onnx" : "arduino",
                                            trial->file, "m", options, &trial->error);
        if (status == SAEP_OK)
            status = file_read(trial->file, &contents, &trial->error);
        trial->result = hash_bytes(trial->result, contents.bytes, contents.length);
    }
    saep_options_free(options);
    return status;
}

enum { MEMORY_ROWS = 16 };

static saep_status make_rows(struct trial *trial, saep_data **data) {
    static const char *const names[] = {"no", "yes"};
    float values[MEMORY_ROWS];
    int32_t labels[MEMORY_ROWS], groups[MEMORY_ROWS];
    for (int row = 0; row < MEMORY_ROWS; row++) {
        values[row] = (float)(row * 7 % 10) / 4;
        labels[row] = values[row] > 1;
        groups[row] = row / 2;
    }
    TRY(saep_data_from_matrix(values, MEMORY_ROWS, 1, NULL, data, &trial->error));
    TRY(saep_data_set_groups(*data, groups, MEMORY_ROWS, &trial->error));
    return saep_data_set_labels(*data, labels, MEMORY_ROWS, names, 2, &trial->error);
}

/* With validation rows, and on to the report and to pruning. */
static saep_status fit_from_memory(struct trial *trial) {
    saep_data *data = NULL;
    saep_search *running = NULL;
    saep_model *model = NULL, *smaller = NULL;
    char *report = NULL;
    saep_status status = make_rows(trial, &data);
    if (status == SAEP_OK) {
        saep_data_set_validation(data, data);
        status = saep_search_create(data, trial->options, &running, &trial->error);
    }
    status = finish_search(trial, running, status, &model);
    if (status == SAEP_OK)
        status = saep_search_report(running, model, &report, &trial->error);
    if (status == SAEP_OK)
        status = saep_model_prune(model, data, trial->options, &smaller, NULL, &trial->error);
    saep_free(report);
    saep_model_free(model);
    saep_search_free(running);
    saep_data_free(data);
    return hash_model(trial, smaller, status);
}

static saep_status prune_files(struct trial *trial) {
    static const char *const names[] = {"a.csv", "b.csv", "c.csv", "labels.csv"};
    enum { MEMBERS = COUNT_OF(names) - 1 };
    saep_data *data[MEMBERS + 1] = {0};
    saep_status status = SAEP_OK;
    for (size_t i = 0; status == SAEP_OK && i <= MEMBERS; i++) {
        char path[sizeof trial->data + 16];
        snprintf(path, sizeof path, "%s/%s", trial->data, names[i]);
        status = saep_data_open(path, &data[i], &trial->error);
    }
    const saep_data *const *members = (const saep_data *const *)data;
    char *json = NULL;
    if (status == SAEP_OK)
        status = saep_prune_tested(members, members, MEMBERS, data[MEMBERS], data[MEMBERS],
                                   trial->options, &json, &trial->error);
    for (size_t i = 0; i <= MEMBERS; i++)
        saep_data_free(data[i]);
    return hash_answer(trial, json, status);
}

/* Leaves the study in the trial. Its results hold times, so they are not hashed. */
static saep_status run_study(struct trial *trial) {
    saep_data *data = NULL;
    saep_status status = make_rows(trial, &data);
    if (status == SAEP_OK)
        status = saep_study_create((const saep_data *const *)&data, NULL, 1, trial->options,
                                   &trial->study, &trial->error);
    for (bool more = status == SAEP_OK; more; more = status == SAEP_MORE)
        status = saep_study_step(trial->study, &trial->error);
    saep_data_free(data);
    return status;
}

static saep_status compare(struct trial *trial) {
    const saep_status status = run_study(trial);
    saep_study_free(trial->study);
    trial->study = NULL;
    return status;
}

static saep_status write_study(struct trial *trial) {
    return saep_study_write(trial->study, trial->file, &trial->error);
}

static saep_status draw_model(struct trial *trial) {
    char *html = NULL;
    const saep_status status = saep_model_html(trial->model, "m", &html, &trial->error);
    return hash_answer(trial, html, status);
}

static saep_status draw_with_data(struct trial *trial) {
    saep_data *data = NULL;
    char *html = NULL;
    TRY(saep_data_open(trial->data, &data, &trial->error));
    const saep_status status =
        saep_model_html_with(trial->model, "m", data, trial->options, &html, &trial->error);
    saep_data_free(data);
    return hash_answer(trial, html, status);
}

/* Hashes the held-out predictions, which have the layout of the trial's model. */
static saep_status hold_out(struct trial *trial) {
    saep_data *data = NULL;
    saep_search *running = NULL;
    saep_model *model = NULL;
    TRY(saep_data_open(trial->data, &data, &trial->error));
    saep_status status = saep_search_create(data, trial->options, &running, &trial->error);
    status = finish_search(trial, running, status, &model);
    if (status == SAEP_OK)
        status = saep_search_held_out(running, hash_batch, trial, &trial->error);
    saep_model_free(model);
    saep_search_free(running);
    saep_data_free(data);
    return status;
}

static saep_status add_targets(struct trial *trial) {
    static const char *const names[] = {"no", "yes"};
    saep_data *data = NULL;
    saep_status status = saep_data_from_matrix((float[]){1, 2}, 2, 1, NULL, &data, &trial->error);
    if (status == SAEP_OK)
        status = saep_data_add_labels(data, "a", (int32_t[]){1, -1}, 2, names, 2, &trial->error);
    if (status == SAEP_OK)
        status = saep_data_add_values(data, "b", (double[]){3, 4}, 2, &trial->error);
    saep_data_free(data);
    return status;
}

/* Returns the number of faults. */
static int fail_each_allocation(struct trial *trial, action act, const char *name) {
    trial->result = 0;
    if (act(trial) != SAEP_OK)
        fail_msg("%s: %s", name, trial->error.message);
    const uint64_t expected = trial->result;
    int faults = 0;
    const char *stride = getenv("SAEP_FAULT_STRIDE"); /* samples the turns, for slow builds */
    const long step = trial->skipped + (stride ? MAX(strtol(stride, NULL, 10), 1) : 1);
    long failed = 0;
    for (long turn = 1, reached = true; reached; turn += step, failed += reached) {
        const long before = live;
        trial->result = 0;
        trial->error = (saep_error){0};
        countdown = turn;
        const saep_status status = act(trial);
        reached = atomic_exchange(&countdown, 0) <= 0;
        const char *fault = NULL;
        if (status == SAEP_OK && trial->result != expected)
            fault = "another result";
        else if (status != SAEP_OK && (status != SAEP_NO_MEMORY || trial->error.status != status))
            fault = "the wrong error";
        else if (!__interceptor_malloc && live > before)
            fault = "a leak";
        if (fault && faults++ < 10)
            print_message("%s, allocation %ld: %s (%d, %s)\n", name, turn, fault, status,
                          trial->error.message);
    }
    print_message("%s: failed %ld allocations in turn\n", name, failed);
    assert_true(failed > (step > 1 ? 0 : 2)); /* or the allocator was not replaced */
    return faults;
}

static void try_everything(const char *data, const char *const *settings) {
    struct trial trial = {.settings = settings};
    snprintf(trial.data, sizeof trial.data, "%s", data);
    snprintf(trial.file, sizeof trial.file, "%s", scratch_path("out/m.c"));
    assert_int_equal(set_options(&trial, &trial.options), SAEP_OK);
    if (search(&trial, &trial.model) != SAEP_OK)
        fail_msg("%s", trial.error.message);
    const int faults = fail_each_allocation(&trial, fit, "fit") +
                       fail_each_allocation(&trial, save_and_load, "save and load") +
                       fail_each_allocation(&trial, predict, "predict") +
                       fail_each_allocation(&trial, evaluate, "evaluate") +
                       fail_each_allocation(&trial, describe, "describe") +
                       fail_each_allocation(&trial, export, "export");
    assert_int_equal(saep_model_save(trial.model, "/dev/full", NULL), SAEP_BAD_FILE);
    saep_model_free(trial.model);
    saep_options_free(trial.options);
    assert_int_equal(faults, 0);
}

static void on_a_table(void **state) {
    (void)state;
    struct buffer table = {0};
    buffer_text(&table, "size,colour,day,answer\n");
    for (int row = 0; row < 24; row++)
        buffer_print(&table, "%d.5,%s,2020-03-%02d,%s\n", row * 7 % 10, row % 3 ? "red" : "blue",
                     row + 1, row * 7 % 10 < 5 ? "no" : "yes");
    try_everything(scratch_buffer("table.csv", table),
                   (const char *const[]){"target", "answer", "threads", "1", "preset", "fast",
                                         "steps", "4", "max-bytes", "6k", "rounds", "2",
                                         "importance", "true", "keep-columns", "size", NULL});
}

static void try_with(struct trial *trial, action act, const char *name) {
    assert_int_equal(set_options(trial, &trial->options), SAEP_OK);
    assert_int_equal(fail_each_allocation(trial, act, name), 0);
    saep_options_free(trial->options);
}

/* Without a budget, so that the frontier chooses and folds are dropped. */
static void with_a_teacher(void **state) {
    (void)state;
    struct buffer table = {0}, teacher = {0};
    buffer_text(&table, "size,colour,answer\n");
    for (int row = 0; row < 12; row++) {
        buffer_print(&table, "%d,%s,%d.5\n", row * 7 % 10, row % 3 ? "red" : "blue", row);
        buffer_print(&teacher, "%d.25\n", row);
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", scratch_buffer("teacher.csv", teacher));
    struct trial trial = {.settings = (const char *const[]){
                              "target", "answer", "threads", "1", "steps", "2", "rounds", "1",
                              "selection-folds", "2", "teacher", path, NULL}};
    snprintf(trial.data, sizeof trial.data, "%s", scratch_buffer("taught.csv", table));
    try_with(&trial, fit, "fit with a teacher");
    saep_model_free(trial.model);
}

/* The shops have statistics, alone and with the items, and an accent that stands apart. */
static void with_trees_and_text(void **state) {
    (void)state;
    struct buffer table = {0};
    buffer_text(&table, "shop,item,note,answer\n");
    for (int row = 0; row < 12; row++)
        buffer_print(&table, "e\xcc\x81%d,i%d,%s \xc3\xa9,%d.5\n", row % 10, row % 3,
                     row % 2 ? "a" : "b", row % 2);
    struct trial trial = {.settings = (const char *const[]){
                              "target", "answer", "task", "regression", "threads", "1", "families",
                              "trees", "text", "note", "steps", "2", "rounds", "1",
                              "candidates-per-round", "1", "selection-folds", "2", NULL}};
    snprintf(trial.data, sizeof trial.data, "%s", scratch_buffer("table.csv", table));
    trial.skipped = 4; /* there are thousands */
    try_with(&trial, fit, "fit trees on text");
}

static void try_decisions(const char *const *settings) {
    struct buffer table = {0};
    buffer_text(&table, "size,colour,kind,price\n");
    for (int row = 0; row < 90; row++)
        buffer_print(&table, "%d,%s,%s,%d.5\n", row, row % 3 ? "red" : "blue",
                     row % 7 ? "ok" : "fraud", row + row % 5);
    struct trial trial = {.settings = settings};
    snprintf(trial.data, sizeof trial.data, "%s", scratch_buffer("table.csv", table));
    snprintf(trial.file, sizeof trial.file, "%s", scratch_path("out/m.c"));
    assert_int_equal(set_options(&trial, &trial.options), SAEP_OK);
    assert_int_equal(search(&trial, &trial.model), SAEP_OK);
    trial.skipped = 1;
    int faults = fail_each_allocation(&trial, predict, "predict") +
                 fail_each_allocation(&trial, evaluate, "evaluate") +
                 fail_each_allocation(&trial, save_and_load, "save and load");
    trial.skipped = 22;
    faults += fail_each_allocation(&trial, hold_out, "hold out");
    trial.skipped = 6;
    faults += fail_each_allocation(&trial, draw_with_data, "page with data") +
              fail_each_allocation(&trial, export, "export");
    saep_model_free(trial.model);
    saep_options_free(trial.options);
    assert_int_equal(faults, 0);
}

static void with_decisions(void **state) {
    (void)state;
#define SHORT_FIT                                                                                  \
    "threads", "1", "steps", "2", "rounds", "1", "candidates-per-round", "1", "distil", "false",   \
        "selection-folds", "2", "held-out-predictions", "yes", "reasons", "1"
    try_decisions((const char *const[]){SHORT_FIT, "target", "kind", "decide", "f1", NULL});
    try_decisions(
        (const char *const[]){SHORT_FIT, "target", "kind,price", "interval", "0.9", NULL});
    assert_int_equal(fail_each_allocation(&(struct trial){0}, add_targets, "add targets"), 0);
}

static void pruning_files(void **state) {
    (void)state;
    scratch_text("p/a.csv", "p_no,p_yes\n.9,.1\n.2,.8\n.6,.4\n.7,.3\n");
    scratch_text("p/b.csv", "score\n.3\n.4\n.2\n.9\n");
    scratch_text("p/c.csv", "prediction\nyes\nyes\nno\nyes\n");
    scratch_text("p/labels.csv", "answer\nno\nyes\nno\nyes\n");
    const char *const pruners[] = {"pie", "exhaustive"};
    for (size_t i = 0; i < COUNT_OF(pruners); i++) {
        struct trial trial = {.settings =
                                  (const char *const[]){"threads", "1", "pruner", pruners[i],
                                                        "weights", "learned", NULL}};
        snprintf(trial.data, sizeof trial.data, "%s", scratch_path("p"));
        try_with(&trial, prune_files, pruners[i]);
    }
}

static void comparing(void **state) {
    (void)state;
    struct trial trial = {.settings = (const char *const[]){
                              "threads", "1", "preset", "paper", "width", "4", "steps", "1",
                              "rounds", "1", "folds", "2", "methods", "pie", NULL}};
    snprintf(trial.file, sizeof trial.file, "%s", scratch_path("study"));
    assert_int_equal(set_options(&trial, &trial.options), SAEP_OK);
    assert_int_equal(fail_each_allocation(&trial, compare, "compare"), 0);
    assert_int_equal(saep_options_set(trial.options, "methods", "adanet,pie", NULL), SAEP_OK);
    assert_int_equal(run_study(&trial), SAEP_OK);
    trial.skipped = 22; /* each turn waits for a dozen files to reach the disk */
    assert_int_equal(fail_each_allocation(&trial, write_study, "write a study"), 0);
    saep_study_free(trial.study);
    saep_options_free(trial.options);
}

static void drawing_a_model(void **state) {
    (void)state;
    struct trial trial = {0};
    assert_int_equal(saep_model_load("golden/linked-int8.saep", &trial.model, NULL), SAEP_OK);
    assert_int_equal(fail_each_allocation(&trial, draw_model, "page"), 0);
    saep_model_free(trial.model);
}

static void with_every_statistic(void **state) {
    (void)state;
    struct trial trial = {0};
    snprintf(trial.file, sizeof trial.file, "%s", scratch_path("out/m.c"));
    assert_int_equal(saep_model_load("fuzz/seeds/model/statistics-int8.saep", &trial.model, NULL),
                     SAEP_OK);
    assert_int_equal(fail_each_allocation(&trial, save_and_load, "save and load"), 0);
    trial.skipped = 6; /* there are thousands, nearly all for the graph's buffers */
    assert_int_equal(fail_each_allocation(&trial, export, "export"), 0);
    saep_model_free(trial.model);
}

static void for_devices(void **state) {
    (void)state;
    struct trial trial = {.skipped = 6};
    snprintf(trial.file, sizeof trial.file, "%s", scratch_path("out/m.zip"));
    assert_int_equal(saep_model_load("golden/detector-v4.saep", &trial.model, NULL), SAEP_OK);
    spare_libraries = true;
    const int faults = fail_each_allocation(&trial, export_for_devices, "export for devices");
    spare_libraries = false;
    assert_int_equal(faults, 0);
    saep_model_free(trial.model);
}

static void in_memory(void **state) {
    (void)state;
    struct trial trial = {.settings =
                              (const char *const[]){"threads", "1", "preset", "paper", "width", "4",
                                                    "steps", "4", "rounds", "2", NULL}};
    try_with(&trial, fit_from_memory, "fit from memory");
}

static void write_photos(void) {
    const struct shape shape = {6, 6, 3};
    for (int i = 0; i < 4; i++) {
        char name[32];
        uint8_t *pixels = noise_pixels(shape, (uint64_t)i);
        snprintf(name, sizeof name, "photos/%d/%d", i % 2, i);
        scratch_buffer(name, (i ? encode_png : encode_jpeg)(pixels, shape, (struct encoding){0}));
        free(pixels);
    }
}

static void on_pictures(void **state) {
    (void)state;
    write_photos();
    try_everything(scratch_path("photos"),
                   (const char *const[]){"threads", "1", "preset", "paper", "space", "cnn", "width",
                                         "4", "steps", "4", "rounds", "2", "image-size", "4",
                                         NULL});
}

static void on_signals_and_anomalies(void **state) {
    (void)state;
    struct buffer log = {0};
    buffer_text(&log, "time,trial,x,y,move\n");
    for (int row = 0; row < 160; row++)
        buffer_print(&log, "%d,%d,%d,%d,%s\n", row, row / 20, row * (1 + row / 20 % 2) % 7,
                     row * row % 5, row / 20 % 2 ? "ok" : "healthy");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s", scratch_buffer("log.csv", log));
#define SHORT_SEARCH "threads", "1", "target", "move", "steps", "2", "selection-folds", "2"
    const char *const *const settings[] = {
        (const char *const[]){SHORT_SEARCH, "window", "12", "stride", "8", "effort", "0.3",
                              "max-bytes", "3k", NULL},
        (const char *const[]){SHORT_SEARCH, "window", "12", "task", "anomaly", "reasons", "1",
                              NULL},
        (const char *const[]){SHORT_SEARCH, "task", "anomaly", "reasons", "1", NULL}};
    int faults = 0;
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        struct trial trial = {.settings = settings[i], .skipped = 12};
        snprintf(trial.data, sizeof trial.data, "%s", path);
        snprintf(trial.file, sizeof trial.file, "%s", scratch_path("out/m.c"));
        assert_int_equal(set_options(&trial, &trial.options), SAEP_OK);
        if (search(&trial, &trial.model) != SAEP_OK)
            fail_msg("%s", trial.error.message);
        faults += fail_each_allocation(&trial, predict, "predict") +
                  fail_each_allocation(&trial, draw_with_data, "page with data") +
                  fail_each_allocation(&trial, export, "export");
        trial.skipped = i ? 400 : 3000; /* there are tens of thousands */
        faults += fail_each_allocation(&trial, fit, "fit");
        saep_model_free(trial.model);
        saep_options_free(trial.options);
    }
    assert_int_equal(faults, 0);
}

static saep_status load(struct trial *trial) {
    struct raw raw;
    TRY(load_path(trial->data, &(struct read_settings){0}, NULL, &raw, NULL, &trial->error));
    trial->result = raw_rows(&raw);
    if (raw.pictures)
        trial->result = hash_bytes(0, raw.pictures->pixels,
                                   raw.pictures->count * shape_size(raw.pictures->shape));
    raw_free(&raw);
    return SAEP_OK;
}

static void in_every_format(void **state) {
    (void)state;
    struct buffer parts, workbook = {0}, npz = {0};
    assert_int_equal(file_read("fuzz/seeds/npz/parts", &parts, NULL), SAEP_OK);
    pack_listed((struct span){parts.bytes, parts.length}, &npz);
    buffer_free(&parts);
    assert_int_equal(file_read("fuzz/seeds/xlsx/sheet", &parts, NULL), SAEP_OK);
    pack_workbook((struct span){parts.bytes, parts.length}, &workbook);
    buffer_free(&parts);
    const struct {
        const char *path;
        bool spared;
    } files[] = {
        {scratch_buffer("table.npy", encode_npy("'descr': '|S1', 'shape': (2, 2)", "abcd", 4)),
         false},
        {"fuzz/seeds/arff/mixed", false},
        {"fuzz/seeds/libsvm/mixed", false},
        {"fuzz/seeds/json_lines/lines", true},
        {"fuzz/seeds/table/survey.csv", false},
        {scratch_buffer("arrays.npz", npz), true},
        {"fuzz/seeds/table/plain.csv.gz", false},
        {"fuzz/seeds/picture_arrays/cifar10.bin", false},
        {"fuzz/seeds/picture_arrays/planes.npy", false},
        {"fuzz/seeds/picture_files/progressive.jpg", false},
        {"fuzz/seeds/picture_files/rgb.bmp", false},
        {"fuzz/seeds/picture_files/floats.tif", true},
        {"fuzz/seeds/picture_files/inks.tif", true},
        {"fuzz/seeds/picture_files/turned.webp", true},
        {scratch_buffer("book.xlsx", workbook), true},
        {"fuzz/seeds/table/plain.csv.xz", true},
        {"fuzz/seeds/signals/series", false},
        {"fuzz/seeds/signals/sounds.zip", true},
        {"fuzz/seeds/picture_sets/classes.zip", true},
        {"fuzz/seeds/picture_sets/classes.tar.gz", true},
        {"fuzz/seeds/picture_sets/idx.zip", true}};
    int faults = 0;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct trial trial = {0};
        snprintf(trial.data, sizeof trial.data, "%s", files[i].path);
        spare_libraries = files[i].spared;
        faults += fail_each_allocation(&trial, load, strrchr(trial.data, '/') + 1);
    }
    spare_libraries = false;
    assert_int_equal(faults, 0);
}

static saep_status read_backbone(struct trial *trial) {
    SCOPED(backbone_free) struct backbone backbone;
    TRY(backbone_read(trial->data, &backbone, &trial->error));
    trial->result = hash_bytes(backbone.network.layers[backbone.network.layer_count - 1].origin,
                               &backbone.provenance, sizeof backbone.provenance);
    return SAEP_OK;
}

/* Every allocation of ours, and some of the thousands with which Jansson reads the header. */
static void reading_a_backbone(void **state) {
    (void)state;
    SCOPED(buffer_free) struct buffer seed;
    assert_int_equal(file_read("fuzz/seeds/backbone/resnet18", &seed, NULL), SAEP_OK);
    struct trial trial = {0};
    snprintf(trial.data, sizeof trial.data, "%s", backbone_seed_unpack(seed.bytes, seed.length));
    spare_libraries = true;
    int faults = fail_each_allocation(&trial, read_backbone, "backbone");
    spare_libraries = false;
    trial.skipped = 22;
    faults += fail_each_allocation(&trial, read_backbone, "backbone's JSON");
    assert_int_equal(faults, 0);
}

static void fitting_from_a_backbone(void **state) {
    (void)state;
    SCOPED(buffer_free) struct buffer seed;
    assert_int_equal(file_read("fuzz/seeds/backbone/resnet18", &seed, NULL), SAEP_OK);
    char backbone[PATH_MAX];
    snprintf(backbone, sizeof backbone, "%s", backbone_seed_unpack(seed.bytes, seed.length));
    write_photos();
#define FROM_BACKBONE "threads", "1", "backbone", backbone, "image-size", "8", "steps", "8"
    const char *const *const settings[] = {
        (const char *const[]){FROM_BACKBONE, "selection-folds", "2", "effort", "0.1", NULL},
        (const char *const[]){FROM_BACKBONE, "selection-folds", "2", "task", "anomaly", NULL}};
    spare_libraries = true;
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        struct trial trial = {.settings = settings[i], .skipped = 60};
        snprintf(trial.data, sizeof trial.data, "%s", scratch_path("photos"));
        try_with(&trial, fit, "fit from a backbone");
        saep_model_free(trial.model);
    }
    spare_libraries = false;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(pruning_files, scratch_remove),
        cmocka_unit_test_teardown(comparing, scratch_remove),
        cmocka_unit_test(drawing_a_model),
        cmocka_unit_test_teardown(on_a_table, scratch_remove),
        cmocka_unit_test_teardown(with_a_teacher, scratch_remove),
        cmocka_unit_test_teardown(with_trees_and_text, scratch_remove),
        cmocka_unit_test_teardown(with_every_statistic, scratch_remove),
        cmocka_unit_test_teardown(with_decisions, scratch_remove),
        cmocka_unit_test_teardown(for_devices, scratch_remove),
        cmocka_unit_test(in_memory),
        cmocka_unit_test_teardown(on_pictures, scratch_remove),
        cmocka_unit_test_teardown(on_signals_and_anomalies, scratch_remove),
        cmocka_unit_test_teardown(in_every_format, scratch_remove),
        cmocka_unit_test_teardown(reading_a_backbone, scratch_remove),
        cmocka_unit_test_teardown(fitting_from_a_backbone, scratch_remove),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
