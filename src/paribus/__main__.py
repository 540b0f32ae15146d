from paribus._cli import main

main()
