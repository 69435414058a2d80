"""The routes that need no session."""

import re

from fastapi import APIRouter
from starlette.requests import Request
from starlette.responses import Response

from agentpackage.core.text import line
from agentpackage.web.errors import not_found
from agentpackage.web.rendering import page, see_other
from agentpackage.web.services import Services, services_of
from agentpackage.web.signin.sessions import Session
from agentpackage.web.visit import Visitor

router = APIRouter()

ATTEMPT_SECONDS = 15 * 60
# So many tabs may be signing in at once.
MOST_ATTEMPTS = 3


def own_path(target: str) -> str:
    """Browsers take a second slash, or a backslash, for the start of another host."""
    is_own = re.fullmatch(r"/(?!/)[!-\[\]-~]{0,2000}", target) and not target.startswith("/sign-")
    return target if is_own else "/"


def signed_out(request: Request, status: int, **facts: object) -> Response:
    query = request.scope["query_string"].decode("latin-1")
    here = request.url.path + (f"?{query}" if query else "") if request.method == "GET" else "/"
    facts = {"is_local": services_of(request).link is not None, "next": own_path(here), **facts}
    return page("signed_out.html", status, **facts)


@router.get("/sign-in")
async def sign_in(request: Request) -> Response:
    if (oidc := (services := services_of(request)).oidc) is None:
        return signed_out(request, 200)
    url, attempt = await oidc.begin()
    attempt["next"] = own_path(request.query_params.get("next", "/"))
    attempts = [attempt, *_attempts(request, services)][:MOST_ATTEMPTS]
    services.sessions.cookies.write(
        request, response := see_other(url), "sign-in", attempts, ATTEMPT_SECONDS
    )
    return response


@router.get("/sign-in/callback")
async def callback(request: Request) -> Response:
    services, query = services_of(request), request.query_params
    attempts = _attempts(request, services)
    attempt = next((one for one in attempts if one["state"] == query.get("state")), None)
    if not (services.oidc and attempt):
        return signed_out(request, 400, problem="That sign-in took too long, or began elsewhere.")
    if "code" not in query:
        said = line(query.get("error_description") or query.get("error", "no reason"), 200)
        return signed_out(request, 403, problem=f"Your company's sign-in refused: {said}")
    response = _begin(request, await services.oidc.finish(query["code"], attempt), attempt["next"])
    others = [one for one in attempts if one is not attempt] or None
    services.sessions.cookies.write(request, response, "sign-in", others, ATTEMPT_SECONDS)
    return response


@router.get("/sign-in/link")
async def follow_link(request: Request) -> Response:
    services = services_of(request)
    if session := services.link and services.link.redeem(request.query_params.get("token", "")):
        return _begin(request, session, "/")
    if services.sessions.of(request):
        return see_other("/")
    return signed_out(request, 401, problem="That link has been used already, or is not whole.")


@router.post("/sign-in/link")
async def new_link(request: Request) -> Response:
    if (link := services_of(request).link) is None:
        raise not_found("page")
    link.offer()
    return signed_out(request, 200, is_offered=True)


@router.post("/sign-out")
async def sign_out(visit: Visitor) -> Response:
    oidc = visit.services.oidc
    response = signed_out(visit.request, 200, provider=oidc and await oidc.sign_out_url())
    visit.services.sessions.set(visit.request, response, None)
    return response


def _attempts(request: Request, services: Services) -> list[dict[str, str]]:
    return services.sessions.cookies.read(request, "sign-in", ATTEMPT_SECONDS) or []


def _begin(request: Request, session: Session, path: str) -> Response:
    services_of(request).sessions.set(request, response := see_other(path), session)
    return response
