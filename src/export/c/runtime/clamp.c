static void clamp(float *out) {
    *out = *out < FINISH[2] ? FINISH[2] : *out > FINISH[3] ? FINISH[3] : *out;
}
