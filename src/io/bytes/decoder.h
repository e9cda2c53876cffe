/* Turns text in any encoding into valid UTF-8. */
#ifndef SAEP_IO_BYTES_DECODER_H
#define SAEP_IO_BYTES_DECODER_H

#include "io/bytes/stream.h"

/* No UTF-8 has this byte. It ends the stream in place of invalid text, as only the reader of the
 * text knows its line. */
#define UNDECODABLE "\xff"

/* From here on the stream gives UTF-8. `encoding` is a name that iconv knows, or NULL for UTF-8. */
saep_status stream_decode(struct stream *stream, const char *encoding, saep_error *error);

#endif
