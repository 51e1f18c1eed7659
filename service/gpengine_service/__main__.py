from gpengine_service.cli import main

main()
