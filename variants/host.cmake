scanbench_variant(cpu-serial cpu/cpu-serial.c)
