"""Rate limits, counted in the database so that they hold across processes and restarts."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from topicsite.projects.models import Attempts, digest


@dataclass(frozen=True)
class Limit:
    name: str
    attempts: int
    seconds: int

    def allows(self, who: str) -> bool:
        """Count one attempt, unless the limit is reached."""
        now = timezone.now()
        key = self._key(who)
        counter = Attempts.objects.filter(key=key, ends_at__gt=now)
        if not counter.exists():
            Attempts.objects.filter(ends_at__lte=now).delete()
            fresh = Attempts(key=key, ends_at=now + timedelta(seconds=self.seconds))
            Attempts.objects.bulk_create([fresh], ignore_conflicts=True)
        return bool(counter.filter(count__lt=self.attempts).update(count=F("count") + 1))

    def forgive(self, who: str) -> None:
        """Take back an attempt that proved to be honest."""
        Attempts.objects.filter(key=self._key(who), count__gt=0).update(count=F("count") - 1)

    def refusal(self, request: HttpRequest) -> HttpResponse:
        response = render(request, "429.html", {"seconds": self.seconds}, status=429)
        response["Retry-After"] = self.seconds
        return response

    def _key(self, who: str) -> str:
        return digest(f"{self.name}:{who}")


def address(request: HttpRequest) -> str:
    return request.META.get("REMOTE_ADDR", "")
