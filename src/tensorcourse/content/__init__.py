"""Find and load lessons, stubs, solutions and graders from course roots."""
