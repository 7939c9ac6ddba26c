from palette_bary.cli.main import main

main()
