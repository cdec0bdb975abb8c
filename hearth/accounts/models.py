from datetime import timedelta
from typing import Any, ClassVar, Self

from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from hearth.accounts.secrets import digest_of, new_secret


class UserManager(BaseUserManager["User"]):
    def create_user(self, email: str, password: str | None, *, is_admin: bool = False) -> "User":
        user = self.model(email=email.lower(), is_admin=is_admin)
        user.set_password(password)
        user.save()
        return user


class User(AbstractBaseUser):
    email = models.EmailField(unique=True)
    is_admin = models.BooleanField(default=False)  # of the whole server, and so of every project
    is_active = models.BooleanField(default=True)
    created_at = models.DateTimeField(default=timezone.now)

    USERNAME_FIELD = EMAIL_FIELD = "email"
    objects: ClassVar[UserManager] = UserManager()


class Project(models.Model):
    slug = models.SlugField(max_length=64, unique=True)
    name = models.CharField(max_length=100)
    default_branch = models.CharField(max_length=255, default="main", help_text="Its runs are the baseline.")
    repository_url = models.URLField(
        "repository URL", max_length=500, blank=True, help_text="Commits and source lines link to this code host."
    )
    source_prefix = models.CharField(
        max_length=500, blank=True, help_text="The checkout's folder on the build machine, to drop from file paths."
    )
    allows_sharing = models.BooleanField("allow share links", default=True)
    is_example = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name", "slug"]

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.slug])


class Role(models.TextChoices):
    VIEWER = "viewer"
    MEMBER = "member"
    ADMIN = "admin"


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_per_project")]


class Secret(models.Model):
    """A row that is found by a secret which only its holder has."""

    PREFIX: ClassVar[str]
    secret: str  # only on the instance that `issue` returns

    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    created_by = models.CharField(max_length=300, blank=True)
    expires_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    @classmethod
    def issue(cls, *, days: int | None, **fields: Any) -> Self:
        row = cls(expires_at=timezone.now() + timedelta(days) if days else None, **fields)
        row.secret = new_secret(cls.PREFIX)
        row.digest = digest_of(row.secret)
        row.save()
        return row

    @classmethod
    def unexpired(cls) -> models.QuerySet[Self]:
        return cls._default_manager.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()))

    @classmethod
    def matching(cls, secret: str) -> models.QuerySet[Self]:
        return cls.unexpired().filter(digest=digest_of(secret))

    @property
    def is_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Token(Secret):
    PREFIX = "hearth"

    project = models.ForeignKey(Project, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    start = models.CharField(max_length=16)  # enough of the secret to tell tokens apart
    scopes = models.JSONField()
    last_used_at = models.DateTimeField(null=True)

    def save(self, *args: Any, **kwargs: Any) -> None:
        self.start = self.start or self.secret[: len(self.PREFIX) + 5]
        super().save(*args, **kwargs)


class OneTimeLink(Secret):
    PREFIX = "link"

    class Purpose(models.TextChoices):
        SETUP = "setup"
        INVITATION = "invitation"
        RESET = "reset"

    purpose = models.CharField(max_length=10, choices=Purpose)
    email = models.EmailField(blank=True)
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invitations")
    role = models.CharField(max_length=10, choices=Role, blank=True)

    def get_absolute_url(self) -> str:
        return reverse("one-time-link", args=[self.secret])


class AuditEvent(models.Model):
    """Plain text, so that it outlives the people and things that it names."""

    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="audit_events")
    actor = models.CharField(max_length=300)
    action = models.CharField(max_length=100)
    subject = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-id"]
