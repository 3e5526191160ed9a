#include "worker/sampler.h"

#include <benchmark/benchmark.h>
#include <cmath>

namespace {

class RowReporter : public benchmark::BenchmarkReporter {
  public:
    explicit RowReporter(cJSON *array) : rows(array) {}

    bool ReportContext(const Context &) override { return true; }

    void ReportRuns(const std::vector<Run> &runs) override {
        for (const Run &run : runs) {
            if (run.run_type != Run::RT_Iteration) continue;
            cJSON *row = cJSON_CreateObject();
            cJSON_AddItemToArray(rows, row);
            cJSON_AddStringToObject(row, "run_type", "iteration");
            cJSON_AddNumberToObject(row, "repetition_index", double(run.repetition_index));
            cJSON_AddNumberToObject(row, "iterations", double(run.iterations));
            // The host's own CPU time says nothing of a GPU or of other threads.
            const double nanoseconds = std::round(run.GetAdjustedRealTime() * 100) / 100;
            cJSON_AddNumberToObject(row, "real_time", nanoseconds);
            cJSON_AddNumberToObject(row, "cpu_time", nanoseconds);
            cJSON_AddStringToObject(row, "time_unit", "ns");
        }
    }

  private:
    cJSON *rows;
};

} // namespace

cJSON *take_samples(int samples, uint64_t batch, double (*time_batch)(void *context),
                    void *context) {
    const auto iterations = benchmark::IterationCount(batch);
    const auto sample = [=](benchmark::State &state) {
        while (state.KeepRunningBatch(iterations)) state.SetIterationTime(time_batch(context));
    };
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): the registry owns the benchmark.
    benchmark::RegisterBenchmark("scan", sample)
        ->UseManualTime()
        ->Iterations(iterations)
        ->Repetitions(samples)
        ->Unit(benchmark::kNanosecond);

    cJSON *rows = cJSON_CreateArray();
    RowReporter reporter(rows);
    benchmark::RunSpecifiedBenchmarks(&reporter, "scan");
    benchmark::ClearRegisteredBenchmarks();
    return rows;
}
