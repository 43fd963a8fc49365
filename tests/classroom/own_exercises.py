"""Write a class's own assignment in a few lines."""

import textwrap
import zipfile

from tests.support import write

IMPORTS = "import numpy as np\nimport torch\nfrom tensorcourse.grading import *\n"
TABLE = 'lambda draw: {"x": draw.floats(*draw.shape(2))}'


def function(header, body):
    return f"def {header}:\n{textwrap.indent(body, '    ')}"


def write_assignment(root, name, solutions, grader):
    """`solutions` has a body for each header, such as `spread(x)`."""
    cells = (
        '# %% [markdown] tags=["task"]\n# Write it.\n\n# %% tags=["answer"]\n'
        + function(header, f"### BEGIN SOLUTION\n{body}\n### END SOLUTION")
        for header, body in solutions.items()
    )
    write(root / "solutions" / f"{name}.py", "\n\n".join(cells) + "\n")
    write(root / "graders" / f"{name}.py", IMPORTS + textwrap.dedent(grader))


def everything_in(path):
    with zipfile.ZipFile(path) as archive:
        own = [name for name in archive.namelist() if "/class/" in name]
        return "".join(name + archive.read(name).decode() for name in own)
