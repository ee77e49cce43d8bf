from ioclake_pipelines.cli import main

main()
