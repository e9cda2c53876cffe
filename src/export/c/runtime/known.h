#pragma once

static int is_known(float value) {
    return value >= -3.40282347e38f && value <= 3.40282347e38f;
}
