"""Run the learner's code, write down what each expression gave, and look for silent bugs."""
