"""Python agents as the members of a Playcrew studio. Rights, loop rules and verdicts are the host's."""

from .approval import Approver, ask_at_terminal
from .budget import Budget, BudgetSpent
from .errors import PlaycrewError
from .loops import Agent
from .member import Member
from .memory import Memory, Scope
from .records import Assignment, Brief, Feedback, LoopStatus, Playtest, Profile, Search, Task, Usage
from .reply import Reply
from .studio import Studio, connect
from .trace import TracedCall, read_trace

__all__ = [
    "Agent",
    "Approver",
    "Assignment",
    "Brief",
    "Budget",
    "BudgetSpent",
    "Feedback",
    "LoopStatus",
    "Member",
    "Memory",
    "PlaycrewError",
    "Playtest",
    "Profile",
    "Reply",
    "Scope",
    "Search",
    "Studio",
    "Task",
    "TracedCall",
    "Usage",
    "ask_at_terminal",
    "connect",
    "read_trace",
]
