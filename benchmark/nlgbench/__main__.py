from nlgbench.cli.app import main

main()
