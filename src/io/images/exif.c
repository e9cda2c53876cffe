#include "io/images/file.h"

enum { TIFF_HEADER = 8, ENTRY_LENGTH = 12, ORIENTATION_TAG = 0x112, TYPE_LONG = 4 };

static size_t read_number(const unsigned char *bytes, int length, bool big_endian) {
    size_t number = 0;
    for (int i = 0; i < length; i++)
        number = number << 8 | bytes[big_endian ? i : length - 1 - i];
    return number;
}

int exif_orientation(const unsigned char *bytes, size_t length) {
    if (length < TIFF_HEADER)
        return 1;
    const bool big = bytes[0] == 'M';
    size_t at = read_number(bytes + 4, 4, big);
    if (read_number(bytes + 2, 2, big) != 42 || at > length - 2)
        return 1;
    size_t entries = read_number(bytes + at, 2, big);
    /* An entry is a tag, a type, a count and a value. */
    for (at += 2; entries > 0 && length - at >= ENTRY_LENGTH; at += ENTRY_LENGTH, entries--)
        if (read_number(bytes + at, 2, big) == ORIENTATION_TAG) {
            const int size = read_number(bytes + at + 2, 2, big) == TYPE_LONG ? 4 : 2;
            const size_t orientation = read_number(bytes + at + 8, size, big);
            return orientation >= 1 && orientation <= 8 ? (int)orientation : 1;
        }
    return 1;
}
