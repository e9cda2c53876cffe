/* An NPY array of one or two dimensions as a table without names. */
#include "base/memory.h"
#include "io/bytes/npy.h"
#include "io/tables/reader.h"

struct array {
    struct npy npy;
    size_t rows, done; /* `done` counts items */
    struct buffer items, text;
};

static void close_array(void *state) {
    struct array *array = state;
    buffer_free(&array->items);
    buffer_free(&array->text);
    free(array);
}

static bool add_item(struct array *array, struct column *column, const char *item) {
    const struct npy *npy = &array->npy;
    if (npy_is_text(npy)) {
        array->text.length = 0;
        npy_text(npy, item, &array->text);
        return !array->text.failed &&
               column_add_text(column, array->text.bytes, array->text.length);
    }
    if (npy->type != 'f' && npy->item_size == sizeof(uint64_t)) {
        uint64_t bits;
        memcpy(&bits, item, sizeof bits);
        return column_add_integer(column, npy->big_endian ? be64toh(bits) : le64toh(bits),
                                  npy->type == 'i');
    }
    const double value = npy_number(npy, item);
    return npy->type == 'b' ? column_add_boolean(column, value != 0)
                            : column_add_number(column, value);
}

/* Whole rows of native floats are taken a column at a time: large arrays are nearly all so. */
static bool has_float_rows(const struct npy *npy, const struct table *table) {
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].as_text)
            return false;
    return npy->type == 'f' && npy->item_size >= sizeof(float) && !npy->fortran_order &&
           npy->big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static saep_status read_items(struct table_reader *reader, size_t count, saep_error *error) {
    struct array *array = reader->state;
    const struct table *table = &reader->table;
    const size_t size = array->npy.item_size;
    size_t got;
    array->items.length = 0;
    TRY(stream_read_more(reader->stream, &array->items, count * size, &got, error));
    if (got < count * size)
        return FAIL(error, SAEP_BAD_DATA,
                    "it is truncated: its NPY header claims %zu values, but there are %zu",
                    array->npy.count, array->done + got / size);
    const size_t width = table->column_count;
    if (array->done % width == 0 && count % width == 0 && has_float_rows(&array->npy, table)) {
        for (size_t i = 0; i < width; i++)
            if (!column_add_reals(&table->columns[i], array->items.bytes + i * size, size,
                                  width * size, count / width))
                return FAIL_MEMORY(error);
        array->done += count;
        return SAEP_OK;
    }
    for (size_t i = 0; i < count; i++, array->done++) {
        const size_t column = array->npy.fortran_order ? array->done / array->rows
                                                       : array->done % table->column_count;
        if (!add_item(array, &table->columns[column], array->items.bytes + i * size))
            return FAIL_MEMORY(error);
    }
    return SAEP_OK;
}

static saep_status next_rows(struct table_reader *reader, saep_error *error) {
    struct array *array = reader->state;
    struct table *table = &reader->table;
    /* Stored by columns, no row is whole before the end. */
    const size_t step = MAX(BATCH_CELLS / array->npy.item_size, 1), width = table->column_count;
    const size_t wanted =
        array->npy.fortran_order ? array->npy.count : MAX(step / width, 1) * width;
    const size_t end = MIN(array->done + wanted, array->npy.count);
    while (array->done < end) {
        TRY(run_check(reader->run, error));
        TRY(read_items(reader, MIN(step, end - array->done), error));
    }
    table->rows = table->columns[0].rows;
    reader->ended = array->done == array->npy.count;
    reader->fraction = stream_fraction(reader->stream);
    return reader->ended ? stream_check_end(reader->stream, array->done, "values", error) : SAEP_OK;
}

saep_status npy_table_open(struct table_reader *reader, saep_error *error) {
    struct array *array = NEW(struct array, 1);
    if (!array)
        return FAIL_MEMORY(error);
    reader->state = array;
    reader->next = next_rows;
    reader->close = close_array;
    const struct npy *npy = &array->npy;
    TRY(npy_read_header(reader->stream, &array->npy, error));
    if (npy->dimensions < 1 || npy->dimensions > 2 || (npy->dimensions == 2 && !npy->shape[1]))
        return FAIL(error, SAEP_BAD_DATA,
                    "an NPY table has the shape (rows) or (rows, columns), with at least one "
                    "column, but this array has %d dimensions",
                    npy->dimensions);
    array->rows = npy->shape[0];
    if (npy->fortran_order) /* it is read in one step, so its rows cannot be projected */
        TRY(table_check_memory((double)array->rows, (double)npy->count * sizeof(float), error));
    TRY(table_start(&reader->table, npy->dimensions == 2 ? npy->shape[1] : 1, error));
    reader->table.headless = true;
    TRY(table_reader_prepare(reader, error));
    for (size_t i = 0; reader->labels && i < reader->table.column_count; i++)
        reader->table.columns[i].as_text = npy->type != 'f';
    return SAEP_OK;
}
