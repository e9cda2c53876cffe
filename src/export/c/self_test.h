/* What the float export's self-test predicts, and what it must get. The inputs are made up, so that
 * an export gives no training row away. */
#ifndef SAEP_EXPORT_C_SELF_TEST_H
#define SAEP_EXPORT_C_SELF_TEST_H

#include "model/model.h"

struct self_test {
    size_t rows, number_count, text_count;
    size_t noise_count; /* the values in a picture or a signal */
    float *numbers;     /* of a table's rows; or else each channel's least value and step */
    const char **texts; /* of those rows; the model owns them */
    float *limits;      /* [rows][outputs]: the least and the most that is right */
};

/* The test needs self_test_free either way. */
saep_status self_test_create(const struct model *model, struct self_test *test, saep_error *error);
void self_test_free(struct self_test *test);

#endif
