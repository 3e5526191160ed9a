#include "report/site.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <execinfo.h>
#include <link.h>
#include <unistd.h>

#include "base/session.h"
#include "report/source.h"

enum { MAX_FRAMES = 32, MAX_LINES = 6 };

typedef struct site_lines {
    bool known;
    const char *function;
    unsigned count;
    source_line lines[MAX_LINES];
} site_lines;

struct host_site {
    site_table *table;
    site_lines *found;
    const char *call;
    unsigned depth;
    void *returns[MAX_FRAMES]; /* each is just past the instruction that is meant */
};

struct site_table {
    GHashTable *sites;
    Dwfl *process;            /* NULL until the first look-up */
    uint64_t library_changes; /* when that was made */
};

static guint hash_site(gconstpointer key) {
    const host_site *site = key;
    uint64_t hash = (uintptr_t)site->call;
    for (unsigned i = 0; i < site->depth; i++) hash = 31 * hash + (uintptr_t)site->returns[i];
    return scramble(hash);
}

static gboolean same_site(gconstpointer left, gconstpointer right) {
    const host_site *a = left, *b = right;
    return a->call == b->call && a->depth == b->depth &&
           memcmp(a->returns, b->returns, a->depth * sizeof(void *)) == 0;
}

static void free_site(void *site) {
    g_free(((host_site *)site)->found);
    g_free(site);
}

site_table *site_table_new(void) {
    site_table *table = g_new0(site_table, 1);
    table->sites = g_hash_table_new_full(hash_site, same_site, free_site, NULL);
    return table;
}

void site_table_free(site_table *table) {
    g_hash_table_destroy(table->sites);
    dwfl_end(table->process);
    g_free(table);
}

static const host_site *intern(const host_site *probe) {
    host_site *site = g_hash_table_lookup(probe->table->sites, probe);
    if (site) return site;
    site = g_memdup2(probe, sizeof *probe);
    site->found = g_new0(site_lines, 1);
    g_hash_table_add(probe->table->sites, site);
    return site;
}

const host_site *site_of_call(site_table *table, const char *call) {
    host_site site = {table, .call = call};
    site.depth = backtrace(site.returns, MAX_FRAMES);
    return intern(&site);
}

const host_site *site_of_lines(site_table *table, const char *call, const source_line *lines,
                               unsigned count) {
    /* Files and numbers stand where the addresses would, and tell one such site from another. */
    host_site probe = {table, .call = call};
    count = MIN(count, MAX_LINES);
    for (unsigned i = 0; i < count; i++) {
        probe.returns[probe.depth++] = (void *)lines[i].file;
        probe.returns[probe.depth++] = GUINT_TO_POINTER(lines[i].line);
    }
    const host_site *site = intern(&probe);
    site_lines *found = site->found;
    for (; found->count < count; found->count++) {
        found->lines[found->count] = lines[found->count];
        if (found->count) found->lines[found->count - 1].caller = &found->lines[found->count];
    }
    found->known = true;
    return site;
}

const host_site *site_of_fault(site_table *table, uintptr_t pc) {
    void *stack[2 * MAX_FRAMES];
    const int depth = backtrace(stack, G_N_ELEMENTS(stack));
    host_site site = {table, .depth = 1, .returns = {(void *)(pc + 1)}};
    int i = 0;
    while (i < depth && (uintptr_t)stack[i] != pc) i++;
    while (++i < depth && site.depth < MAX_FRAMES) site.returns[site.depth++] = stack[i];
    return intern(&site);
}

/* A walk outwards through a site's functions, inlined ones included. */
typedef struct walk {
    site_lines *found;
    const char *directory; /* in which the present unit was compiled */
    const char *stub;      /* the function just left, if it is one that nvcc wrote for a launch */
} walk;

/* nvcc turns `kernel<<<...>>>` into a host function of the kernel's name, which calls a stub. */
static bool belongs_to_launch(walk *w, const char *name) {
    const char *stub = g_steal_pointer(&w->stub);
    if (strstr(name, "__device_stub_")) {
        w->stub = stub ? stub : name;
        return true;
    }
    const int length = (int)strcspn(name, "<");
    g_autofree char *mangled = g_strdup_printf("%d%.*s", length, length, name);
    return stub && strstr(stub, mangled);
}

