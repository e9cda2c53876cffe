#include "class_names.h"

int model_decide(const float *out) {
#ifdef MODEL_THRESHOLD
    return out[MODEL_POSITIVE] >= MODEL_THRESHOLD ? MODEL_POSITIVE : 1 - MODEL_POSITIVE;
#else
    int likeliest = 0;
    for (int k = 1; k < MODEL_OUTPUTS; k++)
        likeliest = out[k] > out[likeliest] ? k : likeliest;
    return likeliest;
#endif
}
