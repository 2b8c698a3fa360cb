"""Tests of intent classifiers: test sets, classifiers, noise, the score and the evidence log."""
