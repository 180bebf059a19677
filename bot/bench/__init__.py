"""The benchmark: suites, scoring, reports and the regression gate."""
