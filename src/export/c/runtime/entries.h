#pragma once

#define READS_ENTRIES

/* 2^24 or more if it is that large, or if there is no digit. */
static uint32_t read_whole(const unsigned char **text) {
    uint32_t whole = **text - 48u < 10u ? 0u : 0x1000000u;
    for (; **text - 48u < 10u; ++*text)
        whole = whole < 0x1000000u ? 10u * whole + (**text - 48u) : whole;
    return whole;
}

/* digits * 10^tens. Floats would round at each step, and doubles would need a library. */
static float scale_by_tens(uint64_t digits, int32_t tens) {
    int32_t twos = 32;
    if (!digits || tens < -70)
        return 0.0f;
    for (tens = tens > 40 ? 40 : tens;; tens += tens < 0 ? 1 : -1) {
        for (; !(digits >> 63); twos--)
            digits <<= 1;
        if (!tens)
            break;
        twos += tens > 0 ? 4 : -3;
        if (tens > 0) {
            digits = (digits >> 1) + (digits >> 3); /* 10 / 16 */
            continue;
        }
        digits = (digits >> 1) + (digits >> 2); /* 8 / 10 is 0.110011001100... in binary */
        digits += digits >> 4;
        digits += digits >> 8;
        digits += digits >> 16;
        digits += digits >> 32;
    }
    float value = (float)((uint32_t)(digits >> 32) | ((uint32_t)digits != 0u));
    for (; twos; twos += twos < 0 ? 1 : -1)
        value *= twos < 0 ? 0.5f : 2.0f;
    return value;
}

/* False unless a number is all that comes before the next space. */
static int read_value(const unsigned char *text, float *value) {
    const int negative = *text == '-';
    uint64_t digits = 0;
    int32_t tens = 0, fraction = 0, any = 0;
    for (text += negative; *text - 48u < 10u || (*text == '.' && !fraction); text++) {
        const int full = digits >> 59 != 0u;
        if (*text == '.') {
            fraction = 1;
            continue;
        }
        digits = full ? digits : 10u * digits + (*text - 48u);
        tens += full - fraction;
        any = 1;
    }
    if (*text == 'e' || *text == 'E') {
        const int32_t way = *++text == '-' ? -1 : 1;
        text += *text == '-' || *text == '+';
        any &= *text - 48u < 10u;
        tens += way * (int32_t)read_whole(&text);
    }
    *value = (negative ? -1.0f : 1.0f) * scale_by_tens(digits, tens);
    return any && (!*text || *text == ' ');
}

/* A row's product with the table; or without buckets, its value at `wanted`. The row is spelled
 * "index:value index:value". */
static float sum_entries(const int8_t *table, uint32_t buckets, uint32_t wanted,
                         const unsigned char *text) {
    float sum = 0.0f, value;
    while (text && *text) {
        const uint32_t index = read_whole(&text);
        if (index < 0x1000000u && *text == ':' && (buckets || index == wanted) &&
            read_value(text + 1, &value)) {
            if (!buckets)
                return value;
            sum += value * (float)table[index % buckets];
        }
        while (*text && *text++ != ' ')
            continue;
    }
    return sum;
}
