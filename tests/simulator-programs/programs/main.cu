#include <cstring>

#include "scenario.cuh"

static const scenario *first;

scenario::scenario(const char *name, void (*run)()) noexcept : name(name), run(run), next(first) {
    first = this;
}

int main(int argc, char **argv) {
    for (const scenario *s = first; s; s = s->next) {
        if (argc < 2) puts(s->name);
        if (argc < 2 || strcmp(argv[1], s->name) != 0) continue;
        s->run();
        FINISH();
        return 0;
    }
    return argc < 2 ? 0 : 4;
}
