from plum_bench.cli import main

main()
