/* An NPY array of one or two dimensions as a table without names. */
#include "io/bytes/npy.h"
#include "io/tables/reader.h"

struct array {
    struct npy npy;
    struct array_records items;
    struct buffer text;
};

static bool recognise(struct span head) {
    return npy_recognise((const unsigned char *)head.text, head.length);
}

static void close_array(void *state) {
    struct array *array = state;
    buffer_free(&array->items.bytes);
    buffer_free(&array->text);
}

static bool add_item(struct array *array, struct column *column, const char *item) {
    const struct npy *npy = &array->npy;
    if (npy_is_text(npy)) {
        array->text.length = 0;
        npy_text(npy, item, &array->text);
        return !array->text.failed &&
               column_add_text(column, array->text.bytes, array->text.length);
    }
    return npy_add_number(npy, item, column);
}

/* Whole rows of native floats are taken a column at a time: large arrays are nearly all so. */
static bool has_float_rows(const struct npy *npy, const struct table *table) {
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].as_text)
            return false;
    return npy->type == 'f' && npy->item_size >= sizeof(float) && !npy->fortran_order &&
           npy->big_endian == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

static bool add_items(struct array *array, struct table *table) {
    const struct array_records *items = &array->items;
    const size_t size = items->size, width = table->column_count;
    const bool whole =
        items->done % width == 0 && items->count % width == 0 && has_float_rows(&array->npy, table);
    bool added = true;
    for (size_t i = 0; added && whole && i < width; i++)
        added = column_add_reals(&table->columns[i], items->bytes.bytes + i * size, size,
                                 width * size, items->count / width);
    for (size_t i = 0, at = items->done; added && !whole && i < items->count; i++, at++) {
        const size_t column = array->npy.fortran_order ? at / array->npy.shape[0] : at % width;
        added = add_item(array, &table->columns[column], items->bytes.bytes + i * size);
    }
    return added;
}

static saep_status next_rows(struct table_reader *reader, saep_error *error) {
    struct array *array = reader->state;
    struct array_records *items = &array->items;
    struct table *table = &reader->table;
    const size_t step = MAX(BATCH_CELLS / items->size, 1), width = table->column_count;
    do { /* until rows are whole; stored by columns, none is before the end */
        TRY(run_check(reader->run, error));
        const size_t rest = width - (items->done + items->count) % width;
        TRY(array_records_read(items, step < width ? MIN(step, rest) : step - step % width, error));
        if (!add_items(array, table))
            return FAIL_MEMORY(error);
    } while (!items->ended && (array->npy.fortran_order || (items->done + items->count) % width));
    table->rows = table->columns[0].rows;
    reader->ended = items->ended;
    return SAEP_OK;
}

static saep_status open_array(struct table_reader *reader, saep_error *error) {
    struct array *array = reader->state;
    const struct npy *npy = &array->npy;
    TRY(npy_read_header(reader->stream, &array->npy, error));
    if (npy->dimensions < 1 || npy->dimensions > 2 || (npy->dimensions == 2 && !npy->shape[1]))
        return FAIL(error, SAEP_BAD_DATA,
                    "an NPY table has the shape (rows) or (rows, columns), with at least one "
                    "column, but this array has %d dimensions",
                    npy->dimensions);
    array->items =
        (struct array_records){reader->stream, "values", npy->item_size, .claimed = npy->count};
    if (npy->fortran_order) /* it is read in one step, so its rows cannot be projected */
        TRY(table_check_memory((double)npy->shape[0], (double)npy->count * sizeof(float), error));
    TRY(table_start(&reader->table, npy->dimensions == 2 ? npy->shape[1] : 1, error));
    reader->table.headless = true;
    TRY(table_reader_prepare(reader, error));
    for (size_t i = 0; reader->labels && i < reader->table.column_count; i++)
        reader->table.columns[i].as_text = npy->type != 'f';
    return SAEP_OK;
}

/* It has no extension here, as one in a folder is likelier pictures or their labels. */
const struct table_format npy_format = {
    .recognise = recognise,
    .state_size = sizeof(struct array),
    .open = open_array,
    .next = next_rows,
    .close = close_array,
};
