#include "room.h"
#include "run.h"

void PREDICT(const INPUT *input, float *out, float *work) {
    front_end(input, work);
#ifdef GIVES_RANGES
    start_ranges(RANGE_TERMS, work, work + RANGES_AT, MODEL_TARGETS);
#endif
    run(work, out);
    LINK(out);
#ifdef GIVES_RANGES
    finish_ranges(RANGES, out, work + RANGES_AT);
#endif
}

void model_predict(const INPUT *input, float *out) {
    BORROW(float, work, MODEL_WORK_FLOATS);
    model_predict_in(input, out, work);
    GIVE_BACK(work);
}
