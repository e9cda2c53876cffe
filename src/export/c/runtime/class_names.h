#pragma once

const char *model_class_name(int index) {
    const unsigned char *name = CLASSES;
    if (index < 0 || index >= MODEL_OUTPUTS)
        return NULL;
    while (index > 0)
        index -= *name++ == 0;
    return (const char *)name;
}
