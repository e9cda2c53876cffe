#include "io/tables/sparse_npz.h"

#include "base/memory.h"
#include "io/bytes/npy.h"
#include "io/tables/sparse.h"

struct array {
    struct npy npy;
    struct buffer items;
};

/* The entries, in the file's order. */
struct entries {
    size_t shape[2], count;
    int32_t *places[2]; /* each one's row and column */
    struct array values;
};

static void array_free(struct array *array) {
    buffer_free(&array->items);
}

static void entries_free(struct entries *entries) {
    free(entries->places[0]);
    free(entries->places[1]);
    array_free(&entries->values);
}

static double item(const struct array *array, size_t at) {
    return npy_number(&array->npy, array->items.bytes + at * array->npy.item_size);
}

static const struct collected *find_member(const struct collection *archive, const char *name) {
    for (size_t i = 0; i < archive->count; i++)
        if (strcmp(archive->files[i].name, name) == 0)
            return &archive->files[i];
    return NULL;
}

bool sparse_npz_recognise(const struct collection *archive) {
    return find_member(archive, "format.npy") && find_member(archive, "shape.npy") &&
           find_member(archive, "data.npy");
}

static saep_status refuse_array(const char *name, const char *problem, saep_error *error) {
    return FAIL(error, SAEP_BAD_DATA, "it is a sparse matrix of SciPy's, but its %s %s", name,
                problem);
}

/* `types` are the letters of those that it may have. */
static saep_status read_array(struct collection *archive, const char *name, const char *types,
                              struct array *array, saep_error *error) {
    const struct collected *file = find_member(archive, name);
    if (!file)
        return refuse_array(name, "is missing", error);
    SCOPED_HANDLE(stream_close) struct stream *stream = NULL;
    TRY(collection_read(archive, file, &stream, error));
    TRY(error_blame(name, npy_read_header(stream, &array->npy, error), error));
    if (!strchr(types, array->npy.type))
        return refuse_array(name, "has the wrong type", error);
    TRY(table_check_memory(0, (double)(array->npy.count * array->npy.item_size), error));
    struct array_records records = {stream, "values", array->npy.item_size,
                                    .claimed = array->npy.count};
    const saep_status status = array_records_read(&records, SIZE_MAX, error);
    array->items = records.bytes;
    return error_blame(name, status, error);
}

static saep_status read_shape(struct collection *archive, size_t shape[2], saep_error *error) {
    SCOPED(array_free) struct array array = {0};
    TRY(read_array(archive, "shape.npy", "iu", &array, error));
    for (size_t i = 0; i < 2; i++) {
        if (array.npy.count != 2 || item(&array, i) < 0 || item(&array, i) > INT32_MAX)
            return refuse_array("shape.npy", "is not two sizes below 2^31", error);
        shape[i] = (size_t)item(&array, i);
    }
    return SAEP_OK;
}

/* An array with each entry's place along the axis. */
static saep_status read_places(struct collection *archive, const char *name, int axis,
                               struct entries *entries, saep_error *error) {
    SCOPED(array_free) struct array array = {0};
    TRY(read_array(archive, name, "iu", &array, error));
    if (array.npy.count != entries->count)
        return refuse_array(name, "differs from data.npy in length", error);
    for (size_t i = 0; i < entries->count; i++) {
        const double place = item(&array, i);
        if (place < 0 || place >= (double)entries->shape[axis])
            return refuse_array(name, "has an index outside the shape", error);
        entries->places[axis][i] = (int32_t)place;
    }
    return SAEP_OK;
}

