/* What is done alike with a raw table and with raw pictures. */
#include "base/memory.h"
#include "data/images/pictures.h"
#include "data/table/answers.h"
#include "data/table/encode.h"
#include "data/table/infer.h"
#include "io/labels.h"

size_t raw_rows(const struct raw *raw) {
    if (raw->table)
        return raw->table->rows;
    return raw->pictures ? raw->pictures->count : 0;
}

void raw_free(struct raw *raw) {
    if (raw->table)
        table_free(raw->table);
    if (raw->apart)
        table_free(raw->apart);
    if (raw->pictures)
        pictures_free(raw->pictures);
    free(raw->table);
    free(raw->apart);
    free(raw->pictures);
    free(raw->name);
    *raw = (struct raw){0};
}

static saep_status set_apart(struct raw *raw, struct column *column, bool weights,
                             saep_error *error) {
    if (column->rows != raw_rows(raw))
        return FAIL(error, SAEP_BAD_DATA, "there are %zu %s for %zu rows; each row needs one",
                    column->rows, weights ? "weights" : "labels", raw_rows(raw));
    if (!raw->table && !raw->apart)
        raw->apart = NEW(struct table, 1);
    struct table *table = raw->table ? raw->table : raw->apart;
    if (!table)
        return FAIL_MEMORY(error);
    struct column **slot = weights ? &table->weights : &table->labels;
    if (!*slot)
        *slot = NEW(struct column, 1);
    if (!*slot)
        return FAIL_MEMORY(error);
    column_free(*slot);
    **slot = *column;
    *column = (struct column){0};
    return SAEP_OK;
}

saep_status raw_set_labels(struct raw *raw, struct column *column, saep_error *error) {
    const saep_status status = set_apart(raw, column, false, error);
    column_free(column);
    return status;
}

saep_status raw_set_weights(struct raw *raw, struct column *column, saep_error *error) {
    const saep_status status = set_apart(raw, column, true, error);
    column_free(column);
    return status;
}

/* Those given apart, or else a copy of the pictures' own in `spare`, which the caller frees. */
static saep_status find_picture_labels(const struct raw *raw, struct column *spare,
                                       const struct column **labels, saep_error *error) {
    *labels = raw->apart && raw->apart->labels ? raw->apart->labels : spare;
    if (*labels != spare)
        return SAEP_OK;
    if (!raw->pictures->labels)
        return FAIL(error, SAEP_BAD_DATA,
                    "the pictures have no labels; put them in a folder for each class, or give "
                    "--labels FILE");
    return labels_of_pictures(raw->pictures, spare, error);
}

static saep_status check_shape(struct shape found, struct shape wanted, saep_error *error) {
    if (found.height == wanted.height && found.width == wanted.width &&
        found.channels == wanted.channels)
        return SAEP_OK;
    return FAIL(error, SAEP_BAD_DATA, "the pictures are %d x %d x %d, but %d x %d x %d is needed",
                found.height, found.width, found.channels, wanted.height, wanted.width,
                wanted.channels);
}

/* Pooled pictures keep only their pixels, and their labels apart. */
static saep_status pool_pixels(struct raw *raw, const struct pictures *more, saep_error *error) {
    struct pictures *pictures = raw->pictures;
    const size_t size = shape_size(pictures->shape);
    TRY(check_shape(more->shape, pictures->shape, error));
    struct pictures pooled = {pictures->count + more->count, pictures->shape,
                              .range = pictures->range};
    pooled.pixels = realloc(pictures->pixels, pooled.count * size + 1);
    if (!pooled.pixels)
        return FAIL_MEMORY(error);
    memcpy(pooled.pixels + pictures->count * size, more->pixels, more->count * size);
    pictures->pixels = NULL;
    pictures_free(pictures);
    *pictures = pooled;
    return SAEP_OK;
}

saep_status raw_pool(struct raw *raw, const struct raw *more, saep_error *error) {
    if (raw->table && more->table)
        return table_append(raw->table, more->table, error);
    if (!raw->pictures || !more->pictures)
        return FAIL(error, SAEP_BAD_DATA, "a table and pictures cannot be pooled");
    struct column spares[2] = {{0}}, pooled = {.as_text = true, .verbatim = true};
    const struct raw *const parts[2] = {raw, more};
    saep_status status = SAEP_OK;
    for (int i = 0; i < 2 && status == SAEP_OK; i++) {
        const struct column *labels;
        status = find_picture_labels(parts[i], &spares[i], &labels, error);
        if (status == SAEP_OK)
            status = column_append(&pooled, labels, error);
        pooled.categorical = labels->categorical;
        column_free(&spares[i]);
    }
    if (status == SAEP_OK)
        status = pool_pixels(raw, more->pictures, error);
    if (status == SAEP_OK)
        status = raw_set_labels(raw, &pooled, error);
    column_free(&pooled);
    return status;
}

static saep_status select_pixels(const struct pictures *pictures, struct selection rows,
                                 struct dataset *dataset, saep_error *error) {
    const size_t size = shape_size(pictures->shape);
    dataset->rows = rows.count;
    dataset->pixels = pictures->pixels;
    if (!rows.kept)
        return SAEP_OK;
    uint8_t *pixels = dataset_allocate(dataset, rows.count, size);
    for (size_t i = 0; pixels && i < rows.count; i++)
        memcpy(pixels + i * size, pictures->pixels + rows.kept[i] * size, size);
    dataset->pixels = pixels;
    return pixels ? SAEP_OK : FAIL_MEMORY(error);
}

