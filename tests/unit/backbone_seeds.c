#include "backbone_seeds.h"

#include "scratch.h"

#include <string.h>

const char *backbone_seed_unpack(const char *bytes, size_t length) {
    static const char *const TEXTS[] = {"timm/config.json", "timm/README.md"};
    for (int i = 0; i < 2; i++) {
        const size_t size = strnlen(bytes, length), taken = size + (size < length);
        scratch_file(TEXTS[i], bytes, size);
        bytes += taken;
        length -= taken;
    }
    scratch_file("timm/model.safetensors", bytes, length);
    return scratch_path("timm");
}
