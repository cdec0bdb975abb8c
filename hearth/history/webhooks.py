"""Tells a project's webhook of new alerts, in a form that Slack and its like show as a message."""

import hashlib
import hmac
import html
import json
import socket
import time
from datetime import timedelta
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Any

import httpx
from django.conf import settings
from django.utils import timezone

from hearth.accounts.models import Project
from hearth.checks.report import headline
from hearth.errors import HearthError
from hearth.history.models import Alert, Policy
from hearth.jobs.queue import Task
from hearth.reports import printable, quoted
from hearth.web.addresses import absolute_url

TIMEOUT_SECONDS = 10
# IPv6 addresses that a gateway turns into the IPv4 address in their last 32 bits.
CARRY_IPV4 = tuple(map(ip_network, ("::ffff:0:0/96", "64:ff9b::/96", "::/96")))


class NotDelivered(Exception):
    """It may work later. The message never holds the URL, whose path is often a secret."""


def announce(alert: Alert) -> None:
    project, base, head, verdict = alert.series.project, alert.base.run, alert.head.run, alert.verdict
    url = absolute_url(None, verdict.url)
    commits = " to ".join(quoted(run.short_commit or run.public_id) for run in (base, head))
    details = {
        "id": alert.pk,
        "project": project.slug,
        "series": verdict.name,
        "base_commit": base.commit,
        "head_commit": head.commit,
        "culprits": alert.content["culprits"],
        "url": url,
    }
    link = f" <{url}|See the difference>" if settings.PUBLIC_URL else ""
    send(project, f"{quoted(project.name)}, {commits}. {headline(verdict)}", link, alert=details)


def send(project: Project, sentence: str, link: str = "", **details: Any) -> None:
    if Policy.of(project).webhook_url:
        # Slack reads <!channel> and <url|words> as commands, and takes these three escapes only.
        payload = {"text": html.escape(printable(sentence), quote=False) + link, **details}
        Deliver.enqueue(project.pk, "Call the webhook", project=project.pk, payload=payload)


class Deliver(Task):
    attempts = 7

    def delay_after(self, failures: int) -> timedelta:
        return timedelta(seconds=5 * 4 ** (failures - 1))

    def run(self) -> None:
        if policy := Policy.objects.filter(project=self.job.project_id).exclude(webhook_url="").first():
            try:
                post(policy.webhook_url, policy.webhook_secret, self.job.arguments["payload"])
            except NotDelivered as error:
                self._note(f"{error} It will be tried again.")
                raise
            self._note("Delivered.")

    def give_up(self, error: str) -> None:
        self._note(error)

    def _note(self, outcome: str) -> None:
        Policy.objects.filter(project=self.job.project_id).update(
            last_delivery=f"{timezone.now():%F %R} UTC: {outcome}"
        )


def post(address: str, secret: str, payload: object) -> None:
    url, body, sent_at = httpx.URL(address), json.dumps(payload).encode(), str(int(time.time()))
    host = url.raw_host.decode()
    signature = hmac.new(secret.encode(), f"{sent_at}.".encode() + body, hashlib.sha256).hexdigest()
    headers = {
        "Host": url.netloc.decode(),
        "Content-Type": "application/json",
        "X-Hearth-Timestamp": sent_at,
        "X-Hearth-Signature": f"sha256={signature}",
    }
    problem = ""
    # No proxy, no redirect and no second look-up: each would connect to an address that was not checked.
    with httpx.Client(timeout=TIMEOUT_SECONDS, trust_env=False, verify=httpx.create_ssl_context()) as client:
        for checked in allowed_addresses(host):
            arguments: dict[str, Any] = {"content": body, "headers": headers, "extensions": {"sni_hostname": host}}
            try:
                with client.stream("POST", url.copy_with(host=checked), **arguments) as response:
                    if response.is_success:
                        return
                    raise NotDelivered(f"{host} answered {response.status_code}.")
            except httpx.HTTPError as error:
                problem = type(error).__name__
    raise NotDelivered(f"{host} could not be reached ({problem}).")


def allowed_addresses(host: str) -> list[str]:
    try:
        addresses = resolve(host)
    except (OSError, UnicodeError):
        raise NotDelivered(f"The name {host} could not be looked up.") from None
    if not settings.ALLOW_PRIVATE_WEBHOOKS and not all(_is_public(ip_address(each)) for each in addresses):
        raise HearthError(
            f"{host} is a private or loopback address. The operator can allow those with HEARTH_ALLOW_PRIVATE_WEBHOOKS."
        )
    return addresses


def resolve(host: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]


def _is_public(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        if any(address in network for network in CARRY_IPV4):
            return _is_public(IPv4Address(address.packed[-4:]))
        if address.sixtofour or address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast
