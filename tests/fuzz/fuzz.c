/* libFuzzer's way in. TARGET is one of the functions of targets.h. */
#include <glib.h>

#include "targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    g_free(TARGET(bytes, size));
    return 0;
}
