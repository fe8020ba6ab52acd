"""What a browser meets: signing in, and making an App from a manifest. The visitor agrees at once."""

import base64
import hashlib
import json
import uuid
from urllib.parse import parse_qsl, urlencode

from tests.fakes.github.app_routes import describe_app
from tests.fakes.github.http import Answer, Refusal, found, require, route


def send_back(hub, url, state, grant):
    code = uuid.uuid4().hex
    hub.codes[code] = grant
    query = urlencode({"code": code} | ({"state": state} if state else {}))
    return Answer(302, headers={"Location": f"{url}{'&' if '?' in url else '?'}{query}"})


def form_of(request):
    if "json" in (request.headers["Content-Type"] or ""):
        return request.query | json.loads(request.raw)
    return request.query | dict(parse_qsl(request.raw.decode()))


@route("GET", "/login/oauth/authorize", web=True)
def authorize(hub, request):
    if request.query.get("client_id") != hub.client_id:
        raise Refusal(404, "Not Found")
    grant = request.query | {"user": hub.browser_user}
    return send_back(hub, found(request.query.get("redirect_uri")), request.query.get("state"), grant)


@route("POST", "/login/oauth/access_token", web=True)
def exchange_code(hub, request):
    """Errors come with status 200, and the answer is a form unless JSON is asked for."""
    form = form_of(request)
    grant = hub.codes.pop(form.get("code"), {})
    challenge = base64.urlsafe_b64encode(hashlib.sha256(form.get("code_verifier", "").encode()).digest())
    if (form.get("client_id"), form.get("client_secret")) != (hub.client_id, hub.client_secret):
        answer = {"error": "incorrect_client_credentials"}
    elif "user" not in grant or grant.get("code_challenge") not in (None, challenge.decode().rstrip("=")):
        answer = {"error": "bad_verification_code"}
    elif form.get("redirect_uri") not in (None, grant["redirect_uri"]):
        answer = {"error": "redirect_uri_mismatch"}
    else:
        answer = {"access_token": hub.issue_token("user", grant["user"]), "token_type": "bearer", "expires_in": 28800}
    if "json" in (request.headers["Accept"] or ""):
        return Answer(200, answer)
    return Answer(200, urlencode(answer).encode(), {"Content-Type": "application/x-www-form-urlencoded"})


@route("POST", "/settings/apps/new", web=True)
@route("POST", "/organizations/{organisation}/settings/apps/new", web=True)
def register_app(hub, request, organisation=None):
    form = form_of(request)
    manifest = json.loads(found(form.get("manifest")))
    hook = manifest.get("hook_attributes", {})
    require(manifest.get("url") and manifest.get("redirect_url"), "url wasn't supplied")
    local = any(host in hook.get("url", "") for host in ("//localhost", "//127.0.0.1"))
    require(not local, "Hook url is not supported because it isn't reachable over the public Internet")
    hub.manifests.append(manifest)
    return send_back(hub, manifest["redirect_url"], form.get("state"), {"manifest": manifest})


@route("POST", "/app-manifests/{code}/conversions")
def convert_manifest(hub, request, code):
    manifest = found(hub.codes.pop(code, {}).get("manifest"))
    hub.app_permissions = {"metadata": "read"} | manifest.get("default_permissions", {})
    hub.app_events = manifest.get("default_events", [])
    secrets = {"pem": hub.private_key, "webhook_secret": hub.webhook_secret, "client_secret": hub.client_secret}
    return Answer(201, describe_app(hub) | secrets)


@route("GET", "/apps/{slug}/installations/new", web=True)
def install_page(hub, request, slug):
    return Answer(200, b"<!doctype html><title>Install</title><h1>Install the App</h1>", {"Content-Type": "text/html"})
