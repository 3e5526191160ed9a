/* The table of a contest: a ranking by time or, on the simulator, counts beside cub's. */
#pragma once

#include "present/curves.h"
#include "present/table.h"

table *contest_table(const contest *group);
/* What the columns of such a table mean, in lines that fit a terminal. */
const char *contest_legend(bool simulated);
/* The fastest variant that may be ranked, at the largest count any reached, or NULL. */
const cJSON *contest_winner(const contest *group);
