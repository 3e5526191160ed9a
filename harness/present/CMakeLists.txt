scanbench_share(plot ${PROJECT_SOURCE_DIR}/scripts/plot/chart.gp)
scanbench_share(report report.css)
