from hixdr.cli import main

main()
