#pragma once
#include "fixed_result.h"

/* Words: for each target its classes; or -1 for a count; or 0, its centre and its fraction bits. */
static APART void finish(const ROM int32_t *word, size_t outputs, const int16_t *sums, float *out) {
    for (size_t k = 0; k < outputs;) {
        const int32_t classes = *word++;
#ifdef GIVES_CLASSES
        if (classes > 0)
            put_probabilities(sums + k, (size_t)classes, out + k);
#endif
#ifdef GIVES_COUNTS
        if (classes < 0)
            put_count(sums[k], out + k);
#endif
        if (!classes) {
            put_float(word[0] + sums[k], -word[1], out + k);
            word += 2;
        }
        k += classes > 0 ? (size_t)classes : 1;
    }
}
