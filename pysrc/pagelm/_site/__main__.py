from pagelm._site.cli import main

main()
