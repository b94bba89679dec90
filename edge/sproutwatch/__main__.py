from sproutwatch.cli import main

main()
