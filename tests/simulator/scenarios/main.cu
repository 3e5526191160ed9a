// With no arguments, lists the scenarios. With NAME and "fault" or "correct", runs one.
#include <cstring>

#include "scenario.h"

static const Scenario *scenarios;

Scenario::Scenario(const char *name, const char *kind, const char *words, int (*run)(bool)) noexcept
    : name(name), kind(kind), words(words), run(run), next(scenarios) {
    scenarios = this;
}

int main(int argc, char **argv) {
    for (const Scenario *s = scenarios; s; s = s->next) {
        if (argc != 3)
            std::printf("%s\t%s\t%s\n", s->name, s->kind, s->words);
        else if (std::strcmp(argv[1], s->name) == 0)
            return s->run(std::strcmp(argv[2], "fault") == 0);
    }
    return argc == 1 ? 0 : 2;
}
