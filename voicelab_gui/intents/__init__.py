"""Intent robustness: test sets, classifiers, noise, the score and the evidence log."""
