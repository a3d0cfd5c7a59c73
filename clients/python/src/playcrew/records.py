"""The studio's records, as the host sends them. Keys that are not named here are in `model_extra`."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from .budget import Budget, Spent

Metrics = dict[str, float | None]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")


class Usage(Record):
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    requests: int = 0
    tool_calls: int = 0
    cost_usd: float = 0

    @property
    def spent(self) -> Spent:
        cached = self.cache_read_tokens + self.cache_write_tokens
        return Spent(self.input_tokens + self.output_tokens + cached, self.cost_usd)


class Presence(Record):
    status: Literal["idle", "working", "waiting", "blocked"]
    activity: str = ""


class Profile(Record):
    id: str
    name: str
    role: str
    discipline: str
    focus: str
    presence: Presence
    usage: Usage = Usage()
    budget: Budget = Budget()


class Tool(Record):
    """What a model needs in order to call it."""

    name: str
    description: str
    input_schema: dict[str, Any]


class Brief(Record):
    agent: str
    system_prompt: str
    provider: str
    model: str
    max_rounds: int
    tools: list[Tool]


class Task(Record):
    id: str
    title: str
    description: str
    acceptance: list[str]
    assignee: str
    status: str
    priority: str
    links: dict[str, list[str]]


class Feedback(Record):
    id: str
    by: str
    category: str
    severity: str
    summary: str
    details: str
    target: str
    status: str
    evidence: dict[str, Any]
    tasks: list[str]


class Finding(Record):
    category: str
    severity: str
    summary: str
    fingerprint: str


class Playtest(Record):
    id: str
    summary: str
    metrics: Metrics
    findings: list[Finding]
    files: dict[str, str]
    warnings: list[str]
    bot_faults: int


class Search(Record):
    """An audit or a review."""

    id: str
    summary: str
    outcome: Literal["faults", "clean", "inconclusive"]
    left: list[str] = []
    findings: list[Finding]
    files: dict[str, str]
    warnings: list[str]


class Assignment(Record):
    agent: str
    stage: str
    tasks: list[str]
    prompt: str


class LoopStatus(Record):
    loop: str
    status: Literal["idle", "running", "awaiting_approval", "done", "stopped"]
    iteration: int
    stage: str
    stage_index: int
    assignments: list[Assignment] = []
    parallel: bool = False
    stop_reason: str = ""
    metrics: Metrics = {}
    tokens_used: int
