"""Tasks that both the window and the command line offer, such as export, import and rescoring."""
