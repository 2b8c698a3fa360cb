"""Stand-in agents, suites and timing code for the benchmarks that make many calls."""
