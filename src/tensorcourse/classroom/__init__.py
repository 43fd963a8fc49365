"""What an instructor uses: the nbgrader course folder, its gradebook, LMS files, reports."""
