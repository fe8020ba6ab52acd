"""The App, its installations and deliveries, and who may see which repository."""

import threading

from tests.fakes.github.http import Answer, Refusal, found, paged, route, timestamp
from tests.fakes.github.pull_routes import by_id


def describe_app(hub):
    return {
        "id": int(hub.app_id),
        "slug": hub.slug,
        "name": hub.slug,
        "client_id": hub.client_id,
        "owner": hub.user(hub.owner),
        "html_url": f"{hub.web_url}/apps/{hub.slug}",
        "permissions": hub.app_permissions,
        "events": hub.app_events,
    }


def describe_installation(hub, owner):
    granted = {"permissions": hub.app_permissions, "events": hub.app_events, "suspended_at": None}
    return {"id": hub.installations[owner], "app_id": int(hub.app_id), "account": hub.user(owner)} | granted


def describe_repo(repo, login):
    level = repo.permission_of(login)
    return repo.json() | {"permissions": {"admin": level == "admin", "push": level in ("admin", "write"), "pull": True}}


def owner_of(hub, installation):
    return found(next((owner for owner, id in hub.installations.items() if id == installation), None))


def signed_in(request):
    if request.caller.kind == "anonymous":
        raise Refusal(401, "Requires authentication")
    if request.caller.kind != "user":
        raise Refusal(403, "Resource not accessible by integration")
    return request.caller.login


def repos_of_user(hub, request):
    login = signed_in(request)
    return [describe_repo(repo, login) for repo in hub.repos.values() if repo.permission_of(login)]


def delivery_of(hub, attempt):
    guid = by_id(hub.attempts, attempt)["guid"]
    return next(delivery for delivery in hub.deliveries if delivery.guid == guid)


@route("GET", "/app", "jwt")
def get_app(hub, request):
    return describe_app(hub)


@route("GET", "/app/installations", "jwt")
def list_installations(hub, request):
    return paged(request, [describe_installation(hub, owner) for owner in hub.installations])


@route("GET", "/repos/{repo}/installation", "jwt")
def get_installation(hub, request, repo):
    found(hub.installations.get(repo.owner))
    return describe_installation(hub, repo.owner)


@route("POST", "/app/installations/{id}/access_tokens", "jwt")
def add_token(hub, request, id):
    token = hub.issue_token("installation", hub.bot, owner_of(hub, id))
    expiry = timestamp(hub.tokens[token].expires)
    return Answer(201, {"token": token, "expires_at": expiry, "permissions": hub.app_permissions})


@route("GET", "/installation/repositories")
def list_installed(hub, request):
    repos = [repo.json() for repo in hub.repos.values() if repo.owner == found(request.caller.owner)]
    return paged(request, repos, "repositories")


@route("GET", "/app/hook/config", "jwt")
def get_hook(hub, request):
    return {"url": hub.webhook_url, "content_type": "json", "secret": "********", "insecure_ssl": "0"}


@route("GET", "/app/hook/deliveries", "jwt")
def list_deliveries(hub, request):
    wanted = request.query.get("status")
    attempts = [one for one in hub.attempts if wanted in (None, "success" if one["status"] == "OK" else "failure")]
    return paged(request, attempts[::-1], key="cursor")


@route("GET", "/app/hook/deliveries/{id}", "jwt")
def get_delivery(hub, request, id):
    delivery = delivery_of(hub, id)
    return by_id(hub.attempts, id) | {"request": {"headers": delivery.headers, "payload": delivery.payload}}


@route("POST", "/app/hook/deliveries/{id}/attempts", "jwt")
def redeliver(hub, request, id):
    threading.Thread(target=hub.send, args=(delivery_of(hub, id),), daemon=True).start()
    return Answer(202, {})


@route("GET", "/user")
def get_user(hub, request):
    return hub.user(signed_in(request))


@route("GET", "/user/repos")
def list_user_repos(hub, request):
    return paged(request, repos_of_user(hub, request))


@route("GET", "/user/installations")
def list_user_installations(hub, request):
    owners = sorted({repo["owner"]["login"] for repo in repos_of_user(hub, request)} & hub.installations.keys())
    return paged(request, [describe_installation(hub, owner) for owner in owners], "installations")


@route("GET", "/user/installations/{id}/repositories")
def list_user_installed(hub, request, id):
    repos = [repo for repo in repos_of_user(hub, request) if repo["owner"]["login"] == owner_of(hub, id)]
    return paged(request, repos, "repositories")


@route("GET", "/repos/{repo}")
def get_repo(hub, request, repo):
    return describe_repo(repo, request.caller.login)


@route("GET", "/repos/{repo}/collaborators/{login}/permission")
def get_permission(hub, request, repo, login):
    """On a public repository a stranger shows as a reader."""
    level = repo.permission_of(login) or ("none" if repo.private else "read")
    return {"permission": level, "role_name": level, "user": hub.user(login)}
