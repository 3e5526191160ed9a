# Draws results files through gnuplot, as SVG and PNG in the folder of each:
#
#   make -f Makefile.plot                       every file in results/ and its folders
#   make -f Makefile.plot RESULTS=mine.json     this one

SCANBENCH ?= build/bin/scanbench
RESULTS ?= $(wildcard results/*.json results/*/*.json)

results_in = $(foreach file,$(RESULTS),$(if $(filter $1,$(dir $(file))),$(file)))

.PHONY: plot
plot:
	@test -n "$(RESULTS)" || { echo "No results to plot: run 'make bench' first." >&2; exit 2; }
	@$(foreach folder,$(sort $(dir $(RESULTS))), \
	    "$(SCANBENCH)" plot $(call results_in,$(folder)) --out $(folder:/=) &&) true
