#pragma once

#define READS_ENTRIES

static uint32_t read_whole(const unsigned char **text) {
    uint32_t whole = 0;
    for (; **text - 48u < 10u && whole < 0x1000000u; ++*text)
        whole = 10u * whole + (**text - 48u);
    return whole;
}

/* In double, so that it rounds to the float that the library reads. */
static float read_value(const unsigned char **text) {
    const double sign = **text == '-' ? -1.0 : 1.0;
    double digits = 0.0, power = 1.0;
    int32_t exponent = 0, fraction = 0;
    for (*text += **text == '-'; **text - 48u < 10u || (**text == '.' && !fraction); ++*text) {
        digits = **text == '.' ? digits : 10.0 * digits + (double)(**text - 48u);
        exponent -= fraction;
        fraction |= **text == '.';
    }
    if (**text == 'e' || **text == 'E') {
        const int32_t way = *++*text == '-' ? -1 : 1;
        *text += **text == '-' || **text == '+';
        exponent += way * (int32_t)read_whole(text);
    }
    for (int32_t i = 0; i < 300 && (i < exponent || i < -exponent); i++)
        power *= 10.0;
    return (float)(sign * (exponent < 0 ? digits / power : digits * power));
}

/* Of a row "index:value index:value": its product with the table, or with none the value at
 * `wanted`.
 */
static float sum_entries(const int8_t *table, uint32_t buckets, uint32_t wanted,
                         const unsigned char *text) {
    float sum = 0.0f;
    while (text && *text) {
        while (*text == ' ')
            text++;
        const uint32_t index = read_whole(&text);
        if (*text++ != ':')
            break;
        if (buckets)
            sum += read_value(&text) * (float)table[index % buckets];
        else if (index == wanted)
            return read_value(&text);
        while (*text && *text != ' ')
            text++;
    }
    return sum;
}
