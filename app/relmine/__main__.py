from relmine.cli import main

main()
