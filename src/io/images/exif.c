#include "io/images/file.h"

enum { TIFF_HEADER = 8, ENTRY_LENGTH = 12, ORIENTATION_TAG = 0x112, TYPE_LONG = 4 };

int exif_orientation(const unsigned char *bytes, size_t length) {
    if (length < TIFF_HEADER)
        return 1;
    const bool big = bytes[0] == 'M';
    size_t at = bytes_integer(bytes + 4, 4, big);
    if (bytes_integer(bytes + 2, 2, big) != 42 || at > length - 2)
        return 1;
    size_t entries = bytes_integer(bytes + at, 2, big);
    /* An entry is a tag, a type, a count and a value. */
    for (at += 2; entries > 0 && length - at >= ENTRY_LENGTH; at += ENTRY_LENGTH, entries--)
        if (bytes_integer(bytes + at, 2, big) == ORIENTATION_TAG) {
            const size_t size = bytes_integer(bytes + at + 2, 2, big) == TYPE_LONG ? 4 : 2;
            const size_t orientation = bytes_integer(bytes + at + 8, size, big);
            return orientation >= 1 && orientation <= 8 ? (int)orientation : 1;
        }
    return 1;
}
