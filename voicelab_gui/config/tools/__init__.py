"""Tool definitions, their parameter schemas, and the validation of arguments."""
