#pragma once

#include "run/record.h"

/* Runs the cases that the record lacks, until all are in or a signal interrupts. */
void run_plan(record *run);
