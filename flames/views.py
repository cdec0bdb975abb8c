"""The pictures of a profile and of a diff: what the viewer asks for, and the SVG and HTML exports."""

from flames.drawing.subject import Subject
from flames.model import Profile, ProfileDiff
from hearth.errors import BadRequest
from hearth.options import Options

VIEWER = "flames/viewer.js"


def view(profile: Profile, name: str, options: Options) -> bytes:
    """`name` is "first", the pruned first picture; "tree", all of it; or "times", for the timeline."""
    return _view(_of_profile(profile, options), name)


def diff_view(difference: ProfileDiff, name: str, options: Options) -> bytes:
    return _view(_of_difference(difference), name)


def offline_views(profile: Profile, options: Options) -> dict[str, bytes]:
    """Every view that the viewer may ask for, by name."""
    return _offline_views(_of_profile(profile, options))


def export(profile: Profile, extension: str, options: Options, headline: str = "") -> bytes:
    """An HTML page leads with `headline`."""
    return _export(_of_profile(profile, options), extension, headline)


def diff_export(difference: ProfileDiff, extension: str, options: Options, headline: str = "") -> bytes:
    return _export(_of_difference(difference), extension, headline)


def _of_profile(profile: Profile, options: Options) -> Subject:
    return Subject(profile, [profile.metric(options.text("metric"))])


def _of_difference(difference: ProfileDiff) -> Subject:
    return Subject(difference.merged, [difference.base, difference.head], difference)


def _view(subject: Subject, name: str) -> bytes:
    from flames.drawing import payload

    if name == "first":
        return payload.first_picture(subject)
    if name == "tree":
        return payload.whole_tree(subject)
    if name == "times":
        return payload.times(subject.profile)
    raise BadRequest(f"A profile has the views first, tree and times, not {name!r}.")


def _offline_views(subject: Subject) -> dict[str, bytes]:
    from flames.drawing.payload import is_small

    is_timed = any(metric.timeline for metric in subject.profile.metrics)
    needed = {"first": True, "tree": not is_small(subject.profile), "times": is_timed}
    return {name: _view(subject, name) for name, is_needed in needed.items() if is_needed}


def _export(subject: Subject, extension: str, headline: str) -> bytes:
    if extension == "svg":
        from flames.drawing.svg import draw

        return draw(subject)
    if extension == "html":
        from hearth.standalone import standalone_page

        return standalone_page(headline or subject.title, VIEWER, _offline_views(subject))
    raise BadRequest(f"A flame graph is drawn as svg or html, not {extension!r}.")
