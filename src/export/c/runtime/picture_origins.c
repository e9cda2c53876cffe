void model_predict_in(const unsigned char *pixels, float *out, float *work) {
    model_predict_relative(pixels, out, work);
    *out = *out + ORIGINS[1] + ORIGINS[0];
}
