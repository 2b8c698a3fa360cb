"""Review mode: label calls blind, and see how far the judge agrees."""
