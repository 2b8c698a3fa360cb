"""Review mode, where the user labels calls and sees how often the judge agrees with the labels."""
