"""Tests intent classifiers, which label what a caller wants, such as "cancel_order".

The package covers test sets, classifiers, added noise, scoring, and the log of every run.
"""
