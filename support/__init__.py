"""What the tests and the benchmarks share: real daemons, brokers, browsers and stores."""
