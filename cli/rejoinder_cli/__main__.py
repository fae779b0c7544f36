from rejoinder_cli.app import main

main()