/* An array with the first entry of each place along the axis. */
static saep_status read_starts(struct collection *archive, int axis, struct entries *entries,
                               saep_error *error) {
    SCOPED(array_free) struct array array = {0};
    TRY(read_array(archive, "indptr.npy", "iu", &array, error));
    const size_t places = entries->shape[axis];
    bool valid = array.npy.count == places + 1 && item(&array, 0) == 0 &&
                 item(&array, places) == (double)entries->count;
    for (size_t place = 0, at = 0; valid && place < places; place++) {
        const double end = item(&array, place + 1);
        valid = end >= (double)at && end <= (double)entries->count;
        while (valid && (double)at < end)
            entries->places[axis][at++] = (int32_t)place;
    }
    return valid ? SAEP_OK : refuse_array("indptr.npy", "does not fit the shape and data", error);
}

static saep_status read_entries(struct collection *archive, struct entries *entries,
                                saep_error *error) {
    SCOPED(array_free) struct array format = {0};
    SCOPED(buffer_free) struct buffer name = {0};
    TRY(read_array(archive, "format.npy", "SU", &format, error));
    if (format.npy.count != 1)
        return refuse_array("format.npy", "is not one name", error);
    npy_text(&format.npy, format.items.bytes, &name);
    TRY(buffer_status(&name, error));
    const struct span layout = span_of(name.bytes);
    if (!span_is_any(layout, (const char *const[]){"csr", "csc", "coo", NULL}))
        return FAIL(error, SAEP_BAD_DATA,
                    "it is a sparse matrix in SciPy's format '%.*s'; save it after tocsr()",
                    SHOWN(name.bytes));
    TRY(read_shape(archive, entries->shape, error));
    TRY(read_array(archive, "data.npy", "fiub", &entries->values, error));
    entries->count = entries->values.npy.count;
    for (int axis = 0; axis < 2; axis++)
        if (!(entries->places[axis] = NEW(int32_t, entries->count)))
            return FAIL_MEMORY(error);
    if (span_is(layout, "coo")) {
        TRY(read_places(archive, "row.npy", 0, entries, error));
        return read_places(archive, "col.npy", 1, entries, error);
    }
    const int compressed = span_is(layout, "csc");
    TRY(read_starts(archive, compressed, entries, error));
    return read_places(archive, "indices.npy", !compressed, entries, error);
}

static bool is_wide(const struct table_reader *reader, size_t columns) {
    const struct schema *schema = reader->settings->schema;
    return schema || reader->first_part ? sparse_is_expected(schema, reader->first_part)
                                        : columns > WIDEST_DENSE;
}

saep_status sparse_npz_open(struct collection *archive, struct table_reader *reader,
                            saep_error *error) {
    size_t shape[2];
    TRY(read_shape(archive, shape, error));
    TRY(sparse_start_table(shape[1], is_wide(reader, shape[1]), &reader->table, error));
    return table_reader_prepare(reader, error);
}

saep_status sparse_npz_read(struct collection *archive, struct table_reader *reader,
                            saep_error *error) {
    SCOPED(entries_free) struct entries entries = {0};
    TRY(read_entries(archive, &entries, error));
    const size_t rows = entries.shape[0], columns = entries.shape[1];
    TRY(table_check_memory((double)rows, (double)rows * sizeof(int64_t), error));
    /* A counting sort by row. Placing a row's entries moves its start to that of the next row, so
     * they are counted one place further on. */
    OWNED int64_t *starts = NEW(int64_t, rows + 2);
    OWNED int32_t *indexes = NEW(int32_t, entries.count);
    OWNED double *values = NEW(double, entries.count);
    if (!starts || !indexes || !values)
        return FAIL_MEMORY(error);
    for (size_t i = 0; i < entries.count; i++)
        starts[(size_t)entries.places[0][i] + 2]++;
    for (size_t row = 0; row < rows; row++)
        starts[row + 2] += starts[row + 1];
    for (size_t i = 0; i < entries.count; i++) {
        const int64_t at = starts[(size_t)entries.places[0][i] + 1]++;
        indexes[at] = entries.places[1][i];
        values[at] = item(&entries.values, i);
    }
    reader->ended = true;
    return sparse_fill_table(&(struct sparse_matrix){starts, indexes, values, rows, columns},
                             is_wide(reader, columns), reader->run, &reader->table, error);
}
