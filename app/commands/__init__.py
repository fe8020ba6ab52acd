"""`/gradeline` commands in comments. `decide` returns their effects as a value; store those, then `acknowledge`."""

from app.commands.ledger import acknowledge, unanswered
from app.commands.request import Request, Response, from_event
from app.commands.respond import decide

__all__ = ["Request", "Response", "acknowledge", "decide", "from_event", "unanswered"]
