#include "data/projection.h"

#include <math.h>
#include <string.h>

static const float *renumber(const float *column, const struct input *from, const struct input *to,
                             struct dataset *projected) {
    float *values = dataset_allocate(projected, projected->rows + from->level_count, sizeof(float));
    if (!values)
        return NULL;
    float *places = values + projected->rows;
    for (size_t level = 0; level < from->level_count; level++) {
        const long place = input_find_level(to, from->levels[level]);
        places[level] = place < 0 ? NAN : (float)place;
    }
    for (size_t row = 0; row < projected->rows; row++)
        values[row] = isnan(column[row]) ? NAN : places[(size_t)column[row]];
    return values;
}

saep_status dataset_project(const struct dataset *dataset, const struct schema *from,
                            const struct schema *to, struct dataset *projected, saep_error *error) {
    *projected =
        (struct dataset){dataset->rows, .pixels = dataset->pixels, .targets = dataset->targets};
    if (!dataset->columns)
        return SAEP_OK;
    projected->columns = dataset_allocate(projected, to->input_count, sizeof(float *));
    bool whole = projected->columns;
    for (size_t i = 0, source = 0; whole && i < to->input_count; i++, source++) {
        while (source < from->input_count &&
               strcmp(from->inputs[source].name, to->inputs[i].name) != 0)
            source++;
        if (source == from->input_count)
            return FAIL(error, SAEP_BAD_USAGE, "the model was not fitted on this data");
        const struct input *input = &from->inputs[source];
        projected->columns[i] =
            input->level_count == to->inputs[i].level_count
                ? dataset->columns[source]
                : renumber(dataset->columns[source], input, &to->inputs[i], projected);
        whole = projected->columns[i];
    }
    return whole ? SAEP_OK : FAIL_MEMORY(error);
}
