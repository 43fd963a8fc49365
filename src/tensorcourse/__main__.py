from tensorcourse.cli import main

main()
