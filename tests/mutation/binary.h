/* Edits a built shared object in memory, so that a mutant needs no compiler and starts from the
 * very PTX that ships. The file's size and layout stay as they are. */
#pragma once

#include <glib.h>

GByteArray *binary_load(const char *path);

/* Changes each C string `from` to `to`, which is as long. */
void binary_rename(GByteArray *binary, const char *from, const char *to);

/* The PTX of the module whose text holds `kernel`. The caller frees it. */
char *binary_get_ptx(const GByteArray *binary, const char *kernel);

/* Makes `ptx` all that that module holds: its machine code goes, which also makes room. */
void binary_set_ptx(GByteArray *binary, const char *kernel, const char *ptx);