static void visit(walk *w, const char *name, const char *file, unsigned line) {
    site_lines *found = w->found;
    if (belongs_to_launch(w, name ? name : "") || !file || !line || in_toolkit(file) ||
        found->count == MAX_LINES)
        return;
    g_autofree char *path = g_canonicalize_filename(file, w->directory);
    source_line *next = &found->lines[found->count];
    *next = (source_line){.file = g_intern_string(path), .line = line};
    if (found->count++) next[-1].caller = next;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return value;
}

static void visit_address(walk *w, Dwfl_Module *object, Dwarf_Addr address) {
    Dwarf_Addr bias;
    Dwarf_Die *unit = dwfl_module_addrdie(object, address, &bias), *inner = NULL, *scopes = NULL;
    Dwarf_Line *entry = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    Dwarf_Files *files;
    if (!entry || dwarf_getsrcfiles(unit, &files, NULL)) return;
    Dwarf_Attribute attribute;
    w->directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (w->directory && !g_path_is_absolute(w->directory)) w->directory = NULL;
    const char *file = dwarf_linesrc(entry, NULL, NULL);
    int line = 0;
    dwarf_lineno(entry, &line);

    const int count =
        dwarf_getscopes(unit, address - bias, &inner) > 0 ? dwarf_getscopes_die(inner, &scopes) : 0;
    const char *name = NULL;
    for (int i = 0; i < count && !name; i++) {
        if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram) name = dwarf_diename(&scopes[i]);
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine) continue;
        visit(w, dwarf_diename(&scopes[i]), file, line);
        file = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        line = (int)number_of(&scopes[i], DW_AT_call_line);
    }
    visit(w, name ? name : dwfl_module_addrname(object, address), file, line);
    free(inner);
    free(scopes);
}

/* The standard search would describe the C library's insides, and might ask a server. */
static int no_separate_file(Dwfl_Module *object G_GNUC_UNUSED, void **data G_GNUC_UNUSED,
                            const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
                            const char *file G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
                            GElf_Word checksum G_GNUC_UNUSED, char **found G_GNUC_UNUSED) {
    return -1;
}

static int count_changes(struct dl_phdr_info *info, size_t size G_GNUC_UNUSED, void *count) {
    *(uint64_t *)count = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

/* The list of libraries is read again when one has come or gone. libdw's own mapping of a library
 * may lie next to the loader's, and be taken for its start, so the last session ends first. */
static Dwfl *open_process(site_table *table) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = no_separate_file};
    const uint64_t earlier = table->library_changes;
    dl_iterate_phdr(count_changes, &table->library_changes);
    if (table->process && table->library_changes == earlier) return table->process;
    dwfl_end(table->process);
    if (!(table->process = dwfl_begin(&callbacks))) return NULL;
    dwfl_linux_proc_report(table->process, getpid());
    dwfl_report_end(table->process, NULL, NULL);
    return table->process;
}

static bool is_simulator(Dwfl_Module *object) {
    const char *path = dwfl_module_info(object, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
    /* A sanitizer stands in for backtrace(), and so adds a frame of its own. */
    return g_pattern_match_simple("*/libsbsim.so*", path) ||
           g_pattern_match_simple("*/lib?san.so*", path) ||
           g_pattern_match_simple("*/libcuda*.so.*", path);
}

static const site_lines *look_up(const host_site *site) {
    site_lines *found = site->found;
    if (found->known) return found;
    found->known = true;
    Dwfl *process = open_process(site->table);
    walk w = {.found = found};
    for (unsigned i = 0; process && i < site->depth; i++) {
        const Dwarf_Addr address = (uintptr_t)site->returns[i] - 1;
        Dwfl_Module *object = dwfl_addrmodule(process, address);
        if (!object || is_simulator(object)) continue;
        const char *symbol = dwfl_module_addrname(object, address);
        if (symbol && !found->function && !strstr(symbol, "__device_stub_") &&
            !g_str_has_prefix(short_name(symbol), "cuda"))
            found->function = short_name(symbol);
        visit_address(&w, object, address);
    }
    return found;
}

const char *site_call(const host_site *site) {
    return site->call;
}

const source_line *site_line(const host_site *site) {
    const site_lines *found = look_up(site);
    return found->count ? found->lines : NULL;
}

const char *site_function(const host_site *site) {
    const char *name = look_up(site)->function;
    return name ? name : "an unknown function";
}
