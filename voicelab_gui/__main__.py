from voicelab_gui.cli.main import main

main()
