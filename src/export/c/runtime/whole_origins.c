void model_predict_in(const INPUT *input, float *out, float *work) {
    model_predict_relative(input, out, work);
    *out = *out + ORIGINS[1] + ORIGINS[0];
}
