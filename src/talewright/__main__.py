from talewright.cli import main

main()
