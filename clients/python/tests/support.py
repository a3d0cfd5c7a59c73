"""What these tests add to the host tests' fixtures."""

import re
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1]
MANUAL_EXAMPLES = re.findall(
    r"```python\n(.*?)```", (PACKAGE / "../../docs/python.md").read_text(), re.DOTALL
)


@pytest.fixture
def served(studio):
    """The example game. It is not served until `start()`."""
    return studio


@pytest.fixture
def game(served):
    return served.folder


def answering(answer, asked):
    async def approver(question):
        asked.append(question)
        return answer

    return approver


async def define_loop(studio, *teams, iterations=1, **more):
    stages = [
        {"id": f"stage{n}", "assignees": it, "instruction": "Work.", **more} for n, it in enumerate(teams)
    ]
    await studio.studio_loop_define(name="work", stages=stages, stop={"max_iterations": iterations})


async def reports(studio):
    iterations = (await studio.studio_loop_status(loop="work"))["iterations"]
    return [
        (it["agent"], it["report"])
        for n in iterations
        for stage in n["stages"]
        for it in stage.get("reports", [])
    ]


async def titles(studio):
    return [it.title for it in await studio.tasks()]
