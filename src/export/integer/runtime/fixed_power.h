#pragma once

/* 2^15 over 2 to the power of the lowest twelve bits, as a fraction. */
static uint32_t falling(uint32_t exponent) {
    const uint32_t rest = exponent & 4095;
    return 32768 - ((22655 - ((7566 - (1295 * rest >> 12)) * rest >> 12)) * rest >> 12);
}

/* The same with the whole part too. */
static uint32_t fallen(uint32_t exponent) {
    return exponent >> 16 ? 0 : falling(exponent) >> (exponent >> 12);
}
