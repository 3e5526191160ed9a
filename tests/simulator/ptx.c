#include "ptx.h"

#include "report/finding.h"

static const char frame[] = ".version 9.0\n.target sm_90\n.address_size 64\n"
                            ".entry test(.param .u64 pointer) {\n"
                            ".reg .pred %%p<8>; .reg .b32 %%r<16>, %%thread, %%block;\n"
                            ".reg .b64 %%rd<16>, %%buffer; .shared .align 16 .b8 tile[8192];\n"
                            "ld.param.u64 %%buffer, [pointer];\n"
                            "mov.u32 %%thread, %%tid.x; mov.u32 %%block, %%ctaid.x;\n"
                            "%s\n}\n";

static const program *decode(const char *body) {
    static GSList *modules; /* the detector may refer to them at any time */
    char *error = NULL;
    module *m = module_load(g_strdup_printf(frame, body), &error);
    const program *p = m ? module_kernel(m, "test", &error) : NULL;
    if (!p) fail_msg("%s", error);
    modules = g_slist_prepend(modules, m);
    return p;
}

const ptx_result *run_ptx(uint32_t blocks, uint32_t threads, uint64_t seed, const char *body) {
    static ptx_result result;
    session.embedded = true;
    session_set_seed(seed);
    timeline *stream = timeline_new();
    allocation *buffer = memory_allocate(sizeof result.words, MEMORY_DEVICE);
    launch_fill(stream, buffer->storage.bytes, 0, sizeof result.words);

    session.counters = (sbsim_counters){0};
    result.status = launch_kernel(&(launch_config){
        .program = decode(body),
        .grid = {blocks, 1, 1},
        .block = {threads, 1, 1},
        .parameters = (uint8_t *)&buffer->storage.bytes,
        .stream = stream,
    });
    result.counters = session.counters;

    launch_copy(stream, result.words, buffer->storage.bytes, sizeof result.words);
    result.findings = findings_take();
    result.error = session_take_error();
    timeline_follow(host_timeline(), stream);
    timeline_free(stream);
    memory_free(buffer);
    return &result;
}
