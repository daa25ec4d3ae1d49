from tickboard.cli import main

main()
