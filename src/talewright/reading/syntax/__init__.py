"""From text to words, dependency trees and clauses. parsing.py runs the steps."""
