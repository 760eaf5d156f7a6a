"""Find the submissions in a class directory, and the student behind each one."""
