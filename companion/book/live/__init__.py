"""The book's live figures, with one module for each subject.

Every public function in those modules takes no argument and returns a figure with a slider, for
a cell to display.
"""
