"""Report grading results: on the console, in a CSV file, and to Gradescope."""
