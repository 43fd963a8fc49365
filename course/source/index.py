# %% [markdown]
# # Tensors in PyTorch
#
# Welcome. In six lessons you will learn to make, reshape, combine and load tensors, the blocks of
# numbers that all of PyTorch is built on. At the end you will use them to build a program that
# reads handwritten digits.
#
# You need Python's lists, functions and classes. You do not need NumPy, a GPU or the internet.
# **Start with [Lesson 1](01_tensors.ipynb)**, which also shows how to use a notebook. Do each
# lesson's exercises before you go on to the next.
#
# | Lesson | Time | Exercises | Time |
# |:--|:--|:--|:--|
# | [Lesson 1: Tensors](01_tensors.ipynb) | 1 hour | [Exercises 1](../exercises/01_tensors.ipynb) | 1 hour |  # noqa: E501
# | [Lesson 2: Dtypes and scaling](02_dtypes.ipynb) | 1 hour | [Exercises 2](../exercises/02_dtypes.ipynb) | 1 hour |  # noqa: E501
# | [Lesson 3: Operations and reductions along a dim](03_reductions.ipynb) | 1 hour | [Exercises 3](../exercises/03_reductions.ipynb) | 1½ hours |  # noqa: E501
# | [Lesson 4: Reshape, view and contiguity](04_reshape.ipynb) | 1 hour | [Exercises 4](../exercises/04_reshape.ipynb) | 1½ hours |  # noqa: E501
# | [Lesson 5: Indexing, masks and argmax](05_masks.ipynb) | 1 hour | [Exercises 5](../exercises/05_masks.ipynb) | 1½ hours |  # noqa: E501
# | [Lesson 6: Dataset, Sampler and DataLoader](06_data_loading.ipynb) | 2 hours | [Exercises 6](../exercises/06_data_loading.ipynb) | 3 hours |  # noqa: E501
# | Capstone: a digit recognizer (exercises only) | | [Exercises 7](../exercises/07_capstone.ipynb) | 1½ hours |  # noqa: E501
#
# The times are rough guesses. Take as long as you like.
#
# ## Checking your work
#
# The first cell of each exercise notebook gives you five helpers. For the exercise `describe`:
#
# | Run | To |
# |:--|:--|
# | `check(describe)` | Try your answer on fresh data. If it is wrong, you see a failing case and, when the check can tell, the cause |  # noqa: E501
# | `hint("describe")` | Get a nudge. Each call shows one more: the idea, the tool, nearly the answer |  # noqa: E501
# | `solution("describe")` | Read one good answer and why it works. It asks before spoiling an unsolved exercise, and a class may switch it off |  # noqa: E501
# | `progress()` | See what you have solved, and what comes next |
# | `show(x)` | Draw any tensor, with its shape and dtype |
#
# After you change an answer, run its cell again before you check it. Checks and hints cost nothing.
#
# A warm-up is worth 1 point, a core exercise 2 and a challenge 3. An answer that is right on the
# ordinary cases and fails only an **edge case**, such as a batch of one, earns half the points.
# Repair and debug exercises give you most of the code, so they are all or nothing.
#
# ## Saving and handing in
#
# Save with **Ctrl+S** (**Cmd+S** on a Mac). Your notebooks are your own copies, and starting the
# course again never overwrites them. If you are in a class, save, then hand in the notebook from
# the `exercises` folder, such as `01_tensors.ipynb`. It is marked by the same checks, on new data.
#
# To start one exercise afresh, save and close its notebook, and run `tensorcourse reset describe`
# in a terminal, with that exercise's name. Your attempt is kept in a backup. If the command is not
# found, use `python3 start.py reset describe` in the folder where you started the course.
#
# ## If you have a GPU
#
# Everything runs on the CPU unless you ask otherwise. To run one check on a GPU, write
# `check(describe, device="auto")`. To move all checks and the lessons' device sections, set the
# environment variable `TENSORCOURSE_DEVICE` before you start the course. Both take `cpu`, `cuda`
# (NVIDIA), `mps` (Apple) or `auto`, which uses a GPU when there is one.
#
# ## The data
#
# The 1,797 digits come from "Optical Recognition of Handwritten Digits" by E. Alpaydin and
# C. Kaynak (1998), UCI Machine Learning Repository, DOI
# [10.24432/C50P49](https://doi.org/10.24432/C50P49). Others who redistribute the data give its
# licence as [CC BY 4.0](https://creativecommons.org/licenses/by/4.0/).
