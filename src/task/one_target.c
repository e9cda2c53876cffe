#include "task/several.h"

#include "base/memory.h"

#include <string.h>

bool one_target_create(const struct targets *all, int index, const struct predictions *predictions,
                       struct one_target *one) {
    const int classes = all->parts[index].classes;
    const size_t width = (size_t)part_outputs(&all->parts[index]),
                 first = (size_t)parts_outputs(all->parts, index);
    float *values = NEW(float, all->rows *(3 + width));
    *one = (struct one_target){.memory = values};
    if (!values)
        return false;
    float *weights = values + all->rows;
    int32_t *labels = (int32_t *)(weights + all->rows);
    one->predictions = weights + 2 * all->rows;
    size_t count = 0;
    for (size_t row = 0; row < all->rows; row++) {
        if (isnan(values[count] = all->answers[row * (size_t)all->part_count + (size_t)index]))
            continue;
        labels[count] = classes ? (int32_t)values[count] : 0;
        weights[count] = (float)weight_of_row(all, row);
        if (predictions)
            memcpy(one->predictions + count * width,
                   predictions->values + row * predictions->stride + first, width * sizeof(float));
        count++;
    }
    one->targets = (struct targets){count,
                                    classes,
                                    classes ? labels : NULL,
                                    classes ? NULL : values,
                                    weights,
                                    .task = !classes       ? TASK_REGRESSION
                                            : classes == 2 ? TASK_BINARY
                                                           : TASK_MULTICLASS};
    return true;
}

void one_target_free(struct one_target *one) {
    free(one->memory);
}