static saep_status encode_pictures(const struct raw *raw, const struct schema *schema,
                                   const struct roles *roles, enum purpose purpose, struct run *run,
                                   struct dataset *dataset, saep_error *error) {
    struct selection rows = {NULL, raw->pictures->count};
    TRY(check_shape(raw->pictures->shape, schema->image, error));
    if (purpose == FOR_PREDICTION)
        return select_pixels(raw->pictures, rows, dataset, error);
    struct column spare = {0};
    struct cast cast = {.weights = raw->apart ? raw->apart->weights : NULL};
    saep_status status = find_picture_labels(raw, &spare, &cast.target, error);
    if (status == SAEP_OK)
        status = cast_select(&cast, run, dataset, &rows, error);
    if (status == SAEP_OK)
        status =
            answers_encode_rows(cast.target, schema, roles, purpose, run, dataset, &rows, error);
    column_free(&spare);
    TRY(status);
    TRY(cast_encode(&cast, rows, roles, run, dataset, error));
    return select_pixels(raw->pictures, rows, dataset, error);
}

static saep_status infer_pictures(const struct raw *raw, const struct roles *roles, struct run *run,
                                  struct schema *schema, struct dataset *dataset,
                                  saep_error *error) {
    if (is_given(roles->ignore) || is_given(roles->categorical) || is_given(roles->weight_column) ||
        is_given(roles->group_column) || is_given(roles->time_column))
        return FAIL(error, SAEP_BAD_USAGE,
                    "pictures have no columns for --ignore, --categorical, --weight-column, "
                    "--group-column or --time-column to name");
    schema->image = raw->pictures->shape;
    schema->black = raw->pictures->range.black;
    schema->white = raw->pictures->range.white;
    schema->inputs = NEW(struct input, 1);
    if (!schema->inputs)
        return FAIL_MEMORY(error);
    schema->input_count = 1;
    schema->inputs[0] = (struct input){.name = text_copy("pixels"), .kind = INPUT_IMAGE};
    struct column spare = {0};
    struct cast cast = {.weights = raw->apart ? raw->apart->weights : NULL};
    struct selection rows;
    saep_status status = schema->inputs[0].name
                             ? find_picture_labels(raw, &spare, &cast.target, error)
                             : FAIL_MEMORY(error);
    if (status == SAEP_OK)
        status = cast_select(&cast, NULL, dataset, &rows, error);
    if (status == SAEP_OK)
        status = answers_infer_rows(cast.target, rows, INTEGERS_UNKNOWN, roles, run, schema, error);
    column_free(&spare);
    TRY(status);
    return encode_pictures(raw, schema, roles, FOR_TRAINING, run, dataset, error);
}

static saep_status conclude(const struct raw *raw, saep_status status, struct dataset *dataset,
                            saep_error *error) {
    if (status != SAEP_OK)
        dataset_free(dataset);
    if (status != SAEP_OK && raw->name)
        error_prefix(error, "%s", raw->name);
    return status;
}

static saep_status refuse_no_rows(saep_error *error) {
    return FAIL(error, SAEP_BAD_DATA, "there are no rows of data");
}

saep_status raw_infer(const struct raw *raw, const struct roles *roles, struct run *run,
                      struct schema *schema, struct dataset *dataset, saep_error *error) {
    *schema = (struct schema){0};
    *dataset = (struct dataset){0};
    const char *name = raw->name ? raw->name : "the data";
    const size_t rows = raw_rows(raw) + (raw->table ? raw->table->unlabelled : 0);
    saep_status status;
    if (!rows) {
        status = refuse_no_rows(error);
    } else if (raw->table) {
        run_say(run, SAEP_EVENT_NOTE, "read %s: %zu row%s, %zu column%s", name, rows, plural(rows),
                raw->table->column_count, plural(raw->table->column_count));
        status = table_infer(raw->table, roles, run, schema, dataset, error);
    } else {
        const struct shape shape = raw->pictures->shape;
        run_say(run, SAEP_EVENT_NOTE, "read %s: %zu picture%s of %d x %d x %d", name, rows,
                plural(rows), shape.height, shape.width, shape.channels);
        status = infer_pictures(raw, roles, run, schema, dataset, error);
    }
    if (status != SAEP_OK)
        schema_free(schema);
    return conclude(raw, status, dataset, error);
}

saep_status raw_encode(const struct raw *raw, const struct schema *schema,
                       const struct roles *roles, enum purpose purpose, struct run *run,
                       struct dataset *dataset, saep_error *error) {
    static const struct roles none;
    *dataset = (struct dataset){0};
    roles = roles ? roles : &none;
    saep_status status;
    if (!raw_rows(raw) && purpose != FOR_PREDICTION)
        status = refuse_no_rows(error);
    else if (raw->table && !shape_size(schema->image))
        status = table_encode(raw->table, schema, roles, purpose, run, dataset, error);
    else if (raw->pictures && shape_size(schema->image))
        status = encode_pictures(raw, schema, roles, purpose, run, dataset, error);
    else
        status = FAIL(error, SAEP_BAD_DATA, "the model reads %s, but this is %s",
                      raw->table ? "pictures" : "a table", raw->table ? "a table" : "pictures");
    return conclude(raw, status, dataset, error);
}
