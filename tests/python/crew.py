"""A project with a loop, and the runner at work on it."""

import json
import os
import subprocess

from conftest import PLAYCREW, playcrew

OUTSIDE = {
    name: value for name, value in os.environ.items() if not name.startswith(("ANTHROPIC_", "OPENAI_"))
}


class Crew:
    def __init__(self, folder, *teams, example="starter", **stop):
        """Each team works through one stage, all at once."""
        self.folder = folder
        playcrew(folder, "init", str(folder), "--example", example)
        stages = [
            {"id": f"stage{n}", "assignees": team, "instruction": "Work.", "parallel": True}
            for n, team in enumerate(teams or [["cirro"]])
        ]
        self.call("studio_loop_define", name="work", stages=stages, stop={"max_iterations": 1, **stop})

    def call(self, tool, **arguments):
        return playcrew(self.folder, "call", tool, json.dumps(arguments))

    def start(self, server, *flags, **environment):
        command = [PLAYCREW, "--project", str(self.folder), "studio", "run", *flags]
        if server:
            command += ["--provider", server.provider]
            environment = {**server.environment(), **environment}
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, env={**OUTSIDE, **environment}, text=True, **pipes)

    def run(self, server, *flags, code=0, **environment):
        runner = self.start(server, *flags, **environment)
        log = runner.communicate()[0]
        assert runner.returncode == code, log
        return log

    def read(self, path):
        return json.loads((self.folder / path).read_text())

    def files(self):
        return {it: it.read_bytes() for it in self.folder.rglob("*") if it.is_file()}

    def tasks(self):
        return [it["title"] for it in self.call("studio_task_list")["tasks"]]

    def state(self):
        return self.read("studio/loops/work.loop.json")["state"]

    def reports(self):
        stages = self.state()["iterations"][0]["stages"]
        return {it["agent"]: it["report"] for stage in stages for it in stage.get("reports", [])}


def task(title):
    return "studio_task_create", {"title": title}
