/* printf in a kernel. */
#include <stdio.h>

#include "exec/machine.h"

int32_t device_printf(warp *w, const instruction *in, unsigned lane, uint64_t format,
                      uint64_t arguments) {
    if (arguments) cannot_simulate(w, in, "printf with arguments is not supported");
    g_autofree char *text = read_string_for_thread(w, lane, format);
    fputs(text, stdout);
    return 0;
}
