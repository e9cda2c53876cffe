#pragma once

/* To base 2, with twelve fraction bits. */
static APART int32_t logarithm(uint64_t value) {
    int32_t result = 15;
    for (; value >> 32; result += 8)
        value >>= 8;
    uint32_t rest = value ? (uint32_t)value : 1;
    for (; rest >> 16; result++)
        rest >>= 1;
    for (; !(rest >> 15); result--)
        rest <<= 1;
    for (int bit = 0; bit < 12; bit++) {
        rest = rest * rest >> 15;
        result = 2 * result + (int32_t)(rest >> 16);
        rest >>= rest >> 16;
    }
    return result;
}
