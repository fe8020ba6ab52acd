"""The review threads of GitHub's GraphQL. Queries are told apart by their text; errors come with status 200."""

import re

from tests.fakes.github.http import Refusal, route
from tests.fakes.github.server import authorise


def error(kind, message):
    return {"data": None, "errors": [{"type": kind, "message": message}]}


def may_resolve(hub, caller, repo):
    """The stricter of the two reported rules: an App needs write access to contents."""
    try:
        authorise(hub, caller, repo, "contents:write")
    except Refusal:
        return False
    return True


@route("POST", "/graphql")
def answer_query(hub, request):
    if request.caller.kind == "anonymous":
        raise Refusal(401, "This endpoint requires you to be authenticated.")
    query, variables = request.body["query"], request.body.get("variables", {})
    if mutation := re.search(r"(un)?resolveReviewThread", query):
        return set_resolved(hub, request.caller, variables["threadId"], mutation[0])
    size = re.search(r"reviewThreads\(first: (\d+)", query)
    if not size or not 1 <= int(size[1]) <= 100:
        return error("EXCESSIVE_PAGINATION", "A connection needs a `first` of 1 to 100.")
    return list_threads(hub, request.caller, variables, int(size[1]))


def list_threads(hub, caller, variables, size):
    repo = hub.repos.get(f"{variables['owner']}/{variables['name']}".lower())
    if repo is None or variables["number"] not in repo.pulls:
        return error("NOT_FOUND", "Could not resolve to a PullRequest.")
    authorise(hub, caller, repo, "pull_requests:read")
    threads, start = repo.pulls[variables["number"]].threads, int(variables.get("after") or 0)
    allowed = may_resolve(hub, caller, repo)
    nodes = [
        {
            "id": thread.id,
            "isResolved": thread.resolved_by is not None,
            "resolvedBy": thread.resolved_by and {"login": thread.resolved_by},
            "viewerCanResolve": allowed and thread.resolved_by is None,
            "viewerCanUnresolve": allowed and thread.resolved_by is not None,
            "comments": {"nodes": [{"databaseId": None, "fullDatabaseId": str(thread.first["id"])}]},
        }
        for thread in threads[start : start + size]
    ]
    page = {"hasNextPage": start + size < len(threads), "endCursor": str(start + size)}
    return {"data": {"repository": {"pullRequest": {"reviewThreads": {"pageInfo": page, "nodes": nodes}}}}}


def set_resolved(hub, caller, thread_id, mutation):
    for repo in hub.repos.values():
        for thread in (one for pull in repo.pulls.values() for one in pull.threads if one.id == thread_id):
            if not may_resolve(hub, caller, repo):
                return error("FORBIDDEN", "Resource not accessible by integration")
            thread.resolved_by = None if mutation.startswith("un") else thread.resolved_by or caller.login
            return {"data": {mutation: {"thread": {"id": thread.id}}}}
    return error("NOT_FOUND", f"Could not resolve to a node with the global id of '{thread_id}'")
