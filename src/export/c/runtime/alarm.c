int model_decide(const float *out) {
    return *out > 0.0f;
}
