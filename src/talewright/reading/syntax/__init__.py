"""From text to words, trees and clauses."""
