#pragma once

/* part / whole with so many fraction bits, by long division, which some cores lack. */
static uint32_t fraction(uint32_t part, uint32_t whole, int bits) {
    uint32_t result = 0;
    while (bits-- > 0) {
        part *= 2;
        result *= 2;
        if (part >= whole) {
            part -= whole;
            result++;
        }
    }
    return result;
}
