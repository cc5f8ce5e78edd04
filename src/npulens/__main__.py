from npulens.cli.main import main

main()
