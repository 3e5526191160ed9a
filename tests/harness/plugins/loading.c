/* A plugin that goes wrong while it is loaded, in the way that the variable FLAW names. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "table.h"

static int flaw_is(const char *name) {
    const char *flaw = getenv("FLAW");
    return flaw && strcmp(flaw, name) == 0;
}

static void exit_slowly(void) {
    close(creat("exit-begun", 0600));
    pause();
}

/* A kill then comes late, as on a busy machine. */
static void delay_supervisor(void) {
    const pid_t supervisor = getppid();
    kill(supervisor, SIGSTOP);
    if (fork() > 0) return;
    usleep(300000);
    _exit(kill(supervisor, SIGCONT));
}

__attribute__((constructor)) static void on_load(void) {
    if (flaw_is("crash")) raise(SIGSEGV);
    if (flaw_is("abort")) abort();
    if (flaw_is("exit")) _exit(0);
    while (flaw_is("hang")) pause();
    while (flaw_is("flood")) printf("%999s\n", "flood");
    if (flaw_is("slow-exit") && atexit(exit_slowly) == 0) delay_supervisor();
}

const sb_variant *scanbench_variant(uint32_t index) {
    static sb_variant variant = U32_SUM("loads", scan_rightly);
    if (flaw_is("newer-abi")) variant.abi_version = SB_ABI_VERSION + 1;
    if (flaw_is("no-size")) variant.struct_size = 0;
    if (flaw_is("null-run")) variant.run = NULL;
    if (flaw_is("null-name")) variant.name = NULL;
    if (flaw_is("taken")) variant.name = "CPU-Serial";
    if (flaw_is("empty")) return NULL;
    return index < 1U + flaw_is("twins") || flaw_is("endless") ? &variant : NULL;
}
