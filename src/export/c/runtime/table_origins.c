void model_predict_in(const float *numbers, const char *const *categories, float *out,
                      float *work) {
    float *relative = work + MODEL_WORK_FLOATS - MODEL_NUMBERS;
    for (size_t i = 0; numbers && i != MODEL_NUMBERS; i++)
        relative[i] = numbers[i] - ORIGINS[2 * i + 2] - ORIGINS[2 * i + 3];
    model_predict_relative(numbers ? relative : NULL, categories, out, work);
    *out = *out + ORIGINS[1] + ORIGINS[0];
}
